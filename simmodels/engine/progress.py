"""Stops a run that ends by its jobs, if it has long come no nearer to that end."""

import math

from simmodels.engine import dead_ends
from simmodels.engine.replication import Replication

MOST_FUTILE_EVENTS = 300_000  # that bring neither the clock nor the end of the run any nearer


class Progress:
    """Remembers the nearest that the run has been to its end."""

    def __init__(self, replication: Replication) -> None:
        self.replication = replication
        self.plan = replication.plan
        self.boundary = replication.boundary
        self.nearest: tuple[float, ...] = (self.plan.model.run.jobs or math.inf,)
        self.since = self.plan.warmup
        self.futile_events = 0

    def check(self, events: int) -> None:
        """Raises if these events, like too many before them, were in vain."""
        now = self.boundary.env.ticks
        self.plan.check_clock(now)
        distance = self._distance()
        self.futile_events += events
        if distance < self.nearest or now <= self.plan.warmup:
            self.nearest = distance
            self.since = now
            self.futile_events = 0
        elif self.plan.end is None and (reason := self.plan.stalled(self.since, now)):
            standstill = self.replication.standstill
            if self.futile_events > MOST_FUTILE_EVENTS or self._can_serve_no_more():
                standstill.check_line(is_over=True)
                halfway = (self.since + now) // 2
                cause = dead_ends.explain(standstill, self.replication.gatekeepers, halfway)
                raise self.plan.never_ends(reason, cause)

    def _can_serve_no_more(self) -> bool:
        standstill = self.replication.standstill
        return bool(self.boundary.still_to_serve) and dead_ends.can_serve_no_more(standstill)

    def _distance(self) -> tuple[float, ...]:
        boundary = self.boundary
        if boundary.still_to_serve:
            return (boundary.still_to_serve,)
        # Users' processes may add jobs for ever, so arrivals count only while the sources last.
        arrivals = -boundary.arrived if boundary.open_sources else 0
        return (boundary.open_sources, arrivals, boundary.awaited_inside)
