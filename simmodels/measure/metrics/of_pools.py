"""The metrics of resources and stocks."""

from collections.abc import Iterator

from simmodels.measure.metrics.metric import Kind, Metric, Outline, mean, overtime
from simmodels.measure.records import Holds, RecordTable
from simmodels.measure.sheet import TallySheet, Totals

_TIME_OF = {
    "absences": "off_time",
    "repairs": "down_time",
    "idle_holds": "held_off_time",
    "overtime": "overtime_time",  # a phase with shifts has this too
}


def resource_metrics(resource: Outline) -> Iterator[Metric]:
    """Their names, and the tallies that they rest on."""
    yield mean("busy_time", Kind.TIME)
    yield mean("unit_time", Kind.TIME)
    yield Metric("busy_share", Kind.SHARE, "busy_time", "unit_time")
    yield Metric("busy_mean", Kind.LEVEL, "busy_time", "duration")
    yield Metric("hold_mean", Kind.TIME, "hold_total", "returned")
    yield Metric("wait_mean", Kind.TIME, "wait_total", "granted")
    yield Metric("queue_mean", Kind.LEVEL, "queue_time", "duration")
    yield from overtime(resource)
    if "failures" in resource.optional:
        down = resource.event("down_time")
        yield mean("failures", Kind.COUNT, resource.event("failures"))
        yield Metric("down_share", Kind.SHARE, "down_time", "unit_time", event=down)


def stock_metrics() -> Iterator[Metric]:
    """Their names, and the tallies that they rest on."""
    yield Metric("level_mean", Kind.LEVEL, "level_time", "duration")
    yield mean("level_max", Kind.LEVEL)
    yield mean("level_end", Kind.LEVEL)
    yield Metric("empty_share", Kind.SHARE, "empty_time", "duration")
    yield Metric("given", Kind.COUNT, "gifts_sum")
    yield Metric("taken", Kind.COUNT, "takings_sum")


def count(sheet: TallySheet, kind: str, table: RecordTable[Holds]) -> None:
    """Tallies one kind of record in one block."""
    _, units, begin, end = table.columns
    window = sheet.window(table)
    ended = window.holds(end)
    if kind == "holds":
        sheet.add("busy_time", window.unit_time_within(begin, end, units))
        sheet.add("returned", window.total(units * ended))
        # Each unit counts, so that it makes no difference how a job gives them back.
        sheet.add("hold_total", window.weighted_total((end - begin) * ended, units))
    elif kind == "requests":
        granted = ended & (units > 0)
        sheet.add_stays("queue", table, at_end=False)
        sheet.count("granted", table, granted)
        sheet.add("wait_total", window.total((end - begin) * granted))
    elif kind in _TIME_OF:
        sheet.add(_TIME_OF[kind], window.unit_time_within(begin, end, units))
    else:
        is_current = (begin <= window.closing) & (end > window.closing)
        has_lasted = (begin <= window.closing) & (end > window.opening)
        sheet.add("level_time", window.unit_time_within(begin, end, units))
        sheet.add("empty_time", window.unit_time_within(begin, end, (units == 0).astype(int)))
        sheet.add_largest("level_max", table, units * has_lasted)
        if sheet.block.is_last:
            sheet.add("level_end", window.total(units * is_current))


def derive(totals: Totals, units: int) -> None:
    """Adds a resource's tallies that follow from those counted."""
    totals["unit_time"] = totals["duration"] * units - totals["off_time"]
    totals["busy_time"] = totals["busy_time"] - totals["held_off_time"]
