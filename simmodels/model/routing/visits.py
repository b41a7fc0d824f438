"""How often a job that is split, joined or combined visits each phase, and where copies end."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simmodels.model.line.amounts import mean_amount
from simmodels.model.line.references import EXIT, LOST, SCRAP
from simmodels.model.model import Model, once_per_model
from simmodels.model.routing.network import network
from simmodels.model.routing.stages import LEAK, OUTSIDE, Move, Stage, Target

_MOST_STATES = 1000

# A stage or an end, and the copies made by each split that the job is inside, the latest last.
_State = tuple[Target, tuple[int, ...]]

_Splits = tuple[int, ...]  # the phases whose splits a job is inside, the latest last


class Passage(NamedTuple):
    """What comes of one arriving job on average, if none is lost and combined batches are full."""

    visits: list[float]  # to each phase
    served: float  # jobs that leave the line by the exit
    stages: dict[Stage, float]  # the visits to each


@once_per_model
def passages(model: Model) -> list[Passage]:
    """The passage of each type of job."""
    whole = [_whole(model, index) for index in range(len(model.arrivals))]
    if not regroups(model):
        return whole
    return [_in_pieces(model, index) or passage for index, passage in enumerate(whole)]


def _whole(model: Model, index: int) -> Passage:
    net = network(model)
    served = 1.0
    if net.sends_to(LOST) or net.sends_to(SCRAP):
        chain = net.chains[index]
        visits = chain.visits | {chain.start: 1.0}
        served = sum(count * chain.shares[stage].get(EXIT, 0) for stage, count in visits.items())
    return Passage(net.visits[index], served or 1.0, net.stage_visits[index])


def regroups(model: Model) -> bool:
    """Whether any job comes apart, or is combined with others."""
    return model.makes_copies or any(p.batch and p.batch.combine for p in model.phases)


def has_too_many_pieces(model: Model) -> bool:
    """Whether a job's pieces multiply without end, or past ten million."""
    return any(_in_pieces(model, index) is None for index in range(len(model.arrivals)))


def _in_pieces(model: Model, index: int) -> Passage | None:
    """Solves the flow equations; None if one job makes over ten million visits to a phase."""
    net = network(model)
    states: list[_State] = [(net.chains[index].start, ())]
    numbers = {states[0]: 0}
    moves = []
    for origin, state in enumerate(states):  # the list grows as states are found
        if len(states) > _MOST_STATES:  # too many to solve, so the job is taken as whole
            return _whole(model, index)
        for target, amount in _onward(model, index, state):
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
            moves.append((numbers[target], origin, amount))
    stay = np.eye(len(states))
    for to, origin, amount in moves:
        stay[to, origin] -= amount * (1 - LEAK)
    counts = np.linalg.solve(stay, np.eye(len(states))[0])
    only_leaks = counts.max() > 0.01 / LEAK and net.last_trap(index) is None
    if counts.min() < -LEAK or only_leaks:
        return None
    visits = [0.0] * net.exit
    stages: dict[Stage, float] = {}
    served = 0.0
    for (at, _), count in zip(states[1:], counts[1:].tolist(), strict=True):
        if isinstance(at, Stage):
            visits[at.phase] += count
            stages[at] = stages.get(at, 0) + count
        elif at == EXIT:
            served += count
    return Passage(visits, served or 1.0, stages)


def _onward(model: Model, index: int, state: _State) -> list[tuple[_State, float]]:
    """The states that follow a visit, and how many visits each gets from it."""
    net = network(model)
    stage, splits = state
    if not isinstance(stage, Stage):
        return []
    found: list[tuple[_State, float]] = []
    for move in net.chains[index].moves[stage]:
        split = net.ways.treatment(stage).visit.split if move.is_finished else None
        batch = model.phases[stage.phase].batch if move.is_finished else None
        parts = math.ceil(mean_amount(split.into)) if split else _lots_at(model, stage)
        pieces = parts * (len(move.targets) if move.route.to_all else 1)
        leaving = move.share * pieces / (batch.size if batch and batch.combine else 1)
        inside = (*splits, pieces) if _makes_copies(model, stage, move) else splits
        for target, share in move.targets:
            amount = leaving * share
            if not isinstance(target, Stage):
                found.append(((target, ()), amount / float(np.prod(inside, dtype=float))))
            elif inside and model.phases[target.phase].join:
                found.append(((target, inside[:-1]), amount / inside[-1]))
            else:
                found.append(((target, inside), amount))
    return found


def _lots_at(model: Model, stage: Stage) -> int:
    return model.job_types[stage.type].lots if stage.phase == OUTSIDE else 1


def _makes_copies(model: Model, stage: Stage, move: Move) -> bool:
    if stage.phase == OUTSIDE:
        return move.route.to_all or bool(model.job_types[stage.type].lot)
    split = network(model).ways.treatment(stage).visit.split if move.is_finished else None
    return move.route.to_all or bool(split and not split.separate)


@dataclass
class Copies:
    """Where copies can go. Phases, OUTSIDE and the exit are numbered as in the network."""

    ends: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # by split
    endless: set[int] = field(default_factory=set)  # splits that their own pieces come back to
    combined: set[int] = field(default_factory=set)  # phases that combine copies before their join
    retyped: set[int] = field(default_factory=set)  # phases that change their type before it


@once_per_model
def copies(model: Model) -> Copies:
    """Walks every route of every type."""
    found = Copies()
    for index in range(len(model.arrivals)):
        _walk(model, index, found)
    return found


def _walk(model: Model, index: int, found: Copies) -> None:
    net = network(model)
    chain = net.chains[index]
    seen: set[tuple[Stage, _Splits]] = set()
    pending: list[tuple[Stage, _Splits]] = [(chain.start, ())]
    while pending and not found.endless:
        stage, splits = state = pending.pop()
        if state in seen:
            continue
        seen.add(state)
        for move in chain.moves[stage]:
            is_split = _makes_copies(model, stage, move)
            if is_split and stage.phase in splits:
                found.endless.add(stage.phase)
            inside = (*splits, stage.phase) if is_split else splits
            for target, _ in move.targets:
                if not isinstance(target, Stage):  # a copy that is lost or scrapped ends the job
                    for k in inside if target == EXIT else ():
                        found.ends[k].add(net.exit)
                elif inside and model.phases[target.phase].join:
                    found.ends[inside[-1]].add(target.phase)
                    pending.append((target, inside[:-1]))
                else:
                    pending.append((target, inside))
    for stage, splits in seen:
        if stage.phase != OUTSIDE and any(found.ends.get(k, set()) - {net.exit} for k in splits):
            batch = model.phases[stage.phase].batch
            if batch and batch.combine:
                found.combined.add(stage.phase)
            if net.ways.treatment(stage).visit.becomes:
                found.retyped.add(stage.phase)
