"""The `run:` section, which says how long and how often to simulate."""

import re
from datetime import date, timedelta
from fractions import Fraction
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from simmodels import limits
from simmodels.errors import quote
from simmodels.model import fields
from simmodels.model.fields import Count, Flag, PositiveTime, Text, read_by, whole
from simmodels.model.keys import declare
from simmodels.model.sections import Mistake, Scope, Section, located
from simmodels.text.days import read_date


def _read_confidence(raw: Any, scope: Scope) -> float:
    level = fields.number(raw)
    if 50 <= level < 100 and "%" not in raw:
        level /= 100
    if not Fraction(1, 2) <= level <= Fraction(999_999, 10**6):
        raise ValueError(f"is {quote(raw)}, but must be from 50% to 99.9999%, such as 95%")
    return float(level)


def _read_warmup(raw: Any, scope: Scope) -> Fraction | str:
    return "auto" if fields.text(raw).casefold() == "auto" else fields.time(raw, scope)


def read_day(raw: Any, scope: Scope | None = None) -> date:
    """Reads one date."""
    return read_date(fields.text(raw))


def read_holidays(raw: Any, scope: Scope | None = None) -> tuple[date, ...]:
    """Reads a list of dates, in which `FIRST..LAST` stands for all of those days."""
    days: list[date] = []
    for index, item in enumerate(raw if isinstance(raw, list) else [raw]):
        with located(index):
            ends = list(
                map(read_date, re.split(r"\.\.| to | [-–] ", fields.text(item), maxsplit=1))
            )
            count = (ends[-1] - ends[0]).days + 1
            if count < 1:
                raise ValueError(f"{quote(item)} ends before it begins")
            if len(days) + count > limits.HOLIDAYS:
                raise ValueError(f"is past the limit of {limits.HOLIDAYS:,} holidays")
            days += (ends[0] + timedelta(later) for later in range(count))
    return tuple(days)


class Run(Section):
    """How long and how often to simulate."""

    duration: PositiveTime | None = declare(None, "the measured period")
    jobs: Count | None = declare(None, "end when this many jobs have been served")
    start: Annotated[date, read_by(read_day, str)] | None = declare(
        None, "the date at whose 0:00 the run begins, such as 2027-01-04"
    )
    holidays: Annotated[tuple[date, ...], read_by(read_holidays, str | list[str])] = declare(
        (), "the dates on which every weekly timetable is closed"
    )
    warmup: Annotated[Fraction | Literal["auto"], read_by(_read_warmup)] = declare(
        Fraction(0), "the time before measuring begins, or auto"
    )
    replications: Annotated[int, read_by(whole(1, limits.REPLICATIONS))] = declare(
        20, "how many independent runs to make"
    )
    seed: Annotated[int, read_by(whole(0, 10**30))] = declare(
        0, "the same seed gives the same jobs"
    )
    confidence: Annotated[float, read_by(_read_confidence)] = declare(
        0.95, "the level of the confidence intervals"
    )

    precision: dict[str, Text] = declare(
        {}, "for some metrics, the half-width to reach by adding replications"
    )
    allow_overload: Flag = declare(
        False, "keep designs that get more work than they can do, to study one rush"
    )

    @property
    def warmup_time(self) -> Fraction:
        """The warm-up as a time. It is 0 for `auto`, which a study replaces before it runs."""
        return Fraction(0) if self.warmup == "auto" else self.warmup

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.duration and self.jobs:
            raise Mistake("a run ends by duration or by jobs; remove one of them", "jobs")
        return self
