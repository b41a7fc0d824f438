"""Fresh draws for a job that comes back to a phase, and for the copies of a job."""

from functools import lru_cache

import numpy as np

from simmodels.arrays import Integers
from simmodels.engine.draws import Layout
from simmodels.engine.job import Job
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
    """Gives a job that comes back to a phase fresh draws, keyed by its number and the visit.

    A stream for each draw would be slow. So one stream fills a tile, such as visits 2 to 9 of
    jobs 1 to 128, and the latest tiles are kept.
    """

    def __init__(self, layout: Layout, replication: int, phase: int) -> None:
        self.layout = layout
        self.replication = replication
        self.phase = phase
        self.tile = lru_cache(maxsize=128)(self._draw_tile)

    def __call__(self, job: Job) -> None:
        if job.returns is None:
            job.returns = {}
        returns = job.returns[self.phase] = job.returns.get(self.phase, -1) + 1
        if returns:
            jobs, row = divmod(job.draws[-1], _TILE_JOBS)
            visits, column = divmod(returns - 1, _TILE_VISITS)
            for position, values in self.tile(job.type, job.lineage, jobs, visits):
                job.draws[position] = values.item(row * _TILE_VISITS + column)

    def _draw_tile(
        self, name: str | None, lineage: tuple[str, ...], jobs: int, visits: int
    ) -> list[tuple[int, Integers]]:
        layout = self.layout
        tile = []
        for position, slot in enumerate(layout.slots):
            if slot.phase == self.phase and slot.purpose != "index":
                key = (*layout.stream_name(slot, name), *lineage, "again", str(jobs), str(visits))
                stream = _Tile(layout.plan.model.run.seed, [self.replication], *key)
                stream.position = jobs * _TILE_JOBS + visits * _TILE_VISITS + 1
                values = layout.sampler(slot, name)(stream, _TILE_JOBS * _TILE_VISITS)
                tile.append((position, values[0]))
        return tile


class CopyDraws:
    """Gives a piece draws of its own, keyed by its job's number and by which piece it is."""

    def __init__(self, layout: Layout, replication: int) -> None:
        self.layout = layout
        self.replication = replication
        self.tile = lru_cache(maxsize=128)(self._draw_tile)

    def __call__(
        self, phase: int, whole: Job, piece: Job, branch: int, place: int, pieces: int
    ) -> None:
        """The piece is at this place among so many that go down this branch of the route."""
        returns = (whole.returns or {}).get(phase, 0)
        lineage = (
            *whole.lineage,
            f"{self.layout.phases[phase].name.casefold()} {returns} {branch}",
        )
        tile, row = divmod((whole.draws[-1] * pieces + place) % _MOST_INDEX, _TILE_JOBS)
        piece.draws = list(self.tile(whole.type, lineage, tile)[row])
        piece.lineage = lineage
        piece.returns = None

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
