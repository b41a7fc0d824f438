"""Estimates with their sampling error, and arithmetic that carries the error along.

`Estimate` is one, and `Estimates` holds many as arrays, since a sweep has millions.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.statistics import limits

_EXACT = 10**9  # degrees of freedom of a number that is not an estimate
_ROUNDING_OF_AN_SD = 1e-14  # of the mean

_ROUNDING = 1e-15

# An sd rests on the longest spells, which a run tends to miss. So its upper limit lies further
# out, by this share of its distance; the figure is from trials against M/M/1.
UNSEEN_TAIL = 0.5


class Reach(NamedTuple):
    """How far below and above an estimate the truth may lie. Either may be infinite."""

    down: float = 0.0
    up: float = 0.0

    @classmethod
    def total(cls, reaches: Iterable["Reach"]) -> "Reach":
        """The reach of a sum whose parts may all be off in the same direction."""
        return cls(*map(sum, zip(*reaches, strict=True)))

    def toward_zero(self, value: float) -> float:
        """The reach from this value in the direction of 0."""
        return self.down if value > 0 else self.up

    def scaled(self, factor: float) -> "Reach":
        """The reach of a multiple of the estimate."""
        if not factor:  # infinity times 0 would be NaN
            return Reach()
        down, up = self if factor > 0 else self[::-1]
        return Reach(down * abs(factor), up * abs(factor))


class Interval(NamedTuple):
    """A figure and its confidence interval. What is undefined is None, and so is an open limit."""

    mean: float | None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, mean: float, low: float, high: float) -> "Interval":
        """The interval whose numbers are these, in which NaN stands for None."""
        return cls(
            None if math.isnan(mean) else mean,
            None if math.isnan(low) else low,
            None if math.isnan(high) else high,
        )

    @property
    def half_width(self) -> float | None:
        """Half the distance between the limits, if there are two."""
        return None if self.low is None or self.high is None else (self.high - self.low) / 2

    def scaled(self, factor: float) -> "Interval":
        """The interval of a multiple of the figure."""
        if factor == 1:
            return self
        mean, low, high = self if factor >= 0 else (self.mean, self.high, self.low)
        return Interval(
            None if mean is None else mean * factor,
            None if low is None else low * factor,
            None if high is None else high * factor,
        )

    def within(self, least: float, most: float) -> "Interval":
        """This interval, with its limits cut off at these bounds."""
        mean, low, high = self
        return Interval(mean, low and max(low, least), high and min(high, most))

    def widened(self, reach: Reach) -> "Interval":
        """This interval, extended to cover the reach. An infinite reach leaves a limit open."""
        mean, low, high = self
        if mean is None or low is None or high is None:
            return self
        ends = min(low, mean - reach.down), max(high, mean + reach.up)
        return Interval(mean, *(None if math.isinf(end) else end for end in ends))


@dataclass(slots=True)
class Estimate:
    """A value estimated from independent replications, with what is known of its error.

    `errors` holds each replication's share of the error, to first order (the delta method).
    Estimates from the same replications combine error by error, so differences are paired.
    """

    value: float  # NaN if undefined
    errors: Floats
    freedom: int

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        """A number that has no error."""
        return cls(value, np.zeros(1), _EXACT)

    @property
    def standard_error(self) -> float:
        """The standard deviation of the value; NaN with fewer than two replications."""
        return float(limits.standard_error(self.value, self.errors, self.freedom))

    def margin(self, risk: float) -> float:
        """Student's margin with this one-sided risk, skew left out; NaN if it cannot be told."""
        error = self.standard_error
        return limits.student(self.freedom, risk) * error if error > 0 else error

    def reach(self, risk: float) -> Reach:
        """How far below and above the value the truth may lie, each with this one-sided risk."""
        error = limits.standard_error(self.value, self.errors, self.freedom)
        return Reach(*map(float, limits.reach(error, self.errors, self.freedom, risk)))

    def interval(self, confidence: float) -> Interval:
        """The value with its two-sided confidence interval."""
        if math.isnan(self.value):
            return Interval(None)
        down, up = self.reach((1 - confidence) / 2)
        if math.isnan(down):
            return Interval(self.value)
        return Interval(self.value, self.value - down, self.value + up)

    def _with(self, other: "Estimate", value: float, by_self: float, theirs: float) -> "Estimate":
        """The estimate of a function of both, given its value and its two derivatives."""
        mine = self.errors
        others = other.errors
        groups = min(len(mine), len(others))
        if len(mine) != len(others) and groups > 1:
            mine = _by_group(mine, groups)
            others = _by_group(others, groups)
        errors = by_self * mine + theirs * others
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


