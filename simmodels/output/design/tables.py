"""The tables of one design: the line, its phases, types, resources, stocks and costs."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from simmodels.estimates.frequencies import FrequencyTable
from simmodels.measure.metrics.catalog import MOST_CHANNELS_LISTED, catalog, channel_numbers
from simmodels.measure.metrics.choosing import ALL_METRICS, SYMBOLS
from simmodels.measure.states import RESOURCE_WAIT, STATES, USUAL
from simmodels.model.line.phase import Phase
from simmodels.model.line.references import LOST
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.output.cells import (
    MOST_COLUMNS,
    Cell,
    Heading,
    Measured,
    Row,
    Table,
    as_numbers,
    from_columns,
    rounded,
    series,
)
from simmodels.statistics.estimate import Interval
from simmodels.studies.results import RunResult
from simmodels.studies.theory import TheoryResult
from simmodels.text.quantities import SECONDS
from simmodels.text.units import Unit, unit_for_time
from simmodels.wording.figures import (
    UNDEFINED,
    figure,
    fitting_unit,
    formula_text,
    label,
    number,
    shown,
    shown_unit,
    type_label,
    with_unit,
)

_LINE_ROWS = (
    "arrived",
    "served",
    "lost",
    "loss_share",
    "abandoned",
    "abandon_share",
    "scrapped",
    "yield_share",
    "joined",
    "throughput",
    "time_in_system_mean",
    "time_in_system_p95",
    "time_in_system_total",
    "in_system_mean",
    "on_time_share",
    "late",
    "lateness_mean",
    "lateness_max",
    "pieces",
)
_UNUSUAL_SHARES = tuple(f"{state.name}_share" for state in STATES if state not in USUAL)
_STATE_SHARES = tuple(f"{state.name}_share" for state in STATES)
# A phase has these metrics only if it has the feature.
_FEATURE_ROWS = (
    "setups",
    "failures",
    "repair_wait_time",
    "scrapped",
    "batches",
    "batch_mean",
    "joined",
    "join_wait_mean",
)
_PHASE_ROWS = (
    *_STATE_SHARES,
    "busy_mean",
    *_FEATURE_ROWS,
    "wait_mean",
    "wait_p95",
    "on_time_share",
    "no_wait",
    "queue_mean",
    "queue_max",
    "queue_end",
    "service_total",
    "wait_total",
    "blocked_time",
    "starved_time",
    "idle_time",
)
_ONLY_IF_SEEN = ("abandoned", "abandon_share", "repair_wait_time", *_UNUSUAL_SHARES)
_LONG_LINE_COLUMNS = (*_STATE_SHARES, "busy_mean", "wait_mean", "queue_max")
_TYPE_COLUMNS = (
    "served",
    "lost",
    "abandoned",
    "scrapped",
    "yield_share",
    "joined",
    "throughput",
    "time_in_system_mean",
    "in_system_mean",
    "on_time_share",
    "late",
)
_WAIT_COLUMNS = ("started", "wait_mean", "wait_p95")
_RESOURCE_COLUMNS = (
    "busy_share",
    "busy_mean",
    "hold_mean",
    "wait_mean",
    "queue_mean",
    "failures",
    "down_share",
)
_STOCK_COLUMNS = ("level_mean", "level_max", "level_end", "empty_share", "given", "taken")
_MOST_PHASES_IN_FULL = 6
_MOST_TYPE_ROWS = 24
_FEW_TYPES = 6
_HALF_A_PERCENT = 0.005
_MOST_STATES_BESIDE_WAITS = 5  # in 80 columns
_HEADLINE_ROWS = (
    "served",
    "throughput",
    "loss_share",
    "abandon_share",
    "yield_share",
    "time_in_system_mean",
    "in_system_mean",
    "on_time_share",
    "late",
    "lateness_max",
)
_HEADLINE_OF_A_TYPE = ("served", "time_in_system_mean", "on_time_share")

_EDGE_DIGITS = 9


def run_tables(result: RunResult) -> list[Table]:
    """The usual tables of one design, for the terminal and the report."""
    model = result.model
    line_rows = (*_LINE_ROWS, *_whole_wait(model), *(() if model.run.duration else ("duration",)))
    tables = [_by_metric(result, "Whole line", line_rows, {"value": ""}), _measure_table(result)]
    tables[0] = tables[0]._replace(folded="The whole line")
    first, *others = _phase_tables(result)
    tables += [first._replace(folded="By phase"), *others]
    return [table for table in (*tables, *part_tables(result), cost_table(result)) if table.rows]


def overview_tables(result: RunResult) -> list[Table]:
    """What fits one screen. A plain line has the textbook's figures, and a plant its stations."""
    model = result.model
    if not model.features and len(model.phases) <= _MOST_PHASES_IN_FULL:
        return [*run_tables(result), load_table(result)]
    rows = (*_HEADLINE_ROWS, *(() if model.run.duration else ("duration",)))
    line = series_by_row(result, [name for name in rows if result.mean(name)])
    types = [name for name in model.types if model.job_type(name).counted]
    by_type = type_table(result, _HEADLINE_OF_A_TYPE, types if 1 < len(types) <= _FEW_TYPES else [])
    stations = load_table(result, with_states=True)
    return [line, _measure_table(result), by_type, stations, cost_table(result)]


