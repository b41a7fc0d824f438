"""Why a channel or a unit is out of use, and what a stop does to the job in hand."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

from simmodels.engine.instant import Environment
from simmodels.engine.job import Job
from simmodels.engine.units.claims import Amounts, Claim
from simmodels.measure.states import OFF, STATES, State
from simmodels.model.clock import NEVER
from simmodels.model.line.gates import Gate

if TYPE_CHECKING:
    from simmodels.engine.channel import Channel


@dataclass(frozen=True, eq=False)
class Cause:
    """A reason to be out of use."""

    owner: object  # who stops it, and restarts it
    state: State = OFF  # what the time counts as
    lets_job_finish: bool = False
    on_pause: Callable[[], None] | None = None  # deals with the job, if that is not just to wait
    part: int = 0  # of the state, as in `Spans`
    lets_job_start: bool = False  # if the job has its channel already
    crew: Amounts = ()  # that its repair needs

    @cached_property
    def order(self) -> tuple[int, int]:
        """A channel with several stops is in the state of the last in this order."""
        return STATES.index(self.state), self.part


class Stoppable(Protocol):
    """A channel, or a unit of a resource."""

    env: Environment
    on_rest: list[Callable[[], None]]  # called when its work may have ended
    repair_claim: Claim | None  # its latest claim on a crew

    @property
    def job(self) -> Job | None:
        """The job on it."""

    @property
    def is_at_work(self) -> bool:
        """Whether it has begun work that it has not finished."""

    def stop(self, cause: Cause) -> None:
        """Takes it out of use until `restart`."""

    def restart(self, cause: Cause) -> None:
        """Ends one cause of a stop."""


def is_time_off(cause: Cause) -> bool:
    """Whether a stop sends a channel home at once. A gate lets the job in hand go through first."""
    return cause.state is OFF and not is_gate(cause)


def is_gate(cause: Cause) -> bool:
    """Whether a stop lasts until the state changes, and not until a time."""
    return isinstance(cause.owner, Gate)


def _restart(channel: "Channel") -> None:
    """The step under way begins again."""
    if channel.task:
        channel.task.work_done = 0


def _requeue(channel: "Channel") -> None:
    """Any channel may resume the job."""
    if job := channel.job:
        channel.drop_job()
        channel.queue.put_first(job)


def _scrap(channel: "Channel") -> None:
    """A job whose work has not begun is not harmed."""
    if channel.job and channel.job.started != NEVER:
        for job in channel.drop_job():
            channel.outlet.scrap(job)


_RULES = {"restart": _restart, "requeue": _requeue, "scrap": _scrap}


def job_rule(word: str, channel: "Channel") -> Callable[[], None] | None:
    """The action that a word of the model file stands for, if it needs one."""
    return partial(_RULES[word], channel) if word in _RULES else None
