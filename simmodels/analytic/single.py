"""Picks the formula for a phase that neither blocks nor is blocked, fed by one stream."""

import math
from dataclasses import dataclass

import numpy as np

from simmodels.analytic import formulas
from simmodels.analytic.coverage import not_covered
from simmodels.analytic.formulas import erlang_a
from simmodels.analytic.phases import Mixture, PlainPhase, is_exponential, is_independent
from simmodels.analytic.steady import SteadyState
from simmodels.arrays import Floats
from simmodels.errors import NoAnswer, quote
from simmodels.model.fields import UNLIMITED
from simmodels.model.model import Model
from simmodels.model.routing.network import Network


@dataclass(frozen=True)
class Inflow:
    """The jobs that come to a phase. An infinite rate saturates it."""

    rate: float
    time_unit: str | None
    why_not_poisson: str | None = None


def solve_phase(phase: PlainPhase, stream: Inflow) -> tuple[str, SteadyState]:
    """Returns the name of the formula and the phase's steady state, or raises NoAnswer."""
    rate = stream.rate
    channels = phase.channels
    if phase.breakdowns:
        _check_breakdowns(phase)
    if rate == math.inf:
        check_limits_its_pace(phase)
        return "saturated phase", SteadyState(phase, channels / phase.service.expected)
    if phase.is_delay:
        return f"{'G' if stream.why_not_poisson else 'M'}/G/infinity", SteadyState(phase, rate)
    keeps_all = phase.queue == UNLIMITED and not phase.patience
    if keeps_all and (load := formulas.load_of(phase, rate)) >= 1:
        raise overload(phase, stream, rate / load)
    if stream.why_not_poisson:
        raise NoAnswer(f"no formula covers {phase.label}, because {stream.why_not_poisson}")
    if not is_independent(phase.service):
        raise NoAnswer(f"no formula covers {phase.label}, because its times follow a sequence")
    if phase.queue == 0:
        return f"M/G/{channels}/{channels}", formulas.erlang_loss(phase, rate)
    if is_exponential(phase.service) and not phase.breakdowns:
        return _exponential(phase, rate)
    return _general(phase, rate)


def check_limits_its_pace(phase: PlainPhase) -> None:
    """Raises NoAnswer if a saturated phase would work infinitely fast."""
    if phase.is_delay or not phase.service.expected:
        raise NoAnswer(f"{phase.label} is saturated, and nothing limits how fast it works")


def _exponential(phase: PlainPhase, rate: float) -> tuple[str, SteadyState]:
    is_finite = phase.queue < UNLIMITED
    name = f"M/M/{phase.channels}" + (f"/{phase.channels + phase.queue}" if is_finite else "")
    if not phase.patience:
        return name, (formulas.finite_queue if is_finite else formulas.erlang_delay)(phase, rate)
    if not is_exponential(phase.patience):
        feature = "differs by type" if isinstance(phase.patience, Mixture) else "is not exponential"
        raise not_covered(f"patience that {feature}", phase.label)
    return f"{name}+M (Erlang A)", erlang_a(phase, rate, phase.patience.expected)


def _general(phase: PlainPhase, rate: float) -> tuple[str, SteadyState]:
    if feature := _beyond_one_plain_channel(phase):
        raise NoAnswer(f"{_why_not_exponential(phase)}, and no formula covers that with {feature}")
    state = formulas.pollaczek_khinchine(phase, rate)
    if not math.isfinite(state.queue_mean):
        raise NoAnswer(
            f"the times of {phase.label} have no finite variance, so no finite mean wait"
        )
    return "M/G/1 with breakdowns" if phase.breakdowns else "M/G/1", state


def _beyond_one_plain_channel(phase: PlainPhase) -> str | None:
    if phase.channels > 1:
        return "several channels"
    if phase.queue < UNLIMITED:
        return "a finite queue"
    return "patience" if phase.patience else None


def _check_breakdowns(phase: PlainPhase) -> None:
    assert phase.breakdowns
    if feature := _beyond_one_plain_channel(phase):
        raise not_covered(f"breakdowns with {feature}", phase.label)
    if phase.breakdowns.clock != "busy":
        raise not_covered("breakdowns by calendar time", phase.label)
    if not is_exponential(phase.breakdowns.uptime):
        raise not_covered("breakdowns whose uptime is not exponential", phase.label)
    if not is_independent(phase.breakdowns.repair):
        raise not_covered("breakdowns whose repairs follow a sequence", phase.label)


def why_not_memoryless(phase: PlainPhase) -> str | None:
    """Says why the number of jobs there does not fix how fast they finish; None if it does."""
    if phase.patience:
        return f"{phase.label} has patience"
    if phase.breakdowns:
        return f"{phase.label} has breakdowns"
    return None if is_exponential(phase.service) else _why_not_exponential(phase)


def why_not_reversible(phase: PlainPhase) -> str | None:
    """Says why a phase is neither M/M/c nor M/G/infinity; None if it is one of them.

    Those two pass a Poisson stream on as one, and make networks of product form.
    """
    if not phase.is_delay:
        return why_not_memoryless(phase)
    if is_independent(phase.service):
        return None
    return f"the times of {phase.label} follow a sequence"


def _why_not_exponential(phase: PlainPhase) -> str:
    fault = "differ by type" if isinstance(phase.service, Mixture) else "are not exponential"
    return f"the service times of {phase.label} {fault}"


def overload(phase: PlainPhase, stream: Inflow, capacity: float) -> NoAnswer:
    """The error which says that a phase gets more jobs than it can pass on."""
    return NoAnswer(
        f"{phase.label} is overloaded, so there is no steady state: it gets {stream.rate:.4g} "
        f"jobs per {stream.time_unit or 'unit of time'} and can pass on at most {capacity:.4g}"
    )


def stream_of(model: Model) -> Inflow:
    """All the arrivals together. Poisson streams stay so when merged, or divided by chance."""
    sources = model.arrivals
    is_poisson = all(source.saturated or is_exponential(source.gaps) for source in sources)
    why_not = None if is_poisson else "the intervals between arrivals are not exponential"
    return Inflow(sum(source.mean_rate for source in sources), model.time_unit, why_not)


def offered_rates(net: Network) -> Floats:
    """The rate of each type into each phase. A stream that is not open is alone, so 1 will do."""
    sources = net.model.arrivals
    if not sources[0].is_open:
        mix = sources[0].mix
        return np.outer(mix.shares if mix else [1.0], np.ones(net.exit))
    reached = [[k in reached for k in range(net.exit)] for reached in net.reached]
    return np.where(reached, net.visits, 0) * [[source.mean_rate] for source in sources]


def type_shares(net: Network) -> Floats:
    """At [t, k], the share of type t among the jobs of phase k."""
    rates = offered_rates(net)
    totals = rates.sum(axis=0)
    for phase, total in zip(net.model.phases, totals, strict=True):
        if not total:
            raise NoAnswer(f"no job comes to phase {quote(phase.name)}; remove it, or send it some")
    return rates / totals
