"""Puts a setup before a job whose type, or whose operation, differs from its channel's last."""

from collections.abc import Callable

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job
from simmodels.model.line.phase import Phase
from simmodels.model.line.treatments import Treatment


class Changeover:
    """One channel calls it with each job that it takes. Its first job needs no setup."""

    def __init__(self, phase: Phase, count_setup: Callable[[], None]) -> None:
        self.phase = phase
        self.count_setup = count_setup
        self.operation: Treatment | None = None  # that of the last job, if it had its own setup

    def __call__(self, channel: Channel, job: Job) -> None:
        operation = job.treatment if job.treatment and job.treatment.setup else None
        before = channel.set_for

        def note() -> None:
            channel.set_for = job.type_index
            self.operation = operation

        def done() -> None:
            note()
            self.count_setup()

        is_same = before == job.type_index and operation in (None, self.operation)
        step = None if before is None or is_same else channel.routine.setup_after(before)
        if step is None or self._is_needless(channel, job, step):
            note()
            return
        channel.task = job.stand_in(step)
        channel.task.treatment = job.treatment
        channel.task.held = job.held
        channel.task.on_leaving = done  # a stand-in leaves when its chore is over

    def _is_needless(self, channel: Channel, job: Job, step: int) -> bool:
        """Among operations with setups, one that takes no time does not wait for a setter."""
        setup = self.phase.setup
        if not (setup and self.phase.setup_times) or setup.takes or setup.gives:
            return False
        return job.draws[channel.routine.steps[step].slot] == 0
