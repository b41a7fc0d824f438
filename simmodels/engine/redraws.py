"""Fresh draws for a job that comes back to a phase, and for the copies of a job."""

from functools import lru_cache

import numpy as np

from simmodels.arrays import Integers
from simmodels.engine.draws import DrawLayout, Slot
from simmodels.engine.job import Job
from simmodels.model.formulas.formula import Formula
from simmodels.model.formulas.leaves import JOB_VISIT
from simmodels.model.line.treatments import TIMES_OF_A_VISIT, Treatment
from simmodels.model.routing.stages import OUTSIDE
from simmodels.workload.streams import Stream

_TILE_JOBS = 128
_TILE_VISITS = 8
_MOST_INDEX = 2**60  # pieces of pieces would outgrow an int64


class _Tile(Stream):
    """The later visits of a few jobs. A sequence goes on from each job's own place in it."""

    def positions(self, count: int) -> Integers:
        jobs, visits = np.divmod(np.arange(count), _TILE_VISITS)
        return (self.position + jobs + visits)[None]


class Redraw:
    """Gives fresh draws to a job that comes back, or as another type, by its number and the visit.

    A stream for each draw would be slow. So one stream fills a tile, such as visits 2 to 9 of
    jobs 1 to 128, and the latest tiles are kept.
    """

    def __init__(self, layout: DrawLayout, replication: int, phase: int) -> None:
        self.layout = layout
        self.replication = replication
        self.phase = phase
        self.tile = lru_cache(maxsize=128)(self._draw_tile)

    def __call__(self, job: Job, treatment: Treatment, returns: int) -> None:
        """The job has been here so many times before."""
        if not (returns or treatment.repeat or job.type != job.came_as):
            return  # the draws that it came with are for this visit
        lineage = _lineage(job)
        jobs, row = divmod(job.draws[-1], _TILE_JOBS)
        visits, column = divmod(returns - 1, _TILE_VISITS)
        if not returns:  # a first visit has a tile of its own, which is -1
            column = 0
        for position, values in self.tile(job.type, treatment, lineage, jobs, visits):
            job.draws[position] = values.item(row * _TILE_VISITS + column)

    def _draw_tile(
        self,
        name: str | None,
        treatment: Treatment,
        lineage: tuple[str, ...],
        jobs: int,
        visits: int,
    ) -> list[tuple[int, Integers]]:
        layout = self.layout
        tile = []
        for position, slot in enumerate(layout.slots):
            if slot.phase == self.phase:
                key = (*layout.stream_name(slot, name), *lineage, "again", str(jobs), str(visits))
                stream = _Tile(layout.plan.model.run.seed, [self.replication], *key)
                stream.position = jobs * _TILE_JOBS + max(visits * _TILE_VISITS + 1, 0)
                if visits >= 0 and self._is_operations_own(slot, name, treatment):
                    stream.position -= treatment.repeat  # its own sequence is not used up by others
                values = layout.sampler(slot, name, treatment)(stream, _TILE_JOBS * _TILE_VISITS)
                tile.append((position, values[0]))
        return tile

    def _is_operations_own(self, slot: Slot, name: str | None, treatment: Treatment) -> bool:
        is_time = slot.purpose in ("service", "step", "rule", *TIMES_OF_A_VISIT)
        if not (treatment.repeat and is_time):
            return False
        time_law = self.layout.law_of_time(slot, name, treatment)
        return time_law is not self.layout.law_of_time(slot, name, None)


def _lineage(job: Job) -> tuple[str, ...]:
    """What sets its draws apart from those of the job with its number among its present type."""
    if job.type == job.came_as:
        return job.lineage
    return (*job.lineage, f"was {job.came_as or ''}".casefold())


class CopyDraws:
    """Gives a piece draws of its own, keyed by its job's number and by which piece it is."""

    def __init__(self, layout: DrawLayout, replication: int) -> None:
        self.layout = layout
        self.replication = replication
        self.tile = lru_cache(maxsize=128)(self._draw_tile)
        self.inherited = [i for i, slot in enumerate(layout.slots) if slot.purpose == "attribute"]
        model = layout.plan.model
        # A piece that may come back and not be split again must know that it has been there, or it
        # would choose its route by the same draw.
        may_pass_again = model.has_stages or any(phase.when_impatient for phase in model.phases)
        self.counts_visits = may_pass_again or JOB_VISIT in model.readings
        # Where splits differ in size, the pieces of two jobs could get the same place in a stream.
        sizes = (
            {
                treatment.visit.split and treatment.visit.split.into
                for treatment in p.treatments.values()
            }
            for p in model.phases
        )
        self.unequal_splits = {
            k
            for k, of_phase in enumerate(sizes)
            if len(of_phase) > 1 or any(isinstance(size, Formula) for size in of_phase)
        }

    def __call__(
        self, phase: int, whole: Job, piece: Job, branch: int, place: int, pieces: int
    ) -> None:
        """The piece is at this place among so many that go down this branch of the route."""
        returns = (whole.returns or {}).get(phase, 0)
        where = "arrivals" if phase == OUTSIDE else self.layout.phases[phase].name.casefold()
        lineage = (*_lineage(whole), f"{where} {returns} {branch}")
        if phase in self.unequal_splits:
            lineage = (*lineage, f"of {pieces}")
        tile, row = divmod((whole.draws[-1] * pieces + place) % _MOST_INDEX, _TILE_JOBS)
        draws = list(self.tile(whole.type, lineage, tile)[row])
        for position in self.inherited:
            draws[position] = whole.draws[position]
        piece.draws = draws
        piece.came_as = whole.type
        piece.lineage = lineage
        piece.returns = whole.returns.copy() if whole.returns and self.counts_visits else None

    def _draw_tile(
        self, name: str | None, lineage: tuple[str, ...], tile: int
    ) -> list[tuple[int, ...]]:
        layout = self.layout
        columns = []
        for slot in layout.slots:
            key = (*layout.stream_name(slot, name), *lineage, str(tile))
            stream = Stream(layout.plan.model.run.seed, [self.replication], *key)
            stream.position = tile * _TILE_JOBS
            columns.append(layout.sampler(slot, name)(stream, _TILE_JOBS)[0].tolist())
        return list(zip(*columns, strict=True))
