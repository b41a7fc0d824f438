"""Random times, drawn ahead in blocks from streams that are keyed by name."""

from collections.abc import Sequence

from simmodels.arrays import Integers
from simmodels.model.distributions.base import Distribution, Sampler
from simmodels.model.fields import name_key
from simmodels.model.line.phase import Phase
from simmodels.workload.demand import AtDemand
from simmodels.workload.plan import Plan
from simmodels.workload.streams import Stream, Streams


class Draws:
    """The successive values of one source of chance, a row for each replication."""

    def __init__(self, sample: Sampler, stream: Stream) -> None:
        self.sample = sample
        self.stream = stream

    def take(self, count: int) -> Integers:
        """The next so many values."""
        return self.sample(self.stream, count)


def stream_name(purpose: str, *owners: str | None) -> list[str]:
    """The name of a random stream, in which letter case makes no difference."""
    return [purpose, *(name_key(owner) for owner in owners if owner)]


def channel_stream_name(purpose: str, owner: str, number: int, cause: int = 0) -> list[str]:
    """The name of a stream that belongs to a channel or unit, for one cause of its stops."""
    return stream_name(purpose, owner, str(number), str(cause) if cause else None)


def draws_of(plan: Plan, law: Distribution, replications: Sequence[int], *name: str) -> Draws:
    """The draws of a distribution from the stream with this name."""
    return Draws(plan.sampler(law), Stream(plan.model.run.seed, replications, *name))


def service_draws(plan: Plan, phase: Phase, replications: Sequence[int]) -> Draws | AtDemand:
    """The service times of a phase of a plain line."""
    (law,) = phase.services()
    name = stream_name("service", phase.name)
    draws = draws_of(plan, law, replications, *name)
    demand = plan.model.arrivals[0].list_demand
    if demand.factor == 1:
        return draws
    for_repeats = draws_of(plan, law, replications, *name, "repeat")
    return AtDemand(draws.take, demand, for_repeats.take if law.is_random else None)


def cycle_draws(plan: Plan, phase: Phase, replications: Sequence[int]) -> list[Draws]:
    """The uptimes and the repairs of a phase's one cause of stops, by replication and channel."""
    (cause,) = phase.causes
    numbers = range(1, int(phase.channels) + 1)
    found = []
    for purpose, law in (("uptime", cause.uptime), ("repair", cause.repair)):
        names = [channel_stream_name(purpose, phase.name, number) for number in numbers]
        found.append(Draws(plan.sampler(law), Streams(plan.model.run.seed, replications, names)))
    return found
