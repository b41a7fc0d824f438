"""The graph of who waits for whom, over places and units.

A node waits for its helpers, and can move if any of them can. The graph errs on the hopeful side:
what it calls stuck is sure to be stuck.

The wait graph asks this before it calls anything stuck.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from simpy.resources.store import StorePut

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job
from simmodels.engine.phase import RunningPhase
from simmodels.engine.queues.batches import BatchQueue
from simmodels.engine.queues.for_units import UnitQueue
from simmodels.engine.sources import Source
from simmodels.engine.stops.cause import Cause
from simmodels.engine.stops.roster import Roster
from simmodels.engine.units.claims import Claim, Pool
from simmodels.engine.units.holdings import Turns
from simmodels.engine.units.resource import Resource
from simmodels.engine.units.stock import Stock
from simmodels.engine.units.supply import EntryClaim
from simmodels.model.clock import NEVER
from simmodels.model.formulas.formula import times_of_change
from simmodels.model.formulas.leaves import NOW, Reading
from simmodels.model.line.gates import Gate
from simmodels.model.model import Model
from simmodels.model.routing.network import network


@dataclass(frozen=True)
class Room:
    """The event that a job leaves a phase's queue."""

    phase: RunningPhase


@dataclass(frozen=True)
class Feed:
    """The event that another job comes to a phase."""

    phase: RunningPhase


@dataclass(frozen=True)
class Opening:
    """The event that the condition of a closed gate comes to hold."""

    gate: Gate


Node = Opening | Channel | Room | Feed | Source | Pool
Helpers = Iterable[Node] | None  # None if it needs no help


