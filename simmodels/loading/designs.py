"""The designs of a grid: the combinations of some settings' values that requirements allow."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from simmodels import limits
from simmodels.arrays import Floats, Integers
from simmodels.errors import ModelError, Problem, TooManyDesigns, quote
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import COUNTED_KEYS
from simmodels.loading.settings import load, read_value
from simmodels.model.distributions.scipy_law import is_frozen_law, law_entries
from simmodels.model.model import Model
from simmodels.model.paths import locate
from simmodels.model.wildcards import spread_out
from simmodels.text.documents import Location, from_python
from simmodels.text.quantities import last_unit, read_number, read_time, tidy

Grid = dict[str, list[Any]]
Settings = dict[str, Any]

_CELLS_AT_ONCE = 2_000_000
_MOST_CELLS = 100_000_000


def read_grid(model: Model, vary: Mapping[str, Iterable[Any] | str]) -> Grid:
    """Reads the values to try for each setting, or raises ModelError with every mistake.

    Values may be any iterable, or text as for --vary: `1..6`, `2,4,8`, `0.5..2:0.25`.
    """
    if not isinstance(vary, Mapping) or not vary:
        raise ModelError("name at least one setting to vary, such as auxiliary.channels=1..6")
    grid = {}
    problems = []
    locations = set()
    # An iterator can be read only once, and a wildcard shares it among several settings.
    vary = {p: _first_of(v) if isinstance(v, Iterator) else v for p, v in vary.items()}
    for path, given in spread_out(model.document, vary, model).items():
        try:
            if (location := locate(model.document, path)) in locations:
                raise ValueError("is varied twice; give all its values at once")
            locations.add(location)
            values = _read_values(given) if isinstance(given, str) else given
            grid[path] = _listed(values)
            if isinstance(given, str):
                _check_dashes(model, path, grid[path])
        except ValueError as error:
            problems.append(Problem(str(error), setting=str(path)))
    if problems:
        raise ModelError(*problems)
    return grid


def _first_of(values: Iterable[Any]) -> list[Any]:
    return list(islice(values, limits.DESIGNS + 1))


def _check_dashes(model: Model, path: str, values: list[Any]) -> None:
    """`5-15` is a distribution. Where there can be none, it was meant as a range of values."""
    dashed = (v for v in values if isinstance(v, str) and re.fullmatch(r"\d+ ?[-–] ?\d+", v))
    for value in islice(dashed, 1):
        try:
            load(model, {path: value})
        except ModelError as error:
            if quote(value) in str(error) and "backward" not in str(error):
                meant = re.sub(" ?[-–] ?", "..", value)
                raise ValueError(f"write the range {quote(value)} as {meant}") from None


def _listed(values: Any) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, Mapping):
        raise ValueError("give a list of values, such as [1, 2, 3]")
    listed = list(map(_without_numpy, _first_of(values)))
    if not listed:
        raise ValueError("has no values to try")
    check_design_count(len(listed))
    return list({repr(value): value for value in listed}.values())


def _without_numpy(value: Any) -> Any:
    if isinstance(value, np.timedelta64):
        return from_python(value)
    if isinstance(value, np.floating):
        return float(str(value))  # a float32 0.1 stays 0.1
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def check_design_count(count: float, most: int | None = None) -> None:
    """Raises TooManyDesigns if there are more designs than `most`, or than the limit."""
    if count > (most or limits.DESIGNS):
        raise TooManyDesigns(f"there are more designs than the limit of {limits.DESIGNS:,}")


def _read_values(text: str) -> Iterator[Any]:
    bracketed = text.strip().startswith("[") and text.strip().endswith("]")
    items = read_value(text if bracketed else f"[{text}]")
    if not isinstance(items, list):
        raise ValueError("write the values as 1..6 or 2,4,8")
    for item in items:
        if isinstance(item, str) and ".." in item:
            yield from _read_range(item)
        else:
            yield _as_typed(item)


def _as_typed(item: Any) -> Any:
    """Turns plain numbers into numbers, for results. Everything else stays as it was typed."""
    if isinstance(item, dict | list):
        return with_numbers(item)
    try:
        return item if "%" in item or "/" in item else _plain(read_number(item))
    except (ValueError, TypeError, AttributeError):
        return item


def with_numbers(item: Any) -> Any:
    """Turns text into numbers within a distribution or a route, but not 01: it may be a name."""
    if isinstance(item, dict):
        return {key: with_numbers(value) for key, value in item.items()}
    if isinstance(item, list):
        return list(map(with_numbers, item))
    return number if str(number := _as_typed(item)) == item else item


def _plain(number: Fraction) -> int | float:
    return int(number) if number.denominator == 1 else float(number)


def _read_range(text: str) -> Iterator[Any]:
    first, _, rest = tidy(text).partition("..")
    last, colon, step = rest.partition(":")
    parts = [part.strip() for part in (first, last, step if colon else "1")]
    marks = [mark for part in parts if (mark := _suffix(part))]
    suffix = marks[-1] if marks else ""
    try:
        start, stop, stride = (_amount(part, suffix) for part in parts)
    except ValueError:
        raise ValueError(f"{quote(text)} is not a range; write 1..6 or 0.5..2:0.25") from None
    if stride <= 0 or stop < start:
        raise ValueError(f"{quote(text)} must go upward, with a step of more than 0")
    if not colon and (stop - start).denominator > 1:
        raise ValueError(f"{quote(text)} needs a step, as in 0.5..2:0.25")
    count = math.floor((stop - start) / stride) + 1
    check_design_count(count)
    for index in range(count):
        value = _plain(start + index * stride)
        yield f"{value}{suffix}" if suffix else value


def _suffix(part: str) -> str:
    if part.endswith("%"):
        return "%"
    unit = last_unit(part)
    if unit is None:
        return ""
    return f"/{unit}" if "/" in part else f" {unit}"


def _amount(part: str, suffix: str) -> Fraction:
    if suffix.startswith(" "):
        return read_time(part, suffix.strip())
    if _suffix(part) not in ("", suffix):
        raise ValueError
    return read_number(part.partition(suffix[0])[0] if suffix else part)


def is_amount(value: Any) -> bool:
    """Whether a setting's value is a number, with or without a unit."""
    return isinstance(value, int | float) or (isinstance(value, str) and value[:1].isdigit())


