"""The formulas of confidence limits. Those that take arrays serve one estimate or a row of them.

`errors` holds each replication's share of an estimate's error, along its last axis.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from simmodels.arrays import Floats

_ROUNDING = 1e-13
_MOST_LEAN = 1 / 6  # that of a sample whose values are all alike but one


def student(freedom: Any, risk: float) -> Any:
    """The value that Student's t exceeds with this chance; NaN with no degree of freedom."""
    if np.ndim(freedom) == 0:
        return _student(int(freedom), risk) if freedom > 0 else np.nan
    values = np.full(freedom.shape, np.nan)
    for each in np.unique(freedom[freedom > 0]).tolist():
        values[freedom == each] = _student(each, risk)
    return values


@lru_cache(maxsize=4096)
def _student(freedom: int, risk: float) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, risk))


def lean(cubes: Any, count: Any) -> Any:
    """A sixth of the skewness of a mean of `count` values, which is Willink's a.

    `cubes` is the sum of the cubes of their errors, each in standard errors of the mean.
    """
    divisor = np.maximum(6.0 * (count - 1) * (count - 2), 1)
    return cubes * ((count > 2) * count**2 / divisor)


def willink(t: Any, a: Any) -> Any:
    """Willink's upper limit, in standard errors, for a mean whose `lean` is a. Student's is t.

    This is his formula with the division by a cancelled, so that it holds at 0 too.
    """
    root = np.cbrt(1 - 6 * a * (t + a))
    return 3 * (t + a) / (root * root + root + 1)


def standard_error(value: Any, errors: Floats, freedom: Any) -> Any:
    """The standard deviation of a value; NaN with fewer than two replications."""
    divisor = np.where(freedom < 1, np.nan, freedom)
    error = np.sqrt(np.vecdot(errors, errors) * (freedom + 1) / divisor)
    is_rounding = error < _ROUNDING * abs(value)
    return np.where(is_rounding, 0.0, error)


@np.errstate(all="ignore")
def reach(error: Any, errors: Floats, freedom: Any, risk: float) -> tuple[Any, Any]:
    """How far below and above a value with this standard error the truth may lie.

    Each side has this one-sided risk, and is the longer of Student's and Willink's, which allows
    for skew. Both are NaN if the error cannot be told, and 0 if there is none.
    """
    # Only a value with an error needs a t, which spares a model without chance SciPy's import.
    has_error = error > 0
    t = np.where(has_error, student(np.where(has_error, freedom, 0), risk), 1)
    standardised = errors / error[..., None]
    skew = lean(np.vecdot(standardised, standardised * standardised), freedom + 1)
    # Willink's limit on the side away from the long tail never passes Student's.
    longer = np.fmax(t, willink(t, np.minimum(abs(skew), _MOST_LEAN)))
    return error * np.where(skew > 0, t, longer), error * np.where(skew > 0, longer, t)


@lru_cache(maxsize=256)
def most_events(seen: int, risk: float) -> float:
    """The upper confidence limit of a Poisson mean, given the number of events seen."""
    from scipy.special import gammainccinv

    return float(gammainccinv(seen + 1, risk))


def fewest_events(seen: int, risk: float) -> float:
    """The lower confidence limit of a Poisson mean, given one event or more."""
    return most_events(seen - 1, 1 - risk)
