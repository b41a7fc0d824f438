"""What a user's own SimPy process is given: the running line, in the model's words and units."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet

import simpy
from numpy.random import Generator
from simpy.resources.store import StoreGet, StorePut

from simmodels.engine.channel import Channel
from simmodels.engine.entrance import Entrance
from simmodels.engine.formulas.evaluator import Evaluator
from simmodels.engine.job import Job
from simmodels.engine.job_stream import JobStream
from simmodels.engine.phase import RunningPhase
from simmodels.engine.plant import Plant
from simmodels.engine.stops.cause import Cause
from simmodels.errors import ModelError, quote
from simmodels.measure.states import state_named
from simmodels.model.formulas.formula import Formula, read_condition, read_formula, watched
from simmodels.model.formulas.leaves import JOB_VISIT, JOB_WORK
from simmodels.model.formulas.names import fault_with
from simmodels.model.line.references import resolve
from simmodels.model.parameters import with_values
from simmodels.model.routing.stages import OUTSIDE, Stage
from simmodels.model.setting_values import settings_of
from simmodels.workload.plan import SERIES_LENGTH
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
        plant: Plant,
        phases: Sequence[RunningPhase],
        evaluator: Evaluator,
        entrances: Mapping[str | None, Entrance],
    ) -> None:
        """`entrances` are by the names of the types that arrive."""
        layout = plant.layout
        boundary = plant.boundary
        replication = plant.number
        self.model = plant.model
        self.env = boundary.env
        self.phases = _ByName({phase.name: OwnPhase(phase) for phase in phases}, "phase")
        self.resources = _ByName(plant.resources, "resource")
        self.stocks = _ByName(plant.stocks, "stock")
        # Counted from 1. It is None in the extra runs that a study makes for itself.
        self.replication = replication + 1 if replication < SERIES_LENGTH else None
        self._number = replication
        self._layout = layout
        self._boundary = boundary
        self._types = _ByName({n: i for n, i in self.model.type_indexes.items() if n}, "type")
        self._entrances = entrances
        self._formulas = OwnFormulas(evaluator)
        self._changed = evaluator.state.watch.changed
        self._ways = plant.network.ways
        self._new_jobs: dict[int, Iterator[Job]] = {}
        self._generators: dict[str, Generator] = {}
        self._running = phases
        self._taken: dict[Job, int] = {}  # out of a queue by a process, with their ranks then

    def start(self) -> None:
        """Starts the model's own processes. The engine calls this."""
        self.env.admit_users()
        for phase in self._running:
            queue: Any = phase.queue
            queue.put = partial(self._checked_put, phase, queue.put)
            queue.get = partial(self._noted_get, phase, queue.get)
            queue.remove = partial(self._noted_remove, phase, queue.remove)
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
        has_untyped = None in self.model.type_indexes
        if type is None and len(self.model.arrivals) > 1 and not has_untyped:
            raise ModelError(f"in a process: give new_job a type, one of {', '.join(self._types)}")
        index = self.model.type_indexes.get(None, 0) if type is None else self._types[type]
        if index not in self._new_jobs:
            self._new_jobs[index] = JobStream(self._layout, self._number, index).extra_jobs()
        job = next(self._new_jobs[index])
        if entrance := self._entrances.get(job.type):
            entrance.give_values(job)
        self._boundary.arrive(job, self.env.ticks)
        return job

    def value(self, formula: str, job: Job | None = None) -> float:
        """What a formula gives now: a number, or True or False. With a job, it may name `job.`"""
        return self._formulas.value(formula, job)

    def until(self, condition: str) -> simpy.Event:
        """The event that a condition holds. If it does already, no time passes."""
        return self._formulas.until(condition)

    def waited(self, job: Job) -> float:
        """How long a job in a queue has waited so far."""
        return self.env.clock.time(self.env.ticks - job.waiting_since)

    def abandon(self, job: Job) -> None:
        """Ends a job that the process holds. It counts as abandoned, also at its last phase."""
        if fault := self._why_not_in_hand(job):
            raise ModelError(f"in a process: {fault}")
        self._taken.pop(job, None)
        self._boundary.abandon(job)

    def _noted_get(self, phase: RunningPhase, get: Callable[[], StoreGet]) -> StoreGet:
        is_users = self.env.active_process not in self.env.line_processes
        if is_users and (
            phase.settings.batch or (phase.settings.is_delay and phase.settings.has_queue)
        ):
            raise ModelError(
                f"in a process: jobs wait at {phase.name} for a batch or for units, not for a get; "
                "take one out with remove(job)"
            )
        request = get()
        if is_users:
            request.callbacks.append(lambda done: self._note_taken(phase, done.value))
        return request

    def _noted_remove(self, phase: RunningPhase, remove: Callable[[Job], Job], job: Job) -> Job:
        remove(job)
        if self.env.active_process:  # or else the job has lost patience
            self._note_taken(phase, job)
        return job

    def _note_taken(self, phase: RunningPhase, job: Any) -> None:
        if self._boundary.census:
            self._boundary.census.leave(job)
        self._changed(phase.name)
        self._taken[job] = job.rank

    def _checked_put(
        self, phase: RunningPhase, put: Callable[[Job], StorePut], job: Job
    ) -> StorePut:
        """The checks made on loading cover only the routes in the file."""
        is_the_lines_own = self.env.active_process in self.env.line_processes
        fault = None if is_the_lines_own else self._why_not_in_hand(job)
        if not (fault or is_the_lines_own):
            fault = self._send_to(phase, job)
        if fault:
            raise ModelError(f"in a process: {fault}")
        request = put(job)
        request.callbacks.append(lambda _: self._forget_if_placed(job))
        return request

    def _send_to(self, phase: RunningPhase, job: Job) -> str | None:
        """Finds the job's place in its type's route, or says why the phase cannot take it."""
        stage = self._ways.follow(Stage(job.type_index, job.position, OUTSIDE), phase.name)
        assert isinstance(stage, Stage)
        channels = phase.settings.channels_for(job.type)
        if not channels:
            return f"no channel of {phase.name} takes {job.type} jobs"
        if not phase.settings.step_times(self._ways.treatment(stage), channels[0]):
            return f"{phase.name} has no service time for {job.type} jobs; give it one"
        job.position = stage.position
        return None

    def _forget_if_placed(self, job: Job) -> None:
        if self._taken.get(job) != job.rank:
            self._taken.pop(job, None)

    def _why_not_in_hand(self, job: Any) -> str | None:
        """A process may only pass on a job that it has made, or taken out of a queue."""
        if not isinstance(job, Job):
            return f"{quote(job)} is not a job; make one with line.new_job()"
        if job not in self._boundary.inside and job not in self._boundary.pieces:
            return f"{job} has left the line; make another with line.new_job()"
        if any(put.item is job for phase in self._running for put in phase.queue.put_queue):
            return f"{job} already waits to enter a queue; cancel that put first"
        if job.visit_log is not None and self._taken.get(job) != job.rank:
            return f"{job} is still at a phase; take it out of a queue with get or remove first"
        return None


