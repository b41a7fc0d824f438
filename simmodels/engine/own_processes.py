"""What a user's own SimPy process is given: the running line, in the model's words and units."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import simpy
from numpy.random import Generator
from simpy.resources.store import StorePut

from simmodels.engine.boundary import Boundary
from simmodels.engine.draws import JobStream, Layout
from simmodels.engine.job import Job
from simmodels.engine.phase import RunningPhase
from simmodels.engine.pools import Pool
from simmodels.errors import ModelError, quote
from simmodels.model.clock import NEVER
from simmodels.model.line.references import resolve
from simmodels.workload.plan import SERIES
from simmodels.workload.streams import generator

Part = TypeVar("Part")


class _ByName(dict[str, Part]):
    """Finds a name in any letter case, and suggests one for a near miss."""

    def __init__(self, parts: Mapping[str, Part], kind: str) -> None:
        super().__init__(parts)
        self.kind = kind

    def __missing__(self, name: str) -> Part:
        try:
            return self[resolve(name, self, self.kind)]
        except ValueError as error:
            raise ModelError(f"in a process: {error}") from None


class Line:
    """One replication of the line, as a user's process sees it."""

    def __init__(
        self,
        layout: Layout,
        replication: int,
        boundary: Boundary,
        phases: Sequence[RunningPhase],
        pools: Mapping[str, Pool],
    ) -> None:
        self.model = layout.plan.model
        self.env = boundary.env
        self.phases = _ByName({phase.name: phase for phase in phases}, "phase")
        self.resources = _ByName(pools, "resource")
        # Counted from 1. It is None in the extra runs that a study makes for itself.
        self.replication = replication + 1 if replication < SERIES else None
        self._number = replication
        self._layout = layout
        self._boundary = boundary
        self._types = _ByName({name: i for i, name in enumerate(self.model.types)}, "type")
        self._new_jobs: dict[int, Iterator[Job]] = {}
        self._generators: dict[str, Generator] = {}

    def start(self) -> None:
        """Starts the model's own processes. The engine calls this."""
        for phase in self.phases.values():
            phase.queue.put = partial(self._checked_put, phase, phase.queue.put)
        for function in self.model.processes:
            process = function(self)
            if not hasattr(process, "throw"):
                name = getattr(function, "__name__", function)
                raise ModelError(f"the process {quote(name)} must yield SimPy events")
            self.env.process(process)

    @property
    def now(self) -> float:
        """The time in the model's unit, the warm-up included."""
        return self.env.now

    def timeout(self, delay: Any, value: Any = None) -> simpy.Timeout:
        """An event after so long: a number in the model's unit, or text such as "8 h"."""
        return self.env.timeout(delay, value)

    def random(self, name: str) -> Generator:
        """A NumPy generator that depends only on the seed, the replication and this name."""
        if name not in self._generators:
            self._generators[name] = generator(self.model.run.seed, self._number, "process", name)
        return self._generators[name]

    def new_job(self, type: str | None = None) -> Job:
        """A job that arrives now, to be put into a queue. It changes no other job's draws."""
        if type is None and len(self._types) > 1:
            raise ModelError(f"in a process: give new_job a type, one of {', '.join(self._types)}")
        index = 0 if type is None else self._types[type]
        if index not in self._new_jobs:
            self._new_jobs[index] = JobStream(self._layout, self._number, index).extra_jobs()
        job = next(self._new_jobs[index])
        self._boundary.arrive(job)
        return job

    def waited(self, job: Job) -> float:
        """How long a job in a queue has waited so far."""
        return self.env.clock.time(self.env.ticks - job.waiting_since)

    def abandon(self, job: Job) -> None:
        """Ends a job that was taken out of a queue. It counts as abandoned at that phase."""
        is_in_hand = job in self._boundary.inside and job.visit_log is not None
        if not is_in_hand or job.queued != NEVER or job.channel:
            raise ModelError(f"in a process: take {job} out of a queue before it is abandoned")
        self._boundary.abandon(job)

    def _checked_put(
        self, phase: RunningPhase, put: Callable[[Job], StorePut], job: Job
    ) -> StorePut:
        """The checks made on loading cover only the routes in the file."""
        if not isinstance(job, Job):
            fault = f"{quote(job)} is not a job; make one with line.new_job()"
        elif job.queued != NEVER:
            fault = f"{job} is still in a queue; take it out with get or remove first"
        elif job.number and job not in self._boundary.inside:
            fault = f"{job} has left the line; make another with line.new_job()"
        elif not phase.settings.service_for(job.type, 0):
            fault = f"{phase.name} has no service time for {job.type} jobs; give it one"
        else:
            return put(job)
        raise ModelError(f"in a process: {fault}")
