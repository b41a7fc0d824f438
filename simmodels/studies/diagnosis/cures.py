"""Names what limits a phase where jobs pile up, from the tallies of a run in which they do."""

import math
from collections.abc import Iterator

from simmodels.errors import listing
from simmodels.estimates.loads import CLEARLY_OVER, find_loads
from simmodels.measure.tallies import Tallies
from simmodels.model.flow.means import holding_phases
from simmodels.model.flow.stability import blocking_group
from simmodels.model.line.amounts import usual_most
from simmodels.model.line.phase import Phase
from simmodels.model.model import Model
from simmodels.model.routing.network import network

_FULLY_USED = 0.9
_NOTABLE = 0.05  # of a channel's time
_FEW_LOTS = 2  # a stock with no more than this is as good as empty
_MOST_CURES = 3


def overloads_in(model: Model, tallies: Tallies | None) -> dict[str, float]:
    """The loads over 100% in a run, by name; none if the run did not count them."""
    loads = find_loads(model, tallies) if tallies and tallies.only is None else []
    return {each.name: each.load for each in loads if each.load > CLEARLY_OVER}


def describe_overloads(model: Model, loads: dict[str, float], qualifier: str = "") -> str:
    """Names every place with its load, the highest first."""
    first, *others = sorted(loads, key=lambda name: -loads[name])
    share = f"{qualifier}{loads[first]:.0%}"
    text = f"{first} is given {share} of the work that it can do"
    if first in model.stocks:
        text = f"Jobs ask for {share} of what is given to the stock {first}"
    return listing([text, *(f"{name} {loads[name]:.0%}" for name in others)])


def cures(model: Model, k: int, tallies: Tallies) -> list[str]:
    """What would let phase k take more jobs, such as "add units of berth"."""
    group = blocking_group(model, k)
    net = network(model)
    goes_round = model.phases[k].is_delay and k in net.revisited
    if goes_round:  # until another phase can take them
        group = group.union(*(net.targets[each] for each in net.loop_of(k)))
    # Units that jobs hold come back only as fast as the phases on their way let them.
    taken = [(each, name) for each in group for name in model.phases[each].pools("takes")]
    for each, name in taken:
        if name in model.resources and _is_waited_for(name, tallies):
            group |= holding_phases(model, each, name)
    phases = [model.phases[each] for each in sorted(group)]
    found = [cure for phase in phases for cure in _for_stocks(model, phase, tallies)]
    found += (cure for phase in phases for cure in _for_channels(model, phase, tallies))
    # More units to hold would only let more jobs wait for a limit that was found above.
    verbs = ("needs",) if found else ("needs", "takes")
    asked = {name for phase in phases for name in phase.pools(*verbs)}
    use = {
        name: _ratio(tallies, name, "busy_time", "unit_time")
        for name in model.resources
        if name in asked and _is_waited_for(name, tallies)
    }
    short = [name for name, share in use.items() if share >= _FULLY_USED]
    needed = [name for name in short if any(name in phase.pools("needs") for phase in phases)]
    if use and not (short or found):
        short = [max(use, key=use.__getitem__)]
    found = [c for name in needed or short for c in _for_resource(model, name, tallies)] + found
    queued = [phase for phase in phases if not phase.is_delay]
    if goes_round and queued and not found:
        found = [f"add channels at {max(queued, key=lambda p: _own_share(p, tallies)).name}"]
    return list(dict.fromkeys(found))[:_MOST_CURES] or [
        "add channels or waiting room from there on"
    ]


def _for_stocks(model: Model, phase: Phase, tallies: Tallies) -> Iterator[str]:
    jobs = phase.batch.size if phase.batch else 1
    for verb, name, amount in (a for step in phase.all_steps.values() for a in step.amounts()):
        if name not in model.stocks or _own_share(phase, tallies) >= 0.99:
            continue
        duration = tallies["duration"].sum()
        level = tallies[f"{name}.level_time"].sum() / duration
        is_often_empty = tallies[f"{name}.empty_time"].sum() >= _NOTABLE * duration
        few = _FEW_LOTS * jobs * usual_most(amount)
        if verb == "takes" and (level < few or is_often_empty):
            yield f"feed the stock {name} faster"
        if verb == "gives" and model.stocks[name].capacity - level < few and not is_often_empty:
            yield f"take from the stock {name} faster"


