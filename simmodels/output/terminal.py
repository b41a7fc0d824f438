"""Results as tables for a terminal."""

from collections.abc import Sequence

from simmodels.model.model import Model
from simmodels.output.figures import label, plural, shown
from simmodels.output.layout import paragraph, table
from simmodels.reading.quantities import write_time
from simmodels.studies.results import RunResult, SweepResult

_LINE_ROWS = {
    "arrived": "N_in",
    "served": "N_out",
    "lost": "",
    "loss_share": "",
    "throughput": "",
    "time_in_system_mean": "",
    "time_in_system_p95": "",
    "time_in_system_total": "St_u",
}
_PHASE_ROWS = {
    "busy_share": "",
    "blocked_share": "",
    "starved_share": "",
    "wait_mean": "",
    "wait_p95": "",
    "on_time_share": "",
    "no_wait": "N0",
    "queue_mean": "",
    "queue_max": "Nq_max",
    "queue_end": "N_q, M1",
    "service_total": "St_в",
    "wait_total": "St_w, Q2, Q5",
    "blocked_time": "Q3",
    "starved_time": "Q1, Q4",
    "idle_time": "",
}
_LONG_LINE_COLUMNS = ("busy_share", "blocked_share", "starved_share", "wait_mean", "queue_max")
_MOST_PHASES_IN_FULL = 6


def describe_run(model: Model, replications: int | None, engine: str) -> str:
    run = model.run
    if run.duration:
        length = f"of {write_time(run.duration, model.time_unit)}"
    else:
        length = f"until {run.jobs:,} jobs are served" if run.jobs else "until the last job leaves"
    warmup = f" after a warm-up of {write_time(run.warmup, model.time_unit)}" if run.warmup else ""
    count = "Replications" if replications is None else plural(replications, "replication")
    text = f"{count} {length}{warmup}; seed {run.seed}; {engine} engine."
    if model.is_random and replications != 1:
        text += f" The ± figures are {run.confidence * 100:g}% confidence intervals."
    return text


def heading(model: Model, replications: int | None, engine: str) -> str:
    return paragraph(model.name) + "\n" + paragraph(describe_run(model, replications, engine))


def run_table(result: RunResult, metrics: Sequence[str]) -> str:
    model = result.model
    parts = [heading(model, result.replication_count, result.engine)]
    if metrics:
        rows = [[label(model, name), shown(model, name, result.metrics[name])] for name in metrics]
        return "\n\n".join([*parts, table(["metric", "value"], rows)])
    line_rows = _LINE_ROWS if model.run.duration else _LINE_ROWS | {"duration": ""}
    parts.append(_by_metric(result, "Whole line", line_rows, {"value": ""}))
    phases = {phase.name: f"{phase.name}." for phase in model.phases}
    if len(phases) <= _MOST_PHASES_IN_FULL:
        parts.append(_by_metric(result, "Phases", _PHASE_ROWS, phases))
    else:
        parts.append(_by_phase(result, phases))
    return "\n\n".join([*parts, "For every metric, add --metrics all."])


def _by_metric(
    result: RunResult, title: str, symbols: dict[str, str], owners: dict[str, str]
) -> str:
    model, rows = result.model, []
    for metric, symbol in symbols.items():
        names = [prefix + metric for prefix in owners.values()]
        if known := [name for name in names if name in result.metrics]:
            cells = [shown(model, known[0], result.metrics.get(name)) for name in names]
            rows.append([label(model, known[0], metric), symbol, *cells])
    return table([title, "textbook", *owners], rows, fixed=2)


def _by_phase(result: RunResult, phases: dict[str, str]) -> str:
    model, first = result.model, next(iter(phases.values()))
    header = [
        label(model, first + metric, metric).replace(" ", "\n") for metric in _LONG_LINE_COLUMNS
    ]
    rows = [
        [name, *(shown(model, prefix + m, result.metrics[prefix + m]) for m in _LONG_LINE_COLUMNS)]
        for name, prefix in phases.items()
    ]
    return table(["Phases", *header], rows)


def sweep_table(result: SweepResult, metrics: Sequence[str]) -> str:
    model, names = result.model, metrics or result.headline()
    counts = {design.replication_count for design in result.designs}
    header = [_stack(path) for path in result.paths] + [_stack(label(model, n)) for n in names]
    rows = [
        [
            *map(str, design.settings.values()),
            *(shown(model, n, design.metrics.get(n)) for n in names),
        ]
        for design in result.designs
    ]
    top = heading(model, counts.pop() if len(counts) == 1 else None, result.engine)
    return "\n\n".join([top, table(header, rows, fixed=len(result.paths))])


def _stack(heading: str) -> str:
    return heading.replace(".", ".\n", 1).replace(" (", "\n(")
