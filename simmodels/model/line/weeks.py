"""The weekly spelling of a timetable, such as `{Mon-Fri: 6:00-22:00, breaks: [10:00-10:30]}`.

It is read into a `Week`, which gives the same changes that `{period, from}` lists one by one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from simmodels.data.grids import Grid
from simmodels.data.tables import ALL
from simmodels.errors import quote, suggest
from simmodels.model import fields
from simmodels.model.calendar import Calendar
from simmodels.model.fields import Text, read_by
from simmodels.model.keys import declare
from simmodels.model.sections import Mistake, Scope, Section, located
from simmodels.text.days import (
    DAILY,
    DAY,
    WEEK,
    WEEKDAYS,
    Span,
    days_named,
    is_span,
    read_clock,
    read_span,
)
from simmodels.text.documents import keyword

_CLOSED = ("closed", "off", "none", "0")
_ALL_DAY = ("always", "all_day", "all")
_KEYS_OF_A_GRID = ("file", "sheet", "encoding", "count", "column")


class Spell(NamedTuple):
    """A span of one day, with the channels or the rate that it adds."""

    span: Span
    value: Any


class ValueReader(NamedTuple):
    """How a timetable's values are read: from text, from a cell of a grid, and for a bare span."""

    of_text: Callable[[Any, Scope], Any]
    of_cell: Callable[[Fraction, Span, Scope], Any]
    of_span: Any


