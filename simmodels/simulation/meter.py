"""The one place where records become counts and sums, for every engine."""

from collections import defaultdict
from typing import Any

import numpy as np

from simmodels.reading.series import Integers
from simmodels.simulation.histogram import GROUPS, HistogramBuilder
from simmodels.simulation.plan import Plan
from simmodels.simulation.records import Block, Jobs, Visits
from simmodels.simulation.tallies import Tallies
from simmodels.simulation.window import Mask, Window

_LENGTHS_OF_TIME = ("_time", "_total", "wait_max", "time_in_system_max", "duration")


class Meter:
    """Folds blocks into a row of whole-number tallies for each replication."""

    def __init__(self, plan: Plan, replications: range, extremes: bool = True) -> None:
        """`extremes` asks for percentiles and longest queues, which are half of the work."""
        self.plan, self.replications, self.extremes = plan, replications, extremes
        self.sums: dict[str, Any] = defaultdict(lambda: np.zeros(len(replications), dtype=object))
        self.maxima: dict[str, Any] = defaultdict(lambda: np.zeros(len(replications), dtype=int))
        self.histograms: dict[str, HistogramBuilder] = defaultdict(HistogramBuilder)

    def fold(self, block: Block) -> None:
        self.block, self.rows = block, block.replications - self.replications.start
        everything = Window(block.since, block.watermark, block.jobs.offsets)
        self._add("simulated", everything.count(everything.holds(block.jobs.columns.arrived)))
        if not block.is_last and block.watermark[0] <= self.plan.opening:
            return
        opening = np.maximum(block.since, self.plan.opening)
        closing = np.maximum(block.watermark, opening)
        self._add("duration", closing - np.maximum(opening, 0))
        self._fold_jobs(block.jobs.columns, Window(opening, closing, block.jobs.offsets))
        for table in block.losses.values():
            window = Window(opening, closing, table.offsets)
            self._add("lost", window.count(window.holds(table.columns.time)))
        for index, visits in enumerate(block.visits):
            self._fold_visits(index, visits.columns, Window(opening, closing, visits.offsets))

    def _add(self, name: str, values: Any) -> None:
        self.sums[name][self.rows] += values

    def _raise(self, name: str, values: Integers) -> None:
        self.maxima[name][self.rows] = np.maximum(self.maxima[name][self.rows], values)

    def _fold_jobs(self, jobs: Jobs, window: Window) -> None:
        self._add("arrived", window.count(window.holds(jobs.arrived)))
        served = window.holds(jobs.left) & (jobs.served > 0)
        self._fold_times("time_in_system", jobs.left - jobs.arrived, "served", served, window)
        self._add(
            "in_system_time", window.total(window.clip(jobs.left) - window.clip(jobs.arrived))
        )
        if self.block.is_last:
            self._add("in_system_end", window.open_at_closing(jobs.arrived, jobs.left))

    def _fold_visits(self, index: int, visits: Visits, window: Window) -> None:
        phase = self.plan.model.phases[index]
        own = f"{phase.name}."
        _, _, entered, started, finished, left = visits
        self._add(own + "entered", window.count(window.holds(entered)))
        self._add(own + "left", window.count(window.holds(left)))

        waits = started - entered
        self._fold_times(own + "wait", waits, own + "started", window.holds(started), window)
        self._add(own + "waited", window.count(waits > 0))
        if phase.wait_target is not None:
            self._add(own + "late", window.count(waits > self.plan.clock.ticks(phase.wait_target)))

        done = window.holds(finished)
        self._add(own + "finished", window.count(done))
        self._add(own + "service_total", window.total((finished - started) * done))

        begin = window.clip(entered)
        for stay, times in (("queue", started), ("busy", finished), ("blocked", left)):
            end = window.clip(times)
            self._add(f"{own}{stay}_time", window.total(end - begin))
            begin = end
        if self.extremes:
            self._fold_longest_queue(own + "queue_max", entered, started, window)
        if self.block.is_last:
            self._add(own + "queue_end", window.open_at_closing(entered, started))
            self._add(own + "present_end", window.open_at_closing(entered, left))
            self._add(own + "busy_end", window.open_at_closing(started, finished))

    def _fold_times(
        self, name: str, times: Integers, jobs: str, ours: Mask, window: Window
    ) -> None:
        """The statistics of a time that jobs spend. The times that do not count become 0."""
        times *= ours
        count = window.count(ours)
        self._add(jobs, count)
        self._add(f"{name}_total", window.total(times))
        self._raise(f"{name}_max", window.largest(times))
        if self.extremes:
            groups = self.block.replications % GROUPS
            self.histograms[name].add(times, window.spread(groups))
            self.histograms[name].remove_zeros(window.sizes - count, groups)

    def _fold_longest_queue(
        self, name: str, begin: Integers, end: Integers, window: Window
    ) -> None:
        if self.block.in_order and window.slices == 1:
            # First in, first out: a longer queue needs a job that waits until so many more came.
            longest = self.maxima[name][self.rows[0]]
            if not (end[: max(len(end) - longest, 0)] > begin[longest:]).any():
                return
        self._raise(name, window.most_at_once(begin, end))

    def tallies(self) -> Tallies:
        found = self._derive(self.sums | self.maxima)
        values = np.array(list(found.values()), dtype=np.float64)
        times = [name.endswith(_LENGTHS_OF_TIME) for name in found]
        values[times] = self.plan.clock.times(values[times])
        histograms = {name: builder.build() for name, builder in self.histograms.items()}
        names = {name: row for row, name in enumerate(found)}
        return Tallies(names, values, histograms, self.plan.clock.time(1))

    def _derive(self, found: dict[str, Any]) -> dict[str, Any]:
        """Adds the tallies that follow from others, while they are still exact."""
        undefined = np.full(len(self.replications), np.nan)
        found["lost"] = self.sums["lost"]
        found["time_in_system_max"] = np.where(found["served"], found["time_in_system_max"], np.nan)
        for phase in self.plan.model.phases:
            own = f"{phase.name}."
            started = found[own + "started"]
            found[own + "wait_max"] = np.where(started, found[own + "wait_max"], np.nan)
            found[own + "gone"] = found[own + "left"]
            stays = (found[f"{own}{stay}_time"] for stay in ("queue", "busy", "blocked"))
            found[own + "present_time"] = sum(stays)
            found[own + "no_wait"] = started - found[own + "waited"]
            if phase.wait_target is not None:
                found[own + "punctual"] = started - found[own + "late"]
            available = undefined if phase.is_delay else found["duration"] * int(phase.channels)
            found[own + "channel_time"] = available
            found[own + "idle_time"] = available - found[own + "busy_time"]
            found[own + "starved_time"] = found[own + "idle_time"] - found[own + "blocked_time"]
        return dict(sorted(found.items()))
