"""Adding replications until the intervals are as narrow as `run.precision` asks."""

import math
from collections.abc import Sequence
from dataclasses import replace

from simmodels import limits
from simmodels.estimates.summary import Summary
from simmodels.goals.terms import read_precision
from simmodels.measure.tallies import Tallies
from simmodels.runs import effort
from simmodels.runs.replicate import Observer, Request
from simmodels.runs.runner import Runner
from simmodels.studies.diagnosis.caution import Caution

_FEWEST = 20  # with fewer, a lucky small variance stops the run too early
_MOST_UNSEEN = 2_000
_LEAST_GROWTH = 1.25
_MOST_GROWTH = 4.0
_WIDEST_BUCKET = 1 / 128  # of a histogram, as a share of the times in it


def run_to_precision(
    request: Request, runner: Runner, observers: Sequence[Observer] = ()
) -> tuple[Summary, list[Caution]]:
    """Runs the request, and more replications if its precision needs them; warns if it fails."""
    model = request.model
    count = len(request.replications)
    count = max(count, _FEWEST) if model.run.precision else count
    most = min(effort.most_visits(model) / effort.visits(model, 1), limits.REPLICATIONS)
    first = request.replications.start
    tallies: Tallies | None = None
    while True:
        missing = range(first + len(tallies or ()), first + count)
        (more,) = runner.run([replace(request, replications=missing)], observers)
        tallies = Tallies.join([tallies, more] if tallies else [more])
        summary = Summary(model, tallies)
        excesses = {name: _excess(summary, name) for name in model.run.precision}
        unmet = [name for name, excess in excesses.items() if excess > 1]
        if not unmet:
            return summary, []
        worst = max((excesses[n] for n in unmet if not _is_too_fine(summary, n)), default=0)
        asked = f"the precision asked of {', '.join(unmet)}"
        if not worst:
            message = f"Percentiles are measured to within 1%, which is short of {asked}."
            return summary, [Caution("undecided", message)]
        if count >= int(min(most, _MOST_UNSEEN) if worst == math.inf else most):
            message = f"The effort limit came at {count:,} replications, before {asked}."
            return summary, [Caution("undecided", message)]
        growth = min(max(worst**2, _LEAST_GROWTH), _MOST_GROWTH)
        count = int(min(math.ceil(count * growth), most))


def _is_too_fine(summary: Summary, name: str) -> bool:
    """Whether a percentile's interval is down to its buckets, which more jobs cannot split."""
    allowance = read_precision(summary.model, name, summary.model.run.precision[name])
    mean, low, high = summary.interval(allowance.term.name)
    if not summary.catalog[allowance.term.name].percentile or not (mean and low and high):
        return False
    bucket = mean * _WIDEST_BUCKET
    return allowance.at(mean) < bucket and high - low <= 2 * bucket


def _excess(summary: Summary, name: str) -> float:
    """The interval's longer side as a multiple of what is wanted; infinite if it is open."""
    allowance = read_precision(summary.model, name, summary.model.run.precision[name])
    mean, low, high = summary.interval(allowance.term.name)
    if mean is None or low is None or high is None:
        return math.inf
    # γ/(1+γ) of the estimate is γ of the truth.
    wanted = allowance.at(mean) / (1 + allowance.size if allowance.relative else 1)
    reach = max(high - mean, mean - low)
    if not reach:
        return 0.0
    return reach / wanted if wanted else math.inf
