"""Percentiles of pooled values that were counted in buckets, with confidence intervals."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.statistics.estimate import Estimate, Estimates, Interval
from simmodels.statistics.limits import fewest_events, lean, most_events, student, willink

_CLUSTERS_SEEN_BY = 0.75  # clusters are sized above the level that this share of groups passes


class Percentiles:
    """The percentiles of values that may depend on each other within a group, but not across.

    `counts` has a row for each group and a column for each bucket. `low` and `high` are the
    buckets' edges, cut off at the largest value. A confidence limit is found for the share of
    values above a level, and read back as a level, so it never lies beyond what was seen.
    """

    def __init__(
        self, counts: Integers, low: Floats, high: Floats, percents: Sequence[int]
    ) -> None:
        self._counts = counts
        self._low = low
        self._high = high
        self._sizes = counts.sum(axis=1).astype(float)
        self._cumulative = counts.sum(axis=0).cumsum()
        self._total = int(self._sizes.sum())
        self._groups = int(np.count_nonzero(self._sizes))
        self._buckets = {percent: self._bucket_of(percent) for percent in percents}
        self._first = min(self._buckets.values())  # no limit rests on the many buckets below it
        self._most_above: dict[float, Floats] = {}

    @cached_property
    def _above(self) -> Floats:
        """How many of each group's values lie above each bucket, from the first on."""
        counts = self._counts[:, self._first :]
        return (counts.sum(axis=1)[:, None] - counts.cumsum(axis=1)).astype(float)

    @cached_property
    def _shares_above(self) -> Estimates:
        """The share of the values above each percentile."""
        above = self._above.T[[bucket - self._first for bucket in self._buckets.values()]]
        return Estimates.ratio(above, np.zeros_like(above) + self._sizes)

    def exact(self, percent: int) -> Estimate:
        """The percentile by nearest rank, with no sampling error; NaN if there are no values."""
        value = self._roundest(self._buckets[percent]) if self._total else math.nan
        return Estimate(value, np.zeros(len(self._sizes)), max(self._groups - 1, 0))

    def measure(self, percent: int, confidence: float) -> tuple[Estimate, Interval]:
        """The percentile and its interval, whose upper limit is open if the values are too few."""
        plain = self.exact(percent)
        if plain.freedom < 1:
            return plain, plain.interval(confidence)
        tail = 1 - percent / 100
        risk = (1 - confidence) / 2
        row = list(self._buckets).index(percent)
        error = float(self._shares_above.standard_errors[row])
        error = error or math.sqrt(tail * (1 - tail) / self._total)
        margin = student(plain.freedom, risk) * error
        low, far = self._woodruff(tail, margin)
        slope = (far - low) / (2 * margin)
        high = self._upper_limit(tail, risk)
        if high is None:  # an open limit cannot be wrong, so the other one takes all the risk
            low, _ = self._woodruff(tail, max(student(plain.freedom, 2 * risk), 0) * error)
        estimate = Estimate(plain.value, slope * self._shares_above.errors[row], plain.freedom)
        return estimate, Interval(plain.value, min(low, plain.value), high)

    def _woodruff(self, tail: float, margin: float) -> tuple[float, float]:
        """The levels that leave above them the tail's share, give or take a margin, by odds."""
        odds = tail / (1 - tail)
        factor = math.exp(min(margin / (tail * (1 - tail)), 30))
        lowest = self._bucket(self._total / (1 + odds * factor))
        highest = self._bucket(self._total / (1 + odds / factor))
        return float(self._low[lowest]), float(self._high[highest])

    def _upper_limit(self, tail: float, risk: float) -> float | None:
        """The lowest level that is shown to have no more than the tail's share above it."""
        if risk not in self._most_above:
            self._most_above[risk] = self._upper_shares(risk)
        shown = self._most_above[risk] <= tail
        return float(self._high[self._first + shown.argmax()]) if shown.any() else None

    def _upper_shares(self, risk: float) -> Floats:
        """The upper limit of the share above each bucket: `Estimate.reach` for all at once."""
        shares = 1 - self._cumulative[self._first :] / self._total
        residuals = self._above - np.outer(self._sizes, shares)
        squares = residuals * residuals
        spread = np.sqrt(squares.sum(axis=0) * self._groups / (self._groups - 1))
        cubes = np.einsum("ij,ij->j", squares, residuals) / np.maximum(spread, 1e-6) ** 3
        t = student(self._groups - 1, risk)
        reach = spread * np.maximum(t, willink(t, lean(cubes, self._groups)))
        # Near the top the spread falls to 0, though whole clusters may have been missed.
        unseen = most_events(0, risk) * self._cluster_size(risk)
        return shares + np.maximum(reach, unseen) / self._total

    def _cluster_size(self, risk: float) -> float:
        """A generous estimate of how many large values come together; 1 if they come singly."""
        clusters, values = self._top_clusters
        if not clusters:
            return 1
        # Their number is at its limit too, and two chances of √risk make one of risk.
        return 1 + (values - clusters) / fewest_events(clusters, math.sqrt(risk))

    @cached_property
    def _top_clusters(self) -> tuple[int, float]:
        """The groups and the values above a level so high that a group has about one cluster."""
        counts = self._counts[self._sizes > 0]
        highest = np.sort(counts.shape[1] - 1 - (counts[:, ::-1] > 0).argmax(axis=1))
        level = highest[-1 - int(_CLUSTERS_SEEN_BY * self._groups)]
        return int(np.count_nonzero(highest > level)), float(self._total - self._cumulative[level])

    def _bucket_of(self, percent: int) -> int:
        return self._bucket(-(-percent * self._total // 100))

    def _bucket(self, rank: float) -> int:
        return min(int(self._cumulative.searchsorted(rank)), len(self._cumulative) - 1)

    def _roundest(self, bucket: int) -> float:
        """The roundest value in a bucket, since values that people type are round."""
        low = float(self._low[bucket])
        high = float(self._high[bucket])
        if high == self._high[-1]:
            return high
        for digits in (1, 2, 3):
            value = float(f"{(low + high) / 2:.{digits}g}")
            if low * (1 - 1e-12) <= value <= high:
                return value
        return float(f"{(low + high) / 2:.4g}")
