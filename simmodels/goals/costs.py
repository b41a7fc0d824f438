"""Prices on metrics and settings, and the costs that follow from them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from simmodels.errors import ModelError
from simmodels.goals.terms import Term, find_term
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.metrics.metric import Kind, Metric, mean
from simmodels.model import fields
from simmodels.model.fields import name_key
from simmodels.model.model import LIFE, Model, once_for_all_sizes
from simmodels.model.sections import Scope
from simmodels.model.typed_tree import entry
from simmodels.text.documents import keyword
from simmodels.text.quantities import is_rate, last_unit, read_rate, without_currency

_OF_JOBS = {"scrapped": Kind.COUNT, "joined": Kind.COUNT}
_OF_CHANNELS = {
    "setups": Kind.COUNT,
    "failures": Kind.COUNT,
    "batches": Kind.COUNT,
    "repair_wait_time": Kind.TIME,
    "overtime": Kind.TIME,
}


@dataclass(frozen=True)
class Item:
    """One priced metric or setting."""

    term: Term
    price: float  # of a purchase, its share for each unit of time; 0 if there is no life
    over_window: bool  # the price is for each unit of time
    purchase_price: float = 0.0
    is_absent: bool = False  # it cannot occur in this design, so it costs nothing

    @property
    def is_charged_once(self) -> bool:
        """Whether it prices an average or an extreme, which a longer run does not add to."""
        metric = self.term.metric
        if metric is None or self.over_window:
            return False
        return bool(metric.per or metric.percentile) or metric.name.endswith("_max")


def check_entry(model: Model, name: str, text: str) -> None:
    """Raises a ValueError if a line of `costs:` has no meaning."""
    if keyword(name) == LIFE:
        _life(model)
    else:
        _read_item(model, name, text, life=None)


def _life(model: Model) -> float | None:
    typed = entry(model.costs, LIFE)
    if typed is None:
        return None
    if model.time_unit and not last_unit(typed):
        raise ValueError(f"give its unit, as in {typed} y")
    return float(fields.positive(fields.time)(typed, Scope(model.time_unit)))


def _read_item(model: Model, name: str, typed: str, life: float | None) -> Item:
    try:
        term = find_term(model, name)
    except ModelError:
        # A sweep may switch a feature off, and all its designs share one list of prices.
        absent = find_absent(model, name)
        if absent is None:
            raise
        item = _price_term(model, Term(absent.name, absent), typed, life)
        return replace(item, is_absent=True)
    return _price_term(model, term, typed, life)


def _price_term(model: Model, term: Term, typed: str, life: float | None) -> Item:
    kind = term.metric and term.metric.kind
    has_rate = is_rate(typed)
    if kind in (Kind.COST, Kind.COST_RATE):
        raise ValueError("a cost cannot have a price; price what it is made of")
    if kind is Kind.COUNT and has_rate:
        raise ValueError("this is a count, so it takes a plain price for each, such as 50")
    if kind in (Kind.TIME, Kind.LEVEL) and model.time_unit and not has_rate:
        raise ValueError(f"say for how long the price is, as in {typed}/h")
    if term.metric is None and term.setting_in(model) == math.inf:
        raise ValueError("is unlimited, so it cannot have a price; give it a number")
    if term.metric and term.metric.needs_channels:
        raise ValueError("has no value with unlimited channels; price busy_time instead")
    price = _read_price(typed, model.time_unit)
    if term.metric is None and not has_rate:
        return Item(term, price / life if life else 0.0, over_window=True, purchase_price=price)
    over_window = kind is Kind.LEVEL or (has_rate and kind is not Kind.TIME)
    return Item(term, price, over_window)


@lru_cache(maxsize=1024)
def _read_price(text: str, time_unit: str | None) -> float:
    return float(read_rate(without_currency(text), time_unit))


@once_for_all_sizes
def cost_items(model: Model) -> list[Item]:
    """The priced items, in the order of the file."""
    life = _life(model)
    return [_read_item(model, name, typed, life) for name, typed in model.prices.items()]


def has_life(model: Model) -> bool:
    """Whether purchases are spread over a life, and so count in the cost."""
    return len(model.prices) < len(model.costs)


def investment(model: Model) -> float:
    """What the purchases cost, paid once."""
    bought = (item for item in cost_items(model) if item.purchase_price)
    return sum((item.purchase_price * item.term.setting_in(model) for item in bought), 0.0)


def itemise(model: Model, items: list[Item], metric: Callable[[str], Any]) -> dict[str, Any]:
    """Each item's cost over the window. `metric` may give numbers, arrays or estimates."""
    costs = {}
    duration = metric("duration")
    nothing = duration * 0  # in the same form as the metrics
    for item in items:
        term = item.term
        if item.is_absent:
            amount = nothing
        else:
            amount = metric(term.name) if term.metric else nothing + term.setting_in(model)
        cost = amount * item.price
        costs[term.name] = cost * duration if item.over_window else cost
    return costs