def _for_resource(model: Model, name: str, tallies: Tallies) -> Iterator[str]:
    """More units are no use if those that are on stand idle, and work waits for the others."""
    resource = model.resources[name]
    calendar_time = resource.units * tallies["duration"].sum()
    on = tallies[f"{name}.unit_time"].sum() / calendar_time if resource.units else 1
    sound = 1 / (1 + sum(1 / cause.availability - 1 for cause in resource.breakdowns))
    is_often_off = on < 1 - _NOTABLE
    if not is_often_off or _ratio(tallies, name, "busy_time", "unit_time") >= _FULLY_USED * sound:
        yield f"add units of {name}"
    if is_often_off and resource.shifts:
        yield f"lengthen the shifts of {name}"
    if is_often_off and resource.gate:
        yield f"loosen the 'open_when:' of {name}"
    if sound < 1 - _NOTABLE:
        yield f"make the repairs of {name} fewer or shorter"


def _for_channels(model: Model, phase: Phase, tallies: Tallies) -> Iterator[str]:
    name = phase.name
    if phase.has_gates and _ratio(tallies, name, "off_time", "calendar_time") >= _NOTABLE:
        yield f"loosen the 'open_when:' at {name}"
    if phase.has_skills and (types := _types_that_wait(model, name, tallies)):
        yield f"add channels that take {listing(types)} at {name}"
        return
    if _own_share(phase, tallies) < _FULLY_USED:
        return
    crews = dict.fromkeys(crew for cause in phase.causes for crew in cause.needs)
    if crews and _ratio(tallies, name, "repair_wait_time", "channel_time") >= _NOTABLE:
        for crew in (crew for crew in crews if _is_waited_for(crew, tallies)):
            yield from _for_resource(model, crew, tallies)
        if any(_ratio(tallies, crew, "busy_time", "unit_time") >= _FULLY_USED for crew in crews):
            return  # more channels would only wait for the same crew
    if _ratio(tallies, name, "setup_time", "channel_time") >= _NOTABLE:
        chores = "changeovers fewer or shorter" if phase.setup else "cleanups shorter"
        yield f"make the {chores} at {name}"
    if phase.batch:
        yield f"make the batches at {name} larger"
    yield f"add channels at {name}"


def _types_that_wait(model: Model, phase: str, tallies: Tallies) -> list[str]:
    """The types that make up a notable part of a phase's queue, unless it is held up elsewhere."""
    held_up = (
        _ratio(tallies, phase, f"{s}_time", "channel_time") for s in ("blocked", "resource_wait")
    )
    if sum(held_up) > 1 - _FULLY_USED:
        return []
    least = _NOTABLE * tallies[f"{phase}.queue_time"].sum()
    names = {kind: f"{phase}.{kind}.queue_time" for kind in model.types}
    return [kind for kind, n in names.items() if n in tallies.names and tallies[n].sum() > least]


def _own_share(phase: Phase, tallies: Tallies) -> float:
    """The share of its channels' time in which a phase waits for nothing outside itself."""
    if phase.is_delay:
        return 0.0
    states = ("busy_time", "setup_time", "down_time")
    return sum(_ratio(tallies, phase.name, state, "channel_time") for state in states)


def _is_waited_for(resource: str, tallies: Tallies) -> bool:
    return bool(tallies[f"{resource}.queue_time"].any())


def _ratio(tallies: Tallies, owner: str, part: str, whole: str) -> float:
    return float(tallies[f"{owner}.{part}"].sum() / (tallies[f"{owner}.{whole}"].sum() or math.inf))
