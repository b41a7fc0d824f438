"""What the search for a bottleneck tries: each phase or resource, with its work faster."""

import math
from fractions import Fraction
from typing import Any

from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.distributions.derived import at_speed
from simmodels.model.line.phase import Phase
from simmodels.model.line.steps import Chore, Step
from simmodels.model.model import Model

FASTER = Fraction(5, 100)

Speeds = dict[str, Fraction]  # the present values of `speed` settings, by path


def find_candidates(model: Model, tallies: Tallies) -> dict[str, Speeds]:
    """Each phase and resource, the busiest first, with the settings that speed up its steps.

    A resource that nothing ever waited for holds nothing up, however much work it takes part in.
    One that only repairs has no steps.
    """
    steps = [step for phase in model.phases for step in _steps(phase)]
    repairing = crews(model)
    shared = {}
    for name in model.resources:
        needing = {path: speed for path, speed, step in steps if name in step.needs}
        if (needing or name in repairing) and tallies[f"{name}.queue_time"].any():
            shared[name] = needing
    busyness = {name: _busyness(model, name, tallies) for name in [*model.phases_by_name, *shared]}
    work = {}
    for phase in model.phases:
        # With a busier resource's steps, a phase would gain all that the resource gains.
        busier = [
            speeds for name, speeds in shared.items() if busyness[name] > busyness[phase.name]
        ]
        whole = speeds_of(phase)
        rest = {path: speed for path, speed in whole.items() if all(path not in b for b in busier)}
        work[phase.name] = rest or whole
    work |= shared
    return {name: work[name] for name in sorted(work, key=busyness.__getitem__, reverse=True)}


def speeds_of(phase: Phase) -> Speeds:
    """The settings that together speed up all the work of a phase."""
    return {path: speed for path, speed, _ in _steps(phase)}


def _steps(phase: Phase) -> list[tuple[str, Fraction, Step]]:
    """Each step, setup and cleanup, with the path and the value of its speed."""
    found = []
    for where, step in phase.all_steps.items():
        parts = [str(part + 1) if isinstance(part, int) else part for part in where]
        if isinstance(step, Chore) or where[-2:-1] == ("steps",):
            owner = [] if where[0] == "types" else [phase.name]
            found.append((".".join([*owner, *parts, "speed"]), step.speed, step))
        else:  # a job's only step has the phase's speed
            found.append((f"{phase.name}.speed", phase.speed, step))
    return found


def _busyness(model: Model, name: str, tallies: Tallies) -> float:
    """The share of a resource's time, or of a phase's sound time, that is spent on work."""
    busy = tallies[f"{name}.busy_time"].sum()
    if name in model.resources:
        return float(busy / (tallies[f"{name}.unit_time"].sum() or math.inf))
    if model.phases_by_name[name].is_delay:
        return 0.0
    sound = tallies[f"{name}.channel_time"].sum() - tallies[f"{name}.down_time"].sum()
    return float((busy + tallies[f"{name}.setup_time"].sum()) / (sound or math.inf))


def faster_settings(speeds: Speeds) -> dict[str, str]:
    """The settings that make these steps faster."""
    return {path: f"{float(speed * (1 + FASTER) * 100):.15g}%" for path, speed in speeds.items()}


def faster_model(model: Model, name: str, speeds: Speeds) -> Model:
    """The model with a candidate's steps faster, and its repairs if it is a crew."""
    model = load(model, faster_settings(speeds))
    return with_faster_repairs(model, name, 1 + FASTER) if name in crews(model) else model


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
