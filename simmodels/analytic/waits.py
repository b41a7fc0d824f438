"""Laws of the wait of a job that does wait."""

import math
from collections.abc import Callable

from simmodels.reading.series import Floats

WaitLaw = Callable[[float], float]  # the chance of waiting longer than a given time


def exponential_wait(rate: float) -> WaitLaw:
    return lambda time: math.exp(-rate * time)


def erlang_mixture_wait(places: Floats, weights: Floats, finish_rate: float) -> WaitLaw:
    """A job that takes the nth place in the queue waits for n exponential finishes."""
    from scipy.special import gammaincc

    chances = weights / weights.sum()
    return lambda time: float(chances @ gammaincc(places, finish_rate * time))


def wait_percentile(law: WaitLaw, delayed_share: float, rank: int) -> float:
    """Over all jobs, of which only `delayed_share` wait."""
    from scipy.optimize import brentq

    beyond = 1 - rank / 100
    if delayed_share <= beyond + 1e-12:
        return 0.0
    # The search is over the logarithm, so that it is as precise in any unit of time.
    log_time = brentq(lambda x: delayed_share * law(math.exp(x)) - beyond, -200, 200, xtol=1e-14)
    return math.exp(log_time)
