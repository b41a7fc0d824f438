"""A design's metrics as arrays: `Findings` for working with, and `Figures` for keeping."""

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.statistics.estimate import Estimate, Estimates, Interval, Reach

# The columns. A mean or a limit that is undefined or open is NaN. DOWN and UP are how far the
# truth may lie from the mean where the errors do not tell, and otherwise 0. SEEN is how many
# replications saw the metric's event if that is rare, and otherwise NaN.
MEAN, LOW, HIGH, DOWN, UP, SEEN, FREEDOM, ERRORS = range(8)
_MOST_NUMBERS_AT_ONCE = 30_000  # these stay in the processor's cache

_INTERVAL = struct.Struct("3d")


class Findings(NamedTuple):
    """A row for each name. It is what a difference needs, and small enough for a worker to send."""

    rows: dict[str, int]
    table: Floats

    @classmethod
    def of_one(cls, name: str, estimate: Estimate, reach: Reach, count: int) -> "Findings":
        """A figure that is no metric, from so many replications. It has no limits of its own."""
        row = as_row(estimate, Interval(estimate.value), reach, count)
        return cls({name: 0}, np.array([row]))

    def estimate(self, name: str) -> Estimate:
        row = self.table[self.rows[name]]
        return Estimate(float(row[MEAN]), row[ERRORS:], int(row[FREEDOM]))

    def interval(self, name: str) -> Interval:
        return Interval.of(*self.table[self.rows[name], :DOWN].tolist())

    def reach(self, name: str) -> Reach:
        return Reach(*self.table[self.rows[name], DOWN:SEEN].tolist())

    def joined(self, others: "Findings") -> "Findings":
        """These findings and then the others, which are of other metrics."""
        return Findings(numbered((*self.rows, *others.rows)), np.vstack([self.table, others.table]))

    def only(self, names: Sequence[str]) -> "Findings":
        """The findings for those of these names that it has."""
        kept = tuple(name for name in names if name in self.rows)
        return Findings(numbered(kept), self.table.take([self.rows[name] for name in kept], 0))


@lru_cache(maxsize=256)
def numbered(names: tuple[str, ...]) -> dict[str, int]:
    """The row of each name. Designs with the same metrics share this."""
    return {name: row for row, name in enumerate(names)}


def as_row(estimate: Estimate, interval: Interval, reach: Reach, count: int) -> list[float]:
    """One metric's row. Errors that are known only by group leave the last columns at 0."""
    limits = [math.nan if limit is None else limit for limit in interval[1:]]
    errors = estimate.errors.tolist()
    errors += [0.0] * (count - len(errors))
    return [estimate.value, *limits, *reach, math.nan, estimate.freedom, *errors]


def estimates_in(table: Floats) -> Estimates:
    """The estimates in these rows."""
    return Estimates(table[:, MEAN], table[:, ERRORS:], table[:, FREEDOM].astype(np.int64))


def stretches(rows: int, width: int) -> Iterator[slice]:
    """Cuts so many rows into stretches that are quick to work on."""
    size = max(_MOST_NUMBERS_AT_ONCE // width, 1)
    return (slice(first, first + size) for first in range(0, rows, size))


def parted(table: Floats, sizes: Sequence[int]) -> Iterator[Floats]:
    """Successive parts of a table, with so many rows each."""
    end = 0
    for size in sizes:
        end += size
        yield table[end - size : end]


class Figures(Mapping[str, Interval]):
    """A dict of intervals that cannot be changed, in a seventh of the memory."""

    __slots__ = ("_numbers", "rows")

    def __init__(self, rows: dict[str, int], table: Floats) -> None:
        """A row of the table begins with the mean and the limits, which are NaN for None."""
        self.rows = rows
        self._numbers = table[:, : len(Interval._fields)].tobytes()

    def numbers(self) -> list[list[float | None]]:
        """The parts of every interval, far more quickly than the intervals themselves."""
        table = np.frombuffer(self._numbers).reshape(-1, len(Interval._fields))
        return np.where(np.isnan(table), np.array(None), table).tolist()

    def __getitem__(self, name: str) -> Interval:
        return Interval.of(*_INTERVAL.unpack_from(self._numbers, _INTERVAL.size * self.rows[name]))

    def __contains__(self, name: object) -> bool:
        return name in self.rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return repr(dict(self))


def numbers_by_name(figures: Mapping[str, Interval]) -> Mapping[str, Sequence[float | None]]:
    """The mean and the limits of each figure, for output that takes them all."""
    if isinstance(figures, Figures):
        return dict(zip(figures, figures.numbers(), strict=True))
    return figures
