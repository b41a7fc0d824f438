"""Time as whole ticks, so that sums are exact and ties are real ties."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.data.series import Series
from simmodels.text.quantities import SECONDS

NEVER = 2**62  # later than any time; a time and a length of time still add up within int64
LONGEST = NEVER - 2**10  # a float holds it exactly
_LONGEST_RUN = NEVER // 2
_USUAL_TICKS_PER_SECOND = 10**9
_TICKS_IN_SHORTEST_MEAN = 10**6
_FEWEST_TICKS_IN_SHORTEST_MEAN = 10**3


@dataclass(frozen=True)
class Clock:
    """Converts between times in the model's unit and whole ticks."""

    ticks_per_unit: Fraction

    def ticks(self, time: Fraction) -> int:
        """Rounds a time to whole ticks."""
        return min(round(time * self.ticks_per_unit), LONGEST)

    def unrounded_ticks(self, time: Fraction | float) -> float:
        """Converts a time to unrounded ticks: the same float in whichever unit it was typed."""
        return float(time * self.ticks_per_unit)

    def ticks_of_series(self, times: Series) -> Integers:
        """Converts a list of times to whole ticks, exactly if the tick divides them all."""
        factor = times.step * self.ticks_per_unit
        whole = times.steps // factor.denominator if factor.denominator < NEVER else times.steps
        exact = factor.denominator < NEVER and (whole * factor.denominator == times.steps).all()
        if exact and max(int(whole.max()), 1) * factor.numerator < LONGEST:
            return whole * factor.numerator
        return whole_ticks(np.multiply(times.steps, float(factor)))

    def times(self, ticks: Integers | Floats) -> Floats:
        """Converts an array of ticks to times in the model's unit."""
        return ticks * float(self.ticks_per_unit.denominator) / float(self.ticks_per_unit.numerator)

    def time(self, ticks: int | float) -> float:
        """Converts a number of ticks to a time in the model's unit."""
        return float(ticks / self.ticks_per_unit)


def whole_ticks(ticks: Floats) -> Integers:
    """Rounds ticks to integers of at most LONGEST. It overwrites its argument."""
    if not ticks.max(initial=0) <= LONGEST:  # also if there is a NaN
        np.fmin(ticks, float(LONGEST), out=ticks)
    return np.rint(ticks, out=ticks).astype(np.int64)


def choose_clock(
    time_unit: str | None, constants: Iterable[Fraction], shortest_mean: float, longest_run: float
) -> Clock | None:
    """A clock that fits the run, or None if its times are too far apart in size.

    The tick is a nanosecond unless the model needs another, so designs round their draws alike.
    """
    seconds = SECONDS[time_unit] if time_unit else Fraction(1)
    most = _LONGEST_RUN / max(longest_run, shortest_mean)
    per_unit = _USUAL_TICKS_PER_SECOND * seconds
    while per_unit * shortest_mean < _TICKS_IN_SHORTEST_MEAN:
        per_unit *= 10
    while per_unit > most:
        per_unit /= 10
    if per_unit * shortest_mean < _FEWEST_TICKS_IN_SHORTEST_MEAN:
        return None
    for constant in sorted(set(constants)):
        finer = (constant * per_unit).denominator * per_unit
        if finer <= most:  # otherwise it has more digits than the run has room for, and is rounded
            per_unit = finer
    return Clock(per_unit)
