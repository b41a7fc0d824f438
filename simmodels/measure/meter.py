"""The one place where records become tallies, for every engine."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from simmodels.arrays import Integers
from simmodels.measure.frequencies import Classes, FrequencyCounter
from simmodels.measure.metrics import of_channels, of_line, of_measures, of_pools, of_visits
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.metrics.metric import Metric
from simmodels.measure.metrics.of_channels import ChannelCounter
from simmodels.measure.records import Block, Change, RecordTable
from simmodels.measure.selection import Selection
from simmodels.measure.sheet import TallySheet, Totals
from simmodels.measure.tallies import Tallies
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.model.routing.network import network
from simmodels.model.working_time import OpeningHours
from simmodels.workload.plan import Plan

_IN_TICKS = ("_time", "_total", "duration")


class Meter:
    """Folds blocks into a row of tallies for each replication, and so keeps no records."""

    def __init__(
        self,
        plan: Plan,
        replications: range,
        percentiles: bool = True,
        details: Sequence[str] = (),
        histograms: Sequence[Classes] = (),
        selection: Selection | None = None,
        by_type: bool = True,
    ) -> None:
        """`percentiles` asks for percentiles and longest queues, which are half of the work.

        `details` names the metrics to count of those that take extra work. With a `selection`,
        which is for lines that the compiled engine can run, nothing else is counted. Without
        `by_type`, the tallies of each type stay 0.
        """
        self.plan = plan
        self.model = plan.model
        self.sheet = TallySheet(plan, replications, percentiles)
        self.selection = selection
        self.sheet.only = selection.counted if selection else None
        self.phases = {  # those with anything to count
            k: phase
            for k, phase in enumerate(self.model.phases)
            if selection is None or phase.name in selection.owners
        }
        self.opening_hours = {
            k: OpeningHours(shifts, plan.clock)
            for k, phase in self.phases.items()
            if not selection and (shifts := self.model.shifts_behind(phase))
        }
        types = self.model.job_types
        self.is_counted = [job_type.counted for job_type in types]
        self.targets = None
        if self.model.has_deadlines:
            self.targets = np.array(plan.time_targets)
        known = catalog(self.model)
        self.details = [known[name] for name in details]
        self.sheet.details = {metric.tally for metric in self.details}
        self.sheet.frequencies = {c.subject: FrequencyCounter(c, plan.clock) for c in histograms}
        unlisted = (name for name in (*details, *self.sheet.frequencies) if name not in known)
        owners = [*(known.listed if by_type else ()), *filter(None, map(known.owner_of, unlisted))]
        numbers = network(self.model).numbers
        # By how their tallies begin: the index of the phase, if it is one, and that of the type.
        self.of_types = {
            f"{owner}.": (numbers.get(owner.phase or ""), self.model.type_indexes[owner.job_type])
            for owner in owners
            if owner.job_type
        }
        channels = defaultdict(set)
        for owner in owners:
            if owner.phase and owner.channel:
                channels[owner.phase].add(owner.channel)
        self.channels = {
            name: ChannelCounter(self.model.phases_by_name[name], sorted(asked), len(replications))
            for name, asked in channels.items()
        }

    def fold(self, block: Block) -> None:
        """Counts what one block shows of the measured window."""
        sheet = self.sheet
        sheet.turn_to(block, block.since, block.watermark)
        arrivals = sheet.window(block.jobs).holds(block.jobs.columns.arrived)
        if self.model.has_stages:
            arrivals = arrivals & (block.jobs.columns.age < 0)  # a change of type is no new job
        sheet.count("simulated", block.jobs, arrivals)
        if not block.is_last and sheet.stretches.latest <= self.plan.opening:
            return
        if self.plan.warmup:
            opening = np.maximum(block.since, self.plan.opening)
            sheet.turn_to(block, opening, np.maximum(block.watermark, opening))
        sheet.add("duration", sheet.stretches.closing - np.maximum(sheet.stretches.opening, 0))
        sheet.owner = ""
        self._count_jobs(block, partial(RecordTable.of_types, chosen=self.is_counted))
        for k, phase in self.phases.items():
            records = block.phases[k]
            sheet.owner = f"{phase.name}."
            of_visits.count(sheet, phase, records)
            of_channels.count(sheet, phase, records)
            if k in self.opening_hours:
                of_channels.count_closed_waits(sheet, records.visits, self.opening_hours[k])
            if phase.name in self.channels:
                self.channels[phase.name].count(sheet, records)
        self._count_by_type(block)
        for (name, kind), holds in block.holds.items():
            sheet.owner = f"{name}."
            if name in self.model.measures:
                of_measures.count(sheet, holds)
            else:
                of_pools.count(sheet, kind, holds)
        for (name, kind), marks in block.marks.items():
            sheet.owner = f"{name}."
            sheet.add_marks(kind, marks)

    def _count_jobs(self, block: Block, select: Change) -> None:
        """Counts the stays in the line that `select` keeps."""
        weighted = block.weighted and select(block.weighted)
        of_line.count(self.sheet, select(block.jobs), weighted, self.targets)
        if self.model.has_sizes:
            of_line.count_pieces(self.sheet, select(block.jobs))

    def _count_by_type(self, block: Block) -> None:
        """In a job shop, most types never come to most phases, so those pairs are passed over."""
        sheet = self.sheet
        seen = cache(lambda k: block.phases[k].types())
        for prefix, (k, index) in self.of_types.items():
            sheet.owner = prefix
            of_this_type = partial(RecordTable.of_type, index=index)
            if k is None:
                self._count_jobs(block, of_this_type)
            # Each pair is counted once at least, so that it has all its tallies.
            elif index in seen(k) or f"{prefix}entered" not in sheet.sums:
                of_visits.count(sheet, self.model.phases[k], block.phases[k].changed(of_this_type))

    def tallies(self) -> Tallies:
        """All that was counted or follows from it, with times in the model's unit."""
        model = self.model
        found: dict[str, Any] = defaultdict(int, self.sheet.sums | self.sheet.maxima)
        only = self.sheet.only
        owners = {"": None} | {f"{phase.name}.": k for k, phase in self.phases.items()}
        for prefix, k in (owners | {name: k for name, (k, _) in self.of_types.items()}).items():
            if k is None:
                of_line.derive(Totals(found, prefix, only), model, self.targets is not None)
            else:
                of_visits.derive(Totals(found, prefix, only), model.phases[k])
        for phase in self.phases.values():
            of_channels.derive(Totals(found, f"{phase.name}.", only), phase)
        for counter in self.channels.values():
            counter.derive(found)
        for name, resource in model.resources.items():
            of_pools.derive(Totals(found, f"{name}."), resource.units)
        for name in model.measures:
            of_measures.derive(Totals(found, f"{name}."))

        rows = self.selection.rows if self.selection else self._rows(found)
        values = np.zeros((len(rows), len(self.sheet.replications)))
        for name, row in rows.items():
            values[row] = found[name]
        in_ticks = _in_ticks(tuple(rows))
        values[in_ticks] = self.plan.clock.times(values[in_ticks])
        for name in self.sheet.details:
            if name.endswith("_squares"):
                values[rows[name]] = self.plan.clock.times(
                    self.plan.clock.times(values[rows[name]])
                )
        frequencies = {}
        for name, table in self.sheet.frequencies.items():
            if table.is_level:
                table.fill_up(found["duration"].sum())
            frequencies[name] = table.totals
        details = tuple(metric.name for metric in self.details)
        histograms = {name: builder.build() for name, builder in self.sheet.histograms.items()}
        return Tallies(
            rows,
            values,
            histograms,
            self.plan.tick,
            details=details,
            frequencies=frequencies,
            only=self.selection.metrics if self.selection else None,
            first_replication=self.sheet.replications.start,
        )

    def _rows(self, found: Iterable[str]) -> dict[str, int]:
        """Every run of a model has the rows of its metrics, whatever happened in it."""
        needed = _usual_tallies(self.model).union(found, _tallies_behind(self.details))
        return _numbered(needed)


@once_for_all_sizes
def _usual_tallies(model: Model) -> frozenset[str]:
    return frozenset(
        _tallies_behind(metric for metric in catalog(model).values() if not metric.is_detail)
    )


def _tallies_behind(metrics: Iterable[Metric]) -> set[str]:
    return {
        name
        for metric in metrics
        if metric.is_tallied
        for name in (metric.tally, metric.per)
        if name
    }


@lru_cache(maxsize=64)
def _in_ticks(names: tuple[str, ...]) -> Integers:
    """The rows that hold times. The largest of a time is never without its total."""
    has_total = {name.removesuffix("_total") for name in names if name.endswith("_total")}
    return np.flatnonzero(
        [name.endswith(_IN_TICKS) or name.removesuffix("_max") in has_total for name in names]
    )


@lru_cache(maxsize=64)
def _numbered(names: frozenset[str]) -> dict[str, int]:
    """Kept, so that the tallies of many designs share one table of names."""
    return {name: row for row, name in enumerate(sorted(names))}
