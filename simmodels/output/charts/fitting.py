"""Observed times beside the distributions that were fitted to them."""

import math

import numpy as np
from matplotlib.figure import Figure

from simmodels.output.charts.style import FAINT, FULL, MUTED, SERIES, Chart, canvas, legend
from simmodels.studies.estimates.wording import with_unit
from simmodels.studies.fitting.fit import FitResult

_SHOWN = 3
_MOST_POINTS = 150


def histogram(result: FitResult) -> Figure:
    """Draws the observed counts, with those that the leading candidates predict."""
    figure, axes = canvas(FULL, 3.2)
    low, high = np.quantile(result.values, (0, 0.998))
    width = (high - low) / min(max(math.sqrt(result.count), 5), 50) or 1
    if result.resolution:  # bars hold equally many of the values that rounding allows
        width = math.ceil(width / result.resolution) * result.resolution
    edges = np.arange(low - result.resolution / 2, high + width, width)
    counts = np.histogram(result.values, edges)[0]
    entries: dict[str, object] = {
        "observed": axes.bar(edges[:-1], counts, width, align="edge", fc=FAINT, ec="white")
    }
    times = np.linspace(edges[0] + width / 2, edges[-1], 300)
    for candidate, colour in zip(result.candidates[:_SHOWN], SERIES, strict=False):
        shares = candidate.cdf(times + width / 2) - candidate.cdf(times - width / 2)
        (curve,) = axes.plot(times, result.count * shares, color=colour, lw=1.7)
        entries[candidate.distribution["dist"]] = curve
    axes.set(xlabel=with_unit("time", result.time_unit), ylabel="observations")
    legend(figure, entries, _SHOWN + 1)
    return figure


def quantiles(result: FitResult) -> Figure | None:
    """Draws the observed quantiles against those of each leading candidate."""
    if not result.candidates:
        return None
    figure = Chart((FULL, 3.0), layout="constrained")
    points = min(result.count, _MOST_POINTS)
    shares = (np.arange(points) + 0.5) / points
    observed = np.quantile(result.values, shares, method="inverted_cdf")
    panels = figure.subplots(1, _SHOWN, sharey=True)
    for axes, candidate, colour in zip(panels, result.candidates, SERIES, strict=False):
        axes.axline((observed[0], observed[0]), slope=1, color=MUTED, lw=0.8)
        fitted = candidate.quantiles(shares, result.values.max())
        axes.plot(fitted, observed, "o", ms=3, color=colour)
        axes.set_xlabel(candidate.distribution["dist"])
    panels[0].set_ylabel("observed")
    return figure
