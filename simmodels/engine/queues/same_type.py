"""A queue that saves changeovers."""

import simpy

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job
from simmodels.engine.queue import Queue
from simmodels.engine.queues.lineup import TypedLineup


class SameTypeQueue(Queue):
    """Within a priority, a channel prefers jobs of its present type, and a job such a channel."""

    items: TypedLineup

    def watch(self, channels: list[Channel]) -> None:
        """Tells it of its phase's channels."""
        self.channels = {channel.process: channel for channel in channels}

    def _type_of(self, process: simpy.Process | None) -> int | None:
        return self.channels[process].set_for if process in self.channels else None

    def offer(self, job: Job) -> bool:
        for get in self.get_queue:
            if self._type_of(get.proc) == job.type_index:
                self.get_queue.remove(get)
                get.succeed(self.admit(job))
                return True
        return super().offer(job)

    def take(self) -> Job | None:
        wanted = self._type_of(self.env.active_process)
        if self.items:
            alike = self.items.by_type.get(wanted)
            if alike and alike[0].priority == self.items[0].priority:
                return self.free_place(self.items.take_out(alike[0]))
        elif self.put_queue:
            most_urgent = self.put_queue[0].item.priority
            for put in self.put_queue:
                if put.item.type_index == wanted and put.item.priority == most_urgent:
                    self.put_queue.remove(put)
                    return self.admit(put.succeed().item)
        return super().take()
