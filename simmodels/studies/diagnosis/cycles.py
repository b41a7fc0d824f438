"""What is slow in a model, and so must be spanned by a warm-up or a test of overload.

These are cycles, such as failures and batches, and stocks that drift towards empty or full.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simmodels.measure.tallies import Tallies
from simmodels.model.distributions.derived import as_typed
from simmodels.model.distributions.tabular import Sequence
from simmodels.model.flow.size import expected_size, whole_periods
from simmodels.model.flow.thresholds import clock_changes
from simmodels.model.line.amounts import most
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.model import Model
from simmodels.statistics.limits import student
from simmodels.text.quantities import SECONDS, write_time
from simmodels.text.units import handy_unit

_MIXING = 0.2  # over this ÷ cv² cycles, the memory of a common start falls to 2%
_FEWEST_CYCLES = 2
_MOST_CYCLES = 25
_NEARLY_OVER = 0.95  # of the run

_LUCK = 3  # standard deviations
_FALSE_ALARMS = 0.005
_FEWEST_FOR_A_SPREAD = 3  # replications
_NOTABLE_LEVEL = 0.1  # of a stock's level
_NOTABLE = 0.02  # of all that passes through the stock


class Cycle(NamedTuple):
    """Something that repeats, and that starts afresh in every replication."""

    name: str
    length: float
    cv: float

    @property
    def is_regular(self) -> bool:
        """Whether it keeps time so well that no warm-up makes it forget its start."""
        return self.cv**2 < _MIXING / _MOST_CYCLES

    @property
    def settling_time(self) -> float:
        """The time until replications are at all stages of the cycle, if they ever will be."""
        count = 0 if self.is_regular else _MIXING / self.cv**2
        return self.length * max(math.ceil(count), _FEWEST_CYCLES)


def cycles(model: Model, tallies: Tallies) -> Iterator[Cycle]:
    """The model's cycles, apart from its timetable. The tallies tell how fast channels wear."""
    duration = float(tallies["duration"].sum())
    for source in model.arrivals:
        if source.gaps and source.is_endless:
            mean, variance = source.gaps.moments()
            name = f"the arrivals of {source.type}" if source.type else "the arrivals"
            if isinstance(typed := as_typed(source.gaps), Sequence):
                yield Cycle(name, mean * len(typed.values), 0.0)
            else:
                yield Cycle(name, mean, math.sqrt(variance) / mean)
            if source.mix and source.mix.order:
                yield Cycle("the order of the types", mean * len(source.mix.order), 0.0)
    yield from (failure.cycle for failure in failures(model, tallies))
    for phase in model.phases:
        entered = float(tallies[f"{phase.name}.entered"].sum())
        if phase.batch and (batches := float(tallies[f"{phase.name}.batches"].sum())):
            yield Cycle(f"the batches of {phase.name}", duration / batches, 0.0)
        for law in map(as_typed, phase.step_laws()):
            if isinstance(law, Sequence) and entered:
                yield Cycle(f"the times of {phase.name}", len(law.values) * duration / entered, 0.0)


class Failure(NamedTuple):
    """A cause of stops, and the cycle from one stop of a channel or unit to its next."""

    cause: Breakdowns
    cycle: Cycle
    units: float  # how many channels or units it strikes
    kind: str  # "channels" or "units"


def failures(model: Model, tallies: Tallies) -> Iterator[Failure]:
    """Every cause of stops of the phases and resources, if its clock ever runs."""
    for phase in model.phases:
        name = phase.name
        channels = phase.distinct_channels
        struck = Counter(id(cause) for c in channels for cause in phase.breakdowns_for(c))
        for cause in (cause for cause in phase.causes if struck[id(cause)]):
            pace = 1.0
            if cause.clock != "calendar":
                # A reserve that is mostly off says nothing of how fast the others wear.
                span = "channel_time" if phase.has_gates and not phase.shifts else "calendar_time"
                sound = tallies[f"{name}.{span}"] - tallies[f"{name}.down_time"]
                wear = tallies[f"{name}.busy_time" if cause.clock == "busy" else f"{name}.finished"]
                pace = float(wear.sum()) / (float(sound.sum()) or math.inf)
            if pace:
                units = phase.channels * struck[id(cause)] / len(channels)
                owner = name + _which(model, cause, phase.causes)
                yield Failure(cause, _failure_cycle(owner, cause, pace), units, "channels")
    for name, resource in model.resources.items():
        for cause in resource.breakdowns:
            owner = name + _which(model, cause, resource.breakdowns)
            yield Failure(cause, _failure_cycle(owner, cause, 1.0), resource.units, "units")


def _which(model: Model, cause: Breakdowns, causes: tuple[Breakdowns, ...]) -> str:
    """Tells a cause from the others of its phase or resource, if there are any."""
    if len(causes) == 1:
        return ""
    mean = float(f"{cause.uptime.expected:.3g}")
    uptime = f"{mean:g} jobs" if cause.clock == "jobs" else write_time(mean, model.time_unit)
    number = next(number for number, each in enumerate(causes, 1) if each is cause)
    return f" (cause {number}, with an uptime of {uptime})"


