"""What could relieve a line: faster work, a unit more of what is held, or more of a stock."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from simmodels.errors import ModelError
from simmodels.estimates.loads import find_loads
from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.distributions.derived import at_speed
from simmodels.model.flow.pace import flows
from simmodels.model.line.amounts import usual_most
from simmodels.model.line.phase import Phase
from simmodels.model.line.steps import Chore, Step
from simmodels.model.model import Model
from simmodels.model.paths import path_of
from simmodels.model.routing.network import reach
from simmodels.studies.diagnosis.cures import overloads_in
from simmodels.text.documents import Location

FASTER = Fraction(5, 100)
Speeds = dict[str, Fraction]  # the present values of `speed` settings, by path

_NEARLY_AS_LOADED = 0.7  # of the highest load
_NEARLY_AS_SLOWING = 0.25  # of the most time that jobs could be spared
_HIGHEST_LOAD = 0.9  # for guessing how fast a wait falls with more speed


@dataclass(frozen=True, eq=False)
class Relief:
    """One change that gives a phase, a resource or a stock more capacity.

    Attributes:
        name: What it relieves.
        words: The change as the name of a design, such as "lathe 5% faster".
        settings: The same, by path. A crew's faster repairs have no setting, and are left out.
        size: The capacity that it adds, as a share of what there is.
        units: How many it adds of something that jobs hold; otherwise 0.
        change: The change in a sentence that has named what it relieves.
        is_of_a_crew: Whether the repairs that need it are faster too.
    """

    name: str
    words: str
    settings: dict[str, Any]
    size: float = float(FASTER)
    units: int = 0
    change: str = f"making its work {float(FASTER):.0%} faster"
    is_of_a_crew: bool = False

    def applied_to(self, model: Model) -> Model:
        """The model with this change."""
        model = load(model, self.settings)
        return with_faster_repairs(model, self.name, 1 + FASTER) if self.is_of_a_crew else model


def worth_trying(model: Model, tallies: Tallies) -> list[Relief]:
    """The reliefs of what is nearly the most loaded, or slows jobs the most; the likeliest first.

    A pure delay has none. All that is held and waited for is tried, since it may be short.
    """
    loads = {each.name: min(each.load, 1) for each in find_loads(model, tallies)}
    slowing = {name: _slowing(model, name, share, tallies) for name, share in loads.items()}
    reliefs = [*faster_work(model, tallies), *more_units(model, tallies)]
    reliefs = [each for each in (*reliefs, *more_supply(model, tallies)) if each.name in loads]
    # What goes round is always at 100%, so it sets no standard for the others.
    highest = max(
        (loads[each.name] for each in reliefs if each.name not in model.stocks), default=0
    )
    slowest = max(slowing.values(), default=0)

    def promise(relief: Relief) -> float:
        by_load = loads[relief.name] / (_NEARLY_AS_LOADED * highest or math.inf)
        return max(by_load, slowing[relief.name] / (_NEARLY_AS_SLOWING * slowest or math.inf))

    kept = (
        each for each in reliefs if promise(each) >= 1 or each.units or each.name in model.stocks
    )
    return sorted(kept, key=lambda each: (each.name not in model.stocks, -promise(each)))


def _slowing(model: Model, name: str, share: float, tallies: Tallies) -> float:
    """About how much time jobs would be spared for each share of speed added.

    Work shortens in proportion, and a wait the faster the nearer the load is to 100%.
    """
    if name in model.stocks:
        return 0.0
    work = tallies[f"{name}.busy_time" if name in model.resources else f"{name}.service_total"]
    waits = tallies[f"{name}.queue_time"].sum()
    return float(work.sum() + waits * (1 + 1 / (1 - min(share, _HIGHEST_LOAD))))


def faster_work(model: Model, tallies: Tallies) -> Iterator[Relief]:
    """Each phase, and each resource that was waited for, with its work faster."""
    steps = [step for phase in model.phases for step in _steps(phase)]
    repairing = crews(model)
    shared = {}
    for name in model.resources:
        needing = {path: speed for path, speed, step in steps if name in step.needs}
        if (needing or name in repairing) and tallies[f"{name}.queue_time"].any():
            shared[name] = needing
    busyness = {name: _busyness(model, name, tallies) for name in [*model.phases_by_name, *shared]}
    faster = f"{float(FASTER):.0%} faster"
    for phase in model.phases:
        whole = speeds_of(phase)
        # With all the steps of a busier resource, a phase would gain whatever the resource gains.
        within = (name for name, speeds in shared.items() if speeds.keys() <= whole.keys())
        busier = [shared[name] for name in within if busyness[name] > busyness[phase.name]]
        rest = {path: speed for path, speed in whole.items() if all(path not in b for b in busier)}
        work = phase.name if rest in ({}, whole) else f"own steps of {phase.name}"
        yield Relief(phase.name, f"{work} {faster}", _faster(rest or whole))
    for name, speeds in shared.items():
        words = f"work of {name} {faster}"
        yield Relief(name, words, _faster(speeds), is_of_a_crew=name in repairing)


def more_units(model: Model, tallies: Tallies) -> Iterator[Relief]:
    """A lot more of each thing that jobs wait to take, and that comes back."""
    steps = [step for phase in model.phases for step in phase.all_steps.values()]
    for name in (*model.resources, *filter(lambda each: _goes_round(model, each), model.stocks)):
        lot = max(usual_most(step.takes.get(name, 0)) for step in steps)
        if name in model.resources:
            units = model.resources[name].units
            settings = {f"resources.{name}.units": units + lot}
        else:
            units, capacity = model.stocks[name].start, model.stocks[name].capacity
            settings = {f"stocks.{name}.start": units + lot}
            if units + lot > capacity:
                settings[f"stocks.{name}.capacity"] = units + lot
        # Of the stocks in one round, the one that starts with the units stands for them.
        if lot and (units or name in model.resources) and _is_waited_for(model, name, tallies):
            more = "one more unit" if lot == 1 else f"{lot:,} more units"
            size = lot / (units or lot)
            relief = Relief(name, f"{more} of {name}", settings, size, lot, f"adding {more}")
            yield from _if_valid(model, relief)


def more_supply(model: Model, tallies: Tallies) -> Iterator[Relief]:
    """Larger deliveries of each stock that is short or running down, unless it goes round."""
    running_down = overloads_in(model, tallies)
    for name in model.stocks:
        gifts = {
            _path(phase, (*where, "gives", name)): amount
            for phase in model.phases
            for where, step in phase.all_steps.items()
            if isinstance(amount := step.gives.get(name), int) and amount
        }
        is_short = name in running_down or _is_waited_for(model, name, tallies)
        if gifts and is_short and not _goes_round(model, name):
            larger = {path: math.ceil(amount * (1 + FASTER)) for path, amount in gifts.items()}
            before, after = max(gifts.values()), max(larger.values())
            change = f"a delivery of {after:,} instead of {before:,}"
            words = f"deliveries of {after:,} {name}"
            yield from _if_valid(model, Relief(name, words, larger, after / before - 1, 0, change))


def _if_valid(model: Model, relief: Relief) -> Iterator[Relief]:
    with suppress(ModelError):  # for example, the stock has no room for so large a delivery
        relief.applied_to(model)
        yield relief


def _goes_round(model: Model, stock: str) -> bool:
    """Whether what is taken from a stock leads to its being given to, as with kanban cards."""

    def fed_by_takers(name: str) -> set[str]:
        takers = [flow for flow in flows(model) if flow.amount("takes", name)]
        return {each for each in model.stocks if any(f.amount("gives", each) for f in takers)}

    return stock in reach(fed_by_takers(stock), fed_by_takers)


def _is_waited_for(model: Model, name: str, tallies: Tallies) -> bool:
    if name in model.resources:
        return bool(tallies[f"{name}.queue_time"].any())
    for k, phase in enumerate(model.phases):
        # Only a job that has a channel is seen to wait for the stock itself.
        wait = "starved" if model.is_saturated(k) else "queue" if phase.is_delay else f"{name}.wait"
        tally = f"{phase.name}.{wait}_time"
        if name in phase.pools("takes") and tally in tallies.names and tallies[tally].any():
            return True
    return False


def speeds_of(phase: Phase) -> Speeds:
    """The settings that together speed up all the work of a phase."""
    return {path: speed for path, speed, _ in _steps(phase)}


def _steps(phase: Phase) -> list[tuple[str, Fraction, Step]]:
    """Each step, setup and cleanup, with the path and the value of its speed."""
    found = []
    for where, step in phase.all_steps.items():
        if isinstance(step, Chore) or where[-2:-1] == ("steps",):
            found.append((_path(phase, (*where, "speed")), step.speed, step))
        else:  # a job's only step has the phase's speed
            found.append((f"{phase.name}.speed", phase.speed, step))
    return found


def _path(phase: Phase, where: Location) -> str:
    """The path of a setting at a phase, or at one of its operations in a type's route."""
    return path_of(where if where[0] == "types" else (phase.name, *where))


