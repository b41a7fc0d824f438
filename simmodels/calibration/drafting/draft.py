"""Puts together a commented model from an event log."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import yaml

from simmodels import limits
from simmodels.calibration.drafting.arrivals import arrival_lines
from simmodels.calibration.drafting.nearness import nearness_lines
from simmodels.calibration.drafting.phases import draft_phases
from simmodels.calibration.drafting.routes import with_moves
from simmodels.calibration.drafting.run import run_lines
from simmodels.calibration.drafting.tuning import Trials, tune
from simmodels.calibration.drafting.writing import comment, setting, written
from simmodels.calibration.measuring.names import Names
from simmodels.calibration.measuring.stations import read_hours
from simmodels.calibration.measuring.weeks import Diary, at
from simmodels.data.logs.reading import EventLog, without_closed_days
from simmodels.errors import ModelError, NoAnswer, listing, quote
from simmodels.loading.settings import load
from simmodels.model.model import Model
from simmodels.runs.runs import Runs
from simmodels.text.documents import YAML_LOADER
from simmodels.text.units import handy_unit
from simmodels.wording.figures import plural

if TYPE_CHECKING:
    import pandas as pd

_MOST_TYPES = 20


@dataclass(frozen=True, repr=False)
class Draft:
    """A model that was made from a log.

    Attributes:
        text: The commented model file.
        model: What that loads as.
        nearness: For `throughput`, `wait_mean` and `time_in_system_mean`, the log's figure and the
            draft's, as `check` measures them. One that the log cannot tell is left out.
    """

    text: str
    model: Model
    nearness: dict[str, tuple[float, float]]

    def __repr__(self) -> str:
        return self.text


def draft_model(log: EventLog, open_hours: str | None, runs: Runs) -> Draft:
    """Finds the line in a log, tries it against the log, and brings its waits nearer."""
    _require_enough(log)
    is_open = read_hours(open_hours) if open_hours is not None else None
    if open_hours and not log.unit:
        raise ModelError(f"{log.name}: --open needs clock times, or the --unit of plain numbers")
    if log.has_clock:
        visits = log.visits
        typical = (visits.end - visits.start).mean() or (visits.start - visits.ready).mean()
        log = log.in_unit(handy_unit(typical).replace("d", "h"))
    names = Names()
    log, remarks = _named(log, names)
    # With dates, single days off become holidays.
    log, closed = without_closed_days(log, whole_weeks=bool(log.first_day or open_hours))
    remarks += [f"Left out, with no work at all: {plural(closed, 'day')}."] if closed else []
    diary = Diary.of(log, is_open is not None)
    starts = diary.times(log.visits[log.visits.start.notna()], "start")
    if is_open is not None and at(is_open, starts).mean() < 0.5:
        raise ModelError(f"{log.name}: most of its work starts outside the hours of --open")
    visits, cut_off = with_moves(log)
    arrivals = arrival_lines(log, visits[visits.is_entry & visits.is_whole], diary, is_open)
    phases = draft_phases(log, visits, names, diary, is_open)
    remarks = [*log.notes, *remarks, *cut_off, *_oddities(log, visits), _unknowns(log)]
    head = setting("name", f"From {log.name}"[:100], 0)
    head += setting("time_unit", log.unit, 0) if log.unit else []
    has_timetables = any(np.ptp(phase.on_duty) for phase in phases)
    has_timetables |= any(str(line).lstrip(" -").startswith("rate:") for line in arrivals)
    run = run_lines(log, diary, has_timetables)
    counts = f"{plural(len(visits), 'visit')} by {plural(visits.job.nunique(), 'job')}"
    has_earlier_jobs = not visits.is_whole.all()
    del visits

    def body() -> list[str]:
        entrances = {phase.name: phase.door(is_entry=True) for phase in phases}
        doors = {phase.name: phase.door(is_entry=False) for phase in phases}
        lines = [*head, "", *written(arrivals, entrances)]
        lines += ["", "phases:", *(line for phase in phases for line in phase.lines(doors))]
        return [*lines, "", "run:", *run]

    def build() -> Model:
        return load(yaml.load("\n".join(body()), YAML_LOADER))

    lines = comment(f"Made from {log.name}: {counts}.")
    nearness = {}
    try:
        nearness = tune(phases, Trials(build, log, runs, has_earlier_jobs))
        lines += nearness_lines(nearness, phases, log.unit)
    except (ModelError, NoAnswer) as failure:
        lines += comment(f"It could not be tried against the log, so do not rely on it: {failure}")
    lines += [line for remark in remarks for line in comment(remark)]
    return Draft("\n".join(lines + body()) + "\n", build(), nearness)


def _require_enough(log: EventLog) -> None:
    visits = log.visits
    if (count := visits.phase.nunique()) > limits.PHASES:
        problem = f"{count:,} phases are past the limit of {limits.PHASES:,}; check --phase"
    elif visits.job.nunique() < 2:
        problem = "one job shows no pace of arrivals; a model needs two or more"
    elif not (visits.end > visits.ready).any():
        problem = "no job takes any time; check the columns of the stamps"
    else:
        return
    raise ModelError(f"{log.name}: {problem}")


def _named(log: EventLog, names: Names) -> tuple[EventLog, list[str]]:
    """The log with names that a model accepts and one type for each job, and what that changed."""
    import pandas as pd

    visits = log.visits
    phases = visits.phase.cat.rename_categories(lambda name: names.give(name, "phase"))
    types = visits.type
    sentences = []
    if "type" in log.roles:
        first = types.where(types != "").groupby(visits.job).transform("first")
        first = first.fillna("") if first.isna().any() else first
        if count := visits.job[(first != types) & (types != "")].nunique():
            sentences.append(f"The type changes in {plural(count, 'job')}; the first is kept.")
        counts = first[visits.job != visits.job.shift()].value_counts()
        found = list(counts.index[counts > 0])
        given = {name: names.give(name, "type") for name in found[:_MOST_TYPES]}
        if changes := [f"{quote(old)} is {quote(new)}" for old, new in given.items() if old != new]:
            sentences.append(f"Of the types, {listing(changes)}.")
        if rare := found[_MOST_TYPES:]:
            other = names.give("other", "type")
            given |= dict.fromkeys(rare, other)
            sentences.append(f"The {len(rare):,} rarest types are pooled as {quote(other)}.")
        types = pd.Series(first.map(given), dtype="category")
    return replace(log, visits=visits.assign(phase=phases, type=types)), sentences


def _oddities(log: EventLog, visits: "pd.DataFrame") -> Iterator[str]:
    """What the log shows, and the model has in a simpler form or not at all."""
    if "phase" not in log.roles:
        yield "All rows count as one phase. If they are of several, name --job and --phase."
    if count := int((visits.to.cat.codes == visits.phase.cat.codes).sum()):
        yield (
            f"Followed by another at the same phase: {plural(count, 'visit')}. The job queues "
            "again here. If these are pieces of one piece of work, join their rows."
        )
    if count := int(((visits.start < visits.free) & (visits.end > visits.start)).sum()):
        yield (
            f"Begun before an earlier one of the same job ended: {plural(count, 'visit')}. "
            "Here they follow one another, which takes longer; see 'split' for work in parallel."
        )
    if count := int((visits.outcome == "unfinished").sum()):
        yield f"Unfinished, and so not in the times or routes: {plural(count, 'visit')}."
    if (visits.end == visits.start).groupby(visits.phase, observed=True).all().any():
        yield "A step with one stamp shows no work and no channels, so it cannot be sized here."
    if "channel" in log.roles and not log.is_own:
        posts = (
            visits[(visits.channel != "") & (visits.end > visits.start)]
            .groupby("channel", observed=True)
            .phase.nunique()
        )
        if count := int((posts > 1).sum()):
            yield (
                f"At work at several phases: {plural(count, 'channel')}. Each counts in full at "
                "all of them, which overstates the capacity; see 'resources'."
            )


def _unknowns(log: EventLog) -> str:
    limits_of_queues = "the limit of a queue that never filled"
    if not log.is_own:
        limits_of_queues = "queue limits, blocking, jobs that have no row"
    return f"A log cannot tell {limits_of_queues}, breakdowns or costs. Add those that matter."
