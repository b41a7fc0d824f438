"""Prices on metrics and settings, and the costs that follow from them."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from simmodels.model.metrics import Kind
from simmodels.model.model import Model
from simmodels.model.terms import CURRENCY_SIGNS, Term, find_term
from simmodels.reading.quantities import is_rate, last_unit, read_rate


@dataclass(frozen=True)
class Item:
    term: Term
    price: float
    over_window: bool  # the price is for each unit of time


def read_item(model: Model, name: str, price: str) -> Item:
    term = find_term(model, name)
    kind, rate = term.metric and term.metric.kind, is_rate(price)
    if kind in (Kind.COST, Kind.COST_RATE):
        raise ValueError("a cost cannot have a price; price what it is made of")
    if kind is Kind.COUNT and rate:
        raise ValueError("this counts jobs, so it takes a plain price for each, such as 50")
    if kind in (Kind.TIME, Kind.LEVEL) and model.time_unit and not rate:
        raise ValueError(f"say for how long the price is, as in {price}/h")
    if term.metric is None and term.setting_in(model) == math.inf:
        raise ValueError("is unlimited, so it cannot have a price; give it a number")
    if term.metric and term.metric.needs_channels:
        raise ValueError("has no value with unlimited channels; price busy_time instead")
    over_window = kind is Kind.LEVEL or (rate and kind is not Kind.TIME)
    return Item(term, _read_price(price, model.time_unit), over_window)


@lru_cache(maxsize=1024)
def _read_price(text: str, time_unit: str | None) -> float:
    return float(read_rate(text.translate(dict.fromkeys(map(ord, CURRENCY_SIGNS))), time_unit))


def cost_items(model: Model) -> list[Item]:
    if "costs" not in model.derived:
        model.derived["costs"] = [read_item(model, *entry) for entry in model.costs.items()]
    return model.derived["costs"]


def itemise(model: Model, items: list[Item], metric: Callable[[str], Any]) -> dict[str, Any]:
    """Each item's cost over the window. `metric` may give numbers, arrays or estimates."""
    costs, duration = {}, metric("duration")
    for item in items:
        term = item.term
        amount = metric(term.name) if term.metric else duration * 0 + term.setting_in(model)
        costs[term.name] = (
            amount * item.price * duration if item.over_window else amount * item.price
        )
    return costs


def totals(model: Model, costs: dict[str, Any], metric: Callable[[str], Any]) -> dict[str, Any]:
    first, *others = costs.values()
    cost = sum(others, first)
    return {
        "cost": cost,
        "cost_rate": cost / metric("duration"),
        "cost_per_job": cost / metric("served"),
    }


def price_unit(model: Model) -> str | None:
    """The unit of time that the prices were typed for, in which people will read cost rates."""
    units = Counter(last_unit(price) for price in model.costs.values() if is_rate(price))
    return units.most_common(1)[0][0] if units else model.time_unit


def least_cost(model: Model) -> float:
    """What the equipment alone costs over the window, if nothing else could lower that."""
    items, duration = cost_items(model), float(model.run.duration or 0)
    if not duration or any(item.price < 0 for item in items):
        return -math.inf
    known = {f"{p.name}.channel_time": p.channels * duration for p in model.phases if not p.shifts}
    known |= {f"{name}.unit_time": units * duration for name, units in model.resources.items()}
    known["duration"] = duration
    return sum(itemise(model, items, lambda name: known.get(name, 0.0)).values())