def series_by_row(result: RunResult, metrics: Sequence[str]) -> Table:
    """A row for each of these metrics of the whole line."""
    rows = [series(result.model, name, [result.metrics[name]]) for name in metrics]
    return Table("", ["Whole line", "value"], rows)


def load_table(result: RunResult, with_states: bool = False) -> Table:
    """A row for each load, the highest first. It may go on with where each phase's time goes."""
    model = result.model
    loads = {each.name: each for each in result.loads}
    longest = max(
        (each.available for each in result.loads if each.name not in model.stocks), default=0
    )
    unit = unit_for_time(model.time_unit, longest)
    if model.time_unit and SECONDS[unit.name] > SECONDS["h"]:
        unit = Unit.of_time(model.time_unit, "h")  # as in machine hours
    delays = [phase.name for phase in model.phases if phase.is_delay and with_states]

    def amounts(field: str) -> Iterator[Cell]:
        for name, each in loads.items():
            yield rounded(getattr(each, field) * (1 if name in model.stocks else unit.factor), 3)

    columns: list[list[Cell]] = [
        [
            "Loads",
            *(f"{name} (units)" if name in model.stocks else name for name in loads),
            *delays,
        ],
        [with_unit("needs", unit.name), *amounts("needed")],
        [with_unit("has", unit.name), *amounts("available")],
        ["load (%)", *(_whole_percent(each.load) for each in loads.values())],
    ]
    for column in columns[1:]:
        column += [""] * len(delays)
    if with_states:
        columns += _state_columns(result, [*loads, *delays])
    note = "The work that the arrivals asked for in a run, against the time that there was for it."
    note += " A stock is counted in units, and not in time." if model.stocks else ""
    return from_columns("loads", columns, note)


def _state_columns(result: RunResult, owners: list[str]) -> list[list[Cell]]:
    """The share of each state that occurs, and the mean wait if that leaves room."""
    columns: list[list[Cell]] = []
    for state in (state for state in STATES if state.is_channel_time):
        shares = [result.metrics.get(f"{name}.{state.name}_share") for name in owners]
        if any(share and (share.mean or 0) >= _HALF_A_PERCENT for share in shares):
            heading = "waits" if state is RESOURCE_WAIT else state.name
            cells = (
                _whole_percent(share.mean) if share and share.mean is not None else ""
                for share in shares
            )
            columns.append([f"{heading} (%)", *cells])
    waits = [result.metrics.get(f"{name}.wait_mean") for name in owners]
    if len(columns) <= _MOST_STATES_BESIDE_WAITS:
        unit = fitting_unit(result.model, "time_in_system_mean", waits)
        cells = (
            rounded(wait.mean * unit.factor, 2) if wait and wait.mean is not None else ""
            for wait in waits
        )
        columns.append([with_unit("queued", unit.name), *cells])
    return columns


def _whole_percent(share: float) -> Cell:
    if share == math.inf:
        return "none to do it"
    return Measured(f"{100 * share:.0f}", Interval(*[100 * share] * 3), is_percent=True)


