"""An order book: listed arrivals in which each job has its own name, size and due date."""

from dataclasses import dataclass, field, replace
from datetime import date
from fractions import Fraction

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.data.series import Series
from simmodels.model.clock import NEVER, Clock


@dataclass(frozen=True, eq=False)
class Orders(Series):
    """The times of release, in rising order, with the rest of each order's row.

    Attributes:
        dues: On the same clock and in the same steps as the releases; NaN for an order with none.
        first_day: The date at whose 0:00 that clock begins, if the table has dates.
    """

    ids: tuple[str, ...] = ()
    sizes: Integers | None = None
    dues: Floats | None = None
    attributes: dict[str, Series] = field(default_factory=dict)
    first_day: date | None = None

    def from_day(self, start: date, day: Fraction) -> "Orders":
        """The orders on a clock that begins on `start`. `day` is a day in the model's unit.

        What was released before then is there from the start.
        """
        assert self.first_day
        shift = int((self.first_day - start).days * day / self.step)
        notes = self.notes
        if early := np.count_nonzero(self.steps + shift < 0):
            name = self.file and self.file.name
            notes += (f"{name}: {early:,} released before run.start begin then, with no work done",)
        dues = None if self.dues is None else self.dues + shift
        steps = np.maximum(self.steps + shift, 0)
        return replace(self, steps=steps, dues=dues, notes=notes, first_day=start)

    def dues_in_ticks(self, clock: Clock) -> Integers:
        """When each order is due; NEVER if it has no due date."""
        if self.dues is None:
            return np.full(len(self), NEVER)
        known = np.nan_to_num(self.dues)
        ticks = clock.ticks_of_series(Series(np.abs(known).astype(np.int64), self.step))
        return np.where(np.isnan(self.dues), NEVER, ticks * np.where(known < 0, -1, 1))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Orders) and self._columns() == other._columns()

    def __hash__(self) -> int:
        return len(self)

    def _columns(self) -> list[object]:
        arrays = (self.floats(), self.sizes, self.dues)
        return [self.ids, self.attributes, *(each is None or each.tobytes() for each in arrays)]
