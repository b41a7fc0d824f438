"""The orders that come in a run, from all the model's tables and at its demand."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from simmodels.model.line.arrivals import Arrivals
from simmodels.model.model import Model, once_per_model


class Order(NamedTuple):
    """One job from a table. Its place in `order_book` is the `order` of its records."""

    id: str
    type: str | None
    released: float


@once_per_model
def order_book(model: Model) -> list[Order]:
    """The orders of each table in turn. A repeat that the demand adds says so in its id."""
    sources = (source for source in model.arrivals if source.leads_its_stream)
    return [order for source in sources for order in _orders_of(source)]


def first_order_of(model: Model, type_index: int) -> int:
    """The place in `order_book` where the stream that begins with this type has its first."""
    earlier = (each for each in model.arrivals[:type_index] if each.leads_its_stream)
    return sum(int(source.most_jobs) for source in earlier if source.orders)


def _orders_of(source: Arrivals) -> Iterator[Order]:
    if not (orders := source.orders):
        return iter(())
    kinds = source.mix.order if source.mix and source.is_mixed else [0] * len(orders)
    comings = source.list_demand.times_each_comes()
    rows = zip(orders.ids, kinds, orders.floats().tolist(), comings, strict=False)
    coming = (
        Order(f"{name} (repeat {number})" if number else name, source.types[kind], released)
        for name, kind, released, times in rows
        for number in range(times)
    )
    return islice(coming, int(source.most_jobs))
