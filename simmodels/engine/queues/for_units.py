"""The queue before unlimited channels, where jobs wait for what they take and need."""

from collections import deque
from collections.abc import Callable
from functools import partial

from simpy.resources.store import StoreGet, StorePut

from simmodels.engine.job import Job
from simmodels.engine.queue import Queue
from simmodels.engine.units.supply import StepClaim, Supply


class UnitQueue(Queue):
    """Each waiting job has a claim, and gets a channel when that is granted."""

    def wait_for(self, supply: Supply, open_channel: Callable[[], object], loses: bool) -> None:
        """Tells it what the first step asks for, and whether a job that finds it full is lost."""
        self.supply = supply
        self.open_channel = open_channel
        self.loses = loses
        self.granted: deque[Job] = deque()  # on their way to a channel that is being opened
        if not self.places:
            self.put = partial(self._put_with_claim, self.put)

    def offer(self, job: Job) -> bool:
        is_now_or_never = self.loses or (job.number and job.visit_log is None)
        if is_now_or_never and len(self.items) >= self.places:
            self.supply.allocator.grant()  # units that were freed at this instant may make room
            if not self.places:
                return self._let_in_if_all_is_free(job)
        return len(self.items) < self.places and self.reenter(job)

    def reenter(self, job: Job) -> bool:
        self.line_up(job)
        return True

    def line_up(self, job: Job) -> None:
        super().line_up(job)
        self._claim(job, self._leave_queue)

    def take(self) -> Job | None:
        return self.granted.popleft() if self.granted else None

    def remove(self, job: Job) -> Job:
        super().remove(job)
        self._withdraw(job)
        return job

    def _do_get(self, event: StoreGet) -> None:
        if self.granted:
            event.succeed(self.take())

    def _claim(self, job: Job, on_granted: Callable[[Job], None]) -> None:
        claim = job.claim = StepClaim(self.supply, job)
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

    def _let_in_if_all_is_free(self, job: Job) -> bool:
        if not self.supply.fits(job):
            return False
        self._claim(job, lambda job: self._start(self.admit(job)))
        self.supply.allocator.grant()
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

        if not request.triggered:
            self._claim(job, enter)
        return request