def totals(costs: dict[str, Any], metric: Callable[[str], Any]) -> dict[str, Any]:
    """Adds up the items' costs into the cost metrics."""
    cost = sum(costs.values(), metric("duration") * 0)
    return {
        "cost": cost,
        "cost_rate": cost / metric("duration"),
        "cost_per_job": cost / metric("served"),
    }


def main_cost(model: Model) -> str:
    """The metric by which designs are compared, unless another is asked for.

    A fixed lot costs less per hour if it is dragged out, so there the total is what counts.
    """
    return "cost" if model.is_fixed_lot else "cost_rate"


def _can_be_negative(item: Item) -> bool:
    metric = item.term.metric
    is_parameter = item.term.location[:1] == ("parameters",)
    return metric.can_be_negative if metric else is_parameter or "priority" in item.term.location


def _may_earn(item: Item) -> bool:
    return item.price < 0 or _can_be_negative(item)


def range_of(items: list[Item]) -> tuple[float, float]:
    """The least and the most that these items could cost together, going by their signs."""
    may_cost = any(item.price > 0 or _can_be_negative(item) for item in items)
    return -math.inf if any(map(_may_earn, items)) else 0.0, math.inf if may_cost else 0.0


def least_cost(model: Model) -> float:
    """A lower bound on the cost over the window: that of the equipment alone, or else -inf."""
    items = cost_items(model)
    duration = float(model.run.duration or 0)
    if not duration or model.processes or any(map(_may_earn, items)):
        return -math.inf
    always_on = (phase for phase in model.phases if not (phase.shifts or phase.has_gates))
    known = {f"{phase.name}.channel_time": phase.channels * duration for phase in always_on}
    known |= {
        f"{name}.unit_time": resource.units * duration
        for name, resource in model.resources.items()
        if not (resource.shifts or resource.gate)
    }
    known["duration"] = duration
    return sum(itemise(model, items, lambda name: known.get(name, 0.0)).values())


def find_absent(model: Model, typed: str) -> Metric | None:
    """The total with this name, in any letter case, if it cannot occur in the model."""
    wanted = keyword(name_key(typed.strip()))
    for name, kind in _optional_totals(model):
        if keyword(name_key(name)) == wanted and not catalog(model).find(name):
            return mean(name, kind)
    return None


def _optional_totals(model: Model) -> Iterator[tuple[str, Kind]]:
    types = ["", *(f"{name}." for name in model.types)]
    phases = [f"{phase.name}." for phase in model.phases]
    owners = [phase + job_type for phase in ("", *phases) for job_type in types]
    for prefixes, totals in ((owners, _OF_JOBS), (phases, _OF_CHANNELS)):
        for prefix in prefixes:
            yield from ((prefix + name, kind) for name, kind in totals.items())
    yield from ((f"{name}.overtime", Kind.TIME) for name in model.resources)
