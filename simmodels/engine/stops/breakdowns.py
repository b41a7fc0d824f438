"""The process of one cause of stops: fail, wait for the crew, be repaired."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import simpy
from simpy.events import ProcessGenerator

from simmodels.engine.instant import RESTART, STOP, Alarm, repair_turn
from simmodels.engine.stops.cause import Cause, Stoppable, job_rule
from simmodels.engine.units.claims import Allocator, Amounts, Claim
from simmodels.measure.records import WITHOUT_CREW
from simmodels.measure.states import DOWN
from simmodels.model.line.breakdowns import Breakdowns

_BEFORE_ALL_JOBS = -(2**40)  # added to the priority of a repair


@dataclass
class Workshop:
    """What the repairs of one channel or unit share."""

    allocator: Allocator
    bay: simpy.Resource | None  # with several causes, it makes their repairs follow one another
    count_failure: Callable[[], None]
    place: int  # among all the channels and units that fail, in the order of the model


class Breakdown:
    """One cause of stops of one channel or unit, with a clock of its own."""

    def __init__(self, target: Any, settings: Breakdowns, crew: Amounts, shop: Workshop) -> None:
        self.env = target.env
        self.target: Stoppable = target
        self.settings = settings
        self.crew = crew
        self.shop = shop
        rule = settings.job
        self.cause = Cause(self, DOWN, rule == "finish", job_rule(rule, target), crew=crew)
        self.no_crew = replace(self.cause, on_pause=None, part=WITHOUT_CREW)
        self.work_ended: simpy.Event | None = None
        self.clock: Wear | JobCount | None = None  # None is the calendar
        if settings.clock == "busy":
            self.clock = Wear(self.env)
            target.wears.append(self.clock)
        elif settings.clock == "jobs":
            self.clock = JobCount(self.env, lambda: target.stop(self.cause))
            target.on_finish.append(self.clock.count)
        if self.cause.lets_job_finish:
            target.on_rest.append(self._see_if_work_ended)

    def run(self, uptimes: Iterator[int], repairs: Iterator[int]) -> ProcessGenerator:
        """Fails and is repaired, over and over."""
        failure = Alarm(self.env, "failure")
        repair = Alarm(self.env, "repair")
        bay = self.shop.bay
        ends_in = repair_turn(self.shop.place) if self.settings.only_lengthens_work else RESTART
        for uptime, repair_time in zip(uptimes, repairs, strict=True):
            yield self.clock.after(uptime) if self.clock else failure.after(uptime, STOP)
            self.target.stop(self.cause)
            self.shop.count_failure()
            if self.cause.lets_job_finish and self.target.is_at_work:
                self.work_ended = self.env.event()
                yield self.work_ended
            if bay:
                turn = bay.request()
                yield turn
            if self.crew:
                yield from self._repair_with_crew(repair_time)
            else:
                yield repair.after(repair_time, ends_in)
            if bay:
                bay.release(turn)
            self.target.restart(self.cause)

    def _see_if_work_ended(self) -> None:
        if self.work_ended and not self.target.is_at_work:
            self.work_ended.succeed()
            self.work_ended = None

    def _repair_with_crew(self, ticks: int) -> ProcessGenerator:
        """If one of the crew stops in the middle, the rest of the repair waits for another."""
        env = self.env
        process = env.active_process
        assert process
        due = 0

        def recall() -> None:
            if due > env.ticks:
                claim.release()
                process.interrupt()

        while True:
            job = self.target.job
            crew = job.held.to_ask_for(self.crew) if job and job.held else self.crew
            claim = Claim(self.shop.allocator, _BEFORE_ALL_JOBS + self.settings.priority)
            claim.on_recall = recall
            self.target.repair_claim = claim
            self.target.stop(self.no_crew)
            yield claim.ask(crew)
            self.target.restart(self.no_crew)
            due = env.ticks + ticks
            try:
                yield Alarm(env, "repair").after(ticks, RESTART)
            except simpy.Interrupt:
                ticks = due - env.ticks
            else:
                claim.release()
                return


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