class WaitGraph:
    """Reads the present state of the line whenever it is asked."""

    def __init__(
        self,
        model: Model,
        phases: Sequence[RunningPhase],
        sources: Sequence[Source],
        stocks: Iterable[Stock],
    ) -> None:
        self.model = model
        self.phases = phases
        self.sources = sources
        self.stocks = stocks
        self.has_processes = bool(model.processes)  # users' code may help any job
        self.owners = {phase.queue: phase for phase in phases}

    def stuck(self, starts: Helpers) -> set[Node] | None:
        """All that these nodes wait for, themselves included; None if any of them can move."""
        if starts is None:
            return None
        pending = list(starts)
        found = set(pending)
        while pending:
            helpers = self._helpers(pending.pop())
            if helpers is None:
                return None
            fresh = set(helpers) - found
            found |= fresh
            pending += fresh
        return found

    def work_at(self, phase: RunningPhase) -> list[Node]:
        """The nodes of which one must move for any more work to be done at a phase."""
        nodes: list[Node] = [*phase.channels_ever_on]
        if phase.settings.is_delay:
            nodes += (Room(phase), Feed(phase))
        return nodes

    def _helpers(self, node: Node) -> Helpers:
        if isinstance(node, Channel):
            return self._of_channel(node)
        if isinstance(node, Opening):
            return self._of_opening(node.gate)
        if isinstance(node, Room):
            return self._of_room(node.phase)
        if isinstance(node, Feed):
            return self._of_feed(node.phase)
        if isinstance(node, Source):
            return self._of_source(node)
        if isinstance(node, Resource):
            return self._of_resource(node)
        if isinstance(node, Turns):
            return None if node.lent else []
        return self._of_stock(node)

    def _of_channel(self, channel: Channel) -> Helpers:
        request = channel.request
        phase = self.owners[channel.queue]
        if isinstance(request, StorePut) and not request.triggered:
            return [Room(self.owners[request.resource])]
        if isinstance(request, Claim) and request.amounts:
            return (
                self._or_dropped(channel, request)
                if channel.has_work_left
                else self.of_claim(request)
            )
        if channel.repair_claim and channel.repair_claim.amounts and not channel.is_finishing:
            return self._or_dropped(channel, channel.repair_claim)
        if channel.task or (request is not None and request.triggered and not request.processed):
            return None
        queue = channel.queue
        if openings := _openings(channel.stops):
            return openings
        if isinstance(queue, BatchQueue):
            if queue.has_job_for(channel.process) or (queue.is_saturated and queue.put_queue):
                return None
            return [Feed(phase)] if queue.is_saturated or queue.has_room else [Room(phase)]
        if isinstance(queue, UnitQueue):
            return None if queue.granted else []
        return None if queue.has_job_for(channel.process) else [Feed(phase)]

    def _of_opening(self, gate: Gate) -> Helpers:
        """It waits for a change in what it names, which time or a stop may also bring."""
        formulas = [formula for formula in gate if formula]
        env = self.phases[0].queue.env
        times = (time for formula in formulas for time in times_of_change(formula))
        readings = [each for formula in formulas for each in formula.readings if each != NOW]
        if self.has_processes or any(env.clock.ticks(time) > env.ticks for time in times):
            return None
        if any(map(self._changes_with_stops, readings)):
            return None
        return _all_of(map(self._of_reading, readings))

    def _of_reading(self, reading: Reading) -> Helpers:
        if reading.subject == "stock":
            users = (p for p in self.phases if reading.owner in p.settings.pools("takes", "gives"))
            return [node for phase in users for node in self.work_at(phase)]
        if reading.quantity == "present":
            phase = next(phase for phase in self.phases if phase.name == reading.owner)
            return None if phase.has_quitters else [Feed(phase), *self.work_at(phase)]
        if any(phase.has_quitters for phase in self.phases):
            return None
        # Other gates and resources act on these too, so any move of a job might change them.
        arriving = (source for source in self.sources if not source.arrivals.saturated)
        return [*arriving, *(node for phase in self.phases for node in self.work_at(phase))]

    def _changes_with_stops(self, reading: Reading) -> bool:
        if reading.subject == "resource":
            resource = self.model.resources[reading.owner]
            return bool(resource.shifts or resource.breakdowns)
        if reading.subject != "phase" or reading.quantity == "present":
            return False
        phase = self.model.phases_by_name[reading.owner]
        if reading.quantity == "blocked" and phase.shifts:
            return True
        if reading.quantity in ("waiting", "busy", "blocked"):  # these need a job to move
            return phase.requeues
        return bool(phase.causes or (phase.shifts and reading.quantity == "free"))

    def _or_dropped(self, channel: Channel, claim: Claim) -> Helpers:
        """A channel that waits for units can also get on by losing its job."""
        phase = self.owners[channel.queue]
        job = channel.job
        helpers = self.of_claim(claim)
        if helpers is None or job is None:
            return helpers
        if may_lose_channel(phase, channel, job):
            return None
        may_meet_more_urgent = job.priority and (phase.settings.preempt or phase.settings.requeues)
        return [*helpers, Feed(phase)] if may_meet_more_urgent else helpers

    def of_claim(self, claim: Claim | None) -> Helpers:
        """The pools that a claim waits for."""
        if not (claim and claim.amounts) or claim.allocator.is_due:
            return None
        if short := [pool for pool, units in claim.amounts if pool.free < units]:
            return short
        # Earlier claims hold it back, and patience or a stop could take them away.
        pools = [pool for pool, _ in claim.amounts]
        for earlier in claim.allocator.firsts():
            is_short = any(pool in pools and pool.free < units for pool, units in earlier.amounts)
            if is_short and earlier.position < claim.position and self._may_withdraw(earlier):
                return None
        return pools

    def _may_withdraw(self, claim: Claim) -> bool:
        if isinstance(claim, EntryClaim):  # it counts only while a channel is free
            return claim.only_if is not None
        return self.has_processes or any(may_withdraw(phase, claim) for phase in self.phases)

    def _of_room(self, phase: RunningPhase) -> Helpers:
        queue = phase.queue
        if phase.will_make_room:
            return None
        if not isinstance(queue, UnitQueue):
            return phase.channels_ever_on
        jobs = [*queue.items]
        if not queue.places:  # the jobs that are blocked before it have claims too
            jobs += (put.item for put in queue.put_queue)
        return _all_of(self.of_claim(job.claim) for job in jobs)

    def _of_feed(self, phase: RunningPhase) -> Helpers:
        if self.has_processes:
            return None
        nodes: list[Node] = [source for source in self.sources if phase.index in source.starts]
        for earlier, targets in zip(self.phases, network(self.model).targets, strict=True):
            if phase.index in targets:
                nodes += self.work_at(earlier)
            if phase.index in targets and earlier.settings.when_impatient:
                if earlier.has_quitters:
                    return None
                nodes.append(Feed(earlier))
        return nodes

    def _of_source(self, source: Source) -> Helpers:
        if source.is_closed:
            return []
        if source.arrivals.population and not source.vacancies:  # one of its jobs must leave first
            if any(phase.has_quitters for phase in self.phases):
                return None
            return [node for phase in self.phases for node in self.work_at(phase)]
        claim = source.claim
        is_passed_over = claim and claim.only_if and not claim.only_if()
        return None if is_passed_over else self.of_claim(claim)

    def _of_resource(self, resource: Resource) -> Helpers:
        if resource.may_return_by_itself:
            return None
        unplaced = set(resource.holds)
        nodes = _openings(resource.stops if isinstance(resource, Roster) else ())
        for job, helpers in self._holders():
            holds = {hold for hold in job.held.holds if hold.resource is resource}
            if holds and helpers is None:
                return None
            nodes += helpers if holds and helpers else ()
            unplaced -= holds
        return None if unplaced else nodes  # those are borrowed for work under way

    def _holders(self) -> Iterator[tuple[Any, Helpers]]:
        """Each job that holds anything, and what it waits for."""
        for phase in self.phases:
            for channel in phase.channels:
                for job in filter(_holds_anything, (channel.job, *channel.companions)):
                    yield job, [channel]
            for job in filter(_holds_anything, phase.queue.items):
                if phase.patience and phase.patience.will_give_up(job):
                    yield job, None
                else:
                    yield job, self.of_claim(job.claim) if job.claim else [Room(phase)]

    def _of_stock(self, side: Pool) -> Helpers:
        if self.has_processes:
            return None
        is_contents = any(side is stock.contents for stock in self.stocks)
        verb = "gives" if is_contents else "takes"
        helpful = (phase for phase in self.phases if side.name in phase.settings.pools(verb))
        return [node for phase in helpful for node in self.work_at(phase)]