def _busyness(model: Model, name: str, tallies: Tallies) -> float:
    """The share of a resource's time, or of a phase's sound time, that is spent on work."""
    busy = tallies[f"{name}.busy_time"].sum()
    if name in model.resources:
        return float(busy / (tallies[f"{name}.unit_time"].sum() or math.inf))
    if model.phases_by_name[name].is_delay:
        return 0.0
    sound = tallies[f"{name}.channel_time"].sum() - tallies[f"{name}.down_time"].sum()
    return float((busy + tallies[f"{name}.setup_time"].sum()) / (sound or math.inf))


def _faster(speeds: Speeds) -> dict[str, str]:
    return {path: f"{float(speed * (1 + FASTER) * 100):.15g}%" for path, speed in speeds.items()}


def crews(model: Model) -> set[str]:
    """The resources that repair a channel, or a unit of a resource."""
    causes = [cause for phase in model.phases for cause in phase.causes]
    causes += [cause for pool in model.resources.values() for cause in pool.breakdowns]
    return {name for cause in causes for name, units in cause.needs.items() if units}


def with_faster_repairs(model: Model, crew: str, speed: Fraction) -> Model:
    """The model with this crew's repair times divided by `speed`.

    A file has no key for that, so the result is only for running: `load` would undo the change.
    """

    def faster(owner: Any) -> Any:
        causes = tuple(
            cause.changed(repair=at_speed(cause.repair, speed)) if cause.needs.get(crew) else cause
            for cause in owner.breakdowns
        )
        return owner.changed(breakdowns=causes) if causes else owner

    phases = []
    for phase in map(faster, model.phases):
        channels = tuple(map(faster, phase.by_channel))
        phases.append(phase.changed(by_channel=channels) if channels else phase)
    resources = {name: faster(pool) for name, pool in model.resources.items()}
    return model.changed(phases=tuple(phases), resources=resources)