class _User(NamedTuple):
    """The owner of a stop that a user's process made."""

    process: simpy.Process | None


class Switch:
    """Lets processes take one channel out of use, each for its own reasons."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._stoppers: WeakSet[simpy.Process] = WeakSet()

    @property
    def job(self) -> Job | None:
        """The job on the channel."""
        return self._channel.job

    def stop(self, state: str = "off") -> None:
        """Takes the channel out of use. The time counts as this state, such as "off" or "down"."""
        process = self._channel.env.active_process
        if process:
            self._stoppers.add(process)
        self._channel.stop(Cause(_User(process), state_named(state)))

    def restart(self) -> None:
        """Ends this process's stops. One that never stopped the channel ends the others'."""
        process = self._channel.env.active_process
        for cause in list(self._channel.stops):
            is_users = isinstance(cause.owner, _User)
            if cause.owner == _User(process) or (is_users and process not in self._stoppers):
                self._channel.restart(cause)


class OwnPhase:
    """A phase's queue and channels."""

    def __init__(self, phase: RunningPhase) -> None:
        self._phase = phase
        self.name = phase.name
        self.queue = phase.queue

    @property
    def present(self) -> int:
        """The jobs that wait here, or are on a channel."""
        return self._phase.present

    @cached_property
    def channels(self) -> Sequence[Switch]:
        """In the order of their numbers."""
        if self._phase.settings.is_delay:
            raise ModelError(
                f"in a process: {self.name} has unlimited channels, which cannot be switched; "
                "give it a number of them"
            )
        return [Switch(channel) for channel in self._phase.channels]


class _Wait:
    """All who wait for one condition share an event, so a wait that is dropped leaves nothing."""

    def __init__(self, condition: Formula, evaluator: Evaluator) -> None:
        self.env = evaluator.env
        self.holds = evaluator.value(condition)
        self.pending: simpy.Event | None = None
        evaluator.state.follow(condition, self._look)

    def event(self) -> simpy.Event:
        event = self.pending = self.pending or self.env.event()
        self._look()
        return event

    def _look(self) -> None:
        if self.pending and self.holds(None):
            self.pending.succeed()
            self.pending = None


class OwnFormulas:
    """Each text is read once."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.model = evaluator.model
        self.function = lru_cache(maxsize=4096)(self._function)
        self.waits: dict[str, _Wait] = {}

    def value(self, text: str, job: Job | None) -> float:
        """The formula's value, in the model's unit."""
        formula, evaluate = self.function(str(text))
        if not isinstance(job, Job) and any(each.needs_a_job for each in formula.readings):
            raise ModelError(
                f"in a process: give the job too, as in line.value({quote(text)}, job)"
            )
        value = evaluate(job)
        return value if isinstance(value, int) else float(value)

    def until(self, text: str) -> simpy.Event:
        """The event that the condition holds."""
        text = str(text)
        if text not in self.waits:
            condition = self._read(text, lambda *given: watched(read_condition(*given)))
            self.waits[text] = _Wait(condition, self.evaluator)
        return self.waits[text].event()

    def _function(self, text: str) -> tuple[Formula, Callable[[Job | None], Any]]:
        formula = self._read(text, read_formula)
        if {JOB_VISIT, JOB_WORK}.intersection(formula.readings):
            raise ModelError("in a process: only the model's formulas have job.visit and job.work")
        return formula, self.evaluator.value(formula, OUTSIDE)

    def _read(self, text: str, read: Callable[..., Formula]) -> Formula:
        model = self.model
        try:
            scope = replace(model.scope, settings=settings_of(model))
            formula = read(with_values(model.document, text), scope)
            if fault := fault_with(formula.readings, model.phases_by_name):
                raise ValueError(f"{quote(text)} {fault}")
        except ValueError as error:
            raise ModelError(f"in a process: {error}") from None
        return formula
