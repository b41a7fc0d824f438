"""Puts a setup before a job whose type differs from the last on its channel."""

from collections.abc import Callable

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job


class Changeover:
    """A channel calls it with each job that it takes. Its first job needs no setup."""

    def __init__(self, count_setup: Callable[[], None]) -> None:
        self.count_setup = count_setup

    def __call__(self, channel: Channel, job: Job) -> None:
        setups = channel.routine.setups
        if not setups or channel.set_for is None or channel.set_for == job.type_index:
            channel.set_for = job.type_index
            return

        def done() -> None:
            channel.set_for = job.type_index
            self.count_setup()

        channel.task = job.stand_in(setups[channel.set_for])
        channel.task.held = job.held
        channel.task.on_leaving = done  # a stand-in leaves when its chore is over
