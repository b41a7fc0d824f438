"""The metrics that the user defines under `measures:`."""

from simmodels.measure.metrics.metric import Kind, Metric
from simmodels.measure.records import PARTS_OF_A_MEASURE, Holds, RecordTable
from simmodels.measure.sheet import TallySheet, Totals


def metric(name: str, is_condition: bool) -> Metric:
    """The share of the time in which a condition holds, or the time average of a number."""
    tally = f"{name}.value_time"
    if is_condition:
        return Metric(name, Kind.SHARE, tally, "duration", event=tally)
    return Metric(name, Kind.LEVEL, tally, "duration", can_be_negative=True)


def count(sheet: TallySheet, table: RecordTable[Holds]) -> None:
    """Tallies one block."""
    _, values, begin, end = table.columns
    window = sheet.window(table)
    sheet.add("value_time", window.unit_time_within(begin, end, values.clip(min=0)))
    if values.min(initial=0) < 0:
        sheet.add("value_time", -window.unit_time_within(begin, end, (-values).clip(min=0)))


def derive(totals: Totals) -> None:
    """Turns the recorded parts into whole values."""
    totals["value_time"] = totals["value_time"] / PARTS_OF_A_MEASURE
