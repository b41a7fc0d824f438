"""The queue before unlimited channels, where jobs wait for what they take and need."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from simpy.resources.store import StoreGet, StorePut

from simmodels.engine.job import Job
from simmodels.engine.queue import Queue
from simmodels.engine.routine import Step
from simmodels.engine.units.supply import StepClaim, Supply


class UnitQueue(Queue):
    """Each waiting job has a claim, and gets a channel when that is granted."""

    def wait_for(
        self,
        first_supply: Callable[[Job], Supply | None],
        steps: Sequence[Step],
        open_channel: Callable[[], object],
        loses: bool,
    ) -> None:
        """Tells it what jobs ask for, and whether a job that finds it full is lost."""
        self.first_supply = first_supply
        self.steps = steps
        self.open_channel = open_channel
        self.loses = loses
        self.granted: deque[Job] = deque()  # on their way to a channel that is being opened
        if not self.places:
            self.put = partial(self._put_with_claim, self.put)

    def offer(self, job: Job) -> bool:
        if job.claim and job.claim.amounts:  # SimPy tries a waiting put again with each new one
            return False
        is_now_or_never = self.loses or (job.number and job.visit_log is None)
        if len(self.items) >= self.places:
            supply = self.first_supply(job)
            if not (supply and (supply.takes or supply.needs)):  # so it needs no place
                self._start(self.admit(job))
                return True
            if is_now_or_never:
                supply.allocator.grant()  # units that were freed at this instant may make room
                if not self.places:
                    return self._let_in_if_all_is_free(job, supply)
        return len(self.items) < self.places and self.reenter(job)

    def reenter(self, job: Job) -> bool:
        self.line_up(job)
        return True

    def line_up(self, job: Job) -> None:
        super().line_up(job)
        step = self.steps[job.step]
        if step.supply and step.asks:
            self._claim(job, step.supply, self._leave_queue)
        else:
            self._leave_queue(job)

    def take(self) -> Job | None:
        return self.granted.popleft() if self.granted else None

    def remove(self, job: Job) -> Job:
        super().remove(job)
        self._withdraw(job)
        return job

    def _do_get(self, event: StoreGet) -> None:
        if self.granted:
            event.succeed(self.take())

    def _claim(self, job: Job, supply: Supply, on_granted: Callable[[Job], None]) -> None:
        claim = job.claim = StepClaim(supply, job)
        claim.on_granted = on_granted
        claim.begin()

    def _withdraw(self, job: Job) -> None:
        if job.claim:
            job.claim.release()
        job.claim = None

    def _leave_queue(self, job: Job) -> None:
        self.items.remove(job)
        self._start(job)
        self.free_place(job)

    def _start(self, job: Job) -> None:
        if self.get_queue:
            self.get_queue.popleft().succeed(job)
        else:
            self.granted.append(job)
            self.open_channel()

    # With no places, a job must have its units before it enters.

    def _let_in_if_all_is_free(self, job: Job, supply: Supply) -> bool:
        if not supply.fits(job):
            return False
        self._claim(job, supply, lambda job: self._start(self.admit(job)))
        supply.allocator.grant()
        assert job.claim
        if not job.claim.triggered:  # an earlier claim holds it back
            self._withdraw(job)
        return job.claim is not None

    def _put_with_claim(self, put: Callable[[Job], StorePut], job: Job) -> StorePut:
        request = put(job)

        def enter(job: Job) -> None:
            if request not in self.put_queue:  # a user's process has cancelled it
                self._withdraw(job)
                return
            self.put_queue.remove(request)
            request.succeed()
            self._start(self.admit(job))

        if not request.triggered and (supply := self.first_supply(job)):
            self._claim(job, supply, enter)
        return request
