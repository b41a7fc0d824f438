"""The main metrics of a run period by period, as `--every` gives them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial

import numpy as np

from simmodels.arrays import Floats
from simmodels.errors import ModelError, Problem
from simmodels.estimates.summary import Summary, work_out_together
from simmodels.measure.metrics.catalog import Catalog, catalog
from simmodels.measure.metrics.choosing import Breadth, MetricSet
from simmodels.measure.metrics.metric import Kind, Metric
from simmodels.measure.periods import BY_ARRIVAL, Periods
from simmodels.measure.tallies import Tallies
from simmodels.model import fields
from simmodels.model.line.phase import Phase
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.model.sections import Scope
from simmodels.statistics.estimate import Interval, squares_about
from simmodels.text.documents import from_python
from simmodels.workload.plan import Plan

_OF_THE_LINE = (
    "arrived",
    "served",
    "lost",
    "abandoned",
    "scrapped",
    "yield_share",
    "time_in_system_mean",
    "on_time_share",
    "in_system_mean",
)
_OF_A_PHASE = (
    "wait_mean",
    "on_time_share",
    "queue_mean",
    "busy_mean",
    "busy_share",
    "blocked_share",
)
_OF_JOBS = ("arrived", "served", "lost", "abandoned", "scrapped")  # events that need a job
_OF_VISITS = ("queue_time", "busy_time", "blocked_time")
DAYS = "days"  # a tally: on how many days a replication measured a period
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Period:
    """A stretch of the clock, or of the repeating day or week, with its metrics."""

    begin: float
    end: float
    metrics: dict[str, Interval]


def read_every(model: Model, text: object) -> Fraction:
    """The length of a period as typed for `--every`, in the model's unit."""
    try:
        return fields.positive(fields.time)(from_python(text), Scope(model.time_unit))
    except ValueError as error:
        raise ModelError(Problem(str(error), setting="--every")) from None


def measure_periods(
    model: Model, tallies: Tallies, every: Fraction, asked: MetricSet
) -> list[Period]:
    """The periods that were measured. Folded over a repeating day, their totals are per day."""
    named = asked.names(model) if asked.breadth == Breadth.NAMED else []
    more = [name for name in named if has_periods(catalog(model)[name])]
    names = [*_main_metrics(model), *tallies.details, *more]
    summaries = summarise_periods(model, tallies, every, names)
    return [
        Period(float(begin), float(end), dict(summary.intervals(summary.catalog)))
        for (begin, end), summary in summaries.items()
    ]


def summarise_periods(
    model: Model, tallies: Tallies, every: Fraction, names: Iterable[str]
) -> dict[tuple[Fraction, Fraction], Summary]:
    """By its two ends, each period's estimates of these metrics."""
    periods = Periods(Plan(model), every)
    run = model.run
    metrics = _by_period(model, names)
    exact = cache(partial(_with_exact, metrics))
    summaries = {}
    for index in range(periods.count):
        of_period = _tallies_of(index, periods, tallies, metrics.values())
        if not of_period["duration"].any():
            continue
        begin = (periods.first + index) * every
        end = begin + every
        if not periods.is_folded:  # the first and the last may be measured only in part
            begin = max(begin, run.warmup_time)
            end = min(end, run.warmup_time + run.duration) if run.duration else end
        ruled_out = _cannot_happen(model, begin, end, periods.is_folded)
        summaries[begin, end] = Summary(model, of_period, metrics=exact(ruled_out))
    work_out_together(summaries.values())
    return summaries


def _main_metrics(model: Model) -> list[str]:
    names = [*_OF_THE_LINE, *(f"{p.name}.{name}" for p in model.phases for name in _OF_A_PHASE)]
    names += (
        f"{name}.{share}" for name in model.resources for share in ("busy_share", "down_share")
    )
    names += (f"{name}.level_mean" for name in model.stocks)
    names += model.measures
    return list(filter(catalog(model).__contains__, names))


