"""The interval of a mean, worked out with scipy from Willink's formula as he wrote it."""

import numpy as np
import pytest
from scipy import stats


def skewed_interval(mean, values, confidence=0.95):
    """The hull of Student's interval and Willink's, around `mean`, for the spread of `values`."""
    t = stats.t.ppf((1 + confidence) / 2, len(values) - 1)
    a = stats.skew(values, bias=False) / (6 * np.sqrt(len(values)))
    down, up = ((np.cbrt(1 + 6 * a * (u - a)) - 1) / (2 * a) for u in (t, -t))
    error = stats.sem(values)
    return pytest.approx((mean, mean - error * max(t, down), mean + error * max(t, -up)))
