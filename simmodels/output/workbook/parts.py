"""One design's phases, types, resources and stocks: a row for each, in words and handy units."""

from collections.abc import Iterator, Sequence

from simmodels.measure.states import STATES
from simmodels.output.workbook.cells import Row, Table, from_columns
from simmodels.output.workbook.metrics import handy_column, in_words
from simmodels.studies.results import RunResult

_PHASES = (
    *(f"{state.name}_share" for state in STATES),
    "busy_mean",
    "started",
    "lost",
    "abandoned",
    "scrapped",
    "service_mean",
    "wait_mean",
    "wait_p95",
    "on_time_share",
    "queue_mean",
    "queue_max",
    "setups",
    "failures",
    "batch_mean",
)
_TYPES = (
    "throughput",
    "time_in_system_mean",
    "time_in_system_p95",
    "in_system_mean",
    "yield_share",
    "on_time_share",
    "arrived",
    "served",
    "lost",
    "abandoned",
    "scrapped",
)
_RESOURCES = (
    "busy_share",
    "down_share",
    "busy_mean",
    "hold_mean",
    "wait_mean",
    "queue_mean",
    "failures",
)
_STOCKS = ("level_mean", "level_max", "level_end", "empty_share", "given", "taken")


def part_tables(result: RunResult) -> Iterator[Table]:
    """The tables of the parts that the line has."""
    model = result.model
    purpose = "Where each phase's time goes, and how long jobs wait for it."
    yield _table(result, "phase", list(model.phases_by_name), _PHASES, purpose)
    yield _table(result, "type", model.types, _TYPES, "The output and lead time of each type.")
    purpose = "How busy each resource is, and how long it is waited for."
    yield _table(result, "resource", list(model.resources), _RESOURCES, purpose)
    yield _table(result, "stock", list(model.stocks), _STOCKS, "The level of each stock.")


def _table(
    result: RunResult,
    kind: str,
    owners: Sequence[str],
    metrics: Sequence[str],
    purpose: str,
) -> Table:
    figures = result.metrics
    columns: list[Row] = [[kind, *owners]]
    for metric in metrics:
        names = [f"{owner}.{metric}" for owner in owners]
        # A column that is 0 throughout says only that the line lacks the feature.
        if seen := [name for name in names if name in figures and figures[name].mean]:
            own = [figures.get(name) for name in names]
            heading = in_words(result.model, metric)
            columns.append(handy_column(result.model, seen[0], heading, own))
    table = from_columns(f"{kind}s", columns, purpose)
    return table if columns[1:] else table._replace(rows=[])
