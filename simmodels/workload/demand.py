"""What `demand` does to listed arrivals: it repeats or drops jobs, evenly through the list."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import count

import numpy as np

from simmodels.arrays import Integers
from simmodels.model.line.arrivals import jobs_at_demand

Take = Callable[[int], Integers]  # the next so many values, a row for each replication


def times_each_comes(demand: Fraction) -> Iterator[int]:
    """For each listed job in turn: 0 if it is dropped, and otherwise 1 more than its repeats."""
    return (jobs_at_demand(n + 1, demand) - jobs_at_demand(n, demand) for n in count())


class AtDemand:
    """Turns a value for each listed job into a value for each job that comes.

    A dropped job uses up its value, so the others keep theirs. A repeat has the value of its job,
    or with `for_repeats` the next of those.
    """

    def __init__(self, listed: Take, demand: Fraction, for_repeats: Take | None = None) -> None:
        self.listed = listed
        self.demand = demand
        self.for_repeats = for_repeats
        self.times = times_each_comes(demand)
        self.spare: Integers | None = None

    def take(self, count: int) -> Integers:
        """The next so many values."""
        while self.spare is None or self.spare.shape[1] < count:
            more = self._next_values(min(math.ceil(count / self.demand), 10 * count))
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
