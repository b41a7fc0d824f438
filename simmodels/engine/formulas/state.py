"""The present state of the line as formulas name it, and who is told when it changes."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import Any

from simpy.resources.store import StoreGet, StorePut

from simmodels.engine.boundary import Boundary
from simmodels.engine.census import Census
from simmodels.engine.channel import Channel
from simmodels.engine.draws import DrawLayout
from simmodels.engine.formulas.work_left import WorkLeft
from simmodels.engine.instant import REVIEW, STOP, Alarm, Environment
from simmodels.engine.job import Job
from simmodels.engine.phase import RunningPhase
from simmodels.engine.units.claims import Pool
from simmodels.measure.states import BLOCKED
from simmodels.model.clock import NEVER
from simmodels.model.formulas.arithmetic import Quantity, Read, fixed
from simmodels.model.formulas.formula import Formula, times_of_change
from simmodels.model.formulas.leaves import IN_SYSTEM, NOW, Reading, TypeOfJob

Watcher = Callable[[], None]


class NoSuchAttribute(Exception):
    """A job came from arrivals that do not give the attribute that a formula names."""


class ChannelCounts:
    """Only channels that may have changed are looked at again, so many cost no more than few."""

    def __init__(self, phase: RunningPhase, on_change: Callable[[], None]) -> None:
        self.phase = phase
        self.on_change = on_change
        self.members: dict[str, dict[Channel, None]] = defaultdict(dict)  # by their condition
        self.conditions: dict[Channel, str] = {}
        self.stale: dict[Channel, None] = {}
        self.entries = 0  # since the last count; each may have gone to a free channel
        phase.queue.on_entry.append(self._note_entry)
        phase.on_open.append(self._follow)
        for channel in phase.channels:
            self._follow(channel)

    def count(self, condition: str) -> int:
        """How many channels are in this condition."""
        members = self.members
        # A channel that has been given a job, or relieved of one, learns of it an event later.
        if self.entries:
            self.stale.update(
                dict.fromkeys(islice(filter(_gets_job, members["free"]), self.entries))
            )
            self.entries = 0
        self.stale.update(members["blocked"])
        for channel in self.stale:
            members[self.conditions[channel]].pop(channel, None)
            self.conditions[channel] = _condition(channel)
            members[self.conditions[channel]][channel] = None
        self.stale.clear()
        if condition == "busy" and not self.phase.settings.has_queue:
            return len(members[condition]) + len(self.phase.queue.items)  # their channels open
        starting = self.phase.queue.about_to_start()
        return len(members[condition]) + {"busy": starting, "free": -starting}.get(condition, 0)

    def _follow(self, channel: Channel) -> None:
        self.conditions[channel] = ""
        self.stale[channel] = None
        note_change = partial(self._note_change, channel)
        channel.log.on_change.append(note_change)
        channel.on_free.insert(0, note_change)

    def _note_change(self, channel: Channel) -> None:
        self.stale[channel] = None
        self.on_change()

    def _note_entry(self, job: Job) -> None:
        self.entries += 1


class LineState:
    """It counts only what some formula names, so a line with none pays nothing."""

    def __init__(
        self,
        layout: DrawLayout,
        boundary: Boundary,
        phases: Sequence[RunningPhase],
        pools: Mapping[str, Pool],
    ) -> None:
        """`pools` are the resources, and the contents of the stocks."""
        self.env = boundary.env
        self.model = layout.plan.model
        self.layout = layout
        self.boundary = boundary
        self.phases = {phase.name: phase for phase in phases}
        self.pools = pools
        self.watch = Watch(self.env)
        self.work_left = WorkLeft(layout.plan)
        self.targets = layout.plan.time_targets
        self.channel_counts: dict[str, ChannelCounts] = {}

    def quantity(self, phase: int, leaf: Reading | TypeOfJob) -> Quantity:
        """The value of a name, for a formula that is read at the phase with this index."""
        if isinstance(leaf, TypeOfJob):
            return fixed(self.model.type_indexes[leaf.name])
        unit = 1 / self.env.clock.ticks_per_unit if leaf.is_time else Fraction(1)
        return Quantity(self._reader(leaf, phase), unit)

    def _reader(self, reading: Reading, phase: int) -> Read:
        env = self.env
        if reading == NOW:
            return lambda job: env.ticks
        if reading == IN_SYSTEM:
            return self._in_system()
        if reading.subject == "phase":
            return self._of_phase(self.phases[reading.owner], reading)
        if reading.subject == "attribute":
            return partial(_attribute, self.layout.attribute_slot(reading.quantity), reading.text)
        if reading.subject != "job":
            pool = self.pools[reading.owner]
            return lambda job: pool.free
        of_a_job: dict[str, Read] = {
            "type": attrgetter("type_index"),
            "age": lambda job: job.age_at(env.ticks),
            "work": attrgetter("work"),
            "visit": lambda job: job.visit_number(phase),
            "size": attrgetter("size"),
            "due": lambda job: _given(self.due_of(job), "job.due"),
            "work_left": partial(self.work_left.of, phase),
        }
        return of_a_job[reading.quantity]

    def due_of(self, job: Job) -> int:
        """When a job is due: by its own date, or else by its type's target; otherwise NEVER."""
        if job.due != NEVER:
            return job.due
        target = self.targets[job.type_index]
        return target if target == NEVER else target - job.age_at(0)

    def _in_system(self) -> Read:
        """As in the line's metrics, only the counted types."""
        line = self.census().line
        counted = [job_type.index for job_type in self.model.job_types if job_type.counted]
        if len(counted) == len(line.by_type):
            return lambda job: line.total
        return lambda job: sum(map(line.by_type.__getitem__, counted))

    def _of_phase(self, phase: RunningPhase, reading: Reading) -> Read:
        queue = phase.queue
        if reading.quantity == "waiting" and phase.settings.has_queue:
            return lambda job: len(queue.items) - queue.about_to_start()
        if reading.quantity == "waiting":
            return lambda job: 0
        if reading.quantity != "present":
            counts = self._channel_counts(phase)
            return lambda job: counts.count(reading.quantity)
        present = self.census().phases[phase.index]
        if reading.job_type is None:
            return lambda job: present.total
        index = self.model.type_indexes[reading.job_type]
        return lambda job: present.by_type[index]

    def _channel_counts(self, phase: RunningPhase) -> ChannelCounts:
        if phase.name not in self.channel_counts:
            on_change = partial(self.watch.changed, phase.name)
            self.channel_counts[phase.name] = ChannelCounts(phase, on_change)
        return self.channel_counts[phase.name]

    def census(self) -> Census:
        """The count of jobs. A user's process may be the first to ask, with jobs inside already."""
        boundary = self.boundary
        if boundary.census is None:
            census = boundary.census = Census(len(self.model.job_types), len(self.phases))
            for job in boundary.inside:
                census.line.add(job.type_index, 1)
            for phase, count in zip(self.phases.values(), census.phases, strict=True):
                phase.queue.on_entry.insert(0, partial(census.enter, count))
                for job in (*boundary.inside, *boundary.pieces):
                    if job.visit_log is phase.queue.log.visits:
                        census.enter(count, job)
        return boundary.census

    def follow(self, formula: Formula, watcher: Watcher) -> None:
        """Has the watcher called after each change to what the formula names."""
        for reading in formula.readings:
            if reading != NOW:
                self._report_changes(reading)
                self.watch.watchers[reading.owner][watcher] = None
        for time in map(self.env.clock.ticks, times_of_change(formula)):
            if time > self.env.ticks:
                Alarm(self.env, "clock").call(watcher, time - self.env.ticks, STOP)

    def _report_changes(self, reading: Reading) -> None:
        source: Any
        if reading.subject == "phase":
            phase = self.phases[reading.owner]
            source = self.census().phases[phase.index]
            self._channel_counts(phase)  # a channel's change also shows that it took a job
        else:
            source = self.census().line if reading == IN_SYSTEM else self.pools[reading.owner]
        source.on_change = partial(self.watch.changed, reading.owner)


