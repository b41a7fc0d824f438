"""The units in which a person would give a time or a rate."""

from typing import NamedTuple

from simmodels.text.quantities import SECONDS

_EVERYDAY = ("d", "h", "min", "s")
_HANDY = (0.5, 1_000)  # a number in this range is easy to read in the model's own unit
_MOST_SECONDS = 300
_MOST_PER_HOUR = 100_000


class Unit(NamedTuple):
    """A unit's name, and the factor that converts to it from the model's."""

    name: str
    factor: float

    @classmethod
    def of_time(cls, time_unit: str, name: str) -> "Unit":
        """The unit with this name, for a model that has this `time_unit`."""
        return cls(name, float(SECONDS[time_unit] / SECONDS[name]))


def handy_unit(seconds: float) -> str:
    """The largest everyday unit of which this time is at least two."""
    return next((unit for unit in _EVERYDAY if seconds >= 2 * SECONDS[unit]), "s")


def unit_for_time(time_unit: str | None, typical: float) -> Unit:
    """The unit for times of about this size. It is the model's own unless that is unhandy."""
    size = abs(typical)
    most = _MOST_SECONDS if time_unit == "s" else _HANDY[1]
    if not time_unit or not size or _HANDY[0] <= size < most:
        return Unit(time_unit or "", 1)
    name = handy_unit(size * SECONDS[time_unit])
    is_better = (
        SECONDS[name] > SECONDS[time_unit] if size > 1 else SECONDS[name] < SECONDS[time_unit]
    )
    return Unit.of_time(time_unit, name if is_better else time_unit)


def unit_for_rate(time_unit: str | None, typical: float) -> Unit:
    """The unit for rates of about this size: an hour, or a day if they are under one an hour."""
    if not time_unit:
        return Unit("", 1)
    if SECONDS[time_unit] > SECONDS["h"]:  # whoever counts in days or years has no use for hours
        return Unit(f"/{time_unit}", 1)
    per_hour = abs(typical) * float(SECONDS["h"] / SECONDS[time_unit])
    name = "d" if 0 < per_hour < 1 else "h" if per_hour < _MOST_PER_HOUR else "s"
    return Unit(f"/{name}", float(SECONDS[name] / SECONDS[time_unit]))
