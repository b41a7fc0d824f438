"""When each order will be finished, and its chance of being late, over the replications."""

import math
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.measure.orders import Fates
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.workload.order_book import order_book

HELD = 0.9  # the share of the replications between `low` and `high`


class Outlook(NamedTuple):
    """What is expected of one order. Times are on the run's clock, in the model's unit.

    Attributes:
        due: None if it has no due date; the mean, if that is drawn.
        finished: The mean, and a range that holds 90% of the replications. It is no confidence
            interval. A part is None if it would rest on a run that did not finish the order.
        late_share: The share of the replications in which it was late, of those that tell.
        place: Its index in `order_book`.
    """

    id: str
    type: str | None
    released: float
    due: float | None
    finished: Interval
    late_share: float | None
    place: int


def outlooks(model: Model, fates: Fates) -> list[Outlook]:
    """The orders that came in the run: the likeliest to be late first, and of those the latest."""
    finished = np.where(np.isnan(fates.finished), np.inf, fates.finished)
    ordered = np.sort(finished, axis=0)
    outside = int(len(ordered) * (1 - HELD) / 2 + 1e-9)  # the replications left out at each end
    mean = _mean(finished)
    due = _mean(fates.due)
    late = _mean(fates.late)
    columns = (due, mean, ordered[outside], ordered[-1 - outside], late)
    figures = [[x if math.isfinite(x) else None for x in column.tolist()] for column in columns]
    found = [
        Outlook(order.id, order.type, order.released, due_at, Interval(*finish), share, place)
        for place, (order, due_at, *finish, share) in enumerate(
            zip(order_book(model), *figures, strict=True)
        )
    ]
    lateness = np.nan_to_num(mean - due, nan=-np.inf)
    ranking = np.lexsort((-lateness, -np.nan_to_num(late, nan=-1)))
    has_come = np.count_nonzero(~np.isnan(fates.finished), axis=0) > 0
    return [found[place] for place in ranking[has_come[ranking]]]


def _mean(values: Floats) -> Floats:
    """Of each column, without its NaNs. Equal values give just that value, with no rounding."""
    with np.errstate(invalid="ignore"):
        means = np.nansum(values, axis=0) / np.count_nonzero(~np.isnan(values), axis=0)
    return np.where((values == values[0]).all(axis=0), values[0], means)
