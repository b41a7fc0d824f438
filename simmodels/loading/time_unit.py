"""Reads a model that names no `time_unit`, but gives a unit with every time."""

import math
from collections.abc import Callable
from dataclasses import replace

from simmodels.model.flow.size import expected_size
from simmodels.model.model import Model
from simmodels.text.documents import Document
from simmodels.text.quantities import SECONDS

ASK_FOR_A_UNIT = (
    "a time has no unit, though others have one; give it its unit, or add 'time_unit: min' "
    "(or h, or s) at the top of the model"
)


def in_minutes(document: Document, build: Callable[[Document], Model]) -> Model | None:
    """The model in minutes; None if some time in it is a bare number, which could mean any unit.

    It is read in seconds too. Only a bare number can make the two differ.
    """
    model, other = (
        build(replace(document, tree=document.tree | {"time_unit": unit}, has_implied_unit=True))
        for unit in ("min", "s")
    )
    times, other_times = _in_seconds(model), _in_seconds(other)
    is_same = len(times) == len(other_times) and all(map(math.isclose, times, other_times))
    return model if is_same else None


def _in_seconds(model: Model) -> list[float]:
    """Every time in a model, and the number of its jobs, which follows from its rates."""
    assert model.time_unit
    times = list(map(float, model.constants()))
    for mean, variance in (law.moments() for law in model.distributions()):
        times += [mean, math.sqrt(variance)]
    jobs = expected_size(model).jobs if model.run.duration else 0
    return [jobs, *(time * SECONDS[model.time_unit] for time in times)]
