"""Queues whose free channels choose last, when all the jobs of an instant are there."""

from itertools import islice

from simpy.resources.store import StoreGet

from simmodels.engine.instant import Alarm
from simmodels.engine.job import Job
from simmodels.engine.queues.by_type import SkillQueue
from simmodels.engine.queues.preemption import PreemptiveQueue


class DispatchQueue(SkillQueue):
    """Of the orders that are released together, the most urgent starts, and not the first listed.

    A job lines up even if a channel is free, and an alarm later in that instant has the channels
    choose. They wait for it only while there is room, so no job is refused beside a free channel.
    """

    is_due = False  # the alarm is set

    def choose_at(self, alarm: Alarm, turn: int) -> None:
        """Tells it in which turn of an instant its channels choose."""
        self.alarm = alarm
        self.turn = turn

    def about_to_start(self) -> int:
        startable = filter(self._first_free, self.items) if self.get_queue else ()
        return len(list(islice(startable, len(self.get_queue))))

    def offer(self, job: Job) -> bool:
        if len(self.items) < self.places and self._first_free(job):
            self.line_up(job)
        elif not super().offer(job):
            return False
        self._arrange_choice()
        return True

    def take(self) -> Job | None:
        more_may_come = len(self.items) < self.places and self.env.next_tick() == self.env.ticks
        return None if more_may_come else super().take()

    def _do_get(self, event: StoreGet) -> bool:  # type: ignore[override]
        goes_on = super()._do_get(event)
        if len(self.items) < self.places:
            self._arrange_choice()
        return goes_on

    def _arrange_choice(self) -> None:
        if not (self.get_queue and self.items):
            return
        if len(self.items) >= self.places:
            self._choose()
        elif not self.is_due:
            self.is_due = True
            self.alarm.call(self._ring, 0, self.turn)

    def _ring(self) -> None:
        self.is_due = False
        self._choose()

    def _choose(self) -> None:
        for get in list(self.get_queue):
            if not self.items:
                break
            if job := self._next_for(get.proc):
                self._hand_over(get, job)


class PreemptiveDispatchQueue(DispatchQueue, PreemptiveQueue):
    """An urgent job that no free channel has chosen may then take a busy one."""

    def _choose(self) -> None:
        super()._choose()
        self.handed_over = self.env.ticks
        self._review_later()
