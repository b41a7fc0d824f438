"""The routes as a graph: where jobs can go, and how often each type visits each phase."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from simmodels.model.fields import UNLIMITED
from simmodels.model.line.arrivals import Arrivals
from simmodels.model.line.references import EXIT
from simmodels.model.line.routes import Route
from simmodels.model.model import Model, once_per_model

LEAK = 1e-9  # gives the equations an answer where a closed loop has no exit


@once_per_model
def network(model: Model) -> "Network":
    """The network of a model's routes."""
    return Network(model)


def reach(starts: Iterable[int], onward: Callable[[int], Iterable[int]]) -> set[int]:
    """The nodes of a graph that can be reached from `starts`, those included."""
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(onward(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


class Network:
    """A model's routes as a graph, whose nodes are the phases and the exit.

    Phases and types are numbered from 0, as listed. The exit is one past the phases.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.exit = len(model.phases)
        self.names = [phase.name for phase in model.phases] + [EXIT]
        self.numbers = {name: k for k, name in enumerate(self.names)}
        self.entries = [self.numbers[source.at] if source.at else 0 for source in model.arrivals]
        self.is_straight = not any(self.entries) and not any(p.routes() for p in model.phases)
        # For each type and phase, the share of jobs that go on to each node.
        self.shares = [
            [self._shares(k, source.type) for k in range(self.exit)] + [{}]
            for source in model.arrivals
        ]

    def route(self, k: int, job_type: str | None, channel: int | None) -> Route:
        """The route that a job takes from phase k, which by default leads to the next one."""
        return self.model.phases[k].next_for(job_type, channel) or Route((self.names[k + 1],))

    def _shares(self, k: int, job_type: str | None) -> dict[int, float]:
        """The share of a type's jobs, or of their copies, that go from phase k to each node."""
        if self.is_straight:
            return {k + 1: 1.0}
        channels = self.model.phases[k].distinct_channels
        shares: dict[int, float] = {}
        for channel in channels:
            for target, share in self.shares_of(self.route(k, job_type, channel), k).items():
                shares[target] = shares.get(target, 0) + share / len(channels)
        return shares

    def shares_of(self, route: Route, k: int) -> dict[int, float]:
        """The share that a route from phase k sends to each node.

        Where the choice depends on the state, this is a guess: evenly, but mostly onward.
        """
        targets = [self.numbers[name] for name in route.targets]
        weights = route.shares or [1e-3 if route.function and t != k + 1 else 1 for t in targets]
        shares: dict[int, float] = {}
        for target, weight in zip(targets, weights, strict=True):
            shares[target] = shares.get(target, 0) + weight / sum(weights)
        return shares

    @cached_property
    def reached(self) -> list[set[int]]:
        """For each type, the nodes that its jobs can get to."""
        pairs = zip(self.entries, self.shares, strict=True)
        return [reach([entry], shares.__getitem__) for entry, shares in pairs]

    @cached_property
    def targets(self) -> list[set[int]]:
        """For each phase, the phases that any job can go to next."""
        targets: list[set[int]] = [set() for _ in range(self.exit)]
        for shares, reached in zip(self.shares, self.reached, strict=True):
            for k in reached - {self.exit}:
                targets[k].update(shares[k])
        return [own - {self.exit} for own in targets]

    @cached_property
    def fed(self) -> set[int]:
        """The phases that get jobs from phases."""
        return set().union(*self.targets)

    @cached_property
    def revisited(self) -> set[int]:
        """The phases that a job can come back to."""
        if self.is_straight:
            return set()
        return {
            k for k, own in enumerate(self.targets) if k in reach(own, self.targets.__getitem__)
        }

    def visitors(self, k: int) -> list[Arrivals]:
        """The arrivals whose jobs can get to phase k."""
        pairs = zip(self.model.arrivals, self.reached, strict=True)
        return [source for source, reached in pairs if k in reached]

    def last_trap(self, type_index: int) -> int | None:
        """The last phase that a type's jobs can get to and that has no way to the exit, if any."""
        onward = self.shares[type_index].__getitem__
        last_first = sorted(self.reached[type_index], reverse=True)
        return next((k for k in last_first if self.exit not in reach([k], onward)), None)

    def holds_back(self, k: int) -> bool:
        """Whether a job can be blocked on its way into node k."""
        return (
            k < self.exit
            and self.model.places(k) < UNLIMITED
            and self.model.phases[k].when_full == "block"
        )

    def can_block(self, k: int) -> bool:
        """Whether a job that has finished at phase k can be blocked by another phase."""
        return any(self.holds_back(target) for target in self.targets[k] - {k})

    def can_lose(self, k: int) -> bool:
        """Whether a job can be lost because phase k is full."""
        pairs = zip(self.entries, self.model.arrivals, strict=True)
        from_outside = any(entry == k and source.is_open for entry, source in pairs)
        from_inside = k in self.fed and self.model.phases[k].when_full == "lose"
        return self.model.places(k) < UNLIMITED and (from_outside or from_inside)

    @cached_property
    def visits(self) -> list[list[float]]:
        """For each type, a job's mean number of visits to each phase, if it stays whole."""
        if self.is_straight:
            return [[1.0] * self.exit for _ in self.entries]
        visits = []
        for index, (entry, shares) in enumerate(zip(self.entries, self.shares, strict=True)):
            moves = np.zeros((self.exit + 1, self.exit + 1))
            for k in self.reached[index]:
                moves[list(shares[k]), k] = list(shares[k].values())
            if self.last_trap(index) is not None:
                moves *= 1 - LEAK
            stay = np.eye(self.exit + 1) - moves
            visits.append(np.linalg.solve(stay, np.eye(self.exit + 1)[entry])[:-1].tolist())
        return visits

    @cached_property
    def downstream_first(self) -> list[int]:
        """The phases, each after those that it feeds, as far as loops allow."""
        later = [len(reach([k], self.targets.__getitem__)) for k in range(self.exit)]
        return sorted(range(self.exit), key=lambda k: (later[k], -k))
