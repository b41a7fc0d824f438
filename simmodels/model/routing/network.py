"""The routes as a graph: where jobs can go, and how often each type visits each phase."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

from simmodels.model.fields import UNLIMITED
from simmodels.model.line.arrivals import Arrivals
from simmodels.model.line.references import ENDS, EXIT, LOST, ONWARD
from simmodels.model.line.routes import Route
from simmodels.model.line.treatments import Treatment
from simmodels.model.model import Model, once_for_all_sizes, once_per_model
from simmodels.model.routing.stages import LEAK, OUTSIDE, Chain, Move, Stage, Target, Ways

_Node = TypeVar("_Node")


@once_per_model
def network(model: Model) -> "Network":
    """The network of a model's routes."""
    return Network(model)


def reach(starts: Iterable[_Node], onward: Callable[[_Node], Iterable[_Node]]) -> set[_Node]:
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

    Phases and arriving types are numbered from 0, as listed. The exit is one past the phases, and
    stands for every end. Jobs count under the type that they arrive as, whatever they become.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.exit = len(model.phases)
        self.names = [phase.name for phase in model.phases] + [EXIT]
        self.numbers = dict.fromkeys(ENDS, self.exit) | {n: k for k, n in enumerate(self.names)}
        self.entries = [self.numbers[model.first_phase(source)] for source in model.arrivals]
        self._senders: dict[str, set[int]] = {}
        self.is_straight = not (
            any(self.entries)
            or "arrivals.choice" in model.features
            or model.has_stages
            or any(phase.routes() for phase in model.phases)
        )

    @cached_property
    def ways(self) -> Ways:
        return Ways(self.model)

    @cached_property
    def chains(self) -> list[Chain]:
        """For each arriving type, the stages that its jobs go through."""
        return [Chain(self.ways, Stage(i, 0, OUTSIDE)) for i in range(len(self.entries))]

    def node(self, target: Target) -> int:
        """The node of a stage or an end."""
        return target.phase if isinstance(target, Stage) else self.exit

    @cached_property
    def stage_visits(self) -> list[dict[Stage, float]]:
        """For each arriving type, the mean visits to each stage of a job that stays whole."""
        if not self.is_straight:
            return [chain.visits for chain in self.chains]
        phases = range(self.exit)
        return [{Stage(i, 0, k): 1.0 for k in phases} for i in range(len(self.entries))]

    @cached_property
    def stages(self) -> list[list[Stage]]:
        """For each phase, the stages that jobs can be in there."""
        found: list[dict[Stage, None]] = [{} for _ in range(self.exit)]
        for stage in (stage for visits in self.stage_visits for stage in visits):
            found[stage.phase][stage] = None
        return list(map(list, found))

    @cached_property
    def starts(self) -> list[set[int]]:
        """For each arriving type, the nodes where its jobs may enter."""
        if self.is_straight:
            return [{0} for _ in self.entries]
        return [set(map(self.node, chain.shares[chain.start])) for chain in self.chains]

    @cached_property
    def shares(self) -> list[list[dict[int, float]]]:
        """For each arriving type and node, the share of its jobs or copies that go to each node."""
        if self.is_straight:
            return [[*({k + 1: 1.0} for k in range(self.exit)), {}] for _ in self.entries]
        return list(map(self._shares, self.chains))

    def _shares(self, chain: Chain) -> list[dict[int, float]]:
        weights = {stage: max(visits, LEAK) for stage, visits in chain.visits.items()}
        totals: dict[int, float] = defaultdict(float)
        for stage, weight in weights.items():
            totals[stage.phase] += weight
        found: list[dict[int, float]] = [{} for _ in self.names]
        for stage, weight in weights.items():
            shares = found[stage.phase]
            for target, share in chain.shares[stage].items():
                node = self.node(target)
                shares[node] = shares.get(node, 0) + share * (weight / totals[stage.phase])
        return found

    @cached_property
    def reached(self) -> list[set[int]]:
        """For each arriving type, the nodes that its jobs can get to."""
        pairs = zip(self.starts, self.shares, strict=True)
        return [reach(starts, shares.__getitem__) for starts, shares in pairs]

    @cached_property
    def targets(self) -> list[set[int]]:
        """For each phase, the phases that any job can go to next."""
        targets: list[set[int]] = [set() for _ in range(self.exit)]
        for shares, reached in zip(self.shares, self.reached, strict=True):
            for k in reached - {self.exit}:
                targets[k].update(shares[k])
        return [of_phase - {self.exit} for of_phase in targets]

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
            k
            for k, following in enumerate(self.targets)
            if k in reach(following, self.targets.__getitem__)
        }

    def loop_of(self, k: int) -> set[int]:
        """A phase, and those that jobs can go to from it and come back from."""
        onward = self.targets.__getitem__
        later = reach([k], onward) if k in self.revisited else {k}
        return {each for each in later if k in reach([each], onward)}

    @cached_property
    def awaited(self) -> set[int]:
        """The types that a run with no duration waits for: those that are or may become counted."""
        types = self.model.job_types
        counted = {job_type.index for job_type in types if job_type.counted}
        if len(counted) == len(types) or not self.model.has_stages:
            return counted
        origins = defaultdict(set)
        for stage in (stage for stages in self.stages for stage in stages):
            becomes = self.ways.treatment(stage).visit.becomes
            for name in becomes.names if becomes else ():
                origins[self.model.type_indexes[name]].add(stage.type)
        return reach(counted, origins.__getitem__)

    @cached_property
    def awaited_arrivals(self) -> set[int]:
        """The awaited types that arrive. Jobs can only become the others."""
        return self.awaited.intersection(range(len(self.model.arrivals)))

    def treatments(self, k: int) -> list[Treatment]:
        """What phase k does with the jobs that can get to it."""
        return list(dict.fromkeys(map(self.ways.treatment, self.stages[k])))

    def visitors(self, k: int) -> list[Arrivals]:
        """The arrivals whose jobs can get to phase k."""
        pairs = zip(self.model.arrivals, self.reached, strict=True)
        return [source for source, reached in pairs if k in reached]

    def last_trap(self, type_index: int) -> int | None:
        """The last phase that a type's jobs can get to and that has no way to the exit, if any."""
        traps = () if self.is_straight else self.chains[type_index].traps
        return max((stage.phase for stage in traps), default=None)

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

    @cached_property
    def loses_midway(self) -> bool:
        """Whether a job can be lost after the instant of its arrival."""
        phases = self.model.phases
        by_rule = self.sends_to(LOST) - {OUTSIDE}
        when_full = any(phases[k].when_full == "lose" for k in self.fed)
        return bool(by_rule or when_full or any(phase.when_impatient for phase in phases))

    def loses_when_full(self, k: int) -> bool:
        """Whether a job can be lost because phase k has no room."""
        if self.model.places(k) == UNLIMITED:
            return False
        pairs = zip(self.starts, self.model.arrivals, strict=True)
        from_outside = any(k in starts and source.is_open for starts, source in pairs)
        from_inside = k in self.fed and self.model.phases[k].when_full == "lose"
        routes = (phase.when_impatient for phase in self.model.phases if phase.when_impatient)
        from_inside |= any({self.names[k], ONWARD} & route.named for route in routes)
        return from_outside or from_inside

    @cached_property
    def baulked(self) -> set[int | None]:
        """The phases at which the jobs that routes lose are counted."""
        return {self.ways.wanted(stage, route) for stage, route in self._routes_to(LOST)}

    def sends_to(self, end: str) -> set[int]:
        """The phases, and OUTSIDE, whose routes name this end, if only with a share of 0."""
        if end not in self._senders:
            self._senders[end] = {stage.phase for stage, _ in self._routes_to(end)}
        return self._senders[end]

    def _routes_to(self, end: str) -> Iterator[tuple[Stage, Route]]:
        if self.is_straight or end in self.model.phases_by_name:
            return
        for stage, moves in (pair for chain in self.chains for pair in chain.moves.items()):
            yield from ((stage, move.route) for move in moves if end in move.route.named)

    @cached_property
    def visits(self) -> list[list[float]]:
        """For each type, a job's mean number of visits to each phase, if it stays whole."""
        if self.is_straight:
            return [[1.0] * self.exit for _ in self.entries]
        found = [[0.0] * self.exit for _ in self.entries]
        for visits, by_stage in zip(found, self.stage_visits, strict=True):
            for stage, count in by_stage.items():
                visits[stage.phase] += count
        return found

    @cached_property
    def downstream_first(self) -> list[int]:
        """The phases, each after those that it feeds, as far as loops allow."""
        later = [len(reach([k], self.targets.__getitem__)) for k in range(self.exit)]
        return sorted(range(self.exit), key=lambda k: (later[k], -k))


