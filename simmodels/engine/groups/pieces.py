"""What leaves a channel when it is not just one job: the jobs of a batch, and copies."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from simmodels.engine.boundary import Boundary
from simmodels.engine.channel import Channel
from simmodels.engine.job import Family, Job
from simmodels.engine.units.supply import holdings
from simmodels.model.line.phase import Phase

# Draws for a piece. It takes the whole, the piece, its branch, and its place among so many.
DrawCopy = Callable[[Job, Job, int, int, int], None]


@dataclass
class Pieces:
    """A channel hands on what this yields, one by one."""

    settings: Phase
    branches: Sequence[int]  # by type: how many targets its route sends a copy to, or else 0
    boundary: Boundary
    draw: DrawCopy

    def __call__(self, channel: Channel, job: Job) -> Iterator[Job]:
        companions = channel.companions
        if self.settings.batch and self.settings.batch.combine:
            while companions:
                self._absorb(job, companions.popleft())
        yield from self._of_one(job)
        while companions:
            channel.job = channel.task = companions.popleft()
            yield from self._of_one(channel.job)

    def _absorb(self, first: Job, other: Job) -> None:
        if other.held:
            holdings(first).take_over(other.held)
        self.boundary.absorb(other)

    def _of_one(self, job: Job) -> Iterator[Job]:
        split = self.settings.split
        branches = self.branches[job.type_index]
        if not (split or branches):
            yield job
            return
        # The job stays on the channel to end its visit, while another object takes its part.
        whole = job.stand_in(0)
        self.boundary.hand_down(job, whole)
        if split and split.separate:
            yield from self._separate_jobs(whole, split.into)
        else:
            yield from self._copies(whole, branches or 1, split.into if split else 1)
        self.boundary.end_visit(job)

    def _copies(self, whole: Job, branches: int, each: int) -> Iterator[Job]:
        family = Family(whole, branches * each)
        for branch in range(branches):
            for place in range(each):
                copy = whole.stand_in(0)
                self.draw(whole, copy, branch, place, each)
                copy.branch = branch
                copy.family = family
                copy.held = holdings(whole)
                self.boundary.pieces[copy] = None
                yield copy

    def _separate_jobs(self, whole: Job, count: int) -> Iterator[Job]:
        """The first goes on as the job itself, with what it holds."""
        pieces = [whole.stand_in(0) for _ in range(count - 1)]
        for place, piece in enumerate(pieces, 1):
            self.draw(whole, piece, 0, place, count)
            self.boundary.cut_off(piece, whole.family.root if whole.family else whole)
        self.draw(whole, whole, 0, 0, count)
        if whole.family:
            self.boundary.pieces[whole] = None
        yield whole
        yield from pieces
