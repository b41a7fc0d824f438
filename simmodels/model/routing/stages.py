"""A job's way through the line, stage by stage, and the share of jobs that make each move.

The engine, the guesses and the proofs all follow it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.model.line.references import ENDS, EXIT, ONWARD
from simmodels.model.line.routes import Route
from simmodels.model.line.treatments import Treatment
from simmodels.model.model import Model

OUTSIDE = -1  # the phase of a job that is arriving
_ONWARD = Route((ONWARD,))

LEAK = 1e-9  # gives the equations an answer where a closed loop has no exit
_SELDOM = 1e-3  # a guess at the share of a move that means cannot tell


class Stage(NamedTuple):
    """All that decides what is done with a job and where it may go. Indexes are from 0."""

    type: int
    position: int  # the number, from 1, of the latest operation of its route; else 0
    phase: int


Target = Stage | str  # or the name of an end


class Ways:
    """The rules that lead from one stage to the next."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.types = model.job_types
        self.numbers = {phase.name: k for k, phase in enumerate(model.phases)}
        self.routes = [[self.numbers[op.at] for op in job_type.route] for job_type in self.types]

    def is_on_route(self, stage: Stage) -> bool:
        """Whether the job is at an operation of its type's route, and not on a detour."""
        return stage.position > 0 and self.routes[stage.type][stage.position - 1] == stage.phase

    def treatment(self, stage: Stage) -> Treatment:
        """What the phase does with the job."""
        operation = stage.position if self.is_on_route(stage) else 0
        return self.model.phases[stage.phase].treatment(self.types[stage.type].name, operation)

    def become(self, stage: Stage, name: str) -> Stage:
        """A job of another type begins that type's route. One that keeps its type carries on."""
        index = self.model.type_indexes[name]
        return stage if index == stage.type else Stage(index, 0, stage.phase)

    def route(self, stage: Stage, channel: int = 0) -> Route:
        """Where the job goes next. A type's route comes before all that does not say `continue`."""
        if stage.phase == OUTSIDE:
            given = self.model.arrivals[stage.type].at
            applies = given and not given.named.isdisjoint({ONWARD, *ENDS} - self.numbers.keys())
        elif of_treatment := self.treatment(stage).next:
            return of_treatment
        else:
            given = self.model.phases[stage.phase].next_from(channel)
            is_detour = stage.position > 0 and not self.is_on_route(stage)
            applies = given and (is_detour or ONWARD in given.named)
        return given if given and (applies or not self.routes[stage.type]) else _ONWARD

    def follow(self, stage: Stage, target: str) -> Stage | str:
        """The stage that a target leads to, or the name of an end."""
        route = self.routes[stage.type]
        if target in self.numbers:
            k = self.numbers[target]
            return Stage(stage.type, _position_of(k, route, stage.position), k)
        if target != ONWARD:
            return target
        if route:
            is_over = stage.position == len(route)
            return EXIT if is_over else Stage(stage.type, stage.position + 1, route[stage.position])
        is_last = stage.phase + 1 == len(self.numbers)
        return EXIT if is_last else Stage(stage.type, 0, stage.phase + 1)

    def wanted(self, stage: Stage, route: Route) -> int | None:
        """The phase where a job that this route loses is counted: the first that it names."""
        names = (ONWARD,) if route.function else (*route.targets, *route.unused)
        targets = (self.follow(stage, name) for name in names)
        first = next((target.phase for target in targets if isinstance(target, Stage)), None)
        return 0 if first is None and stage.phase == OUTSIDE else first


def _position_of(k: int, route: list[int], position: int) -> int:
    """A job that is sent to a phase repeats its latest operation there, or else skips to the next.

    If its route does not have the phase, it makes a detour and keeps its position.
    """
    numbers = [number for number, phase in enumerate(route, 1) if phase == k]
    earlier = [number for number in numbers if number <= position]
    return max(earlier) if earlier else min(numbers, default=position)


class Move(NamedTuple):
    """One way out of a stage. Where the choice depends on the state, its shares are a guess."""

    route: Route
    share: float  # of the stage's jobs
    targets: list[tuple[Target, float]]  # with their shares of these jobs, or of their copies
    type: int  # the index of the type that the job leaves as
    is_finished: bool = True  # or else the job arrives, or has lost patience


