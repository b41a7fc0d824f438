"""The designs of a sweep: every combination of the values of some settings."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from simmodels import limits
from simmodels.errors import ModelError, Problem, TooManyDesigns, quote
from simmodels.loading.settings import load, read_value
from simmodels.model.distributions.scipy_law import is_frozen_law, law_entries
from simmodels.model.model import Model
from simmodels.model.paths import locate
from simmodels.model.wildcards import spread_out
from simmodels.text.documents import from_python
from simmodels.text.quantities import last_unit, read_number, read_time, tidy

Grid = dict[str, list[Any]]
Settings = dict[str, Any]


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
