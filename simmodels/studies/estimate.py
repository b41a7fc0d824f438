"""An estimate with its sampling error, and arithmetic that carries the error along."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from simmodels.reading.series import Floats
from simmodels.simulation.histogram import GROUPS

_ROUNDING = 1e-13
_EXACT = 10**9  # degrees of freedom of a number that is not an estimate


class Reach(NamedTuple):
    """How far below and above an estimate the truth may lie."""

    down: float = 0.0
    up: float = 0.0

    @classmethod
    def total(cls, reaches: Iterable["Reach"]) -> "Reach":
        return cls(*map(sum, zip(*reaches, strict=True)))

    def toward_zero(self, value: float) -> float:
        return self.down if value > 0 else self.up

    def scaled(self, factor: float) -> "Reach":
        down, up = self if factor > 0 else self[::-1]
        return Reach(down * abs(factor), up * abs(factor))

    def at_least(self, margin: float) -> "Reach":
        return Reach(max(self.down, margin), max(self.up, margin))


class Interval(NamedTuple):
    """A figure and its confidence interval. What is undefined is None."""

    mean: float | None
    low: float | None = None
    high: float | None = None

    @property
    def half_width(self) -> float | None:
        return None if self.low is None or self.high is None else (self.high - self.low) / 2

    def scaled(self, factor: float) -> "Interval":
        return Interval(*(None if value is None else value * factor for value in self))

    def widened(self, reach: Reach) -> "Interval":
        mean, low, high = self
        if mean is None or low is None or high is None:
            return self
        return Interval(mean, min(low, mean - reach.down), max(high, mean + reach.up))


@lru_cache(maxsize=4096)
def student(freedom: int, risk: float) -> float:
    """The t that is exceeded with this chance."""
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, risk))


@lru_cache(maxsize=256)
def most_events(seen: int, risk: float) -> float:
    """The upper limit of a Poisson mean."""
    from scipy.special import gammainccinv

    return float(gammainccinv(seen + 1, risk))


def fewest_events(seen: int, risk: float) -> float:
    """Its lower limit, if any was seen."""
    return most_events(seen - 1, 1 - risk)


@dataclass(slots=True)
class Estimate:
    """`errors` holds each replication's share of the error, to first order (the delta method).

    Estimates from the same replications combine error by error, so differences are paired.
    """

    value: float  # NaN if undefined
    errors: Floats
    freedom: int

    def __reduce__(self) -> tuple[Any, ...]:
        """A sweep's workers send these by the hundred thousand, and arrays are slow to pickle."""
        return _unpack, (self.value, self.errors.tobytes(), self.freedom)

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        return cls(value, np.zeros(1), _EXACT)

    @classmethod
    def mean(cls, values: Floats) -> "Estimate":
        total = float(values.sum())
        if math.isnan(total):
            defined = ~np.isnan(values)
            return cls.ratio(np.where(defined, values, 0), defined.astype(float))
        if values.min() == values.max():
            return cls(float(values[0]), np.zeros(len(values)), len(values) - 1)
        mean = total / len(values)
        return cls(mean, (values - mean) / len(values), len(values) - 1)

    @classmethod
    def ratio(cls, tops: Floats, bottoms: Floats) -> "Estimate":
        """Of the sums. A mean of each replication's ratio would be biased."""
        bottom = float(bottoms.sum())
        if not bottom > 0:
            return cls(math.nan, np.zeros(len(tops)), 0)
        ratio = float(tops.sum()) / bottom
        errors = (tops - ratio * bottoms) / bottom
        if np.abs(errors).max() <= 1e-15 * abs(ratio):  # rounding, not chance
            most = bottoms.argmax()
            ratio, errors = float(tops[most] / bottoms[most]), np.zeros(len(tops))
        return cls(ratio, errors, int(np.count_nonzero(bottoms)) - 1)

    @property
    def standard_error(self) -> float:
        if self.freedom < 1:
            return math.nan
        error = math.sqrt(float(self.errors.dot(self.errors)) * (self.freedom + 1) / self.freedom)
        return 0.0 if error < _ROUNDING * abs(self.value) else error

    def margin(self, risk: float) -> float:
        """How far the truth lies to one given side with this chance; NaN if it cannot be told."""
        error = self.standard_error
        return student(self.freedom, risk) * error if error > 0 else error

    def interval(self, confidence: float) -> Interval:
        if math.isnan(self.value):
            return Interval(None)
        if math.isnan(margin := self.margin((1 - confidence) / 2)):
            return Interval(self.value)
        return Interval(self.value, self.value - margin, self.value + margin)

    def _with(self, other: "Estimate", value: float, own: float, theirs: float) -> "Estimate":
        """The estimate of a function of both, given its value and its two derivatives."""
        mine, others = self.errors, other.errors
        if len(mine) != len(others) and min(len(mine), len(others)) > 1:
            mine, others = _by_group(mine), _by_group(others)
        errors = own * mine + theirs * others
        return Estimate(value, errors, min(self.freedom, other.freedom))

    def __add__(self, other: "Estimate | float") -> "Estimate":
        if not isinstance(other, Estimate):
            return Estimate(self.value + other, self.errors, self.freedom)
        return self._with(other, self.value + other.value, 1, 1)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self._with(other, self.value - other.value, 1, -1)

    def __mul__(self, other: "Estimate | float") -> "Estimate":
        if isinstance(other, Estimate):
            return self._with(other, self.value * other.value, other.value, self.value)
        return Estimate(self.value * other, self.errors * other, self.freedom)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        inverse = 1 / other.value if other.value else math.nan
        return self._with(other, self.value * inverse, inverse, -self.value * inverse**2)


def _unpack(value: float, errors: bytes, freedom: int) -> Estimate:
    return Estimate(value, np.frombuffer(errors), freedom)


def _by_group(errors: Floats) -> Floats:
    """Percentiles know their errors only by group of replications."""
    return np.bincount(np.arange(len(errors)) % GROUPS, errors, GROUPS).astype(float)
