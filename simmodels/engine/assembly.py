"""Puts one phase together. It gets only the parts that it uses.

A new feature is a part that is attached here, to a hook such as `Queue.on_entry` or
`Channel.on_hold`. To count something that it does, call `queue.log.mark`, as for "setups" below.
That becomes a tally of the phase, which `measure/metrics/` can name as a metric.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count, repeat

from simmodels import limits
from simmodels.engine import instant
from simmodels.engine.attendance import Attendance
from simmodels.engine.changeover import Changeover
from simmodels.engine.channel import Channel
from simmodels.engine.formulas.evaluator import Evaluator, Timer
from simmodels.engine.groups.pieces import Pieces
from simmodels.engine.instant import Alarm
from simmodels.engine.job import Job
from simmodels.engine.outlet import Outlet
from simmodels.engine.phase import RunningPhase
from simmodels.engine.plant import Plant
from simmodels.engine.queue import Queue, SortedRequests
from simmodels.engine.queues.batches import BatchQueue
from simmodels.engine.queues.by_type import SameTypeQueue, SkillQueue
from simmodels.engine.queues.dispatch import DispatchQueue, PreemptiveDispatchQueue
from simmodels.engine.queues.for_units import UnitQueue
from simmodels.engine.queues.lineup import Fifo, Lineup, Ranking, TypedLineup
from simmodels.engine.queues.patience import Patience
from simmodels.engine.queues.preemption import PreemptiveQueue
from simmodels.engine.reception import Reception
from simmodels.engine.recorder import Level
from simmodels.engine.redraws import Redraw
from simmodels.engine.routine import Routine
from simmodels.engine.routine_maker import RoutineMaker
from simmodels.engine.routing import Destinations, Origin, Router
from simmodels.engine.shifts import ChannelShifts, Timetable
from simmodels.model.formulas.arithmetic import Read
from simmodels.model.formulas.formula import Formula
from simmodels.model.line.disciplines import DISCIPLINES, Discipline
from simmodels.model.line.phase import Phase
from simmodels.model.line.routes import Route
from simmodels.model.line.schedules import Shifts
from simmodels.model.routing.stages import Stage


def new_phase(plant: Plant, k: int, entries: Iterator[int]) -> RunningPhase:
    """A phase with its queue. It gets the rest when all phases are there to be named."""
    settings = plant.model.phases[k]
    queue = _queue_kind(settings)(
        plant.env, plant.model.places(k), plant.recorder.phases[k], entries
    )
    return RunningPhase(k, settings, queue, plant.allocator)


def _queue_kind(settings: Phase) -> type[Queue]:
    if settings.batch:
        return BatchQueue
    if settings.is_delay and settings.has_queue:
        return UnitQueue
    if settings.discipline == "same_type":
        return SameTypeQueue
    if settings.queue_order.dispatches:
        return PreemptiveDispatchQueue if settings.preempt else DispatchQueue
    if settings.preempt:
        return PreemptiveQueue
    return SkillQueue if settings.has_skills else Queue


class Assembly:
    """Gives a phase its routines, the order of its queue, its patience and its channels."""

    def __init__(
        self,
        plant: Plant,
        evaluator: Evaluator,
        destinations: Destinations,
        phase: RunningPhase,
        check_loop: Callable[[RunningPhase], None],
    ) -> None:
        self.plant = plant
        self.model = plant.model
        self.network = plant.network
        self.evaluator = evaluator
        self.destinations = destinations
        self.phase = phase
        self.settings = phase.settings
        self.queue = phase.queue
        self.all_types = range(len(self.model.job_types))
        self.review_gates = evaluator.state.watch.review if self.model.has_gates else None
        # Only a line with a loop can deadlock over places alone.
        self.check: Callable[[], None] = (
            partial(check_loop, phase) if self.network.revisited else lambda: None
        )

    def assemble(self) -> None:
        """Attaches every part."""
        maker = RoutineMaker(self.plant, self.evaluator, self.phase.index)
        self.phase.routines = list(map(maker.routine, self.settings.distinct_channels))
        self._add_reception()
        self._add_order()
        if self.settings.has_patience:
            self._add_patience()
        if self.settings.batch and isinstance(self.queue, BatchQueue):
            dispatches = self.settings.queue_order.dispatches
            self.queue.gather(self.settings.batch, not self.queue.places, dispatches)
        outlets = [self._outlet(channel) for channel in self.settings.distinct_channels]
        if self.settings.is_delay:
            self._add_unlimited_channels(outlets[0])
        else:
            self._add_channels(outlets)

    def _add_reception(self) -> None:
        """Where a job may need new draws, or what is done with it depends on the job."""
        plant = self.plant
        k = self.phase.index
        needs_draws = k in self.network.revisited or self.model.has_stages
        depends_on_job = self.model.has_stages or "by_type.work" in self.settings.features
        if needs_draws or depends_on_job:
            redraw = Redraw(plant.layout, plant.number, k) if needs_draws else None
            reception = Reception(self.network.ways, k, self.phase.routines[0], redraw)
            self.queue.on_entry.append(
                reception.receive if depends_on_job else reception.count_return
            )
            self.phase.reception = reception

    def _add_order(self) -> None:
        """Where jobs or channels are not served first in, first out."""
        settings = self.settings
        queue = self.queue
        discipline = DISCIPLINES["fifo"] if isinstance(queue, UnitQueue) else settings.queue_order
        has_priorities = self.model.has_priorities
        is_by_type = settings.has_skills or isinstance(queue, SameTypeQueue)
        by_type = is_by_type or (settings.batch and settings.batch.same_type)
        may_pass = isinstance(queue, UnitQueue) and not self._claims_are_alike()
        may_leave_or_return = settings.has_patience or settings.requeues
        if has_priorities or discipline.key or may_leave_or_return or by_type or may_pass:
            queue.items = (TypedLineup if by_type else Lineup)(self._ranking(discipline))
        elif settings.batch or settings.preempt:
            queue.items = Fifo()
        if isinstance(queue, DispatchQueue):
            place = self.network.downstream_first[::-1].index(self.phase.index)
            queue.choose_at(Alarm(queue.env, f"choice {settings.name}"), instant.DISPATCH + place)
        if has_priorities or self.model.is_saturated(self.phase.index):
            # A saturated source's job has no number yet, and yields to all that have arrived.
            queue.put_queue = SortedRequests(lambda put: (not put.item.number, put.item.priority))

    def _ranking(self, discipline: Discipline) -> Ranking:
        k = self.phase.index
        value: Read | None = self.phase.routines[0].service if discipline.uses_service else None
        if discipline.formula:
            value = self.evaluator.value(discipline.formula, k, self.evaluator.tick)
        due = self.evaluator.state.due_of if discipline.uses_due else None
        return Ranking(discipline, value, due, self.plant.layout.slot("order", k))

    def _claims_are_alike(self) -> bool:
        """Whether all jobs ask for the same, and so are granted it in the order they came."""
        step = self.settings.work[0]
        is_fixed = all(isinstance(amount, int) for *_, amount in step.amounts())
        is_fixed &= not any(isinstance(p, Formula) for p in (step.priority, self.settings.priority))
        may_hold_it = any(set(step.needs) & set(p.pools("takes")) for p in self.model.phases)
        return is_fixed and not may_hold_it and len(self.settings.routines) == 1

    def _add_patience(self) -> None:
        boundary = self.plant.boundary
        route = self.settings.when_impatient
        choose = route and self._router(lambda stage: route, Origin.PASSING).chooser(self.all_types)

        def abandon(job: Job) -> None:
            if choose:
                boundary.give_up_visit(job)
                choose(job).offer(job)
            else:
                boundary.abandon(job)
            self.check()  # the room that it leaves may have been the last hope of a blocked loop

        phase = self.phase
        place = self.network.downstream_first.index(phase.index)
        turn = instant.patience_turn(place, after_grants=self.settings.asks_for_units)
        if isinstance(self.queue, DispatchQueue):
            turn = instant.AFTER_DISPATCH
        slot = self.plant.layout.slot("patience", phase.index)
        if self.model.formulas:
            settle = Timer(self.plant.layout, self.evaluator).settle
            self.queue.on_entry.append(lambda job: job.draws[slot] >= 0 or settle(slot, job))
        phase.patience = Patience(self.queue, phase.channels, slot, turn, abandon)

    def _add_unlimited_channels(self, outlet: Outlet) -> None:
        """They are opened as jobs need them, and each job gets a new number."""
        queue = self.queue
        routine = self.phase.routines[0]
        open_channel = partial(self._open_channel, routine, outlet, count(1))
        if isinstance(queue, UnitQueue):
            loses = self.settings.when_full == "lose"
            queue.wait_for(self.phase.first_supply, routine.steps, open_channel, loses)
        else:
            queue.on_entry.append(lambda job: queue.get_queue or open_channel())

    def _add_channels(self, outlets: list[Outlet]) -> None:
        settings = self.settings
        phase = self.phase
        queue = self.queue
        if settings.shifts:  # it starts first, so that no channel begins on duty by mistake
            self._add_shifts(settings.shifts)
        for index in range(int(settings.channels)):
            kind = index % len(outlets)
            channel = self._open_channel(phase.routines[kind], outlets[kind], repeat(index + 1))
            channel.log.channel = index + 1
            self.plant.add_breakdowns(
                channel, phase.name, index + 1, settings.breakdowns_for(index)
            )
        if settings.pick == "first":
            numbers = {channel.process: channel.log.channel for channel in phase.channels}
            queue.get_queue = SortedRequests(lambda get: numbers.get(get.proc, 0))
        skills = list(map(self._skills, range(len(phase.channels))))
        if isinstance(queue, SkillQueue):
            queue.watch(phase.channels, skills)
        elif isinstance(queue, BatchQueue) and settings.has_skills:
            queue.skills = dict(zip((c.process for c in phase.channels), skills, strict=True))
        if isinstance(queue, PreemptiveQueue):
            queue.oust(str(settings.preempt), self.plant.boundary.scrap)

    def _add_shifts(self, shifts: Shifts) -> None:
        plant = self.plant
        phase = self.phase
        size = int(self.settings.channels)
        overtime = Level(plant.env, plant.recorder.pools[phase.name]["overtime"])
        members = ChannelShifts(shifts.job_rule, phase.channels, size, overtime)
        plant.overtimes.append(overtime)
        plant.timetables[phase.name] = Timetable(plant.env, shifts, size, members)

    def _skills(self, channel: int) -> list[int] | None:
        names = self.settings.by_channel[channel].types if self.settings.by_channel else ()
        return [self.model.type_indexes[name] for name in names] or None

    def _open_channel(self, routine: Routine, outlet: Outlet, numbers: Iterator[int]) -> Channel:
        queue = self.queue
        channel = Channel(queue, routine, outlet, numbers)
        if isinstance(queue, BatchQueue):
            channel.on_hold.append(queue.hand_over_rest)
        if self.settings.setup or isinstance(queue, SameTypeQueue):
            count_setup = lambda: queue.log.mark("setups", queue.env.ticks)  # noqa: E731
            channel.on_hold.append(Changeover(self.settings, count_setup))
        if self.review_gates:
            channel.on_free.append(self.review_gates)
        if self.plant.has_held_units_on_shifts:
            Attendance(channel)
        self.phase.channels.append(channel)
        for action in self.phase.on_open:
            action(channel)
        return channel

    def _router(self, route_from: Callable[[Stage], Route], origin: Origin) -> Router:
        return Router(self.phase.index, route_from, origin, self.destinations, self.evaluator)

    def _outlet(self, channel: int) -> Outlet:
        network = self.network
        k = self.phase.index
        router = self._router(partial(network.ways.route, channel=channel), Origin.FINISHED)
        off_route = (Stage(index, 0, k) for index in self.all_types)
        stages = (*network.stages[k], *off_route) if self.settings.routes() else ()
        routes = list(map(router.route_from, stages))
        targets = [self.model.phases[target] for target in network.targets[k]]
        looks_ahead = any(route.depends_on_state for route in routes)
        looks_ahead |= any(target.when_full == "lose" or target.preempt for target in targets)
        turn = instant.routing_turn(network.downstream_first.index(k)) if looks_ahead else 0
        pieces = None
        if self.settings.batch or self.settings.makes_copies:
            route_of = router.route_of if any(route.to_all for route in routes) else None
            count = cache(lambda into: self.evaluator.whole(into, k, "a split", 1, limits.BATCH))
            pieces = Pieces(self.phase, route_of, self.plant.copier, count, self.review_gates)
        only = router.only_destination(self.all_types)
        choose = router.chooser(self.all_types)
        return Outlet(only, choose, turn, pieces, self.check, self.plant.boundary.scrap)
