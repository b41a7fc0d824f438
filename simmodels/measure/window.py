"""Sums over the records of a block that fall in the measured part of each slice."""

from collections.abc import Callable
from functools import wraps
from itertools import combinations_with_replacement
from operator import sub
from typing import Any, TypeVar

import numpy as np

from simmodels.arrays import Flags, Integers

_Result = TypeVar("_Result")


def _once_per_column(method: Callable[[Any, Any], _Result]) -> Callable[[Any, Any], _Result]:
    """Lets a window keep a result, since one stay's end is the next one's beginning."""

    @wraps(method)
    def recall(window: "Window", column: Any) -> _Result:
        key = method, id(column)
        if key not in window.kept:  # the column is kept too, so that no other gets its id
            window.kept[key] = method(window, column), column
        return window.kept[key][0]

    return recall


class Stretches:
    """The stretches (opening, closing] of a block's slices, which all its tables share."""

    def __init__(self, opening: Integers, closing: Integers) -> None:
        self.opening = opening
        self.closing = closing
        openings, closings = opening.tolist(), closing.tolist()  # lists are faster for a few
        self.longest: int = max(map(sub, closings, openings))
        self.latest: int = max(closings)
        self.is_from_the_start: bool = max(openings) < 0
        self.are_alike = len(set(openings)) == len(set(closings)) == 1


