"""Looks into a model as it was typed, before it is read: its values, and the names in it."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from simmodels.model.fields import name_key, text
from simmodels.model.line.arrivals import typed_names
from simmodels.model.line.routes import typed_results
from simmodels.text.documents import Location, keyword
from simmodels.text.quantities import read_unit


def entry(section: Any, key: str) -> Any:
    """The value of a key, in any spelling, in a section as typed; None if it is not there."""
    if not isinstance(section, dict):
        return None
    if key in section:
        return section[key]
    wanted = keyword(key)
    return next((value for typed, value in section.items() if keyword(typed) == wanted), None)


def with_keywords(section: dict[str, Any]) -> dict[str, Any]:
    """A copy of a section as typed, with its keys in their standard spelling."""
    return {keyword(key): value for key, value in section.items()}


def list_index(step: str | int) -> int | None:
    """The list index that a step of a location stands for. In text, items count from 1."""
    if isinstance(step, int):
        return step
    return int(step) - 1 if step.isdecimal() else None


def child(node: Any, step: str | int) -> Any:
    """One entry or item of a tree as typed; None if it is not there."""
    if not isinstance(node, list):
        return entry(node, str(step))
    index = list_index(step)
    return node[index] if index is not None and 0 <= index < len(node) else None


def typed_at(tree: Any, location: Location) -> Any:
    """What was typed at a location; None if nothing was."""
    return reduce(child, location, tree)


def as_typed(tree: Any, location: Location) -> Location:
    """A location in a model as one in its file, where one stream of arrivals needs no list."""
    is_single = location[:2] == ("arrivals", 0) and isinstance(entry(tree, "arrivals"), dict)
    return ("arrivals", *location[2:]) if is_single else location


def streams_in(tree: Any) -> list[Any]:
    """The entries of `arrivals:` as typed, be it one or a list."""
    arrivals = entry(tree, "arrivals")
    return arrivals if isinstance(arrivals, list) else [arrivals]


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


def later_types_in(tree: Any) -> list[tuple[Location, str]]:
    """As `names_in`, for the types that no arrivals name: those under `types:` or `becomes:`."""
    section = entry(tree, "types")
    listed = section if isinstance(section, dict) else {}
    found: list[tuple[Location, str]] = [(("types", keyword(name)), name) for name in listed]
    found += _results_of_becoming(section, ("types",))
    found += _results_of_becoming(entry(tree, "phases"), ("phases",))
    if not found:
        return []
    arriving = {name_key(name) for where, name in names_in(tree) if where[0] == "arrivals"}
    firsts: dict[str, tuple[Location, str]] = {}
    for location, name in found:
        firsts.setdefault(name_key(name), (location, name))
    return [first for key, first in firsts.items() if key not in arriving]


def _results_of_becoming(node: Any, location: Location) -> Iterator[tuple[Location, str]]:
    is_by_name = location == ("types",) or location[-1] == "by_type"
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from _results_of_becoming(item, (*location, index))
    for key, value in node.items() if isinstance(node, dict) else ():
        word = keyword(key)
        if is_by_name or word in ("by_type", "route"):
            yield from _results_of_becoming(value, (*location, word))
        elif word == "becomes":
            yield from (((*location, word), name) for name in typed_results(value))


def time_unit_in(tree: Any) -> str | None:
    """The unit of time. A bad one is one mistake, not one more for each time that has a unit."""
    typed = entry(tree, "time_unit")
    try:
        return None if typed is None else read_unit(text(typed))
    except ValueError:
        return "s"


def pools_in(tree: Any) -> list[tuple[Location, str]]:
    """Lists the location and the name of each resource and stock in a tree as typed."""
    found: list[tuple[Location, str]] = []
    for section in ("resources", "stocks"):
        if isinstance(pools := entry(tree, section), dict):
            found += [((section, keyword(name)), name) for name in pools]
    return found


def owners_in(tree: Any) -> list[str]:
    """The names of the phases, types, resources and stocks in a tree as typed."""
    return [name for _, name in (*names_in(tree), *later_types_in(tree), *pools_in(tree))]