def _failure_cycle(owner: str, cause: Breakdowns, pace: float) -> Cycle:
    """`pace` is how far the clock of the uptime runs in one unit of time."""
    uptime, uptime_variance = cause.uptime.moments()
    repair, repair_variance = cause.repair.moments()
    length = uptime / pace + repair
    cv = math.sqrt(uptime_variance / pace**2 + repair_variance) / length
    return Cycle(f"the failures of {owner}", length, cv)


def slowest_cycle(model: Model, tallies: Tallies) -> float:
    """The length of the model's slowest cycle, its timetable included."""
    return max([float(model.period or 0), *(cycle.length for cycle in cycles(model, tallies))])


def last_start(model: Model) -> float:
    """When the last stream has begun, and the last fixed time in the run's formulas has passed."""
    changes = (time for time in clock_changes(model) if time < next_change(model))
    return max([*(float(source.first or 0) for source in model.arrivals), *changes])


def next_change(model: Model) -> float:
    """The first fixed time in a formula that comes as the run ends, or later; else infinity."""
    end = _NEARLY_OVER * expected_size(model).length
    return next((time for time in clock_changes(model) if time >= end), math.inf)


def round_length(model: Model, length: float) -> str:
    """A setting for about this length, or for whole periods, that is the same in any time unit."""
    if not model.time_unit:
        return whole_periods(model, length)
    length *= 1 - 1e-9  # so that the last digits, which depend on the unit, break no tie
    if model.period:
        return whole_periods(model, length)
    seconds = length * SECONDS[model.time_unit]
    unit = handy_unit(seconds)
    return f"{seconds / SECONDS[unit]:.2g} {unit}"


class Drift(NamedTuple):
    """A stock whose level moves one way, and so will hold up jobs that it does not hold up yet."""

    stock: str
    opening: float  # the mean level when measuring begins
    closing: float
    end: float  # about when it is empty or full, from the start of the run


def drifts(model: Model, tallies: Tallies, risk: float = _FALSE_ALARMS) -> Iterator[Drift]:
    """The stocks that drift in these replications. One that grows with no limit holds up no job."""
    for name, stock in model.stocks.items():
        given, taken = (float(tallies[f"{name}.{t}_sum"].sum()) for t in ("gifts", "takings"))
        luck = _luck_of_a_stock(model, tallies, name, risk)
        if not (given and taken) or abs(given - taken) <= luck:
            continue
        closing = float(tallies[f"{name}.level_end"].mean())
        opening = closing - (given - taken) / len(tallies)
        area = float(tallies[f"{name}.level_time"].mean())
        first, last = opening, closing
        if given > taken:
            if stock.capacity == math.inf:
                continue
            area = stock.capacity * float(tallies["duration"].mean()) - area
            first, last = stock.capacity - opening, stock.capacity - closing
        # The distance to the limit falls in a straight line, so the area under it gives its slope.
        time = 2 * area * first / (first**2 - last**2)
        yield Drift(name, opening, closing, float(model.run.warmup_time) + time)


def largest_lot(model: Model, stock: str) -> float:
    """The most units that a step takes from a stock or gives to it."""
    steps = (step for phase in model.phases for step in phase.all_steps.values())
    return max((most(a) for s in steps for _, pool, a in s.amounts() if pool == stock), default=1)


def _luck_of_a_stock(model: Model, tallies: Tallies, name: str, risk: float) -> float:
    """How far a settled stock's level may move in the window, summed over the replications."""
    given, taken = (tallies[f"{name}.{kind}_sum"] for kind in ("gifts", "takings"))
    count = len(tallies)
    lot = largest_lot(model, name)
    if model.is_random and count < _FEWEST_FOR_A_SPREAD:
        # If single lots came and went at random, the variance would be at most lot × the sum.
        moved = float((given + taken).sum())
        return max(_LUCK * math.sqrt(lot * moved), _NOTABLE * moved / 2)
    spread = student(count - 1, risk) * (given - taken).std(ddof=1) if model.is_random else 0.0
    swing = 1 if ends_as_it_begins(model, tallies) else lot
    level = float(tallies[f"{name}.level_end"].sum())
    return max(spread * math.sqrt(count) + swing * count, _NOTABLE_LEVEL * level)


def ends_as_it_begins(model: Model, tallies: Tallies) -> bool:
    """Whether the window spans a whole number of the timetable and of every clockwork arrival."""
    gaps = (source.gaps for source in model.arrivals if source.gaps and source.is_endless)
    lengths = [gap.expected for gap in gaps if not gap.is_random]
    turns = float(tallies["duration"].mean()) / np.array(
        [*lengths, float(model.period or math.inf)]
    )
    return bool(np.allclose(turns, turns.round()))


def drifting_time(model: Model, tallies: Tallies) -> float:
    """About when the last drifting stock is empty or full; 0 if none drifts."""
    return max((drift.end for drift in drifts(model, tallies)), default=0.0)