def _openings(stops: Iterable[Cause]) -> list[Node]:
    return [Opening(cause.owner) for cause in stops if isinstance(cause.owner, Gate)]


def _holds_anything(job: Job | None) -> bool:
    return bool(job and job.held and job.held.holds)


def _all_of(each: Iterable[Helpers]) -> Helpers:
    nodes: set[Node] = set()
    for helpers in each:
        if helpers is None:
            return None
        nodes.update(helpers)
    return nodes


def may_lose_channel(phase: RunningPhase, channel: Channel, job: Job) -> bool:
    """Whether the job could leave its channel unfinished, even if no other job arrives."""
    settings = phase.settings
    if phase.patience and phase.patience.will_give_up(job) and not channel.companions:
        return True
    if job.started != NEVER and "scrap" in _rules_by_calendar(phase, channel):
        return True
    if not (settings.requeues or settings.preempt):
        return False
    queue = phase.queue
    waiting = [*queue.items, *(put.item for put in queue.put_queue)]
    if any(other.priority < job.priority for other in waiting):
        return True
    # A requeued job goes first, so only another such job or a choice by type can pass it.
    by_type = settings.discipline == "same_type"
    return settings.requeues and any(by_type or j.queued > j.entered for j in queue.items)


def may_withdraw(phase: RunningPhase, claim: Claim) -> bool:
    """Whether the claim is from this phase, and could leave its line without being granted."""
    if any(job.claim is claim for job in phase.queue.items):
        return bool(phase.quitters)
    channel = next((c for c in phase.channels if c.task and c.task.claim is claim), None)
    if not (channel and channel.task):
        return False
    has_begun = channel.task.started != NEVER
    if any(rule != "finish" or not has_begun for rule in _rules_by_calendar(phase, channel)):
        return True
    job = channel.job
    if job is None:
        return False
    return bool(phase.settings.preempt and job.priority) or may_lose_channel(phase, channel, job)


def _rules_by_calendar(phase: RunningPhase, channel: Channel) -> list[str]:
    """What is done to the job by the stops that come even while the channel does no work."""
    settings = phase.settings
    causes = settings.breakdowns_for(channel.log.channel - 1)
    rules = [cause.job for cause in causes if cause.clock == "calendar"]
    return [*rules, settings.shifts.job_rule] if settings.shifts else rules
