"""Percentiles of pooled values that were counted in buckets, with confidence intervals.

Values may depend on each other within a group, but not across groups. A confidence limit is found
for the share of the values above a level, and read back as a level. So it never lies beyond what
was seen.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.statistics.estimate import Estimates
from simmodels.statistics.limits import fewest_events, most_events, student

_CLUSTERS_SEEN_BY = 0.75  # clusters are sized above the level that this share of groups passes
_BUCKETS_AT_ONCE = 12  # tried for an upper limit, which is seldom far from its percentile


class Buckets(NamedTuple):
    """Some values, counted in buckets. There must be at least one value."""

    counts: Integers  # a row for each group, and a column for each bucket
    low: Floats  # the buckets' edges, cut off at the largest value
    high: Floats


class Percentiles:
    """The same percentiles of several sets of values, which have equally many groups.

    Every array that it gives has a row for each set and percent, set by set. The sets' buckets are
    laid end to end and numbered throughout, so that all the rows are worked out at once.
    """

    def __init__(self, sets: Sequence[Buckets], percents: Sequence[int]) -> None:
        counts, self._low, self._high = (np.hstack(parts) for parts in zip(*sets, strict=True))
        self._so_far = counts.cumsum(axis=1, out=counts)  # in each group, to the end of a bucket
        self._ranks = self._so_far.sum(axis=0)
        lasts = np.cumsum([len(each.low) for each in sets]) - 1
        sizes = np.diff(self._so_far[:, lasts], prepend=0).T

        self._last = lasts.repeat(len(percents))  # the last bucket of the row's set
        self._sizes = sizes.repeat(len(percents), axis=0)  # the values in each group
        self._total = self._sizes.sum(axis=1)
        self._groups = np.count_nonzero(self._sizes, axis=1)
        percent = np.tile(percents, len(sets))
        self._tail = 1 - percent / 100
        self._buckets = self._bucket_of(-(-percent * self._total // 100))

    def values(self) -> Floats:
        """The percentiles, by nearest rank."""
        edges = self._low[self._buckets], self._high[self._buckets], self._high[self._last]
        return np.array(list(map(_roundest, *(edge.tolist() for edge in edges))))

    @np.errstate(all="ignore")
    def measure(self, confidence: float) -> tuple[Estimates, Floats, Floats]:
        """The percentiles, their lower limits and their upper limits.

        An upper limit is NaN if the values are too few for one. With a single group both are.
        """
        risk = (1 - confidence) / 2
        freedom = self._groups - 1
        shares = self._shares_above(np.arange(len(freedom)), self._buckets)
        as_if_independent = np.sqrt(self._tail * (1 - self._tail) / self._total)
        error = np.where(shares.standard_errors > 0, shares.standard_errors, as_if_independent)
        margin = student(freedom, risk) * error
        low, far = self._woodruff(margin)
        slope = np.nan_to_num((far - low) / (2 * margin))
        high = self._upper_limits(risk)
        # An open limit cannot be wrong, so the other one takes all the risk.
        one_sided, _ = self._woodruff(np.maximum(student(freedom, 2 * risk), 0) * error)
        values = self.values()
        low = np.minimum(np.where(np.isnan(high), one_sided, low), values)
        low[freedom < 1] = np.nan
        return Estimates(values, slope[:, None] * shares.errors, freedom), low, high

    def _bucket_of(self, ranks: Floats | Integers) -> Integers:
        """For each row, the bucket of the value that has this rank in its set."""
        whole = np.ceil(np.nan_to_num(ranks)).clip(1, self._total).astype(np.int64)
        return self._ranks.searchsorted(self._ranks[self._last] - self._total + whole)

    def _shares_above(self, rows: Integers, buckets: Integers) -> Estimates:
        """For each of these rows, the share of its values that lie above a bucket."""
        above = self._so_far.T[self._last[rows]] - self._so_far.T[buckets]
        return Estimates.ratio(above.astype(float), self._sizes[rows].astype(float))

    def _woodruff(self, margin: Floats) -> tuple[Floats, Floats]:
        """The levels that leave above them the tail's share, give or take a margin, by odds."""
        tail = self._tail
        odds = tail / (1 - tail)
        factor = np.exp(np.minimum(margin / (tail * (1 - tail)), 30))
        lowest = self._bucket_of(self._total / (1 + odds * factor))
        highest = self._bucket_of(self._total / (1 + odds / factor))
        return self._low[lowest], self._high[highest]

    def _upper_limits(self, risk: float) -> Floats:
        """The lowest level that is shown to have no more than the tail's share above it."""
        # Near the top the spread falls to 0, though whole clusters may have been missed.
        unseen = most_events(0, risk) * self._cluster_sizes(risk) / self._total
        first = self._bucket_of(np.floor((1 - self._tail + unseen) * self._total))
        limits = np.full(len(first), np.nan)
        rows = np.flatnonzero(self._groups > 1)
        width = _BUCKETS_AT_ONCE
        while len(rows):
            tried = np.minimum(first[rows, None] + np.arange(width), self._last[rows, None])
            each = rows.repeat(width)
            shares = self._shares_above(each, tried.ravel())
            most = shares.values + np.maximum(shares.reaches(risk)[1], unseen[each])
            is_shown = (most <= self._tail[each]).reshape(tried.shape)
            is_found = is_shown.any(axis=1)
            limits[rows[is_found]] = self._high[tried[is_found, is_shown[is_found].argmax(axis=1)]]
            first += width
            rows = rows[~is_found & (first[rows] <= self._last[rows])]
        return limits

    def _cluster_sizes(self, risk: float) -> Floats:
        """A generous estimate of how many large values come together; 1 if they come singly.

        It counts the groups and the values above a level so high that a group has about one
        cluster there.
        """
        highest = np.sort([row.searchsorted(row[self._last]) for row in self._so_far], axis=0)
        passing = (_CLUSTERS_SEEN_BY * self._groups).astype(np.int64)
        level = highest[-1 - passing, np.arange(len(passing))]
        clusters = np.count_nonzero(highest > level, axis=0)
        values = self._ranks[self._last] - self._ranks[level]
        # Their number is at its limit too, and two chances of √risk make one of risk.
        fewest = [fewest_events(max(seen, 1), math.sqrt(risk)) for seen in clusters.tolist()]
        return 1 + (values - clusters) / np.array(fewest)


def _roundest(low: float, high: float, largest: float) -> float:
    """The roundest value in a bucket, since values that people type are round."""
    if high == largest:
        return high
    for digits in (1, 2, 3):
        value = float(f"{(low + high) / 2:.{digits}g}")
        if low * (1 - 1e-12) <= value <= high:
            return value
    return float(f"{(low + high) / 2:.4g}")
