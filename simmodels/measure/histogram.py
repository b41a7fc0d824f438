"""Counts of times in buckets under 1% wide, from which percentiles are read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simmodels.arrays import Floats, Integers

GROUPS = 20  # replications are dealt into this many, so memory does not grow with their number

# A bucket is a float's exponent and the top 7 bits of its mantissa. Bucket 0 is a time of 0.
_SHIFT = 52 - 7
_ZERO = int(np.float64(0.5).view(np.int64)) >> _SHIFT
_SMALLEST = np.finfo(np.float64).smallest_normal
_SPARE_BUCKETS = 128  # room for times twice as long


@dataclass(frozen=True)
class Histogram:
    """How many times fell in each bucket, for each group of replications."""

    buckets: Integers
    counts: Integers  # a row for each group, a column for each bucket

    def edges(self) -> Floats:
        """A row with the buckets' lower edges, and a row with their upper ones, in ticks."""
        bits = (self.buckets + np.array([[_ZERO], [_ZERO + 1]])) << _SHIFT
        return bits.view(np.float64) * (self.buckets > 0)

    def __add__(self, other: "Histogram") -> "Histogram":
        buckets = np.union1d(self.buckets, other.buckets)
        counts = np.zeros((GROUPS, len(buckets)), dtype=np.int64)
        for part in (self, other):
            counts[:, buckets.searchsorted(part.buckets)] += part.counts
        return Histogram(buckets, counts)


class HistogramBuilder:
    """Collects times block by block, and gives their `Histogram` at the end."""

    def __init__(self, replications: range) -> None:
        self.groups = [number % GROUPS for number in replications[:GROUPS]]
        self.counts = np.zeros((len(self.groups), 1), dtype=np.int64)  # widened as times need

    def add(self, ticks: Integers, rows: Any, longest: int) -> None:
        """Counts these times. `rows` has the row of `counts` for each time, or for all."""
        needed = int(_buckets_of(np.array([longest]))[0]) + 1
        if needed > self.counts.shape[1]:
            narrow = self.counts
            self.counts = np.zeros((len(narrow), needed + _SPARE_BUCKETS), dtype=np.int64)
            self.counts[:, : narrow.shape[1]] = narrow
        places = _buckets_of(ticks)
        places += rows * self.counts.shape[1]
        np.add.at(self.counts.ravel(), places, 1)

    def add_zeros(self, counts: Integers, rows: Integers) -> None:
        """Counts times of 0, or with negative counts takes back zeros that stood for no job."""
        np.add.at(self.counts[:, 0], rows, counts)

    def build(self) -> Histogram:
        """The counts so far, without the buckets that are empty."""
        buckets = np.flatnonzero(self.counts.max(axis=0))
        counts = np.zeros((GROUPS, len(buckets)), dtype=np.int64)
        counts[self.groups] = self.counts.take(buckets, axis=1)
        return Histogram(buckets, counts)


def _buckets_of(ticks: Integers) -> Integers:
    floats = ticks.astype(np.float64)
    floats *= _SMALLEST  # now a time of 1 has the exponent 1, and a time of 0 has the exponent 0
    buckets = floats.view(np.int64)
    buckets >>= _SHIFT
    return buckets
