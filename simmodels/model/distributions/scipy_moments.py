"""The mean and variance of a scipy.stats law, checked against the law itself.

scipy applies its formulas outside the range where they hold, so a moment that does not exist can
come back as any number: the variance of invweibull(1.5) as -11.2.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from simmodels.arrays import Floats

_CHANCES = 1 / (1 + np.exp(-np.linspace(-7, 7, 15)))  # from 0.1% to 99.9%
_SLACK = 1e-6  # for rounding in a moment
_BLUR = 1e-4  # of the measured power of a tail


def checked_moments(law: Any) -> tuple[float, float]:
    """The mean and the variance of a law that cannot be negative; inf where one does not exist."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        power = _tail_power(law)
        if power <= 1 + _BLUR:
            return math.inf, math.inf
        quantiles = law.ppf(_CHANCES)
        mean = _checked(law, law.mean(), quantiles, lambda time: time)
        if power <= 2 + _BLUR or math.isinf(mean):
            return mean, math.inf
        return mean, _checked(law, law.var(), quantiles, lambda time: (time - mean) ** 2)


def _tail_power(law: Any) -> float:
    """The p for which the chance of a time over x falls as x ** -p. Only lower moments exist."""
    lowest, highest = law.support()
    if math.isfinite(highest):
        return math.inf
    if hasattr(law, "pmf"):
        distances = 10.0 ** np.arange(4, 11)  # further out, scipy's formulas lose their digits
        heights = law.logpmf(lowest + distances)
    else:
        distances = 10.0 ** np.arange(100) * (law.median() - lowest)
        heights = law.logpdf(lowest + distances)
    powers = -np.diff(heights) / np.diff(np.log(distances)) - 1
    powers = powers[np.isfinite(powers) & (powers > 0)]  # the rest are not yet in the tail
    # The median of the far half, since the last values before an underflow are imprecise.
    return float(np.median(powers[len(powers) // 2 :])) if len(powers) > 2 else math.inf


def _checked(law: Any, claimed: float, quantiles: Floats, term: Callable[[Any], Any]) -> float:
    """scipy's value for the mean of the term if the quantiles allow it; otherwise the integral."""
    lowest, highest = law.support()
    edges = np.maximum([lowest, *quantiles, highest], lowest)
    shares = np.diff([0, *_CHANCES, 1])
    ends = np.array([term(edges[:-1]), term(edges[1:])])
    least_terms = ends.min(axis=0)
    least_terms[least_terms.argmin() : least_terms.argmin() + 2] = 0  # it may dip between edges
    least = shares @ least_terms
    most = shares @ ends.max(axis=0)
    if math.isfinite(claimed) and least * (1 - _SLACK) <= claimed <= most * (1 + _SLACK):
        return float(claimed)
    if hasattr(law, "pmf"):
        integral = law.expect(term, maxcount=10**6)
    else:
        from scipy.integrate import quad

        integral, error = quad(lambda chance: term(law.isf(chance)), 0, 1, epsabs=0, limit=200)
        if not error <= integral * _SLACK:  # it does not converge
            return math.inf
    return float(integral) if integral >= least * (1 - _SLACK) else math.inf
