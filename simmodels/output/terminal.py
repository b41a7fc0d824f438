"""Results as tables for a terminal."""

from collections.abc import Sequence

from simmodels.model.model import Model
from simmodels.output.data import Result
from simmodels.output.layout import paragraph, table
from simmodels.reading.quantities import write_time
from simmodels.studies.figures import figure, label, number, plural, shown, shown_unit
from simmodels.studies.results import RunResult, SearchResult, SweepResult, TheoryResult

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
_MOST_DESIGNS_RANKED = 12


def describe_run(model: Model, replications: int | None, engine: str) -> str:
    run = model.run
    if run.duration:
        length = f"of {write_time(run.duration, model.time_unit)}"
    else:
        length = f"until {run.jobs:,} jobs are served" if run.jobs else "until the last job leaves"
    warmup = (
        f" after a warm-up of {write_time(run.warmup_time, model.time_unit)}"
        if run.warmup_time
        else ""
    )
    count = "Replications" if replications is None else plural(replications, "replication")
    text = f"{count} {length}{warmup}; seed {run.seed}; {engine} engine."
    if model.is_random and replications != 1:
        text += f" The ± figures are {run.confidence * 100:g}% confidence intervals."
    return text


def heading(model: Model, replications: int | None, engine: str) -> str:
    return paragraph(model.name) + "\n" + paragraph(describe_run(model, replications, engine))


def render(result: Result, metrics: Sequence[str]) -> str:
    if isinstance(result, RunResult):
        return run_table(result, metrics)
    if isinstance(result, SearchResult):
        return search_table(result, metrics)
    if isinstance(result, SweepResult):
        return sweep_table(result, metrics)
    return theory_table(result, metrics)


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
    if result.costs:
        parts.append(_cost_table(result))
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


def _cost_table(result: RunResult) -> str:
    model = result.model
    rows = [
        [
            name,
            price,
            figure(result.costs[name]),
            shown(model, "cost_rate", result.cost_rates[name]),
        ]
        for name, price in zip(result.costs, model.costs.values(), strict=False)
    ]
    totals = [shown(model, name, result.metrics[name]) for name in ("cost", "cost_rate")]
    rows.append(["total", "", *totals])
    rows.append(["cost_per_job", "", figure(result.metrics["cost_per_job"]), ""])
    return table(["Costs", "price", "cost", label(model, "cost_rate")], rows, fixed=2)


def sweep_table(result: SweepResult, metrics: Sequence[str]) -> str:
    model, names = result.model, metrics or result.headline()
    counts = {design.replication_count for design in result.designs}
    parts = [heading(model, counts.pop() if len(counts) == 1 else None, result.engine)]
    parts.append(_by_design(result, result.designs, names))
    changed = [design for design in result.designs if design.difference]
    if changed:
        parts.append("The change from the design before, on the same jobs:")
        parts.append(_by_design(result, changed, metrics or names[:3], differences=True))
    return "\n\n".join(filter(None, [*parts, paragraph(result.sentence)]))


def search_table(result: SearchResult, metrics: Sequence[str]) -> str:
    listed = result.ranking[:_MOST_DESIGNS_RANKED]
    parts = [heading(result.model, None, result.engine)]
    if listed:
        effort = (
            f"{plural(len(result.designs), 'design')}, {result.jobs_simulated:,} jobs simulated."
        )
        hidden = (
            f" The first {len(listed)} are listed." if len(listed) < len(result.designs) else ""
        )
        names = metrics or result.headline()[: max(2, len(result.requirements) + 1)]
        parts += [paragraph(effort + hidden), _by_design(result, listed, names)]
    if result.winner and result.winner.costs:
        parts.append(_cost_table(result.winner))
    ties = (
        f"{plural(len(result.ties), 'other design')} cannot be told from it. "
        if result.ties
        else ""
    )
    promise = result.promise.replace("its ", "the answer's ", 1)
    return "\n\n".join(
        filter(None, [*parts, paragraph(f"{promise} {ties}".strip()), paragraph(result.sentence)])
    )


def _by_design(
    result: SweepResult,
    designs: Sequence[RunResult],
    names: Sequence[str],
    differences: bool = False,
) -> str:
    model = result.model
    header = [*map(_stack, result.paths), *(_stack(label(model, name)) for name in names)]
    rows = []
    for design in designs:
        figures = design.difference or {} if differences else design.metrics
        cells = [shown(model, name, figures.get(name), "+" * differences) for name in names]
        rows.append([*map(str, design.settings.values()), *cells])
    extras = {}
    if len({design.replication_count for design in result.designs}) > 1:
        extras["runs"] = [f"{design.replication_count:,}" for design in designs]
    if any(design.status for design in designs):
        extras["status"] = [design.status or "" for design in designs]
    for title, cells in () if differences else extras.items():
        header.insert(len(result.paths), title)
        for row, cell in zip(rows, cells, strict=True):
            row.insert(len(result.paths), cell)
    return table(header, rows, fixed=len(result.paths))


def _stack(heading: str) -> str:
    return heading.replace(".", ".\n", 1).replace(" (", "\n(")


def theory_table(result: TheoryResult, metrics: Sequence[str]) -> str:
    model = result.model
    rows = [
        [label(model, name), number(value * shown_unit(model, name)[1], 6)]
        for name, value in result.metrics.items()
        if name in (metrics or [name])
    ]
    about = paragraph(f"Exact steady-state values: {result.method}.")
    return f"{paragraph(model.name)}\n{about}\n\n{table(['metric', 'value'], rows)}"
