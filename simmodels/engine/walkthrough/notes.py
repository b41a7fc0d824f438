"""What happens within a step that its row of queues and channels would not show."""

from collections.abc import Iterator

from simmodels.engine.boundary import Boundary
from simmodels.engine.instant import Environment
from simmodels.engine.job import Job
from simmodels.engine.recorder import Recorder
from simmodels.engine.replication import Replication
from simmodels.engine.stops.cause import is_gate
from simmodels.engine.stops.roster import Roster
from simmodels.measure.records import DONE, SCRAPPED
from simmodels.workload.plan import Plan

_FATES = {DONE: "is lost", SCRAPPED: "is scrapped"}  # of a job that is not served


class NotingBoundary(Boundary):
    """A boundary that also notes who came, changed type, gave up or left unserved."""

    def __init__(self, env: Environment, plan: Plan, recorder: Recorder) -> None:
        super().__init__(env, plan, recorder)
        self.retyped: dict[int, str | None] = {}  # by the job's number
        self.forget()

    def forget(self) -> None:
        """Begins the notes of a new step."""
        self.notes: list[str] = []
        self.newcomers: list[Job] = []
        self.impatient: list[Job] = []
        self.unserved: set[Job] = set()

    def arrive(self, job: Job, now: int) -> None:
        self.newcomers.append(job)
        super().arrive(job, now)

    def note_change_of_type(self, job: Job, type_index: int) -> None:
        name = self.plan.model.job_types[type_index].name
        self.retyped[job.number] = name
        self.notes.append(f"{job.number} becomes {name}")
        super().note_change_of_type(job, type_index)

    def give_up_visit(self, job: Job) -> None:
        self.impatient.append(job)
        super().give_up_visit(job)

    def let_out(self, job: Job, outcome: int = DONE, served: bool = True) -> bool:
        if not served:
            self.unserved.add(job)
            is_named_by_the_event = outcome == DONE and job in self.newcomers
            if outcome in _FATES and not is_named_by_the_event:
                self.notes.append(f"{job.number} {_FATES[outcome]}")
        return super().let_out(job, outcome, served)


class StepNotes:
    """Tells of changes of type, ends, second tries and gates. It needs a `NotingBoundary`."""

    def __init__(self, replication: Replication) -> None:
        assert isinstance(replication.boundary, NotingBoundary)
        self.replication = replication
        self.boundary = replication.boundary
        self.types: dict[int, str | None] = {}  # by the job's number, as the step began
        self._gates = dict(self._read_gates())

    def _read_gates(self) -> Iterator[tuple[str, bool]]:
        """Each gate's name, and whether it is open."""
        for phase in self.replication.phases:
            settings = phase.settings
            gated = {k for k, channel in enumerate(settings.by_channel) if channel.gate}
            for k, channel in enumerate(phase.channels if settings.has_gates else ()):
                if settings.gate_for(k):
                    name = f"{phase.name} #{k + 1}" if k in gated else phase.name
                    yield name, not any(map(is_gate, channel.stops))
        for name, resource in self.replication.plant.resources.items():
            if isinstance(resource, Roster):
                yield name, not resource.stops

    def begin_step(self) -> None:
        """Lets the changes of type of the step before take effect."""
        self.types |= self.boundary.retyped
        self.boundary.retyped.clear()

    def end_step(self) -> list[str]:
        """The notes on what has happened since the last call."""
        boundary = self.boundary
        notes = boundary.notes
        for job in boundary.newcomers:
            self.types[job.number] = job.type
            has_left = job not in boundary.inside and job not in boundary.pieces
            if has_left and job.visit_log is None and job not in boundary.unserved:
                notes.append(f"{job.number} leaves at once")
        for job in boundary.impatient:
            logs = ((phase.name, phase.queue.log) for phase in self.replication.phases)
            notes += (f"{job.number} goes to {n}" for n, log in logs if log.visits is job.visit_log)
        gates = dict(self._read_gates())
        for name, is_open in gates.items():
            if is_open != self._gates[name]:
                notes.append(f"{name} {'opens' if is_open else 'closes'}")
        self._gates = gates
        boundary.forget()
        return notes
