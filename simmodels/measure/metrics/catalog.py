"""All the metrics of a model, by their full names."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from simmodels.errors import ModelError, quote, suggest
from simmodels.measure.metrics import of_channels, of_line, of_pools, of_visits
from simmodels.measure.metrics.metric import Kind, Metric, Outline, mean
from simmodels.measure.states import STATES
from simmodels.model.fields import name_key
from simmodels.model.flow.network import network
from simmodels.model.model import Model, once_per_model
from simmodels.text.documents import keyword

Catalog = dict[str, Metric]
COSTS = (
    Metric("cost", Kind.COST, "cost"),
    Metric("cost_rate", Kind.COST_RATE, "cost"),
    Metric("cost_per_job", Kind.COST, "cost"),
)
INVESTMENT = mean("investment", Kind.COST)


@once_per_model
def catalog(model: Model) -> Catalog:
    """The model's metrics, in the order in which results list them."""
    outlines = tuple(_outline(model, k) for k in range(len(model.phases)))
    pools = (tuple(model.resources), tuple(model.stocks))
    return _catalog(outlines, tuple(model.types), *pools, bool(model.costs))


def find_metric(model: Model, typed: str) -> Metric:
    """The metric that a user means, in any letter case, or a ModelError with a suggestion."""
    metrics = catalog(model)
    if typed in metrics:
        return metrics[typed]
    for name, metric in metrics.items():
        if keyword(name_key(name)) == keyword(name_key(typed)):
            return metric
    if any(keyword(typed) == metric.name for metric in (*COSTS, INVESTMENT)):
        raise ModelError(f"the model has no costs, so there is no {typed}; add a costs: section")
    raise ModelError(f"there is no metric {quote(typed)}; {suggest(typed, metrics)}")


def unit_of(model: Model, name: str) -> str:
    """A metric's unit in JSON, CSV and frames."""
    time = model.time_unit or "time unit"
    kind = catalog(model)[name].kind
    is_pool = name.partition(".")[0] in (*model.resources, *model.stocks)
    if is_pool and kind in (Kind.LEVEL, Kind.COUNT):
        return "requests" if name.endswith("queue_mean") else "units"
    if name.endswith((".setups", ".failures", ".batches")):
        return name.rpartition(".")[2]
    if kind is Kind.LEVEL:
        return "channels" if name.endswith(("busy_mean", "busy_end")) else "jobs"
    units = {Kind.COUNT: "jobs", Kind.TIME: time, Kind.RATE: f"jobs/{time}"}
    return f"cost/{time}" if kind is Kind.COST_RATE else units.get(kind, kind.value)


def _outline(model: Model, k: int) -> Outline:
    phase = model.phases[k]
    queues = (model.places(k) > 0 and phase.has_queue) or phase.preempt or phase.batch
    waits = queues or phase.asks_for_units or phase.setup
    events = {
        "waited": waits,
        "queue_time": queues,
        "moved": model.processes,
        "lost": network(model).can_lose(k),
        "abandoned": phase.has_patience and waits,
        "scrapped": any(cause.job == "scrap" for cause in phase.causes),
        "joined": phase.batch and phase.batch.combine,
        "setups": phase.setup,
        "failures": phase.causes,
        "repair_wait_time": any(cause.needs for cause in phase.causes),
        "batches": phase.batch,
        "joins": phase.join,
        **{f"{state.name}_time": state.can_occur(model, k) for state in STATES},
    }
    possible = frozenset(event for event, can_occur in events.items() if can_occur)
    steps = tuple(step.name for step in phase.steps)
    return Outline(phase.name, phase.wait_target is not None, phase.is_delay, possible, steps)


@lru_cache(maxsize=64)
def _catalog(
    phases: tuple[Outline, ...],
    types: tuple[str, ...],
    resources: tuple[str, ...],
    stocks: tuple[str, ...],
    has_costs: bool,
) -> Catalog:
    line = Outline("", False, False, frozenset().union(*(phase.possible for phase in phases)))
    metrics = [*of_line.metrics(line), mean("duration", Kind.TIME)]
    metrics += (*COSTS, INVESTMENT) if has_costs else ()
    for name in types:
        metrics += _within(name, of_line.metrics(line))
    for phase in phases:
        metrics += _within(phase.name, of_visits.metrics(phase))
        metrics += _within(phase.name, of_channels.metrics(phase))
        for name in types:
            metrics += _within(f"{phase.name}.{name}", of_visits.metrics(phase))
    for name in resources:
        metrics += _within(name, of_pools.resource_metrics())
    for name in stocks:
        metrics += _within(name, of_pools.stock_metrics())
    return {metric.name: metric for metric in metrics}


def _within(owner: str, metrics: Iterable[Metric]) -> Iterator[Metric]:
    def own(tally: str | None) -> str | None:
        return tally if tally in (None, "duration") else f"{owner}.{tally}"

    for metric in metrics:
        name = f"{owner}.{metric.name}"
        tally = f"{owner}.{metric.tally}"
        yield replace(metric, name=name, tally=tally, per=own(metric.per), event=own(metric.event))