def part_tables(result: RunResult, more_of_types: Sequence[str] = ()) -> Iterator[Table]:
    """The tables with a row for each type, resource or other part of the line.

    The terminal and the report show them all. One that has a name gets a sheet in a workbook too.
    """
    model = result.model
    listed = [str(owner) for owner in catalog(model).listed if not owner.phase]
    types = type_table(result, (*_TYPE_COLUMNS, *_whole_wait(model), *more_of_types), listed)
    yield types._replace(name="types", note="The output and lead time of each type.")
    pairs = [str(owner) for owner in catalog(model).listed if owner.phase]
    met = [pair for pair in pairs if result.mean(f"{pair}.started")]
    if 1 < len(met) <= _MOST_TYPE_ROWS:
        yield by_owner(result, "Waits by type", _WAIT_COLUMNS, met)._replace(folded="Waits by type")
    resources = by_owner(result, "Resources", _RESOURCE_COLUMNS, list(model.resources))
    note = "How busy each resource is, and how long it is waited for."
    yield resources._replace(name="resources", note=note)
    stocks = by_owner(result, "Stocks", _STOCK_COLUMNS, list(model.stocks))
    yield stocks._replace(name="stocks", note="The level of each stock.")


def part_sheets(result: RunResult) -> Iterator[Table]:
    """The phases and the named `part_tables`, less the columns that are 0 throughout."""
    counts = ("started", "lost", "abandoned", "service_mean")
    metrics = list(dict.fromkeys((*_STATE_SHARES, *counts, *_PHASE_ROWS)))
    phases = by_owner(result, "Phases", metrics, list(result.model.phases_by_name))
    note = "Where each phase's time goes, and how long jobs wait for it."
    others = part_tables(result, more_of_types=("time_in_system_p95", "arrived"))
    for table in (load_table(result), phases._replace(name="phases", note=note), *others):
        names, *columns = zip(table.header, *table.rows, strict=True)
        seen = [c for c in columns if any(x.interval.mean for x in c if isinstance(x, Measured))]
        if table.name and seen:
            kind = str(names[0]).lower().removesuffix("s")  # "Phases" heads a column of phases
            kept = map(as_numbers, seen[: MOST_COLUMNS - 1])
            yield from_columns(table.name, [(kind, *names[1:]), *kept], table.note)


def by_owner(result: RunResult, title: str, metrics: Sequence[str], owners: Sequence[str]) -> Table:
    """A table with a row for each phase, type or resource, and a column for each metric."""
    columns: list[Row] = [[title, *owners]]
    for metric in metrics:
        names = [f"{owner}.{metric}" for owner in owners]
        if known := next((name for name in names if name in result.metrics), None):
            columns.append(series(result.model, known, [*map(result.metrics.get, names)], metric))
    return from_columns("", columns)


def type_table(result: RunResult, metrics: Sequence[str], types: Sequence[str]) -> Table:
    """A row for each of these types, with a mark if the whole line's figures leave it out."""
    table = by_owner(result, "Types", metrics, types)
    rows = zip(types, table.rows, strict=True)
    labelled = [(type_label(result.model, name), *row[1:]) for name, row in rows]
    return table._replace(rows=labelled, folded="By type of job")


def _whole_wait(model: Model) -> tuple[str, ...]:
    """On a straight line every job meets every phase, so the phases' waits tell the whole."""
    return () if network(model).is_straight else ("wait_mean",)


def _measure_table(result: RunResult) -> Table:
    model = result.model
    rows = [
        [label(model, name), formula_text(formula), shown(model, name, result.metrics.get(name))]
        for name, formula in model.measures.items()
    ]
    return Table("", ["Measures", "formula", "value"], rows, keys=2)


