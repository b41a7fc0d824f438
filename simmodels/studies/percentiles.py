"""Percentiles of the jobs of all replications pooled, with Woodruff's interval."""

import math

import numpy as np

from simmodels.simulation.histogram import Histogram
from simmodels.studies.estimate import Estimate, Interval, fewest_events, most_events

_MOST_STEPS = 4


class Percentiles:
    def __init__(
        self, histogram: Histogram, replications: int, tick: float, largest: float, random: bool
    ) -> None:
        self.counts = histogram.counts[:replications]
        self.sizes = self.counts.sum(axis=1).astype(float)
        self.cumulative = self.counts.sum(axis=0).cumsum()
        self.jobs = int(self.sizes.sum())
        self.low, self.high = (np.minimum(edge * tick, largest) for edge in histogram.edges())
        self.largest, self.random = largest, random
        reached = np.where(self.counts > 0, np.arange(len(self.cumulative)), 0)
        self.longest = sorted(reached.max(axis=1, initial=0).tolist(), reverse=True)  # by group

    def measure(
        self, percent: int, confidence: float, may_exceed: bool
    ) -> tuple[Estimate, Interval]:
        if not self.jobs:
            return Estimate(math.nan, np.zeros(len(self.sizes)), 0), Interval(None)
        bucket = self._bucket(-(-percent * self.jobs // 100))
        value = self._roundest(bucket)
        below = self._share_up_to(bucket)
        if below.freedom < 1 or not self.random:
            estimate = Estimate(value, np.zeros(len(self.sizes)), below.freedom)
            return estimate, estimate.interval(confidence)

        # The interval of the share of jobs below, on the logit scale, is read back as times.
        share, risk = percent / 100, (1 - confidence) / 2
        independent = math.sqrt(share * (1 - share) / self.jobs)
        margin = below.margin(risk) or 2 * independent
        odds = math.exp(min(margin / (share * (1 - share)), 30))
        least, most = (1 / (1 + (1 - share) / share * factor) for factor in (odds, 1 / odds))
        low = float(self.low[self._bucket(least * self.jobs)])
        high = float(self.high[self._bucket(most * self.jobs)])
        slope = (high - low) / (2 * margin)
        high = max(
            high, self._upper_limit(share, most, risk), self._tail_limit(share, bucket, risk)
        )
        # With so few jobs, the percentile may well lie beyond all that were seen.
        unbounded = not high and share**self.jobs > risk and may_exceed
        interval = Interval(value, low, None if unbounded else high)
        return Estimate(value, -slope * below.errors, below.freedom), interval

    def _share_up_to(self, bucket: int) -> Estimate:
        return Estimate.ratio(self.counts[:, : bucket + 1].sum(axis=1).astype(float), self.sizes)

    def _upper_limit(self, share: float, most: float, risk: float) -> float:
        """Long times bunch in a few replications, so the error is taken again at the limit."""
        bucket = self._bucket(most * self.jobs)
        for _ in range(_MOST_STEPS):
            below = self._share_up_to(bucket)
            if not 0 < below.value < 1:
                break
            odds = math.exp(min(below.margin(risk) / (below.value * (1 - below.value)), 30))
            further = self._bucket(self.jobs / (1 + (1 - share) / share / odds))
            if further <= bucket:
                break
            bucket = further
        return float(self.high[bucket])

    def _tail_limit(self, share: float, bucket: int, risk: float) -> float:
        """A percentile that under half of the groups reach may lie beyond all that was seen.

        The times past those groups' reach are taken as an exponential tail made of one spell for
        each group, with both its weight and its length at their upper limits.
        """
        spells = len(self.counts) // 2
        if (level := self.longest[spells]) > bucket:
            return 0.0
        tail = self.counts[:, level + 1 :].sum(axis=0)
        if not (jobs := tail.sum()):
            return 0.0
        length = tail.dot(self.high[level + 1 :] - self.high[level]) / jobs
        length *= spells / fewest_events(spells, risk)
        weight = jobs / self.jobs * most_events(spells, risk) / spells
        return float(self.high[level] + length * math.log(weight / (1 - share)))

    def _bucket(self, rank: float) -> int:
        return min(int(self.cumulative.searchsorted(rank)), len(self.cumulative) - 1)

    def _roundest(self, bucket: int) -> float:
        """Any time in the bucket is within 1%, and typed times are round."""
        low, high = float(self.low[bucket]), float(self.high[bucket])
        if high == self.largest:
            return high
        for digits in (1, 2, 3):
            value = float(f"{(low + high) / 2:.{digits}g}")
            if low * (1 - 1e-12) <= value <= high:
                return value
        return float(f"{(low + high) / 2:.4g}")
