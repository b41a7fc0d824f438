"""Finds the unit for a model that names none, but gives one with every time."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from simmodels.errors import ModelError, Problem
from simmodels.model.flow.size import expected_size
from simmodels.model.model import Model
from simmodels.text.documents import Document
from simmodels.text.quantities import SECONDS, unit_wanted_in


def with_its_own_unit(
    document: Document, refusal: ModelError, build: Callable[[Document], Model]
) -> Model:
    """The model in the unit that it uses the most, if it was refused for having no `time_unit`.

    It is read in two units. If its times then differ, one of them is a bare number, which could
    mean either.
    """
    wanted = {problem: unit_wanted_in(problem.message) for problem in refusal.problems}
    units = Counter(filter(None, wanted.values()))
    if not units:
        raise refusal
    unit = min(units, key=lambda name: (-units[name], SECONDS[name]))
    in_units = (
        replace(document, tree={"time_unit": name, **document.tree})
        for name in (unit, "s" if unit == "min" else "min")
    )
    try:
        model, other = map(build, in_units)
    except ModelError:
        raise refusal from None
    times, other_times = _in_seconds(model), _in_seconds(other)
    if len(times) == len(other_times) and all(map(math.isclose, times, other_times)):
        return model
    first = next(problem for problem in wanted if wanted[problem])
    message = (
        "has a unit, but other times have none; give them theirs, or add "
        f"'time_unit: {unit}' at the top of the model"
    )
    raise ModelError(Problem(message, first.file, first.line, first.setting))


def _in_seconds(model: Model) -> list[float]:
    """Every time in a model, and the number of its jobs, which follows from its rates."""
    assert model.time_unit
    times = list(map(float, model.constants()))
    for mean, variance in (law.moments() for law in model.distributions()):
        times += [mean, math.sqrt(variance)]
    jobs = expected_size(model).jobs if model.run.duration else 0
    return [jobs, *(time * SECONDS[model.time_unit] for time in times)]
