"""The tallies that follow from those that the meter counts, worked out while they are exact."""

from typing import Any

import numpy as np

from simmodels.model.model import Model
from simmodels.model.phase import Phase

Found = dict[str, Any]  # a defaultdict of zeros


def add_derived(model: Model, found: Found) -> None:
    for whose in ("", *(f"{name}." for name in model.types)):
        _undefined_without(found, whose + "time_in_system_max", whose + "served")
        for phase in model.phases:
            _add_for_jobs(found, f"{phase.name}.{whose}", phase)
        for fate in ("lost", "abandoned"):
            found[whose + fate] = sum(found[f"{p.name}.{whose}{fate}"] for p in model.phases)
    for phase in model.phases:
        _add_for_channels(found, f"{phase.name}.", phase)
    for name, units in model.resources.items():
        found[f"{name}.unit_time"] = found["duration"] * units
        found[f"{name}.busy_time"] = sum(
            found[f"{phase.name}.busy_time"] * phase.needs.get(name, 0) for phase in model.phases
        )


def _undefined_without(found: Found, name: str, jobs: str) -> None:
    found[name] = np.where(found[jobs], found[name], np.nan)


def _add_for_jobs(found: Found, own: str, phase: Phase) -> None:
    started = found[own + "started"]
    _undefined_without(found, own + "wait_max", own + "started")
    found[own + "no_wait"] = started - found[own + "waited"]
    found[own + "left"] = found[own + "gone"] - found[own + "abandoned"]
    found[own + "offered"] = found[own + "entered"] + found[own + "lost"]
    if phase.wait_target is not None:
        found[own + "missed"] = found[own + "late"] + found[own + "lost"]
        found[own + "wanted"] = found[own + "missed"] + found[own + "punctual"]
    if not phase.is_interruptible:
        found[own + "present_time"] = sum(
            found[f"{own}{s}_time"] for s in ("queue", "busy", "blocked")
        )


def _add_for_channels(found: Found, own: str, phase: Phase) -> None:
    found[own + "calendar_time"] = found["duration"] * (
        np.nan if phase.is_delay else int(phase.channels)
    )
    found[own + "channel_time"] = found[own + "calendar_time"] - found[own + "off_time"]
    found[own + "idle_time"] = found[own + "channel_time"] - found[own + "busy_time"]
    hindered = sum(found[f"{own}{state}_time"] for state in ("blocked", "down", "resource_wait"))
    found[own + "starved_time"] = found[own + "idle_time"] - hindered