def _by_period(model: Model, names: Iterable[str]) -> Catalog:
    """These metrics for a period. A total is of one day, and a job's fate goes by its arrival."""
    known = catalog(model)
    metrics = {}
    for metric in (known[name] for name in names):
        if not metric.per:
            # An order with a date alone comes at 0:00, which would count for the day before.
            is_a_release = model.has_orders and metric.name.rpartition(".")[2] == "arrived"
            metric = replace(metric, per=DAYS, tally=BY_ARRIVAL * is_a_release + metric.tally)
        elif is_of_jobs(metric):
            tallies = {key: getattr(metric, key) for key in ("tally", "per", "event", "trials")}
            metric = replace(
                metric, **{k: name and BY_ARRIVAL + name for k, name in tallies.items()}
            )
        metrics[metric.name] = metric
    return Catalog(metrics)


def has_periods(metric: Metric) -> bool:
    """Whether a period has a value of it: a mean, a share or a total does, and an extreme not."""
    is_a_total = metric.kind in (Kind.COUNT, Kind.TIME) and not metric.name.endswith("_max")
    return metric.is_tallied and bool(metric.per or is_a_total)


def is_of_jobs(metric: Metric) -> bool:
    """Whether it is an average over jobs, as a mean wait or the share on time is."""
    return bool(metric.per and not metric.of_channel_time)


def _cannot_happen(model: Model, begin: Fraction, end: Fraction, is_folded: bool) -> frozenset[str]:
    """The events that the timetables leave no chance of in a period."""
    if model.processes:
        return frozenset()
    run = model.run
    sources = model.arrivals
    is_one_day = run.duration and run.warmup_time + run.duration <= (model.period or 0)
    if is_folded and not is_one_day:  # the period comes again every day
        sources = tuple(source.changed(first=None, until=None) for source in sources)
    elif not any(source.may_come(Fraction(), end) for source in sources):
        of_jobs = (f"{phase.name}.{event}" for phase in model.phases for event in _OF_VISITS)
        return frozenset((*_OF_JOBS, *of_jobs))
    net = network(model)
    events = set()
    if not any(source.is_random and source.may_come(begin, end) for source in sources):
        events |= {"arrived"}
    if not (net.loses_midway or any(source.may_come(begin, end) for source in sources)):
        events |= {"lost"}
    may_end_at_once = any(net.exit in starts for starts in net.starts)
    if not may_end_at_once and all(_stands_still(phase, begin, end) for phase in model.phases):
        events |= {"served", "scrapped"}
    return frozenset(events)


def _stands_still(phase: Phase, begin: Fraction, end: Fraction) -> bool:
    """Whether no job can finish at a phase, or give up and go on from it, between these times."""
    shifts = phase.shifts
    is_closed = shifts and shifts.job_rule != "finish" and shifts.is_zero_between(begin, end)
    return bool(is_closed and not (phase.when_impatient or phase.causes))


def _with_exact(metrics: Catalog, events: frozenset[str]) -> Catalog:
    """The metrics, with no allowance for the luck of never seeing these events."""
    return Catalog(
        {
            name: replace(metric, event=None) if metric.event in events else metric
            for name, metric in metrics.items()
        }
    )


def _pooled(one: Floats, other: Floats, rows: dict[str, int], metrics: Iterable[Metric]) -> Floats:
    """The tallies of two stretches as one. All but the squares about a mean just add up."""
    both = one + other
    for metric in metrics:
        if metric.sd_of and metric.per:
            sources = [rows[name] for name in (metric.per, f"{metric.sd_of}_total", metric.tally)]
            mean = both[sources[1]] / np.maximum(both[sources[0]], 1)
            both[sources[2]] = squares_about(mean, *one[sources]) + squares_about(
                mean, *other[sources]
            )
    return both


def _tallies_of(
    index: int, periods: Periods, tallies: Tallies, metrics: Iterable[Metric]
) -> Tallies:
    """One period's tallies, with the number of days over which they were gathered."""
    length = periods.ticks * tallies.tick
    duration = tallies.names["duration"]
    values = tallies.values[:, index :: periods.rows]
    # A part of a period would pull the average of whole ones down, so it is a last resort.
    if values[duration].max() < length * (1 - _ROUNDING):
        for row, cut in enumerate(periods.partial, periods.count):
            if cut % periods.count == index:
                part = tallies.values[:, row :: periods.rows]
                values = _pooled(values, part, tallies.names, metrics)
    # Rounding up keeps a count from being scaled beyond what happened.
    days = np.maximum(np.ceil(values[duration] / length - _ROUNDING), 1)
    names = tallies.names | {DAYS: len(values)}
    return replace(tallies, names=names, values=np.vstack([values, days]))
