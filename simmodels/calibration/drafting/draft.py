"""Puts together a commented model from an event log."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import yaml

from simmodels import limits
from simmodels.calibration.drafting.arrivals import arrival_lines
from simmodels.calibration.drafting.phases import phase_lines
from simmodels.calibration.drafting.routes import with_moves
from simmodels.calibration.drafting.writing import Names, comment, rounded, setting
from simmodels.data.logs.reading import EventLog, without_closed_days
from simmodels.errors import ModelError, listing, quote
from simmodels.loading.settings import load
from simmodels.model.model import Model
from simmodels.text.quantities import SECONDS
from simmodels.text.units import handy_unit
from simmodels.wording.figures import plural

if TYPE_CHECKING:
    import pandas as pd

_MOST_TYPES = 20


@dataclass(frozen=True, repr=False)
class Draft:
    """A model that was made from a log: its commented `text`, and the `model` that it loads as."""

    text: str
    model: Model

    def __repr__(self) -> str:
        return self.text


def draft_model(log: EventLog) -> Draft:
    """Finds the arrivals, phases, channels, times and routes of a log."""
    _require_enough(log)
    if log.has_clock:
        typical = (log.visits.end - log.visits.start).mean()
        log = log.in_unit(handy_unit(typical).replace("d", "h"))
    log, closed = without_closed_days(log)
    names = Names()
    log, renaming = _named(log, names)
    visits, cut_off = with_moves(log)
    counts = f"{plural(len(visits), 'visit')} by {plural(visits.job.nunique(), 'job')}"
    lines = comment(f"Made from {log.name}: {counts}.")
    if closed:
        text = f"Left out, with no work at all: {plural(closed, 'day')}."
        lines += comment(f"{text} Every day of the model is a working day.")
    for sentence in (*log.notes, *renaming, *cut_off, *_oddities(log, visits), _unknowns(log)):
        lines += comment(sentence)
    lines += setting("name", f"From {log.name}"[:100], 0)
    if log.unit:
        lines += setting("time_unit", log.unit, 0)
    lines += ["", *arrival_lines(log, visits[visits.is_entry & visits.is_whole])]
    lines += ["", *phase_lines(log, visits, names)]
    lines += ["", "run:", *_duration(log)]
    text = "\n".join(lines) + "\n"
    return Draft(text, load(yaml.load(text, yaml.BaseLoader)))


def _require_enough(log: EventLog) -> None:
    visits = log.visits
    if (count := visits.phase.nunique()) > limits.PHASES:
        problem = f"{count:,} phases are past the limit of {limits.PHASES:,}; check --phase"
    elif visits.job.nunique() < 2:
        problem = "one job shows no pace of arrivals; a model needs two or more"
    elif not (visits.end > visits.start).any():
        problem = "no visit takes any time; check the columns of the start and the end"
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
    earlier_end = visits.end.groupby(visits.job).cummax().shift().mask(visits.is_entry)
    if count := int((visits.start < earlier_end).sum()):
        yield (
            f"Begun before an earlier one of the same job ended: {plural(count, 'visit')}. "
            "Here they follow one another, which takes longer; see 'split' for work in parallel."
        )
    if count := int((visits.outcome == "unfinished").sum()):
        yield f"Unfinished, and so not in the times or routes: {plural(count, 'visit')}."
    if (visits.arrived > earlier_end.where(visits.left.shift() == visits.end.shift())).any():
        yield "Some jobs take time between one phase and the next queue. Here they take none."
    if "channel" in log.roles and not log.is_own:
        posts = visits[visits.channel != ""].groupby("channel", observed=True).phase.nunique()
        if count := int((posts > 1).sum()):
            yield (
                f"At work at several phases: {plural(count, 'channel')}. Each counts in full at "
                "all of them, which overstates the capacity; see 'resources'."
            )


def _unknowns(log: EventLog) -> str:
    limits_of_queues = "the limit of a queue that never filled"
    if not log.is_own:
        limits_of_queues = "queue limits, blocking, jobs that have no row"
    return (
        f"A log cannot tell {limits_of_queues}, shifts, breakdowns, shared staff or costs. "
        "Add those that matter. Here channels work at all hours."
    )


def _duration(log: EventLog) -> list[str]:
    visits = log.visits
    last = visits[["ready", "start", "left"]].max(axis=1).groupby(visits.replication).max().mean()
    span = last if log.is_own else last - visits.ready.min()
    day = float(SECONDS["d"] / SECONDS[log.unit]) if log.unit else None
    if day and span > day:
        days = -(-last // day) if log.has_clock else rounded(span / day)
        return setting("duration", f"{days:g} d", 2, "the days of the log")
    return setting("duration", rounded(span), 2, "as long as the log")
