"""The few tallies that a run counts when only some metrics are wanted."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from simmodels.measure.metrics import of_channels, of_visits
from simmodels.measure.metrics.metric import Metric

_DERIVED_FROM = of_visits.DERIVED_FROM | of_channels.DERIVED_FROM
_LONGEST_TIMES = ("wait_max", "time_in_system_max")


class Selection(NamedTuple):
    """What to measure. A tally that is not kept is missing from the results, and never 0."""

    metrics: tuple[str, ...]
    rows: dict[str, int]  # the tallies to keep, as `Tallies.names`
    counted: frozenset[str]  # those, what they are derived from, and the times with percentiles
    owners: frozenset[str]  # all that comes before any dot in those names, such as a phase

    @classmethod
    def of(cls, metrics: Iterable[Metric], tallies: Iterable[str]) -> "Selection":
        """All that these metrics rest on, and these tallies too."""
        metrics = list(metrics)
        kept = {name for metric in metrics for name in _tallies_of(metric)}.union(tallies)
        times = {metric.tally for metric in metrics if metric.percentile}
        rows = {name: row for row, name in enumerate(sorted(kept))}
        counted = frozenset(_with_sources(kept) | times)
        owners = frozenset(n[:i] for n in counted for i, sign in enumerate(n) if sign == ".")
        return cls(tuple(metric.name for metric in metrics), rows, counted, owners)


def _tallies_of(metric: Metric) -> Iterator[str]:
    """The tallies that a metric's value and interval are worked out from. A cost has none."""
    if metric.percentile:
        yield from (f"{metric.tally}_max", f"{metric.tally}_total")
    if metric.name.endswith(_LONGEST_TIMES):
        yield f"{metric.tally.removesuffix('_max')}_total"
    if metric.sd_of:
        yield f"{metric.sd_of}_total"
    if metric.is_tallied:
        yield metric.tally
    yield from filter(None, (metric.per, metric.event))


def _with_sources(tallies: Iterable[str]) -> set[str]:
    """These tallies, and those from which they are derived."""
    found = set()
    for name in tallies:
        owner, dot, ending = name.rpartition(".")
        found.add(name)
        found |= _with_sources(owner + dot + source for source in _DERIVED_FROM.get(ending, ()))
    return found