def moves_from(ways: Ways, stage: Stage) -> Iterator[Move]:
    """Every way out of a stage: for each type that the job may become, and each kind of channel."""
    if stage.phase == OUTSIDE:
        yield _move(ways, stage, ways.route(stage), 1.0)._replace(is_finished=False)
        return
    phase = ways.model.phases[stage.phase]
    treatment = ways.treatment(stage)
    staying = 1.0
    if phase.when_impatient and treatment.visit.patience:
        staying -= _SELDOM
        yield _move(ways, stage, phase.when_impatient, _SELDOM)._replace(is_finished=False)
    results = [(stage, 1.0)]
    if becomes := treatment.visit.becomes:
        pairs = zip(becomes.names, becomes.shares, strict=True)
        results = [(ways.become(stage, name), share) for name, share in pairs]
    channels = phase.channels_for(ways.types[stage.type].name) or phase.distinct_channels
    for result, share in results:
        for channel in channels:
            yield _move(ways, result, ways.route(result, channel), staying * share / len(channels))


def _move(ways: Ways, stage: Stage, route: Route, share: float) -> Move:
    targets: list[tuple[Target, float]] = []
    for choice in route.choices:
        following = [ways.follow(stage, name) for name in choice.targets]
        weights = choice.shares or [_weight(choice, stage, target) for target in following]
        whole = sum(weights) * len(route.choices)
        targets += ((to, weight / whole) for to, weight in zip(following, weights, strict=True))
    return Move(route, share, targets, stage.type)


def _weight(route: Route, stage: Stage, target: Target) -> float:
    """A routing function is guessed to send most jobs onward."""
    is_next = isinstance(target, Stage) and target.phase == stage.phase + 1
    return _SELDOM if route.function and not is_next else 1.0


class Chain:
    """The stages that a job can get to from a start, if it stays whole."""

    def __init__(self, ways: Ways, start: Stage) -> None:
        self.start = start
        self.moves: dict[Stage, list[Move]] = {}
        self.shares: dict[Stage, dict[Target, float]] = {}
        pending = [self.start]
        for stage in pending:  # the list grows as stages are found
            if stage not in self.moves:
                self._add(stage, list(moves_from(ways, stage)))
                pending += (to for to in self.shares[stage] if isinstance(to, Stage))
        self.stages = list(self.moves)[1:]
        self.traps = self._traps()
        self.visits = self.visits_if([1.0] * len(ways.numbers))

    def _add(self, stage: Stage, moves: list[Move]) -> None:
        shares: dict[Target, float] = defaultdict(float)
        for move in moves:
            for target, share in move.targets:
                shares[target] += move.share * share
        self.moves[stage] = moves
        self.shares[stage] = dict(shares)

    def _traps(self) -> set[Stage]:
        """The stages from which no end can be reached."""
        origins = defaultdict(list)
        for stage, shares in self.shares.items():
            for target in shares:
                origins[target].append(stage)
        traps = set(self.moves)
        pending: list[Target] = [target for target in origins if isinstance(target, str)]
        while pending:
            freed = traps.intersection(origins[pending.pop()])
            traps -= freed
            pending += freed
        return {stage for stage in traps if stage.phase != OUTSIDE}

    def visits_if(self, passing: Sequence[float]) -> dict[Stage, float]:
        """A job's mean visits to each stage, if each phase lets this share of its jobs through."""
        stay = self._equations(passing)
        counts = np.linalg.solve(stay, np.eye(1, len(stay))[0])
        return dict(zip(self.stages, counts[1:].tolist(), strict=True))

    def sums_ahead(self, amounts: Floats) -> Floats:
        """For the start and each stage, the mean sum of the amounts there and at all that follow.

        Both have a row for each of `moves`.
        """
        return np.linalg.solve(self._equations(defaultdict(lambda: 1.0)).T, amounts).astype(float)

    def _equations(self, passing: Sequence[float] | Mapping[int, float]) -> Floats:
        numbers = {stage: number for number, stage in enumerate(self.moves)}
        stay = np.eye(len(numbers))
        for stage, shares in self.shares.items():
            kept = 1 if stage.phase == OUTSIDE else passing[stage.phase] - LEAK * bool(self.traps)
            for target, share in shares.items():
                if isinstance(target, Stage):
                    stay[numbers[target], numbers[stage]] -= share * kept
        return stay