def _by_group(errors: Floats, groups: int) -> Floats:
    """Sums errors over groups of replications, for percentiles know theirs only by group."""
    # Replications are dealt to groups in turn.
    return np.bincount(np.arange(len(errors)) % groups, errors, groups).astype(float)


@dataclass
class Estimates:
    """The parts of `Estimate` as arrays. All rest on the same number of replications."""

    values: Floats
    errors: Floats
    freedom: Integers

    @classmethod
    @np.errstate(all="ignore")
    def ratio(cls, tops: Floats, bottoms: Floats) -> "Estimates":
        """The ratio of each row's sums. A mean of each replication's ratio would be biased."""
        bottom = bottoms.sum(axis=1)
        is_defined = bottom > 0
        values = np.where(is_defined, tops.sum(axis=1) / bottom, np.nan)
        errors = (tops - values[:, None] * bottoms) / bottom[:, None]
        is_exact = np.abs(errors).max(axis=1) <= _ROUNDING * np.abs(values)  # and not chance
        exact = np.flatnonzero(is_exact)
        most = bottoms[exact].argmax(axis=1)
        values[exact] = tops[exact, most] / bottoms[exact, most]
        errors[is_exact | ~is_defined] = 0
        return cls(values, errors, (np.count_nonzero(bottoms, axis=1) - 1) * is_defined)

    @cached_property
    def standard_errors(self) -> Floats:
        """As `Estimate.standard_error`."""
        return limits.standard_error(self.values, self.errors, self.freedom)

    def margins(self, risk: float) -> Floats:
        """As `Estimate.margin`."""
        error = self.standard_errors
        t = limits.student(np.where(error > 0, self.freedom, 0), risk)
        return np.where(error > 0, t * error, error)

    def reaches(self, risk: float) -> tuple[Floats, Floats]:
        """As `Estimate.reach`: all the reaches down, and all up."""
        return limits.reach(self.standard_errors, self.errors, self.freedom, risk)

    def __getitem__(self, row: int) -> Estimate:
        return Estimate(float(self.values[row]), self.errors[row], int(self.freedom[row]))

    def __setitem__(self, rows: Integers, others: "Estimates") -> None:
        self.values[rows] = others.values
        self.errors[rows] = others.errors
        self.freedom[rows] = others.freedom

    def __sub__(self, others: "Estimates") -> "Estimates":
        freedom = np.minimum(self.freedom, others.freedom)
        return Estimates(self.values - others.values, self.errors - others.errors, freedom)


def squares_about(
    centre: float | Floats, counts: Floats, totals: Floats, squares: Floats
) -> Floats:
    """Turns sums of squared deviations from each sample's own mean into those from a centre."""
    return squares + counts * (totals / np.maximum(counts, 1) - centre) ** 2


def pooled_sd(counts: Floats, totals: Floats, squares: Floats) -> Estimates:
    """Each row's root mean squared deviation. `squares` are about each replication's own mean.

    To first order, the error of the pooled mean adds nothing to that of the variance.
    """
    means = Estimates.ratio(totals, counts).values
    variance = Estimates.ratio(squares_about(means[:, None], counts, totals, squares), counts)
    sd = np.sqrt(variance.values)
    sd[sd <= _ROUNDING_OF_AN_SD * means] = 0
    twice = np.where(sd > 0, 2 * sd, np.inf)
    return Estimates(sd, variance.errors / twice[:, None], variance.freedom)
