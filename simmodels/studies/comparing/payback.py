"""What a change saves in running costs, and how long that takes to repay its purchases."""

import math
from typing import NamedTuple

from simmodels.estimates.differences import Pair, on_shared_replications
from simmodels.estimates.findings import Findings
from simmodels.estimates.summary import Summary
from simmodels.goals import costs
from simmodels.model.model import Model
from simmodels.statistics.estimate import Estimate, Interval
from simmodels.studies.results import RunResult


class Money(NamedTuple):
    """The money side of one change."""

    investment: float  # more than in the line as it is
    saving: Interval  # in running costs: for each unit of time or, of a fixed lot, in all
    payback: Interval | None  # a time, if more is bought. An upper limit of None may be never


def has_one_off_prices(model: Model) -> bool:
    """Whether a price is charged once in a run, so that the saving depends on its length."""
    is_charged_once = (item.is_charged_once for item in costs.cost_items(model) if item.price)
    return not model.is_fixed_lot and any(is_charged_once)


def weigh(design: RunResult, base: RunResult) -> Money:
    """The money side of a design, set against the base."""
    ours, theirs = on_shared_replications(design.estimates(), base.estimates())
    cost = costs.main_cost(base.model)
    before, after = (_running_cost(summary, cost) for summary in (theirs, ours))
    saving = Pair(before, after, base.model.run.confidence).difference()[cost]
    if not (design.model.is_random or base.model.is_random):
        is_same = math.isclose(before.estimate(cost).value, after.estimate(cost).value)
        saving = Interval(*[0.0 if is_same else saving.mean] * 3)
    investment = costs.investment(design.model) - costs.investment(base.model)
    if investment <= 0 or has_one_off_prices(design.model) or has_one_off_prices(base.model):
        return Money(investment, saving, None)
    # A fixed lot is taken to be done again and again, with no pause.
    time_per_saving = ours.estimate("duration").value if cost == "cost" else 1.0

    def time_to_repay(saved: float | None) -> float | None:
        return investment / saved * time_per_saving if saved and saved > 0 else None

    payback = Interval(*map(time_to_repay, (saving.mean, saving.high, saving.low)))
    return Money(investment, saving, payback)


def _running_cost(summary: Summary, cost: str) -> Findings:
    """The cost without the purchases that a `life` spreads over it, or they would count twice."""
    duration = summary.estimate("duration")
    running = (item for item in summary.items if not item.purchase_price)
    total: Estimate = sum((summary.item_costs[item.term.name] for item in running), duration * 0)
    estimate = total if cost == "cost" else total / duration
    return Findings.of_one(cost, estimate, summary.unseen_in(cost), len(summary.tallies))
