"""How many replications it takes until the intervals are as narrow as `run.precision` asks."""

import math

from simmodels import limits
from simmodels.cautions import Caution
from simmodels.estimates.summary import Summary
from simmodels.goals.terms import read_precision
from simmodels.runs import effort

FEWEST_FOR_PRECISION = 20  # with fewer, a lucky small variance stops the run too early
_MOST_UNSEEN = 2_000
_LEAST_GROWTH = 1.25
_MOST_GROWTH = 4.0
_WIDEST_BUCKET = 1 / 128  # of a histogram, as a share of the times in it


def replications_needed(summary: Summary) -> tuple[int, Caution | None]:
    """How many replications to have next: as many as now, if more are not needed or no use.

    In that last case there is also a warning.
    """
    model = summary.model
    count = len(summary.tallies)
    excesses = {name: _excess(summary, name) for name in model.run.precision}
    unmet = [name for name, excess in excesses.items() if excess > 1]
    if not unmet:
        return count, None
    worst = max((excesses[n] for n in unmet if not _is_too_fine(summary, n)), default=0)
    asked = f"the precision asked of {', '.join(unmet)}"
    if not worst:
        message = f"Percentiles are measured to within 1%, which is short of {asked}."
        return count, Caution("undecided", message)
    most = min(effort.most_visits(model) / effort.visits(model, 1), limits.REPLICATIONS)
    if count >= int(min(most, _MOST_UNSEEN) if worst == math.inf else most):
        message = f"The effort limit came at {count:,} replications, before {asked}."
        return count, Caution("undecided", message)
    growth = min(max(worst**2, _LEAST_GROWTH), _MOST_GROWTH)
    return int(min(math.ceil(count * growth), most)), None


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
