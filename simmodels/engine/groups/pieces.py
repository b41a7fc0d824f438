"""What leaves a channel when it is not just one job: the jobs of a batch, and copies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from simmodels.engine.channel import Channel
from simmodels.engine.groups.copies import Copier
from simmodels.engine.job import Job
from simmodels.engine.phase import RunningPhase
from simmodels.engine.units.supply import holdings
from simmodels.model.formulas.formula import Formula
from simmodels.model.line.routes import Route


@dataclass
class Pieces:
    """A channel hands on what this yields, one by one."""

    phase: RunningPhase
    route_of: Callable[[Job], Route] | None  # if any route here makes copies
    copier: Copier
    count: Callable[[Formula], Callable[[Job], int]]  # works out the pieces of a split
    review_gates: Callable[[], None] | None  # each move is an event for them, if there are any

    def __call__(self, channel: Channel, job: Job) -> Iterator[Job]:
        companions = channel.companions
        batch = self.phase.settings.batch
        while batch and batch.combine and companions:
            self._absorb(job, companions.popleft())
        while True:
            for piece in self._of_one(job):
                if self.review_gates:
                    self.review_gates()
                yield piece
            if not companions:
                return
            channel.job = channel.task = job = companions.popleft()

    def _absorb(self, first: Job, other: Job) -> None:
        if other.held:
            holdings(first).take_over(other.held)
        self.copier.families.boundary.absorb(first, other)

    def _of_one(self, job: Job) -> Iterator[Job] | tuple[Job]:
        split = (job.treatment.visit if job.treatment else self.phase.settings).split
        route = self.route_of and self.route_of(job)
        branches = len(route.targets) if route and route.to_all else 0
        into = split.into if split else 1
        each = into if isinstance(into, int) else self.count(into)(job)
        if split and split.separate:
            return self.copier.separate_jobs(self.phase.index, job, each)
        if split or branches:
            return self.copier.copies(self.phase.index, job, branches or 1, each)
        return (job,)
