"""Loads a model, with any settings changed, or removed by `null`, by their paths."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from simmodels import limits
from simmodels.errors import ModelError, Problem, quote, suggest
from simmodels.loading.building import ModelSource, build_model, never_ends, open_document
from simmodels.loading.names import scope_of
from simmodels.loading.timetables import amended
from simmodels.model import fields
from simmodels.model.distributions import spell_out
from simmodels.model.keys import Role
from simmodels.model.line.orders import Orders
from simmodels.model.line.schedules import time_in_path
from simmodels.model.line.weeks import key_for
from simmodels.model.model import Model
from simmodels.model.parameters import parameter_value, written_out
from simmodels.model.paths import is_day, is_share, is_short, is_time_of_change, locate, main_key
from simmodels.model.sections import all_sections, keys_with
from simmodels.model.shop_tables import is_table, named_tree
from simmodels.model.typed_tree import entry, list_index, time_unit_in, typed_at
from simmodels.model.wildcards import has_wildcard, spread_out
from simmodels.text.days import days_named, is_span, read_clock, read_span
from simmodels.text.documents import Document, Location, from_python, keyword, parse_document

# Setting one key of a group takes the place of the others.
_ALTERNATIVES = (
    ("interval", "rate", "times", "saturated", "population"),
    ("mean", "rate"),
    ("sd", "cv"),
    ("duration", "jobs"),
)

_NAMED = ("phases", "resources", "stocks")
_NAMING_KEYS = ("name", "becomes")
_WORDS = ("null", "none")
_KEYS_OF_FREE_TEXT = ("name", "type", "file", "column", "sheet")


def load(
    source: ModelSource, settings: Mapping[str, Any] | None = None, *, must_end: bool = True
) -> Model:
    """Reads and checks a model, with any settings changed.

    Args:
        source: The path of a YAML file, a dict of the same shape, or a `Model`, which is returned
            as it is if there are no settings.
        settings: New values by their paths, as for `--set`. None removes a key.
        must_end: False lets the run have no end, which is enough for `theory` and `check`.

    Raises:
        ModelError: With every mistake that was found, each with its file and line.

    Example:
        >>> model = load("configs/two_phase.yaml", {"auxiliary.channels": 3})
        >>> model.phases[1].channels
        3
    """
    if settings:
        return load_design(source, _without_wildcards(source, settings), "", must_end=must_end)
    document = open_document(source)
    if isinstance(source, Model) and not (must_end and never_ends(written_out(document)[0])):
        return source
    return build_model(document, must_end=must_end)


def _without_wildcards(source: ModelSource, settings: Mapping[str, Any]) -> Mapping[str, Any]:
    if not any("*" in str(path) for path in settings):
        return settings
    document = open_document(source)
    plain = {path: value for path, value in settings.items() if not has_wildcard(document, path)}
    model = None
    with suppress(ModelError):  # the wildcards may give what the model lacks
        model = load_design(source, plain, "", must_end=False)
    return spread_out(document, settings, model)


def load_design(
    source: ModelSource, settings: Mapping[str, Any], design: str, *, must_end: bool = True
) -> Model:
    """Loads a model with these settings. A failure during its run will name the `design`."""
    document = open_document(source)
    tree = document.tree
    changes = []
    removals = []
    problems = []
    # A route is written out from its table with the table's new settings, so those come first.
    for path, value in sorted(settings.items(), key=lambda item: _is_in_a_route(item[0])):
        try:
            location = _as_in_file(document, locate(document, path))
            tree = _with_route_of_table(replace(document, tree=tree), location)
            is_removed = means_removal(document, location, value)
            if is_removed and not is_share(location):
                location = what_to_remove(location, path)
                tree = in_long_form(_without_parameters_on_the_way(tree, location), location)
                tree = _with_inherited_days(tree, location, _spellings(path))
                check_removal(tree, location)
                removals.append(location)
                continue
            typed = "0" if is_removed else read_value(value)
            if main_key(location[:-1]) == location[-1] and not is_short(typed, str(location[-1])):
                location = location[:-1]  # the value is the whole section
            tree = _without_parameters_on_the_way(tree, location)
            tree = _with_inherited_days(in_long_form(tree, location), location, _spellings(path))
            is_a_new_time = is_day(location[:-1]) and typed_at(tree, location) is None
            tree = _put(tree, location, typed, _spellings(path))
            tree = _with_an_earlier_opening(tree, location[:-1]) if is_a_new_time else tree
            changes.append(location)
        except ValueError as error:
            problems.append(Problem(str(error), setting=str(path)))
    if problems:
        raise ModelError(*problems)
    tree = without(_balance_shares(tree, changes), removals)
    changes += removals
    overridden = (*document.overridden, *changes)
    changed = replace(document, tree=tree, overridden=overridden, design=design)
    unchanged = _unchanged(source, changed, changes) if isinstance(source, Model) else None
    return build_model(changed, unchanged, must_end=must_end)


def read_value(value: Any) -> Any:
    """Turns the value of a setting into a tree. Text is read as it would be in the file."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{", '"', "'"):
        document = parse_document(value)
        if document.problems:
            raise ModelError(*document.problems)
        return document.tree
    return from_python(value)


