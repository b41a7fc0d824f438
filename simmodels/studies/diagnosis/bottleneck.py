"""The bottleneck: the phase or resource whose work, made a little faster, gains the most.

Every candidate is tried on the same jobs. Those that are plainly behind drop out, and the rest get
twice the replications, until one is left or the effort is spent.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.studies.diagnosis.candidates import Speeds, find_candidates
from simmodels.studies.diagnosis.repairs import crews, with_faster_repairs
from simmodels.studies.diagnosis.trials import (
    Trial,
    base_trial,
    fewest_replications,
    find_gains,
    interval,
    margin,
    prepare,
)
from simmodels.studies.running import effort
from simmodels.studies.running.replicate import choose_engine

FASTER = Fraction(5, 100)
_AS_GOOD = 0.02  # of the best gain
_EFFORT = 1.5  # times that of a side experiment
_FEWEST_CANDIDATES = 5
_FIRST_ROUND = 1 / 8  # of the effort, if that buys more than the fewest replications


@dataclass(frozen=True)
class Bottleneck:
    """What 5% more speed gains, and where."""

    names: tuple[str, ...]  # the best first; several if they cannot be told apart
    metric: str  # throughput, or time_in_system_mean
    gain: Interval  # of the first, as a share of the metric
    untried: int  # the least busy candidates, for which the effort did not suffice


def find_bottleneck(model: Model, tallies: Tallies, is_overloaded: bool) -> Bottleneck | None:
    """Finds the bottleneck by experiment, or returns None if nothing gains measurably.

    The result has no names if the run is too long to repeat.
    """
    candidates = find_candidates(model, tallies)
    underestimated = effort.underestimate(model, tallies)
    budget = _EFFORT * effort.side_work(model, underestimated)
    limit = _EFFORT * effort.most_side_work(model, underestimated)
    fewest = fewest_replications(model)
    work = budget / 2 / fewest / (len(candidates) + 1)
    run_model = model
    model, metric = prepare(model, tallies, is_overloaded, work)
    each = effort.work_of_a_trial(model)
    smallest = fewest * each * (min(len(candidates), _FEWEST_CANDIDATES) + 1)
    if smallest > limit:
        return Bottleneck((), metric, Interval(None), len(candidates))
    budget = max(budget, smallest)
    affordable = round(budget / fewest / each) - 1
    engine = choose_engine(model, "auto", budget if model.is_random else each * len(candidates))
    base = base_trial(model, engine, run_model, tallies)
    tried = list(candidates.items())[:affordable]
    trials = {name: Trial(faster_model(model, name, speeds), engine) for name, speeds in tried}
    count = max(fewest, min(int(budget * _FIRST_ROUND / each / (len(trials) + 1)), 40))
    count = count if model.is_random else 1
    budget -= count * each * (len(trials) + 1)
    while gains := find_gains(base, trials, metric, count):
        best = next(iter(gains.values()))
        lags = {name: best - gain for name, gain in gains.items()}
        trials = {n: trials[n] for n, lag in lags.items() if lag.value <= margin(model, lag)}
        is_real = best.value > margin(model, best)
        is_tie = all(margin(model, lags[name]) <= _AS_GOOD * best.value for name in trials)
        more = min(count, int(budget / each / (len(trials) + 1)))
        # A last, short round is not worth its time if it would leave the same candidates.
        narrowing = math.sqrt(count / (count + max(more, 0)))
        would_stay = (lags[name].value <= narrowing * margin(model, lags[name]) for name in trials)
        is_futile = more < count and len(trials) > 1 and all(would_stay)
        if (is_real and (is_tie or is_futile)) or more <= count // 4 or not model.is_random:
            gain = interval(model, best)
            found = Bottleneck(tuple(trials), metric, gain, len(candidates) - len(tried))
            return found if is_real else None
        budget -= more * each * (len(trials) + 1)
        count += more
    return None


def faster_settings(speeds: Speeds) -> dict[str, str]:
    """The settings that make these steps faster."""
    return {path: f"{float(speed * (1 + FASTER) * 100):.15g}%" for path, speed in speeds.items()}


def faster_model(model: Model, name: str, speeds: Speeds) -> Model:
    """The model with a candidate's steps faster, and its repairs if it is a crew."""
    model = load(model, faster_settings(speeds))
    return with_faster_repairs(model, name, 1 + FASTER) if name in crews(model) else model
