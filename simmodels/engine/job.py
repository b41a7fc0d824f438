"""A job on its way through the line."""

from collections.abc import Callable

from simmodels.engine.recorder import pack_visit
from simmodels.measure.records import DONE, MOVED
from simmodels.model.clock import NEVER

RANK_BITS = 44  # a rank is the job's priority, followed by this many bits for its order of entry


class Job:
    """Carries its random draws and the times of its present visit. All times are in ticks."""

    __slots__ = (
        "arrived",
        "channel",
        "draws",
        "entered",
        "finished",
        "number",
        "on_leaving",
        "priority",
        "queued",
        "rank",
        "returns",
        "service",
        "started",
        "type",
        "type_index",
        "visit_log",
        "waiting_since",
        "work_done",
    )

    arrived: int  # in the line
    entered: int  # its present phase
    waiting_since: int  # earlier than that, if a user's process moved it from another queue
    finished: int
    service: int  # the work that this visit takes
    work_done: int  # of that, before the latest interruption
    channel: int  # the number of its channel, or 0
    rank: int  # orders simultaneous events: by priority, then by entry into the present phase

    def __init__(self, name: str | None, index: int, priority: int, draws: list[int]) -> None:
        self.type = name
        self.type_index = index
        self.priority = priority  # 0 is the most urgent; it is already shifted for `rank`
        self.draws = draws  # laid out by `draws.Layout`
        self.number = 0  # until it arrives
        self.queued = NEVER  # when it joined the queue, while it is in one
        self.started = 0  # not NEVER, which would make its first visit go on with an earlier wait
        self.visit_log: bytearray | None = None
        self.returns: dict[int, int] | None = None  # how often it has come back to each phase
        self.on_leaving: Callable[[], None] | None = None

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
        self.service = self.work_done = self.channel = 0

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
