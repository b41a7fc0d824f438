"""The names of the metrics, and how each is estimated from the meter's tallies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from itertools import chain

from simmodels.errors import ModelError, quote, suggest
from simmodels.model.fields import same_name
from simmodels.model.model import Model
from simmodels.model.network import network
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
    possible: frozenset[str]  # the events that chance could bring about


Catalog = dict[str, Metric]
COSTS = (
    Metric("cost", Kind.COST, "cost"),
    Metric("cost_rate", Kind.COST_RATE, "cost"),
    Metric("cost_per_job", Kind.COST, "cost"),
)
INVESTMENT = Metric("investment", Kind.COST, "investment")


def catalog(model: Model) -> Catalog:
    if "catalog" not in model.derived:
        outlines = tuple(
            _Outline(p.name, p.wait_target is not None, p.is_delay, _possible_events(model, k))
            for k, p in enumerate(model.phases)
        )
        owners = tuple(model.types), tuple(model.resources)
        model.derived["catalog"] = _catalog(outlines, *owners, has_costs=bool(model.costs))
    return model.derived["catalog"]


def _possible_events(model: Model, k: int) -> frozenset[str]:
    phase, net = model.phases[k], network(model)
    queues = (model.places(k) > 0 and not phase.is_delay) or bool(phase.preempt)
    events = {
        "busy_time": True,
        "waited": queues or bool(phase.needs),
        "queue_time": queues,
        "blocked_time": net.can_block(k),
        "starved_time": not model.is_saturated(k),
        "down_time": phase.breakdowns,
        "resource_wait_time": phase.needs,
        "lost": net.can_lose(k),
        "abandoned": phase.has_patience and (queues or phase.needs),
    }
    return frozenset(event for event, possible in events.items() if possible)


@lru_cache(maxsize=64)
def _catalog(
    phases: tuple[_Outline, ...],
    types: tuple[str, ...],
    resources: tuple[str, ...],
    has_costs: bool,
) -> Catalog:
    possible = frozenset().union(*(phase.possible for phase in phases))
    metrics = [
        *_line_metrics(possible),
        _mean("duration", Kind.TIME),
        *((*COSTS, INVESTMENT) if has_costs else ()),
    ]
    for name in types:
        metrics += _within(name, _line_metrics(possible))
    for phase in phases:
        metrics += _within(phase.name, chain(_job_metrics(phase), _channel_metrics(phase)))
        for name in types:
            metrics += _within(phase.name, _within(name, _job_metrics(phase)))
    for name in resources:
        metrics += _within(name, _resource_metrics())
    return {metric.name: metric for metric in metrics}


def find_metric(model: Model, typed: str) -> Metric:
    metrics = catalog(model)
    if typed in metrics:
        return metrics[typed]
    for name, metric in metrics.items():
        if keyword(same_name(name)) == keyword(same_name(typed)):
            return metric
    if keyword(typed) in (cost.name for cost in (*COSTS, INVESTMENT)):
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


def _fates(possible: frozenset[str], offered: str, entered: str) -> Iterator[Metric]:
    loss, abandonment = (event if event in possible else None for event in ("lost", "abandoned"))
    yield _mean("lost", Kind.COUNT, loss)
    yield Metric("loss_share", Kind.SHARE, "lost", offered, event=loss)
    yield _mean("abandoned", Kind.COUNT, abandonment)
    yield Metric("abandon_share", Kind.SHARE, "abandoned", entered, event=abandonment)


def _line_metrics(possible: frozenset[str]) -> Iterator[Metric]:
    yield _mean("arrived", Kind.COUNT, "arrived")
    yield _mean("served", Kind.COUNT, "served")
    yield from _fates(possible, "arrived", "arrived")
    yield Metric("throughput", Kind.RATE, "served", "duration", event="served")
    yield from _statistics("time_in_system", "served", None)
    yield Metric("in_system_mean", Kind.LEVEL, "in_system_time", "duration")
    yield _mean("in_system_end", Kind.LEVEL, "in_system_end")


def _job_metrics(phase: _Outline) -> Iterator[Metric]:
    """Those that exist for each type too."""
    waited, queued = (e if e in phase.possible else None for e in ("waited", "queue_time"))
    for count in ("entered", "started", "left"):
        yield _mean(count, Kind.COUNT, count)
    yield from _fates(phase.possible, "offered", "entered")
    yield from _statistics("wait", "started", waited)
    yield _mean("no_wait", Kind.COUNT, "no_wait")
    yield Metric("no_wait_share", Kind.SHARE, "no_wait", "started", event=waited)
    if phase.has_target:
        missed = "missed" if phase.possible & {"waited", "lost"} else None
        yield Metric("on_time_share", Kind.SHARE, "punctual", "wanted", event=missed)
    yield Metric("service_mean", Kind.TIME, "service_total", "finished")
    yield _mean("service_total", Kind.TIME)
    yield Metric("queue_mean", Kind.LEVEL, "queue_time", "duration", event=queued)
    yield _mean("queue_max", Kind.LEVEL, queued and "queue_max")
    yield _mean("queue_end", Kind.LEVEL, queued and "queue_end")
    yield _mean("queue_time", Kind.TIME, queued)
    for time in ("busy_time", "blocked_time"):
        yield _mean(time, Kind.TIME, time if time in phase.possible else None)
    yield Metric("busy_mean", Kind.LEVEL, "busy_time", "duration")
    yield _mean("busy_end", Kind.LEVEL, "busy_end")


def _channel_metrics(phase: _Outline) -> Iterator[Metric]:
    def event(time: str) -> str | None:
        return time if time in phase.possible else None

    for time in ("down_time", "off_time", "resource_wait_time"):
        yield _mean(time, Kind.TIME, event(time))
    for time in ("starved_time", "channel_time", "idle_time"):
        yield Metric(time, Kind.TIME, time, event=event(time), needs_channels=phase.is_delay)
    for state in ("busy", "blocked", "starved", "down", "resource_wait", "off"):
        time, whole = f"{state}_time", "calendar_time" if state == "off" else "channel_time"
        yield Metric(f"{state}_share", Kind.SHARE, time, whole, None, event(time), phase.is_delay)


def _resource_metrics() -> Iterator[Metric]:
    yield _mean("busy_time", Kind.TIME)
    yield _mean("unit_time", Kind.TIME)
    yield Metric("busy_share", Kind.SHARE, "busy_time", "unit_time")


def unit_of(model: Model, name: str) -> str:
    time = model.time_unit or "time unit"
    kind = catalog(model)[name].kind
    if kind is Kind.LEVEL:
        return "channels" if name.endswith(("busy_mean", "busy_end")) else "jobs"
    units = {Kind.COUNT: "jobs", Kind.TIME: time, Kind.RATE: f"jobs/{time}"}
    return f"cost/{time}" if kind is Kind.COST_RATE else units.get(kind, kind.value)
