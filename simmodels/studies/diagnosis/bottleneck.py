"""The bottleneck: the phase or resource whose work, made a little faster, gains the most.

Every candidate is tried on the same jobs. Those that are plainly behind drop out, and the rest get
twice the replications, until one is left or the effort is spent.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.flow import means
from simmodels.model.flow.size import expected_size
from simmodels.model.model import Model
from simmodels.statistics.estimate import Estimate, Interval
from simmodels.studies.diagnosis.candidates import Speeds, find_candidates
from simmodels.studies.diagnosis.cycles import round_length, slowest_cycle
from simmodels.studies.estimates.summary import Summary
from simmodels.studies.running import effort
from simmodels.studies.running.replicate import Request, choose_engine, replicate

FASTER = Fraction(5, 100)
_RISK = 0.01  # of dropping a candidate wrongly, in one comparison
_AS_GOOD = 0.02  # of the best gain
_NOTABLE_LOSS = 0.001  # with fewer jobs lost, there is no throughput to gain
_EFFORT = 1.5  # times that of a side experiment
_MOST_EFFORT = 10  # times that, for a run that cannot be shortened
_FEWEST_CANDIDATES = 5
_FEWEST_REPLICATIONS = 5
_FIRST_ROUND = 1 / 8  # of the effort, if that buys more than the fewest replications
_SHORTEST_RUN = 500  # jobs


@dataclass(frozen=True)
class Bottleneck:
    """What 5% more speed gains, and where."""

    names: tuple[str, ...]  # the best first; several if they cannot be told apart
    metric: str  # throughput, or time_in_system_mean
    gain: Interval  # of the first, as a share of the metric
    untried: int  # the least busy candidates, for which the effort did not suffice


class _Trial:
    """One variant of the line, and its replications so far."""

    def __init__(self, model: Model, engine: str) -> None:
        self.model = model
        self.engine = engine
        self.tallies: list[Tallies] = []

    def estimate(self, metric: str, count: int) -> Estimate | None:
        """The metric over the first `count` replications; None if one of them deadlocks."""
        done = range(sum(map(len, self.tallies)), count)
        self.tallies.append(replicate(Request(self.model, done, self.engine, extremes=False)))
        joined = Tallies.join(self.tallies)
        return None if joined.deadlock else Summary(self.model, joined).estimate(metric)


def find_bottleneck(model: Model, tallies: Tallies, is_overloaded: bool) -> Bottleneck | None:
    """Finds the bottleneck by experiment, or returns None if nothing gains measurably.

    The result has no names if the run is too long to repeat.
    """
    candidates = find_candidates(model, tallies)
    budget = _EFFORT * effort.side_visits(model)
    fewest = _FEWEST_REPLICATIONS if model.is_random else 1
    model = _shortened(model, tallies, budget / 2 / fewest / (len(candidates) + 1))
    metric = _metric(model, tallies, is_overloaded)
    if metric == "throughput" and not model.is_random:
        model = _lengthened(model)
    each = effort.visits(model, 1)
    smallest = fewest * each * (min(len(candidates), _FEWEST_CANDIDATES) + 1)
    if smallest > _MOST_EFFORT * budget:
        return Bottleneck((), metric, Interval(None), len(candidates))
    budget = max(budget, smallest)
    affordable = round(budget / fewest / each) - 1
    engine = choose_engine(model, "auto", budget if model.is_random else each * len(candidates))
    base = _Trial(model, engine)
    tried = list(candidates.items())[:affordable]
    trials = {name: _Trial(_faster(model, speeds), engine) for name, speeds in tried}
    count = max(fewest, min(int(budget * _FIRST_ROUND / each / (len(trials) + 1)), 40))
    count = count if model.is_random else 1
    budget -= count * each * (len(trials) + 1)
    while gains := _gains(base, trials, metric, count):
        best = next(iter(gains.values()))
        lags = {name: best - gain for name, gain in gains.items()}
        trials = {n: trials[n] for n, lag in lags.items() if lag.value <= _margin(model, lag)}
        is_real = best.value > _margin(model, best)
        is_tie = all(_margin(model, lags[name]) <= _AS_GOOD * best.value for name in trials)
        more = min(count, int(budget / each / (len(trials) + 1)))
        if (is_real and is_tie) or more <= count // 4 or not model.is_random:
            margin = best.margin((1 - model.run.confidence) / 2) if model.is_random else 0.0
            gain = Interval(best.value, best.value - margin, best.value + margin)
            found = Bottleneck(tuple(trials), metric, gain, len(candidates) - len(tried))
            return found if is_real else None
        budget -= more * each * (len(trials) + 1)
        count += more
    return None


def _metric(model: Model, tallies: Tallies, is_overloaded: bool) -> str:
    """The metric in which speed gains: throughput if it can rise, or else the time in the line."""
    dropped = (tallies["lost"] + tallies["abandoned"]).sum()
    loses_jobs = dropped > _NOTABLE_LOSS * tallies["arrived"].sum()
    paces_itself = any(not source.is_open for source in model.arrivals)
    return "throughput" if paces_itself or is_overloaded or loses_jobs else "time_in_system_mean"


def _shortened(model: Model, tallies: Tallies, visits: float) -> Model:
    """The model with a shorter window, if it is steady and a replication has more visits."""
    factor = visits / effort.visits(model, 1)
    if factor >= 1 or not model.is_endless:
        return model
    size = expected_size(model)
    warmup = float(model.run.warmup_time)
    slowest = max(slowest_cycle(model, tallies), means.longest_spell(model))
    shortest = max(_SHORTEST_RUN * size.length / size.jobs, 8 * slowest)
    length = max(factor * size.length - warmup, shortest)
    if warmup + length >= size.length:
        return model
    return load(model, {"run.duration": round_length(model, length)})


def _lengthened(model: Model) -> Model:
    """The model with a window long enough that one job more or less cannot pass for a gain."""
    size = expected_size(model)
    if not (model.run.duration and model.is_endless and 0 < size.jobs < _SHORTEST_RUN):
        return model
    length = 4 * _SHORTEST_RUN * size.length / size.jobs
    return load(model, {"run.duration": round_length(model, length)})


def _faster(model: Model, speeds: Speeds) -> Model:
    return load(model, {path: f"{float(s * (1 + FASTER) * 100)}%" for path, s in speeds.items()})


def _gains(base: _Trial, trials: dict[str, _Trial], metric: str, count: int) -> dict[str, Estimate]:
    """Each trial's gain as a share of the metric, the largest first."""
    before = base.estimate(metric, count)
    if before is None or not before.value > 0:
        return {}
    direction = 1 if metric == "throughput" else -1
    gains = {
        name: (after - before) / before * direction
        for name, trial in trials.items()
        if (after := trial.estimate(metric, count)) and not math.isnan(after.value)
    }
    return dict(sorted(gains.items(), key=lambda item: -item[1].value))


def _margin(model: Model, estimate: Estimate) -> float:
    rounding = 1e-9
    return rounding + (estimate.margin(_RISK) if model.is_random else 0.0)
