"""The arrivals as the formulas see them: one stream, and each type's share of it."""

import numpy as np

from simmodels.analytic.laws import is_exponential
from simmodels.analytic.single import Stream
from simmodels.arrays import Floats
from simmodels.errors import NoAnswer, quote
from simmodels.model.flow.network import Network
from simmodels.model.model import Model


def stream_of(model: Model) -> Stream:
    """All the arrivals together. Poisson streams stay so when merged, or divided by chance."""
    sources = model.arrivals
    is_poisson = all(source.saturated or is_exponential(source.gaps) for source in sources)
    why_not = None if is_poisson else "the intervals between arrivals are not exponential"
    return Stream(sum(source.mean_rate for source in sources), model.time_unit, why_not)


def offered_rates(net: Network) -> Floats:
    """The rate of each type into each phase. A stream that is not open is alone, so 1 will do."""
    sources = net.model.arrivals
    if not sources[0].is_open:
        mix = sources[0].mix
        return np.outer(mix.shares if mix else [1.0], np.ones(net.exit))
    reached = [[k in own for k in range(net.exit)] for own in net.reached]
    return np.where(reached, net.visits, 0) * [[source.mean_rate] for source in sources]


def type_shares(net: Network) -> Floats:
    """At [t, k], the share of type t among the jobs of phase k."""
    rates = offered_rates(net)
    totals = rates.sum(axis=0)
    for phase, total in zip(net.model.phases, totals, strict=True):
        if not total:
            raise NoAnswer(f"no job comes to phase {quote(phase.name)}; remove it, or send it some")
    return rates / totals
