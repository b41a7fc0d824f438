"""The clocks of a channel that fails after so much work, or after so many jobs."""

from collections.abc import Callable

import simpy

from simmodels.engine.instant import STOP, Alarm


class Wear:
    """The channel tells it of each stretch of work as that starts, and of any that is cut short."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        # The work that is left once the stretch under way is done; below 0 if it fails before then.
        self.life = 0
        self.worn_out = env.event()
        self.alarm = Alarm(env)

    def after(self, work: int) -> simpy.Event:
        """The event that the channel has done so much more work."""
        self.life = work
        self.worn_out = self.env.event()
        return self.worn_out

    def use(self, work: int) -> None:
        """Counts work that is about to start, and sets the failure if it falls within it."""
        if 0 <= self.life <= work and not self.worn_out.triggered:
            self.alarm.cancel()
            self.alarm = Alarm(self.env, "failure").call(self.worn_out.succeed, self.life, STOP)
        self.life -= work

    def refund(self, work: int) -> None:
        """Uncounts work that an interruption has left undone."""
        self.life += work
        if self.life:  # a failure that is due now still happens
            self.alarm.cancel()


class JobCount:
    """The channel tells it of the jobs that it finishes."""

    def __init__(self, env: simpy.Environment, stop: Callable[[], None]) -> None:
        self.env = env
        self.stop = stop
        self.life = 0
        self.worn_out = env.event()

    def after(self, jobs: int) -> simpy.Event:
        """The event that the channel has finished so many more jobs, and at least one.

        The jobs by which a batch went past the last stop count toward this one.
        """
        self.life += max(jobs, 1)
        self.worn_out = self.env.event()
        self.count(0)
        return self.worn_out

    def count(self, jobs: int) -> None:
        """Stops the channel itself, which would take a job before a process could wake."""
        self.life -= jobs
        if self.life <= 0 and not self.worn_out.triggered:
            self.stop()
            self.worn_out.succeed()
