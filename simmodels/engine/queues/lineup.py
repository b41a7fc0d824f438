"""The orders in which waiting jobs stand."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from heapq import heapify, heappop, heappush
from itertools import count

from simmodels.engine.job import Job
from simmodels.model.line.disciplines import Discipline, Waiting

Service = Callable[[Job], int]  # its time at this phase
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


class Lineup:
    """Stands in for a deque, but gives out jobs by priority and then by the queue's discipline."""

    def __init__(self, discipline: Discipline, service: Service, chance_slot: int) -> None:
        """The slot says where a job's draws hold its chance, should the discipline ask for it."""
        self.key = discipline.key
        self.service = service if discipline.uses_service else None
        self.chance_slot = chance_slot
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
        return (entry[-1] for entry in sorted(self.entries.values()))

    def __getitem__(self, index: int) -> Job:
        return self._first() if index == 0 else list(self)[index]

    def append(self, job: Job) -> None:
        """Puts the job where the discipline says."""
        key: float = 0
        if self.key:
            service = self.service(job) if self.service else 0
            chance = self.last_keys[job.priority] + job.draws[self.chance_slot]
            key = self.key(Waiting(job.rank, job.arrived, service, chance))
        self.push((job.priority, key, 0, next(self.joins), job))

    def put_back(self, job: Job) -> None:
        """Puts the job ahead of its priority, among any others put back in their order of entry."""
        self.push((job.priority, -float("inf"), job.rank, next(self.joins), job))

    def popleft(self) -> Job:
        """Takes out the job whose turn it is."""
        job = self._first()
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
        if job is self._first():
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
        while self.heap[0] is not self.entries.get(self.heap[0][-1]):
            heappop(self.heap)
        return self.heap[0][-1]


class TypedLineup(Lineup):
    """A lineup that also keeps one for each type."""

    def __init__(self, discipline: Discipline, service: Service, chance_slot: int) -> None:
        super().__init__(discipline, service, chance_slot)
        self.by_type: dict[int | None, Lineup] = defaultdict(lambda: Lineup(discipline, service, 0))

    def push(self, entry: _Entry) -> None:
        super().push(entry)
        self.by_type[entry[-1].type_index].push(entry)

    def popleft(self) -> Job:
        job = super().popleft()
        self.by_type[job.type_index].remove(job)
        return job

    def remove(self, job: Job) -> None:
        super().remove(job)
        self.by_type[job.type_index].remove(job)
