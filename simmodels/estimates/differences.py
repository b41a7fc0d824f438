"""Sets two designs that met the same jobs against each other, replication by replication.

Pairing cancels the luck that they share, so a difference is far surer than either figure.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.errors import ModelError
from simmodels.estimates.findings import (
    DOWN,
    UP,
    Figures,
    Findings,
    estimates_in,
    parted,
    stretches,
)
from simmodels.estimates.summary import Summary, needs_percentiles
from simmodels.statistics.estimate import Estimate, Interval

_ROUNDING = 1e-9


class MissingMetric(ModelError, KeyError):
    """The model has this metric, but the result does not."""


class Differences(Figures):
    """Paired differences by metric, which say how to get one that is missing."""

    __slots__ = ()

    def __getitem__(self, name: str) -> Interval:
        if name not in self:
            raise MissingMetric(
                f"no difference was worked out for {name}; if both designs have this metric, ask "
                f"for it with metrics=[{name!r}]"
            )
        return super().__getitem__(name)


class Pair(NamedTuple):
    """Two designs' findings from the same replications."""

    one: Findings
    base: Findings
    confidence: float

    def difference(self) -> Differences:
        """The one less the base, for every metric that both have."""
        return differences([self])[0]

    def in_common(self) -> "Pair":
        """The pair, with the same rows on both sides."""
        if list(self.one.rows) == list(self.base.rows):
            return self
        base = self.base.only(list(self.one.rows))
        return Pair(self.one.only(list(base.rows)), base, self.confidence)


def on_shared_replications(one: Summary, base: Summary) -> tuple[Summary, Summary]:
    """The two summaries, cut to the replications that both designs have had."""
    count = min(len(one.tallies), len(base.tallies))
    return one.of_first(count), base.of_first(count)


def pair(one: Summary, base: Summary, names: Iterable[str]) -> Pair:
    """Two designs' findings for these metrics, on the replications that both have had."""
    names = list(names)
    if len(one.tallies) != len(base.tallies):  # a part has no percentiles of its own
        names = [n for n in names if not any(needs_percentiles(s.model, n) for s in (one, base))]
    one, base = on_shared_replications(one, base)
    return Pair(one.findings(names), base.findings(names), base.model.run.confidence)


def gain(design: Summary, base: Summary, metric: str) -> Estimate:
    """How much better a design is, as a share of the base's output, lead time or late jobs."""
    after, before = (summary.estimate(metric) for summary in on_shared_replications(design, base))
    return (after - before if metric in ("throughput", "served") else before - after) / before


def gain_interval(design: Summary, base: Summary, metric: str) -> Interval:
    """A `gain` with its limits, which one replication of a random line does not have.

    They lean as those of the difference do, and they leave out 0 just when those do.
    """
    design, base = on_shared_replications(design, base)
    share = gain(design, base, metric)
    if math.isnan(share.value):
        return Interval(None)
    before = base.estimate(metric)
    direction = 1 if metric == "throughput" else -1
    # This interval takes the base's own figure as exact.
    plain = pair(design, base, [metric]).difference()[metric].scaled(direction / before.value)
    if not (design.model.is_random or base.model.is_random):
        plain = Interval(share.value, share.value, share.value)
    if plain.low is None or plain.high is None:
        return plain
    if max(abs(plain.low), abs(plain.high)) < _ROUNDING:
        return Interval(0.0, 0.0, 0.0)
    plain_error = (design.estimate(metric) - before).standard_error / before.value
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


def differences(pairs: Sequence[Pair]) -> list[Differences]:
    """The difference of each pair. Those with as many replications are worked out together."""
    alike: dict[tuple[int, float], dict[int, Pair]] = defaultdict(dict)
    for index, both in enumerate(pairs):
        alike[both.one.table.shape[1], both.confidence][index] = both.in_common()
    found = {}
    for (_, confidence), group in alike.items():
        ones = np.concatenate([both.one.table for both in group.values()])
        bases = np.concatenate([both.base.table for both in group.values()])
        table = np.empty((len(ones), len(Interval._fields)))
        for rows in stretches(*ones.shape):
            table[rows] = _difference(ones[rows], bases[rows], (1 - confidence) / 2)
        parts = parted(table, [len(both.one.rows) for both in group.values()])
        for (index, both), part in zip(group.items(), parts, strict=True):
            found[index] = Differences(both.one.rows, part)
    return [found[index] for index in range(len(pairs))]


@np.errstate(all="ignore")
def _difference(one: Floats, base: Floats, risk: float) -> Floats:
    """The mean and the limits of each row's paired difference.

    Percentiles and rare events are also combined limit by limit (Zou and Donner's MOVER).
    """
    ours = estimates_in(one)
    theirs = estimates_in(base)
    gap = ours - theirs
    down, up = gap.reaches(risk)
    squares = ours.standard_errors**2 + theirs.standard_errors**2
    product = ours.standard_errors * theirs.standard_errors
    correlation = np.where(product > 0, (squares - gap.standard_errors**2) / 2 / product, 0)
    our_reach = np.maximum(one[:, [DOWN, UP]].T, ours.margins(risk))
    other = np.maximum(base[:, [UP, DOWN]].T, theirs.margins(risk))
    joined = np.sqrt(
        np.maximum(our_reach * our_reach + other * other - 2 * correlation * our_reach * other, 0)
    )
    joined[np.isinf(our_reach + other)] = np.inf
    has_reach = one[:, [DOWN, UP]].any(axis=1) | base[:, [DOWN, UP]].any(axis=1)
    down, up = np.maximum([down, up], np.where(has_reach, joined, 0))
    table = np.column_stack([gap.values, gap.values - down, gap.values + up])
    return np.where(np.isinf(table), np.nan, table)
