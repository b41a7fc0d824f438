"""A job on its way through the line."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from simmodels.engine.recorder import pack_visit
from simmodels.measure.records import DONE, MOVED
from simmodels.model.clock import NEVER

RANK_BITS = 44  # a rank is the job's priority, followed by this many bits for its order of entry


class Job:
    """Carries its random draws and the times of its present visit. All times are in ticks."""

    __slots__ = (
        "age",
        "arrived",
        "branch",
        "channel",
        "claim",
        "draws",
        "entered",
        "family",
        "finished",
        "held",
        "lineage",
        "number",
        "on_leaving",
        "priority",
        "queued",
        "rank",
        "returns",
        "service",
        "started",
        "step",
        "taken_for",
        "type",
        "type_index",
        "visit_log",
        "waiting_since",
        "work_done",
    )

    entered: int  # its present phase
    waiting_since: int  # earlier than that, if a user's process moved it from another queue
    finished: int
    service: int  # the work that this visit takes
    step: int  # its place in its channel's routine
    work_done: int  # of that step, before the latest interruption
    held: Any  # its `Holdings`
    claim: Any  # on what its present step takes and needs
    taken_for: Any  # the `Supply` of that step, once the job has what it takes
    family: "Family | None"  # if it is a copy
    branch: int  # of a route to all, if it is a copy
    channel: int  # the number of its channel, or 0
    rank: int  # orders simultaneous events: by priority, then by entry into the present phase

    def __init__(self, name: str | None, index: int, priority: int, draws: list[int]) -> None:
        self.type = name
        self.type_index = index
        self.priority = priority  # 0 is the most urgent; it is already shifted for `rank`
        self.draws = draws  # laid out by `draws.Layout`
        self.number = self.arrived = 0  # until it arrives in the line
        self.queued = NEVER  # when it joined the queue, while it is in one
        self.started = 0  # not NEVER, which would make its first visit go on with an earlier wait
        self.visit_log: bytearray | None = None
        self.returns: dict[int, int] | None = None  # how often it has come back to each phase
        self.on_leaving: Callable[[], None] | None = None
        self.held = self.claim = self.taken_for = self.family = None
        self.lineage: tuple[str, ...] = ()  # the splits that it came from, which name its draws
        self.age = -1  # if it was cut from another job, how long that had been in the line

    def __repr__(self) -> str:
        return f"<{self.type or 'job'} {self.number}>"

    def begin_visit(self, visit_log: bytearray, entry: int, now: int) -> None:
        """Leaves its last phase, and enters the one that this log belongs to."""
        if self.visit_log is not None:
            self.record_visit(now, MOVED if self.finished == NEVER else DONE)
        if self.started != NEVER:
            self.waiting_since = now
        self.visit_log = visit_log
        self.rank = self.priority + entry
        self.entered = now
        self.started = self.finished = NEVER
        self.service = self.step = self.work_done = self.channel = 0

    def stand_in(self, step: int) -> "Job":
        """A job like this one that is at no phase: for a chore at this step, or to be a copy."""
        other = Job(self.type, self.type_index, self.priority, self.draws.copy())
        other.number = self.number
        other.arrived = self.arrived
        other.rank = self.rank
        other.step = step
        other.work_done = other.channel = 0
        other.finished = NEVER
        if step:
            other.started = NEVER
        return other

    def take_part_of(self, other: "Job") -> None:
        """Becomes the other job as far as the line is concerned, but keeps its own visit."""
        self.arrived = other.arrived
        self.age = other.age
        self.draws = other.draws
        self.lineage = other.lineage
        self.returns = other.returns
        self.family = other.family
        self.held = other.held
        self.on_leaving = other.on_leaving

    def copy_times(self, first: Any) -> None:
        """Takes the channel and the times of the first job of its batch."""
        self.channel = first.channel
        self.started = first.started
        self.finished = first.finished
        self.service = first.service

    def record_visit(self, left: int, outcome: int) -> None:
        """Writes down its present visit, if it is at a phase."""
        if self.visit_log is not None:
            self.visit_log += pack_visit(
                self.number,
                self.channel,
                self.entered,
                self.started,
                self.finished,
                left,
                self.waiting_since,
                self.service,
                outcome,
                self.type_index,
            )


@dataclass(eq=False)
class Family:
    """The copies from one split of one job."""

    whole: Job  # what they came from, which may itself be a copy
    away: int  # how many have not yet ended, or reached their join
    first_back: int = NEVER  # when the first one reached it

    @property
    def root(self) -> Job:
        """The job that the line counts."""
        return self.whole.family.root if self.whole.family else self.whole
