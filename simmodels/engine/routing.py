"""Turns routes into functions from a job to its destination: a phase's entrance, or an exit.

What a full phase does with a job depends on where the job comes from; see `Origin`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial
from typing import Any

from simmodels.engine.boundary import Boundary
from simmodels.engine.draws import CERTAIN
from simmodels.engine.formulas.evaluator import Chooser, Evaluator, by_chance, by_rules
from simmodels.engine.groups.copies import Families, Join
from simmodels.engine.job import Job
from simmodels.engine.outlet import Destination, NeverBlocks
from simmodels.engine.phase import RunningPhase
from simmodels.engine.queue import Queue
from simmodels.errors import ModelError, quote, suggest
from simmodels.model.line.references import EXIT, SCRAP
from simmodels.model.line.routes import Finished, Route
from simmodels.model.routing.network import network
from simmodels.model.routing.stages import OUTSIDE, Stage


class _Present(Mapping[str, int]):
    """The jobs present at each phase, by name. It counts only when it is asked."""

    def __init__(self, phases: Sequence[RunningPhase]) -> None:
        self.phases = {phase.name: phase for phase in phases}

    def __getitem__(self, name: str) -> int:
        return self.phases[name].present

    def __iter__(self) -> Iterator[str]:
        return iter(self.phases)

    def __len__(self) -> int:
        return len(self.phases)


class Origin(Enum):
    """Who comes to a phase."""

    FINISHED = auto()  # a job on a channel, which it can block
    PASSING = auto()  # an arrival or a job that lost patience, which is lost if there is no room
    CIRCULATING = auto()  # a job of a closed loop, which waits outside


@dataclass(frozen=True)
class Destinations:
    """Makes the destinations of routes."""

    phases: Sequence[RunningPhase]
    boundary: Boundary
    families: Families

    def to_end(self, end: str, wanted: int | None) -> Destination:
        """A job that is lost counts at the phase that it wanted, if there is one."""
        if end in (EXIT, SCRAP):
            return NeverBlocks(self.boundary.let_out if end == EXIT else self.boundary.scrap)
        log = None if wanted is None else self.phases[wanted].queue.log
        return NeverBlocks(partial(self.boundary.lose, full_phase=log))

    def to_stage(self, before: Stage, stage: Stage, origin: Origin) -> Destination:
        """The way into a phase, for a job that comes from this stage."""
        target = self.phases[stage.phase]
        queue = target.queue
        destination: Destination = queue
        if origin is Origin.CIRCULATING:
            destination = NeverBlocks(partial(_enter_or_wait, queue))
        elif origin is Origin.FINISHED and stage.phase == before.phase:
            destination = NeverBlocks(queue.reenter)
        elif origin is Origin.PASSING or target.settings.when_full == "lose":
            destination = NeverBlocks(partial(self._enter_or_be_lost, queue))
        if target.settings.join:
            destination = Join(destination, queue.log, self.families)
        return (
            destination
            if stage.position == before.position
            else _NextOperation(stage.position, destination)
        )

    def _enter_or_be_lost(self, queue: Queue, job: Job) -> bool:
        return queue.offer(job) or self.boundary.lose(job, queue.log)


class Router:
    """For the jobs that leave phase k in one way, or that arrive if k is OUTSIDE."""

    def __init__(
        self,
        k: int,
        route_from: Callable[[Stage], Route],
        origin: Origin,
        destinations: Destinations,
        evaluator: Evaluator,
    ) -> None:
        self.k = k
        self.route_from = cache(route_from)
        self.origin = origin
        self.destinations = destinations
        self.evaluator = evaluator
        self.model = evaluator.model
        self.ways = network(self.model).ways
        self.has_routes = any(self.ways.routes)
        self.chance_slot = evaluator.state.layout.slot("route", k)  # in a job's draws

    def route_of(self, job: Job) -> Route:
        """The route that a job is to take."""
        return self.route_from(Stage(job.type_index, job.position, self.k))

    def _common_stage(self, types: Sequence[int]) -> Stage | None:
        """A stage that can stand for all of these types, if they have the same route."""
        if self.has_routes:
            return None
        first, *others = (Stage(index, 0, self.k) for index in types)
        is_common = all(self.route_from(stage) == self.route_from(first) for stage in others)
        return first if is_common else None

    def only_destination(self, types: Sequence[int]) -> Destination | None:
        """Where every job of these types goes, if there is no choice to make."""
        stage = self._common_stage(types)
        if stage is None or len((route := self.route_from(stage)).targets) > 1:
            return None
        return self._destination(stage, route, route.targets[0])

    def chooser(self, types: Sequence[int]) -> Chooser[Destination]:
        """The function that chooses for a job of any of these types."""

        @cache
        def of_stage(type_index: int, position: int) -> Chooser[Destination]:
            stage = Stage(type_index, position, self.k)
            route = self.route_from(stage)
            return self._chooser(stage, route, route)

        if stage := self._common_stage(types):
            return of_stage(stage.type, 0)
        return lambda job: of_stage(job.type_index, job.position)(job)

    def _chooser(self, stage: Stage, whole: Route, route: Route) -> Chooser[Destination]:
        """`route` is the `whole` route, or what one of its rules leads to."""
        if route.rules:
            outcomes = [self._chooser(stage, whole, rule.then) for rule in route.rules]
            return by_rules(route.rules, outcomes, self.evaluator, self.k)
        destination: Callable[[str], Destination] = partial(self._destination, stage, whole)
        if route.depends_on_state:  # then it is asked for each job
            destination = cache(destination)
        if function := route.function:
            ask = partial(self._ask, function, route.targets, _Present(self.destinations.phases))
            return lambda job: destination(ask(job))
        if route.shortest:
            phases = self.model.phases_by_name
            names = [name for name in route.targets if phases[name].most_on_shift] or route.targets
            return lambda job: destination(min(names, key=self._others_present))
        destinations = list(map(destination, route.targets))
        if route.to_all and len(destinations) > 1:
            return lambda job: destinations[job.branch]
        return by_chance(route.shares, destinations, self.chance_slot)

    def _destination(self, stage: Stage, route: Route, name: str) -> Destination:
        target = self.ways.follow(stage, name)
        if isinstance(target, Stage):
            return self.destinations.to_stage(stage, target, self.origin)
        return self.destinations.to_end(target, self.ways.wanted(stage, route))

    def _others_present(self, name: str) -> int:
        k = self.ways.numbers[name]
        is_on_its_channel = k == self.k and self.origin is Origin.FINISHED
        return self.destinations.phases[k].present - is_on_its_channel

    def _ask(
        self, function: Callable[[Finished], str], names: Sequence[str], present: _Present, job: Job
    ) -> str:
        visit = 0 if self.k == OUTSIDE else job.visit_number(self.k)
        chance = job.draws[self.chance_slot] / CERTAIN
        now = self.evaluator.env.now
        name = function(Finished(job.number, job.type, visit, now, chance, present))
        if not isinstance(name, str) or name not in names:
            owner = "the arrivals" if self.k == OUTSIDE else self.model.phases[self.k].name
            advice = suggest(str(name), names)
            raise ModelError(f"the routing function of {owner} returned {quote(name)}; {advice}")
        return name


@dataclass(frozen=True)
class _NextOperation:
    """A destination that also moves a job on in its type's route."""

    position: int
    destination: Any  # it has `put` too, if it can refuse a job

    def offer(self, job: Job) -> bool:
        job.position = self.position
        return self.destination.offer(job)

    def put(self, job: Job) -> Any:
        return self.destination.put(job)


def _enter_or_wait(queue: Queue, job: Job) -> bool:
    if not queue.offer(job):
        queue.put(job)
    return True
