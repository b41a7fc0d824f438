"""What each control of the form does to the text of a model."""

import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from simmodels.live.form import LAWS, WAYS_TO_ARRIVE, law_in
from simmodels.live.splicing import with_key, with_removal, with_swap, with_value
from simmodels.model.fields import name_key
from simmodels.model.paths import locate, main_key
from simmodels.model.typed_tree import entry, typed_at
from simmodels.text.documents import Location, keyword, parse_document

_ROUTES = ("next", "at", "when_impatient", "route")
_KEYED_BY_PATH = ("costs", "scenarios", "precision")
_SHARES_OF_THE_MEAN = {"spread": 0.25, "sd": 0.25, "min": 0.5, "max": 1.5}


def _typed(text: str, location: Location) -> Any:
    return typed_at(parse_document(text).tree, location)


def _set(text: str, location: Location, value: str) -> str:
    """An empty field gives the key its default."""
    if main_key(location[:-1]) == location[-1] and isinstance(_typed(text, location[:-1]), str):
        location = location[:-1]  # as in `crane: 2`
    return with_value(text, location, value) if value else with_removal(text, location)


def _set_in_law(text: str, location: Location, value: str) -> str:
    typed = _typed(text, location[:-1])
    if isinstance(typed, dict):
        return with_value(text, location, value)
    return _with_law(text, location[:-1], (law_in(typed) or {}) | {str(location[-1]): value})


def _with_law(text: str, location: Location, law: dict[str, str]) -> str:
    """A law that has a short form is written so."""
    short = ""
    if law["dist"] == "constant":
        short = law["mean"]
    elif "spread" in law and re.fullmatch(r"[\d.]+ [\d.]+%?", f"{law['mean']} {law['spread']}"):
        short = f"{law['mean']} ± {law['spread']}"
    return with_value(text, location, short or law)


def _choose_law(text: str, location: Location, kind: str) -> str:
    """The new law keeps the mean of the old, and has a spread to start from."""
    old = law_in(_typed(text, location)) or {}
    typical = old.get("mean") or old.get("mode") or _middle(old) or "10"
    law = {"dist": kind.replace("between", "uniform")}
    for key in LAWS[kind].keys:
        law[key] = _times(typical, _SHARES_OF_THE_MEAN.get(key, 1))
    return _with_law(text, location, law)


def _middle(law: dict[str, str]) -> str | None:
    try:
        return f"{(float(law['min']) + float(law['max'])) / 2:g}"
    except (KeyError, ValueError):
        return law.get("max")


def _times(time: str, factor: float) -> str:
    return re.sub(r"\d+(\.\d+)?", lambda number: f"{float(number[0]) * factor:g}", time)


def _choose_arrivals(text: str, stream: Location, way: str) -> str:
    typed = _typed(text, stream)
    start = WAYS_TO_ARRIVE[way].start
    if way == "rate" and not _typed(text, ("time_unit",)):
        start = "0.5"
    for key in WAYS_TO_ARRIVE:
        if entry(typed, key) is not None and key != way:
            text = with_key(text, (*stream, key), way)
    return with_value(text, (*stream, way), start)


def _add_phase(text: str, phases: Location, _: str) -> str:
    typed = _typed(text, phases)
    taken = {name_key(str(entry(phase, "name"))) for phase in typed}
    name = next(f"phase {n}" for n in count(len(typed) + 1) if name_key(f"phase {n}") not in taken)
    return with_value(text, (*phases, len(typed)), {"name": name, "channels": "1", "service": "5"})


def _remove_phase(text: str, phase: Location, _: str) -> str:
    """Its prices go with it."""
    prefix = name_key(f"{_typed(text, (*phase, 'name'))}.")
    for priced in _typed(text, ("costs",)) or ():
        if name_key(priced).startswith(prefix):
            text = with_removal(text, ("costs", priced))
    return with_removal(text, phase)


def _move_phase(text: str, phase: Location, step: str) -> str:
    return with_swap(text, phase[:-1], int(phase[-1]) + min(int(step), 0))


def _rename(text: str, location: Location, name: str) -> str:
    """The routes, prices and scenarios that name a phase follow it."""
    tree = parse_document(text).tree
    old = name_key(str(typed_at(tree, location)))
    others = [name_key(str(entry(phase, "name"))) for phase in entry(tree, "phases")]
    is_clear = name and others.count(old) == 1 and name_key(name) not in set(others) - {old}
    for place, value in reversed(list(_walk(tree, ()))) if is_clear else ():
        above = {keyword(step) for step in place[:-1] if isinstance(step, str)}
        key = str(place[-1])
        owner, dot, rest = key.partition(".")
        if isinstance(value, str) and name_key(value) == old and above.union([key]) & {*_ROUTES}:
            text = with_value(text, place, name)
        if name_key(owner) == old and above & {*(_KEYED_BY_PATH if dot else _ROUTES)}:
            text = with_key(text, place, name + dot + rest)
    return with_value(text, location, name)


def _walk(node: Any, location: Location) -> Iterator[tuple[Location, Any]]:
    """Each value within a node, before those within it."""
    if isinstance(node, dict | list):
        for step, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield (*location, step), value
            yield from _walk(value, (*location, step))


def _add_price(text: str, costs: Location, choice: str) -> str:
    name, _, price = choice.rpartition("=")
    return with_value(text, (*costs, name), price)


def _apply(text: str, _: Location, settings: dict[str, Any]) -> str:
    """Takes settings by their paths, as `--set` does."""
    for path, value in settings.items():
        location = locate(parse_document(text), path)
        text = _set(text, location, value)
    return text


EDITS: dict[str, Callable[[str, Location, Any], str]] = {
    edit.__name__[1:]: edit
    for edit in (
        *(_set, _set_in_law, _choose_law, _choose_arrivals, _add_price, _apply),
        *(_add_phase, _remove_phase, _move_phase, _rename),
    )
}
