"""Intervals by name, packed so tightly that a sweep can keep and send millions."""

import struct
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from simmodels.arrays import Floats
from simmodels.statistics.estimate import Interval

_INTERVAL = struct.Struct("3d")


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
