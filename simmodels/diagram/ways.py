"""The ways between the boxes of the diagram, and the words on them."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator

from rich.cells import cell_len

from simmodels.model.line.references import EXIT
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.model.routing.stages import OUTSIDE, Move, Stage
from simmodels.wording.figures import percent, short

Way = tuple[int, int | str]  # from a node to a node, or to the end "lost" or "scrap"
_MOST_LABELS = 2
_MOST_WAYS_NAMED = 3
_LETTERS = 19  # across a box


def lines_of(text: str) -> list[str]:
    """A text as the lines of a box. It is not cut short, since names may differ only at the end."""
    return textwrap.wrap(text, _LETTERS * len(text) // max(cell_len(text), 1))


def labelled_ways(model: Model) -> dict[Way, str]:
    """Every way that a job can take, with who takes it and why."""
    net = network(model)
    reasons: dict[Way, set[str]] = defaultdict(set)
    takers: dict[Way, set[int]] = defaultdict(set)
    leavers: dict[int, set[int]] = defaultdict(set)
    changing = set()  # the phases that a job may leave as another type
    for stage, moves in (pair for chain in net.chains for pair in chain.moves.items()):
        index = model.type_indexes[model.job_types[stage.type].name]
        leavers[stage.phase].add(index)
        if stage.phase != OUTSIDE and net.ways.treatment(stage).visit.becomes:
            changing.add(stage.phase)
        for move in moves:
            for (target, _), reason in zip(move.targets, _reasons(stage, move), strict=True):
                is_node = isinstance(target, Stage) or target == EXIT
                way = (stage.phase, net.node(target) if is_node else str(target))
                reasons[way].add(reason)
                takers[way].add(index)
    labels = {}
    for way, of_way in reasons.items():
        words = [] if "" in of_way else ["/".join(sorted(of_way)[:_MOST_LABELS])]
        is_for_some = takers[way] != leavers[way[0]] and way[0] not in changing
        if is_for_some and len(takers[way]) <= _MOST_LABELS:
            names = (model.job_types[index].name or "others" for index in sorted(takers[way]))
            words.insert(0, ", ".join(short(name, 10) for name in names))
        labels[way] = " ".join(words)
    return labels


def ways_on(model: Model, labels: dict[Way, str]) -> dict[int, list[str]]:
    """For each box with several ways on, the words for the first few of them."""
    names = [*(phase.name for phase in model.phases), "out"]
    found = defaultdict(list)
    for (start, end), words in labels.items():
        name = names[end] if isinstance(end, int) else end
        found[start].append(f"{name} ({words})" if words else name)
    for ways in found.values():
        if len(ways) > _MOST_WAYS_NAMED:
            kept = _MOST_WAYS_NAMED - 1
            ways[kept:] = [f"{len(ways) - kept} more ways"]
    return {start: ways for start, ways in found.items() if len(ways) > 1}


def _reasons(stage: Stage, move: Move) -> Iterator[str]:
    """Why a job goes to each of the move's targets; nothing if it always does."""
    route = move.route
    for choice in route.choices:
        for index in range(len(choice.targets)):
            share = percent(choice.shares[index]) if len(choice.shares) > 1 else ""
            if not move.is_finished and stage.phase != OUTSIDE:
                yield "gave up"
            elif route.rules:
                yield "by rule"
            elif route.to_all:
                yield "a copy"
            else:
                yield "shortest" if route.shortest else share
