"""Collects the names in a document as typed, which its values are then read with."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from simmodels.errors import quote
from simmodels.loading.checks.routes import Mistakes
from simmodels.loading.timetables import calendar_of
from simmodels.model import fields
from simmodels.model.line.arrivals import Arrivals
from simmodels.model.line.phase import Phase
from simmodels.model.line.treatments import TypeSettings
from simmodels.model.model import Model
from simmodels.model.sections import Scope
from simmodels.model.shop_tables import data_of
from simmodels.model.typed_tree import (
    entry,
    later_types_in,
    names_in,
    pools_in,
    streams_in,
    time_unit_in,
)
from simmodels.text.documents import Document, Location, keyword


def scope_of(document: Document) -> Scope:
    """The time unit, the data files, the names and the calendar."""
    tree = document.tree
    named: dict[Any, list[str]] = {"phases": [], "types": [], "resources": [], "stocks": []}
    for section, _, name in _all_names(tree):
        with suppress(ValueError):
            named[section].append(fields.name(name))
    attributes = (name for stream in streams_in(tree) for name in _keys(stream, "attributes"))
    scope = Scope(
        time_unit_in(tree),
        data_of(document),
        **{section: tuple(names) for section, names in named.items()},  # type: ignore[arg-type]
        attributes=tuple(dict.fromkeys(attributes)),
        parameters=tuple(_keys(tree, "parameters")),
    )
    return replace(scope, calendar=calendar_of(tree, scope))


def check_names(tree: Any) -> Mistakes:
    """Yields each name that is used twice, or that could be read as a path into another."""
    yield from _with_two_readings(tree)
    seen = set()
    for _, location, name in _all_names(tree):
        if fields.name_key(name) in seen:
            yield location, f"the name {quote(name)} is used twice; choose another"
        seen.add(fields.name_key(name))


def _with_two_readings(tree: Any) -> Mistakes:
    """Beside a phase `mill`, the name `mill.2` would also mean its second channel."""
    named = list(_all_names(tree))
    kinds = {fields.name_key(name): kind for kind, _, name in named}
    kinds |= dict.fromkeys((*Model.known_keys(), "job"), "sections")
    keys = {key for section in (Phase, TypeSettings, Arrivals) for key in section.known_keys()}
    of_types = {key.partition(".")[0] for key, kind in kinds.items() if kind == "types"}
    for _, location, name in named:
        pieces = fields.name_key(name).split(".")
        for end, following in enumerate(pieces[1:], 1):
            owner = ".".join(pieces[:end])
            kind = kinds.get(owner)
            is_a_part = kind == "phases" and (following.isdecimal() or following in of_types)
            if is_a_part or kind == "sections" or (kind and keyword(following) in keys):
                message = f"the name {quote(name)} also reads as a part of {quote(owner)}"
                yield location, f"{message}; rename one of them"


def _keys(section: Any, key: str) -> list[str]:
    inner = entry(section, key)
    return list(inner) if isinstance(inner, dict) else []


def _all_names(tree: Any) -> Iterator[tuple[Any, Location, str]]:
    """Each name with its kind and its location."""
    streams: dict[str, Location] = {}  # several may bring a type, if they spell it alike
    for location, name in names_in(tree):
        if location[0] == "phases":
            yield "phases", location, name
        elif streams.setdefault(name, location) == location:
            yield "types", location, name
    yield from (("types", location, name) for location, name in later_types_in(tree))
    yield from ((location[0], location, name) for location, name in pools_in(tree))
