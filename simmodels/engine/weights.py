"""The arrivals that each job stands for, in a line that combines jobs or cuts them into pieces.

A box of ten stands for ten arrivals, and each of ten separate pieces for a tenth of one. Weight is
only ever moved, so the weights of all the ends and of the jobs inside add up to the arrivals.
"""

from collections import Counter
from typing import NamedTuple

from simmodels.engine.instant import Environment
from simmodels.engine.job import Job
from simmodels.engine.recorder import Recorder, pack_weighted
from simmodels.measure.records import WEIGHT_OF_AN_ARRIVAL
from simmodels.model.clock import NEVER
from simmodels.model.model import Model


class Part(NamedTuple):
    """A kind of arrival within a job, by the indexes of two types."""

    came_as: int
    is_now: int


class Weights(Counter[Part]):
    """The weight of each part of one job. Its copies have none of their own."""

    outcome: int | None = None  # how the job ended, which it may do before its last copy does


class Scales:
    """Moves weight between jobs, and writes down how it ends."""

    def __init__(self, env: Environment, model: Model, recorder: Recorder) -> None:
        self.env = env
        self.model = model
        self.recorder = recorder

    def _weights(self, job: Job) -> Weights:
        whole = job.family.root if job.family else job
        if whole.weights is None:
            part = Part(self.model.type_indexes[whole.came_as], whole.type_index)
            whole.weights = Weights({part: WEIGHT_OF_AN_ARRIVAL})
        return whole.weights

    def _take(self, job: Job, pieces: int) -> Weights:
        """Removes one of so many equal shares of a job's weight. A copy has its share of that."""
        weights = self._weights(job)
        family = job.family
        while family:
            pieces *= family.away
            family = family.whole.family
        taken = Weights({part: weight // pieces for part, weight in weights.items()})
        weights.subtract(taken)
        return taken

    def combine(self, first: Job, other: Job) -> None:
        """Makes the first job of a batch stand for another too."""
        weights = self._weights(first)
        weights.update(self._take(other, 1))
        if weights.outcome is not None:  # it is a copy of a job that was lost
            self.record(first, self.env.ticks, False, weights.outcome)

    def cut(self, whole: Job, pieces: list[Job]) -> None:
        """Shares a job's weight equally between itself and the pieces that are cut from it."""
        for index, piece in enumerate(pieces):
            piece.weights = self._take(whole, len(pieces) + 1 - index)

    def change_type(self, job: Job, type_index: int) -> None:
        """All that a job stands for becomes the new type with it."""
        changed = Weights()
        for part, weight in self._weights(job).items():
            changed[Part(part.came_as, type_index)] += weight
        job.weights = changed

    def record(self, job: Job, left: int, served: bool, outcome: int) -> None:
        """Writes down a job's stay by its weights. `left` is NEVER if it is still inside."""
        weights = self._weights(job)
        types = self.model.job_types
        has_counted = any(types[part.came_as].counted for part in weights)
        for part, weight in weights.items():
            # Components that are not counted must not add to the line by way of an assembly.
            is_component = has_counted and not types[part.came_as].counted
            type_index = part.came_as if is_component else part.is_now
            row = job.arrived, left, served, outcome, job.age, type_index, weight, job.due
            self.recorder.weighted += pack_weighted(*row)
        if left != NEVER:
            weights.clear()
            weights.outcome = outcome