@dataclass(frozen=True)
class Week:
    """Seven days of spells, Monday first. Its other times are in seconds from time 0.

    A spell belongs to the day on which it begins, and spells that overlap add up.
    """

    days: tuple[tuple[Spell, ...], ...]
    breaks: tuple[Span, ...]
    is_daily: bool  # it repeats after a day
    calendar: Calendar
    file: Path | None

    @property
    def period(self) -> int:
        return DAY if self.is_daily else WEEK

    def spells_on(self, day: int) -> list[Spell]:
        """Those of one day of the run, be it a holiday or not, with their times from time 0."""
        spells = self.days[self.calendar.weekday(day)]
        return [Spell(Span(*(day * DAY + t for t in span)), value) for span, value in spells]

    def changes(self, with_breaks: bool = True) -> dict[int, Any]:
        """Each time in the period at which the value changes, and the value from then on."""
        edges: dict[int, list[tuple[Any, int]]] = defaultdict(list, {0: []})
        for day in range(-2, self.period // DAY):  # a night shift reaches into the first day
            spells = self.spells_on(day)
            for span in self.breaks if with_breaks else ():
                spells.append(Spell(Span(*(day * DAY + time for time in span)), None))
            for (begin, end), value in spells:
                edges[max(begin, 0)].append((value, 1))
                edges[max(end, 0)].append((value, -1))
        under_way: Counter[Any] = Counter()
        changes: dict[int, Any] = {}
        for time in sorted(time for time in edges if time < self.period):
            for value, step in edges[time]:
                under_way[value] += step
            under_way = +under_way  # without the spells that are over
            total = 0 if None in under_way else sum(value * n for value, n in under_way.items())
            if not changes or total != next(reversed(changes.values())):
                changes[time] = total
        return changes

    @cached_property
    def closings(self) -> list[int]:
        """For each day that closes, the last time that it does, within the period."""
        values = self.changes(with_breaks=False)
        found = []
        for day in range(self.period // DAY):
            ends = sorted(spell.span.end for spell in self.spells_on(day))
            found += [end % self.period for end in ends if values.get(end % self.period) == 0][-1:]
        return found

    @cached_property
    def holidays(self) -> list[Span]:
        """What the holidays close: each from the end of the day before until the next opening."""
        closed: list[Span] = []
        for day in self.calendar.days_off:
            begin = max([day * DAY, 0, *(each.span.end for each in self.spells_on(day - 1))])
            end = min([(day + 2) * DAY, *(each.span.begin for each in self.spells_on(day + 1))])
            if day - 1 in self.calendar.days_off and closed:
                begin = closed.pop().begin
            if begin < end:
                closed.append(Span(begin, end))
        return closed


def _read_breaks(raw: Any, scope: Scope) -> tuple[Span, ...]:
    return tuple(map(read_span, _listed(raw)))


class WeekKeys(Section):
    """The keys of a weekly timetable, other than its days."""

    breaks: Annotated[tuple[Span, ...], read_by(_read_breaks, str | list[str])] = declare(
        (), "spans of every day in which it is closed, such as [10:00-10:30]"
    )
    file: Text | None = declare(None, "a grid of weekdays and times, in a CSV or xlsx file")
    sheet: Text | None = declare(None, "a name, or a number from 1")
    encoding: Text | None = declare(None, "of the text; default UTF-8")
    count: Text | None = declare(None, "the column of numbers, if each day and time has a row")
    column: Text | None = declare(None, "the one day of a grid that stands for every day")

    def grid(self, scope: Scope) -> Grid | None:
        """The week in its file; None if it has no file, or one that holds no week."""
        options = self.sheet, self.encoding, self.count, self.column
        return scope.data.grid(self.file, *options) if self.file else None


def is_weekly(raw: Any, scope: Scope) -> bool:
    """Whether a timetable, as it was typed, names weekdays or a file that has them."""
    if not isinstance(raw, dict):
        return False
    keys = set(map(keyword, raw))
    if "count" in keys or any(map(days_named, raw)):
        return True
    if "file" not in keys or not keys.issubset((*WeekKeys.known_keys(), "at_end")):
        return False
    try:
        of_file = {key: value for key, value in raw.items() if keyword(key) in _KEYS_OF_A_GRID}
        given = WeekKeys.model_validate(of_file)
        is_of_a_log = not days_named(given.column or DAILY) or keyword(given.sheet or "") == ALL
        return not is_of_a_log and given.grid(scope) is not None
    except ValueError:
        return True  # reading it as a week tells what is wrong


def read_week(raw: dict[str, Any], keys: WeekKeys, values: ValueReader, scope: Scope) -> Week:
    """The week in a section, whose other keys have been read. Days override those of a file."""
    days: list[list[Spell]] = [[] for _ in WEEKDAYS]
    if keys.file:
        grid = keys.grid(scope)
        if grid is None:
            raise Mistake(
                "has no weekdays for headings; make it a grid with a row for each time of day, "
                "or name its column of numbers with 'count'",
                "file",
            )
        for day, cells in grid.items():
            with located("file"):
                days[day] = [Spell(span, values.of_cell(n, span, scope)) for span, n in cells]
    elif stray := keys.model_fields_set.intersection(_KEYS_OF_A_GRID):
        raise Mistake("is for a timetable from a file; add 'file:', or remove it", min(stray))
    named = [key for key in raw if days_named(key)]
    runs_on = set()
    for day in range(7):
        if key := key_for(day, named):
            with located(key):
                days[day] = list(_read_day(raw[key], values, scope))
                _refuse_a_doubtful_night(days[day])
            if isinstance(raw[key], dict) and not any(map(is_span, raw[key])):
                runs_on.add(day)
    for day in runs_on:  # its last value holds until the next day's own times begin
        (begin, end), value = days[day].pop()
        following = (DAY + spell.span.begin for spell in days[(day + 1) % 7])
        days[day].append(Spell(Span(begin, min([end, *following])), value))
    is_daily = list(map(keyword, named)) in ([DAILY], []) and all(day == days[0] for day in days)
    open_days = tuple(
        tuple(s for s in day if s.value and s.span.begin < s.span.end) for day in days
    )
    path = scope.data.path_of(keys.file) if keys.file else None
    return Week(open_days, keys.breaks, is_daily, scope.calendar, path)


def key_for(day: int, keys: list[str]) -> str | None:
    """The key that gives a weekday its value. A narrower one overrides a range that holds it."""
    holding = sorted(
        (key for key in keys if day in days_named(key)), key=lambda k: len(days_named(k))
    )
    for wider in holding[1:]:
        if not set(days_named(holding[0])) < set(days_named(wider)):
            raise Mistake(f"{WEEKDAYS[day]} is also in {quote(holding[0])}; name it once", wider)
    return holding[0] if holding else None


def without_days(raw: dict[str, Any], known: list[str]) -> dict[str, Any]:
    """The entries that are no days. One that is none of the known keys either is a Mistake."""
    others = {key: value for key, value in raw.items() if not days_named(key)}
    for key in others:
        if keyword(key) in ("period", "from"):
            raise Mistake("cannot stand beside weekdays; write the timetable in one way", key)
        if keyword(key) not in known:
            advice = suggest(key, [*WEEKDAYS, "Mon-Fri", DAILY, *known])
            raise Mistake(f"unknown key {quote(key)}; {advice}", key)
    return others


def _read_day(raw: Any, values: ValueReader, scope: Scope) -> Iterator[Spell]:
    if isinstance(raw, dict):
        yield from _spells_with_values(raw, values, scope)
        return
    if raw == "":
        raise ValueError("has no value; give each day or range of days its own hours")
    for text in _listed(raw):
        if keyword(text) in _CLOSED:
            continue
        if values.of_span is None:
            raise ValueError(
                "give each time and the rate from then on, as in {8:00: 9/h, 17:00: 0}"
            )
        yield Spell(Span(0, DAY) if keyword(text) in _ALL_DAY else read_span(text), values.of_span)


def _refuse_a_doubtful_night(spells: list[Spell]) -> None:
    """After `22:00-2:00`, `2:00-6:00` could be the rest of that night, or the morning before it."""
    for (night, _), (span, _) in combinations(spells, 2):
        if night.end >= DAY and span.begin < night.begin:
            raise ValueError(
                f"{span} after {night} is ambiguous; if it is on the same day, put it first. For "
                "one night, write its times, as in {22:00: 3, 2:00: 2, 6:00: 0}, or give 'breaks'"
            )


def _spells_with_values(raw: dict[str, Any], values: ValueReader, scope: Scope) -> list[Spell]:
    """Of `{8:00: 3, 17:00: 0}`, or of `{8:00-17:00: 3}`."""
    if len(set(map(is_span, raw))) != 1:
        raise ValueError("write times, as in {8:00: 3, 17:00: 0}, or spans, as in {8:00-17:00: 3}")
    spells = []
    changes = {}
    for typed, value in raw.items():
        with located(typed):
            if is_span(typed):
                spells.append(Spell(read_span(typed), values.of_text(value, scope)))
            elif read_clock(typed) in changes:
                raise ValueError("this time is given twice; remove one")
            else:
                changes[read_clock(typed)] = values.of_text(value, scope)
    first = next(iter(changes), 0)  # a time before the first that is typed is after midnight
    changes = {time + DAY * (time < first): value for time, value in changes.items()}
    begins = sorted(changes)
    if begins and begins[-1] > DAY and changes[begins[-1]] and not changes[first]:
        raise ValueError("it is unclear on which day these times fall; put them in order")
    ends = [*begins[1:], first + DAY]
    return spells + [Spell(Span(b, e), changes[b]) for b, e in zip(begins, ends, strict=False)]


def _listed(raw: Any) -> list[str]:
    """The items of a list, or of one text with commas."""
    items = raw if isinstance(raw, list) else fields.text(raw).split(",")
    return list(map(fields.text, items))
