"""What a stop can do to the job on a channel, other than have it wait and resume."""

from collections.abc import Callable
from functools import partial
from typing import Any

from simmodels.model.clock import NEVER


def _restart(channel: Any) -> None:
    """The step under way begins again."""
    if channel.task:
        channel.task.work_done = 0


def _requeue(channel: Any) -> None:
    """Any channel may resume the job."""
    if job := channel.job:
        channel.drop_job()
        channel.queue.put_first(job)


def _scrap(channel: Any) -> None:
    """A job whose work has not begun is not harmed."""
    if channel.job and channel.job.started != NEVER:
        for job in channel.drop_job():
            channel.outlet.scrap(job)


_RULES = {"restart": _restart, "requeue": _requeue, "scrap": _scrap}


def job_rule(word: str, channel: Any) -> Callable[[], None] | None:
    """The action that a word of the model file stands for, if it needs one."""
    return partial(_RULES[word], channel) if word in _RULES else None