def with_value(section: Any, key: str, value: Any) -> Any:
    """The text of a section, with one of its keys set."""
    return _put(section, (key,), read_value(value), {})


def _spellings(path: str) -> dict[str, str]:
    """Maps each stretch of a path to how it was typed, which a new name or time must keep."""
    pieces = path.split(".")[: limits.NESTING]
    ends = combinations(range(len(pieces) + 1), 2)
    stretches = (".".join(pieces[begin:end]).strip() for begin, end in ends)
    return {keyword(typed): typed for typed in stretches}


def _without_parameters_on_the_way(tree: Any, location: Location) -> Any:
    """To change a part of what `$NAME` stands for, its value is written out in that one place."""
    for section in (location[:end] for end in range(1, len(location))):
        typed = typed_at(tree, section)
        if (value := parameter_value(tree, typed)) is not typed:
            tree = _put(tree, section, value, {})
    return tree


def _is_in_a_route(path: Any) -> bool:
    return ".route." in str(path).casefold().replace("[", ".")


def _with_route_of_table(document: Document, location: Location) -> Any:
    """To change one operation of a routing table, its part's route is written out."""
    route = location[:3]
    is_of_a_table = is_table(entry(document.tree, "types")) and route[::2] == ("types", "route")
    if not (is_of_a_table and location[3:] and typed_at(document.tree, route) is None):
        return document.tree
    types = entry(named_tree(document), "types")
    spellings = {keyword(name): name for name in types}
    return _put(document.tree, route, typed_at(types, route[1:]), spellings)


def in_long_form(tree: Any, location: Location) -> Any:
    """Writes out the short form that a location points into, such as `batch: 10`."""
    for section in (location[:end] for end in range(len(location))):
        key = main_key(section)
        typed = typed_at(tree, section)
        if key and typed and is_short(typed, key):
            return _put(tree, section, {key: typed}, {})
    return tree


def _with_inherited_days(tree: Any, location: Location, spellings: dict[str, str]) -> Any:
    """To change one day or one time, what it has from the plant or from a range is written out."""
    day = location[:-1] if is_day(location[:-1]) else location
    if not is_day(day):
        return tree
    timetable = _timetable_at(tree, day[:-1])
    if not isinstance(timetable, dict):
        return tree
    tree = _put(tree, day[:-1], timetable, {})
    days = days_named(str(day[-1]))
    holding = key_for(days[0], [key for key in timetable if set(days) <= set(days_named(key))])
    return _put(tree, day, timetable[holding], spellings) if holding else tree


def _with_an_earlier_opening(tree: Any, day: Location) -> Any:
    """Puts a day's new time first if it opens the day. Left last, it would be after midnight."""
    times = typed_at(tree, day)
    with suppress(ValueError):  # it is reported when the model is read
        first, *later, new = (read_span(t).begin if is_span(t) else read_clock(t) for t in times)
        is_of_the_night = any(new - time < first - new for time in later if time < first)
        if new < first and not is_of_the_night:
            return _put(tree, day, dict([list(times.items())[-1]]) | times, {})
    return tree


def _timetable_at(tree: Any, location: Location) -> Any:
    """The timetable, as typed, that holds at a location."""
    own = typed_at(tree, location)
    return amended(entry(tree, "shifts"), own or {}) if location[-1] == "shifts" else own


def _as_in_file(document: Document, location: Location) -> Location:
    """Spells days and times as the file does: `from.8:00` finds `8 h`, and `Saturday` `Sat`."""
    if is_day(location):
        return _respelled(location, _timetable_at(document.tree, location[:-1]), days_named)
    if not is_time_of_change(location):
        return location
    if location[-2] == "from":
        read_time = partial(time_in_path, time_unit=time_unit_in(document.tree))
        return _respelled(location, typed_at(document.tree, location[:-1]), read_time)
    day = _as_in_file(document, location[:-1])
    times = typed_at(_with_inherited_days(document.tree, day, {}), day)
    return _respelled((*day, location[-1]), times, read_clock)


def _respelled(location: Location, section: Any, read: Callable[[str], Any]) -> Location:
    for typed in section if isinstance(section, dict) else ():
        with suppress(ValueError):  # it is reported when the model is read
            if read(typed) == read(str(location[-1])):
                return (*location[:-1], keyword(typed))
    return location


def _balance_shares(tree: Any, changes: list[Location]) -> Any:
    """Divides what is left of a route or a mix among the shares not set, in proportion."""
    for whole in dict.fromkeys(where[:-1] for where in changes if is_share(where)):
        typed = typed_at(tree, whole)
        with suppress(ValueError):  # it is reported when the model is read
            entries = typed.items() if isinstance(typed, dict) else ()
            shares = {(*whole, keyword(name)): fields.number(share) for name, share in entries}
            others = {where: share for where, share in shares.items() if where not in changes}
            total = sum(others.values())
            left = 1 - (sum(shares.values()) - total)
            if total and left >= 0:
                for where, share in others.items():
                    tree = _put(tree, where, str(float(share * left / total)), {})
    return tree


