"""Distributions given by lists of values."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import field_validator, model_validator

from simmodels.arrays import Floats
from simmodels.data.series import Series
from simmodels.model import fields
from simmodels.model.clock import Clock, whole_ticks
from simmodels.model.distributions.base import Distribution, Sampler
from simmodels.model.fields import Number, Times
from simmodels.model.keys import declare
from simmodels.model.sections import Mistake

_ROUNDING = Fraction(11, 1000)  # three thirds typed as 33% pass


def check_shares(shares: Iterable[Fraction]) -> None:
    """Raises a ValueError unless the shares add up to 100%, but for rounding."""
    if abs((total := sum(shares, Fraction())) - 1) > _ROUNDING:
        raise ValueError(f"the shares add up to {float(total * 100):g}%; make them add up to 100%")


class Weighted(Distribution):
    """A distribution that picks among some options by weight, or evenly if none are given."""

    weights: tuple[Number, ...] | None = None

    @field_validator("weights", mode="before")
    @classmethod
    def _check_percentages(cls, raw: Any) -> Any:
        if isinstance(raw, list) and any(str(weight).endswith("%") for weight in raw):
            check_shares(map(fields.number, raw))
        return raw

    def shares(self, count: int, what: str) -> Floats:
        """The weights as chances, checked against the number of options, which are `what`."""
        weights = np.ones(count) if self.weights is None else np.array(self.weights, dtype=float)
        if len(weights) != count:
            raise Mistake(
                f"there are {len(weights)} weights for {count} {what}; give one for each "
                "(inside [...] a comma separates, so write 0.5, not 0,5)",
                "weights",
            )
        if not weights.any():
            raise Mistake("at least one weight must be more than 0", "weights")
        return weights / weights.sum()


class Table(Weighted):
    """One of the listed values, picked by weight."""

    dist = "table"
    values: Times

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.moments()
        return self

    @cached_property
    def chances(self) -> Floats:
        """The chance of each value."""
        return self.shares(len(self.values), "values")

    def moments(self) -> tuple[float, float]:
        values = self.values.floats()
        mean = float(self.chances @ values)
        varies = np.ptp(values[self.chances > 0]) > 0
        return mean, float(self.chances @ (values - mean) ** 2) if varies else 0.0

    def sampler(self, clock: Clock) -> Sampler:
        ticks = clock.ticks_of_series(self.values)
        bounds = self.chances.cumsum()[:-1]
        return lambda chance, count: ticks[bounds.searchsorted(chance.uniform(count), "right")]

    def constants(self) -> Iterable[Fraction]:
        return (self.values.divisor,)


class Histogram(Weighted):
    """A time within one of the bins between the edges. The bin is picked by weight."""

    dist = "histogram"
    edges: Times

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.edges) < 2 or (np.diff(self.edges.steps) <= 0).any():
            raise Mistake("give two or more edges, each larger than the one before", "edges")
        self.moments()
        return self

    @cached_property
    def chances(self) -> Floats:
        """The chance of each bin."""
        return self.shares(len(self.edges) - 1, "bins")

    def moments(self) -> tuple[float, float]:
        edges = self.edges.floats()
        middles = (edges[1:] + edges[:-1]) / 2
        mean = float(self.chances @ middles)
        return mean, float(self.chances @ ((middles - mean) ** 2 + np.diff(edges) ** 2 / 12))

    def sampler(self, clock: Clock) -> Sampler:
        edges = clock.ticks_of_series(self.edges)
        below = np.append(0, self.chances.cumsum())
        return lambda chance, count: whole_ticks(np.interp(chance.uniform(count), below, edges))


class Listed(Distribution):
    """Times that are typed as `values`, or read from a data file."""

    values: Times = declare(about="a list of times; or give a file")

    def moments(self) -> tuple[float, float]:
        values = self.values.floats()
        return float(values.mean()), float(values.var()) if np.ptp(values) else 0.0

    def constants(self) -> Iterable[Fraction]:
        return (self.values.divisor,)

    def observed(self) -> Iterable[Series]:
        return (self.values,)


class Sequence(Listed):
    """The listed times in their order, over and over."""

    dist = "sequence"

    @cached_property
    def is_random(self) -> bool:
        return False

    def sampler(self, clock: Clock) -> Sampler:
        ticks = clock.ticks_of_series(self.values)
        return lambda chance, count: ticks[chance.positions(count) % len(ticks)]


class Empirical(Listed):
    """Any of the observed times, each as likely as another."""

    dist = "empirical"

    def sampler(self, clock: Clock) -> Sampler:
        ticks = np.sort(
            clock.ticks_of_series(self.values)
        )  # so that the order of the rows changes nothing
        return lambda chance, count: ticks[(chance.uniform(count) * len(ticks)).astype(np.int64)]