def _attribute(slot: int, name: str, job: Job) -> int:
    return _given(job.draws[slot], name)


def _given(value: int, name: str) -> int:
    if value == NEVER:
        raise NoSuchAttribute(name)
    return value


def _gets_job(channel: Channel) -> bool:
    request = channel.request
    return isinstance(request, StoreGet) and request.triggered and not request.processed


def _condition(channel: Channel) -> str:
    """The name of its state. Between two states, a channel with a job is busy."""
    state = channel.log.state
    request = channel.request
    if _gets_job(channel):
        return "busy"
    if state is BLOCKED and isinstance(request, StorePut) and request.triggered:
        if channel.companions or channel.cleanup:
            return "leaving"
    elif state:
        return state.name
    elif channel.task:
        return "busy"
    return channel.last_stop.state.name if channel.stops else "free"


class Watch:
    """Watchers are called after the event that made the change, so they never see half of it."""

    def __init__(self, env: Environment) -> None:
        self.watchers: dict[str, dict[Watcher, None]] = defaultdict(dict)  # by what they name
        self.pending: dict[Watcher, None] = {}
        self.alarm = Alarm(env)
        self.is_due = False

    def changed(self, owner: str) -> None:
        """Notes a change at the phase or pool with this name. The whole line has the name ""."""
        if watchers := self.watchers.get(owner):
            self.pending.update(watchers)
            if not self.is_due:
                self.is_due = True
                self.alarm.call(self._ring, 0, REVIEW)

    def review(self) -> None:
        """Calls the watchers now. What they change themselves is for the next review."""
        if self.pending:
            watchers = self.pending
            self.pending = {}
            for watcher in watchers:
                watcher()

    def _ring(self) -> None:
        self.is_due = False
        self.review()
