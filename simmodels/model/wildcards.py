"""Paths with a wildcard, such as `*.queue` or `resources.*`, and the paths that they stand for."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from simmodels.errors import ModelError, Problem, quote
from simmodels.model.fields import name_key, split_path
from simmodels.model.line.pools import Stock
from simmodels.model.model import Model
from simmodels.model.paths import locate
from simmodels.model.shop_tables import named_tree
from simmodels.model.typed_tree import entry, names_in, owners_in, pools_in
from simmodels.text.documents import Document, keyword

_OWNERS = {"phases": "phase", "resources": "resource", "stocks": "stock", "parameters": "parameter"}


def has_wildcard(document: Document, path: Any) -> bool:
    """Whether a path has a `*` where a name belongs. One in a name of the model is no wildcard."""
    if not isinstance(path, str) or "*" not in path:
        return False
    pattern = _split(document, path)[1]
    names = (name for _, name in (*names_in(document.tree), *pools_in(document.tree)))
    return "*" in pattern and name_key(pattern) not in map(name_key, names)


def matching_names(pattern: str, names: Iterable[str]) -> list[str]:
    """The names that fit a pattern, in which `*` stands for any characters."""
    fits = re.compile(".*".join(map(re.escape, re.split(r"\*+", name_key(pattern)))))
    return [name for name in names if fits.fullmatch(name_key(name))]


def paths_of(document: Document, path: str, model: Model | None) -> list[str]:
    """The paths that a wildcard stands for. A `model` tells which phases have no queue."""
    section, pattern, rest = _split(document, path)
    owners = section or _section_with(rest)
    names = _names_under(document, owners)
    found = matching_names(pattern, names)
    if not found:
        known = f"the {owners} are {', '.join(names[:24])}" if names else "there are none"
        raise ModelError(f"no {_OWNERS[owners]} fits {quote(pattern)}; {known}")
    if model and owners == "phases" and list(map(keyword, rest)) == ["queue"]:
        found = [name for name in found if _has_queue(model, name)]
        if not found:
            raise ModelError(f"no phase that fits {quote(pattern)} has a queue")
    start = [section] if section else []
    return [".".join([*start, name, *rest]) for name in found]


def spread_out(document: Document, given: Mapping[str, Any], model: Model | None) -> dict[str, Any]:
    """The entries with each wildcard written out, or a ModelError.

    A path that is named in full keeps its own value. Of two wildcards, the later one counts.
    """
    patterns = [path for path in given if has_wildcard(document, path)]
    if not patterns:
        return dict(given)
    named = {_place(document, path) for path in given if path not in patterns}
    entries: dict[Any, tuple[str, Any]] = {}
    for path, value in given.items():
        if path not in patterns:
            entries[path] = path, value
            continue
        try:
            places = {
                each_path: locate(document, each_path)
                for each_path in paths_of(document, path, model)
            }
        except ModelError as error:
            raise ModelError(Problem(str(error), setting=path)) from None
        entries |= {
            place: (each_path, value) for each_path, place in places.items() if place not in named
        }
    return dict(entries.values())


def _place(document: Document, path: str) -> Any:
    try:
        return locate(document, path)
    except ModelError:  # it is reported when the setting is read
        return None


def _split(document: Document, path: str) -> tuple[str, str, list[str]]:
    """A path's section if it names one, the name of its owner, and the steps after that."""
    first, *rest = split_path(path, owners_in(named_tree(document)))
    if keyword(first) in _OWNERS and rest:
        return keyword(first), rest[0], rest[1:]
    return "", first, rest


def _section_with(steps: list[str]) -> str:
    """Whose key this is. What both phases and resources have, such as shifts, is the phases'."""
    key = keyword(steps[0]) if steps else ""
    if key in Stock.known_keys():
        return "stocks"
    return "resources" if key == "units" else "phases"


def _names_under(document: Document, section: str) -> list[str]:
    if section == "parameters":
        parameters = entry(document.tree, section)
        return list(parameters) if isinstance(parameters, dict) else []
    owners = (*names_in(document.tree), *pools_in(document.tree))
    return [name for location, name in owners if location[0] == section]


def _has_queue(model: Model, name: str) -> bool:
    return any(
        name_key(phase.name) == name_key(name) and phase.has_queue and not model.is_saturated(k)
        for k, phase in enumerate(model.phases)
    )