class Window:
    """The stretches of a table's slices. Each result has a value per slice."""

    def __init__(self, stretches: Stretches, offsets: Integers) -> None:
        self.stretches = stretches
        self.slices = len(offsets) - 1
        self.offsets = offsets
        self.starts = offsets[:-1]
        self.sizes = offsets[1:] - self.starts
        self.has_empty_slices = np.count_nonzero(self.sizes) < self.slices
        self.opening: Any = stretches.opening[0]
        self.closing: Any = stretches.closing[0]
        if not stretches.are_alike:
            self.opening = self.spread(stretches.opening)
            self.closing = self.spread(stretches.closing)
        self.kept: dict[tuple[object, int], tuple[Any, Any]] = {}  # by method and column

    def spread(self, values: Integers) -> Any:
        """A value for each slice, as a value for each row."""
        if self.slices == 1 or (values == values[0]).all():
            return values[0]
        return values.repeat(self.sizes)

    @_once_per_column
    def holds(self, times: Integers) -> Flags:
        """Which of the times fall within the window. The result is shared, so leave it as it is."""
        if self.stretches.is_from_the_start:
            return self._reached(times)
        return (times > self.opening) & self._reached(times)

    @_once_per_column
    def _reached(self, times: Integers) -> Flags:
        return times <= self.closing

    def time_within(self, begin: Integers, end: Integers) -> Any:
        """The total time that stays from `begin` to `end` spend within the window."""
        if self.stretches.longest * len(begin) >= 2**63:
            return self.total(self.lengths_within(begin, end))
        return self._sum(end) - self._sum(begin)  # each may wrap around, but not their difference

    def lengths_within(self, begin: Integers, end: Integers) -> Integers:
        """The time that each stay spends within the window."""
        return self._clip(end) - self._clip(begin)

    def unit_time_within(self, begin: Integers, end: Integers, units: Integers) -> Any:
        """As `time_within`, with each stay counted once for each of its units."""
        return self.weighted_total(self.lengths_within(begin, end), units)

    def weighted_total(self, lengths: Integers, units: Integers) -> Any:
        """The exact sum of each length times its units."""
        if int(lengths.max(initial=0)) * int(units.max(initial=0)) < 2**62:
            return self.total(lengths * units)
        sums = np.append(0, (lengths.astype(object) * units.astype(object)).cumsum())
        return np.diff(sums[np.append(0, self.sizes.cumsum())])

    def _clip(self, times: Integers) -> Integers:
        if self.stretches.is_from_the_start:
            return np.minimum(times, self.closing)
        return times.clip(self.opening, self.closing)

    @_once_per_column
    def _sum(self, times: Integers) -> Integers:
        return self._reduce(np.add, self._clip(times))

    def open_at_closing(self, begin: Integers, end: Integers) -> Integers:
        """How many stays are still going on as the window closes."""
        return self.count(self._reached(begin)) - self.count(self._reached(end))

    @_once_per_column
    def count(self, chosen: Flags) -> Integers:
        """How many rows are chosen."""
        if self.slices == 1:
            return np.array([np.count_nonzero(chosen)])
        return self._reduce(np.add, chosen, np.int32).astype(np.int64)  # twice as fast in 32 bits

    def largest(self, values: Integers) -> Integers:
        """The largest value, or 0 if there is none."""
        return self._reduce(np.maximum, values)

    def total(self, lengths: Integers, longest: int | None = None) -> Any:
        """The sum of the lengths. It is exact, so it does not depend on how blocks are cut."""
        if longest is None or longest * len(lengths) >= 2**63:
            longest = int(lengths.max(initial=0))
        if longest * len(lengths) < 2**63:
            return self._reduce(np.add, lengths)
        high = self._reduce(np.add, lengths >> 31)
        low = self._reduce(np.add, lengths & 2**31 - 1)
        return (high.astype(object) << 31) + low

    def total_of_squares(self, lengths: Integers, longest: int) -> Any:
        """The exact sum of the squares, from digits so short that their products can be summed."""
        bits = (63 - len(lengths).bit_length()) // 2
        shifts = range(0, longest.bit_length(), bits)
        digits = {shift: (lengths >> shift) & (2**bits - 1) for shift in shifts}
        total = np.zeros(self.slices, dtype=object)
        for one, other in combinations_with_replacement(digits, 2):
            products = self._reduce(np.add, digits[one] * digits[other]).astype(object)
            total += (products << one + other) * (1 if one == other else 2)
        return total

    def levels(self, begin: Integers, end: Integers) -> tuple[Integers, Integers]:
        """The lengths of the stretches in which stays are under way, and how many are in each."""
        times = np.concatenate([self._clip(begin), self._clip(end)])
        slices = np.tile(np.repeat(np.arange(self.slices), self.sizes), 2)
        order = np.lexsort((times, slices))
        levels = np.where(order < len(begin), 1, -1).cumsum()[:-1]
        under_way = levels > 0  # none is from the last end in one slice to the next slice
        return np.diff(times[order])[under_way], levels[under_way]

    def most_at_once(self, begin: Integers, end: Integers) -> Integers:
        """The most stays that overlap for some time, or at the closing."""
        begin = np.maximum(begin, self.opening)
        end = np.minimum(end, self.closing + 1)
        lasting = np.flatnonzero(begin < end)
        most = np.zeros(self.slices, dtype=np.int64)
        edges = np.append(0, lasting.searchsorted(self.sizes.cumsum()))
        # An even key is an end and an odd one a beginning, so at one instant ends sort first.
        keys = np.empty(2 * len(lasting), dtype=np.int64)
        keys[::2] = 2 * begin[lasting] + 1
        keys[1::2] = 2 * end[lasting]
        for low, high in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
            keys[2 * low : 2 * high].sort()
        if len(keys):
            heights = (2 * (keys & 1) - 1).cumsum()
            used = edges[1:] > edges[:-1]
            most[used] = np.maximum.reduceat(heights, 2 * edges[:-1][used])
        return most

    def _reduce(self, operation: np.ufunc, values: Any, dtype: type = np.int64) -> Integers:
        if not self.has_empty_slices:
            return operation.reduceat(values, self.starts, dtype=dtype)
        reduced = np.zeros(self.slices, dtype=np.int64)
        if len(values):
            filled = self.sizes > 0
            reduced[filled] = operation.reduceat(values, self.starts[filled], dtype=dtype)
        return reduced


def zero_unless(chosen: Flags, values: Integers) -> Integers:
    """Overwrites with 0 the values that are not chosen, which are usually few."""
    values[(~chosen).nonzero()] = 0
    return values
