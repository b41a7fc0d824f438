"""Distributions that are made of others: a time at another speed, and a sum of times."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property

from simmodels.data.series import Series
from simmodels.model.clock import Clock
from simmodels.model.distributions.base import Distribution, Sampler


class AtSpeed(Distribution):
    """A law at another speed. It uses the same random numbers, so designs stay paired."""

    law: Distribution
    speed: Fraction

    @cached_property
    def is_random(self) -> bool:
        return self.law.is_random

    def moments(self) -> tuple[float, float]:
        mean, variance = self.law.moments()
        return mean / self.speed, variance / self.speed**2

    def sampler(self, clock: Clock) -> Sampler:
        return self.law.sampler(Clock(clock.ticks_per_unit / self.speed))

    def constants(self) -> Iterable[Fraction]:
        return (constant / self.speed for constant in self.law.constants())

    def observed(self) -> Iterable[Series]:
        return self.law.observed()


def at_speed(law: Distribution, speed: Fraction) -> Distribution:
    """The law with its times divided by the speed."""
    if speed == 1:
        return law
    if isinstance(law, AtSpeed):
        return AtSpeed.model_construct(law=law.law, speed=law.speed * speed)
    return AtSpeed.model_construct(law=law, speed=speed)


def as_typed(law: Distribution) -> Distribution:
    """The law before any speed was applied, which tells what kind it is."""
    return law.law if isinstance(law, AtSpeed) else law


class Total(Distribution):
    """It serves estimates only. An engine draws each of the parts."""

    parts: tuple[Distribution, ...]

    def moments(self) -> tuple[float, float]:
        means, variances = zip(*(part.moments() for part in self.parts), strict=True)
        return sum(means), sum(variances)


def total(parts: list[Distribution]) -> Distribution:
    """The law of their sum."""
    return parts[0] if len(parts) == 1 else Total.model_construct(parts=tuple(parts))
