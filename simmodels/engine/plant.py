"""What the phases of one replication share: draws, records, resources and stocks."""

from functools import partial
from typing import Any

import simpy

from simmodels.engine.boundary import Boundary
from simmodels.engine.draws import Layout, Slot, channel_draws
from simmodels.engine.environment import Environment
from simmodels.engine.recorder import Recorder
from simmodels.engine.redraws import CopyDraws
from simmodels.engine.routine import Routine, Step
from simmodels.engine.step_ends import end_step
from simmodels.engine.stops.breakdowns import Breakdown, Workshop
from simmodels.engine.stops.roster import Roster
from simmodels.engine.stops.shifts import work_shifts
from simmodels.engine.units.claims import Allocator, Pool
from simmodels.engine.units.resource import Resource
from simmodels.engine.units.stock import Stock
from simmodels.engine.units.supply import Supply, Wants
from simmodels.measure.states import BUSY, SETUP
from simmodels.model.clock import NEVER
from simmodels.model.flow.network import network
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.line.steps import VERBS
from simmodels.workload.plan import Plan


class Plant:
    """It also turns the model's steps and breakdowns into parts that use these."""

    def __init__(self, env: Environment, plan: Plan, number: int) -> None:
        model = plan.model
        self.env = env
        self.plan = plan
        self.model = model
        self.number = number
        self.network = network(model)
        self.layout = Layout(plan)
        self.copy_draws = CopyDraws(self.layout, number)
        self.recorder = Recorder(model, number)
        self.boundary = Boundary(env, plan, self.recorder)
        self.allocator = Allocator(env)
        self.stocks = {
            name: Stock(name, settings, self.allocator, self.recorder)
            for name, settings in model.stocks.items()
        }
        self.resources: dict[str, Resource] = {}
        for name, settings in model.resources.items():
            kind = Roster if settings.can_stop else Resource
            self.resources[name] = kind(name, settings, self.allocator, self.recorder.pools[name])
        for name, resource in self.resources.items():
            if isinstance(resource, Roster):
                self._add_stops(name, resource)

    def _add_stops(self, name: str, roster: Roster) -> None:
        settings = self.model.resources[name]
        if settings.shifts:
            self.env.start(work_shifts(settings.shifts, roster.units))
        for unit in roster.units:
            self.add_breakdowns(unit, name, unit.number, settings.breakdowns)

    def add_breakdowns(
        self, target: Any, owner: str, number: int, causes: tuple[Breakdowns, ...]
    ) -> None:
        """Starts a process for each cause of stops of one channel or unit."""
        if not causes:
            return
        env = self.env
        bay = simpy.Resource(env) if len(causes) > 1 else None
        shop = Workshop(
            self.allocator, bay, lambda: self.recorder.mark(owner, "failures", env.ticks)
        )
        for index, cause in enumerate(causes):
            draws = partial(channel_draws, self.plan, self.number, owner, number, index)
            uptimes = draws("uptime", cause.uptime, is_count=cause.clock == "jobs")
            crew = tuple((self.resources[name], n) for name, n in cause.needs.items() if n)
            env.start(
                Breakdown(target, cause, crew, shop).run(uptimes, draws("repair", cause.repair))
            )

    def routines(self, k: int) -> list[Routine]:
        """The steps at phase k, for each of its channels that may differ."""
        settings = self.model.phases[k]
        supplies = {where: self._supply(k, where) for where in settings.all_steps}
        return [self._routine(k, channel, supplies) for channel in settings.distinct_channels]

    def _routine(self, k: int, channel: int, supplies: dict[Any, Supply | None]) -> Routine:
        settings = self.model.phases[k]
        slots = self.layout.service_slots(k, channel)
        routine = Routine([], slots)

        def add(slot: int, where: Any, is_last: bool = False) -> int:
            supply = supplies[where]
            state = SETUP if where in (("setup",), ("cleanup",)) else BUSY
            asks = bool(supply and (supply.takes or supply.needs))
            routine.steps.append(Step(slot, state, supply, asks, is_last, end_step))
            return len(routine.steps) - 1

        for index, slot in enumerate(slots):
            add(slot, ("steps", index) if settings.steps else (), index == len(slots) - 1)
        if settings.cleanup:
            routine.cleanup = add(self.layout.slot("cleanup", k), ("cleanup",))
        for before in range(len(self.model.types)) if settings.setup else ():
            routine.setups[before] = add(self.layout.setup_slot(k, before), ("setup",))
        watches_finishes = any(c.clock == "jobs" or c.job == "finish" for c in settings.causes)
        has_more = len(slots) > 1 or settings.cleanup or settings.batch or watches_finishes
        if not (has_more or routine.steps[0].supply):
            routine.steps[0].end = None
        return routine

    def _supply(self, k: int, where: Any) -> Supply | None:
        settings = self.model.phases[k]
        step = settings.all_steps[where]
        if not any(step.amounts()):
            return None
        takes, needs, gives = (self._wants(k, where, verb) for verb in VERBS)
        own = settings.priority if step.priority is None else step.priority
        priorities = [source.priority if own is None else own for source in self.model.arrivals]
        stocks: dict[Pool, Stock] = {stock.room: stock for stock in self.stocks.values()}
        return Supply(self.allocator, takes, needs, gives, priorities, stocks)

    def _wants(self, k: int, where: Any, verb: str) -> Wants | None:
        fixed: dict[Pool, int] = {}
        slots: dict[Pool, int] = {}
        for name, amount in getattr(self.model.phases[k].all_steps[where], verb).items():
            if stock := self.stocks.get(name):
                pool: Pool = stock.room if verb == "gives" else stock.contents
            else:
                pool = self.resources[name]
            if isinstance(amount, int):
                fixed[pool] = amount
            else:
                slots[pool] = self.layout.positions[Slot("amount", k, (*where, verb, name))]
        return Wants(fixed, slots) if fixed or slots else None

    def record_unfinished(self) -> None:
        """Writes down the holds, claims and levels that are still going on."""
        for resource in self.resources.values():
            resource.record_unfinished()
        for stock in self.stocks.values():
            stock.record_unfinished()
        self.allocator.record_waiting(NEVER)
