"""Which orders will be late: in a sentence, and in tables that show dates."""

from collections.abc import Iterator, Sequence
from typing import Any

from simmodels.estimates.orders import HELD, Outlook
from simmodels.model.model import Model
from simmodels.output.cells import Cell, Number, Row, Table, from_columns, moment
from simmodels.runs.counting import can_repeat
from simmodels.studies.operations import operations
from simmodels.studies.results import RunResult
from simmodels.wording.figures import counted, number, percent, plural, with_unit
from simmodels.workload.order_book import order_book

_MOST_NAMED = 3
_FEWEST_SHOWN = 5


def describe_orders(result: RunResult) -> list[str]:
    """Says how many jobs are late, and then which orders are the likeliest to be."""
    model = result.model
    if not model.has_dues or "late" not in result.metrics:
        return []
    noun = "order" if model.has_orders else "job"
    late = result.mean("late")
    if not late:
        return [f"No {noun} was late" + (" in any replication." if model.is_random else ".")]
    share = result.mean("on_time_share")
    count = f"{'On average, ' if model.is_random else ''}"
    count += f"{counted(late, f'{noun} is', f'{noun}s are')} late"
    count += f", and {number(100 * share, 4 if share > 0.99 else 3)}% are on time."
    risky = [each for each in result.outlooks[:_MOST_NAMED] if each.late_share]
    if not risky:
        return [count]
    named = "; ".join(_with_its_chance(model, each) for each in risky)
    return [count, f"{'Most at risk' if model.is_random else 'Latest'}: {named}."]


def _with_its_chance(model: Model, order: Outlook) -> str:
    chance = f" (late in {percent(order.late_share or 0)} of runs)" if model.is_random else ""
    return f"{order.id}, due {moment(model, order.due, ends_a_day=True)}{chance}"


def late_orders(result: RunResult, most: int, has_range: bool = True) -> Table:
    """The first few orders: those that may be late or, if none is, those that come nearest."""
    orders = result.outlooks
    risky = sum(bool(each.late_share) for each in orders)
    shown = orders[: min(max(risky, _FEWEST_SHOWN), most)] if result.model.has_dues else []
    note = f"The {len(shown)} of {plural(len(orders), 'order')} that are nearest to being late."
    if risky:
        verb = "was" if risky == 1 else "were"
        note = f"{risky:,} of {plural(len(orders), 'order')} {verb} late in some replication."
        note += f" These are the likeliest {len(shown)}." if risky > len(shown) else ""
    table = _table(result.model, shown, ("due", "finished", *(["latest"] if has_range else [])))
    if result.model.is_random:
        note += " The finish is the mean"
        note += (
            f", and {(1 + HELD) / 2:.0%} of the runs had it by the latest." if has_range else "."
        )
    return table._replace(name="", note=note)


def all_orders(result: RunResult) -> Table:
    """A row for every order."""
    table = _table(
        result.model, result.outlooks, ("released", "due", "finished", "earliest", "latest")
    )
    note = "Every order, the likeliest to be late first."
    if result.model.is_random:
        note += f" The finish is the mean, and {HELD:.0%} of the runs are from earliest to latest."
    return table._replace(note=note, folded="Every order")


def _table(model: Model, orders: Sequence[Outlook], keys: Sequence[str]) -> Table:
    unit = None if model.calendar else model.time_unit
    times: dict[str, list[Cell]] = {
        "released": [moment(model, each.released) for each in orders],
        "due": [moment(model, each.due, ends_a_day=True) for each in orders],
    }
    for place, key in enumerate(("finished", "earliest", "latest")):
        if model.is_random or not place:
            finishes = (each.finished[place] for each in orders)
            times[key] = ["not in the run" if x is None else moment(model, x) for x in finishes]
    columns: list[Row] = [["order", *(each.id for each in orders)]]
    if model.types:
        columns.append(["type", *(each.type or "" for each in orders)])
    names = len(columns)
    columns += ([with_unit(key, unit), *times[key]] for key in keys if key in times)
    if model.has_dues:
        columns.append(["chance late", *(Number(each.late_share, 0, "%") for each in orders)])
    return from_columns("orders", columns, keys=names)


def operation_sheet(result: RunResult) -> Table:
    """A row for each operation of each order."""
    model = result.model
    book = order_book(model)

    def rows() -> Iterator[Row]:
        for place, done in sorted(operations(model).items()):
            for phase, channel, *times in done if place >= 0 else ():
                cells = (moment(model, each) for each in times)
                yield book[place].id, book[place].type or "", phase, channel, *cells

    header = ("order", "type", "phase", "channel", "entered", "started", "finished")
    note = "Each order's operations in the first replication. Work starts after its setup."
    return Table("operations", header, rows() if book else [], note, keys=2)


def order_sheets(result: RunResult) -> list[Table]:
    """The sheets of a model with a table of orders. Users' code is not run again for them."""
    if not result.outlooks:
        return []
    return [all_orders(result), *([operation_sheet(result)] if can_repeat(result.model) else [])]


def orders_as_data(result: RunResult) -> dict[str, Any]:
    """What JSON holds of the orders, with the date from whose 0:00 their times count."""
    if not result.model.has_orders:
        return {}
    start = result.model.calendar.start
    orders = [
        {key: getattr(each, key) for key in ("id", "type", "released", "due")}
        | {"finished": each.finished._asdict(), "late_share": each.late_share}
        for each in result.outlooks
    ]
    return {"start": start and start.isoformat(), "orders": orders}
