"""The metrics of the whole line, which each type of job has too."""

from collections.abc import Iterator, Sequence

from simmodels.measure.metrics.metric import Kind, Metric, Outline, fates, mean, statistics
from simmodels.measure.records import ABANDONED, Jobs, Table
from simmodels.measure.sheet import Sheet, Totals


def metrics(line: Outline) -> Iterator[Metric]:
    """Their names, and the tallies that they rest on."""
    yield mean("arrived", Kind.COUNT, "arrived")
    yield mean("served", Kind.COUNT, "served")
    yield from fates(line, "arrived", "arrived")
    yield Metric("throughput", Kind.RATE, "served", "duration", event="served")
    yield from statistics("time_in_system", "served", None)
    yield Metric("in_system_mean", Kind.LEVEL, "in_system_time", "duration")
    yield mean("in_system_end", Kind.LEVEL, "in_system_end")


def count(sheet: Sheet, table: Table[Jobs]) -> None:
    """Tallies one block."""
    jobs = table.columns
    window = sheet.window(table)
    served = window.holds(jobs.left) & (jobs.served > 0)
    sheet.count("arrived", table, window.holds(jobs.arrived))
    sheet.count("served", table, served)
    if jobs.outcome is not None:
        sheet.count("abandoned", table, window.holds(jobs.left) & (jobs.outcome == ABANDONED))
    sheet.add_times("time_in_system", table, jobs.left - jobs.arrived, served)
    sheet.add_stays("in_system", table)


def derive(totals: Totals, at_phases: Sequence[Totals]) -> None:
    """Adds the tallies that follow from those counted."""
    totals.undefined_without("time_in_system_max", "served")
    totals["lost"] = sum(phase["lost"] for phase in at_phases)
