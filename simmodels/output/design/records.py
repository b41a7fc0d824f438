"""The tables that hold every figure of one design, in the model's own units."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from simmodels.estimates.findings import numbers_by_name
from simmodels.estimates.summary import Summary
from simmodels.measure.metrics.catalog import unit_of
from simmodels.model.model import Model
from simmodels.output import formats
from simmodels.output.cells import (
    MOST_COLUMNS,
    Cell,
    Label,
    Row,
    Table,
    column_of_means,
    exact,
    from_columns,
    is_share,
    metric_label,
    with_limits,
)
from simmodels.statistics.estimate import Interval
from simmodels.studies.frames import Records
from simmodels.studies.results import RunResult
from simmodels.studies.theory import TheoryResult
from simmodels.wording.figures import label, shown_unit

_CLOCK_DIGITS = 7  # enough to tell the steps of a run apart
_EXACT_DIGITS = 6


def results(result: RunResult, metrics: list[str]) -> Table:
    """A row for each metric."""
    rows = list(_figure_rows(result.model, result.metrics, metrics))
    note = "Every metric, with the limits of its confidence interval."
    return Table("results", ["metric", *Interval._fields, "unit"], rows, note)


def _figure_rows(model: Model, figures: Mapping[str, Interval], only: list[str]) -> Iterator[Row]:
    for name, figure in numbers_by_name(figures).items():
        if not only or name in only:
            yield name, *with_limits(figure, is_share(model, name)), unit_of(model, name)


def exact_results(result: TheoryResult, metrics: list[str]) -> Table:
    """A row for each metric that theory gives."""
    model = result.model
    rows = [
        (name, exact(value, is_share(model, name), _EXACT_DIGITS), unit_of(model, name))
        for name, value in result.metrics.items()
        if not metrics or name in metrics
    ]
    return Table("results", ["metric", "mean", "unit"], rows, "Every exact value.")


def periods(result: RunResult, metrics: list[str]) -> Table:
    """A row for each period of `--every` and each metric."""
    labels = ["from"] if result.model.calendar else []
    rows = [
        [*(label for _ in labels), _clock(period.begin), _clock(period.end), *row]
        for period, label in zip(result.by_period, result.period_labels(), strict=True)
        for row in _figure_rows(result.model, period.metrics, metrics)
    ]
    ends = [Label(end, result.model.time_unit or "") for end in ("begin", "end")]
    header: Row = [*labels, *ends, "metric", *Interval._fields, "unit"]
    return Table("periods", header, rows, "The main metrics, period by period.", 3 + len(labels))


def _clock(time: float | None) -> Cell:
    return exact(time, digits=_CLOCK_DIGITS)


def replications(result: RunResult) -> Table:
    """A row for each metric and replication."""

    def rows() -> Iterator[Row]:
        model = result.model
        columns = Summary(model, result.tallies).by_replication() if result.tallies else {}
        for name, column in columns.items():
            metric = metric_label(model, name)
            values = [(x if math.isfinite(x) else None, None, None) for x in column.tolist()]
            for number, value in enumerate(column_of_means(values, is_share(model, name)), 1):
                yield number, metric, value

    header = ["replication", "metric", "value"]
    return Table("replications", header, rows(), "Each metric in each single run.", 2)


def costs(result: RunResult) -> Table:
    """A row for each priced item."""
    model = result.model
    if not result.costs:
        return Table("costs", (), [])
    factor = shown_unit(model, "cost_rate").factor
    rates = column_of_means([result.cost_rates[name].scaled(factor) for name in result.costs])
    rows: list[Row] = [
        [name, price, *with_limits(cost), rate]
        for (name, cost), price, rate in zip(
            result.costs.items(), model.prices.values(), rates, strict=False
        )
    ]
    in_a_run = [Label(name, "in a run") for name in Interval._fields]
    header: Row = ["item", "price", *in_a_run, label(model, "cost_rate")]
    return Table("costs", header, rows, "What each priced item costs.")


def histograms(result: RunResult) -> Table:
    """A row for each class of each histogram."""
    time = result.model.time_unit or ""
    names = formats.columns(result.histogram_rows())
    rows: list[Row] = [
        [
            table.classes.subject,
            *(exact(row.get(name), name in ("share", "cumulative")) for name in names[1:]),
            "jobs" if table.classes.is_level else time,
        ]
        for table in result.frequencies
        for row in table.rows
    ]
    units = {"count": "jobs", "time": time, "share": "%", "cumulative": "%"}
    header: Row = [*(Label(name, units.get(name, "")) for name in names), "unit of the classes"]
    return Table("histograms", header, rows, "The frequency tables that were asked for.")


def events(model: Model, steps: Records) -> Iterator[Table]:
    """A row for each step. Phases and stocks that do not fit beside it get rows of their own."""
    if not steps:
        return
    names = formats.columns(steps)
    is_wide = len(names) > MOST_COLUMNS
    kept = [name for name in names if not (is_wide and "." in name)]
    columns = [_step_column(model, name, [step.get(name) for step in steps]) for name in kept]
    note = "The first steps of the first run, each with the state that it leaves."
    if not is_wide:
        yield from_columns("events", columns, note, 2)
        return
    yield from_columns("events", [*columns, ["step", *range(1, len(steps) + 1)]], note, 2)
    parts = [name.rpartition(".") for name in names if "." in name]
    owners = list(dict.fromkeys(owner for owner, _, _ in parts))
    endings = list(dict.fromkeys(ending for _, _, ending in parts))
    rows = (
        [number, _clock(step["clock"]), step["event"], owner]
        + [_step_cell(step.get(f"{owner}.{ending}")) for ending in endings]
        for number, step in enumerate(steps, 1)
        for owner in owners
    )
    header = [_step_heading(model, name) for name in ("step", "clock", "event", "at", *endings)]
    yield Table("events by phase", header, rows, "Each phase and stock after each step.", 4)


def _step_column(model: Model, name: str, values: list[Any]) -> Row:
    return [_step_heading(model, name), *map(_step_cell, values)]


def _step_heading(model: Model, name: str) -> Label:
    is_time = name in ("clock", "T_in", "T_out") or name.endswith(("_time", "_total"))
    return Label(name, (model.time_unit or "") if is_time else "")


def _step_cell(value: Any) -> Cell:
    return _clock(value) if isinstance(value, float) else formats.cell(value)
