"""`at_end: clear`: at closing time, channels and units stay for the jobs then in the line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from simpy.events import ProcessGenerator

from simmodels.engine.instant import GO_HOME, RESTART, Alarm
from simmodels.engine.job import Job
from simmodels.engine.phase import RunningPhase
from simmodels.engine.plant import Plant
from simmodels.engine.queues.batches import BatchQueue
from simmodels.engine.shifts import Timetable
from simmodels.engine.stops.roster import Roster
from simmodels.measure.records import WITHOUT_CREW
from simmodels.measure.states import DOWN
from simmodels.model.clock import NEVER
from simmodels.model.line.schedules import Shifts
from simmodels.model.routing.network import reach
from simmodels.model.routing.stages import Stage, moves_from


@dataclass(eq=False)
class Stay:
    """The channels of a phase, or the units of a resource, after closing time."""

    timetable: Timetable
    phases: set[int]  # whose work they stay for
    is_of_units: bool
    closed_at: int = 0
    jobs: list[Job] = field(default_factory=list)  # that may still keep them


class ClosingTime:
    """Sends them home when no job from before closing can still come, or the line stands still."""

    def __init__(self, plant: Plant, phases: Sequence[RunningPhase]) -> None:
        self.env = plant.env
        self.plant = plant
        self.phases = phases
        self.phase_of_log = {id(phase.queue.log.visits): phase for phase in phases}
        self.timetables_behind = {
            phase: [
                plant.timetables[name]
                for name in (phase.name, *phase.settings.pools("needs"))
                if name in plant.timetables
            ]
            for phase in phases
        }
        self.next_stages = cache(self._next_stages)
        self.stays: dict[Stay, None] = {}
        self.is_watching = False
        for stay in self._possible_stays():
            stay.timetable.on_closing = partial(self._begin, stay)

    def _possible_stays(self) -> Iterator[Stay]:
        timetables = self.plant.timetables
        clearing = {phase.index for phase in self.phases if _clears(phase.settings.shifts)}
        for phase in (self.phases[k] for k in sorted(clearing)):
            yield Stay(timetables[phase.name], {phase.index}, is_of_units=False)
            for channel in phase.channels:  # or it might take a later job at the same instant
                channel.on_free.append(self._review)
        for name, resource in self.plant.model.resources.items():
            users = {p.index for p in self.phases if name in p.settings.pools("needs", "takes")}
            served = users if _clears(resource.shifts) else users & clearing
            if served and resource.shifts:
                yield Stay(timetables[name], served, is_of_units=True)

    def _begin(self, stay: Stay) -> None:
        stay.closed_at = self.env.ticks
        stay.jobs = []
        self.stays[stay] = None
        # By then all that close at this instant have done so, and no job has moved yet.
        Alarm(self.env).call(self._review, 0, RESTART)
        if not self.is_watching:
            self.is_watching = True
            self.env.start(self._watch())

    def _watch(self) -> ProcessGenerator:
        """Looks at the line at the end of each instant at which anything happens."""
        env = self.env
        alarm = Alarm(env)
        while self.stays:
            yield alarm.after(env.next_tick() - env.ticks, GO_HOME)
            self._review(stands_still=not self._is_work_under_way())
        self.is_watching = False

    def _review(self, stands_still: bool = False) -> None:
        for phase in self.phases:
            for channel in phase.channels if phase.settings.batch and self.stays else ():
                channel.update_companions()  # or the rest of a batch would seem to be waiting
        for stay in list(self.stays):
            if not stay.timetable.is_staying:  # the next shift has begun
                del self.stays[stay]
            elif stands_still or not self._has_work(stay):
                del self.stays[stay]
                stay.timetable.send_home()

    def _is_work_under_way(self) -> bool:
        for channel in (channel for phase in self.phases for channel in phase.channels):
            repairs = (each.state is DOWN and each.part != WITHOUT_CREW for each in channel.stops)
            if channel.is_working or any(repairs):
                return True
        queues = (phase.queue for phase in self.phases)
        if any(isinstance(queue, BatchQueue) and queue.alarm_time != NEVER for queue in queues):
            return True
        resources = self.plant.resources.values()
        return any(isinstance(each, Roster) and each.in_state["down"] for each in resources)

    def _has_work(self, stay: Stay) -> bool:
        """One job is enough to tell, so the whole line is searched only when none is left."""
        while stay.jobs and not self._keeps(stay, stay.jobs[-1]):
            stay.jobs.pop()
        if not stay.jobs:
            boundary = self.plant.boundary
            now = self.env.ticks
            jobs = (*boundary.inside, *boundary.pieces)
            early = (job for job in jobs if job.age_at(now) > now - stay.closed_at)
            stay.jobs = [job for job in early if self._keeps(stay, job)]
        return bool(stay.jobs)

    def _keeps(self, stay: Stay, job: Job) -> bool:
        """Whether the job has work to come for those that stay, and can get to it."""
        boundary = self.plant.boundary
        phase = self.phase_of_log.get(id(job.visit_log))
        if phase is None or not (job in boundary.inside or job in boundary.pieces):
            return False
        is_waiting = job.started == NEVER or job.queued != NEVER
        is_unfinished = job.finished == NEVER
        needs_it_open = is_waiting or (is_unfinished and _pauses(phase.settings.shifts))
        if needs_it_open and not self._is_open(phase):
            return False
        # Work under way asks for its units again at each step, and after a repair.
        asks_again = is_unfinished and (len(phase.settings.job_steps) > 1 or phase.settings.causes)
        if phase.index in stay.phases and (is_waiting or (stay.is_of_units and asks_again)):
            return True
        here = Stage(job.type_index, job.position, phase.index)
        ahead = reach(self._open_stages_after(here), self._open_stages_after)
        return any(stage.phase in stay.phases for stage in ahead)

    def _is_open(self, phase: RunningPhase) -> bool:
        return all(timetable.on for timetable in self.timetables_behind[phase])

    def _open_stages_after(self, stage: Stage) -> list[Stage]:
        return [each for each in self.next_stages(stage) if self._is_open(self.phases[each.phase])]

    def _next_stages(self, stage: Stage) -> set[Stage]:
        moves = moves_from(self.plant.network.ways, stage)
        return {to for move in moves for to, _ in move.targets if isinstance(to, Stage)}


def _clears(shifts: Shifts | None) -> bool:
    return bool(shifts and shifts.at_end == "clear")


def _pauses(shifts: Shifts | None) -> bool:
    return bool(shifts and shifts.job_rule != "finish")
