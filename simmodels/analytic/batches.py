"""One exponential channel that serves Poisson arrivals in batches of a fixed size."""

import math

from simmodels.analytic.coverage import check_coverage, not_covered
from simmodels.analytic.measures import Exact, measure
from simmodels.analytic.phases import PlainPhase, plain_phase
from simmodels.analytic.single import Inflow, overload, stream_of, type_shares, why_not_memoryless
from simmodels.analytic.steady import SteadyState
from simmodels.errors import NoAnswer, quote
from simmodels.model.fields import UNLIMITED
from simmodels.model.line.groups import Batch
from simmodels.model.routing.network import Network


def solve_batches(net: Network) -> Exact:
    """Solves a model that has a phase with `batch`, or raises NoAnswer."""
    model = net.model
    check_coverage(model, also=("batch",))
    name, batch = next((phase.name, phase.batch) for phase in model.phases if phase.batch)
    if feature := _beyond_fixed_batches(net, batch):
        raise not_covered(feature, f"phase {quote(name)}")
    shares = type_shares(net)
    phase = plain_phase(model, 0, shares[:, 0].tolist())
    stream = stream_of(model)
    if reason := stream.why_not_poisson or why_not_memoryless(phase):
        raise NoAnswer(f"no formula covers the batches of {phase.label}, because {reason}")
    state = _steady_state(phase, stream, batch.size)
    exact = measure(f"M/M/1 with batches of {batch.size:,}", net, [state], shares)
    exact.add(name, {"batch_mean": batch.size}, {"batches": stream.rate / batch.size})
    return exact


def _beyond_fixed_batches(net: Network, batch: Batch) -> str | None:
    model = net.model
    if len(model.phases) > 1 or net.fed:
        return "batches beside other phases or rework"
    if not all(source.is_open for source in model.arrivals):
        return "batches with saturated arrivals or in a closed loop"
    if model.phases[0].channels > 1:
        return "batches on several channels"
    if model.phases[0].queue < UNLIMITED:
        return "batches with a finite queue"
    if batch.fewest < batch.size:
        return "batches that may start before they are full"
    if len(model.phases[0].services()) > 1:
        return "batches whose types have times of their own"
    if batch.same_type and len(model.types) > 1:
        return "batches of one type each ('same_type:')"
    return "batches that go on as one job ('combine:')" if batch.combine else None


def _steady_state(phase: PlainPhase, stream: Inflow, size: int) -> SteadyState:
    """Full batches form at Erlang intervals, and then wait as the jobs of a G/M/1 queue do."""
    from scipy.optimize import brentq

    service = phase.service.expected
    offered = stream.rate * service
    if offered >= size * (1 - 1e-12):
        raise overload(phase, stream, size / service)

    def log_delayed(free: float) -> float:
        return -size * math.log1p(free / offered)

    # The chance that a full batch finds the channel free solves free = 1 - delayed(free).
    free = brentq(lambda x: -math.expm1(log_delayed(x)) / x - 1, 1e-30, 1, xtol=1e-30)
    wait_for_channel = service * math.exp(log_delayed(free)) / free
    wait_for_others = (size - 1) / (2 * stream.rate)
    return SteadyState(
        phase,
        stream.rate,
        no_wait_share=free / size,  # only the last job of a batch can start at once
        queue_mean=stream.rate * (wait_for_others + wait_for_channel),
        batch_size=size,
    )
