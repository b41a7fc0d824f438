"""Solves open networks of product form, where each phase behaves as if it were alone."""

from collections.abc import Sequence
from dataclasses import replace

from simmodels.analytic.coverage import not_covered
from simmodels.analytic.line import check_keeps_jobs
from simmodels.analytic.phases import PlainPhase
from simmodels.analytic.single import Inflow, solve_phase, why_not_reversible
from simmodels.analytic.steady import SteadyState
from simmodels.errors import NoAnswer
from simmodels.model.fields import UNLIMITED
from simmodels.model.routing.network import Network, reach


def solve_jackson(
    net: Network, phases: Sequence[PlainPhase], rates: Sequence[float], stream: Inflow
) -> tuple[str, list[SteadyState]]:
    """Returns the name of the method and each phase's steady state, or raises NoAnswer.

    `rates` are those into each phase, from outside and inside together.
    """
    for k, phase in enumerate(phases):
        if k in net.fed:
            check_keeps_jobs(phase)
        # Only a phase that stands apart may turn jobs away, or `rates` would not hold.
        if (k in net.fed or net.targets[k]) and (phase.patience or phase.queue < UNLIMITED):
            feature = "patience" if phase.patience else "a finite queue"
            raise not_covered(f"{feature} in an open network with routing", phase.label)
    # What leaves a product-form network is Poisson, so the last queue on a route may be any other.
    for k in sorted(_leading_to_a_queue(net, phases)):
        if reason := why_not_reversible(phases[k]):
            raise NoAnswer(
                f"with routing, only a Jackson network has an exact answer, but {reason}"
            )
    pairs = zip(phases, rates, strict=True)
    solved = [solve_phase(phase, replace(stream, rate=rate)) for phase, rate in pairs]
    methods = ", ".join(dict.fromkeys(method for method, _ in solved))
    return f"open Jackson network of {methods}", [state for _, state in solved]


def _leading_to_a_queue(net: Network, phases: Sequence[PlainPhase]) -> set[int]:
    """The phases from which a job can go on, sooner or later, to one where it may wait."""
    feeders: list[list[int]] = [[] for _ in phases]
    for k, targets in enumerate(net.targets):
        for target in targets:
            feeders[target].append(k)
    queued = [k for k, phase in enumerate(phases) if not phase.is_delay]
    nearest = [feeder for k in queued for feeder in feeders[k]]
    return reach(nearest, feeders.__getitem__)
