"""Sets the results of two designs against each other, replication by replication."""

import math
from collections.abc import Iterable

from simmodels.estimates.differences import Differences, Pair
from simmodels.estimates.summary import Summary, needs_extremes
from simmodels.statistics.estimate import Estimate, Interval
from simmodels.studies.results import RunResult

_ROUNDING = 1e-9


def paired(one: RunResult, other: RunResult) -> tuple[Summary, Summary]:
    """The summaries of the replications that both designs have. Neither may have deadlocked."""
    count = min(one.replication_count, other.replication_count)

    def shared(result: RunResult) -> Summary:
        tallies = result.tallies
        assert tallies
        return Summary(result.model, tallies if len(tallies) == count else tallies.first(count))

    return shared(one), shared(other)


def changes(design: RunResult, base: RunResult, only: Iterable[str] = ()) -> Differences:
    """The design less the base, for these metrics or for every one that both have."""
    ours, theirs = paired(design, base)
    names = [name for name in only or design.metrics if name in base.metrics]
    if design.replication_count != base.replication_count:  # a part has no percentiles of its own
        names = [n for n in names if not any(needs_extremes(s.model, n) for s in (ours, theirs))]
    pair = Pair(ours.findings(names), theirs.findings(names), base.model.run.confidence)
    return pair.difference()


def gain(design: RunResult, base: RunResult, metric: str) -> Estimate:
    """How much better the design is, as a share of the base's throughput or time in the line."""
    after, before = (summary.estimate(metric) for summary in paired(design, base))
    return (after - before if metric == "throughput" else before - after) / before


def gain_interval(design: RunResult, base: RunResult, metric: str) -> Interval:
    """A gain with its limits, which one replication of a random line does not have.

    They lean as those of the difference do, and they leave out 0 just when those do.
    """
    share = gain(design, base, metric)
    if math.isnan(share.value):
        return Interval(None)
    after, before = (summary.estimate(metric) for summary in paired(design, base))
    direction = 1 if metric == "throughput" else -1
    # This interval takes the base's own figure as exact.
    plain = changes(design, base, [metric])[metric].scaled(direction / before.value)
    if not (design.model.is_random or base.model.is_random):
        plain = Interval(share.value, share.value, share.value)
    if plain.low is None or plain.high is None:
        return plain
    if max(abs(plain.low), abs(plain.high)) < _ROUNDING:
        return Interval(0.0, 0.0, 0.0)
    plain_error = (after - before).standard_error / before.value
    stretch = share.standard_error / plain_error if plain_error > 0 else 1.0
    low = share.value + (plain.low - share.value) * stretch
    high = share.value + (plain.high - share.value) * stretch
    # Whether there is any gain does not depend on the size of the base (Fieller).
    return Interval(
        share.value,
        low if (low > 0) == (plain.low > 0) else plain.low,
        high if (high < 0) == (plain.high < 0) else plain.high,
    )


def clear_sign(interval: Interval) -> int:
    """1 or -1 if the whole interval lies on that side of 0, and otherwise 0."""
    if interval.low is not None and interval.low > 0:
        return 1
    return -1 if interval.high is not None and interval.high < 0 else 0
