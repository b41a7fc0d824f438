"""Makes the copies of a job that is split, or the separate jobs that it is cut into."""

from collections.abc import Iterator
from dataclasses import dataclass

from simmodels.engine.groups.families import Families
from simmodels.engine.job import Family, Job
from simmodels.engine.redraws import CopyDraws
from simmodels.engine.units.supply import holdings


@dataclass
class Copier:
    """The job stays where it is to end its visit, while another object takes its part."""

    families: Families
    draw: CopyDraws

    def copies(self, phase: int, job: Job, branches: int, each: int) -> Iterator[Job]:
        """So many copies for each branch of a route. For the line they stay one job."""
        whole = self.families.hand_down(job)
        family = Family(whole, branches * each)
        for branch in range(branches):
            for place in range(each):
                copy = whole.stand_in(0)
                self.draw(phase, whole, copy, branch, place, each)
                copy.branch = branch
                copy.family = family
                copy.held = holdings(whole).share()
                self.families.pieces[copy] = None
                yield copy
        self.families.end_visit(job)

    def separate_jobs(self, phase: int, job: Job, count: int) -> Iterator[Job]:
        """The first goes on as the job itself, with what it holds."""
        whole = self.families.hand_down(job)
        pieces = [whole.stand_in(0) for _ in range(count - 1)]
        assert self.families.boundary.scales
        self.families.boundary.scales.cut(whole, pieces)
        for place, piece in enumerate(pieces, 1):
            self.draw(phase, whole, piece, 0, place, count)
            self.families.cut_off(piece, whole.family.root if whole.family else whole)
        self.draw(phase, whole, whole, 0, 0, count)
        if whole.family:
            self.families.pieces[whole] = None
        yield whole
        yield from pieces
        self.families.end_visit(job)
