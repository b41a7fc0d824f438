"""The orders in which waiting jobs stand."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from heapq import heapify, heappop, heappush
from itertools import count
from typing import Any, NamedTuple

from simmodels.engine.job import Job
from simmodels.model.line.disciplines import Discipline, Waiting

_Entry = tuple[int, float, int, int, Job]  # priority, the discipline's key, rank, order of joining


class Fifo(deque[Job]):
    """A deque with the further words of a `Lineup`, for jobs that leave in the order they came."""

    @property
    def oldest(self) -> Job:
        """The job that joined first."""
        return self[0]

    def take_out(self, job: Job) -> Job:
        """Takes out a job that is to be served."""
        self.remove(job)
        return job


class Ranking(NamedTuple):
    """A discipline, and where it finds what it asks about a job."""

    discipline: Discipline
    value: Callable[[Job], Any] | None = None  # see `Waiting.value`
    due: Callable[[Job], int] | None = None
    chance_slot: int = 0  # in a job's draws


class Lineup:
    """Stands in for a deque, but gives out jobs by priority and then by the queue's discipline.

    A job gets its key as it joins, and stands in a heap. Only a key that can change meanwhile is
    worked out again, for every job at each choice.
    """

    def __init__(self, ranking: Ranking) -> None:
        self.ranking = ranking
        formula = ranking.discipline.formula
        self.keys_change = bool(formula and any(r.changes_in_a_queue for r in formula.readings))
        self.entries: dict[Job, _Entry] = {}
        self.heap: list[_Entry] = []  # also holds entries that have been removed
        self.joins = count()
        # A random order is a race of exponential times, counted from the last winner of each
        # priority. They have no memory, so a job that was passed over is as likely to win as any.
        self.last_keys: dict[int, float] = defaultdict(int)

    def __len__(self) -> int:
        return len(self.entries)

    def __contains__(self, job: object) -> bool:
        return job in self.entries

    def __iter__(self) -> Iterator[Job]:
        return (entry[-1] for entry in sorted(map(self.standing, self.entries)))

    def __getitem__(self, index: int) -> Job:
        return self._first() if index == 0 else list(self)[index]

    def append(self, job: Job) -> None:
        """Puts the job where the discipline says."""
        key = 0 if self.keys_change else self._key(job)
        self.push((job.priority, key, 0, next(self.joins), job))

    def _key(self, job: Job) -> float:
        discipline, value, due, chance_slot = self.ranking
        if not discipline.key:
            return 0
        chance = self.last_keys[job.priority] + job.draws[chance_slot]
        known = (due(job) if due else 0, value(job) if value else 0, chance)
        return discipline.key(Waiting(job.rank, job.arrived, *known))

    def standing(self, job: Job) -> _Entry:
        """What a waiting job is sorted by at this moment."""
        priority, key, *rest = entry = self.entries[job]
        is_stale = self.keys_change and key == 0  # one that was put back stays ahead
        return (priority, self._key(job), *rest) if is_stale else entry  # type: ignore[return-value]

    def put_back(self, job: Job) -> None:
        """Puts the job ahead of its priority, among any others put back in their order of entry."""
        self.push((job.priority, -float("inf"), job.rank, next(self.joins), job))

    def popleft(self) -> Job:
        """Takes out the job whose turn it is."""
        job = self._first()
        if self.keys_change:
            return self.take_out(job)
        priority, key, *_ = heappop(self.heap)
        del self.entries[job]
        if key > self.last_keys[priority]:
            self.last_keys[priority] = key
        return job

    @property
    def oldest(self) -> Job:
        """The job that joined first."""
        return next(iter(self.entries))

    def take_out(self, job: Job) -> Job:
        """Takes out a job that is to be served, whether or not it is its turn."""
        if not self.keys_change and job is self._first():
            return self.popleft()
        self.remove(job)
        return job

    def remove(self, job: Job) -> None:
        """Takes out a job wherever it stands."""
        del self.entries[job]
        if len(self.heap) > 2 * len(self.entries) + 32:  # or removed entries could pile up
            self.heap = list(self.entries.values())
            heapify(self.heap)

    def push(self, entry: _Entry) -> None:
        """Puts a job where its entry says."""
        self.entries[entry[-1]] = entry
        heappush(self.heap, entry)

    def _first(self) -> Job:
        if self.keys_change:
            return min(map(self.standing, self.entries))[-1]
        while self.heap[0] is not self.entries.get(self.heap[0][-1]):
            heappop(self.heap)
        return self.heap[0][-1]


class TypedLineup(Lineup):
    """A lineup that also keeps one for each type."""

    def __init__(self, ranking: Ranking) -> None:
        super().__init__(ranking)
        self.by_type: dict[int | None, Lineup] = defaultdict(lambda: Lineup(ranking))

    def push(self, entry: _Entry) -> None:
        super().push(entry)
        self.by_type[entry[-1].type_index].push(entry)

    def popleft(self) -> Job:
        job = super().popleft()
        if job in self.by_type[job.type_index]:
            self.by_type[job.type_index].remove(job)
        return job

    def remove(self, job: Job) -> None:
        super().remove(job)
        self.by_type[job.type_index].remove(job)
