"""The combinations of a grid that meet the requirements on settings, found without any model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from simmodels.arrays import Floats
from simmodels.errors import ModelError
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.loading.designs import Grid, Settings, check_design_count
from simmodels.model.model import Model
from simmodels.model.paths import locate
from simmodels.text.quantities import is_unlimited

_CELLS_AT_ONCE = 2_000_000
_MOST_CELLS = 100_000_000


def combinations(model: Model, grid: Grid, requirements: Sequence[Requirement]) -> list[Settings]:
    """Axis by axis, keeps the partial designs that the remaining axes could still complete."""
    tables = [(r, table) for r in requirements if (table := _contributions(model, grid, r))]
    if not tables:
        check_design_count(math.prod(map(len, grid.values())))
    chosen, sums = np.zeros((1, 0), dtype=np.int32), np.zeros((len(tables), 1))
    axes = list(grid.items())
    order = _axis_order([table for _, table in tables], len(axes))
    tables = [(r, [table[axis] for axis in order]) for r, table in tables]
    for axis, (_, values) in enumerate(axes[each] for each in order):
        check_design_count(len(chosen) * len(values) // (_MOST_CELLS // 10**6))
        kept, count, step = [np.zeros((2, 0), dtype=int)], 0, max(_CELLS_AT_ONCE // len(values), 1)
        for start in range(0, len(chosen), step):
            possible = np.ones((len(chosen[start : start + step]), len(values)), dtype=bool)
            for (requirement, table), so_far in zip(tables, sums, strict=True):
                least, most = (sum(map(f, table[axis + 1 :])) for f in (np.min, np.max))
                with np.errstate(invalid="ignore"):
                    total = so_far[start : start + step, None] + table[axis]
                    possible &= requirement.may_hold(total + least, total + most)
            kept.append(np.array(np.nonzero(possible)) + np.array([[start], [0]]))
            check_design_count(count := count + kept[-1].shape[1])
        rows, columns = np.hstack(kept)
        chosen = np.column_stack([chosen[rows], columns])
        added = [table[axis][columns] for _, table in tables]
        sums = sums[:, rows] + np.reshape(added, (len(tables), len(rows)))
    chosen = chosen[:, np.argsort(order)]
    chosen = chosen[np.lexsort(chosen.T[::-1])]
    return [
        {path: values[index] for (path, values), index in zip(axes, row, strict=True)}
        for row in chosen.tolist()
    ]


def _axis_order(tables: list[list[Floats]], count: int) -> list[int]:
    """Completes one requirement after another: a half-checked one lets partial designs pile up."""
    waiting = [{k for k, adds in enumerate(table) if (adds != adds[0]).any()} for table in tables]
    order: list[int] = []
    while waiting := [rest for axes in waiting if (rest := axes.difference(order))]:
        fewest = min(waiting, key=len)
        order += sorted(fewest)
    return order + [axis for axis in range(count) if axis not in order]


def _contributions(model: Model, grid: Grid, requirement: Requirement) -> list[Floats] | None:
    """What each value of each axis adds to the sum; None if only a built model can tell."""
    locations = [locate(model.document, path) for path in grid]
    table = [np.zeros(len(values)) for values in grid.values()]
    for weight, term in requirement.terms:
        if term.location in locations:
            axis = locations.index(term.location)
            try:
                values = [_amount(model, term, value) for value in list(grid.values())[axis]]
            except (ValueError, ModelError):
                return None
            table[axis] += weight * np.array(values)
        elif term.metric or term.location[-1] not in ("channels", "queue"):
            return None
        else:
            table[0] += weight * term.setting_in(model)
    return table


def _amount(model: Model, term: Term, value: Any) -> float:
    if isinstance(value, int | float):
        return value
    return math.inf if is_unlimited(str(value)) else term.read_amount(model, str(value))
