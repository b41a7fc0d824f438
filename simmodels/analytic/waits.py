"""Laws of the wait of a job that does wait."""

import math
from collections.abc import Callable

from simmodels.arrays import Floats

NEGLIGIBLE_LOG = 40  # a weight of exp(-40) is below the precision of a float
WaitLaw = Callable[[float], float]  # the chance of waiting longer than a given time


def exponential_wait(rate: float) -> WaitLaw:
    """The law of a wait that ends at a constant rate."""
    return lambda time: math.exp(-rate * time)


def erlang_mixture_wait(places: Floats, weights: Floats, finish_rate: float) -> WaitLaw | None:
    """The law of a wait for n exponential finishes, where n is a job's place, taken by weight."""
    from scipy.special import gammaincc

    return _mixture(places, weights, lambda n, time: gammaincc(n, finish_rate * time))


def patient_wait(
    places: Floats, weights: Floats, finish_rate: float, patience: float
) -> WaitLaw | None:
    """The law of the wait of a job that starts, in a queue that impatient jobs leave.

    Its stages slow as the queue ahead thins, which gives a beta law.
    """
    from scipy.special import betainc

    shape = finish_rate * patience + 1
    return _mixture(
        places, weights, lambda n, time: 1 - betainc(n, shape, -math.expm1(-time / patience))
    )


def _mixture(
    places: Floats, weights: Floats, longer: Callable[[Floats, float], Floats]
) -> WaitLaw | None:
    if not weights.any():
        return None
    likely = weights > weights.max() * math.exp(-NEGLIGIBLE_LOG)
    places = places[likely]
    chances = weights[likely] / weights.sum()
    return lambda time: float(chances @ longer(places, time))


def wait_percentile(law: WaitLaw, delayed_share: float, rank: int) -> float:
    """A percentile of the wait over all jobs, of which only `delayed_share` wait."""
    from scipy.optimize import brentq

    beyond = 1 - rank / 100
    if delayed_share <= beyond + 1e-12:
        return 0.0
    # The search is over the logarithm, so that it is as precise in any unit of time.
    log_time = brentq(lambda x: delayed_share * law(math.exp(x)) - beyond, -200, 200, xtol=1e-14)
    return math.exp(log_time)
