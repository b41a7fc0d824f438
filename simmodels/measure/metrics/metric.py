"""What a metric is, and shorthands for the usual kinds."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

PERCENTILES = (50, 80, 90, 95, 99)


class Kind(Enum):
    """What a metric measures, which decides its unit and how it may be priced."""

    COUNT = "count"  # of jobs over the window
    TIME = "time"
    LEVEL = "level"  # how many there are at a moment
    SHARE = "share"
    RATE = "rate"
    COST = "cost"
    COST_RATE = "cost rate"


@dataclass(frozen=True)
class Metric:
    """The mean of a tally over replications, its ratio to another, an sd or a percentile."""

    name: str
    kind: Kind
    tally: str
    per: str | None = None
    percentile: int | None = None
    event: str | None = None  # the tally that is 0 in a replication where this never happened
    needs_channels: bool = False  # it is null because they are unlimited
    is_detail: bool = False  # it takes extra work, so it is counted only if it is wanted
    can_be_negative: bool = False
    trials: str | None = None  # the tally of jobs that could have met `event`, if not `per`

    @cached_property
    def is_a_total_cost(self) -> bool:
        """Whether it is the sum of the priced items, as it is or for each job or unit of time."""
        return self.tally == "cost" and self.kind in (Kind.COST, Kind.COST_RATE)

    @cached_property
    def sd_of(self) -> str | None:
        """The time whose standard deviation this is, if it is one."""
        return self.tally.removesuffix("_squares") if self.tally.endswith("_squares") else None

    @cached_property
    def of_channel_time(self) -> bool:
        """Whether it is a share of time, and not of jobs."""
        return bool(self.per and self.per.endswith(("_time", "duration")))

    @cached_property
    def is_tallied(self) -> bool:
        """Costs come from prices instead, and percentiles from histograms."""
        return not self.percentile and self.kind not in (Kind.COST, Kind.COST_RATE)


@dataclass(frozen=True)
class Outline:
    """All that the list of a phase's metrics depends on, so that designs can share one list."""

    name: str
    has_target: bool
    is_delay: bool
    optional: frozenset[str]  # the tallies that it has only because of a key, such as "setups"
    possible: frozenset[str]  # the tallies that chance could raise above 0
    steps: tuple[str | None, ...] = ()  # their names
    visitors: frozenset[str | None] = frozenset()  # the types of job that can come to it
    has_weights: bool = False  # its shares of jobs go by the arrivals that each stands for

    def event(self, tally: str) -> str | None:
        """The tally, if its being 0 may be mere luck; `outlines.py` says which those are.

        A metric that names it as its `event` gets a wider interval when it was seldom seen.
        """
        return tally if tally in self.possible else None


def mean(name: str, kind: Kind, event: str | None = None) -> Metric:
    """The mean over replications of the tally with the same name."""
    return Metric(name, kind, name, event=event)


def statistics(time: str, jobs: str, event: str | None) -> Iterator[Metric]:
    """The mean, sd, maximum, total and percentiles of a time: see `TallySheet.add_times`."""
    yield Metric(f"{time}_mean", Kind.TIME, f"{time}_total", jobs, event=event)
    yield Metric(f"{time}_sd", Kind.TIME, f"{time}_squares", jobs, event=event, is_detail=True)
    yield mean(f"{time}_max", Kind.TIME, event)
    yield mean(f"{time}_total", Kind.TIME, event)
    for rank in PERCENTILES:
        yield Metric(f"{time}_p{rank}", Kind.TIME, time, percentile=rank, event=event)


def overtime(owner: Outline) -> Iterator[Metric]:
    """The time worked after the shift, if a phase or a resource has shifts."""
    if "overtime_time" in owner.optional:
        yield Metric("overtime", Kind.TIME, "overtime_time", event=owner.event("overtime_time"))


def fates(outline: Outline, offered: str, entered: str) -> Iterator[Metric]:
    """The jobs lost and abandoned, and their shares of these two tallies."""
    loss = outline.event("lost")
    abandonment = outline.event("abandoned")
    yield mean("lost", Kind.COUNT, loss)
    yield Metric("loss_share", Kind.SHARE, "lost", offered, event=loss)
    yield mean("abandoned", Kind.COUNT, abandonment)
    yield Metric("abandon_share", Kind.SHARE, "abandoned", entered, event=abandonment)
    for end in ("scrapped", "joined"):
        if end in outline.optional:
            yield mean(end, Kind.COUNT, outline.event(end))
