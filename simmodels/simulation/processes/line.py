"""Assembles one replication of a model from its processes."""

from collections.abc import Iterator
from functools import partial
from itertools import count

import simpy

from simmodels.model.clock import NEVER
from simmodels.simulation.plan import Plan
from simmodels.simulation.processes.channel import Channel, DelayChannel, Destination
from simmodels.simulation.processes.doors import Doors, SaturatedSource, Source
from simmodels.simulation.processes.queue import DelayQueue, Queue
from simmodels.simulation.processes.recorder import Recorder, pack_job, pack_visit
from simmodels.simulation.records import Block


class Line:
    def __init__(self, env: simpy.Environment, plan: Plan, replication: int) -> None:
        model = plan.model
        self.env = env
        self.recorder = Recorder(replication, len(model.phases))
        self.doors = Doors(env, plan, self.recorder)
        ranks = count()
        self.queues = [
            (DelayQueue if phase.is_delay else Queue)(env, model.places(k), ranks)
            for k, phase in enumerate(model.phases)
        ]
        self.onward: list[Destination] = [*self.queues[1:], self.doors]
        self.channels: list[list[Channel]] = [[] for _ in model.phases]
        for k, queue in enumerate(self.queues):
            if isinstance(queue, DelayQueue):
                queue.open_channel = partial(self._open_delay_channel, k, count(1))
            else:
                for _ in range(int(model.phases[k].channels)):
                    self._open_channel(k, Channel)
        source = SaturatedSource if model.arrivals.saturated else Source
        env.process(source(plan, replication, self.doors, self.queues[0]).run())

    def _open_channel(self, k: int, kind: type[Channel]) -> Channel:
        number = len(self.channels[k]) + 1
        channel = kind(self.env, number, k, self.queues[k], self.onward[k], self.recorder)
        self.channels[k].append(channel)
        self.env.process(channel.run())
        return channel

    def _open_delay_channel(self, k: int, numbers: Iterator[int]) -> None:
        channel = self._open_channel(k, DelayChannel)
        assert isinstance(channel, DelayChannel)
        channel.numbers = numbers

    def cut(self, is_last: bool) -> Block:
        """The records up to now, with the stays that are still going on."""
        recorder = self.recorder
        for queue, channels, visits in zip(
            self.queues, self.channels, recorder.visits, strict=True
        ):
            for job in queue.items:
                visits += pack_visit(job.number, 0, job.entered, NEVER, NEVER, NEVER)
                recorder.jobs += pack_job(job.arrived, NEVER, False)
            for channel in channels:
                if channel.job:
                    visits += channel.visit(channel.job, left=NEVER)
                    recorder.jobs += pack_job(channel.job.arrived, NEVER, False)
        return recorder.cut(int(self.env.now), is_last)