def _phase_tables(result: RunResult) -> list[Table]:
    """The phases side by side, or one to a row in a long line; then their named steps."""
    phases = result.model.phases
    prefixes = {phase.name: f"{phase.name}." for phase in phases}
    # Unlimited channels have no shares of time, so the number at work takes their place.
    has_unlimited = any(phase.is_delay for phase in phases)

    def useful(metrics: Sequence[str]) -> list[str]:
        wanted = (metric for metric in metrics if has_unlimited or metric != "busy_mean")
        return [metric for metric in wanted if _is_worth_showing(result, metric, prefixes.values())]

    # The whole line's counts do not tell where these happen, nor of those who try again.
    fates = ["lost"] if len(phases) > 1 and network(result.model).sends_to(LOST) else []
    fates += ["abandoned"] if any(phase.when_impatient for phase in phases) else []
    if len(phases) <= _MOST_PHASES_IN_FULL:
        tables = [_by_metric(result, "Phases", useful([*_PHASE_ROWS, *fates]), prefixes)]
    else:
        tables = [by_owner(result, "Phases", useful(_LONG_LINE_COLUMNS), list(prefixes))]
        if features := useful([*_FEATURE_ROWS, *fates]):
            owners = [p for p in prefixes if any(f"{p}.{m}" in result.metrics for m in features)]
            table = by_owner(result, "Phases", features, owners)
            tables.append(table._replace(folded="Counts by phase"))
    named = (f"{p.name}.{s.name}" for p in phases for s in p.job_steps.values() if s.name)
    if steps := list(dict.fromkeys(named)):
        tables.append(by_owner(result, "Steps", ["busy_time"], steps)._replace(folded="By step"))
    return tables + _channel_tables(result)


def _channel_tables(result: RunResult) -> list[Table]:
    """A row for each channel of the phases whose channels are not all alike."""
    model = result.model
    channels = [
        f"{phase.name}.{number}"
        for phase in model.phases
        if 1 < phase.channels <= MOST_CHANNELS_LISTED and _has_unlike_channels(phase)
        for number in channel_numbers(model, phase.name)
    ]
    result = result.with_metrics(ALL_METRICS) if channels else result
    if not channels or f"{channels[0]}.started" not in result.metrics:
        return []
    prefixes = [f"{channel}." for channel in channels]
    shares = [s for s in _STATE_SHARES if any(result.metrics[p + s].mean for p in prefixes)]
    table = by_owner(result, "Channels", ["started", *shares], channels)
    return [table._replace(folded="By channel")]


def _has_unlike_channels(phase: Phase) -> bool:
    on_shift = phase.shifts.counts(phase.channels) if phase.shifts else ()
    some_are_off = any(0 < count < phase.channels for count in on_shift)
    return bool(phase.by_channel) or phase.pick == "first" or some_are_off


def chosen_table(result: RunResult, metrics: Sequence[str]) -> Table:
    """A table with a row for each of these metrics."""
    rows = [series(result.model, name, [result.metrics[name]]) for name in metrics]
    return Table("", ["metric", "value"], rows)


def unvisited(result: RunResult) -> tuple[str, ...]:
    """How the names begin of a phase's metrics for the types that never came to it."""
    pairs = (f"{owner}." for owner in catalog(result.model).listed if owner.phase)
    seen = ("entered", "lost", "left", "busy_time", "queue_time", "blocked_time")
    return tuple(pair for pair in pairs if not any(result.mean(pair + ending) for ending in seen))


def _is_worth_showing(result: RunResult, metric: str, prefixes: Iterable[str]) -> bool:
    """Whether some owner has the metric and, if it is an unusual one, has it above 0."""
    known = [prefix + metric for prefix in prefixes if prefix + metric in result.metrics]
    defined = [name for name in known if not catalog(result.model)[name].needs_channels]
    return any(metric not in _ONLY_IF_SEEN or result.metrics[name].mean for name in defined)


def _by_metric(
    result: RunResult, title: str, metrics: Sequence[str], owners: dict[str, str]
) -> Table:
    """A table with a row for each metric. `owners` gives each column's prefix of names."""
    model = result.model
    rows = []
    for metric in metrics:
        if _is_worth_showing(result, metric, owners.values()):
            names = [prefix + metric for prefix in owners.values()]
            known = next(name for name in names if name in result.metrics)
            heading, *cells = series(model, known, [*map(result.metrics.get, names)], metric)
            rows.append([heading, SYMBOLS.get(metric, ""), *cells])
    return Table("", [title, "textbook", *owners], rows, keys=2)


