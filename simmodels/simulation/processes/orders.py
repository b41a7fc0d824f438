"""Orders other than first in, first out."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from itertools import count
from typing import Any

from simmodels.simulation.processes.job import Job

LEVEL_BITS = 44  # a job's rank is its level of priority, then this many bits for its entry


def level(job: Job) -> int:
    """0 is the most urgent."""
    return job.rank >> LEVEL_BITS


class Lineup(dict[Any, Any]):
    """Stands in for a deque, but gives out the item with the least key. Any item can be removed."""

    def __init__(self, key: Callable[[Any], tuple[Any, ...]]) -> None:
        self.key, self.turns = key, count()
        self.heap: list[Any] = []

    def append(self, item: Any) -> None:
        self.insert(item, self.key(item))

    def insert(self, item: Any, key: tuple[Any, ...]) -> None:
        self[item] = entry = (*key, next(self.turns), item)
        heappush(self.heap, entry)

    def first(self) -> Any:
        while True:
            item = self.heap[0][-1]
            if self.heap[0] is self.get(item):
                return item
            heappop(self.heap)  # it has been removed

    def popleft(self) -> Any:
        item = self.first()
        self.latest = heappop(self.heap)
        del self[item]
        return item

    def remove(self, item: Any) -> None:
        del self[item]
        if len(self.heap) > 2 * len(self) + 32:  # removed entries may never come to the top
            self.heap = list(self.values())
            heapify(self.heap)


class RandomLineup(Lineup):
    """Each job's turn comes after an exponential time on a clock that only turns advance.

    Since that law has no memory, every job of a priority is as likely as any other to be next.
    """

    def __init__(self, place: int) -> None:
        self.clocks: dict[int, int] = {}
        super().__init__(
            lambda job: (level(job), self.clocks.get(level(job), 0) + job.draws[place])
        )

    def popleft(self) -> Any:
        job = super().popleft()
        self.clocks[level(job)] = max(self.latest[1], self.clocks.get(level(job), 0))
        return job


def job_lineup(discipline: str, place: int) -> Lineup:
    """`place` is that of the draw which the discipline goes by."""
    if discipline == "random":
        return RandomLineup(place)
    keys: dict[str, Callable[[Job], tuple[int, int]]] = {
        "fifo": lambda job: (job.rank >> LEVEL_BITS, job.rank),
        "lifo": lambda job: (job.rank >> LEVEL_BITS, -job.rank),
        "shortest": lambda job: (job.rank >> LEVEL_BITS, job.draws[place]),
    }
    return Lineup(keys[discipline])
