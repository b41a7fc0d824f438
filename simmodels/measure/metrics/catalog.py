"""All the metrics of a model, by their full names."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from itertools import starmap

from simmodels.errors import ModelError, listing, quote, suggest
from simmodels.measure.metrics import of_channels, of_line, of_measures, of_pools, of_visits
from simmodels.measure.metrics.metric import Kind, Metric, Outline, mean
from simmodels.measure.metrics.outlines import (
    outline_of_phase,
    outline_of_resource,
    outlines_of_line,
)
from simmodels.model.fields import name_key
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.text.documents import keyword

MOST_CHANNELS_LISTED = 20
_MOST_LOOKED_UP = 10_000
COSTS = (
    Metric("cost", Kind.COST, "cost"),
    Metric("cost_rate", Kind.COST_RATE, "cost"),
    Metric("cost_per_job", Kind.COST, "cost"),
)
INVESTMENT = mean("investment", Kind.COST)


class Catalog(dict[str, Metric]):
    """Metrics by name. Those of single channels can be looked up, but are not among the keys.

    There may be a million of them, and designs that differ only in their number share a catalog.
    """

    def __init__(self, metrics: Mapping[str, Metric]) -> None:
        super().__init__(metrics)
        # By phase, and the last part of their names.
        self.of_a_channel: dict[str, dict[str, Metric]] = {}
        self.looked_up: dict[str, Metric] = {}  # a sweep asks for the same ones in every design

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)  # it never changes, so what follows from it can be cached

    def __missing__(self, name: str) -> Metric:
        if (metric := self.of_channel(name)) is None:
            raise KeyError(name)
        return metric

    def of_channel(self, name: str) -> Metric | None:
        """The metric with a name such as `main.2.started`, whether or not there is a channel 2."""
        metric = self.looked_up.get(name) or self._of_channel(name)
        if metric and len(self.looked_up) < _MOST_LOOKED_UP:
            self.looked_up[name] = metric
        return metric

    def _of_channel(self, name: str) -> Metric | None:
        owner, _, ending = name.rpartition(".")
        phase, _, number = owner.partition(".")
        metric = self.of_a_channel.get(phase, {}).get(ending)
        if metric is None or name in self or not re.fullmatch("[1-9][0-9]{0,8}", number):
            return None
        return next(_within(owner, [metric]))

    def is_detail(self, name: str) -> bool:
        """Whether this is the name of a metric that is counted only if it is wanted."""
        return self[name].is_detail if name in self else bool(self.of_channel(name))


@once_for_all_sizes
def catalog(model: Model) -> Catalog:
    """The model's metrics, in the order in which results list them."""
    outlines = tuple(outline_of_phase(model, k) for k in range(len(model.phases)))
    resources = tuple(outline_of_resource(model, name) for name in model.resources)
    pools = (resources, tuple(model.stocks))
    measures = tuple((name, formula.is_condition) for name, formula in model.measures.items())
    wholes = outlines_of_line(model, outlines)
    return _catalog(wholes, outlines, *pools, measures, bool(model.costs))


def is_name_of_a_metric(name: str) -> bool:
    """Whether some line has a metric with this name, which a measure then cannot have."""
    line = Outline("", True, False, frozenset(("scrapped", "joined")), frozenset())
    names = (metric.name for metric in (*of_line.metrics(line), *COSTS, INVESTMENT))
    return keyword(name) in ("duration", "all", *names)


def channel_numbers(model: Model, name: str) -> Sequence[int]:
    """The channels of a phase that have metrics. A type that is called 2 keeps that name."""
    phase = model.phases_by_name[name]
    numbers = range(0) if phase.is_delay else range(1, int(phase.channels) + 1)
    steps = (step.name or "" for step in phase.job_steps.values())
    taken = {name for name in (*model.types, *steps) if name.isdecimal()}
    return [number for number in numbers if str(number) not in taken] if taken else numbers


def listed_metrics(model: Model) -> list[str]:
    """The names of all metrics, but for the channels of phases that have very many."""
    metrics = catalog(model)
    names = list(metrics)
    for phase in model.phases:
        if phase.channels <= MOST_CHANNELS_LISTED:
            for number in channel_numbers(model, phase.name):
                names += (
                    f"{phase.name}.{number}.{ending}" for ending in metrics.of_a_channel[phase.name]
                )
    return names


def _find_of_channel(model: Model, typed: str) -> Metric | None:
    owner, _, rest = name_key(typed).partition(".")
    phase = next((phase for phase in model.phases if name_key(phase.name) == owner), None)
    number, _, ending = rest.partition(".")
    if phase is None or not (
        metric := catalog(model).of_channel(f"{phase.name}.{number}.{keyword(ending)}")
    ):
        return None
    if int(number) > phase.channels or phase.is_delay:
        reason = f"no channel {number}"
        if phase.is_delay:
            reason = "unlimited channels, which have no metrics of their own"
        raise ModelError(f"there is no metric {quote(typed)}; {phase.name} has {reason}")
    return metric if int(number) in channel_numbers(model, phase.name) else None


