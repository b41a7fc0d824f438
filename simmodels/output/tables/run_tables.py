"""The tables of one design: the line, its phases, types, resources, stocks and costs."""

from collections.abc import Iterable, Sequence

from simmodels.measure.metrics.catalog import MOST_CHANNELS_LISTED, catalog, channel_numbers
from simmodels.measure.metrics.choosing import ALL_METRICS, SYMBOLS
from simmodels.measure.states import STATES, USUAL
from simmodels.model.line.phase import Phase
from simmodels.model.line.references import LOST
from simmodels.model.routing.network import network
from simmodels.output.tables.sheets import Heading, Sheet, by_owner, series
from simmodels.studies.results import RunResult
from simmodels.studies.theory import TheoryResult
from simmodels.wording.figures import (
    figure,
    formula_text,
    label,
    number,
    shown,
    shown_unit,
    type_label,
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
)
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
_UNUSUAL_SHARES = tuple(f"{state.name}_share" for state in STATES if state not in USUAL)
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


def run_sheets(result: RunResult) -> list[Sheet]:
    """The usual tables of one design."""
    model = result.model
    # On a straight line every job meets every phase, so the phases' waits tell the whole.
    whole_wait = () if network(model).is_straight else ("wait_mean",)
    line_rows = (*_LINE_ROWS, *whole_wait, *(() if model.run.duration else ("duration",)))
    sheets = [_by_metric(result, "Whole line", line_rows, {"value": ""})]
    if model.measures:
        sheets.append(_measure_sheet(result))
    sheets += _phase_sheets(result)
    if model.types:
        sheets.append(by_owner(result, "Types", (*_TYPE_COLUMNS, *whole_wait), model.types))
        for row in sheets[-1].rows:
            row[0] = type_label(model, row[0])
        pairs = [f"{phase.name}.{name}" for phase in model.phases for name in model.types]
        met = [pair for pair in pairs if result.metrics[f"{pair}.started"].mean]
        if 1 < len(met) <= _MOST_TYPE_ROWS:
            sheets.append(by_owner(result, "Waits by type", _WAIT_COLUMNS, met))
    if model.resources:
        sheets.append(by_owner(result, "Resources", _RESOURCE_COLUMNS, list(model.resources)))
    if model.stocks:
        sheets.append(by_owner(result, "Stocks", _STOCK_COLUMNS, list(model.stocks)))
    if result.costs:
        sheets.append(cost_sheet(result))
    return sheets


def _measure_sheet(result: RunResult) -> Sheet:
    model = result.model
    rows = [
        [label(model, name), formula_text(formula), shown(model, name, result.metrics.get(name))]
        for name, formula in model.measures.items()
    ]
    return Sheet(["Measures", "formula", "value"], rows, 2)


def _phase_sheets(result: RunResult) -> list[Sheet]:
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
        sheets = [_by_metric(result, "Phases", useful([*_PHASE_ROWS, *fates]), prefixes)]
    else:
        sheets = [by_owner(result, "Phases", useful(_LONG_LINE_COLUMNS), list(prefixes))]
        if features := useful([*_FEATURE_ROWS, *fates]):
            owners = [p for p in prefixes if any(f"{p}.{m}" in result.metrics for m in features)]
            sheets.append(by_owner(result, "Phases", features, owners))
    named = (f"{p.name}.{s.name}" for p in phases for s in p.job_steps.values() if s.name)
    if steps := list(dict.fromkeys(named)):
        sheets.append(by_owner(result, "Steps", ["busy_time"], steps))
    return sheets + _channel_sheets(result)


def _channel_sheets(result: RunResult) -> list[Sheet]:
    """A row for each channel of the phases whose channels are not all alike."""
    model = result.model
    channels = [
        f"{phase.name}.{number}"
        for phase in model.phases
        if 1 < phase.channels <= MOST_CHANNELS_LISTED and _has_unlike_channels(phase)
        for number in channel_numbers(model, phase.name)
    ]
    if not channels or f"{channels[0]}.started" not in result.with_metrics(ALL_METRICS).metrics:
        return []
    result = result.with_metrics(ALL_METRICS)
    prefixes = [f"{channel}." for channel in channels]
    shares = [s for s in _STATE_SHARES if any(result.metrics[p + s].mean for p in prefixes)]
    return [by_owner(result, "Channels", ["started", *shares], channels)]


