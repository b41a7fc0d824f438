"""What theory needs to know about a distribution."""

import math

from simmodels.model.distributions import parametric, tabular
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


def is_exponential(times: Distribution | None) -> bool:
    if isinstance(times, ScipyLaw):
        if times.law.dist.name not in _SCIPY_FAMILIES or times.law.support()[0] != 0:
            return False
    elif not isinstance(times, _FAMILIES):
        return False
    mean, variance = times.moments()
    return math.isclose(variance, mean**2, rel_tol=1e-12)


def is_independent(times: Distribution) -> bool:
    """Whether a time says nothing about the next one."""
    return not isinstance(times, tabular.Sequence) or not times.moments()[1]
