"""Paired differences between designs that met the same jobs."""

from collections import defaultdict
from collections.abc import Sequence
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
from simmodels.statistics.estimate import Interval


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


def differences(pairs: Sequence[Pair]) -> list[Differences]:
    """The difference of each pair. Those with as many replications are worked out together."""
    alike: dict[tuple[int, float], dict[int, Pair]] = defaultdict(dict)
    for index, pair in enumerate(pairs):
        alike[pair.one.table.shape[1], pair.confidence][index] = pair.in_common()
    found = {}
    for (_, confidence), group in alike.items():
        ones = np.concatenate([pair.one.table for pair in group.values()])
        bases = np.concatenate([pair.base.table for pair in group.values()])
        table = np.empty((len(ones), len(Interval._fields)))
        for rows in stretches(*ones.shape):
            table[rows] = _difference(ones[rows], bases[rows], (1 - confidence) / 2)
        parts = parted(table, [len(pair.one.rows) for pair in group.values()])
        for (index, pair), part in zip(group.items(), parts, strict=True):
            found[index] = Differences(pair.one.rows, part)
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
    own = np.maximum(one[:, [DOWN, UP]].T, ours.margins(risk))
    other = np.maximum(base[:, [UP, DOWN]].T, theirs.margins(risk))
    joined = np.sqrt(np.maximum(own * own + other * other - 2 * correlation * own * other, 0))
    joined[np.isinf(own + other)] = np.inf
    has_reach = one[:, [DOWN, UP]].any(axis=1) | base[:, [DOWN, UP]].any(axis=1)
    down, up = np.maximum([down, up], np.where(has_reach, joined, 0))
    table = np.column_stack([gap.values, gap.values - down, gap.values + up])
    return np.where(np.isinf(table), np.nan, table)
