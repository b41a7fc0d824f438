"""A changing rate of arrivals that is estimated from a log."""

from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from simmodels.data.notes import Notes
from simmodels.data.observations import Observations
from simmodels.data.rates import Rates, estimate_rates
from simmodels.data.series import Series
from simmodels.data.source import Source
from simmodels.model.data_file import DataFile
from simmodels.model.fields import PositiveTime
from simmodels.model.line.schedules import RateSchedule
from simmodels.model.sections import Mistake, Scope
from simmodels.text.quantities import SECONDS


class RateFile(DataFile):
    """A log of arrivals, from which to estimate a rate for each step of a period."""

    period: PositiveTime | None = Field(None, description="after which it repeats; default 24 h")
    every: PositiveTime | None = Field(None, description="the length of a step; default 1 h")

    @model_validator(mode="after")
    def _check_column(self) -> Self:
        if self.start or self.gaps:
            message = "a rate comes from one column of times of arrival; name it with 'column'"
            raise Mistake(message, "start" if self.start else "gaps")
        return self

    def source(self, path: Path, is_log: bool) -> Source:
        return super().source(path, is_log)._replace(for_rates=True)

    def estimate(self, log: Observations, time_unit: str | None) -> Rates:
        """The rates in a log that was read with these keys."""
        log.in_unit(time_unit)  # refuses stamps in a model that has no unit
        hour = SECONDS["h"] / Fraction(SECONDS[time_unit]) if time_unit else None
        period = self.period or (hour and 24 * hour)
        every = self.every or hour
        if not period or not every:
            raise ValueError("the times have no unit; give 'period' and 'every', or a time_unit")
        notes = Notes(Path(self.file))
        notes.sentences = log.times.notes
        return estimate_rates(log, time_unit, period, every, notes)


class ObservedRates(RateSchedule):
    """A schedule that keeps the log from which it came."""

    log: Series


def read_observed_rates(raw: Any, scope: Scope) -> ObservedRates:
    """Estimates the schedule that a section of a model points to."""
    keys = RateFile.model_validate(raw, context=scope)
    log = keys.read(scope, is_log=True)
    rates = keys.estimate(log, scope.time_unit)
    exact = (Fraction(f"{rate:.12g}") for rate in rates.per_time())
    changes = tuple((step * rates.every, rate) for step, rate in enumerate(exact))
    times = Series(log.times.steps, log.times.step, log.times.file, rates.notes)
    return ObservedRates.model_construct(period=rates.period, changes=changes, log=times)
