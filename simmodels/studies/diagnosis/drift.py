"""Stocks that are still running down their starting level, or filling up to their capacity."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from simmodels.measure.tallies import Tallies
from simmodels.model.line.amounts import most
from simmodels.model.model import Model

_LUCK = 3  # standard deviations
_NOTABLE = 0.02  # of all that passes through the stock


class Drift(NamedTuple):
    """A stock whose level moves one way, and so will hold up jobs that it does not hold up yet."""

    stock: str
    opening: float  # the mean level when measuring begins
    closing: float
    end: float  # about when it is empty or full, from the start of the run


def drifts(model: Model, tallies: Tallies) -> Iterator[Drift]:
    """The stocks that drift in these replications. One that grows with no limit holds up no job."""
    for name, stock in model.stocks.items():
        given, taken = (float(tallies[f"{name}.{t}_sum"].sum()) for t in ("gifts", "takings"))
        steps = (step for phase in model.phases for step in phase.all_steps.values())
        lot = max((most(a) for s in steps for _, pool, a in s.amounts() if pool == name), default=1)
        # If single lots came and went at random, the variance would be at most lot × the sum.
        luck = max(_LUCK * math.sqrt(lot * (given + taken)), _NOTABLE * max(given, taken))
        if not (given and taken) or abs(given - taken) <= luck:
            continue
        closing = float(tallies[f"{name}.level_end"].mean())
        opening = closing - (given - taken) / len(tallies)
        area = float(tallies[f"{name}.level_time"].mean())
        first, last = opening, closing
        if given > taken:
            if stock.capacity == math.inf:
                continue
            area = stock.capacity * float(tallies["duration"].mean()) - area
            first, last = stock.capacity - opening, stock.capacity - closing
        # The distance to the limit falls in a straight line, so the area under it gives its slope.
        time = 2 * area * first / (first**2 - last**2)
        yield Drift(name, opening, closing, float(model.run.warmup_time) + time)


def drifting_time(model: Model, tallies: Tallies) -> float:
    """About when the last drifting stock is empty or full; 0 if none drifts."""
    return max((drift.end for drift in drifts(model, tallies)), default=0.0)
