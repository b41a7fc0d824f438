"""Counts of times in buckets under 1% wide, from which percentiles are read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simmodels.arrays import Floats, Integers

GROUPS = 20  # replications are dealt into this many, so memory does not grow with their number

# A bucket is a float's exponent and the top 7 bits of its mantissa. Bucket 0 is a time of 0.
_SHIFT = 52 - 7
_ZERO = int(np.float64(0.5).view(np.int64)) >> _SHIFT
_BUCKETS = 64 << 7


@dataclass(frozen=True)
class Histogram:
    """How many times fell in each bucket, for each group of replications."""

    buckets: Integers
    counts: Integers  # a row for each group, a column for each bucket

    def edges(self, buckets: Any = None) -> tuple[Floats, Floats]:
        """The lower and upper edges of the buckets, in ticks."""
        buckets = self.buckets if buckets is None else buckets
        low, high = (((buckets + _ZERO + up) << _SHIFT).view(np.float64) for up in (0, 1))
        return low * (buckets > 0), high * (buckets > 0)

    def __add__(self, other: "Histogram") -> "Histogram":
        buckets = np.union1d(self.buckets, other.buckets)
        counts = np.zeros((GROUPS, len(buckets)), dtype=np.int64)
        for part in (self, other):
            counts[:, buckets.searchsorted(part.buckets)] += part.counts
        return Histogram(buckets, counts)


class HistogramBuilder:
    """Collects times block by block, and gives their `Histogram` at the end."""

    def __init__(self) -> None:
        self.counts = np.zeros(GROUPS * _BUCKETS, dtype=np.int64)
        self.used = np.zeros(GROUPS, dtype=bool)

    def add(self, ticks: Integers, groups: Any) -> None:
        """Counts these times. `groups` is the group of each time, or of all."""
        floats = ticks.astype(np.float64)
        places = np.maximum(floats, 0.5, out=floats).view(np.int64)
        places >>= _SHIFT
        places += groups * _BUCKETS - _ZERO
        np.add.at(self.counts, places, 1)

    def add_zeros(self, counts: Integers, groups: Integers) -> None:
        """Counts times of 0, or with negative counts takes back zeros that stood for no job."""
        np.add.at(self.counts, groups * _BUCKETS, counts)
        self.used[groups] = True

    def build(self) -> Histogram:
        """The counts so far, without the buckets that are empty."""
        rows = self.counts.reshape(GROUPS, _BUCKETS)
        used = rows if self.used.all() else rows[self.used]
        buckets = np.flatnonzero(used.any(axis=0))
        counts = np.zeros((GROUPS, len(buckets)), dtype=np.int64)
        counts[self.used] = used[:, buckets]
        return Histogram(buckets, counts)