def cost_table(result: RunResult) -> Table:
    """A table with a row for each priced item, then the totals."""
    model = result.model
    if not result.costs:
        return Table("", (), [])
    rows: list[Row] = []
    for name, price in zip(result.costs, model.prices.values(), strict=False):
        rate = shown(model, "cost_rate", result.cost_rates[name])
        rows.append([name, price, figure(result.costs[name]), rate])
    rows.append(["total", "", *(shown(model, n, result.metrics[n]) for n in ("cost", "cost_rate"))])
    heading, per_job = series(model, "cost_per_job", [result.metrics["cost_per_job"]])
    rows.append([heading, "", per_job, ""])
    if result.metrics["investment"].mean:
        rows.append(["investment", "once", figure(result.metrics["investment"]), ""])
    heading = Heading.of(model, "cost_rate", shown_unit(model, "cost_rate"))
    return Table("", ["Costs", "price", "cost", heading], rows, keys=2)


def theory_table(
    exact: TheoryResult, names: Sequence[str], beside: RunResult | None = None
) -> Table:
    """A table of exact values, with a run's figures beside them if one is given.

    It keeps the model's own unit of time, so that it can be checked against a textbook.
    """
    model = exact.model
    rows: list[Row] = []
    for name in (name for name in names or exact.metrics if name in exact.metrics):
        unit = shown_unit(model, name)
        value = rounded(exact.metrics[name] * unit.factor, 4 if beside else 6)
        simulated = [shown(model, name, beside.metrics[name])] if beside else []
        rows.append([Heading.of(model, name, unit), value, *simulated])
    return Table("", ["metric", "exact", *(["simulated"] if beside else [])], rows)


def period_table(result: RunResult, metrics: Sequence[str] = ()) -> Table:
    """A table with a row for each period of `--every` in which something happened."""
    model = result.model
    periods = result.by_period
    known = list(periods[0].metrics) if periods else []
    seen = [name for name in known if any(period.metrics[name].mean for period in periods)]
    counts = [n for n in ("arrived", "served", "lost", "abandoned", "scrapped") if n in seen]
    on_time = [name for name in known if name.endswith("on_time_share")]
    extras = [*on_time, *model.measures][:4]
    waits = [name for name in seen if name.endswith((".wait_mean", ".busy_share"))][:6]
    names = [name for name in metrics if name in known] or [*counts, *extras, *waits]

    # Not the hours when it is closed.
    labelled = [
        (label, period)
        for label, period in zip(result.period_labels(), periods, strict=True)
        if any(period.metrics[name].mean for name in (*counts, *names))
    ]
    columns: list[Row] = [["from", *(label for label, _ in labelled)]]
    for name in names:
        values = [period.metrics[name] for _, period in labelled]
        heading, *cells = series(model, name, values)
        # Quiet hours are many, and their limits would only crowd the table.
        cells = ["0" if v.mean == 0 else cell for v, cell in zip(values, cells, strict=True)]
        columns.append([heading, *cells])
    return from_columns("", columns)


def frequency_tables(result: RunResult) -> list[Table]:
    """A table for each histogram, with a row for each class."""
    return [_table(table, result.model.time_unit) for table in result.frequencies]


def _table(table: FrequencyTable, unit: str | None) -> Table:
    subject = table.classes.subject
    is_level = table.classes.is_level
    header = [with_unit(subject, unit), "jobs in a run", "share (%)"]
    if is_level:
        header = [subject, with_unit("time in a run", unit), "share (%)"]
    rows = [
        [
            _class_name(row, is_level),
            number(row["time" if is_level else "count"]),
            *(
                UNDEFINED if row[k] is None else f"{100 * row[k]:.2f}"
                for k in ("share", "cumulative")
            ),
        ]
        for row in table.rows
        if row["to"] != 0  # nothing can be below 0
    ]
    return Table("", [*header, "cumulative (%)"], rows)


def _class_name(row: dict[str, Any], is_level: bool) -> str:
    if row["from"] is None:
        return f"under {number(row['to'], _EDGE_DIGITS)}"
    first = number(row["from"], _EDGE_DIGITS)
    if row["to"] is None:
        return f"{first} or more"
    if not is_level:
        return f"{first} to under {number(row['to'], _EDGE_DIGITS)}"
    last = number(row["to"] - 1, _EDGE_DIGITS)
    return first if last == first else f"{first} to {last}"