def _put(node: Any, location: Location, value: Any, spellings: dict[str, str]) -> Any:
    """A copy of the node with one value replaced. Aliases may share the original."""
    if not location:
        return value
    step = location[0]
    rest = location[1:]
    if isinstance(node, list):
        index = list_index(step)
        if index is None or not 0 <= index < len(node):
            raise ValueError(f"this is a list; name an item, or number it from 1 to {len(node)}")
        return [*node[:index], _put(node[index], rest, value, spellings), *node[index + 1 :]]
    if node and not isinstance(node, dict):
        raise ValueError(f"{quote(node)} has no part {quote(step)}; set the value as a whole")
    child = entry(node, str(step))
    if rest and step in keys_with(Role.WORK, Role.RANDOM_TIME) and isinstance(child, str):
        child = spell_out(child)
    replaced = {key for group in _ALTERNATIVES if step in group for key in group} - {step}
    kept = {key: old for key, old in (node or {}).items() if keyword(key) not in replaced}
    typed = next((key for key in kept if keyword(key) == step), spellings.get(str(step), str(step)))
    return kept | {typed: _put(child, rest, value, spellings)}


def _unchanged(model: Model, changed: Document, changes: list[Location]) -> dict[str, Any]:
    """The sections that need no second reading. Reading is most of the cost of a design."""
    sections = {location[0] for location in changes}
    has_data = any(not isinstance(series, Orders) for series in model.observed())
    if has_data and (model.type_settings or sections & {"arrivals", "phases", "resources"}):
        return {}  # a replayed column depends on the other columns, and on any shifts
    if model.parameters or model.scope.settings.are_needed:
        return {}  # these reach into other sections
    if model.type_settings or model.has_orders:
        is_as_before = not sections & {"parameters", "types", "time_unit", "arrivals"}
        names_stay = all(
            where[-1] not in _NAMING_KEYS and where[2:] for where in changes if where[0] in _NAMED
        )
        return {"types": dict(model.type_settings)} if is_as_before and names_stay else {}
    if sections & {"parameters", "types", "shifts"} or scope_of(changed) != model.scope:
        return {}  # every section is read with the unit of time and the names
    read = {"arrivals": model.streams, "run": model.run}
    kept: dict[str, Any] = {key: read[key] for key in read.keys() - sections}
    touched = {where[1] if where[1:] else None for where in changes if where[0] == "phases"}
    if all(isinstance(k, int) for k in touched):
        typed = entry(changed.tree, "phases")
        kept["phases"] = [typed[k] if k in touched else p for k, p in enumerate(model.phases)]
    return kept


def means_removal(document: Document, location: Location, value: Any) -> bool:
    """Whether a setting's value asks for its key to go. A name `none` stays a name."""
    if not isinstance(value, str) or keyword(value) not in _WORDS:
        return value is None
    if location[-1] == "queue":
        raise ValueError(f"{quote(value)} is ambiguous for a queue; write 0 or unlimited")
    scope = scope_of(document)
    is_a_name = keyword(value) in map(keyword, (*scope.phases, *scope.types))
    return not is_a_name and location[-1] not in _KEYS_OF_FREE_TEXT


def what_to_remove(location: Location, path: str) -> Location:
    """The path `oven.batch` points to the batch's size, but removes the whole batch."""
    is_implied = keyword(path.rpartition(".")[2]) != location[-1] == main_key(location[:-1])
    return location[:-1] if is_implied else location


def check_removal(tree: Any, location: Location) -> None:
    """A key that is left out already is no mistake, but a misspelt one would change nothing."""
    keys = {key for section in all_sections() for key in section.known_keys()}
    for end, step in enumerate(location):
        section = typed_at(tree, location[:end])
        is_there = typed_at(tree, location[: end + 1]) is not None
        if is_there or (step in keys and not isinstance(section, str | list)):
            continue
        shown = step + 1 if isinstance(step, int) else step
        advice = f"; {suggest(str(step), section)}" if isinstance(section, dict) else ""
        raise ValueError(f"there is no {quote(shown)} to remove{advice}")


def without(node: Any, locations: Sequence[Location]) -> Any:
    """A copy of a tree without the values at these locations. A list goes with its last item."""
    if not locations or not isinstance(node, dict | list):
        return node
    kept = {}
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        inner = [where[1:] for where in locations if _points_to(where[0], key)]
        if () not in inner and ((rest := without(value, inner)) != [] or not inner):
            kept[key] = rest
    return kept if isinstance(node, dict) else list(kept.values())


def _points_to(step: str | int, key: str | int) -> bool:
    return list_index(step) == key if isinstance(key, int) else keyword(key) == step
