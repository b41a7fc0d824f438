"""Lines up the columns that a model replays from data files: the same rows, and one time 0."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import reduce
from typing import Any

import numpy as np

from simmodels.arrays import Integers
from simmodels.data.notes import Notes
from simmodels.data.observations import Observations
from simmodels.data.selection import plain_label
from simmodels.data.series import Series
from simmodels.data.stamps import DAY
from simmodels.model.data_file import DataFile, read_section
from simmodels.model.fields import name_key
from simmodels.model.line.arrivals import typed_names
from simmodels.model.sections import Mistake, Scope
from simmodels.model.typed_tree import entry
from simmodels.text.documents import Location, keyword

_MOST_YEARS_AHEAD = 100  # the steps of a log would overflow
_INCOMPLETE = "another column that is replayed has no time there"


@dataclass
class _Replay:
    """A column that gives each job its time of arrival, its gap, or a time or attribute."""

    location: Location
    data: Observations
    sheet: tuple[Any, ...]  # tells which columns share their rows
    job_type: str | None
    has_first: bool  # whether the first job comes with no gap before it
    where: frozenset[tuple[str, str]]  # each column and value that selects its rows

    @property
    def is_arrivals(self) -> bool:
        """Whether the column says when jobs arrive."""
        return self.location[:1] == ("arrivals",) and "attributes" not in self.location


def with_replays(tree: Any, whole_text: Any, scope: Scope) -> Any:
    """A copy of the tree, with the times in place of each column that it replays.

    Sections of the tree may be read already, so shifts are looked for in `whole_text`.
    """
    replays = [_as_it_arrived(replay, whole_text) for replay in _find_replays(tree, scope)]
    if replays:
        _refuse_with_a_mix(replays, whole_text)
    has_timetable = bool(replays) and (bool(scope.calendar) or _has_timetable(whole_text))
    if has_timetable:
        replays = [replace(replay, data=_by_the_clock(replay.data)) for replay in replays]
    start = scope.calendar.start
    counted = [
        _from_start(replay, start)
        if start and replay.data.date
        else _from_time_zero(replay, replays, has_timetable)
        for replay in replays
    ]
    for replay in counted:
        times = replay.data._replace(times=_row_by_row(replay, _companions(replay, counted)))
        with suppress(ValueError):  # it is reported when the model is read
            values = times.in_unit(scope.time_unit)
            is_log = replay.location[-1:] == ("times",)
            law = values if is_log else {"dist": "sequence", "values": values}
            tree = _put(tree, replay.location, law)
    return tree


def _sections(node: Any, location: Location = (), job_type: Any = None) -> Iterator[Any]:
    """Every section of a model that is about its jobs, with its place and its type of job."""
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from _sections(item, (*location, index), job_type)
    elif isinstance(node, dict):
        yield node, location, job_type
        for key, value in node.items():
            if isinstance(value, dict | list) and keyword(key) not in ("breakdowns", "values"):
                is_by_type = location[-1:] == ("by_type",) or location == ("types",)
                owner = key if is_by_type else entry(node, "type") or job_type
                yield from _sections(value, (*location, keyword(key)), owner)


def _find_replays(tree: Any, scope: Scope) -> Iterator[_Replay]:
    parents = {}
    for node, location, job_type in _sections(tree):
        parents[location] = node
        is_log = location[-1:] == ("times",)
        is_sequence = keyword(str(entry(node, "dist"))) == "sequence"
        if not entry(node, "file") or not (is_log or is_sequence) or location[-1:] == ("batch",):
            continue
        keys = {key: value for key, value in node.items() if is_log or keyword(key) != "dist"}
        with suppress(ValueError):  # it is reported when the model is read
            data = read_section(keys, scope, is_log)
            sheet = (data.times.file and data.times.file.resolve(), entry(node, "sheet"))
            has_first = entry(parents.get(location[:-1]), "first") is not None
            conditions = DataFile.model_validate(keys, context=scope).where
            where = frozenset((plain_label(c), plain_label(v)) for c, vs in conditions for v in vs)
            owner = job_type and name_key(str(job_type))
            yield _Replay(location, data, sheet, owner, has_first, where)


def _as_it_arrived(replay: _Replay, tree: Any) -> _Replay:
    """A job keeps its row when it becomes a type that has no arrivals."""
    if replay.location[:1] == ("arrivals",) or replay.job_type is None:
        return replay
    sections = _sections(entry(tree, "arrivals"))
    arriving = {name_key(n) for node, *_ in sections for n in typed_names(entry(node, "type"))}
    return replay if replay.job_type in arriving else replace(replay, job_type=None)


def _refuse_with_a_mix(replays: list[_Replay], tree: Any) -> None:
    """Each type reads a column from its top, so the jobs of a mix would not get their own rows."""
    for node, location, _ in _sections(entry(tree, "arrivals"), ("arrivals",)):
        mix = set(map(name_key, typed_names(entry(node, "type"))))
        if len(mix) < 2:
            continue
        logs = [log.sheet for log in replays if log.location[:-1] == location]
        for replay in replays:
            shares_rows = replay.job_type in mix and replay.sheet in logs
            shares_rows |= replay.location[:-1] == (*location, "attributes")
            is_for_all = replay.job_type is None and replay.location[:1] != ("arrivals",)
            if not replay.is_arrivals and (is_for_all or shares_rows):
                message = (
                    "cannot be replayed row by row for a mix of types; write 'dist: empirical', "
                    "or give each type arrivals of its own"
                )
                raise Mistake(message, *replay.location)


def _has_timetable(tree: Any) -> bool:
    """Whether the time of day matters, because shifts or rates change with it."""
    return any(location[-1:] in (("shifts",), ("rate",)) for _, location, _ in _sections(tree))


def _by_the_clock(log: Observations) -> Observations:
    """A timetable follows the clocks when they change. Jobs keep their order in a repeated hour."""
    if log.shifts is None:
        return log
    local = log.by_the_clock()
    return local._replace(
        times=replace(local.times, steps=np.maximum.accumulate(local.times.steps))
    )


def _from_time_zero(log: _Replay, replays: list[_Replay], has_timetable: bool) -> _Replay:
    """Counts a log from the time 0 of all logs of those days: with a timetable, a midnight."""
    if (first := log.data.first) is None:
        return log
    zero = first
    for other in replays:
        begins = other.data.first
        if begins is not None and begins <= first:
            ends = begins + int(other.data.times.steps[-1])
            if other.sheet == log.sheet or first < ends + DAY:
                zero = min(zero, begins - begins % DAY if has_timetable else begins)
    return _later_by(log, first - zero)


def _from_start(log: _Replay, start: date) -> _Replay:
    """Counts a log with dates from 0:00 on the day on which the run begins."""
    assert log.data.date and log.data.first is not None
    if log.data.date < start:
        message = (
            f"begins on {log.data.date}, before run.start; make that {log.data.date} or earlier"
        )
        raise Mistake(message, *log.location)
    if log.data.date.year - start.year > _MOST_YEARS_AHEAD:
        raise Mistake(f"begins on {log.data.date}, long after run.start; correct it", *log.location)
    return _later_by(log, (log.data.date - start).days * DAY + log.data.first % DAY)


def _later_by(log: _Replay, steps: int) -> _Replay:
    times = replace(log.data.times, steps=log.data.times.steps + steps)
    return replace(log, data=log.data._replace(times=times))


def _companions(replay: _Replay, replays: list[_Replay]) -> list[_Replay]:
    """The columns that describe the same jobs as this one, with that of the arrivals first."""
    group = [other for other in replays if other.sheet == replay.sheet]
    # Rows that are selected otherwise than any arrivals are those of other visits.
    of_jobs = {frozenset(), *(other.where for other in group if other.is_arrivals)}
    alike = of_jobs if replay.where in of_jobs else {replay.where}
    group = [other for other in group if other.where in alike]
    group.sort(key=lambda other: not other.is_arrivals)
    logged = {other.job_type for other in group if other.is_arrivals}
    by_type = defaultdict(list)
    for other in group:
        is_shared = other.job_type is None and len(logged) == 1
        by_type[next(iter(logged)) if is_shared else other.job_type].append(other)
    is_ragged = any(not np.array_equal(other.data.rows, replay.data.rows) for other in group)
    if len(logged) > 1 and replay.job_type is None and not replay.is_arrivals and is_ragged:
        message = "the types of job use different rows of this file; give it for each in by_type"
        raise Mistake(message, *replay.location)
    return next(members for members in by_type.values() if any(m is replay for m in members))


def _row_by_row(replay: _Replay, group: list[_Replay]) -> Series:
    """The column's times in the order of the arrivals, without the rows that another one lacks."""
    data = replay.data
    if len(group) == 1:
        return data.times
    rows = reduce(lambda kept, more: kept[np.isin(kept, more)], (each.data.rows for each in group))
    if not len(rows):
        message = "no row of the file has a time in every column that is replayed; use empirical"
        raise Mistake(message, *replay.location)
    steps = data.times.steps
    if len(data.lines) < len(data.rows):  # gaps: the first row of each period has none of its own
        steps = np.full(len(data.rows), round(steps.mean()))
        steps[_indices_of(data.lines, data.rows)] = data.times.steps
        steps = np.diff(steps.cumsum()[np.sort(_indices_of(rows, data.rows))], prepend=0)
        steps = np.roll(steps, -1) if replay.has_first else steps
    else:
        steps = steps[_indices_of(rows, data.rows)]
    notes = Notes(replay.sheet[0])
    notes.add("left out", np.setdiff1d(data.rows, rows), _INCOMPLETE)
    return replace(data.times, steps=steps, notes=data.times.notes + notes.sentences)


def _indices_of(lines: Integers, among: Integers) -> Integers:
    """The index of each line in `among`, which need not be sorted."""
    order = among.argsort()
    return order[among[order].searchsorted(lines)]


def _put(node: Any, location: Location, value: Any) -> Any:
    """A copy of the tree with the value at this location."""
    if not location:
        return value
    if isinstance(node, list):
        return [_put(v, location[1:], value) if k == location[0] else v for k, v in enumerate(node)]
    return {
        key: _put(old, location[1:], value) if keyword(key) == location[0] else old
        for key, old in node.items()
    }
