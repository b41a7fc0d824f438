"""The first steps of a run, laid out as a hand simulation is."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from simmodels.engine.walkthrough.steps import HandStep, Seen
from simmodels.errors import listing
from simmodels.measure.metrics.choosing import symbols_of
from simmodels.measure.states import STATES, USUAL
from simmodels.model.model import Model
from simmodels.output.text_layout import paragraph, table
from simmodels.wording.figures import UNDEFINED, number

_MARKS = {state.name: state.mark for state in STATES}
_MOST_CHANNELS_LISTED = 8
_MOST_JOBS_LISTED = 4


def step_table(model: Model, steps: Sequence[HandStep]) -> str:
    """The steps as text for a terminal: a legend, then a row for each."""

    def time(value: float | None) -> str:
        return UNDEFINED if value is None else number(value)

    has_types = len(model.job_types) > 1
    header = ["clock", "event", "job", *(["type"] if has_types else []), "T_in", "T_out"]
    for phase in model.phases:
        header += ["queue", f"{phase.name}\nchannels"]
    header += [f"{name}\nlevel" for name in model.stocks]
    rows = []
    for step in steps:
        cells = [time(step.clock), step.event, str(step.job or "")]
        cells += [step.job_type or ""] if has_types else []
        cells += [time(step.next_arrival), time(step.next_finish)]
        for queue, channels in zip(step.queues, step.channels, strict=True):
            cells += [str(queue), _channels(channels)]
        rows.append([*cells, *map(str, step.levels)])
    legend = (
        "The first steps of replication 1, each with the state that it leaves. A channel shows its "
        "job's number, with * if it is blocked, or . if it is starved."
    )
    seen = {name for step in steps for channels in step.channels for name, _ in channels}
    others = [f"{s.mark} is {s.words}" for s in STATES if s.name in seen and s not in USUAL]
    if others:
        legend += f" Also, {listing(others)}."
    if any(phase.batch for phase in model.phases):
        legend += " The jobs of a batch are joined by +."
    parts = [paragraph(legend), table(header, rows, fixed=2)]
    if notes := [[time(step.clock), step.event, note] for step in steps for note in step.notes]:
        parts.append(table(["clock", "event", "what else happens"], notes, fixed=3))
    return "\n\n".join([*parts, *_totals(model, steps)])


def _totals(model: Model, steps: Sequence[HandStep]) -> list[str]:
    """A legend, then a table of running totals for the line and one for each phase."""
    if not steps or not steps[-1].totals:
        return []
    legend = (
        "The totals after each step. N_in and N_out count the jobs that arrived and were served, "
        "and St_u adds up the served jobs' time in the line. At a phase, N0 jobs started with no "
        "wait and Nq_max is the longest queue. St_w adds a wait as it ends, and St_в a service."
    )
    if left_out := [job_type.name or "" for job_type in model.job_types if not job_type.counted]:
        legend += f" The whole line's totals leave out {listing(left_out)}."
    if model.run.warmup_time:
        legend += " They start when the warm-up ends."
        steps = [step for step in steps if step.clock > model.run.warmup_time]
    if not steps:
        advice = "The running totals start after the warm-up; to see them, add --set run.warmup=0."
        return [paragraph(advice)]
    by_owner: dict[str, list[str]] = {}
    for name, last in steps[-1].totals.items():
        if last or (last is not None and symbols_of(model, name)):
            by_owner.setdefault(name.rpartition(".")[0], []).append(name)
    parts = [paragraph(legend)]
    for owner, names in by_owner.items():
        header = ["clock", "event", *(_heading(model, name) for name in names)]
        rows = [
            [number(step.clock), step.event, *(number(step.totals[name] or 0) for name in names)]
            for step in steps
        ]
        title = paragraph(f"Phase {owner}" if owner else "The whole line")
        parts.append(f"{title}\n{table(header, rows, fixed=2)}")
    return parts


def _heading(model: Model, name: str) -> str:
    metric = name.rpartition(".")[2]
    symbols = symbols_of(model, name)
    has_own_symbol = symbols and not symbols[0].startswith("Q")
    return "\n".join(symbols if has_own_symbol else [metric.removesuffix("_time"), *symbols])


def _channels(channels: list[Seen]) -> str:
    if len(channels) > _MOST_CHANNELS_LISTED:
        counts = Counter(state for state, _ in channels if state != "starved")
        return ", ".join(f"{count} {state}" for state, count in counts.items()) or "."
    return " ".join(_jobs(jobs) + _MARKS[state] for state, jobs in channels)


def _jobs(numbers: list[int]) -> str:
    if len(numbers) > _MOST_JOBS_LISTED:
        return f"{numbers[0]}+({len(numbers) - 1} more)"
    return "+".join(map(str, numbers))


def step_records(model: Model, steps: Sequence[HandStep]) -> list[dict[str, Any]]:
    """The steps as flat records, for JSON, CSV and workbooks."""
    records = []
    has_notes = any(step.notes for step in steps)
    for step in steps:
        record: dict[str, Any] = {"clock": step.clock, "event": step.event, "job": step.job}
        for phase, queue, channels in zip(model.phases, step.queues, step.channels, strict=True):
            record[f"{phase.name}.queue"] = queue
            record[f"{phase.name}.channels"] = " ".join(state for state, _ in channels)
            if phase.batch:
                batches = ("+".join(map(str, jobs)) or "." for _, jobs in channels)
                record[f"{phase.name}.jobs"] = " ".join(batches)
        for name, level in zip(model.stocks, step.levels, strict=True):
            record[f"{name}.level"] = level
        record |= {"T_in": step.next_arrival, "T_out": step.next_finish}
        record |= step.totals
        if len(model.job_types) > 1:
            record["type"] = step.job_type
        if has_notes:
            record["notes"] = "; ".join(step.notes)
        records.append(record)
    return records
