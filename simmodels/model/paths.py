"""Paths such as `auxiliary.channels`: where they point in a document, and the path of a mistake."""

import re
from typing import Any

from simmodels.errors import ModelError, Problem, quote, suggest
from simmodels.model.distributions import KINDS, names_a_distribution
from simmodels.model.fields import name_key, split_path
from simmodels.model.line.arrivals import typed_names
from simmodels.model.line.phase import Phase
from simmodels.model.line.steps import Setup
from simmodels.model.line.treatments import TypeSettings
from simmodels.model.model import Model
from simmodels.model.sections import Section
from simmodels.model.shop_tables import named_tree
from simmodels.model.typed_tree import (
    as_typed,
    entry,
    later_types_in,
    list_index,
    names_in,
    owners_in,
    pools_in,
    typed_at,
)
from simmodels.text.days import days_named
from simmodels.text.documents import Document, Location, keyword

_KEYED_BY_METRIC = (("costs",), ("run", "precision"))
_SECTIONS_WITH_SHARES = ("arrivals", "phases", "types")
_USUAL_KEYS = {"phases": "channels", "arrivals": "rate", "resources": "units", "stocks": "start"}


def locate(document: Document, path: str) -> Location:
    """Finds the location in the document's tree that a path points to, or raises ModelError.

    All paths to one setting give the same location, which is that of the long form.
    """
    dotted = re.sub(r"\[(\d+)\]", r".\1", path) if isinstance(path, str) else ""  # as in messages
    tree = named_tree(document)
    if not all(steps := split_path(dotted, owners_in(tree))):
        raise ModelError(f"{quote(path)} is not a path; write one such as auxiliary.channels")
    location: Location = ()
    for word in _from_the_top(tree, steps):
        location = _one_step_on(tree, location, word)
    key = main_key(location)
    return (*location, key) if key else location


def _from_the_top(tree: Any, steps: list[str]) -> Location:
    """Replaces the name that a path begins with by the place of its owner."""
    named = [*((location[:-1], name) for location, name in names_in(tree)), *pools_in(tree)]
    if place := _of_a_type_or_parameter(tree, steps, named):
        return place
    owners = {name_key(name): location for location, name in named}
    owner = owners.get(name_key("".join(steps[1:2])))
    if owner and owner[0] == keyword(steps[0]):  # as in phases.main.queue
        steps = steps[1:]
        if owner[0] in ("resources", "stocks") and not steps[1:]:
            return owner
    else:
        owner = owners.get(name_key(steps[0]))
        if owner and owner[0] == "resources" and keyword(steps[0]) == "phases":
            owner = None  # such a resource is resources.phases
    words = tuple(map(keyword, steps))
    if is_time_of_change(words[:-1]) and words[-2].isdecimal():  # as in shifts.from.7.5 h
        words = (*words[:-2], ".".join(words[-2:]))
    if owner and words[1:]:
        if sum(name_key(name) == name_key(steps[0]) for _, name in named) > 1:
            example = path_of((*owner, *steps[1:]))
            raise ModelError(f"several streams bring {steps[0]}; number one, as in {example}")
        is_shared = owner[0] == "arrivals" and len(_types_of(tree, owner)) > 1
        if is_shared and words[1] != "type":
            raise ModelError(_about_a_shared_stream(owner, steps))
        return (*owner, *words[1:])
    if words[0] == "scenarios" and words[2:]:  # the rest is the path that the scenario sets
        return (*words[:2], ".".join(words[2:]))
    for section in _KEYED_BY_METRIC:
        if words[: len(section)] == section != words:
            return (*section, ".".join(words[len(section) :]))
    if words[:2] == ("arrivals", "type") and words[2:]:  # a share finds its own stream
        stream = owners.get(name_key(steps[2]))
        if stream and stream[0] == "arrivals":
            return (*stream, *words[1:])
    if words[0] in Model.known_keys():
        return words
    if owner:
        example = f"{steps[0]}.{_USUAL_KEYS[str(owner[0])]}"
        raise ModelError(f"{quote(steps[0])} needs a setting after it, such as {example}")
    if entry(entry(tree, "parameters"), steps[0]) is not None:
        raise ModelError(f"write parameters.{steps[0]} for the parameter")
    known = [name for _, name in named] + list(Model.known_keys())
    raise ModelError(f"the model has no {quote(steps[0])}; {suggest(steps[0], known)}")


def parameter_at(tree: Any, steps: list[str]) -> Location:
    """The location of a parameter or of a part of it, or a ModelError if there is none."""
    known = entry(tree, "parameters")
    if entry(known, steps[0]) is None:
        advice = suggest(steps[0], known if isinstance(known, dict) else ())
        raise ModelError(f"there is no parameter {quote(steps[0])}; {advice}")
    return ("parameters", *map(keyword, steps))


def _of_a_type_or_parameter(
    tree: Any, steps: list[str], named: list[tuple[Location, str]]
) -> Location | None:
    """The location of a path into `types:` or `parameters:`, unless a phase has that name."""
    if steps[0].startswith("$") and not any(name == steps[0] for _, name in named):
        return parameter_at(tree, [steps[0][1:], *steps[1:]])
    words = tuple(map(keyword, steps))
    owner = next((where for where, name in named if keyword(name) == words[0]), None)
    if words[0] == "parameters" and words[1:] and not owner:
        return parameter_at(tree, steps[1:])
    if not words[1:] or words[1] not in TypeSettings.known_keys():
        return None
    if owner and owner[0] == "arrivals":
        is_given = typed_at(tree, ("types", *words[:2])) is not None
        is_of_its_stream = (
            words[1] == "priority" and not is_given and len(_types_of(tree, owner)) < 2
        )
        return None if is_of_its_stream else ("types", *words)
    is_type = any(keyword(name) == words[0] for _, name in later_types_in(tree))
    return ("types", *words) if is_type else None


