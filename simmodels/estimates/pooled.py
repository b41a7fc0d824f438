"""The metrics that are percentiles of all jobs pooled, worked out for many designs at once."""

from collections.abc import Sequence

import numpy as np

from simmodels.arrays import Floats
from simmodels.estimates.findings import (
    DOWN,
    ERRORS,
    FREEDOM,
    HIGH,
    LOW,
    MEAN,
    UP,
    Findings,
    numbered,
    parted,
)
from simmodels.estimates.tallied import Design
from simmodels.measure.histogram import GROUPS
from simmodels.measure.metrics.metric import PERCENTILES
from simmodels.statistics.percentiles import Buckets, Percentiles

_TIMES_AT_ONCE = 30  # their buckets then stay in the processor's cache


def find_percentiles(designs: Sequence[Design]) -> list[Findings]:
    """Each design's findings, for every percentile of each time that has a histogram.

    The designs must be alike in their confidence and their number of replications. Errors are
    known only by group of replications, so their columns past the last group are 0.
    """
    times = [(design, time) for design in designs for time in design.tallies.histograms]
    table = np.zeros((len(times) * len(PERCENTILES), ERRORS + len(designs[0].tallies)))
    table[:, :FREEDOM] = np.nan  # as it stays for a time that no job had
    rows_of_time = np.arange(len(table)).reshape(-1, len(PERCENTILES))
    filled = [k for k, (d, time) in enumerate(times) if len(d.tallies.histograms[time].buckets)]
    for first in range(0, len(filled), _TIMES_AT_ONCE):
        some = filled[first : first + _TIMES_AT_ONCE]
        rows = _measure([times[k] for k in some])
        table[rows_of_time[some].ravel(), : rows.shape[1]] = rows
    is_open = np.isnan(table[:, HIGH])
    table[:, DOWN] = np.nan_to_num(table[:, MEAN] - table[:, LOW])
    table[:, UP] = np.where(is_open, np.inf, table[:, HIGH] - table[:, MEAN])
    table[np.isnan(table[:, LOW]), UP] = 0

    names = [tuple(f"{t}_p{p}" for t in d.tallies.histograms for p in PERCENTILES) for d in designs]
    return list(map(Findings, map(numbered, names), parted(table, list(map(len, names)))))


def _measure(times: Sequence[tuple[Design, str]]) -> Floats:
    """The rows of these times' percentiles, with their reaches and sightings left as NaN."""
    percentiles = Percentiles([_buckets(design, time) for design, time in times], PERCENTILES)
    estimates, low, high = percentiles.measure(times[0][0].model.run.confidence)
    is_exact = np.repeat([not _can_vary(design, time) for design, time in times], len(PERCENTILES))
    is_exact &= estimates.freedom > 0
    low[is_exact] = high[is_exact] = estimates.values[is_exact]
    estimates.errors[is_exact] = 0
    later = np.full((len(low), FREEDOM - DOWN), np.nan)
    known = [estimates.values, low, high, later, estimates.freedom, estimates.errors]
    return np.column_stack(known)


def _buckets(design: Design, time: str) -> Buckets:
    tallies = design.tallies
    histogram = tallies.histograms[time]
    low, high = np.minimum(histogram.edges() * tallies.tick, _largest(design, time))
    groups = [number % GROUPS for number in tallies.replications[:GROUPS]]
    return Buckets(histogram.counts[groups], low, high)


def _can_vary(design: Design, time: str) -> bool:
    """Whether chance can move a time's percentiles. It cannot move waits where nobody can wait."""
    has_no_queue = time.endswith(".wait") and design.metrics[f"{time}_max"].event is None
    return design.model.is_random and not (has_no_queue and not _largest(design, time))


def _largest(design: Design, time: str) -> float:
    return float(np.fmax.reduce(design.tallies[f"{time}_max"], initial=0))
