"""Picks the exact method that fits a model, or says why none does."""

import numpy as np

from simmodels.analytic.closed import solve_closed
from simmodels.analytic.coverage import check_coverage
from simmodels.analytic.jackson import solve_jackson
from simmodels.analytic.laws import is_exponential
from simmodels.analytic.line import solve_line
from simmodels.analytic.measures import Exact, measure
from simmodels.analytic.phases import plain_phase
from simmodels.analytic.single import Stream
from simmodels.arrays import Floats
from simmodels.errors import NoAnswer
from simmodels.model.flow.network import Network, network
from simmodels.model.model import Model


def solve(model: Model) -> Exact:
    """The steady state of the model. Raises `NoAnswer` if no exact method covers it."""
    check_coverage(model)
    net = network(model)
    order = _line_order(net)
    if order is None and any(source.saturated for source in model.arrivals):
        raise NoAnswer("no exact method covers saturated arrivals with routing or other types")
    rates = _offered_rates(net)
    shares = rates / rates.sum(axis=0)
    phases = [plain_phase(model, k, own) for k, own in enumerate(shares.T.tolist())]
    if population := model.arrivals[0].population:
        method, states = solve_closed(net, phases, population)
    elif order is None:
        method, states = solve_jackson(net, phases, rates.sum(axis=0).tolist(), _stream(model))
    else:
        method, states = solve_line([phases[k] for k in order], _stream(model))
        states = [states[place] for place in np.argsort(order)]
    return measure(method, net, states, shares)


def _line_order(net: Network) -> list[int] | None:
    """The phases in the order in which every job passes them, if there is just one."""
    order: list[int] = []
    ahead = set(net.entries)
    while len(ahead) == 1 and len(order) <= net.exit:
        if (k := ahead.pop()) == net.exit:
            return order
        order.append(k)
        ahead = {target for routes in net.shares for target in routes[k]}
    return None


def _offered_rates(net: Network) -> Floats:
    """The rate of each type into each phase. A source that is not open is alone, so 1 will do."""
    sources = net.model.arrivals
    if not sources[0].is_open:
        return np.ones((1, net.exit))
    reached = [[k in own for k in range(net.exit)] for own in net.reached]
    return np.where(reached, net.visits, 0) * [[source.mean_rate] for source in sources]


def _stream(model: Model) -> Stream:
    sources = model.arrivals
    is_poisson = all(source.saturated or is_exponential(source.gaps) for source in sources)
    why_not = None if is_poisson else "the intervals between arrivals are not exponential"
    return Stream(sum(source.mean_rate for source in sources), model.time_unit, why_not)
