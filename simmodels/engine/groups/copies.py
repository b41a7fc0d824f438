"""Jobs that come apart: their copies, the family that is one job for the line, and their join."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from simmodels.engine.boundary import Boundary
from simmodels.engine.job import Family, Job, Refresh
from simmodels.engine.recorder import PhaseLog
from simmodels.engine.redraws import CopyDraws
from simmodels.engine.units.supply import holdings
from simmodels.measure.records import DONE, JOINED
from simmodels.model.clock import NEVER


class Families:
    """Keeps the boundary's `inside` and `pieces` right as jobs are split and joined."""

    def __init__(self, boundary: Boundary) -> None:
        self.env = boundary.env
        self.boundary = boundary
        self.inside = boundary.inside
        self.pieces = boundary.pieces
        boundary.end_copy = self._end_copy

    def hand_down(self, job: Job) -> Job:
        """Makes what stands for a job that is to be split. The job then only ends its visit."""
        whole = job.stand_in(0)
        whole.take_part_of(job)
        if job in self.inside:
            self.inside.remove(job)
            self.inside.add(whole)
        self.pieces[job] = None
        return whole

    def cut_off(self, piece: Job, origin: Job) -> None:
        """Makes a piece a job in its own right. Its time in the line counts from the origin's."""
        self.boundary.arrive(piece, self.env.ticks)
        piece.age = origin.age_at(piece.arrived)

    def end_visit(self, piece: Job) -> None:
        """For a job whose copies have all left its channel, or a copy that waits at its join."""
        piece.record_visit(self.env.ticks, DONE)
        self.pieces.pop(piece)
        if self.boundary.census:
            self.boundary.census.leave(piece)
        self.boundary.end_if_empty()

    def reunite(self, last: Job) -> None:
        """Makes the last copy to reach its join the job that it was copied from."""
        assert last.family
        whole = last.family.whole
        last.take_part_of(whole)
        if not whole.family:
            self.inside.remove(whole)
            self.inside.add(last)
            self.pieces.pop(last)

    def _end_copy(self, copy: Job, outcome: int, served: bool) -> None:
        """The job is served with its last copy, and lost with the first one that is lost."""
        family = copy.family
        assert family
        self.pieces.pop(copy, None)
        family.away -= 1
        is_spoilt = not served and outcome != JOINED
        if family.root in self.inside and (is_spoilt or not (family.away or family.whole.family)):
            family.root.waited = copy.waited
            self.boundary.let_out(family.root, outcome, served)
        if not family.away and family.whole.family:
            self._end_copy(family.whole, outcome, served)
        elif not family.away:
            assert family.whole.held
            family.whole.held.give_all()  # copies that outlived the job may have taken more
        self.boundary.end_if_empty()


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
                copy = self._copy(family)
                self.draw(phase, whole, copy, branch, place, each)
                copy.branch = branch
                yield copy
        self.families.end_visit(job)

    def lots(self, order: Job, sizes: list[int], refresh: Refresh) -> Iterator[Job]:
        """The lots of an order that arrives. They are copies, so it is finished with the last."""
        whole = self.families.hand_down(order)
        family = Family(whole, len(sizes))
        for place, size in enumerate(sizes):
            lot = self._copy(family)
            lot.size = size
            if place:
                refresh(lot, place)
            yield lot
        self.families.end_visit(order)

    def _copy(self, family: Family) -> Job:
        copy = family.whole.stand_in(0)
        copy.family = family
        copy.held = holdings(family.whole).share()
        self.families.pieces[copy] = None
        return copy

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


@dataclass
class Join:
    """A destination that keeps each copy but the last. That one enters as the whole job."""

    onward: Any  # the phase's queue, or what stands for it
    log: PhaseLog
    families: Families

    def offer(self, job: Job) -> bool:
        """Tells whether the job has left its channel."""
        family = job.family
        if family is None:
            return self.onward.offer(job)
        if family.root not in self.families.inside:  # another copy was lost, and the job with it
            return self.families.boundary.let_out(job)
        now = self.families.env.ticks
        if family.first_back == NEVER:
            family.first_back = now
        if family.away > 1:
            family.away -= 1
            self.families.end_visit(job)
            return True
        self.log.mark("joins", now, now - family.first_back)
        self.families.reunite(job)
        return self.onward.offer(job)

    def put(self, job: Job) -> Any:
        """The event that the whole job has found room."""
        return self.onward.put(job)