def _types_of(tree: Any, stream: Location) -> list[str]:
    return typed_names(typed_at(tree, (*stream, "type")))


def _about_a_shared_stream(stream: Location, steps: list[str]) -> str:
    whole = path_of((*stream, *steps[1:]))
    return (
        f"{steps[0]} shares its arrivals with other types; write {whole} "
        f"for all of them, or arrivals.type.{steps[0]} for its share"
    )


def _one_step_on(tree: Any, location: Location, word: str | int) -> Location:
    """Adds a word to a location, with whatever a path may leave out before it."""
    if isinstance(word, int):
        return (*location, word)
    node = typed_at(tree, location)
    if location[:1] == ("phases",) and location[2:] in ((), ("steps",)):
        phase = typed_at(tree, location[:2])
        is_own_key = not location[2:] and _is_key_of(phase, word)
        names = _step_names(phase)
        if word in names and not is_own_key:
            return (*location[:2], "steps", names.index(word))
    if main_key(location) == "service" and is_key_of_the_time(node, word):
        return (*location, "service", word)
    is_one_or_more = location == ("arrivals",) or _is_breakdowns(location)
    index = list_index(word)
    if isinstance(node, list) and index is not None:
        return (*location, index)
    if isinstance(node, list) and is_one_or_more and len(node) == 1:
        return (*location, 0, word)
    if isinstance(node, dict) and is_one_or_more and index is not None:
        if index:
            raise ModelError(f"{location[-1]} has only one entry; leave out the number {word}")
        return location
    return (*location, word)


def _is_key_of(phase: Any, word: str) -> bool:
    """Whether a word means the phase's own key, and not a step of that name."""
    is_unused_chore = word in ("setup", "cleanup") and entry(phase, word) is None
    return word in Phase.known_keys() and not is_unused_chore


def _step_names(phase: Any) -> list[str]:
    steps = entry(phase, "steps")
    names = (entry(step, "name") for step in (steps if isinstance(steps, list) else ()))
    return [keyword(name) if isinstance(name, str) else "" for name in names]


def _is_breakdowns(location: Location) -> bool:
    return len(location) > 2 and location[-1] == "breakdowns"


def is_time_of_change(location: Location) -> bool:
    """Whether a location is one of the times of a timetable, under `from:` or a day."""
    return location[-3:-1] in (("shifts", "from"), ("rate", "from")) or is_day(location[:-1])


def is_day(location: Location) -> bool:
    """Whether a location is a day, or a range of days, in a timetable."""
    return location[-2:-1] in (("shifts",), ("rate",)) and bool(days_named(str(location[-1])))


def is_share(location: Location) -> bool:
    """Whether a location is one share of a route, or of a choice of types."""
    within = [step for step in location[1:-1] if isinstance(step, str) and step != "then"]
    keys = ("type", "at") if location[0] == "arrivals" else ("next", "becomes", "when_impatient")
    is_part_of_a_rule = isinstance(location[-1], int) or location[-1] in ("if", "then")
    if location[0] not in _SECTIONS_WITH_SHARES or is_part_of_a_rule:
        return False
    return bool(within) and within[-1] in keys


def problem_at(document: Document, location: Location, message: str) -> Problem:
    """The problem at a location in the model. A phase or a stream goes by its name."""
    location = as_typed(document.tree, location)
    steps = location
    if (
        location[:1] in (("phases",), ("arrivals",))
        and location[1:]
        and isinstance(location[1], int)
    ):
        owner = typed_at(document.tree, location[:2])
        name = entry(owner, "name" if location[0] == "phases" else "type")
        steps = (name, *location[2:]) if name and isinstance(name, str) else location
    path = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step[:60]}" for step in steps)
    line = document.line_of(location)
    file = str(document.file) if document.file and line else None
    if document.design:
        message = f"with {document.design}: {message}"
    return Problem(message, file, line, path.lstrip("."))


def path_of(location: Location) -> str:
    """A path that points to a location."""
    return ".".join(str(step + 1) if isinstance(step, int) else step for step in location)


def main_key(location: Location) -> str | None:
    """The key whose value may stand for the whole section at this location, if there is one."""
    section = section_at(location)
    return section.short_form if section else None


def section_at(location: Location) -> type[Section] | None:
    """The class of the section at this location, if it is one with fixed keys."""
    section: type[Section] = Model
    to_skip = 0  # the names and indexes within a mapping or a list
    for step in location:
        if to_skip:
            to_skip -= 1
            continue
        key = section.known_keys().get(str(step))
        if not (key and key.section and issubclass(key.section, Section)):
            return None
        section, to_skip = key.section, key.depth
    return None if to_skip else section


def is_short(typed: Any, key: str) -> bool:
    """Whether what was typed for a section is only the value of its main key."""
    return not isinstance(typed, dict) or (key == "service" and names_a_distribution(typed))


def is_key_of_the_time(typed: Any, word: str) -> bool:
    """Whether a word after `setup` or `cleanup` means a key of its distribution, as `mean` does."""
    if word in Setup.known_keys():
        return False
    if isinstance(typed, dict) and names_a_distribution(typed):
        return True
    return word == "dist" or any(word in kind.known_keys() for kind in KINDS.values())
