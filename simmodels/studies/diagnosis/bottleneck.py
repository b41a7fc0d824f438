"""The bottleneck: the phase or resource whose work, made a little faster, gains the most.

Every candidate is tried on the same jobs. Those that are plainly behind drop out, and the rest get
twice the replications, until one is left or the effort is spent.

The work that such a resource waits through is that of the phases, so the bottleneck experiment
names those. Yet another berth or pallet is often the easier cure.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from simmodels.errors import ModelError
from simmodels.estimates.summary import Summary
from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.distributions.derived import at_speed
from simmodels.model.flow import means
from simmodels.model.flow.size import expected_size
from simmodels.model.line.amounts import usual_most
from simmodels.model.line.phase import Phase
from simmodels.model.line.steps import Chore, Step
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.runs import effort
from simmodels.runs.replicate import Request, choose_engine, replicate
from simmodels.statistics.estimate import Estimate, Interval
from simmodels.studies.diagnosis.cycles import round_length, slowest_cycle

FASTER = Fraction(5, 100)
_AS_GOOD = 0.02  # of the best gain
_EFFORT = 1.5  # times that of a side experiment
_FEWEST_CANDIDATES = 5
_FIRST_ROUND = 1 / 8  # of the effort, if that buys more than the fewest replications

Speeds = dict[str, Fraction]  # the present values of `speed` settings, by path

_SHORTAGE_EFFORT = 0.5  # times that of a side experiment
_MOST_TRIED = 3
_MOST_REPLICATIONS = 20
_NOTABLE_GAIN = 0.01

_RISK = 0.01  # of taking luck for a difference, in one comparison
_NOTABLE_LOSS = 0.001  # with fewer jobs lost, there is no throughput to gain
_FEWEST_REPLICATIONS = 5
_SHORTEST_RUN = 500  # jobs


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


def find_candidates(model: Model, tallies: Tallies) -> dict[str, Speeds]:
    """Each phase and resource, the busiest first, with the settings that speed up its steps.

    A resource that nothing ever waited for holds nothing up, however much work it takes part in.
    One that only repairs has no steps.
    """
    steps = [step for phase in model.phases for step in _steps(phase)]
    repairing = crews(model)
    shared = {}
    for name in model.resources:
        own = {path: speed for path, speed, step in steps if name in step.needs}
        if (own or name in repairing) and tallies[f"{name}.queue_time"].any():
            shared[name] = own
    busyness = {name: _busyness(model, name, tallies) for name in [*model.phases_by_name, *shared]}
    work = {}
    for phase in model.phases:
        # With a busier resource's steps, a phase would gain all that the resource gains.
        busier = [own for name, own in shared.items() if busyness[name] > busyness[phase.name]]
        whole = speeds_of(phase)
        rest = {path: speed for path, speed in whole.items() if all(path not in b for b in busier)}
        work[phase.name] = rest or whole
    work |= shared
    return {name: work[name] for name in sorted(work, key=busyness.__getitem__, reverse=True)}


def speeds_of(phase: Phase) -> Speeds:
    """The settings that together speed up all the work of a phase."""
    return {path: speed for path, speed, _ in _steps(phase)}


def _steps(phase: Phase) -> list[tuple[str, Fraction, Step]]:
    """Each step, setup and cleanup, with the path and the value of its speed."""
    found = []
    for where, step in phase.all_steps.items():
        parts = [str(part + 1) if isinstance(part, int) else part for part in where]
        if isinstance(step, Chore) or where[-2:-1] == ("steps",):
            owner = [] if where[0] == "types" else [phase.name]
            found.append((".".join([*owner, *parts, "speed"]), step.speed, step))
        else:  # a job's only step has the phase's speed
            found.append((f"{phase.name}.speed", phase.speed, step))
    return found


def _busyness(model: Model, name: str, tallies: Tallies) -> float:
    """The share of a resource's time, or of a phase's sound time, that is spent on work."""
    busy = tallies[f"{name}.busy_time"].sum()
    if name in model.resources:
        return float(busy / (tallies[f"{name}.unit_time"].sum() or math.inf))
    if model.phases_by_name[name].is_delay:
        return 0.0
    sound = tallies[f"{name}.channel_time"].sum() - tallies[f"{name}.down_time"].sum()
    return float((busy + tallies[f"{name}.setup_time"].sum()) / (sound or math.inf))


def crews(model: Model) -> set[str]:
    """The resources that repair a channel, or a unit of a resource."""
    causes = [cause for phase in model.phases for cause in phase.causes]
    causes += [cause for pool in model.resources.values() for cause in pool.breakdowns]
    return {name for cause in causes for name, units in cause.needs.items() if units}


def with_faster_repairs(model: Model, crew: str, speed: Fraction) -> Model:
    """The model with this crew's repair times divided by `speed`.

    A file has no key for that, so the result is only for running: `load` would undo the change.
    """

    def faster(owner: Any) -> Any:
        causes = tuple(
            cause.changed(repair=at_speed(cause.repair, speed)) if cause.needs.get(crew) else cause
            for cause in owner.breakdowns
        )
        return owner.changed(breakdowns=causes) if causes else owner

    phases = []
    for phase in map(faster, model.phases):
        channels = tuple(map(faster, phase.by_channel))
        phases.append(phase.changed(by_channel=channels) if channels else phase)
    resources = {name: faster(pool) for name, pool in model.resources.items()}
    return model.changed(phases=tuple(phases), resources=resources)


@dataclass(frozen=True)
class Shortage:
    """What more units of a resource gain."""

    name: str
    added: int  # as many as a job takes at once
    metric: str  # throughput, or time_in_system_mean
    gain: Interval  # as a share of the metric


def find_shortage(model: Model, tallies: Tallies, is_overloaded: bool) -> Shortage | None:
    """Finds the shortage by experiment; None if no gain shows, or the run is too long to repeat."""
    lots = _awaited_lots(model, tallies)
    if not lots:
        return None
    underestimated = effort.underestimate(model, tallies)
    budget = _SHORTAGE_EFFORT * effort.side_work(model, underestimated) / (len(lots) + 1)
    limit = effort.most_side_work(model, underestimated) / (len(lots) + 1)
    fewest = fewest_replications(model)
    run_model = model
    model, metric = prepare(model, tallies, is_overloaded, budget / fewest)
    each = effort.work_of_a_trial(model)
    if fewest * each > limit:
        return None
    count = max(fewest, min(int(budget / each), _MOST_REPLICATIONS)) if model.is_random else 1
    base = base_trial(model, "simpy", run_model, tallies)
    larger = {}
    for name, lot in lots.items():
        with suppress(ModelError):  # it has the most units that a model may have
            more = load(model, {f"resources.{name}.units": model.resources[name].units + lot})
            larger[name] = Trial(more, "simpy")
    for name, gain in find_gains(base, larger, metric, count).items():
        if gain.value > max(margin(model, gain), _NOTABLE_GAIN):
            return Shortage(name, lots[name], metric, interval(model, gain))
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


class Trial:
    """One variant of the line, and its replications so far."""

    def __init__(self, model: Model, engine: str) -> None:
        self.model = model
        self.engine = engine
        self.tallies: list[Tallies] = []

    def estimate(self, metric: str, count: int) -> Estimate | None:
        """The metric over the first `count` replications; None if one of them deadlocks."""
        if missing := range(sum(map(len, self.tallies)), count):
            request = Request(self.model, missing, self.engine, extremes=False, by_type=False)
            self.tallies.append(replicate(request))
        joined = Tallies.join(self.tallies)
        return (
            None if joined.deadlock else Summary(self.model, joined.first(count)).estimate(metric)
        )


def base_trial(model: Model, engine: str, run_model: Model, run: Tallies) -> Trial:
    """The line as it is. If the run had the same window and jobs, they are not simulated again."""
    base = Trial(model, engine)
    if model is run_model and run.first_replication == 0:
        base.tallies.append(run.first(len(run)))
    return base


def fewest_replications(model: Model) -> int:
    """How many replications a comparison needs."""
    return _FEWEST_REPLICATIONS if model.is_random else 1


def prepare(model: Model, tallies: Tallies, is_overloaded: bool, work: float) -> tuple[Model, str]:
    """The model to try changes on, with about this much work a run, and the metric of a gain."""
    model = _shortened(model, tallies, work)
    metric = gain_metric(model, tallies, is_overloaded)
    if metric == "throughput" and not model.is_random:
        model = _lengthened(model)
    return model, metric


def gain_metric(model: Model, tallies: Tallies, is_overloaded: bool) -> str:
    """The metric of a gain: throughput if it can rise, or else the time in the line."""
    dropped = (tallies["lost"] + tallies["abandoned"]).sum()
    loses_jobs = dropped > _NOTABLE_LOSS * tallies["arrived"].sum()
    counted = network(model).awaited_arrivals
    paces_itself = any(not model.arrivals[index].is_open for index in counted)
    return "throughput" if paces_itself or is_overloaded or loses_jobs else "time_in_system_mean"


def _shortened(model: Model, tallies: Tallies, work: float) -> Model:
    """The model with a shorter window, if it is steady and a replication has more work."""
    factor = work / effort.work(model, 1)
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


def find_gains(
    base: Trial, trials: dict[str, Trial], metric: str, count: int
) -> dict[str, Estimate]:
    """Each trial's gain as a share of the metric, the largest first."""
    before = base.estimate(metric, count)
    if before is None or not before.value > 0:
        return {}
    direction = 1 if metric == "throughput" else -1
    found = {
        name: (after - before) / before * direction
        for name, trial in trials.items()
        if (after := trial.estimate(metric, count)) and not math.isnan(after.value)
    }
    return dict(sorted(found.items(), key=lambda item: -item[1].value))


def margin(model: Model, estimate: Estimate) -> float:
    """How far from 0 luck or rounding could put a difference."""
    rounding = 1e-9
    return rounding + (estimate.margin(_RISK) if model.is_random else 0.0)


def interval(model: Model, gain: Estimate) -> Interval:
    """A gain with its confidence interval."""
    half_width = gain.margin((1 - model.run.confidence) / 2) if model.is_random else 0.0
    return Interval(gain.value, gain.value - half_width, gain.value + half_width)
