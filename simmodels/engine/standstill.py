"""Tells from the wait graph when jobs can never move again, and why.

It is a deadlock if they wait only for each other. They are stranded if they wait for something
that has stopped coming: arrivals that have ended, a stock, or a gate's opening.
"""

from itertools import chain

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job
from simmodels.engine.phase import RunningPhase
from simmodels.engine.sources import Source
from simmodels.engine.units.claims import Allocator
from simmodels.engine.units.resource import Resource
from simmodels.engine.units.stock import Side
from simmodels.engine.waits import Feed, Helpers, Node, Opening, Room, WaitGraph
from simmodels.errors import Deadlock, listing
from simmodels.model.routing.network import network
from simmodels.text.quantities import write_time


class Standstill:
    """Looks for a deadlock when a channel in a loop is blocked, and after each block of records."""

    def __init__(self, graph: WaitGraph, allocator: Allocator, replication: int) -> None:
        self.graph = graph
        self.allocator = allocator
        self.replication = replication  # counted from 1
        self.phases = graph.phases
        self.env = allocator.env
        model = graph.model
        self.can_be_undone = bool(model.processes)
        has_batches = any(phase.batch for phase in model.phases)
        can_run_dry = bool(model.stocks) or model.has_gates or model.lacks_capacity
        self.can_strand = can_run_dry or has_batches
        self.awaited = network(model).awaited  # the types that the run waits for
        self.awaits_all = len(self.awaited) == len(model.job_types)
        self.has_holders = any(phase.pools("takes") for phase in model.phases)

    def check_loop(self, phase: RunningPhase) -> None:
        """Raises Deadlock if this phase's channels wait, in the end, only for each other."""
        if not self.can_be_undone:
            self._check(phase.channels_ever_on)

    def check_line(self, is_over: bool) -> None:
        """Raises any deadlock. Where users' processes could undo one, it must last to the end."""
        if self.can_be_undone and not is_over:
            return
        for claim in self.allocator.firsts() if self.has_holders else ():
            if not claim.only_if or claim.only_if():
                self._check(self.graph.of_claim(claim))
        for phase in self.phases:
            if phase.settings.batch and phase.queue.items:
                self._check([Room(phase)])
            elif self.can_be_undone:
                self._check(phase.channels_ever_on)

    def _check(self, starts: Helpers) -> None:
        knot = self.graph.stuck(starts)
        if knot and not any(map(_has_stopped_coming, knot)) and (places := self._places(knot)):
            raise self._explain(knot, places)

    @property
    def is_at_rest(self) -> bool:
        """Whether no job that the run waits for will ever arrive or move again."""
        graph = self.graph
        sources = [source for source in graph.sources if source.is_awaited]
        if any(source.arrivals.is_open and not source.is_closed for source in sources):
            return False
        channels = (channel for phase in self.phases for channel in phase.channels)
        if any(channel.is_working and self._is_awaited(channel.task) for channel in channels):
            return False
        nodes: list[Node] = [source for source in sources if source.vacancies]
        for phase in self.phases:
            nodes += self._awaited_at(phase)
        return graph.stuck(nodes) is not None and not any(map(self._will_give_up, self.phases))

    def _is_awaited(self, job: Job | None) -> bool:
        """In a closed loop, any job may have to leave before an awaited one can come."""
        if job is None:
            return False
        sources = (source for source in self.graph.sources if source.is_awaited)
        return job.type_index in self.awaited or any(source.will_replace(job) for source in sources)

    def _awaited_at(self, phase: RunningPhase) -> list[Node]:
        """The nodes of which one must move for an awaited job to move at a phase."""
        queue = phase.queue
        at_the_door = (put.item for put in queue.put_queue if put.item.visit_log is None)
        feeding = (source for source in self.graph.sources if phase.index in source.starts)
        is_fed = any(s.is_awaited and s.arrivals.saturated and not s.is_closed for s in feeding)
        if self.awaits_all or is_fed:
            return [*self.graph.work_at(phase), *([Room(phase)] if queue.items else [])]
        nodes: list[Node] = [
            channel
            for channel in phase.channels
            if any(map(self._is_awaited, (channel.job, *channel.companions)))
        ]
        waiting = chain(queue.items, at_the_door)
        return [*nodes, Room(phase)] if any(map(self._is_awaited, waiting)) else nodes

    def _will_give_up(self, phase: RunningPhase) -> bool:
        return any(map(self._is_awaited, phase.jobs_that_will_give_up()))

    def stranded(self, phase: RunningPhase) -> int:
        """How many of a phase's awaited jobs will never move, or never arrive if saturated."""
        graph = self.graph
        queue = phase.queue
        jobs: list[Job] = []
        stuck: set[Node] = set()  # kept, since a crowd of channels may all wait for each other
        for channel in phase.channels:
            if channel.job and channel not in stuck:
                stuck |= graph.stuck([channel]) or set()
            if channel.job and channel in stuck:
                jobs += (channel.job, *channel.companions)
        waiting = [put.item for put in queue.put_queue if put.item.visit_log is None]
        waiting = [*queue.items, *(job for job in waiting if job.number)]
        if waiting and graph.stuck([Room(phase)]):
            jobs += set(waiting).difference(phase.jobs_that_will_give_up())
        count = sum(map(self._is_awaited, jobs))
        for source in graph.sources:
            if source.queue is queue and source.is_awaited and not source.is_closed:
                count += bool(source.claim and graph.stuck([source]))
        return count

    def _places(self, knot: set[Node]) -> list[RunningPhase]:
        """The phases where the jobs of a knot stand."""
        rooms = {node.phase for node in knot if isinstance(node, Room)}
        resources = {node for node in knot if isinstance(node, Resource)}
        if not resources:
            return [phase for phase in self.phases if phase in rooms]
        return [
            phase
            for phase in self.phases
            if any(channel in knot and channel.job for channel in phase.channels)
            or (phase in rooms and phase.queue.items)
            or any(job.claim and job.held and job.held.holds for job in phase.queue.items)
        ]

    def _explain(self, knot: set[Node], places: list[RunningPhase]) -> Deadlock:
        resources = sorted(node.name for node in knot if isinstance(node, Resource))
        names = listing([phase.name for phase in places])
        gathering = self._short_of_a_batch(knot, places)
        if resources and gathering:
            why = (
                f"the jobs that wait for {listing(gathering)} hold the units of "
                f"{listing(resources)} that others must have before they can join them. Add units, "
                "make the batch smaller, or give it 'min:' or 'wait:'."
            )
        elif resources:
            why = (
                f"jobs at {names} hold the units of {listing(resources)} that others must have "
                "before they can move. Add units, take all that is needed at once, or let in "
                "fewer jobs."
            )
        elif any(phase.settings.batch for phase in places):
            why = (
                f"the jobs at {names} wait for a batch that cannot form. Give it more waiting "
                "room or more jobs, or add 'min:' or 'wait:'."
            )
        else:
            why = (
                f"every channel of {names} holds a finished job that waits for room in another of "
                "them. Give one of them more waiting room, or let in fewer jobs."
            )
        when = self.env.clock.time(self._began(knot, places))
        time = write_time(round(when, 6), self.env.time_unit)
        return Deadlock(f"Deadlock at time {time} in replication {self.replication}: {why}")

    def _short_of_a_batch(self, knot: set[Node], places: list[RunningPhase]) -> list[str]:
        """In words, the batches that free channels wait for while jobs in them hold units."""
        found = []
        for phase in places:
            batch = phase.settings.batch
            is_free = phase.settings.is_delay or Feed(phase) in knot
            if batch and is_free and any(job.held and job.held.holds for job in phase.queue.items):
                kind = " of one type" if batch.same_type else ""
                found.append(f"a batch of {batch.fewest}{kind} at {phase.name}")
        return found

    def _began(self, knot: set[Node], places: list[RunningPhase]) -> int:
        """When the last of the jobs that the others wait for came to a halt."""
        channels = [node for node in knot if isinstance(node, Channel) and node.job]
        times = [channel.log.since for channel in channels]
        for phase in places:
            is_gathering = phase.settings.batch
            times += (job.entered for job in phase.queue.items if job.held or is_gathering)
        return max(times, default=self.env.ticks)


def _has_stopped_coming(node: Node) -> bool:
    """Whether the node is no job, but something that has ended or never was."""
    if isinstance(node, Room):
        return not node.phase.settings.most_on_shift
    if isinstance(node, Resource):
        return not node.most_on_shift
    return isinstance(node, Side | Opening) or (isinstance(node, Source) and node.is_closed)
