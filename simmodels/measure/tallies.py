"""What the meter found, a value for each replication. Metrics are estimated from these."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from simmodels.arrays import Floats
from simmodels.errors import Deadlock
from simmodels.measure.histogram import Histogram
from simmodels.measure.orders import Fates
from simmodels.measure.trace import Trace


@dataclass(frozen=True, slots=True)
class Tallies:
    """Counts and sums by name, each with a value for every replication."""

    names: dict[str, int]
    values: Floats  # a row for each name; times are in the model's unit; NaN where undefined
    histograms: dict[str, Histogram]
    tick: float  # in the model's unit
    trace: Trace | None = None
    periods: "Tallies | None" = None
    deadlock: str | None = None  # if there was one, its message; nothing else is filled in then
    details: tuple[str, ...] = ()  # the metrics that were counted only because they are wanted
    frequencies: dict[str, Any] = field(default_factory=dict)  # whole numbers, of all replications
    only: tuple[str, ...] | None = None  # the metrics that were counted, if not all the usual ones
    first_replication: int = 0
    fates: "Fates | None" = None  # of the orders of a table

    def __getitem__(self, name: str) -> Floats:
        return self.values[self.names[name]]

    def __len__(self) -> int:
        return self.values.shape[1]

    @property
    def replications(self) -> range:
        """The numbers of its replications."""
        return range(self.first_replication, self.first_replication + len(self))

    @classmethod
    def join(cls, parts: Iterable["Tallies"]) -> "Tallies":
        """Puts together the tallies of successive replications of one model."""
        parts = iter(parts)
        first = next(parts)
        values = [(first.names, first.values)]
        histograms = first.histograms
        frequencies = first.frequencies
        trace = first.trace
        fates = [first.fates]
        periods = [first.periods]
        for part in parts:
            if first.deadlock or part.deadlock:
                first = first if first.deadlock else part
                continue
            periods.append(part.periods)
            fates.append(part.fates)
            values.append((part.names, part.values))
            histograms = {
                name: histogram + part.histograms[name] for name, histogram in histograms.items()
            }
            frequencies = {
                name: table + part.frequencies[name] for name, table in frequencies.items()
            }
            trace = trace + part.trace if trace and part.trace else trace
        if first.deadlock or len(values) == 1:
            return first
        by_period = cls.join(filter(None, periods)) if first.periods else None
        names, table = _side_by_side(values)
        joined = replace(first, names=names, values=table, trace=trace, periods=by_period)
        of_orders = Fates.join(fates)
        return replace(joined, histograms=histograms, frequencies=frequencies, fates=of_orders)

    @classmethod
    def of_deadlock(cls, message: str) -> "Tallies":
        """Stands for a run that deadlocked, so that the other designs of a study can go on."""
        return cls({"simulated": 0}, np.zeros((1, 0)), {}, 0, deadlock=message)

    def check(self) -> "Tallies":
        """Returns itself, or raises Deadlock if the run ended in one."""
        if self.deadlock:
            raise Deadlock(self.deadlock)
        return self

    def with_details_of(self, again: "Tallies") -> "Tallies":
        """These tallies, and those that only a second run of the same replications counted."""
        new = [name for name in again.names if name not in self.names]
        names = self.names | {name: row for row, name in enumerate(new, len(self.names))}
        values = np.vstack([self.values, *(again[name] for name in new)])
        return replace(self, names=names, values=values, details=again.details)

    def lightened(self) -> "Tallies":
        """A copy to keep among thousands: without histograms, or if it is of few metrics, empty."""
        if self.only is None:
            return replace(self, histograms={})
        return _emptied(self.first_replication, len(self), self.tick)

    def first(self, count: int) -> "Tallies":
        """The tallies of the first replications, without histograms, which cannot be split."""
        values = self.values[:, :count]
        return Tallies(self.names, values, {}, self.tick, details=self.details, only=self.only)


@lru_cache(maxsize=64)
def _emptied(first: int, replications: int, tick: float) -> Tallies:
    return Tallies({}, np.zeros((0, replications)), {}, tick, only=(), first_replication=first)


def _side_by_side(parts: list[tuple[dict[str, int], Floats]]) -> tuple[dict[str, int], Floats]:
    """Joins tables by the names of their rows. What never happened in a part is 0 there."""
    names = parts[0][0]
    if all(rows == names for rows, _ in parts):
        return names, np.hstack([values for _, values in parts])
    names = {name: row for row, name in enumerate(sorted({n for rows, _ in parts for n in rows}))}
    widened = []
    for rows, values in parts:
        widened.append(np.zeros((len(names), values.shape[1])))
        widened[-1][[names[name] for name in rows]] = values[list(rows.values())]
    return names, np.hstack(widened)
