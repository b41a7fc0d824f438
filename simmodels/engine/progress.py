"""Stops a run that ends by its jobs if it has long come no nearer to that end, and says why."""

import math
from collections.abc import Iterator, Sequence

from simmodels.engine.formulas.gates import Gatekeeper
from simmodels.engine.replication import Replication
from simmodels.engine.standstill import Standstill
from simmodels.engine.waits import Opening, Room
from simmodels.errors import listing, quote
from simmodels.model.line.references import EXIT
from simmodels.model.routing.network import network
from simmodels.model.routing.stages import OUTSIDE

MOST_FUTILE_EVENTS = 300_000  # that bring neither the clock nor the end of the run any nearer


class Watchdog:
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
                cause = explain(standstill, self.replication.gatekeepers, halfway)
                raise self.plan.never_ends(reason, cause)

    def _can_serve_no_more(self) -> bool:
        standstill = self.replication.standstill
        return bool(self.boundary.still_to_serve) and can_serve_no_more(standstill)

    def _distance(self) -> tuple[float, ...]:
        boundary = self.boundary
        if boundary.still_to_serve:
            return (boundary.still_to_serve,)
        # Users' processes may add jobs for ever, so arrivals count only while the sources last.
        arrivals = -boundary.arrived if boundary.open_sources else 0
        return (boundary.open_sources, arrivals, boundary.awaited_inside)


def can_serve_no_more(standstill: Standstill) -> bool:
    """Whether every phase from which an awaited job can go to the exit has stopped for good."""
    graph = standstill.graph
    net = network(graph.model)
    stages = (pair for index in net.awaited_arrivals for pair in net.chains[index].shares.items())
    last = {stage.phase for stage, targets in stages if EXIT in targets}
    if OUTSIDE in last or any(graph.model.phases[k].when_impatient for k in last):
        return False  # jobs may leave with no work done
    return all(graph.stuck(graph.work_at(graph.phases[k])) is not None for k in last)


def explain(standstill: Standstill, gatekeepers: Sequence[Gatekeeper], long_ago: int) -> str | None:
    """A sentence on what jobs need that has stopped coming, or else on gates that stay closed."""
    if needs := " or ".join(_missing(standstill, gatekeepers)):
        places = [phase.name for phase in standstill.phases if standstill.stranded(phase)]
        who = f"Jobs are stranded at {listing(places[:5])}" if places else "Jobs are held up"
        return f"{who}: they wait for {needs}, which will never come"
    closed = (
        keeper.gate for keeper in gatekeepers if not keeper.is_open and keeper.swung <= long_ago
    )
    conditions = " or ".join(quote(gate.opens.text) for gate in closed)
    return (
        f"Jobs may be stranded: what opens when {conditions} stays closed" if conditions else None
    )


def _missing(standstill: Standstill, gatekeepers: Sequence[Gatekeeper]) -> Iterator[str]:
    graph = standstill.graph
    asked = (amount for claim in standstill.allocator.firsts() for amount in claim.amounts)
    short = {pool for pool, units in asked if pool.free < units}
    for stock in graph.stocks:
        sides = (stock.contents, "takes", "more of"), (stock.room, "gives", "room in")
        for side, verb, words in sides:
            # Jobs that give up may have left no claim at this instant.
            is_used = any(stock.name in phase.pools(verb) for phase in graph.model.phases)
            if (side in short or (is_used and not side.free)) and graph.stuck([side]):
                yield f"{words} the stock {stock.name}"
    for name, resource in graph.model.resources.items():
        if not resource.most_on_shift and any(pool.name == name for pool in short):
            yield f"a unit of {name}"
    for keeper in gatekeepers:
        if not keeper.is_open and graph.stuck([Opening(keeper.gate)]):
            yield f"the opening of the gate {quote(keeper.gate.opens.text)}"
    for phase in standstill.phases:
        if not phase.settings.most_on_shift and standstill.stranded(phase):
            yield f"a channel at {phase.name}"
        batch = phase.settings.batch
        if batch and 0 < len(phase.queue.items) < batch.fewest and graph.stuck([Room(phase)]):
            yield f"the rest of a batch at {phase.name}"
