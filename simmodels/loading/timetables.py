"""What a document's timetables share: the calendar, and the shifts of the whole plant."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any

from simmodels.model import fields
from simmodels.model.calendar import Calendar
from simmodels.model.data_file import read_section
from simmodels.model.line.orders import Orders
from simmodels.model.line.run import read_day, read_holidays
from simmodels.model.line.schedules import AMENDMENTS, RateFile, Shifts, read_shifts
from simmodels.model.line.weeks import is_weekly
from simmodels.model.sections import Scope
from simmodels.model.typed_tree import entry, streams_in, typed_at, with_keywords
from simmodels.text.documents import keyword
from simmodels.text.quantities import is_unlimited, read_time


def calendar_of(tree: Any, scope: Scope) -> Calendar:
    """The calendar of a model as typed. Mistakes are left for the reading of the model to find."""
    typed = [entry(stream, "rate") for stream in streams_in(tree)]
    typed += (entry(owner, "shifts") for owner in (tree, *_items(tree, "phases", "resources")))
    has_weekdays = any(is_weekly(timetable, scope) for timetable in typed)
    start = None
    holidays: tuple[date, ...] = ()
    with suppress(ValueError):
        if given := typed_at(tree, ("run", "start")):
            start = read_day(given)
        elif has_weekdays or any(map(_dated_orders, streams_in(tree))):
            start = min(_first_days(tree, scope), default=None)
        holidays = read_holidays(typed_at(tree, ("run", "holidays")) or [])
    return Calendar(start, holidays, has_weekdays)


def _items(tree: Any, *sections: str) -> Iterator[Any]:
    for section in (entry(tree, name) for name in sections):
        if isinstance(section, dict | list):
            yield from section.values() if isinstance(section, dict) else section


def _first_days(tree: Any, scope: Scope) -> Iterator[date]:
    """The day on which each log of arrivals begins, if it has dates."""
    for stream in streams_in(tree):
        times = entry(stream, "times")
        rate = entry(stream, "rate")
        day = None
        if orders := _dated_orders(stream):
            day = orders.first_day
        elif entry(times, "file"):
            day = read_section(times, scope, is_log=True).date
        elif entry(rate, "file") and not is_weekly(rate, scope):
            day = RateFile.model_validate(rate, context=scope).read(scope, is_log=True).date
        if day:
            yield day


def _dated_orders(stream: Any) -> Orders | None:
    times = entry(stream, "times")
    return times if isinstance(times, Orders) and times.first_day else None


def with_orders_on_the_calendar(tree: Any, scope: Scope) -> Any:
    """A copy of the tree in which the dates of orders count from the day that the run begins."""
    start = scope.calendar.start
    streams = streams_in(tree)
    if not (start and any(map(_dated_orders, streams))):
        return tree
    day = read_time("1 d", scope.time_unit)
    moved = [
        stream | {"times": orders.from_day(start, day)}
        if (orders := _dated_orders(stream))
        else stream
        for stream in streams
    ]
    return tree | {"arrivals": moved if isinstance(tree["arrivals"], list) else moved[0]}


def with_plant_shifts(tree: Any, scope: Scope) -> Any:
    """A copy of the tree in which phases and resources have the plant's shifts, or their own."""
    typed = entry(tree, "shifts")
    try:
        shifts = read_shifts(typed, scope) if typed else None
    except ValueError:
        return tree  # it is reported once, when the model is read
    if shifts is None:
        return tree
    tree = with_keywords(tree)
    if isinstance(phases := tree.get("phases"), list):
        tree["phases"] = [_on_shifts(phase, typed, shifts) for phase in phases]
    if isinstance(resources := tree.get("resources"), dict):
        if shifts.at_end == "requeue":  # a unit has no queue to send the job to
            shifts = shifts.changed(at_end="pause")
        tree["resources"] = {
            name: _on_shifts(pool if isinstance(pool, dict) else {"units": pool}, typed, shifts)
            for name, pool in resources.items()
        }
    return tree


def _on_shifts(owner: Any, of_plant: dict[str, Any], shifts: Shifts) -> Any:
    if not isinstance(owner, dict):
        return owner  # it is read already
    if (own := entry(owner, "shifts")) is not None:
        others = {key: value for key, value in owner.items() if keyword(key) != "shifts"}
        return others | {"shifts": amended(of_plant, own)}
    with suppress(ValueError):
        if is_unlimited(fields.text(entry(owner, "channels") or "1")):
            return owner
    return owner | {"shifts": shifts}


def amended(of_plant: Any, own: Any) -> Any:
    """The shifts, as typed, of an owner that may have given only its own breaks or `at_end`."""
    if not (isinstance(own, dict) and isinstance(of_plant, dict)):
        return own
    keys = set(map(keyword, own))
    if not keys <= AMENDMENTS:
        return own
    return {key: value for key, value in of_plant.items() if keyword(key) not in keys} | own
