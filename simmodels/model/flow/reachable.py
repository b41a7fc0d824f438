"""Where jobs can really get to, once shares of 0, rates of 0 and missing channels are counted."""

from typing import NamedTuple

from simmodels.model.flow.moves import Move, Target
from simmodels.model.flow.network import network, reach
from simmodels.model.flow.stages import OUTSIDE, Stage
from simmodels.model.line.references import ENDS, EXIT
from simmodels.model.model import Model, once_for_all_sizes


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
