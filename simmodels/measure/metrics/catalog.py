"""All the metrics of a model, by their full names."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from simmodels.errors import ModelError, listing, quote, suggest
from simmodels.measure.metrics import of_channels, of_line, of_measures, of_pools, of_visits
from simmodels.measure.metrics.metric import Kind, Metric, Outline, mean
from simmodels.measure.metrics.outlines import (
    outline_of_phase,
    outline_of_resource,
    outlines_of_line,
)
from simmodels.model.fields import find_name, name_key
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.text.documents import keyword

MOST_CHANNELS_LISTED = 20
MOST_TYPES_LISTED = 100
MOST_PAIRS_LISTED = 200  # types times phases
_MOST_LOOKED_UP = 10_000
COSTS = (
    Metric("cost", Kind.COST, "cost"),
    Metric("cost_rate", Kind.COST_RATE, "cost"),
    Metric("cost_per_job", Kind.COST, "cost"),
)
INVESTMENT = mean("investment", Kind.COST)


class Owner(NamedTuple):
    """Whose metric it is, where that is a type, a type at a phase, or a channel."""

    phase: str | None = None
    job_type: str | None = None
    channel: int | None = None

    def __str__(self) -> str:
        return ".".join(str(part) for part in self if part)


class Catalog(dict[str, Metric]):
    """Metrics by name. Those that are too many to list can be looked up, but are not keys.

    Such are those of single channels, of which there may be a million, and in a large shop those
    of each type at each phase, or of each type. They are details: counted only if they are named.

    Attributes:
        listed: The types, and the types at phases, whose metrics are among the keys.
    """

    def __init__(
        self,
        metrics: Mapping[str, Metric],
        phases: Iterable[Outline] = (),
        types: Iterable[Outline] = (),
    ) -> None:
        super().__init__(metrics)
        self.phases = {phase.name: phase for phase in phases}
        self.types = {job_type.name: job_type for job_type in types}
        self.listed: dict[Owner, None] = {}
        self.looked_up: dict[str, Metric] = {}  # a sweep asks for the same ones in every design

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)  # it never changes, so what follows from it can be cached

    def __missing__(self, name: str) -> Metric:
        if (metric := self.unlisted(name)) is None:
            raise KeyError(name)
        return metric

    def list_owner(self, owner: Owner) -> None:
        """Puts an owner's metrics among the keys."""
        self.listed[owner] = None
        self.add(_within(str(owner), self.endings(owner).values()))

    def add(self, metrics: Iterable[Metric]) -> None:
        """Puts these among the keys."""
        self.update((metric.name, metric) for metric in metrics)

    def endings(self, owner: Owner) -> dict[str, Metric]:
        """An owner's metrics, by the last part of their names."""
        if owner.phase is None:
            return _by_ending(of_line.metrics, replace(self.types[owner.job_type or ""], name=""))
        phase = self.phases[owner.phase]
        if owner.channel:
            return _by_ending(of_channels.metrics_of_one, phase)
        if owner.job_type not in phase.visitors:
            phase = replace(phase, possible=frozenset())
        return _by_ending(of_visits.metrics, phase)

    def owner_of(self, name: str) -> Owner | None:
        """The owner in a name such as `main.2.started`, whether or not there is a channel 2."""
        owner = name.rpartition(".")[0]
        if owner in self.types:
            return Owner(job_type=owner)
        for dot in (index for index, sign in enumerate(owner) if sign == "."):
            phase, part = owner[:dot], owner[dot + 1 :]
            if phase in self.phases and part in self.types:
                return Owner(phase, part)
            if phase in self.phases and re.fullmatch("[1-9][0-9]{0,8}", part):
                return Owner(phase, channel=int(part))
        return None

    def unlisted(self, name: str) -> Metric | None:
        """The metric with this name, if there is one and it is not among the keys."""
        if name in self or name in self.looked_up:
            return self.looked_up.get(name)
        owner = self.owner_of(name)
        metric = owner and self.endings(owner).get(name.rpartition(".")[2])
        if not metric:
            return None
        metric = replace(next(_within(str(owner), [metric])), is_detail=True)
        if len(self.looked_up) < _MOST_LOOKED_UP:
            self.looked_up[name] = metric
        return metric

    def find(self, name: str) -> Metric | None:
        """The metric with this name, listed or not."""
        return self.get(name) or self.unlisted(name)

    def is_detail(self, name: str) -> bool:
        """Whether this is the name of a metric that is counted only if it is wanted."""
        metric = self.find(name)
        return bool(metric and metric.is_detail)


