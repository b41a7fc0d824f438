"""The shifts that people can work, and how a number for each becomes a timetable in the model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Flags, Integers
from simmodels.studies.staffing.question import StaffQuestion
from simmodels.text.days import (
    DAILY,
    DAY,
    Span,
    like_days,
    write_clock,
    write_days,
    write_time_of_day,
)
from simmodels.text.quantities import write_time


class Shift(NamedTuple):
    """So many periods in a row. It may run on into the next cycle."""

    first: int
    length: int


@dataclass(frozen=True, eq=False)
class Rota:
    """How many people work each shift. With no shifts to keep to, each period is one."""

    question: StaffQuestion
    shifts: list[Shift]
    covers: Flags  # a row for each period, and a column for each shift
    people: Integers

    @classmethod
    def by_period(cls, question: StaffQuestion, counts: Integers) -> "Rota":
        """The rota that has just these numbers on."""
        shifts = [Shift(period, 1) for period in range(question.count)]
        return cls(question, shifts, np.eye(question.count, dtype=bool), counts)

    @classmethod
    def of_the_spans(cls, question: StaffQuestion) -> "Rota":
        """A rota with each of the question's shifts on every day, and nobody on them yet."""
        step = question.seconds(question.every)
        shifts = [
            Shift(int((midnight + begin) / step), int((end - begin) / step))
            for midnight in range(0, int(question.seconds(question.cycle)), DAY)
            for begin, end in question.spans
        ]
        firsts, lengths = np.array(shifts).T
        covers = (np.arange(question.count)[:, None] - firsts) % question.count < lengths
        return cls(question, shifts, covers, np.zeros(len(shifts), dtype=np.int64))

    @cached_property
    def counts(self) -> Integers:
        """How many are on in each period."""
        return self.covers @ self.people

    @property
    def hours(self) -> float:
        """The hours on shift in a cycle, with any breaks."""
        return self.question.hours(int(self.counts.sum()) * self.question.every)

    @property
    def is_by_period(self) -> bool:
        return all(shift.length == 1 for shift in self.shifts)

    def with_people(self, people: Integers) -> "Rota":
        """The same shifts, with these numbers."""
        return replace(self, people=people)

    def covering(self, needs: Integers) -> "Rota":
        """The same shifts, with the fewest hours that give each period at least its need."""
        if self.is_by_period:
            return self.with_people(needs @ self.covers)
        from scipy.optimize import LinearConstraint, milp

        lengths = self.covers.sum(axis=0)
        # Of rotas with equal hours, the one with the fewest people wins.
        costs = lengths + 1 / (1 + needs.sum())
        enough = LinearConstraint(self.covers, lb=needs)
        best = milp(costs, constraints=enough, integrality=1, options={"mip_rel_gap": 0})
        return self.with_people(np.rint(best.x).astype(np.int64))

    def day_and_span(self, shift: Shift) -> tuple[int, Span]:
        """The day of the cycle on which a shift begins, and its times."""
        step = self.question.seconds(self.question.every)
        day, begin = divmod(int(shift.first * step), DAY)
        return day, Span(begin, begin + int(shift.length * step))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The settings that put it into the model, by their paths."""
        question = self.question
        owner = f"{'phases' if question.is_phase else 'resources'}.{question.name}"
        size = question.most if question.has_listed_channels else int(self.counts.max())
        return {f"{owner}.{question.noun}s": size, f"{owner}.shifts": self.timetable}

    @cached_property
    def timetable(self) -> dict[str, Any]:
        """Its `shifts:`, spelled as the model's other timetables are. Today's rules are kept."""
        question = self.question
        timetable = self._by_weekdays() if question.is_weekly else self._by_period()
        today = question.shifts
        if today and today.week and today.week.breaks:
            timetable["breaks"] = list(map(str, today.week.breaks))
        if today and today.at_end != "finish":
            timetable["at_end"] = today.at_end
        return timetable

    def _by_period(self) -> dict[str, Any]:
        question = self.question
        unit = question.model.time_unit
        is_on_the_clock = unit and question.seconds(question.every) % 60 == 0
        changes = {}
        for period in np.flatnonzero(self.counts != np.roll(self.counts, 1)).tolist() or [0]:
            time = period * question.every
            clock = write_clock(int(question.seconds(time)))
            changes[clock if is_on_the_clock else str(time)] = int(self.counts[period])
        return {"period": write_time(question.cycle, unit), "from": changes}

    def _by_weekdays(self) -> dict[str, Any]:
        days = self._days_of_counts() if self.is_by_period else self._days_of_shifts()
        if len(days) == 1:
            return {DAILY: days[0]}
        first = self.question.model.calendar.weekday(0)
        week = [days[(weekday - first) % 7] for weekday in range(7)]
        return {write_days(alike): week[alike[0]] for alike in like_days(week) if week[alike[0]]}

    def _days_of_counts(self) -> list[dict[str, int]]:
        """For each day, the times at which the number changes. A night is of the day before."""
        step = int(self.question.seconds(self.question.every))
        turn = self.question.turn_of_the_day
        days = []
        for counts in np.roll(self.counts, -turn).reshape(-1, DAY // step):
            closed = np.append(counts, 0)
            periods = np.flatnonzero(np.diff(closed, prepend=0)).tolist()
            changes = {(turn + period) * step: int(closed[period]) for period in periods}
            if changes and min(changes) >= DAY:  # a time before midnight tells that the rest follow
                changes = {DAY - 60: 0} | changes
            if changes:  # a day ends by itself when its first time comes round again
                changes.pop(min(changes) + DAY, None)
            days.append({write_time_of_day(time): count for time, count in changes.items()})
        return days

    def _days_of_shifts(self) -> list[dict[str, int]]:
        count = self.question.seconds(self.question.cycle) // DAY
        days: list[dict[str, int]] = [{} for _ in range(count)]
        for shift, people in zip(self.shifts, self.people.tolist(), strict=True):
            day, span = self.day_and_span(shift)
            if people:
                days[day][str(span)] = people
        return days
