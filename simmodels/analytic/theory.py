"""Picks the exact method that fits a model, or says why none does."""

import numpy as np

from simmodels.analytic.batches import solve_batches
from simmodels.analytic.closed import solve_closed
from simmodels.analytic.coverage import check_coverage
from simmodels.analytic.fork import solve_fork
from simmodels.analytic.interference import solve_interference
from simmodels.analytic.jackson import solve_jackson
from simmodels.analytic.line import solve_line
from simmodels.analytic.measures import Exact, measure
from simmodels.analytic.phases import plain_phase
from simmodels.analytic.single import offered_rates, stream_of, type_shares
from simmodels.errors import NoAnswer
from simmodels.model.model import Model
from simmodels.model.routing.network import Network, network


def solve(model: Model) -> Exact:
    """The steady state of the model. Raises `NoAnswer` if no exact method covers it."""
    net = network(model)
    if any(phase.batch for phase in model.phases):
        return solve_batches(net)
    if any("next.all" in phase.features for phase in model.phases):
        return solve_fork(net)
    if any(phase.causes and model.is_saturated(k) for k, phase in enumerate(model.phases)):
        return solve_interference(net)
    return _solve_plain(net)


def _solve_plain(net: Network) -> Exact:
    """Solves lines, networks and loops in which a job needs only a channel of its own."""
    model = net.model
    is_open = all(source.is_open for source in model.arrivals)
    check_coverage(
        model, also=("types.route", *(("next.ends", "arrivals.choice") if is_open else ()))
    )
    if model.has_stages and model.arrivals[0].population:
        raise NoAnswer("no exact method covers a closed loop whose type has a 'route:'")
    order = _line_order(net)
    if order is None and any(source.saturated for source in model.arrivals):
        raise NoAnswer("no exact method covers saturated arrivals with routing or other types")
    shares = type_shares(net)
    phases = [plain_phase(model, k, by_type) for k, by_type in enumerate(shares.T.tolist())]
    if population := model.arrivals[0].population:
        method, states = solve_closed(net, phases, population)
    elif order is None:
        rates = offered_rates(net).sum(axis=0).tolist()
        method, states = solve_jackson(net, phases, rates, stream_of(model))
    else:
        method, states = solve_line([phases[k] for k in order], stream_of(model))
        states = [states[place] for place in np.argsort(order)]
    return measure(method, net, states, shares)


def _line_order(net: Network) -> list[int] | None:
    """The phases in the order in which every job passes them, if there is just one."""
    order: list[int] = []
    ahead = set().union(*net.starts)
    while len(ahead) == 1 and len(order) <= net.exit:
        if (k := ahead.pop()) == net.exit:
            return order
        order.append(k)
        ahead = {target for routes in net.shares for target in routes[k]}
    return None
