"""A job on its way through the line."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simmodels.engine.recorder import pack_visit
from simmodels.measure.records import DONE, MOVED
from simmodels.model.clock import NEVER
from simmodels.model.line.treatments import Treatment

if TYPE_CHECKING:
    from simmodels.engine.units.claims import Claim
    from simmodels.engine.units.holdings import Holdings
    from simmodels.engine.units.supply import Supply
    from simmodels.engine.weights import Weights

RANK_BITS = 44  # a rank is the job's priority, followed by this many bits for its order of entry


class Job:
    """Carries its random draws and the times of its present visit. All times are in ticks."""

    __slots__ = (
        "age",
        "arrived",
        "branch",
        "came_as",
        "channel",
        "claim",
        "draws",
        "due",
        "entered",
        "entry_type",
        "family",
        "finished",
        "first_channel",
        "held",
        "lineage",
        "number",
        "on_leaving",
        "order",
        "position",
        "priority",
        "queued",
        "rank",
        "returns",
        "service",
        "size",
        "started",
        "step",
        "taken_for",
        "treatment",
        "type",
        "type_index",
        "visit_log",
        "visit_type",
        "waited",
        "waiting_since",
        "weights",
        "work",
        "work_done",
    )

    entered: int  # its present phase
    waiting_since: int  # earlier than that, if a user's process moved it from another queue
    finished: int
    service: int  # the work that this visit takes
    step: int  # its place in its channel's routine
    work_done: int  # of that step, before the latest interruption
    held: "Holdings | None"
    weights: "Weights | None"  # unless it stands for just its own arrival
    claim: "Claim | None"  # on what its present step takes and needs
    taken_for: "Supply | None"  # that of its present step, once the job has what it takes
    family: "Family | None"  # if it is a copy
    branch: int  # of a route to all, if it is a copy
    channel: int  # the number of its channel, or 0
    first_channel: int  # where the work of this visit began
    visit_type: int  # the index of the type that it entered its present phase as
    entry_type: int  # its type's index in its own stream; see `JobType`
    treatment: Treatment | None  # what is done with it there, if that depends on the job
    position: int  # the number, from 1, of the latest operation of its type's route; else 0
    waited: int  # at all phases so far
    work: int  # done on it so far, at a speed of 100%; kept only if a formula names it
    rank: int  # orders simultaneous events: by priority, then by entry into the present phase

    def __init__(self, name: str | None, index: int, priority: int, draws: list[int]) -> None:
        self.type = self.came_as = name
        self.type_index = self.entry_type = index
        self.priority = priority  # 0 is the most urgent; it is already shifted for `rank`
        self.draws = draws  # laid out by `DrawLayout`
        self.number = self.arrived = self.rank = 0  # until it arrives in the line
        self.queued = NEVER  # when it joined the queue, while it is in one
        self.started = 0  # not NEVER, which would make its first visit go on with an earlier wait
        self.visit_log: bytearray | None = None
        self.returns: dict[int, int] | None = None  # how often it has come back to each phase
        self.on_leaving: Callable[[], None] | None = None
        self.held = self.claim = self.taken_for = self.family = self.treatment = self.weights = None
        self.position = self.waited = self.work = self.first_channel = 0
        self.size = 1  # in pieces
        self.due = NEVER
        self.order = -1  # its place among the jobs that come from tables of orders
        self.lineage: tuple[str, ...] = ()  # the splits that it came from, which name its draws
        self.age = -1  # if it was cut from another job or changed its type, its age then

    def __repr__(self) -> str:
        return f"<{self.type or 'job'} {self.number}>"

    def begin_visit(self, visit_log: bytearray, entry: int, now: int) -> None:
        """Leaves its last phase, and enters the one that this log belongs to."""
        if self.visit_log is not None:
            self.record_visit(now, MOVED if self.finished == NEVER else DONE)
        if self.started != NEVER:
            self.waiting_since = now
        self.visit_log = visit_log
        self.visit_type = self.type_index
        self.treatment = None
        self.rank = self.priority + entry
        self.entered = now
        self.started = self.finished = NEVER
        self.service = self.step = self.work_done = self.channel = 0

    def age_at(self, now: int) -> int:
        """How long it has been in the line."""
        return now - self.arrived + max(self.age, 0)

    def count_visit(self, phase: int) -> int:
        """Counts a visit to a phase, and returns how many it had made there before."""
        if self.returns is None:
            self.returns = {}
        returns = self.returns[phase] = self.returns.get(phase, -1) + 1
        return returns

    def visit_number(self, phase: int) -> int:
        """Which visit to its present phase this is, from 1."""
        return self.returns.get(phase, 0) + 1 if self.returns else 1

    def twin(self) -> "Job":
        """A job with the same type, draws, size and due date, which has not arrived."""
        other = Job(self.type, self.type_index, self.priority, self.draws.copy())
        other.size = self.size
        other.entry_type = self.entry_type
        other.due = self.due
        other.order = self.order
        other.lineage = self.lineage
        return other

    def stand_in(self, step: int) -> "Job":
        """A job like this one that is at no phase: for a chore at this step, or to be a copy."""
        other = self.twin()
        other.number = self.number
        other.arrived = self.arrived
        other.age = self.age
        other.came_as = self.came_as
        other.position = self.position
        other.returns = self.returns
        other.waited = self.waited
        other.waiting_since = self.arrived
        other.work = self.work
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
        self.came_as = other.came_as
        self.size = other.size
        self.draws = other.draws
        self.lineage = other.lineage
        self.returns = other.returns
        self.family = other.family
        self.held = other.held
        self.weights = other.weights
        self.on_leaving = other.on_leaving

    def copy_times(self, first: Any) -> None:
        """Takes the channel and the times of the first job of its batch."""
        if self.started != first.started:
            self.waited += first.started - self.waiting_since
        self.channel = first.channel
        self.first_channel = first.first_channel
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
                self.first_channel,
                outcome,
                self.visit_type,
            )


Refresh = Callable[[Job, int], None]  # gives the repeat or lot with this number draws of its own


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
