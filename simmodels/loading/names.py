"""Collects the names in a document as typed, which its values are then read with."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from simmodels.errors import quote
from simmodels.loading.checks.routes import Mistakes
from simmodels.loading.timetables import calendar_of
from simmodels.model import fields
from simmodels.model.paths import (
    entry,
    later_types_in,
    names_in,
    pools_in,
    streams_in,
    time_unit_in,
)
from simmodels.model.sections import DataFiles, Scope
from simmodels.text.documents import Document, Location


def scope_of(document: Document) -> Scope:
    """The time unit, the data files, the names and the calendar."""
    tree = document.tree
    named: dict[Any, list[str]] = {"phases": [], "types": [], "resources": [], "stocks": []}
    for section, _, name in _all_names(tree):
        with suppress(ValueError):
            named[section].append(fields.name(name))
    attributes = (name for stream in streams_in(tree) for name in _keys(stream, "attributes"))
    folder = document.file.parent if document.file else Path()
    scope = Scope(
        time_unit_in(tree),
        document.data.copy() if document.data else DataFiles(folder),
        **{section: tuple(names) for section, names in named.items()},  # type: ignore[arg-type]
        attributes=tuple(dict.fromkeys(attributes)),
        parameters=tuple(_keys(tree, "parameters")),
    )
    return replace(scope, calendar=calendar_of(tree, scope))


def check_names(tree: Any) -> Mistakes:
    """Yields each name that is used twice."""
    seen = set()
    for _, location, name in _all_names(tree):
        if fields.name_key(name) in seen:
            yield location, f"the name {quote(name)} is used twice; choose another"
        seen.add(fields.name_key(name))


def _keys(section: Any, key: str) -> list[str]:
    inner = entry(section, key)
    return list(inner) if isinstance(inner, dict) else []


def _all_names(tree: Any) -> Iterator[tuple[Any, Location, str]]:
    """Each name with its kind and its location."""
    for location, name in names_in(tree):
        yield "types" if location[0] == "arrivals" else "phases", location, name
    yield from (("types", location, name) for location, name in later_types_in(tree))
    yield from ((location[0], location, name) for location, name in pools_in(tree))
