"""A stretch's records as the lists that the page's script looks things up in.

A frame is the state from one instant of change to the next. Lists name frames by their index.
"""

import heapq
from typing import Any

import numpy as np

from simmodels.arrays import Integers
from simmodels.diagram.replay.stretch import Key, Stretch
from simmodels.measure.states import RECORDED, STATES

MOST_JOBS_DRAWN = 10  # in a queue


class Frames:
    """The instants of a stretch, and the counts that have been asked for so far."""

    def __init__(self, stretch: Stretch) -> None:
        self.stretch = stretch
        ticks = np.concatenate(
            [t for records in stretch.records.values() for t in records.stretch()]
        )
        self.ticks = np.unique(np.append(ticks.clip(stretch.start, stretch.end), stretch.start))
        self.counts: list[dict[str, list[int]]] = []

    def at(self, ticks: Integers) -> Integers:
        """The frames that begin at these times. One past the last stands for any later time."""
        return self.ticks.searchsorted(ticks)

    def count(
        self, *keys: Key, of_units: bool = False, out_of: int | None = None, less: Key | None = None
    ) -> int:
        """Adds the count of the records under way, or of their units, and returns its index.

        With `out_of`, it is what they leave of that number. The records of `less` are taken off.
        """
        steps = np.zeros(len(self.ticks) + 1, dtype=np.int64)
        for key, records in self.stretch.records.items():
            signs = (1, -1) if key in keys else (-1, 1) if key == less else ()
            for ticks, sign in zip(records.stretch(), signs, strict=False):
                np.add.at(steps, self.at(ticks), sign * (records.units if of_units else 1))
        counts = steps[:-1].cumsum()
        return self._add(counts if out_of is None else out_of - counts)

    def total(self, ticks: Integers) -> int:
        """Adds the count of these times that have come since the warm-up, and returns its index."""
        frames = self.at(ticks[ticks > self.stretch.plan.opening])
        return self._add(np.bincount(frames, minlength=len(self.ticks) + 1)[:-1].cumsum())

    def _add(self, counts: Integers) -> int:
        changes = np.flatnonzero(np.diff(counts, prepend=counts[0] - 1))
        self.counts.append({"from": changes.tolist(), "values": counts[changes].tolist()})
        return len(self.counts) - 1

    def queue(self, k: int) -> list[list[int]]:
        """[from, until, job, type] of the jobs that are ever drawn in a queue, as they came."""
        spans = self.stretch.records[k, "queue"]
        rows = self._rows(spans)[:, np.lexsort((spans.job, spans.begin))]
        longest = [0] * MOST_JOBS_DRAWN  # a heap: until when the most lasting earlier jobs stay
        drawn = []
        for row in rows.T.tolist():
            begin, until, *_ = row
            if until > max(begin, longest[0]):  # otherwise they are all still ahead of it
                heapq.heapreplace(longest, until)
                drawn.append(row)
        return drawn

    def channels(self, k: int) -> list[list[int]]:
        """[from, until, job, type, channel, state, part] of each span at a phase."""
        found = []
        for state in RECORDED:
            if spans := self.stretch.records.get((k, state)):
                states = np.full(len(spans.job), STATES.index(state))
                parts = np.zeros_like(states) if spans.part is None else spans.part
                rows = np.vstack([self._rows(spans), spans.channel, states, parts])
                found += rows[:, rows[0] < rows[1]].T.tolist()
        return sorted(found)

    def visits(self, k: int) -> list[list[int]]:
        """[from, until, job, channel, started] of each visit to a phase that takes any time."""
        visits = self.stretch.records[k, "visits"]
        times = (self.at(ticks) for ticks in (visits.entered, visits.left, visits.started))
        entered, left, started = times
        channels = np.where(started < len(self.ticks), visits.channel, 0)
        rows = np.array([entered, left, visits.job, channels, started])
        return sorted(rows[:, entered < left].T.tolist())

    def _rows(self, spans: Any) -> Integers:
        types = np.zeros_like(spans.job) if spans.type is None else spans.type
        return np.array([self.at(spans.begin), self.at(spans.end), spans.job, types])
