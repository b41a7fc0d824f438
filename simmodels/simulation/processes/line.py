"""Assembles one replication from processes and parts. A phase gets only the parts it uses."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import simpy

from simmodels.model.clock import NEVER
from simmodels.model.network import network
from simmodels.model.phase import Phase
from simmodels.simulation.plan import SERIES, Plan
from simmodels.simulation.processes import interruptible, sources, stoppages
from simmodels.simulation.processes.chances import Layout, Revisits, Slot
from simmodels.simulation.processes.channel import Channel, DelayChannel, Destination
from simmodels.simulation.processes.deadlock import DeadlockWatch
from simmodels.simulation.processes.doors import Doors
from simmodels.simulation.processes.equipment import Equipment
from simmodels.simulation.processes.events import late
from simmodels.simulation.processes.interruptible import (
    InterruptibleChannel,
    InterruptibleDelayChannel,
)
from simmodels.simulation.processes.orders import Lineup, job_lineup
from simmodels.simulation.processes.patience import Patience
from simmodels.simulation.processes.preemption import PreemptiveQueue
from simmodels.simulation.processes.queue import DelayQueue, FittedQueue, Queue
from simmodels.simulation.processes.recorder import Recorder, pack_job, pack_visit
from simmodels.simulation.processes.routing import Router
from simmodels.simulation.records import Block


class Line:
    def __init__(self, env: simpy.Environment, plan: Plan, replication: int) -> None:
        model = plan.model
        self.env, self.plan, self.replication = env, plan, replication
        self.replication_shown = replication % SERIES + 1
        self.net, self.layout = network(model), Layout(plan)
        self.recorder = Recorder(replication, [p.is_interruptible for p in model.phases])
        self.doors = Doors(env, plan, self.recorder)
        self.equipment = Equipment(env, model.resources)
        self.watch = DeadlockWatch(self) if self.net.revisited else None
        priorities = sorted({source.priority for source in model.arrivals})
        self.levels = [priorities.index(source.priority) for source in model.arrivals]
        self.ranks = count()
        self.queues = [self._queue(k, phase) for k, phase in enumerate(model.phases)]
        self.patience: dict[int, Patience] = {}
        self.channels: list[list[Any]] = [[] for _ in model.phases]
        self._routers: dict[tuple[int, int | None], Router] = {}
        for k, phase in enumerate(model.phases):
            self._fit_queue(k, phase)
            self._open_channels(k, phase)
        for job_type, arrivals in enumerate(model.arrivals):
            kind = sources.ClosedSource if arrivals.population else sources.Source
            kind = sources.SaturatedSource if arrivals.saturated else kind
            env.process(kind(job_type, self.layout, replication, self.doors, self.queues).run())

    def _queue(self, k: int, phase: Phase) -> Queue:
        places = self.plan.model.places(k)
        if not (phase.is_delay or phase.features or any(self.levels) or not self.net.is_straight):
            return Queue(self.env, places, self.ranks)
        kind = DelayQueue if phase.is_delay else PreemptiveQueue if phase.preempt else FittedQueue
        return kind(self.env, places, self.ranks, self.levels)

    def _fit_queue(self, k: int, phase: Phase) -> None:
        queue, places = self.queues[k], self.layout.places
        if not isinstance(queue, FittedQueue):
            return
        if any(self.levels) or phase.discipline != "fifo" or phase.has_patience or phase.preempt:
            queue.items = job_lineup(phase.discipline, places.get(Slot("order", k), k))
        queue.put_queue = Lineup(lambda alarm: (alarm.channel < 0, self.levels[alarm.item.type]))
        if phase.pick == "first":
            queue.get_queue = Lineup(lambda alarm: (alarm.channel,))
        if k in self.net.revisited:
            queue.on_entry.append(Revisits(self.layout, self.replication, k))
        if phase.is_interruptible:
            queue.on_entry.append(interruptible.prepare)
        if phase.has_patience:
            priority = late(self.net.downstream_first.index(k), patience=True)
            self.patience[k] = Patience(self, k, places[Slot("patience", k)], priority)
            queue.on_entry.append(self.patience[k])

    def _open_channels(self, k: int, phase: Phase) -> None:
        queue, channels = self.queues[k], self.channels[k]
        if isinstance(queue, DelayQueue):
            queue.open_channel = partial(self._open_channel, k, phase, count(1))
            return
        if phase.shifts:  # started first, so that no channel begins on duty by mistake
            self.env.process(stoppages.work_shifts(self.plan, phase.shifts, channels))
        for _ in range(int(phase.channels)):
            self._open_channel(k, phase)
        if isinstance(queue, PreemptiveQueue):
            queue.fit(channels, restarts=phase.preempt == "restart")

    def _open_channel(self, k: int, phase: Phase, numbers: Iterator[int] | None = None) -> None:
        kinds = (
            (InterruptibleChannel, InterruptibleDelayChannel)
            if phase.is_interruptible
            else (Channel, DelayChannel)
        )
        index = len(self.channels[k])
        place = self.layout.places.get(Slot("service", k, index), k)
        onward = self._onward(k, index if phase.by_channel else None)
        channel = kinds[phase.is_delay](index + 1, k, place, self.queues[k], onward, self.recorder)
        if numbers and isinstance(channel, DelayChannel):
            channel.numbers = numbers
        if isinstance(channel, InterruptibleChannel):
            finishes_late = bool(phase.shifts and phase.shifts.at_end == "finish")
            channel.fit(self.recorder.spans[k], self.equipment, phase.needs, finishes_late)
            if phase.breakdowns:
                self.env.process(stoppages.break_down(self.plan, self.replication, phase, channel))
        self.channels[k].append(channel)
        self.env.process(channel.run())

    def _onward(self, k: int, channel: int | None) -> Destination:
        phases = self.plan.model.phases
        if self.net.is_straight and k + 1 == len(phases):
            return self.doors
        if (
            self.net.is_straight
            and phases[k + 1].when_full == "block"
            and not phases[k + 1].preempt
        ):
            return self.queues[k + 1]
        if (k, channel) not in self._routers:
            self._routers[k, channel] = Router(self, k, channel)
        return self._routers[k, channel]

    def present(self, k: int) -> int:
        return len(self.queues[k].items) + sum(1 for channel in self.channels[k] if channel.job)

    def cut(self, is_last: bool) -> Block:
        """The records up to now, with the stays that are still going on."""
        recorder = self.recorder
        for k, queue in enumerate(self.queues):
            spans = recorder.spans.get(k)
            inside = [
                *queue.items,
                *(w.item for w in queue.put_queue if (w.phase, w.channel) == (None, 0)),
            ]
            for job in queue.items:
                started = NEVER if spans is None else job.started
                recorder.visits[k] += pack_visit(
                    job.number, 0, job.entered, started, NEVER, NEVER, job.type, 0
                )
                if spans is not None:
                    spans += interruptible.queue_span(job, NEVER)
            for channel in self.channels[k]:
                if channel.job:
                    inside.append(channel.job)
                    recorder.visits[k] += channel.visit(channel.job, left=NEVER)
                if spans is not None:
                    spans += channel.open_span(NEVER)
            for job in inside:
                recorder.jobs += pack_job(job.arrived, NEVER, False, job.type)
        return recorder.cut(int(self.env.now), is_last)
