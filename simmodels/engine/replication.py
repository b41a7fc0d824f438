"""Puts one replication together. A phase gets only the parts that it uses."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, repeat

from simmodels.engine import instant, stoppages
from simmodels.engine.boundary import Boundary
from simmodels.engine.channel import Channel
from simmodels.engine.draws import JobStream, Layout, Redraw, channel_draws
from simmodels.engine.environment import Environment
from simmodels.engine.job import Job
from simmodels.engine.lineup import Lineup
from simmodels.engine.outlet import Destination, Headcount, NeverBlocks, Outlet, Router
from simmodels.engine.own_processes import Line
from simmodels.engine.patience import Patience
from simmodels.engine.phase import RunningPhase
from simmodels.engine.pools import Pool
from simmodels.engine.preemption import PreemptiveQueue
from simmodels.engine.queue import Queue, SortedRequests
from simmodels.engine.recorder import Recorder
from simmodels.engine.sources import bring_jobs
from simmodels.engine.waits import WaitGraph
from simmodels.measure.records import Block
from simmodels.model.clock import NEVER
from simmodels.model.flow.network import network
from simmodels.model.line.disciplines import DISCIPLINES
from simmodels.model.line.references import EXIT
from simmodels.workload.plan import SERIES, Plan


class Replication:
    """All the processes and parts of one run of the line."""

    def __init__(self, env: Environment, plan: Plan, number: int) -> None:
        model = plan.model
        self.env = env
        self.plan = plan
        self.number = number
        self.network = network(model)
        self.layout = Layout(plan)
        self.recorder = Recorder(model, number)
        self.boundary = Boundary(env, plan, self.recorder)
        self.pools = {
            name: Pool(env, name, units, self.recorder.holds[name])
            for name, units in model.resources.items()
        }
        entries = count()
        self.phases = [self._phase(k, entries) for k in range(len(model.phases))]
        self.waits = WaitGraph(self.phases, number % SERIES + 1, is_final=not model.processes)
        for phase in self.phases:
            self._add_order(phase)
            self._add_patience(phase)
            self._add_channels(phase)
        for index, entry in enumerate(self.network.entries):
            jobs = JobStream(self.layout, number, index)
            env.start(bring_jobs(jobs, self.phases[entry].queue, self.boundary))
        if model.processes:
            Line(self.layout, number, self.boundary, self.phases, self.pools).start()

    def _phase(self, k: int, entries: Iterator[int]) -> RunningPhase:
        settings = self.plan.model.phases[k]
        kind = PreemptiveQueue if settings.preempt else Queue
        queue = kind(self.env, self.plan.model.places(k), self.recorder.phases[k], entries)
        if k in self.network.revisited:
            queue.on_entry.append(Redraw(self.layout, self.number, k))
        return RunningPhase(k, settings, queue)

    def _add_order(self, phase: RunningPhase) -> None:
        """Where jobs or channels are not served first in, first out."""
        model = self.plan.model
        queue = phase.queue
        discipline = DISCIPLINES[phase.settings.discipline]
        has_priorities = len({source.priority for source in model.arrivals}) > 1
        if (
            has_priorities
            or discipline.key
            or phase.settings.has_patience
            or phase.settings.preempt
        ):
            queue.items = Lineup(discipline, phase.index, self.layout.slot("order", phase.index))
        if has_priorities or model.is_saturated(phase.index):
            # A saturated source's job has no number yet, and yields to all that have arrived.
            queue.put_queue = SortedRequests(lambda put: (not put.item.number, put.item.priority))

    def _add_patience(self, phase: RunningPhase) -> None:
        if not phase.settings.has_patience:
            return

        def abandon(job: Job) -> None:
            self.boundary.abandon(job)
            check()  # the room that it leaves may have been the last hope of a blocked loop

        check = self._deadlock_check(phase)
        turn = instant.patience_turn(self.network.downstream_first.index(phase.index))
        slot = self.layout.slot("patience", phase.index)
        phase.patience = Patience(phase.queue, phase.channels, slot, turn, abandon)

    def _add_channels(self, phase: RunningPhase) -> None:
        settings = phase.settings
        outlets = [self._outlet(phase, c) for c in settings.distinct_channels]
        if settings.is_delay:
            phase.queue.on_entry.append(
                partial(self._open_if_none_free, phase, outlets[0], count(1))
            )
            return
        if settings.shifts:  # it starts first, so that no channel begins on duty by mistake
            self.env.start(stoppages.work_shifts(settings.shifts, phase.channels))
        for index in range(int(settings.channels)):
            channel = self._open_channel(phase, outlets[index % len(outlets)], repeat(index + 1))
            channel.log.channel = index + 1
            if failing := settings.breakdowns:
                draws = partial(channel_draws, self.plan, self.number, phase.name, index + 1)
                uptimes = draws("uptime", failing.uptime)
                repairs = draws("repair", failing.repair)
                self.env.start(stoppages.break_down(channel, uptimes, repairs, failing.clock))
        if settings.pick == "first":
            numbers = {channel.process: channel.log.channel for channel in phase.channels}
            phase.queue.get_queue = SortedRequests(lambda get: numbers.get(get.proc, 0))
        if isinstance(phase.queue, PreemptiveQueue):
            phase.queue.watch(phase.channels, restarts=settings.preempt == "restart")

    def _open_if_none_free(
        self, phase: RunningPhase, outlet: Outlet, numbers: Iterator[int], job: Job
    ) -> None:
        """Unlimited channels are opened as jobs need them, and each job gets a new number."""
        if not phase.queue.get_queue:
            self._open_channel(phase, outlet, numbers)

    def _open_channel(self, phase: RunningPhase, outlet: Outlet, numbers: Iterator[int]) -> Channel:
        slot = self.layout.service_slot(phase.index, len(phase.channels))
        needs = {self.pools[name]: units for name, units in phase.settings.needs.items()}
        phase.channels.append(Channel(phase.queue, slot, needs, outlet, numbers))
        return phase.channels[-1]

    def _outlet(self, phase: RunningPhase, channel: int) -> Outlet:
        model = self.plan.model
        k = phase.index
        routes = [self.network.route(k, source.type, channel) for source in model.arrivals]
        present = Headcount(self.network.names[:-1], lambda name: self._named(name).present)
        destination = partial(self._destination, phase)
        router = Router(self.env, phase.name, k, destination, present, self.layout.slot("route", k))
        targets = [model.phases[target] for target in self.network.targets[k]]
        looks_ahead = any(route.depends_on_state for route in routes)
        looks_ahead |= any(target.when_full == "lose" or target.preempt for target in targets)
        turn = instant.routing_turn(self.network.downstream_first.index(k)) if looks_ahead else 0
        return Outlet(router.chooser(routes), turn, self._deadlock_check(phase))

    def _named(self, name: str) -> RunningPhase:
        return self.phases[self.network.numbers[name]]

    def _destination(self, origin: RunningPhase, name: str) -> Destination:
        if name == EXIT:
            return NeverBlocks(self.boundary.let_out)
        target = self._named(name)
        if target is origin:
            return NeverBlocks(target.queue.reenter)
        if target.settings.when_full == "lose":
            return NeverBlocks(partial(self._enter_or_be_lost, target.queue))
        return target.queue

    def _enter_or_be_lost(self, queue: Queue, job: Job) -> bool:
        if not queue.offer(job):
            self.boundary.lose(job, queue.log)
        return True

    def _deadlock_check(self, phase: RunningPhase) -> Callable[[], None]:
        """Only a line with a loop can deadlock."""
        return partial(self.waits.check, phase) if self.network.revisited else lambda: None

    def block(self, is_last: bool) -> Block:
        """The records up to now, with all that is still going on."""
        self.boundary.record_jobs_inside()
        for phase in self.phases:
            for job in phase.queue.items:
                phase.queue.record_stay(job, NEVER)
            for channel in phase.channels:
                channel.log.record_unfinished()
        for pool in self.pools.values():
            for request in pool.users:
                pool.record_hold(request, NEVER)
        block = self.recorder.drain(self.env.ticks, is_last)
        block.first_inside = min((job.number for job in self.boundary.inside), default=None)
        return block
