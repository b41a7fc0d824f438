"""The slow rhythms of a model, which a warm-up or a test of overload must span."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from simmodels.measure.tallies import Tallies
from simmodels.model.distributions.at_speed import as_typed
from simmodels.model.distributions.tabular import Sequence
from simmodels.model.flow.size import whole_periods
from simmodels.model.line.phase import Phase
from simmodels.model.model import Model
from simmodels.studies.estimates.wording import handy_unit
from simmodels.text.quantities import SECONDS

_MIXING = 0.2  # over this ÷ cv² cycles, the memory of a common start falls to 2%
_FEWEST_CYCLES = 2
_MOST_CYCLES = 25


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
            if isinstance(source.gaps, Sequence):
                yield Cycle(name, mean * len(source.gaps.values), 0.0)
            else:
                yield Cycle(name, mean, math.sqrt(variance) / mean)
    for phase in model.phases:
        yield from failure_cycle(phase, tallies)
        entered = float(tallies[f"{phase.name}.entered"].sum())
        for law in map(as_typed, phase.services()):
            if isinstance(law, Sequence) and entered:
                yield Cycle(f"the times of {phase.name}", len(law.values) * duration / entered, 0.0)


def failure_cycle(phase: Phase, tallies: Tallies) -> Iterator[Cycle]:
    """The time from one failure of a channel to its next, if it ever fails."""
    breakdowns = phase.simple_breakdowns
    if breakdowns is None:
        return
    pace = 1.0
    if breakdowns.clock == "busy":
        sound = tallies[f"{phase.name}.calendar_time"] - tallies[f"{phase.name}.down_time"]
        pace = float(tallies[f"{phase.name}.busy_time"].sum()) / (float(sound.sum()) or math.inf)
    if pace:
        uptime, uptime_variance = breakdowns.uptime.moments()
        repair, repair_variance = breakdowns.repair.moments()
        length = uptime / pace + repair
        cv = math.sqrt(uptime_variance / pace**2 + repair_variance) / length
        yield Cycle(f"the failures of {phase.name}", length, cv)


def slowest_cycle(model: Model, tallies: Tallies) -> float:
    """The length of the model's slowest cycle, its timetable included."""
    return max([float(model.period or 0), *(cycle.length for cycle in cycles(model, tallies))])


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
