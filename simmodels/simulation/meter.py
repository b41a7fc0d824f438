"""The one place where records become counts and sums, for every engine."""

from collections import defaultdict
from typing import Any

import numpy as np

from simmodels.reading.series import Integers
from simmodels.simulation.derived import add_derived
from simmodels.simulation.histogram import GROUPS, HistogramBuilder
from simmodels.simulation.plan import Plan
from simmodels.simulation.records import Block, State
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
        if not block.is_last and block.watermark.max() <= self.plan.opening:
            return
        self.opening = np.maximum(block.since, self.plan.opening)
        self.closing = np.maximum(block.watermark, self.opening)
        self._add("duration", self.closing - np.maximum(self.opening, 0))
        self._fold_line("")
        for index, source in enumerate(self.plan.model.arrivals):
            if source.type:
                self.block = block.of_type(index)
                self._fold_line(f"{source.type}.")

    def _add(self, name: str, values: Any) -> None:
        np.add.at(self.sums[name], self.rows, values.astype(object))

    def _raise(self, name: str, values: Integers) -> None:
        np.maximum.at(self.maxima[name], self.rows, values)

    def _window(self, offsets: Integers) -> Window:
        return Window(self.opening, self.closing, offsets)

    def _fold_line(self, whose: str) -> None:
        """`whose` is a type and a dot, or nothing for all jobs."""
        jobs, window = self.block.jobs.columns, self._window(self.block.jobs.offsets)
        self._add(whose + "arrived", window.count(window.holds(jobs.arrived)))
        served = window.holds(jobs.left) & (jobs.served > 0)
        self._fold_times(
            whose + "time_in_system", jobs.left - jobs.arrived, whose + "served", served, window
        )
        self._fold_stays(whose + "in_system", jobs.arrived, jobs.left, window)
        for index, phase in enumerate(self.plan.model.phases):
            own = f"{phase.name}.{whose}"
            self._fold_phase(own, index)
            if losses := self.block.losses.get(index):
                window = self._window(losses.offsets)
                self._add(own + "lost", window.count(window.holds(losses.columns.time)))

    def _fold_phase(self, own: str, index: int) -> None:
        phase, block = self.plan.model.phases[index], self.block
        visits, window = block.visits[index].columns, self._window(block.visits[index].offsets)
        entered, started, finished, left = visits[2:6]
        self._add(own + "entered", window.count(window.holds(entered)))
        self._add(own + "gone", window.count(gone := window.holds(left)))
        if phase.has_patience:
            self._add(own + "abandoned", window.count(gone & (started > left)))
            finished = np.where(started > left, left, finished)  # so it is blocked for no time

        waits = started - entered
        self._fold_times(own + "wait", waits, own + "started", window.holds(started), window)
        self._add(own + "waited", window.count(waits > 0))
        if phase.wait_target is not None:
            # A job is late as soon as its target passes, whether or not it ever starts.
            target = entered + self.plan.clock.ticks(phase.wait_target)
            is_late = np.minimum(started, left) > target
            gave_up_early = gone & (started > left) & ~is_late
            self._add(own + "punctual", window.count(window.holds(started) & ~is_late))
            self._add(own + "late", window.count((window.holds(target) & is_late) | gave_up_early))

        done = window.holds(visits.finished)
        service = visits.service if phase.is_interruptible else visits.finished - started
        self._add(own + "finished", window.count(done))
        self._add(own + "service_total", window.total(service * done))

        self._fold_stays(own + "blocked", finished, left, window)
        if phase.is_interruptible:
            self._fold_stays(own + "present", entered, left, window)
        elif block.is_last:  # present_time is then the sum of the states
            self._add(own + "present_end", window.open_at_closing(entered, left))
        for state in State if phase.is_interruptible else (State.QUEUE, State.BUSY):
            begin, end, offsets = block.stays(index, state)
            window = self._window(offsets) if phase.is_interruptible else window
            self._fold_stays(own + state.name.lower(), begin, end, window)
            if state is State.QUEUE and self.extremes:
                self._fold_longest_queue(own + "queue_max", begin, end, window)

    def _fold_stays(self, name: str, begin: Integers, end: Integers, window: Window) -> None:
        self._add(f"{name}_time", window.time_within(begin, end))
        if self.block.is_last:
            self._add(f"{name}_end", window.open_at_closing(begin, end))

    def _fold_times(
        self, name: str, times: Integers, jobs: str, ours: Mask, window: Window
    ) -> None:
        """The statistics of a time that jobs spend. The times that do not count become 0."""
        times *= ours
        count, largest = window.count(ours), window.largest(times)
        self._add(jobs, count)
        self._add(f"{name}_total", window.total(times, int(largest.max())))
        self._raise(f"{name}_max", largest)
        if self.extremes:
            groups = self.block.replications % GROUPS
            histogram = self.histograms[name]
            if largest.any():
                histogram.add(times, window.spread(groups))
            histogram.add_zeros(count - window.sizes if largest.any() else count, groups)

    def _fold_longest_queue(
        self, name: str, begin: Integers, end: Integers, window: Window
    ) -> None:
        if self.block.in_order:
            # First in, first out: a longer queue needs a job that waits until so many more came.
            longest = self.maxima[name][self.rows].min()
            if not (end[: max(len(end) - longest, 0)] > begin[longest:]).any():
                return
        self._raise(name, window.most_at_once(begin, end))

    def tallies(self) -> Tallies:
        found = self.sums | self.maxima  # still a defaultdict: what never happened is 0
        add_derived(self.plan.model, found)
        names = {name: row for row, name in enumerate(sorted(found))}
        values = np.array([found[name] for name in names], dtype=np.float64)
        times = [name.endswith(_LENGTHS_OF_TIME) for name in names]
        values[times] = self.plan.clock.times(values[times])
        histograms = {name: builder.build() for name, builder in self.histograms.items()}
        return Tallies(names, values, histograms, self.plan.clock.time(1))
