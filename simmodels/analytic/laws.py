"""Tests and mixtures of distributions, as the formulas need them."""

import math
from collections.abc import Sequence

from simmodels.model.distributions import parametric, tabular
from simmodels.model.distributions.at_speed import as_typed
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.scipy_law import ScipyLaw

# Each of these families has one member whose sd equals its mean: the exponential law.
_FAMILIES = (
    parametric.Exponential,
    parametric.Erlang,
    parametric.Gamma,
    parametric.Weibull,
    parametric.Hyperexponential,
)
_SCIPY_FAMILIES = ("expon", "erlang", "gamma", "weibull_min", "chi2")


class Mixture(Distribution):
    """The times of several types of job together."""

    parts: tuple[tuple[Distribution, float], ...]  # each law, with its share of the jobs

    def moments(self) -> tuple[float, float]:
        mean = sum(share * law.expected for law, share in self.parts)
        spreads = (
            share * (law.moments()[1] + (law.expected - mean) ** 2) for law, share in self.parts
        )
        return mean, sum(spreads)


def mix(parts: Sequence[tuple[Distribution, float]]) -> Distribution:
    """The law of all jobs together, from each type's law and share."""
    first = parts[0][0]
    if all(law is first or _are_one_exponential(law, first) for law, _ in parts):
        return first
    return Mixture.model_construct(parts=tuple(parts))


def _are_one_exponential(law: Distribution, other: Distribution) -> bool:
    same_mean = math.isclose(law.expected, other.expected, rel_tol=1e-14)
    return same_mean and is_exponential(law) and is_exponential(other)


def is_exponential(times: Distribution | None) -> bool:
    """Whether a law is exponential, under whatever name it was given."""
    times = times and as_typed(times)
    if isinstance(times, ScipyLaw):
        if times.law.dist.name not in _SCIPY_FAMILIES or times.law.support()[0] != 0:
            return False
    elif not isinstance(times, _FAMILIES):
        return False
    mean, variance = times.moments()
    return math.isclose(variance, mean**2, rel_tol=1e-12)


def is_independent(times: Distribution) -> bool:
    """Whether a time says nothing about the next one."""
    if isinstance(times, Mixture):
        return all(is_independent(law) for law, _ in times.parts)
    return not isinstance(as_typed(times), tabular.Sequence) or not times.moments()[1]
