"""The times for which a machine ran, from a list of its stops."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from simmodels.data.notes import Notes
from simmodels.data.observations import Observations
from simmodels.data.series import Series

_OFTEN = 0.1  # of the stops


def uptimes_between(stops: Observations, gaps: Observations, unit: str | None) -> Series:
    """From the end of each stop to the start of the next, unless the place closed between them.

    `stops` has their lengths, and `gaps` the times from one start to the next.
    """
    lengths = dict(zip(stops.lines.tolist(), stops.in_unit(unit).floats(), strict=True))
    earlier = dict(zip(gaps.rows[1:].tolist(), gaps.rows.tolist(), strict=False))
    running = []
    for line, gap in zip(gaps.lines.tolist(), gaps.in_unit(unit).floats(), strict=True):
        running.append(gap - lengths.get(earlier[line], np.nan))
        if line in lengths:  # a stop within another ends no earlier than that one
            lengths[line] = max(lengths[line], -running[-1])
    uptimes = np.round(running, 9)
    notes = Notes(stops.times.file or Path("frame"))
    reason = "it begins before the last stop ended; if they are of several machines, use 'by'"
    notes.add("found no uptime before", gaps.lines[uptimes < 0], reason)
    if len(gaps.lines) < (1 - _OFTEN) * (len(gaps.rows) - 1):
        notes.say("many uptimes span closed hours and are left out, so the true mean is longer")
    usable = uptimes[uptimes >= 0]
    times = Series.rounded(usable) if len(usable) else replace(stops.times, steps=np.empty(0, int))
    return replace(times, notes=gaps.times.notes + notes.sentences)
