"""Follows the copies of each split to the join or the exit where they end."""

from collections import defaultdict
from dataclasses import dataclass, field

from simmodels.model.flow.network import network
from simmodels.model.model import Model, once_per_model

_Splits = tuple[int, ...]  # the phases whose splits a job is inside, the latest last


@dataclass
class Copies:
    """Where copies can go. Phases and the exit are numbered as in the network."""

    ends: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # by split
    endless: set[int] = field(default_factory=set)  # splits that their own pieces come back to
    combined: set[int] = field(default_factory=set)  # phases that combine copies before their join


@once_per_model
def copies(model: Model) -> Copies:
    """Walks every route of every type."""
    found = Copies()
    for index in range(len(model.arrivals)):
        _walk(model, index, found)
    return found


def _walk(model: Model, index: int, found: Copies) -> None:
    net = network(model)
    job_type = model.arrivals[index].type
    seen: set[tuple[int, _Splits]] = set()
    pending: list[tuple[int, _Splits]] = [(net.entries[index], ())]
    combining = []
    while pending and not found.endless:
        k, splits = state = pending.pop()
        if state in seen:
            continue
        seen.add(state)
        phase = model.phases[k]
        if phase.batch and phase.batch.combine:
            combining += [(k, split) for split in splits]
        for route in (net.route(k, job_type, channel) for channel in phase.distinct_channels):
            is_split = route.to_all or bool(phase.split and not phase.split.separate)
            if is_split and k in splits:
                found.endless.add(k)
            inside = (*splits, k) if is_split else splits
            for target in (net.numbers[name] for name in route.targets):
                if target == net.exit:
                    for split in inside:
                        found.ends[split].add(target)
                elif inside and model.phases[target].join:
                    found.ends[inside[-1]].add(target)
                    pending.append((target, inside[:-1]))
                else:
                    pending.append((target, inside))
    found.combined |= {k for k, split in combining if found.ends[split] - {net.exit}}
