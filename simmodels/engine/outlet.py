"""Where a channel sends a finished job."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Protocol

from simmodels.engine.draws import CERTAIN
from simmodels.engine.environment import Environment
from simmodels.engine.job import Job
from simmodels.errors import ModelError, quote, suggest
from simmodels.model.line.routes import Finished, Route


class Destination(Protocol):
    """The next phase's queue, or a `NeverBlocks`."""

    @property
    def offer(self) -> Callable[[Job], bool]:
        """Takes the job if it can. Only a queue ever declines, and the channel then waits."""


@dataclass(frozen=True)
class NeverBlocks:
    """A destination that never blocks: the exit, the job's own phase, or one that loses jobs."""

    offer: Callable[[Job], bool]


Chooser = Callable[[Job], Destination]


@dataclass(frozen=True, slots=True)
class Outlet:
    """A channel's way onward."""

    only: Destination | None  # if there is no choice to make
    choose: Chooser
    # A choice that depends on the room ahead waits for this turn of the instant. 0 means at once.
    turn: int
    pieces: Callable[[Any, Job], Iterator[Job]] | None  # if more than the one job leaves
    on_blocked: Callable[[], None]
    scrap: Callable[[Job], None]


class Headcount(Mapping[str, int]):
    """The jobs present at each phase, by name. It counts only when it is asked."""

    def __init__(self, names: Sequence[str], count: Callable[[str], int]) -> None:
        self.names = names
        self.count = count

    def __getitem__(self, name: str) -> int:
        return self.count(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True)
class Router:
    """Turns the routes out of one phase into functions from a job to its destination."""

    env: Environment
    phase: str
    index: int
    destination: Callable[[str], Destination]  # by name
    present: Headcount
    chance_slot: int  # where a job's draws hold the chance for its route

    def only_destination(self, routes: Sequence[Route]) -> Destination | None:
        """Where every job goes, if these routes leave no choice."""
        targets = {name for route in routes for name in route.targets}
        return self.destination(*targets) if len(targets) == 1 else None

    def chooser(self, routes: Sequence[Route]) -> Chooser:
        """From a route for each type of job."""
        if all(route == routes[0] for route in routes):
            return self._chooser(routes[0])
        by_type = [self._chooser(route) for route in routes]
        return lambda job: by_type[job.type_index](job)

    def _chooser(self, route: Route) -> Chooser:
        if function := route.function:
            return lambda job: self.destination(self._ask(function, route.targets, job))
        if route.shortest:
            return lambda job: self.destination(min(route.targets, key=self._others_present))
        first, *_ = destinations = [self.destination(name) for name in route.targets]
        if len(destinations) == 1:
            return lambda job: first
        if route.to_all:
            return lambda job: destinations[job.branch]
        bounds = [share * CERTAIN for share in accumulate(route.shares[:-1])]
        slot = self.chance_slot
        return lambda job: destinations[bisect_right(bounds, job.draws[slot])]

    def _others_present(self, name: str) -> int:
        return self.present[name] - (name == self.phase)  # the job itself is still on its channel

    def _ask(self, function: Callable[[Finished], str], names: Sequence[str], job: Job) -> str:
        visit = 1 + (job.returns or {}).get(self.index, 0)
        chance = job.draws[self.chance_slot] / CERTAIN
        name = function(Finished(job.number, job.type, visit, self.env.now, chance, self.present))
        if not isinstance(name, str) or name not in names:
            advice = suggest(str(name), names)
            raise ModelError(
                f"the routing function of {self.phase} returned {quote(name)}; {advice}"
            )
        return name
