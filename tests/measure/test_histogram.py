"""The histogram's buckets, checked against the edges that it gives for them."""

import numpy as np

from simmodels.measure.histogram import GROUPS, HistogramBuilder


def test_each_time_is_counted_between_its_edges_and_in_its_group_as_the_times_grow():
    replications = range(18, 23)  # groups 18, 19, 0, 1 and 2
    builder = HistogramBuilder(replications)
    dice = np.random.default_rng(1)
    added = [[] for _ in replications]
    for limit in (2, 300, 10**9, 50, 2**52):
        times = dice.integers(limit, size=200)
        rows = dice.integers(len(replications), size=200)
        builder.add(times, rows, int(times.max()))
        for row, time in zip(rows, times, strict=True):
            added[row].append(time)
    histogram = builder.build()
    low, high = histogram.edges()
    assert (high <= 1.01 * low).all()
    assert histogram.counts.sum() == 1000
    for number, own in zip(replications, added, strict=True):
        times = np.array(own)[:, None]
        is_inside = np.where(high == 0, times == 0, (low <= times) & (times < high))
        assert histogram.counts[number % GROUPS].tolist() == is_inside.sum(axis=0).tolist()
