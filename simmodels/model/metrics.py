"""The names of the metrics, and how each is estimated from the meter's tallies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache

from simmodels.errors import ModelError, quote, suggest
from simmodels.model.fields import UNLIMITED, same_name
from simmodels.model.model import Model

PERCENTILES = (50, 80, 90, 95, 99)


class Kind(Enum):
    COUNT = "count"  # of jobs over the window
    TIME = "time"
    LEVEL = "level"  # how many there are at a moment
    SHARE = "share"
    RATE = "rate"


@dataclass(frozen=True)
class Metric:
    """The mean of a tally over replications, its ratio to another, or a percentile."""

    name: str
    kind: Kind
    tally: str
    per: str | None = None
    percentile: int | None = None
    event: str | None = None  # the tally that is 0 in a replication where this never happened


@dataclass(frozen=True)
class _Outline:
    """All that the list of a phase's metrics depends on."""

    name: str
    has_target: bool
    can_wait: bool
    can_block: bool
    can_starve: bool


Catalog = dict[str, Metric]


def catalog(model: Model) -> Catalog:
    saturated, last = model.arrivals.saturated, len(model.phases) - 1
    outlines = tuple(
        _Outline(
            phase.name,
            has_target=phase.wait_target is not None,
            can_wait=model.places(k) > 0 and not phase.is_delay,
            can_block=k < last and model.places(k + 1) < UNLIMITED,
            can_starve=k > 0 or not saturated,
        )
        for k, phase in enumerate(model.phases)
    )
    return _catalog(outlines, can_lose=model.places(0) < UNLIMITED and not saturated)


@lru_cache(maxsize=64)
def _catalog(phases: tuple[_Outline, ...], can_lose: bool) -> Catalog:
    metrics = list(_line_metrics(can_lose))
    for phase in phases:
        metrics += _within(phase.name, _phase_metrics(phase))
    return {metric.name: metric for metric in metrics}


def find_metric(model: Model, typed: str) -> Metric:
    metrics = catalog(model)
    if typed in metrics:
        return metrics[typed]
    for name, metric in metrics.items():
        if same_name(name) == same_name(typed):
            return metric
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
        yield Metric("on_time_share", Kind.SHARE, "on_time", "started", event=waited and "late")
    yield Metric("service_mean", Kind.TIME, "service_total", "finished")
    yield _mean("service_total", Kind.TIME)
    yield Metric("queue_mean", Kind.LEVEL, "queue_time", "duration", event=queued)
    yield _mean("queue_max", Kind.LEVEL, queued and "queue_max")
    yield _mean("queue_end", Kind.LEVEL, queued and "queue_end")
    yield _mean("queue_time", Kind.TIME, queued)
    states = {"busy": True, "blocked": phase.can_block, "starved": phase.can_starve}
    for state, possible in states.items():
        yield _mean(f"{state}_time", Kind.TIME, f"{state}_time" if possible else None)
    yield _mean("channel_time", Kind.TIME)
    yield _mean("idle_time", Kind.TIME)
    for state, possible in states.items():
        time = f"{state}_time"
        event = time if possible else None
        yield Metric(f"{state}_share", Kind.SHARE, time, "channel_time", event=event)
    yield Metric("busy_mean", Kind.LEVEL, "busy_time", "duration")
    yield _mean("busy_end", Kind.LEVEL, "busy_end")


def unit_of(model: Model, name: str) -> str:
    time = model.time_unit or "time unit"
    kind = catalog(model)[name].kind
    if kind is Kind.LEVEL:
        return "channels" if name.endswith(("busy_mean", "busy_end")) else "jobs"
    return {Kind.COUNT: "jobs", Kind.TIME: time, Kind.SHARE: "share", Kind.RATE: f"jobs/{time}"}[
        kind
    ]
