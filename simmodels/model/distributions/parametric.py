"""Distributions given by a few numbers."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import ValidationInfo, field_validator, model_validator

from simmodels.arrays import Floats, Integers
from simmodels.model.clock import Clock, whole_ticks
from simmodels.model.distributions.base import Chance, ConstantSampler, Distribution, Sampler
from simmodels.model.fields import (
    Number,
    PositiveTime,
    Rate,
    Time,
    number,
    positive,
    read_by,
    whole,
)
from simmodels.model.sections import Mistake

_LARGEST_CV = 1000
_LEAST_SHAPE = Fraction(1, 10)
_LARGEST_SHAPE = 10_000


def _scaled(scale: float, draw: Callable[[Chance, int], Floats]) -> Sampler:
    def sample(chance: Chance, count: int) -> Integers:
        values = draw(chance, count)
        values *= scale
        return whole_ticks(values)

    return sample


class Constant(Distribution):
    """The same time for every job."""

    dist = "constant"
    mean: Time

    def moments(self) -> tuple[float, float]:
        return float(self.mean), 0.0

    def sampler(self, clock: Clock) -> Sampler:
        return ConstantSampler(clock.ticks(self.mean))

    def constants(self) -> Iterable[Fraction]:
        return (self.mean,)


class Uniform(Distribution):
    """Any time from min to max, or within mean ± spread, each as likely as another."""

    dist = "uniform"
    min: Time | None = None
    max: Time | None = None
    mean: Time | None = None
    spread: Time | None = None

    @field_validator("spread", mode="wrap")
    @classmethod
    def _as_a_time(cls, raw: Any, read: Callable[[Any], Fraction], info: ValidationInfo) -> Any:
        """A percentage is of the mean."""
        if isinstance(raw, str) and raw.rstrip().endswith("%"):
            return number(raw) * (info.data.get("mean") or 0)
        return read(raw)

    @cached_property
    def bounds(self) -> tuple[Fraction, Fraction]:
        """The lowest and the highest time, whichever way they were given."""
        if self.min is not None and self.max is not None and self.mean is self.spread is None:
            return self.min, self.max
        if self.mean is not None and self.spread is not None and self.min is self.max is None:
            return self.mean - self.spread, self.mean + self.spread
        raise ValueError("a uniform distribution takes min and max, or mean and spread")

    @model_validator(mode="after")
    def _check(self) -> Self:
        low, high = self.bounds
        if low < 0:
            raise ValueError("the spread is more than the mean, so times would be negative")
        if low > high:
            raise Mistake("is less than min; swap them", "max")
        return self

    def moments(self) -> tuple[float, float]:
        low, high = self.bounds
        return float(low + high) / 2, float(high - low) ** 2 / 12

    def sampler(self, clock: Clock) -> Sampler:
        low, high = self.bounds
        if low == high:
            return ConstantSampler(clock.ticks(low))
        least = clock.unrounded_ticks(low)
        width = clock.unrounded_ticks(high - low)
        return lambda chance, count: whole_ticks(least + width * chance.uniform(count))

    def constants(self) -> Iterable[Fraction]:
        return () if self.is_random else self.bounds


class Triangular(Distribution):
    """Times from min to max, most likely near the mode."""

    dist = "triangular"
    min: Time
    mode: Time
    max: Time

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.min <= self.mode <= self.max or self.min == self.max:
            raise ValueError("needs min <= mode <= max, with min less than max")
        return self

    def moments(self) -> tuple[float, float]:
        squares = (self.max - self.min) ** 2 - (self.mode - self.min) * (self.max - self.mode)
        return float(self.min + self.mode + self.max) / 3, float(squares) / 18

    def sampler(self, clock: Clock) -> Sampler:
        least = clock.unrounded_ticks(self.min)
        width = clock.unrounded_ticks(self.max - self.min)
        peak = float((self.mode - self.min) / (self.max - self.min))

        def sample(chance: Chance, count: int) -> Integers:
            u = chance.uniform(count)
            share = np.where(u < peak, np.sqrt(u * peak), 1 - np.sqrt((1 - u) * (1 - peak)))
            return whole_ticks(least + width * share)

        return sample


class Exponential(Distribution):
    """Exponential times, given by their mean or their rate."""

    dist = "exponential"
    mean: PositiveTime | None = None
    rate: Rate | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("mean", "rate")
        return self

    @property
    def exact_mean(self) -> Fraction:
        """The mean as a fraction, whichever way it was given."""
        return 1 / self.rate if self.rate else self.mean or Fraction()

    def moments(self) -> tuple[float, float]:
        return float(self.exact_mean), float(self.exact_mean) ** 2

    def sampler(self, clock: Clock) -> Sampler:
        return _scaled(
            clock.unrounded_ticks(self.exact_mean), lambda chance, n: chance.exponential(n)
        )


class Erlang(Distribution):
    """The sum of k equal exponential stages, given by the mean of the whole."""

    dist = "erlang"
    mean: PositiveTime
    k: Annotated[int, read_by(whole(1, 10**9))]

    def moments(self) -> tuple[float, float]:
        return float(self.mean), float(self.mean**2 / self.k)

    def sampler(self, clock: Clock) -> Sampler:
        return _scaled(
            clock.unrounded_ticks(self.mean / self.k), lambda chance, n: chance.gamma(n, self.k)
        )


class MeanAndSpread(Distribution):
    """A law given by the mean of the times and their sd or cv."""

    mean: PositiveTime
    sd: Time | None = None
    cv: Number | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        self.check_spread()
        return self

    def check_spread(self) -> None:
        """Refuses a spread that is missing, given twice or too wide."""
        key = self.one_of("sd", "cv")
        if self.variation > _LARGEST_CV:
            raise Mistake(f"the sd is past the limit of {_LARGEST_CV} times the mean", key)

    @cached_property
    def variation(self) -> float:
        """The coefficient of variation, whichever way the spread was given."""
        return float(self.sd / self.mean if self.sd else self.cv or 0)

    def moments(self) -> tuple[float, float]:
        return float(self.mean), (float(self.mean) * self.variation) ** 2

    def sampler(self, clock: Clock) -> Sampler:
        if not self.variation:
            return ConstantSampler(clock.ticks(self.mean))
        return _scaled(clock.unrounded_ticks(self.mean), self.draw_in_means)

    def constants(self) -> Iterable[Fraction]:
        return () if self.variation else (self.mean,)

    def draw_in_means(self, chance: Chance, count: int) -> Floats:
        """Draws times as multiples of `mean`."""
        raise NotImplementedError


class Gamma(MeanAndSpread):
    """Gamma times, given by their mean and their sd or cv."""

    dist = "gamma"

    def draw_in_means(self, chance: Chance, count: int) -> Floats:
        shape = self.variation**-2
        return chance.gamma(count, shape) / shape


class Lognormal(MeanAndSpread):
    """Lognormal times, given by the mean and the sd or cv of the times, not of their logs."""

    dist = "lognormal"

    def draw_in_means(self, chance: Chance, count: int) -> Floats:
        variance = math.log1p(self.variation**2)
        logs = chance.normal(count)
        logs *= math.sqrt(variance)
        logs -= variance / 2
        return np.exp(logs, out=logs)


class Weibull(MeanAndSpread):
    """Weibull times, given by their mean and their sd or cv, or by shape and scale."""

    dist = "weibull"
    mean: PositiveTime | None = None  # type: ignore[assignment]
    shape: Annotated[Fraction, read_by(positive(number))] | None = None
    scale: PositiveTime | None = None

    def check_spread(self) -> None:
        if self.mean and self.shape is self.scale is None:
            super().check_spread()
        elif not (self.shape and self.scale and self.mean is self.sd is self.cv is None):
            raise ValueError("a Weibull distribution takes mean and sd (or cv), or shape and scale")
        elif not _LEAST_SHAPE <= self.shape <= _LARGEST_SHAPE:
            raise Mistake(f"must be from {float(_LEAST_SHAPE)} to {_LARGEST_SHAPE:,}", "shape")

    def moments(self) -> tuple[float, float]:
        if not self.scale:
            return super().moments()
        mean = float(self.scale) * math.gamma(1 + self.inverse_shape)
        return mean, float(self.scale) ** 2 * math.gamma(1 + 2 * self.inverse_shape) - mean**2

    def sampler(self, clock: Clock) -> Sampler:
        if not self.scale:
            return super().sampler(clock)
        power = self.inverse_shape
        return _scaled(
            clock.unrounded_ticks(self.scale), lambda chance, n: chance.exponential(n) ** power
        )

    def constants(self) -> Iterable[Fraction]:
        return () if self.scale else super().constants()

    @cached_property
    def inverse_shape(self) -> float:
        """One over the shape, as given or as the coefficient of variation demands."""
        if self.shape:
            return float(1 / self.shape)
        from scipy.optimize import brentq

        target = math.log1p(self.variation**2)
        return brentq(lambda x: math.lgamma(1 + 2 * x) - 2 * math.lgamma(1 + x) - target, 0, 20)

    def draw_in_means(self, chance: Chance, count: int) -> Floats:
        return chance.exponential(count) ** self.inverse_shape / math.gamma(1 + self.inverse_shape)


class Hyperexponential(MeanAndSpread):
    """A mix of two exponential branches with balanced means, for a cv of 1 or more."""

    dist = "hyperexponential"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.variation < 1:
            raise ValueError("needs an sd of at least the mean (cv >= 1); for less, use gamma")
        return self

    @staticmethod
    def usual_share(variation: float) -> float:
        """The chance of the shorter branch."""
        square = variation**2
        return (1 + math.sqrt((square - 1) / (square + 1))) / 2

    def draw_in_means(self, chance: Chance, count: int) -> Floats:
        usual = self.usual_share(self.variation)
        pairs = chance.uniform(2 * count)
        branch_mean = np.where(pairs[:, ::2] < usual, 0.5 / usual, 0.5 / (1 - usual))
        return -np.log1p(-pairs[:, 1::2]) * branch_mean


class Normal(MeanAndSpread):
    """Normal times, cut off below min, which is 0 unless given."""

    dist = "normal"
    min: Time | None = None

    @property
    def cut(self) -> float:
        """The lower bound, in standard deviations from the mean."""
        return float((self.min or 0) / self.mean - 1) / self.variation

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.min or 0) > self.mean and (not self.variation or self.cut > 5):
            raise Mistake("is so far above the mean that no times are left", "min")
        if self.min is None and self.expected > 1.01 * self.mean:
            raise ValueError(
                f"cutting off the negative times moves the mean from {float(self.mean):g} to "
                f"{self.expected:.4g}; use gamma or lognormal, or add 'min: 0' if the cut is meant"
            )
        return self

    def moments(self) -> tuple[float, float]:
        mean, variance = super().moments()
        if not variance:
            return mean, variance
        hazard = math.exp(-(self.cut**2) / 2) / math.sqrt(2 * math.pi) / self.share_kept
        return mean + math.sqrt(variance) * hazard, variance * (1 + (self.cut - hazard) * hazard)

    @property
    def share_kept(self) -> float:
        """The share of the normal law that lies above the cut."""
        return math.erfc(self.cut / math.sqrt(2)) / 2

    def draw_in_means(self, chance: Chance, count: int) -> Floats:
        from scipy.special import ndtri

        times = 1 - self.variation * ndtri(self.share_kept * (1 - chance.uniform(count)))
        return np.maximum(times, float((self.min or 0) / self.mean))


class Shifted(MeanAndSpread):
    """A fixed min plus a gamma time. The mean and the sd or cv are those of the whole."""

    dist = "shifted"
    min: Time

    def check_spread(self) -> None:
        super().check_spread()
        if self.min >= self.mean:
            raise Mistake("must be less than the mean, which is that of the whole time", "min")

    def draw_in_means(self, chance: Chance, count: int) -> Floats:
        fixed = float(self.min / self.mean)
        shape = ((1 - fixed) / self.variation) ** 2
        return fixed + chance.gamma(count, shape) * ((1 - fixed) / shape)
