"""The numbers behind the charts of one design."""

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.studies.results import RunResult

MOST_QUEUES = 4  # in one chart
_SMOOTH_POINTS = 120
_TAIL_LEFT_OUT = 0.01  # of the jobs that wait


def phases_with_queues(result: RunResult, most: int) -> list[int]:
    """The indices of the phases with the longest queues, in the order of the line."""
    lengths = [result.mean(f"{phase.name}.queue_mean") for phase in result.model.phases]
    longest = sorted(range(len(lengths)), key=lambda k: -lengths[k])[:most]
    return sorted(k for k in longest if lengths[k])


def wait_tail(result: RunResult, phase: int) -> tuple[Floats, Floats] | None:
    """Times, and the share of jobs that waited longer than each."""
    name = f"{result.model.phases[phase].name}.wait"
    if not result.tallies or name not in result.tallies.histograms:
        return None
    histogram = result.tallies.histograms[name]
    counts = histogram.counts.sum(axis=0)
    if not counts.any():
        return None
    times = np.append(0, sum(histogram.edges()) / 2 * result.tallies.tick)
    longer = 1 - np.append(counts[0] * (histogram.buckets[0] == 0), counts.cumsum()) / counts.sum()
    shown = int((longer > _TAIL_LEFT_OUT * longer[0]).sum()) + 1
    return times[:shown], longer[:shown]


def mean_queues_over_time(result: RunResult) -> tuple[Floats, Floats] | None:
    """Instants, and each phase's queue at them, averaged over the first replications."""
    if not result.tallies or not result.tallies.trace:
        return None
    times, counts = result.tallies.trace.common()
    if len(times) < 2:
        return None
    is_noisy = result.mean("arrived") > _SMOOTH_POINTS  # too many jobs to follow each one
    return smoothed(times, counts.mean(axis=0)) if is_noisy else (times, counts.mean(axis=0))


def smoothed(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The times and the values, whose last axis is time, as the means of a few neighbours."""
    firsts = np.arange(0, len(times), max(len(times) // _SMOOTH_POINTS, 1))
    sizes = np.diff(firsts, append=len(times))
    return np.add.reduceat(times, firsts) / sizes, np.add.reduceat(values, firsts, -1) / sizes


def queue_samples(result: RunResult, phase: int) -> Floats:
    """A phase's queue at instants spread over the measured period."""
    trace = result.tallies.trace if result.tallies else None
    if trace is None:
        return np.empty(0)
    first = int(trace.times.searchsorted(float(result.model.run.warmup_time)))
    return np.concatenate([counts[phase, first:] for counts in trace.counts]).astype(float)


def stock_levels(result: RunResult) -> tuple[Floats, dict[str, Integers]] | None:
    """Instants, and each stock's level at them, with a row for each of the first replications."""
    if not result.tallies or not result.tallies.trace:
        return None
    times, counts = result.tallies.trace.common()
    first = len(result.model.phases)
    levels = {name: counts[:, row] for row, name in enumerate(result.model.stocks, first)}
    return (times, levels) if len(times) > 1 else None