def size_of(value: Any) -> float | None:
    """The number in a setting's value, if there is one."""
    text = str(value).replace("unlimited", "inf")
    try:
        return float(text.replace("%", " ").replace("/", " ").split()[0])
    except (ValueError, IndexError):
        return None


def write_values(values: list[Any]) -> str:
    """Writes a list of values as --vary takes it."""
    first = values[0]
    counts_up = isinstance(first, int) and values == list(range(first, first + len(values)))
    if counts_up and len(values) > 2:
        return f"{first}..{values[-1]}"
    return ",".join(map(write_value, values))


def write_value(value: Any) -> str:
    """Writes a value as it would stand in a model file."""
    if type(value) is int:
        return sys.intern(str(value))  # a table of thousands of designs repeats it
    value = law_entries(value) if is_frozen_law(value) else value
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {write_value(v)}" for key, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(write_value, value)) + "]"
    if value is None:
        return "null"
    return "unlimited" if value == math.inf else str(value)


class _Sum(NamedTuple):
    """A requirement on settings, with what each value of each axis adds to its sum."""

    requirement: Requirement
    table: list[Floats]


def combinations(
    model: Model, grid: Grid, requirements: Sequence[Requirement], most: int | None = None
) -> list[Settings]:
    """Lists the designs of the grid that may meet the requirements, in the grid's order.

    Axis by axis, it keeps the partial designs that the remaining axes could still complete. It
    raises TooManyDesigns if they are more than `most`, or than the limit.
    """
    sums = [_Sum(r, table) for r in requirements if (table := contributions(model, grid, r))]
    sizes = [len(values) for values in grid.values()]
    if not sums:
        check_design_count(math.prod(sizes), most)
    order = _axis_order([each.table for each in sums], len(sizes))
    chosen = np.zeros((1, 0), dtype=np.int32)  # for each partial design, the index of each value
    totals = np.zeros((len(sums), 1))  # for each requirement, each partial design's sum so far
    for done, axis in enumerate(order, start=1):
        check_design_count(len(chosen) * sizes[axis] // (_MOST_CELLS // 10**6))
        rows, columns = _extensions(sums, totals, axis, sizes[axis], later_axes=order[done:])
        check_design_count(len(rows), most)
        chosen = np.column_stack([chosen[rows], columns])
        added = [each.table[axis][columns] for each in sums]
        totals = totals[:, rows] + np.reshape(added, (len(sums), len(rows)))
    chosen = chosen[:, np.argsort(order)]
    chosen = chosen[np.lexsort(chosen.T[::-1])]
    return [
        {path: values[index] for (path, values), index in zip(grid.items(), row, strict=True)}
        for row in chosen.tolist()
    ]


def _extensions(
    sums: list[_Sum], totals: Floats, axis: int, size: int, later_axes: list[int]
) -> Integers:
    """The pairs of a partial design and a value of this axis that could still be completed."""
    kept = [np.zeros((2, 0), dtype=int)]
    count = 0
    step = max(_CELLS_AT_ONCE // size, 1)
    for start in range(0, totals.shape[1], step):
        block = totals[:, start : start + step]
        possible = np.ones((block.shape[1], size), dtype=bool)
        for (requirement, table), so_far in zip(sums, block, strict=True):
            least = sum(table[later].min() for later in later_axes)
            most = sum(table[later].max() for later in later_axes)
            with np.errstate(invalid="ignore"):
                total = so_far[:, None] + table[axis]
                possible &= requirement.may_hold(total + least, total + most)
        rows, columns = np.nonzero(possible)
        kept.append(np.array([rows + start, columns]))
        count += len(rows)
        check_design_count(count)
    return np.hstack(kept)


def _axis_order(tables: list[list[Floats]], count: int) -> list[int]:
    """Orders the axes to complete one requirement after another, so few partial designs pile up."""
    waiting = [{k for k, adds in enumerate(table) if (adds != adds[0]).any()} for table in tables]
    order: list[int] = []
    while waiting := [rest for axes in waiting if (rest := axes.difference(order))]:
        fewest = min(waiting, key=len)
        order += sorted(fewest)
    return order + [axis for axis in range(count) if axis not in order]


def contributions(model: Model, grid: Grid, requirement: Requirement) -> list[Floats] | None:
    """What each value of each axis adds to the sum; None if only a built model can tell."""
    locations = [locate(model.document, path) for path in grid]
    table = [np.zeros(len(values)) for values in grid.values()]
    for weight, term in requirement.terms:
        if term.location in locations:
            axis = locations.index(term.location)
            try:
                values = [term.read_value(model, value) for value in list(grid.values())[axis]]
            except (ValueError, ModelError):
                return None
            table[axis] += weight * np.array(values)
        elif term.metric or not _is_fixed(term.location, locations):
            return None
        else:
            table[0] += weight * term.setting_in(model)
    return table


def _is_fixed(count: Location, varied: list[Location]) -> bool:
    """Whether a setting that is not varied itself is sure to be the same in every design."""
    if count[-1] not in COUNTED_KEYS or any(where[0] == "parameters" for where in varied):
        return False  # any setting may be written with a parameter
    # A number of channels or units may follow from these, and a section may be varied whole.
    sources = [(*count[:2], key) for key in ("shifts", "by_channel")]
    return not any(where[:3] in sources or count[: len(where)] == where for where in varied)
