"""Names the periods of a run by their days and times of day."""

from collections.abc import Sequence
from fractions import Fraction

from simmodels.model.model import Model
from simmodels.text.days import DAY, WEEK, write_clock
from simmodels.text.quantities import SECONDS, write_time


def periods_have_weekdays(model: Model, cycle: Fraction | None) -> bool:
    """Whether a period that comes round after a cycle, or never, falls on one known weekday."""
    if not (model.calendar and model.time_unit):
        return False
    return not cycle or cycle * SECONDS[model.time_unit] % WEEK == 0


def period_labels(
    model: Model, every: Fraction, cycle: Fraction | None, begins: Sequence[float]
) -> list[str]:
    """When each period begins, as `Thu 18:00`, `8:00` or else a length of time."""
    unit = model.time_unit
    length = every * SECONDS[unit] if unit else 0
    seconds = [round(begin * SECONDS[unit]) for begin in begins] if unit else []
    if periods_have_weekdays(model, cycle) and length >= 1:
        is_dated = model.calendar.start and not cycle
        has_date = bool(is_dated) or max(seconds, default=0) >= WEEK
        return [model.calendar.label(time, length % DAY > 0, has_date) for time in seconds]
    if 0 < length < DAY and length % 60 == 0:
        return [write_clock(60 * round(time / 60)) for time in seconds]
    return [write_time(begin, unit) for begin in begins]
