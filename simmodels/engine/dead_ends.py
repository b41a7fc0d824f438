"""Says what keeps a run with no duration from ending, while events still go on in it."""

from collections.abc import Iterator, Sequence

from simmodels.engine.formulas.gates import Gatekeeper
from simmodels.engine.standstill import Standstill
from simmodels.engine.waits import Opening, Room
from simmodels.errors import listing, quote
from simmodels.model.flow.network import network
from simmodels.model.flow.stages import OUTSIDE
from simmodels.model.line.references import EXIT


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
    closed = (own.gate for own in gatekeepers if not own.is_open and own.swung <= long_ago)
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