@once_for_all_sizes
def catalog(model: Model) -> Catalog:
    """The model's metrics, in the order in which results list them."""
    outlines = tuple(outline_of_phase(model, k) for k in range(len(model.phases)))
    resources = tuple(outline_of_resource(model, name) for name in model.resources)
    pools = (resources, tuple(model.stocks))
    measures = tuple((name, formula.is_condition) for name, formula in model.measures.items())
    wholes = outlines_of_line(model, outlines)
    # Users' code cannot be run again for a metric that was not listed.
    return _catalog(wholes, outlines, *pools, measures, bool(model.costs), model.has_users_code)


def is_name_of_a_metric(model: Model, name: str) -> bool:
    """Whether the line has a metric with this name, or may get one. No measure can have it then."""
    optional = {"scrapped": True, "joined": True, "due": model.has_dues, "pieces": model.has_sizes}
    line = Outline("", True, False, frozenset(filter(optional.get, optional)), frozenset())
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
                owner = Owner(phase.name, channel=number)
                names += (f"{phase.name}.{number}.{ending}" for ending in metrics.endings(owner))
    return names


def _find_unlisted(model: Model, typed: str) -> Metric | None:
    *owners, ending = model.steps_of(typed)
    spelled = (find_name(step, model.scope.owners) or step for step in owners)
    name = ".".join((*spelled, keyword(ending)))
    metric = catalog(model).unlisted(name)
    owner = catalog(model).owner_of(name)
    if not (metric and owner and owner.phase and owner.channel):
        return metric
    phase = model.phases_by_name[owner.phase]
    if owner.channel > phase.channels or phase.is_delay:
        reason = f"no channel {owner.channel}"
        if phase.is_delay:
            reason = "unlimited channels, which have no metrics of their own"
        raise ModelError(f"there is no metric {quote(typed)}; {phase.name} has {reason}")
    return metric if owner.channel in channel_numbers(model, phase.name) else None


def find_metric(model: Model, typed: str) -> Metric:
    """The metric that a user means, in any letter case, or a ModelError with a suggestion."""
    metrics = catalog(model)
    if typed in metrics:
        return metrics[typed]
    for name, metric in metrics.items():
        if keyword(name_key(name)) == keyword(name_key(typed)):
            return metric
    if unlisted := _find_unlisted(model, typed):
        return unlisted
    if any(keyword(typed) == metric.name for metric in (*COSTS, INVESTMENT)):
        raise ModelError(f"the model has no costs, so there is no {typed}; add a costs: section")
    raise ModelError(f"there is no metric {quote(typed)}; {_advice(model, typed)}")


def _advice(model: Model, typed: str) -> str:
    """The nearest metric of the owner that was named, or else a list of that owner's metrics."""
    owner, _, ending = name_key(typed).rpartition(".")
    names = listed_metrics(model)
    if unlisted := catalog(model).owner_of(typed):
        names += (f"{unlisted}.{ending}" for ending in catalog(model).endings(unlisted))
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
    if name.endswith((".setups", ".failures", ".batches")) or name.rpartition(".")[2] == "pieces":
        return name.rpartition(".")[2]
    is_pool = name.rpartition(".")[0] in (*model.resources, *model.stocks)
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
    lists_all: bool,
) -> Catalog:
    line, *types = wholes
    found = Catalog({}, phases, types)
    found.add([*of_line.metrics(line), mean("duration", Kind.TIME)])
    found.add((*COSTS, INVESTMENT) if has_costs else ())
    found.add(starmap(of_measures.metric, measures))
    for name in found.types if lists_all or len(types) <= MOST_TYPES_LISTED else ():
        found.list_owner(Owner(job_type=name))
    lists_pairs = found.listed and (lists_all or len(types) * len(phases) <= MOST_PAIRS_LISTED)
    for phase in phases:
        found.add(_within(phase.name, of_visits.metrics(phase)))
        found.add(_within(phase.name, of_channels.metrics(phase)))
        for name in found.types if lists_pairs else ():
            found.list_owner(Owner(phase.name, name))
    for resource in resources:
        found.add(_within(resource.name, of_pools.resource_metrics(resource)))
    for name in stocks:
        found.add(_within(name, of_pools.stock_metrics()))
    return found


@lru_cache(maxsize=1024)
def _by_ending(
    metrics: Callable[[Outline], Iterable[Metric]], outline: Outline
) -> dict[str, Metric]:
    return {metric.name: metric for metric in metrics(outline)}


def _within(owner: str, metrics: Iterable[Metric]) -> Iterator[Metric]:
    def own(tally: str | None) -> str | None:
        return tally if tally in (None, "duration") else f"{owner}.{tally}"

    for metric in metrics:
        name = f"{owner}.{metric.name}"
        tally = f"{owner}.{metric.tally}"
        per, event, trials = map(own, (metric.per, metric.event, metric.trials))
        yield replace(metric, name=name, tally=tally, per=per, event=event, trials=trials)
