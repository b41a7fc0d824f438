"""What holds a line back: its bottleneck, and a resource of which it has too few.

The bottleneck is the phase or resource whose work, made a little faster, gains the most. Every
candidate is tried on the same jobs. Those that are plainly behind drop out, and the rest get twice
the replications, until one is left or the effort is spent.

A resource that jobs take and keep, such as a pallet, waits through the work of the phases, so that
experiment names those. Yet one more pallet is often the easier cure, so it is tried apart.
"""

import math
from contextlib import suppress
from dataclasses import dataclass

from simmodels.errors import ModelError
from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.line.amounts import usual_most
from simmodels.model.model import Model
from simmodels.runs import effort
from simmodels.statistics.estimate import Interval
from simmodels.studies.diagnosis.experiment import Experiment, fewest_replications, margin, ties
from simmodels.studies.diagnosis.reliefs import faster_model, find_candidates

_AS_GOOD = 0.02  # of the best gain
_EFFORT = 1.5  # times that of a side experiment
_FEWEST_CANDIDATES = 5
_FIRST_ROUND = 1 / 8  # of the effort, if that buys more than the fewest replications

_SHORTAGE_EFFORT = 0.5  # times that of a side experiment
_MOST_TRIED = 3
_MOST_REPLICATIONS = 20
_NOTABLE_GAIN = 0.01


@dataclass(frozen=True)
class Bottleneck:
    """What 5% more speed gains, and where.

    Attributes:
        names: The best phase or resource first, and any that cannot be told from it.
        metric: What the gain is in: "throughput" or "time_in_system_mean".
        gain: That of the first, as a share of the metric.
        untried: How many of the least busy candidates the effort did not suffice for.
    """

    names: tuple[str, ...]
    metric: str
    gain: Interval
    untried: int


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
    experiment = Experiment(model, tallies, is_overloaded, work)
    model = experiment.model
    metric = experiment.metric
    each = effort.work_of_a_trial(model)
    smallest = fewest * each * (min(len(candidates), _FEWEST_CANDIDATES) + 1)
    if smallest > limit:
        return Bottleneck((), metric, Interval(None), len(candidates))
    budget = max(budget, smallest)
    affordable = round(budget / fewest / each) - 1
    tried = list(candidates)[:affordable]
    variants = {name: faster_model(model, name, candidates[name]) for name in tried}
    experiment.enter(variants, budget if model.is_random else each * len(candidates))
    count = max(fewest, min(int(budget * _FIRST_ROUND / each / (len(tried) + 1)), 40))
    count = count if model.is_random else 1
    budget -= count * each * (len(tried) + 1)
    leaders = tried
    while gains := experiment.gains(leaders, count):
        best = next(iter(gains.values()))
        lags = ties(model, best, gains)
        leaders = list(lags)
        is_real = best.value > margin(model, best)
        is_tie = all(margin(model, lag) <= _AS_GOOD * best.value for lag in lags.values())
        more = min(count, int(budget / each / (len(leaders) + 1)))
        # A last, short round is not worth its time if it would leave the same candidates.
        narrowing = math.sqrt(count / (count + max(more, 0)))
        would_stay = (lag.value <= narrowing * margin(model, lag) for lag in lags.values())
        is_futile = more < count and len(leaders) > 1 and all(would_stay)
        if (is_real and (is_tie or is_futile)) or more <= count // 4 or not model.is_random:
            untried = len(candidates) - len(tried)
            found = Bottleneck(tuple(leaders), metric, experiment.interval(best), untried)
            return found if is_real else None
        budget -= more * each * (len(leaders) + 1)
        count += more
    return None


@dataclass(frozen=True)
class Shortage:
    """What more units of a resource gain.

    Attributes:
        name: The resource.
        added: The units that were added: as many as a job takes at once.
        metric: What the gain is in: "throughput" or "time_in_system_mean".
        gain: As a share of the metric.
    """

    name: str
    added: int
    metric: str
    gain: Interval


def find_shortage(model: Model, tallies: Tallies, is_overloaded: bool) -> Shortage | None:
    """Finds the shortage by experiment; None if no gain shows, or the run is too long to repeat."""
    lots = _awaited_lots(model, tallies)
    if not lots:
        return None
    underestimated = effort.underestimate(model, tallies)
    budget = _SHORTAGE_EFFORT * effort.side_work(model, underestimated) / (len(lots) + 1)
    limit = effort.most_side_work(model, underestimated) / (len(lots) + 1)
    fewest = fewest_replications(model)
    experiment = Experiment(model, tallies, is_overloaded, budget / fewest)
    model = experiment.model
    each = effort.work_of_a_trial(model)
    if fewest * each > limit:
        return None
    count = max(fewest, min(int(budget / each), _MOST_REPLICATIONS)) if model.is_random else 1
    larger = {}
    for name, lot in lots.items():
        with suppress(ModelError):  # it has the most units that a model may have
            units = model.resources[name].units + lot
            larger[name] = load(model, {f"resources.{name}.units": units})
    experiment.enter(larger, budget)
    for name, gain in experiment.gains(larger, count).items():
        if gain.value > max(margin(model, gain), _NOTABLE_GAIN):
            return Shortage(name, lots[name], experiment.metric, experiment.interval(gain))
    return None


def _awaited_lots(model: Model, tallies: Tallies) -> dict[str, int]:
    """The taken resources that were waited for the longest, with the most that a step takes."""
    steps = [step for phase in model.phases for step in phase.all_steps.values()]
    lots = {
        name: max((usual_most(step.takes.get(name, 0)) for step in steps), default=0)
        for name in model.resources
    }
    waits = {name: tallies[f"{name}.queue_time"].sum() for name, lot in lots.items() if lot}
    longest = sorted(waits, key=waits.__getitem__, reverse=True)[:_MOST_TRIED]
    return {name: lots[name] for name in longest if waits[name]}
