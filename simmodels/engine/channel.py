"""A channel takes a job, works on it, and holds it until the next phase has room."""

from collections import deque
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

import simpy
from simpy.events import ProcessGenerator
from simpy.resources.store import StoreGet

from simmodels.engine.instant import FINISH, Alarm
from simmodels.engine.job import Job
from simmodels.engine.outlet import Outlet
from simmodels.engine.queue import Queue
from simmodels.engine.routine import Routine, Step
from simmodels.engine.state_log import StateLog
from simmodels.engine.stops.breakdowns import Wear
from simmodels.engine.stops.cause import Cause, is_time_off
from simmodels.engine.units.claims import Claim, Pool
from simmodels.engine.units.supply import StepClaim
from simmodels.measure.states import BLOCKED, BUSY, OFF, RESOURCE_WAIT, SETUP
from simmodels.model.clock import NEVER

_ORDER = attrgetter("order")
_LETS_JOB_START = attrgetter("lets_job_start")
_LETS_JOB_FINISH = attrgetter("lets_job_finish")


class Channel:
    """One machine, clerk or bed, as a SimPy process."""

    def __init__(
        self, queue: Queue, routine: Routine, outlet: Outlet, numbers: Iterator[int]
    ) -> None:
        """`numbers` repeats its own number. Unlimited channels get a new one for each job."""
        self.env = queue.env
        self.queue = queue
        self.routine = routine
        self.outlet = outlet
        self.numbers = numbers
        self.log = StateLog(queue.log)

        self.job: Job | None = None
        self.companions: deque[Job] = deque()  # the rest of its batch
        self.task: Job | None = None  # the job, or a stand-in for it during a setup or cleanup
        self.cleanup: Job | None = None  # the task that follows when the job has left
        self.set_for: int | None = None  # the type of its last job, where that matters
        self.due = NEVER  # when its step ends, or ended; until that is known, the far NEVER
        self.request: Any = None  # its latest get, put, or claim on units
        self.blocked_by: Job | None = None  # the finished job that it cannot get rid of
        self.stops: dict[Cause, None] = {}  # in the order in which they began
        self.repair_claim: Claim | None = None

        # Other parts attach themselves here.
        self.on_free: list[Callable[[], None]] = []  # called before it would take a job
        self.on_hold: list[Callable[[Channel, Job], None]] = []
        self.on_finish: list[Callable[[int], None]] = []  # with the number of jobs
        self.on_rest: list[Callable[[], None]] = []
        self.on_restart: list[Callable[[], None]] = []  # called if it restarts with a job
        self.wears: list[Wear] = []

        self.alarm = Alarm(self.env)
        self.restarted = self.env.event()
        self.is_interrupted = False
        self.process = self.env.start(self.run())

    def run(self) -> ProcessGenerator:
        """Take a job, work on it, hand it on. Whatever stops the work is an Interrupt."""
        queue = self.queue
        steps = self.routine.steps
        outlet = self.outlet
        log = self.log
        while True:
            try:
                # Take a job. With none to take, the channel is starved.
                if self.on_free and self.task is None:
                    for action in self.on_free:
                        action()
                if self.task is None and not self.stops:
                    job = queue.take()
                    if job is None:
                        self.request = queue.get()
                        job = yield self.request
                    self.hold(job)
                task = self.task
                if task is None or (self.stops and self._must_pause(task)):
                    yield self._rest()
                    continue

                # Do its next step, with the units that it takes and needs.
                step = steps[task.step]
                if step.asks:
                    yield self._claim_units(task, step)
                yield self._start_work(task, step)
            except simpy.Interrupt:
                # `suspend_work` has noted the work done. The channel holds the same job after a
                # stop, a more urgent one after preemption, and none if the job lost patience.
                self.is_interrupted = False
                continue
            task.finished = self.due
            log.end(self.due)
            if step.end:
                yield from step.end(self, task)
                if not step.is_last:  # another step follows, or this was a setup or a cleanup
                    continue

            # Hand it on. With no room for it, the channel is blocked, which nothing interrupts.
            # A batch or a split leaves as several pieces, one after the other.
            for job in outlet.pieces(self, task) if outlet.pieces else (task,):
                if outlet.turn:
                    yield self.alarm.after(0, outlet.turn + task.rank)
                onward: Any = outlet.only or outlet.choose(job)
                if not onward.offer(job):
                    self.block(job)
                    self.request = onward.put(job)
                    outlet.on_blocked()
                    yield self.request
                    self.unblock()
            self.job = None
            self.task = self.cleanup
            self.due = NEVER

    def hold(self, job: Job) -> None:
        """Makes the job this channel's own."""
        self.job = self.task = job
        job.channel = self.log.channel = next(self.numbers)
        if self.on_hold:
            for action in self.on_hold:
                action(self, job)

    def block(self, job: Job) -> None:
        """Notes that a finished job waits on it for room. After its shift, that time is off."""
        self.blocked_by = job
        state = OFF if self.stops and any(map(is_time_off, self.stops)) else BLOCKED
        if state is not self.log.state:
            self.log.begin(state, job, self.env.ticks)

    def unblock(self) -> None:
        """Notes that the job has found room."""
        self.blocked_by = None
        self.log.end(self.env.ticks)

    def _claim_units(self, task: Job, step: Step) -> Claim:
        assert step.supply
        if task.claim is None:  # before unlimited channels, the job has got them in the queue
            self._log_why_idle()
            companions = self.companions if task is self.job else ()
            claim = task.claim = StepClaim(step.supply, task, companions)
            claim.on_wait = self._note_wait
            claim.begin()
        task.claim.on_recall = self._recall
        self.request = task.claim
        return task.claim

    def _note_wait(self, pool: Pool) -> None:
        if self.log.state is RESOURCE_WAIT:
            self.log.turn_to(pool.number, self.env.ticks)

    def _start_work(self, task: Job, step: Step) -> Alarm:
        """Starts or resumes a step, and returns the alarm for its end."""
        now = self.env.ticks
        self.log.begin(step.state, task, now, task.step)
        if task.started == NEVER:
            task.started = now
            task.first_channel = task.channel
            if now > task.waiting_since:
                task.waited += now - task.waiting_since
        service = task.draws[step.slot]
        if service < 0:  # a formula or a rule gives it, now that the work starts
            service = step.settle(task)
        if self.companions and self.routine.mixes_times and task is self.job:
            service = task.draws[step.slot] = step.time_of_batch((task, *self.companions))
        task.service = service
        remaining = service - task.work_done if task.work_done else service
        self.due = now + remaining
        if self.wears and step.state is BUSY:
            for wear in self.wears:
                wear.use(remaining)
        return self.alarm.after(remaining, FINISH + task.rank)

    def _rest(self) -> simpy.Event:
        """The event that a stop ends. Some stops first do something to the job."""
        # If several stops find the job here, breakdowns act on it before shifts.
        for cause in sorted(self.stops, key=_ORDER):
            if cause.on_pause:
                cause.on_pause()
        for action in self.on_rest:
            action()
        self._log_why_idle()
        return self.restarted

    # Other processes act on a channel through what follows.

    @property
    def has_work_left(self) -> bool:
        """A step that is due to end at this instant is as good as done."""
        return self.task is not None and self.due > self.env.ticks

    @property
    def is_at_work(self) -> bool:
        """Whether it has begun a job or a chore, and not finished it."""
        return bool(self.task and self.task.started != NEVER and self.task.finished == NEVER)

    @property
    def is_working(self) -> bool:
        """Whether a step is running at this moment."""
        return self.log.state in (BUSY, SETUP)

    @property
    def is_finishing(self) -> bool:
        """Whether its step runs, or has ended and the job is about to move."""
        return self.task is not None and self.due != NEVER

    @property
    def last_stop(self) -> Cause:
        """Of the causes that stop it, the one whose state it is in."""
        return max(self.stops, key=_ORDER)

    def stop(self, cause: Cause) -> None:
        """Takes the channel out of use until `restart`. A job under way waits on it meanwhile."""
        self.stops[cause] = None
        if isinstance(self.request, StoreGet) and not self.request.triggered:
            self.request.cancel()  # at once, or a job could be handed over before the interrupt
            self.request = None
            self._send_interrupt()
        elif self.task and self.has_work_left and self._must_pause(self.task):
            self.suspend_work()
        self._log_why_idle()

    def restart(self, cause: Cause) -> None:
        """Ends one cause of a stop."""
        self.stops.pop(cause, None)
        self._log_why_idle()
        if self.restarted.callbacks:
            self.restarted.succeed()
            self.restarted = self.env.event()
        for action in self.on_restart if self.job else ():
            action()

    def suspend_work(self) -> None:
        """Stops the step under way at once, and gives back the units that it needed."""
        task = self.task
        assert task
        now = self.env.ticks
        if self.is_working:
            task.work_done += now - self.log.since
            self.alarm = Alarm(self.env)
            for wear in self.wears if self.log.state is BUSY else ():
                wear.refund(self.due - now)
        if task.claim:
            task.claim.release()
            task.claim = None
        self.due = NEVER
        self.log.end(now)
        self._send_interrupt()

    def drop_job(self) -> list[Job]:
        """Lets go of a job whose work is suspended, and returns it with the rest of its batch."""
        assert self.job
        self.update_companions()
        jobs = [self.job, *self.companions]
        self.companions.clear()
        self.job = self.task = None
        return jobs

    def update_companions(self) -> None:
        """The jobs of a batch have the times of its first."""
        for companion in self.companions:
            companion.copy_times(self.job)

    def _recall(self) -> None:
        if self.has_work_left:
            self.suspend_work()

    def _send_interrupt(self) -> None:
        if not self.is_interrupted:  # a second one would find the process somewhere else
            self.is_interrupted = True
            self.process.interrupt()

    def _must_pause(self, task: Job) -> bool:
        """The work begins or goes on only if every cause of a stop lets it."""
        lets_it = _LETS_JOB_START if task.started == NEVER else _LETS_JOB_FINISH
        return not all(map(lets_it, self.stops))

    def _log_why_idle(self) -> None:
        """Notes why the channel does not work, unless it does."""
        if self.log.state in (BUSY, SETUP):
            return
        now = self.env.ticks
        if self.blocked_by:
            self.block(self.blocked_by)
        elif self.stops:
            cause = self.last_stop
            self.log.begin(cause.state, self.job, now, cause.part)
        elif self.has_work_left:
            claim = self.task and self.task.claim
            part = claim.awaited.number if claim and claim.amounts else 0
            self.log.begin(RESOURCE_WAIT, self.task, now, part)
        else:
            self.log.end(now)
