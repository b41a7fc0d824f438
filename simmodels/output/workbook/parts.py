"""One design's phases, types, resources and stocks: a row for each, in words and handy units."""

from collections.abc import Iterator, Mapping, Sequence

from simmodels.measure.states import STATES
from simmodels.output.workbook.cells import Row, Table, from_columns
from simmodels.output.workbook.metrics import figures_of, handy_column
from simmodels.studies.results import RunResult, TheoryResult

_PHASES = {
    **{f"{state.name}_share": state.words for state in STATES},
    "busy_mean": "channels at work, mean",
    "started": "jobs started",
    "lost": "jobs turned away",
    "abandoned": "jobs that gave up",
    "scrapped": "jobs scrapped",
    "service_mean": "work on a job, mean",
    "wait_mean": "wait, mean",
    "wait_p95": "wait, 95% within",
    "on_time_share": "started on time",
    "queue_mean": "jobs in the queue, mean",
    "queue_max": "longest queue",
    "setups": "setups",
    "failures": "failures",
    "batch_mean": "jobs in a batch, mean",
}
_TYPES = {
    "throughput": "output",
    "time_in_system_mean": "lead time, mean",
    "time_in_system_p95": "lead time, 95% within",
    "in_system_mean": "work in progress, mean",
    "yield_share": "yield",
    "on_time_share": "on time",
    "arrived": "jobs that arrived",
    "served": "jobs served",
    "lost": "jobs turned away",
    "abandoned": "jobs that gave up",
    "scrapped": "jobs scrapped",
}
_RESOURCES = {
    "busy_share": "in use",
    "down_share": "under repair",
    "busy_mean": "units in use, mean",
    "hold_mean": "held for, mean",
    "wait_mean": "wait for it, mean",
    "queue_mean": "requests waiting, mean",
    "failures": "failures",
}
_STOCKS = {
    "level_mean": "units in stock, mean",
    "level_max": "most in stock",
    "level_end": "in stock at the end",
    "empty_share": "time empty",
    "given": "units put in",
    "taken": "units taken out",
}


def part_tables(result: RunResult | TheoryResult) -> Iterator[Table]:
    """The tables of the parts that the line has."""
    model = result.model
    purpose = "Where each phase's time goes, and how long jobs wait for it."
    yield _table(result, "phase", list(model.phases_by_name), _PHASES, purpose)
    yield _table(result, "type", model.types, _TYPES, "The output and lead time of each type.")
    purpose = "How busy each resource is, and how long it is waited for."
    yield _table(result, "resource", list(model.resources), _RESOURCES, purpose)
    yield _table(result, "stock", list(model.stocks), _STOCKS, "The level of each stock.")


def _table(
    result: RunResult | TheoryResult,
    kind: str,
    owners: Sequence[str],
    words: Mapping[str, str],
    purpose: str,
) -> Table:
    figures = figures_of(result)
    columns: list[Row] = [[kind, *owners]]
    for metric, heading in words.items():
        names = [f"{owner}.{metric}" for owner in owners]
        # A column that is 0 throughout says only that the line lacks the feature.
        if seen := [name for name in names if name in figures and figures[name].mean]:
            own = [figures.get(name) for name in names]
            columns.append(handy_column(result.model, seen[0], heading, own))
    table = from_columns(f"{kind}s", columns, purpose)
    return table if columns[1:] else table._replace(rows=[])
