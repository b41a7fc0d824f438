"""What happens within a step that its row of queues and channels would not show."""

from collections.abc import Iterator
from typing import Any

from simmodels.engine.job import Job
from simmodels.engine.replication import Replication
from simmodels.engine.stops.cause import is_gate
from simmodels.engine.stops.roster import Roster
from simmodels.measure.records import DONE, SCRAPPED

_FATES = {DONE: "is lost", SCRAPPED: "is scrapped"}  # of a job that is not served


class StepNotes:
    """Listens to a replication for changes of type, ends, second tries and gates."""

    def __init__(self, replication: Replication) -> None:
        self.replication = replication
        self.types: dict[int, str | None] = {}  # by the job's number, as the step began
        self._retyped: dict[int, str | None] = {}
        self._notes: list[str] = []
        self._newcomers: list[Job] = []
        self._impatient: list[Job] = []
        self._unserved: set[Job] = set()
        self._gates = dict(self._read_gates())
        self._listen()

    def _listen(self) -> None:
        boundary: Any = self.replication.boundary
        for name in ("arrive", "note_change_of_type", "give_up_visit", "let_out"):
            setattr(boundary, name, _both(getattr(self, f"_{name}"), getattr(boundary, name)))

    def _arrive(self, job: Job, now: int) -> None:
        self._newcomers.append(job)

    def _note_change_of_type(self, job: Job, type_index: int) -> None:
        name = self.replication.plan.model.job_types[type_index].name
        self._retyped[job.number] = name
        self._notes.append(f"{job.number} becomes {name}")

    def _give_up_visit(self, job: Job) -> None:
        self._impatient.append(job)

    def _let_out(self, job: Job, outcome: int = DONE, served: bool = True) -> None:
        if served:
            return
        self._unserved.add(job)
        is_named_by_the_event = outcome == DONE and job in self._newcomers
        if outcome in _FATES and not is_named_by_the_event:
            self._notes.append(f"{job.number} {_FATES[outcome]}")

    def _read_gates(self) -> Iterator[tuple[str, bool]]:
        """Each gate's name, and whether it is open."""
        for phase in self.replication.phases:
            settings = phase.settings
            own = {k for k, channel in enumerate(settings.by_channel) if channel.gate}
            for k, channel in enumerate(phase.channels if settings.has_gates else ()):
                if settings.gate_for(k):
                    name = f"{phase.name} #{k + 1}" if k in own else phase.name
                    yield name, not any(map(is_gate, channel.stops))
        for name, resource in self.replication.plant.resources.items():
            if isinstance(resource, Roster):
                yield name, not resource.stops

    def begin_step(self) -> None:
        """Lets the changes of type of the step before take effect."""
        self.types |= self._retyped
        self._retyped.clear()

    def end_step(self) -> list[str]:
        """The notes on what has happened since the last call."""
        notes = self._notes
        inside = self.replication.boundary.inside
        for job in self._newcomers:
            self.types[job.number] = job.type
            has_left = job not in inside and job not in self.replication.boundary.pieces
            if has_left and job.visit_log is None and job not in self._unserved:
                notes.append(f"{job.number} leaves at once")
        for job in self._impatient:
            logs = ((phase.name, phase.queue.log) for phase in self.replication.phases)
            notes += (f"{job.number} goes to {n}" for n, log in logs if log.visits is job.visit_log)
        gates = dict(self._read_gates())
        for name, is_open in gates.items():
            if is_open != self._gates[name]:
                notes.append(f"{name} {'opens' if is_open else 'closes'}")
        self._gates = gates
        self._notes = []
        for jobs in (self._newcomers, self._impatient, self._unserved):
            jobs.clear()
        return notes


def _both(listener: Any, method: Any) -> Any:
    def call(*arguments: Any, **keywords: Any) -> Any:
        listener(*arguments, **keywords)
        return method(*arguments, **keywords)

    return call
