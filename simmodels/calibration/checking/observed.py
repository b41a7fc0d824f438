"""An event log in the terms of the model that it is to be compared with."""

import math
from dataclasses import dataclass
from datetime import date
from itertools import compress
from pathlib import Path

import numpy as np

from simmodels.calibration.measuring.edges import TOWARD_THE_START, near_a_cut
from simmodels.calibration.measuring.figures import History
from simmodels.calibration.measuring.names import BEFORE, Names
from simmodels.cautions import Caution
from simmodels.data.logs.reading import EventLog, without_closed_days
from simmodels.errors import ModelError, listing, quote
from simmodels.model.fields import name_key
from simmodels.model.line.schedules import in_model_time
from simmodels.model.model import Model
from simmodels.text.days import DAY
from simmodels.text.quantities import SECONDS
from simmodels.wording.figures import plural

_MOST_NAMED = 6


@dataclass(frozen=True)
class Observed:
    """The finished visits to the phases that the log and the model share."""

    name: str
    source: EventLog  # in the model's unit
    spellings: dict[str, int]  # the model's index of each phase, by the log's name for it
    history: History  # its first stamp is time 0
    time_of_first: float  # on the log's own scale, which for a clock begins at midnight
    first_day: date | None
    phases: list[int]  # the model's index of each phase in the history
    has_arrivals: list[bool]  # for each of those phases
    delays: list[int]  # the model's phases that are part of the wait from an arrival at the next
    resolution: float  # the step to which stamps were rounded, or 0
    starts_empty: bool  # whether it is known to
    has_earlier_jobs: bool  # whether its start cuts off jobs that were under way
    warnings: list[Caution]
    files: list[Path]


def observe(model: Model, log: EventLog) -> Observed:
    """Takes from the log what the model can be set beside, and warns of the rest."""
    warnings = [Caution("data", note) for note in log.notes]
    if model.time_unit and not _follows_the_dates(model):
        has_weekdays = (model.period or 0) * SECONDS[model.time_unit] > SECONDS["d"]
        log, closed = without_closed_days(log, has_weekdays or bool(model.run.holidays))
        if closed:
            days = plural(closed, "day")
            message = f"{log.name}: left out {days} with no work, since the model has no such day"
            warnings.append(Caution("data", message))
    log = log.in_unit(model.time_unit)
    visits = log.visits
    if count := int(visits.replication.max()):
        message = f"{log.name} holds {count + 1} replications; only the first is compared."
        warnings.append(Caution("data", message))
    visits = visits[(visits.replication == 0) & visits.start.notna() & visits.end.notna()]
    if not (visits.end > visits.ready).any():
        raise ModelError(f"{log.name}: no job takes any time, so there is nothing to compare")
    named = visits.phase.cat.remove_unused_categories().cat
    names = list(named.categories)
    indexes = _indexes_in_model(model, log, names)
    shared = sorted(set(indexes) - {-1})
    warnings += _unshared(model, names, indexes)
    numbers = np.array([shared.index(k) if k >= 0 else -1 for k in indexes])[named.codes]
    shift = visits["shift"] if model.period else 0  # a timetable follows the clocks
    stamps = ((visits[name] + shift).to_numpy(float) for name in ("arrived", "start", "end"))
    history = History(visits.job.to_numpy(), numbers, *stamps).only(numbers >= 0)
    first = float(history.seen.min())
    if history.ended.max() <= first:
        raise ModelError(f"{log.name}: no time passes at the phases that the model has")
    with_arrivals = np.bincount(history.phase, ~np.isnan(history.arrived)) > 0
    return Observed(
        name=log.name,
        source=log,
        spellings={name: k for name, k in zip(names, indexes, strict=True) if k >= 0},
        history=history.since(first),
        time_of_first=first + _first_midnight(model, log),
        first_day=log.first_day,
        phases=shared,
        has_arrivals=with_arrivals.tolist(),
        delays=_delays_before(model, list(compress(shared, with_arrivals)), shared),
        resolution=log.resolution,
        starts_empty=log.is_own,
        has_earlier_jobs=bool(near_a_cut(visits, TOWARD_THE_START).any()),
        warnings=warnings,
        files=[log.file] if log.file else [],
    )


def _delays_before(model: Model, phases: list[int], logged: list[int]) -> list[int]:
    names = {name_key(BEFORE.format(model.phases[k].name)) for k in phases}
    others = (k for k in range(len(model.phases)) if k not in logged)
    return [k for k in others if name_key(model.phases[k].name) in names]


def _first_midnight(model: Model, log: EventLog) -> float:
    """Where in the model's first week the log's first day begins, if both know their weekdays."""
    if not (model.calendar and log.first_day):
        return 0
    days = (log.first_day.weekday() - model.calendar.weekday(0)) % 7
    return float(in_model_time(days * DAY, model.time_unit))


def _follows_the_dates(model: Model) -> bool:
    """Whether the model may itself have the weeks in which the log shows no work."""
    if not model.time_unit or model.processes or any(source.times for source in model.arrivals):
        return True
    days = sorted(model.run.holidays)
    is_shut = any((last - first).days == 6 for first, last in zip(days, days[6:], strict=False))
    return is_shut or (model.period or 0) * SECONDS[model.time_unit] > SECONDS["week"]


def _indexes_in_model(model: Model, log: EventLog, names: list[str]) -> list[int]:
    """The model's phase for each of the log's names, or -1."""
    if "phase" not in log.roles:
        delays = _delays_before(model, list(range(len(model.phases))), [])
        others = [k for k in range(len(model.phases)) if k not in delays]
        if len(others) > 1:
            raise ModelError("the model has several phases; name the log's --job and --phase")
        return others
    giver = Names()  # a model that was made from this log has the names that it gives
    keys = {name: name_key(giver.give(name, "phase")) for name in log.visits.phase.cat.categories}
    exact = {name_key(phase.name): k for k, phase in enumerate(model.phases)}
    taken = set(keys.values())
    loose = {_letters(key): k for key, k in exact.items() if key not in taken}
    indexes = [exact.get(keys[name], loose.get(_letters(name), -1)) for name in names]
    if max(indexes) < 0:
        raise ModelError(
            f"{log.name}: no phase has a name that the model knows. The log has {_some(names)}; "
            f"the model has {_some(list(model.phases_by_name))}. Rename the model's phases"
        )
    return indexes


def _letters(name: str) -> str:
    """A log's name may hold signs, such as a dot, that a model's cannot."""
    return "".join(filter(str.isalnum, name_key(name))) or name


def _unshared(model: Model, names: list[str], indexes: list[int]) -> list[Caution]:
    only_in = {
        "log": [name for name, k in zip(names, indexes, strict=True) if k < 0],
        "model": [  # a log has no rows for a delay
            phase.name
            for k, phase in enumerate(model.phases)
            if k not in indexes and math.isfinite(phase.channels)
        ],
    }
    effect = "Visits there are not compared, but their time counts between the other visits."
    return [
        Caution("phases", f"Only the {owner} has visits to {_some(names)}. {effect}")
        for owner, names in only_in.items()
        if names
    ]


def _some(names: list[str]) -> str:
    more = [f"{len(names) - _MOST_NAMED:,} more"] if len(names) > _MOST_NAMED else []
    return listing([*map(quote, names[:_MOST_NAMED]), *more])
