"""When a model is open: its working days, and the time that a timetable has been closed."""

import math
from itertools import chain

import numpy as np

from simmodels.arrays import Flags, Integers
from simmodels.model.clock import Clock
from simmodels.model.line.schedules import Shifts
from simmodels.model.model import Model, once_per_model
from simmodels.text.days import WEEK
from simmodels.text.quantities import SECONDS


@once_per_model
def working_days(model: Model) -> int:
    """On how many days of the measured time a weekly shift begins or, with none, jobs come.

    It is 0 if the model has no weekly timetable, or its run no duration.
    """
    of_shifts = [each.week for each in model.timetables if isinstance(each, Shifts) and each.week]
    weeks = of_shifts or [each.week for each in model.timetables if each.week]
    if not (weeks and model.time_unit and model.run.duration):
        return 0
    begin = model.run.warmup_time * SECONDS[model.time_unit]
    end = begin + model.run.duration * SECONDS[model.time_unit]
    count = 0
    for day in range(7):
        if openings := [spell.span.begin for week in weeks for spell in week.spells_on(day)]:
            first, last = (math.ceil((time - min(openings)) / WEEK) for time in (begin, end))
            days = range(day + 7 * first, day + 7 * last, 7)
            count += len(days) - sum(off in days for off in model.calendar.days_off)
    return count


class OpeningHours:
    """Tells for many times at once, in ticks, how some shifts stand then."""

    def __init__(self, shifts: Shifts, clock: Clock) -> None:
        self.period = clock.ticks(shifts.period)
        self.begins = np.array([clock.ticks(begin) for begin, _, _ in shifts.stretches])
        self.are_open = np.array([count > 0 for *_, count in shifts.stretches])
        lengths = np.diff(self.begins, append=self.period)
        self.open_before = np.append(0, np.cumsum(lengths * self.are_open))
        # The edges of the holidays, after a first one that takes no time.
        edges = [0, 0, *map(clock.ticks, chain(*shifts.holidays))]
        self.holidays = np.array(edges).reshape(-1, 2)
        self.usual_at_holidays = self._usual_open_time(self.holidays)
        self.lost_by_holidays = np.append(0, np.cumsum(np.diff(self.usual_at_holidays)))

    def open_time(self, times: Integers) -> Integers:
        """How long anybody has been on shift, from time 0 until each of the times."""
        usual = self._usual_open_time(times)
        latest = self.holidays[:, 0].searchsorted(times, "right") - 1
        at_begin, at_end = self.usual_at_holidays[latest].T
        return usual - self.lost_by_holidays[latest] - (np.minimum(usual, at_end) - at_begin)

    def is_open(self, times: Integers) -> Flags:
        """Whether anybody is on shift at each of the times."""
        return self.open_time(times + 1) > self.open_time(times)

    def _usual_open_time(self, times: Integers) -> Integers:
        periods, within = np.divmod(times, self.period)
        stretch = self.begins.searchsorted(within, "right") - 1
        of_stretch = (within - self.begins[stretch]) * self.are_open[stretch]
        return periods * self.open_before[-1] + self.open_before[stretch] + of_stretch
