"""Ties a model's clock to the days of the week, and to dates."""

from dataclasses import dataclass
from datetime import date, timedelta

from simmodels.text.days import DAY, WEEKDAYS, write_clock


@dataclass(frozen=True)
class Calendar:
    """Day 0 begins at time 0. It is true if the model speaks of weekdays or of a date.

    Attributes:
        start: The date of day 0. Without one, that day is a Monday.
    """

    start: date | None = None
    holidays: tuple[date, ...] = ()
    has_weekdays: bool = False

    def __bool__(self) -> bool:
        return bool(self.start or self.has_weekdays)

    def weekday(self, day: int) -> int:
        """Which day of the week a day of the run is, from 0 for Monday."""
        return (day + (self.start.weekday() if self.start else 0)) % 7

    @property
    def days_off(self) -> list[int]:
        """The days of the run that are holidays, in order."""
        return sorted({(day - self.start).days for day in self.holidays}) if self.start else []

    def label(self, seconds: float, with_time: bool = True, with_date: bool = False) -> str:
        """A time of the run, as `Thu 18:00`, `Thu 7 Jan 18:00` or `Thu (week 2)`."""
        day, time = divmod(round(seconds), DAY)
        parts = [WEEKDAYS[self.weekday(day)]]
        if with_date:
            parts.append(self.date_or_week(seconds))
        if with_time:
            parts.append(write_clock(time))
        return " ".join(parts)

    def date_or_week(self, seconds: float) -> str:
        """What tells this Thursday from the others: `7 Jan`, or with no dates `(week 2)`."""
        days = round(seconds) // DAY
        if self.start is None or days > (date.max - self.start).days:
            return f"(week {days // 7 + 1:,})"
        day = self.start + timedelta(days)
        return f"{day.day} {day:%b}" + ("" if day.year == self.start.year else f" {day.year}")
