"""The standard deviation of the values of several replications, pooled."""

import numpy as np

from simmodels.arrays import Floats
from simmodels.statistics.estimates import Estimates

# An sd rests on the longest spells, which a run tends to miss. So its upper limit lies further
# out, by this share of its distance; the figure is from trials against M/M/1.
UNSEEN_TAIL = 0.5
_ROUNDING = 1e-14  # of the mean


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
    sd[sd <= _ROUNDING * means] = 0
    twice = np.where(sd > 0, 2 * sd, np.inf)
    return Estimates(sd, variance.errors / twice[:, None], variance.freedom)
