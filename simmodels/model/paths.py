"""Paths such as `auxiliary.channels`: where they point, and the numbers found there."""

from fractions import Fraction
from typing import Any

from simmodels.errors import ModelError, quote, suggest
from simmodels.model.distributions.base import Distribution
from simmodels.model.fields import name_key
from simmodels.model.line.mixes import typed_names
from simmodels.model.line.pools import Resource
from simmodels.model.line.routes import Route
from simmodels.model.line.schedules import Schedule, time_in_path
from simmodels.model.model import Model
from simmodels.model.sections import Section
from simmodels.text.documents import Document, Location, keyword

_KEYED_BY_METRIC = (("costs",), ("run", "precision"))


def entry(section: Any, key: str) -> Any:
    """The value of a key, in any spelling, in a section as typed; None if it is not there."""
    if not isinstance(section, dict):
        return None
    if key in section:
        return section[key]
    return next((value for typed, value in section.items() if keyword(typed) == key), None)


def with_keywords(section: dict[str, Any]) -> dict[str, Any]:
    """A copy of a section as typed, with its keys in their standard spelling."""
    return {keyword(key): value for key, value in section.items()}


def list_index(step: str | int) -> int | None:
    """The list index that a step of a location stands for. In text, items count from 1."""
    if isinstance(step, int):
        return step
    return int(step) - 1 if step.isdecimal() else None


def names_in(tree: Any) -> list[tuple[Location, str]]:
    """Lists the location and the name of each phase and type in a tree as typed."""
    found: list[tuple[Location, Any]] = []
    for section, key in (("phases", "name"), ("arrivals", "type")):
        items = entry(tree, section)
        if isinstance(items, list):
            found += [((section, i, key), entry(item, key)) for i, item in enumerate(items)]
        else:
            found.append(((section, key), entry(items, key)))
    return [
        (location, name)
        for location, typed in found
        if location[0] == "arrivals" or isinstance(typed, str)
        for name in typed_names(typed)
    ]


def locate(document: Document, path: str) -> Location:
    """Finds the location in the document's tree that a path points to, or raises ModelError."""
    if not isinstance(path, str) or not all(steps := [s.strip() for s in path.split(".")]):
        raise ModelError(f"{quote(path)} is not a path; write one such as auxiliary.channels")
    named = names_in(document.tree)
    owners = {name_key(name): location[:-1] for location, name in named}
    if keyword(steps[0]) in ("phases", "arrivals") and name_key("".join(steps[1:2])) in owners:
        steps = steps[1:]
    words = tuple(map(keyword, steps))
    if is_time_of_change(words[:-1]) and words[-2].isdecimal():  # as in shifts.from.7.5 h
        words = (*words[:-2], ".".join(words[-2:]))
    owner = owners.get(name_key(steps[0]))
    if owner and words[1:]:
        return (*owner, *words[1:])
    for section in _KEYED_BY_METRIC:
        if words[: len(section)] == section != words:
            return (*section, ".".join(words[len(section) :]))
    arrivals = entry(document.tree, "arrivals")
    if words[0] == "arrivals" and isinstance(arrivals, list) and len(arrivals) == 1 and words[1:]:
        keys = words[2:] if words[1].isdecimal() else words[1:]
        return ("arrivals", 0, *keys)
    if words[0] in Model.known_keys():
        return words
    if owner:
        raise ModelError(f"{quote(path)} needs a setting after it, such as {path}.channels")
    known = [name for _, name in named] + Model.known_keys()
    raise ModelError(f"the model has no {quote(steps[0])}; {suggest(steps[0], known)}")


def is_time_of_change(location: Location) -> bool:
    """Whether a location is one of the times under `from:` in a schedule."""
    return location[-3:-1] in (("shifts", "from"), ("rate", "from"))


def setting_value(model: Model, location: Location) -> float | None:
    """The number at a location, in the model's units, or None if there is none."""
    value: Any = model
    for step in location[:-2] if is_time_of_change(location) else location:
        value = _part(value, step)
    if isinstance(value, Schedule) and is_time_of_change(location):
        value = dict(value.changes).get(time_in_path(str(location[-1]), model.time_unit))
    if isinstance(value, Resource):
        return value.units
    if isinstance(value, Distribution):
        return value.expected
    is_number = isinstance(value, int | float | Fraction) and not isinstance(value, bool)
    return float(value) if is_number else None


def _part(whole: Any, step: str | int) -> Any:
    if isinstance(whole, tuple):
        index = list_index(step)
        if index is None:
            return _part(whole[0], step) if len(whole) == 1 else None
        return whole[index] if 0 <= index < len(whole) else None
    if isinstance(whole, dict):
        return entry(whole, str(step))
    if isinstance(whole, Route):
        return entry(dict(zip(whole.targets, whole.shares, strict=False)), str(step))
    if isinstance(whole, Distribution) and step == "mean" and not getattr(whole, "mean", None):
        return whole.expected
    if isinstance(whole, Model) and step == "arrivals":
        return whole.streams
    known = isinstance(whole, Section) and step in type(whole).model_fields
    return getattr(whole, str(step)) if known else None
