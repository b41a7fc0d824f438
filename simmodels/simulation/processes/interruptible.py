"""A channel whose work can be interrupted and later go on.

Failures, the end of a shift and preemption all come down to `interrupt`. The job then keeps the
channel, or, if it was preempted, goes back to the queue.
"""

from collections.abc import Callable
from typing import Any

from simpy.events import ProcessGenerator

from simmodels.model.clock import NEVER
from simmodels.simulation.processes.channel import Channel, DelayChannel
from simmodels.simulation.processes.equipment import Claim, Equipment
from simmodels.simulation.processes.events import FINISH, STOP, Alarm, Timer
from simmodels.simulation.processes.job import Job
from simmodels.simulation.processes.recorder import pack_span
from simmodels.simulation.records import State

_BUSY = State.BUSY  # looking a member up is slow, and this one is needed for every job


def prepare(job: Job) -> None:
    """As a job enters the phase."""
    job.queued, job.started, job.remaining = job.entered, NEVER, None


class InterruptibleChannel(Channel):
    def fit(
        self, spans: bytearray, equipment: Equipment, needs: dict[str, int], finishes_late: bool
    ) -> None:
        """`finishes_late`: a job under way is finished although the shift is over."""
        self.spans, self.equipment, self.needs = spans, equipment, needs
        self.finishes_late = finishes_late
        self.stops: set[State] = set()  # why it takes no job
        self.timer: Timer | None = None  # runs while it works
        self.claim: Claim | None = None
        self.is_free = False  # its process waits for a job
        self.life = NEVER  # working time until it fails
        self.on_worn_out: Callable[[], Any] | None = None
        self.wear: Timer | None = None
        self.on_resume: Callable[[], None] | None = None
        self.span: tuple[State, Job | None, int] | None = None

    def run(self) -> ProcessGenerator:
        while True:
            job = (None if self.stops else self.queue.take()) or (yield self._wait_for_job())
            self.is_free = False
            # Preemption may swap the job, and one that waits for a resource may lose patience.
            if job := (yield self.work(job)):
                if blocked := self.onward.receive(job, self.alarm):
                    yield blocked
                self.visits += self.visit(job, left=self.env._now)
            self.job = None
            if self.stops or self.span:
                self.note_state()

    def _wait_for_job(self) -> Alarm:
        self.is_free = True
        return self.alarm.when_woken() if self.stops else self.queue.wait_for_job(self.alarm)

    def work(self, job: Job) -> Alarm:
        if job.queued < self.env._now:
            self.spans += queue_span(job, self.env._now)
        self.job, self.entered, self.service = job, job.entered, job.draws[self.place]
        self.started, self.finished = job.started, NEVER
        if job.remaining is None:
            job.remaining = self.service
        if self.stops or self.needs:
            self._go_on()
        else:
            self._begin()
        return self.alarm.when_woken()

    @property
    def has_work_left(self) -> bool:
        """A job that is due to finish at this instant is as good as finished."""
        due = self.timer and self.timer.due == self.env._now
        return self.job is not None and self.finished == NEVER and not due

    @property
    def _is_halted(self) -> bool:
        overtime = self.finishes_late and self.started < NEVER
        return State.DOWN in self.stops or (State.OFF in self.stops and not overtime)

    def _go_on(self) -> None:
        unfinished = self.job and self.finished == NEVER
        if not unfinished or self.timer or self.claim or (self.stops and self._is_halted):
            self.note_state()
        elif self.needs:
            self.claim = self.equipment.claim(self.needs, self._begin)
            self.note_state()
        else:
            self._begin()

    def _begin(self) -> None:
        job = self.job
        assert job and job.remaining is not None
        if job.started == NEVER:
            self.started = job.started = self.env._now
        self.timer = Timer(self.env, job.remaining, FINISH + job.rank, self._finish, job)
        if self.on_worn_out and not self.wear and self.life <= job.remaining:
            self.wear = Timer(self.env, self.life, STOP, self.on_worn_out, "failure")
        self.note_state()

    def renew(self, life: int) -> None:
        """After a repair."""
        self._count_work()  # a job that finishes at this instant wore out the old life
        self.life, self.wear = life, None

    def _count_work(self) -> None:
        if self.timer and self.job and self.job.remaining is not None:
            left = self.timer.due - self.env._now
            self.life -= self.job.remaining - left
            self.job.remaining = left

    def _finish(self) -> None:
        self.finished = self.env._now
        if not self.on_worn_out:
            self.timer = None  # there is no wear to count
        self.interrupt()
        self.alarm.ring(self.job)

    def interrupt(self) -> None:
        """Stops the work, if any, and gives back the resources."""
        if self.timer:
            self._count_work()
            self.timer.cancel()
        if self.wear and self.life:  # a failure that is due now still happens
            self.wear.cancel()
            self.wear = None
        if self.claim:
            self.equipment.give_back(self.claim)
        self.timer = self.claim = None
        self.note_state()

    def stop(self, cause: State) -> None:
        if self.is_free and not self.stops:
            self.queue.get_queue.remove(self.alarm)
        self.stops.add(cause)
        if self.has_work_left and self._is_halted:
            self.interrupt()
        self.note_state()

    def restart(self, cause: State) -> None:
        self.stops.remove(cause)
        self._go_on()
        if self.is_free and not self.stops:
            if job := self.queue.take():
                self.alarm.succeed(job)
            else:
                self.queue.wait_for_job(self.alarm)
        elif self.on_resume:
            self.on_resume()

    def drop(self) -> None:
        """Lets go of a job that has not started."""
        self.interrupt()
        self.job = None
        self.alarm.succeed(None)

    def _state(self) -> State | None:
        """None if it is blocked or starved, which the visits tell."""
        if self.timer:
            return _BUSY
        if self.job and self.finished < NEVER:
            return None
        if self.stops:
            return max(self.stops)  # off before down
        return State.RESOURCE_WAIT if self.job else None

    def state(self) -> str:
        state = self._state()
        return super().state() if state is None else state.name.lower()

    def note_state(self) -> None:
        """Ends the span under way, and begins the next."""
        now, state = self.env._now, _BUSY if self.timer else self._state()
        if self.span and self.span[2] < now:
            self.spans += self.open_span(now)
        self.span = None if state is None else (state, self.job, now)

    def open_span(self, end: int) -> bytes:
        if self.span is None:
            return b""
        state, job, begin = self.span  # a saturated source numbers a job after it is taken
        number, job_type = (job.number, job.type) if job else (0, -1)
        return pack_span(state, self.number, number, begin, end, job_type)


class InterruptibleDelayChannel(DelayChannel, InterruptibleChannel):
    """One of unlimited channels that need a resource."""


def queue_span(job: Job, end: int) -> bytes:
    return pack_span(State.QUEUE, 0, job.number, job.queued, end, job.type)
