"""What the phases of one replication share: draws, records, resources and stocks."""

from functools import partial
from itertools import count
from typing import Any

import simpy

from simmodels.engine.boundary import Boundary
from simmodels.engine.draws import DrawLayout, channel_draws
from simmodels.engine.groups.copies import Copier, Families
from simmodels.engine.instant import Environment
from simmodels.engine.recorder import Level, Recorder
from simmodels.engine.redraws import CopyDraws
from simmodels.engine.shifts import Timetable
from simmodels.engine.stops.breakdowns import Breakdown, Workshop
from simmodels.engine.stops.roster import Roster
from simmodels.engine.units.claims import Allocator, Pool
from simmodels.engine.units.resource import Resource
from simmodels.engine.units.stock import Stock
from simmodels.model.clock import NEVER
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.routing.network import network
from simmodels.workload.plan import Plan


class Plant:
    """It also turns the model's breakdowns into parts that use these."""

    def __init__(self, env: Environment, plan: Plan, number: int, boundary: type[Boundary]) -> None:
        model = plan.model
        self.env = env
        self.plan = plan
        self.model = model
        self.number = number
        self.network = network(model)
        self.layout = DrawLayout(plan)
        self.recorder = Recorder(model, number)
        self.boundary = boundary(env, plan, self.recorder)
        self.families = Families(self.boundary)
        self.copier = Copier(self.families, CopyDraws(self.layout, number))
        self.allocator = Allocator(env)
        self.workshops = count(1)
        self.timetables: dict[str, Timetable] = {}  # by the name of their phase or resource
        self.overtimes: list[Level] = []  # of the phases
        taken = {name for phase in model.phases for name in phase.pools("takes")}
        on_shifts = {name for name, resource in model.resources.items() if resource.shifts}
        self.has_held_units_on_shifts = bool(taken & on_shifts)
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
        for place, pool in enumerate(self.pools.values(), 1):
            pool.number = place

    @property
    def pools(self) -> dict[str, Pool]:
        """The resources, and the contents of the stocks."""
        return {**self.resources, **{name: stock.contents for name, stock in self.stocks.items()}}

    def _add_stops(self, name: str, roster: Roster) -> None:
        settings = self.model.resources[name]
        if settings.shifts:
            self.timetables[name] = Timetable(self.env, settings.shifts, settings.units, roster)
        for unit in roster.first_units(settings.units if settings.breakdowns else 0):
            self.add_breakdowns(unit, name, unit.number, settings.breakdowns)

    def add_breakdowns(
        self, target: Any, owner: str, number: int, causes: tuple[Breakdowns, ...]
    ) -> None:
        """Starts a process for each cause of stops of one channel or unit."""
        if not causes:
            return
        env = self.env
        bay = simpy.Resource(env) if len(causes) > 1 else None
        place = next(self.workshops)
        shop = Workshop(
            self.allocator, bay, lambda: self.recorder.mark(owner, "failures", env.ticks), place
        )
        for index, cause in enumerate(causes):
            draws = partial(channel_draws, self.plan, self.number, owner, number, index)
            uptimes = draws("uptime", cause.uptime, is_count=cause.clock == "jobs")
            crew = tuple((self.resources[name], n) for name, n in cause.needs.items() if n)
            env.start(
                Breakdown(target, cause, crew, shop).run(uptimes, draws("repair", cause.repair))
            )

    def record_unfinished(self) -> None:
        """Writes down the holds, claims and levels that are still going on."""
        for resource in self.resources.values():
            resource.record_unfinished()
        for stock in self.stocks.values():
            stock.record_unfinished()
        for overtime in self.overtimes:
            overtime.record(NEVER)
        self.allocator.record_waiting(NEVER)