def find_metric(model: Model, typed: str) -> Metric:
    """The metric that a user means, in any letter case, or a ModelError with a suggestion."""
    metrics = catalog(model)
    if typed in metrics:
        return metrics[typed]
    for name, metric in metrics.items():
        if keyword(name_key(name)) == keyword(name_key(typed)):
            return metric
    if of_channel := _find_of_channel(model, typed):
        return of_channel
    if any(keyword(typed) == metric.name for metric in (*COSTS, INVESTMENT)):
        raise ModelError(f"the model has no costs, so there is no {typed}; add a costs: section")
    raise ModelError(f"there is no metric {quote(typed)}; {_advice(model, typed)}")


def _advice(model: Model, typed: str) -> str:
    """The nearest metric of the owner that was named, or else a list of that owner's metrics."""
    owner, _, ending = name_key(typed).rpartition(".")
    names = listed_metrics(model)
    parts = [name.rpartition(".") for name in names]
    of_owner = {last: first for first, _, last in parts if name_key(first) == owner}
    if not owner or not of_owner:
        return suggest(typed, names)
    spelled = next(iter(of_owner.values()))
    meant = "busy_share" if ending.startswith("utili") else ending
    if close := get_close_matches(meant[:100], of_owner, n=1, cutoff=0.7):
        return f"did you mean '{spelled}.{close[0]}'?"
    return f"{spelled} has {listing(list(of_owner))}"


def unit_of(model: Model, name: str) -> str:
    """A metric's unit in JSON, CSV and frames."""
    units = _units(model)
    if name not in units:
        units[name] = _unit_of(model, name)
    return units[name]


@once_for_all_sizes
def _units(model: Model) -> dict[str, str]:
    return {}


def _unit_of(model: Model, name: str) -> str:
    time = model.time_unit or "time unit"
    kind = catalog(model)[name].kind
    if name in model.measures and kind is Kind.LEVEL:
        return "number"
    if name.endswith((".setups", ".failures", ".batches")):
        return name.rpartition(".")[2]
    is_pool = name.partition(".")[0] in (*model.resources, *model.stocks)
    if is_pool and kind in (Kind.LEVEL, Kind.COUNT):
        return "requests" if name.endswith("queue_mean") else "units"
    if kind is Kind.LEVEL:
        return "channels" if name.endswith(("busy_mean", "busy_end")) else "jobs"
    units = {Kind.COUNT: "jobs", Kind.TIME: time, Kind.RATE: f"jobs/{time}"}
    return f"cost/{time}" if kind is Kind.COST_RATE else units.get(kind, kind.value)


@lru_cache(maxsize=64)
def _catalog(
    wholes: tuple[Outline, ...],
    phases: tuple[Outline, ...],
    resources: tuple[Outline, ...],
    stocks: tuple[str, ...],
    measures: tuple[tuple[str, bool], ...],
    has_costs: bool,
) -> Catalog:
    line, *types = wholes
    metrics = [*of_line.metrics(line), mean("duration", Kind.TIME)]
    metrics += (*COSTS, INVESTMENT) if has_costs else ()
    metrics += starmap(of_measures.metric, measures)
    for job_type in types:
        metrics += _within(job_type.name, of_line.metrics(job_type))
    for phase in phases:
        metrics += _within(phase.name, of_visits.metrics(phase))
        metrics += _within(phase.name, of_channels.metrics(phase))
        for job_type in types:
            visits = (
                phase if job_type.name in phase.visitors else replace(phase, possible=frozenset())
            )
            metrics += _within(f"{phase.name}.{job_type.name}", of_visits.metrics(visits))
    for resource in resources:
        metrics += _within(resource.name, of_pools.resource_metrics(resource))
    for name in stocks:
        metrics += _within(name, of_pools.stock_metrics())
    found = Catalog({metric.name: metric for metric in metrics})
    found.of_a_channel = {phase.name: _of_a_channel(replace(phase, name="")) for phase in phases}
    return found


@lru_cache(maxsize=64)
def _of_a_channel(phase: Outline) -> dict[str, Metric]:
    return {
        metric.name: replace(metric, is_detail=True) for metric in of_channels.metrics_of_one(phase)
    }


def _within(owner: str, metrics: Iterable[Metric]) -> Iterator[Metric]:
    def own(tally: str | None) -> str | None:
        return tally if tally in (None, "duration") else f"{owner}.{tally}"

    for metric in metrics:
        name = f"{owner}.{metric.name}"
        tally = f"{owner}.{metric.tally}"
        per, event, trials = map(own, (metric.per, metric.event, metric.trials))
        yield replace(metric, name=name, tally=tally, per=per, event=event, trials=trials)
