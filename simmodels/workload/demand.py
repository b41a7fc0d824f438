"""What `demand` does to listed arrivals: it repeats or drops jobs, evenly through the list."""

import math
from collections.abc import Callable

import numpy as np

from simmodels.arrays import Integers
from simmodels.model.line.arrivals import ListDemand

Take = Callable[[int], Integers]  # the next so many values, a row for each replication


class AtDemand:
    """Turns a value for each listed job into a value for each job that comes.

    A dropped job uses up its value, so the others keep theirs. A repeat has the value of its job,
    or with `for_repeats` the next of those.
    """

    def __init__(self, listed: Take, demand: ListDemand, for_repeats: Take | None = None) -> None:
        self.listed = listed
        self.factor = demand.factor
        self.for_repeats = for_repeats
        self.times = demand.times_each_comes()
        self.spare: Integers | None = None

    def take(self, count: int) -> Integers:
        """The next so many values."""
        while self.spare is None or self.spare.shape[1] < count:
            more = self._next_values(min(math.ceil(count / self.factor), 10 * count))
            self.spare = more if self.spare is None else np.hstack([self.spare, more])
        values, self.spare = np.split(self.spare, [count], axis=1)
        return values

    def _next_values(self, jobs: int) -> Integers:
        times = np.fromiter(self.times, np.int64, jobs)
        values = self.listed(jobs).repeat(times, axis=1)
        is_repeat = np.diff(np.arange(jobs).repeat(times), prepend=-1) == 0
        if self.for_repeats and is_repeat.any():
            values[:, is_repeat] = self.for_repeats(int(is_repeat.sum()))
        return values
