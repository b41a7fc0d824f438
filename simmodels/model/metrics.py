"""The names of the metrics, and how each is estimated from the meter's tallies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache

from simmodels.errors import ModelError, quote, suggest
from simmodels.model.fields import UNLIMITED, same_name
from simmodels.model.flows import can_block
from simmodels.model.model import Model
from simmodels.reading.documents import keyword

PERCENTILES = (50, 80, 90, 95, 99)


class Kind(Enum):
    COUNT = "count"  # of jobs over the window
    TIME = "time"
    LEVEL = "level"  # how many there are at a moment
    SHARE = "share"
    RATE = "rate"
    COST = "cost"
    COST_RATE = "cost rate"


@dataclass(frozen=True)
class Metric:
    """The mean of a tally over replications, its ratio to another, or a percentile."""

    name: str
    kind: Kind
    tally: str
    per: str | None = None
    percentile: int | None = None
    event: str | None = None  # the tally that is 0 in a replication where this never happened
    needs_channels: bool = False  # it is null because they are unlimited

    @property
    def of_channel_time(self) -> bool:
        """Whether it is a share of time, and not of jobs."""
        return bool(self.per and self.per.endswith("_time"))


@dataclass(frozen=True)
class _Outline:
    """All that the list of a phase's metrics depends on."""

    name: str
    has_target: bool
    is_delay: bool
    can_wait: bool
    can_block: bool
    can_starve: bool


Catalog = dict[str, Metric]
COSTS = (
    Metric("cost", Kind.COST, "cost"),
    Metric("cost_rate", Kind.COST_RATE, "cost"),
    Metric("cost_per_job", Kind.COST, "cost"),
)


def catalog(model: Model) -> Catalog:
    if "catalog" not in model.derived:
        model.derived["catalog"] = _catalog_of(model)
    return model.derived["catalog"]


def _catalog_of(model: Model) -> Catalog:
    saturated = model.arrivals.saturated
    outlines = tuple(
        _Outline(
            phase.name,
            has_target=phase.wait_target is not None,
            is_delay=phase.is_delay,
            can_wait=model.places(k) > 0 and not phase.is_delay,
            can_block=can_block(model, k),
            can_starve=k > 0 or not saturated,
        )
        for k, phase in enumerate(model.phases)
    )
    can_lose = model.places(0) < UNLIMITED and not saturated
    return _catalog(outlines, can_lose, has_costs=bool(model.costs))


@lru_cache(maxsize=64)
def _catalog(phases: tuple[_Outline, ...], can_lose: bool, has_costs: bool) -> Catalog:
    metrics = [*_line_metrics(can_lose), *(COSTS if has_costs else ())]
    for phase in phases:
        metrics += _within(phase.name, _phase_metrics(phase))
    return {metric.name: metric for metric in metrics}


def find_metric(model: Model, typed: str) -> Metric:
    metrics = catalog(model)
    if typed in metrics:
        return metrics[typed]
    for name, metric in metrics.items():
        if keyword(same_name(name)) == keyword(same_name(typed)):
            return metric
    if any(keyword(typed) == cost.name for cost in COSTS):
        raise ModelError(f"the model has no costs, so there is no {typed}; add a costs: section")
    raise ModelError(f"there is no metric {quote(typed)}; {suggest(typed, metrics)}")


def _within(owner: str, metrics: Iterator[Metric]) -> Iterator[Metric]:
    def own(tally: str | None) -> str | None:
        return tally if tally in (None, "duration") else f"{owner}.{tally}"

    for metric in metrics:
        name, tally = f"{owner}.{metric.name}", f"{owner}.{metric.tally}"
        yield replace(metric, name=name, tally=tally, per=own(metric.per), event=own(metric.event))


def _mean(name: str, kind: Kind, event: str | None = None) -> Metric:
    return Metric(name, kind, name, event=event)


def _statistics(time: str, jobs: str, event: str | None) -> Iterator[Metric]:
    yield Metric(f"{time}_mean", Kind.TIME, f"{time}_total", jobs, event=event)
    yield _mean(f"{time}_max", Kind.TIME, event)
    yield _mean(f"{time}_total", Kind.TIME, event)
    for rank in PERCENTILES:
        yield Metric(f"{time}_p{rank}", Kind.TIME, time, percentile=rank, event=event)


def _line_metrics(can_lose: bool) -> Iterator[Metric]:
    loss = "lost" if can_lose else None
    yield _mean("arrived", Kind.COUNT, "arrived")
    yield _mean("lost", Kind.COUNT, loss)
    yield _mean("served", Kind.COUNT, "served")
    yield Metric("loss_share", Kind.SHARE, "lost", "arrived", event=loss)
    yield Metric("throughput", Kind.RATE, "served", "duration", event="served")
    yield _mean("duration", Kind.TIME)
    yield from _statistics("time_in_system", "served", None)
    yield Metric("in_system_mean", Kind.LEVEL, "in_system_time", "duration")
    yield _mean("in_system_end", Kind.LEVEL, "in_system_end")


def _phase_metrics(phase: _Outline) -> Iterator[Metric]:
    waited, queued = ("waited", "queue_time") if phase.can_wait else (None, None)
    for count in ("entered", "started", "left"):
        yield _mean(count, Kind.COUNT, count)
    yield from _statistics("wait", "started", waited)
    yield _mean("no_wait", Kind.COUNT, "no_wait")
    yield Metric("no_wait_share", Kind.SHARE, "no_wait", "started", event=waited)
    if phase.has_target:
        yield Metric("on_time_share", Kind.SHARE, "punctual", "started", event=waited and "late")
    yield Metric("service_mean", Kind.TIME, "service_total", "finished")
    yield _mean("service_total", Kind.TIME)
    yield Metric("queue_mean", Kind.LEVEL, "queue_time", "duration", event=queued)
    yield _mean("queue_max", Kind.LEVEL, queued and "queue_max")
    yield _mean("queue_end", Kind.LEVEL, queued and "queue_end")
    yield _mean("queue_time", Kind.TIME, queued)
    states = {"busy": True, "blocked": phase.can_block, "starved": phase.can_starve}
    for state, possible in states.items():
        time = f"{state}_time"
        null = phase.is_delay and state == "starved"
        yield Metric(time, Kind.TIME, time, event=time if possible else None, needs_channels=null)
    for time in ("channel_time", "idle_time"):
        yield Metric(time, Kind.TIME, time, needs_channels=phase.is_delay)
    for state, possible in states.items():
        time = f"{state}_time"
        event = time if possible else None
        yield Metric(
            f"{state}_share", Kind.SHARE, time, "channel_time", None, event, phase.is_delay
        )
    yield Metric("busy_mean", Kind.LEVEL, "busy_time", "duration")
    yield _mean("busy_end", Kind.LEVEL, "busy_end")


def unit_of(model: Model, name: str) -> str:
    time = model.time_unit or "time unit"
    kind = catalog(model)[name].kind
    if kind is Kind.LEVEL:
        return "channels" if name.endswith(("busy_mean", "busy_end")) else "jobs"
    units = {Kind.COUNT: "jobs", Kind.TIME: time, Kind.RATE: f"jobs/{time}"}
    return f"cost/{time}" if kind is Kind.COST_RATE else units.get(kind, kind.value)