def _has_unlike_channels(phase: Phase) -> bool:
    on_shift = phase.shifts.counts(phase.channels) if phase.shifts else ()
    some_are_off = any(0 < count < phase.channels for count in on_shift)
    return bool(phase.by_channel) or phase.pick == "first" or some_are_off


def chosen_sheet(result: RunResult, metrics: Sequence[str]) -> Sheet:
    """A table with a row for each of these metrics."""
    rows = [series(result.model, name, [result.metrics[name]]) for name in metrics]
    return Sheet(["metric", "value"], rows)


def unvisited(result: RunResult) -> tuple[str, ...]:
    """How the names begin of a phase's metrics for the types that never came to it."""
    model = result.model
    pairs = (f"{phase.name}.{name}." for phase in model.phases for name in model.types)
    seen = ("entered", "lost", "left", "busy_time", "queue_time", "blocked_time")
    return tuple(pair for pair in pairs if not any(result.mean(pair + own) for own in seen))


def _is_worth_showing(result: RunResult, metric: str, prefixes: Iterable[str]) -> bool:
    """Whether some owner has the metric and, if it is an unusual one, has it above 0."""
    known = [prefix + metric for prefix in prefixes if prefix + metric in result.metrics]
    defined = [name for name in known if not catalog(result.model)[name].needs_channels]
    return any(metric not in _ONLY_IF_SEEN or result.metrics[name].mean for name in defined)


def _by_metric(
    result: RunResult, title: str, metrics: Sequence[str], owners: dict[str, str]
) -> Sheet:
    """A table with a row for each metric. `owners` gives each column's prefix of names."""
    model = result.model
    rows = []
    for metric in metrics:
        if _is_worth_showing(result, metric, owners.values()):
            names = [prefix + metric for prefix in owners.values()]
            known = next(name for name in names if name in result.metrics)
            heading, *cells = series(model, known, [*map(result.metrics.get, names)], metric)
            rows.append([heading, SYMBOLS.get(metric, ""), *cells])
    return Sheet([title, "textbook", *owners], rows, 2)


def cost_sheet(result: RunResult) -> Sheet:
    """A table with a row for each priced item, then the totals."""
    model = result.model
    rows = []
    for name, price in zip(result.costs, model.prices.values(), strict=False):
        rate = shown(model, "cost_rate", result.cost_rates[name])
        rows.append([name, price, figure(result.costs[name]), rate])
    rows.append(["total", "", *(shown(model, n, result.metrics[n]) for n in ("cost", "cost_rate"))])
    heading, per_job = series(model, "cost_per_job", [result.metrics["cost_per_job"]])
    rows.append([heading, "", per_job, ""])
    if result.metrics["investment"].mean:
        rows.append(["investment", "once", figure(result.metrics["investment"]), ""])
    rate = Heading(model, "cost_rate", shown_unit(model, "cost_rate"))
    return Sheet(["Costs", "price", "cost", rate], rows, 2)


def theory_sheet(
    exact: TheoryResult, names: Sequence[str], beside: RunResult | None = None
) -> Sheet:
    """A table of exact values, with a run's figures beside them if one is given.

    It keeps the model's own unit of time, so that it can be checked against a textbook.
    """
    model = exact.model
    rows = []
    for name in (name for name in names or exact.metrics if name in exact.metrics):
        unit = shown_unit(model, name)
        value = number(exact.metrics[name] * unit.factor, 4 if beside else 6)
        simulated = [shown(model, name, beside.metrics[name])] if beside else []
        rows.append([Heading(model, name, unit), value, *simulated])
    return Sheet(["metric", "exact", *(["simulated"] if beside else [])], rows)