class Reachable(NamedTuple):
    """What can happen to jobs. What it leaves out is sure not to. Types go by their indexes."""

    arriving: set[int]
    visitors: list[set[int]]  # for each phase, the types that can come to it
    ends: set[tuple[int, str]]  # each type, with the ends that a route can take it to


@once_for_all_sizes
def reachable(model: Model) -> Reachable:
    """Follows the jobs of every type that arrives."""
    if model.processes:  # they may put any job anywhere
        types = set(range(len(model.job_types)))
        ends = {(index, end) for index in types for end in ENDS}
        return Reachable(types, [types for _ in model.phases], ends)
    arriving = {index for index, source in enumerate(model.arrivals) if source.brings_jobs}
    if network(model).is_straight and not model.lacks_capacity:
        exits = {(index, EXIT) for index in arriving}
        return Reachable(arriving, [arriving for _ in model.phases], exits)
    found = Reachable(arriving, [set() for _ in model.phases], set())
    for index in arriving:
        _follow(model, index, found)
    return found


def _follow(model: Model, index: int, found: Reachable) -> None:
    """Adds the visits and the ends of the jobs that arrive as one type."""
    chain = network(model).chains[index]

    def ways_out(stage: Stage) -> list[tuple[Move, Target]]:
        can_finish = stage.phase == OUTSIDE or model.phases[stage.phase].most_on_shift
        moves = (move for move in chain.moves[stage] if can_finish or not move.is_finished)
        return [(move, target) for move in moves for target, _ in move.targets]

    def onward(stage: Stage) -> list[Stage]:
        return [target for _, target in ways_out(stage) if isinstance(target, Stage)]

    for stage in reach([chain.start], onward):
        if stage != chain.start:
            found.visitors[stage.phase].add(stage.type)
        found.ends.update((move.type, to) for move, to in ways_out(stage) if isinstance(to, str))
