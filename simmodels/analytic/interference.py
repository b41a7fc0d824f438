"""Machine interference: saturated machines that fail, and may have to wait for a crew."""

import numpy as np

from simmodels.analytic.coverage import beyond_one_resumed_cause, check_coverage, not_covered
from simmodels.analytic.formulas import shares
from simmodels.analytic.measures import Exact, Values, measure
from simmodels.analytic.phases import is_exponential, is_independent, plain_phase
from simmodels.analytic.single import check_limits_its_pace, type_shares
from simmodels.analytic.steady import SteadyState
from simmodels.errors import quote
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.model import Model
from simmodels.model.routing.network import Network


def solve_interference(net: Network) -> Exact:
    """Solves a model that has a saturated phase with breakdowns, or raises NoAnswer."""
    model = net.model
    check_coverage(model, also=("breakdowns.causes",))
    saturated = next(p for k, p in enumerate(model.phases) if p.causes and model.is_saturated(k))
    label = f"phase {quote(saturated.name)}"
    if len(model.phases) > 1 or net.fed:
        raise not_covered("saturated machines with breakdowns beside other phases or rework", label)
    if feature := beyond_one_resumed_cause(saturated):
        raise not_covered(feature, label)
    cause = saturated.causes[0]
    if not is_exponential(cause.uptime):
        raise not_covered("breakdowns whose uptime is not exponential", label)
    machines = int(saturated.channels)
    crews = min(_repairs_at_once(model, cause, label), machines)
    if crews < machines and not is_exponential(cause.repair):
        raise not_covered("repairs that wait for a crew and are not exponential", label)
    if not is_independent(cause.repair):
        raise not_covered("breakdowns whose repairs follow a sequence", label)

    of_types = type_shares(net)
    phase = plain_phase(model, 0, of_types[:, 0].tolist())
    check_limits_its_pace(phase)
    running, waiting = _running_and_waiting(cause, machines, int(crews))
    crew_wait = waiting * cause.uptime.expected / running
    state = SteadyState(phase, running / phase.service.expected, crew_wait=crew_wait)
    method = f"machine interference, M/M/{crews}//{machines}"
    exact = measure(method if crews < machines else "independent machines", net, [state], of_types)
    for name, needed in cause.needs.items():
        exact.add(name, *_crew_values(state, cause, needed, model.resources[name].units))
    return exact


def _repairs_at_once(model: Model, cause: Breakdowns, label: str) -> float:
    if not cause.needs:
        return np.inf
    (name, needed), *others = cause.needs.items()
    if others:
        raise not_covered("repairs that need several resources", label)
    if not needed:
        raise not_covered(f"repairs that need 0 of {name}", label)
    if model.resources[name].can_stop:
        raise not_covered("a crew with shifts or breakdowns of its own", label)
    if any(name in cause.needs for each in model.resources.values() for cause in each.breakdowns):
        raise not_covered("a crew that also repairs a resource", label)
    return model.resources[name].units // needed


def _running_and_waiting(cause: Breakdowns, machines: int, crews: int) -> tuple[float, float]:
    """The mean numbers of machines that run and that wait for a crew, by birth and death."""
    if crews == machines:
        return machines * cause.availability, 0.0
    down = np.arange(machines + 1)
    failing = (machines - down[:-1]) / cause.uptime.expected
    mending = np.minimum(down[1:], crews) / cause.repair.expected
    chances = shares(np.append(0, np.log(failing / mending).cumsum()))
    return float(chances @ (machines - down)), float(chances @ np.maximum(down - crews, 0))


def _crew_values(
    state: SteadyState, cause: Breakdowns, needed: int, units: int
) -> tuple[Values, Values]:
    busy = state.failure_rate * cause.repair.expected * needed
    metrics = {
        "busy_share": busy / units,
        "busy_mean": busy,
        "hold_mean": cause.repair.expected,
        "wait_mean": state.crew_wait,
        "queue_mean": state.awaiting_crew_mean,
    }
    return metrics, {"busy_time": busy, "unit_time": units}
