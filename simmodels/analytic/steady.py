"""The steady state of a phase, and the laws of the wait of a job that does wait."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from simmodels.analytic.phases import PlainPhase
from simmodels.arrays import Floats
from simmodels.model.distributions.base import Distribution

NEGLIGIBLE_LOG = 40  # a weight of exp(-40) is below the precision of a float
WaitLaw = Callable[[float], float]  # the chance of waiting longer than a given time


@dataclass(frozen=True)
class SteadyState:
    """Long-run averages of one phase. Rates are in jobs per unit of time."""

    phase: PlainPhase
    throughput: float
    loss_rate: float = 0.0
    abandon_rate: float = 0.0
    no_wait_share: float = 1.0
    queue_mean: float = 0.0
    blocked_mean: float = 0.0
    started_wait_mean: float | None = None  # if some jobs in the queue never start
    delayed_wait: WaitLaw | None = None  # of the jobs that wait and start, if it has a closed form
    delayed_square: float | None = None  # the mean square of their wait, if it is known
    batch_size: int = 1
    crew_wait: float = 0.0  # the mean time from a failure to the start of its repair

    @property
    def in_service_mean(self) -> float:
        """The mean number of jobs that are being worked on."""
        return self.throughput * self.phase.service.expected

    @property
    def busy_mean(self) -> float:
        """The mean number of channels at work."""
        return self.in_service_mean / self.batch_size

    @property
    def failure_rate(self) -> float:
        """The failures of all channels in a unit of time."""
        breakdowns = self.phase.breakdowns
        return self.busy_mean / breakdowns.uptime.expected if breakdowns else 0.0

    @property
    def awaiting_crew_mean(self) -> float:
        """The mean number of channels that have failed and wait for a crew."""
        return self.failure_rate * self.crew_wait

    @property
    def down_mean(self) -> float:
        """The mean number of channels that are under repair or wait for it."""
        return self.busy_mean * self.phase.down_per_busy + self.awaiting_crew_mean

    @property
    def held_mean(self) -> float:
        """The mean number of jobs that have a channel."""
        return self.in_service_mean + self.blocked_mean + self.down_mean

    @property
    def wait_flow(self) -> float:
        """The mean number of jobs in the queue that will start."""
        wait = self.started_wait_mean
        return self.queue_mean if wait is None else wait * self.throughput

    @property
    def wait_variance(self) -> float | None:
        """The variance of the wait of the jobs that start, if it is known."""
        if self.no_wait_share == 1 and not self.queue_mean:
            return 0.0
        if self.delayed_square is None or not self.throughput:
            return None
        square = (1 - self.no_wait_share) * self.delayed_square
        return max(square - (self.wait_flow / self.throughput) ** 2, 0.0)

    def of_type(self, share: float, service: Distribution | None) -> "SteadyState":
        """One type's part of this state. All types meet the same queue; only service differs."""
        return replace(
            self,
            phase=replace(self.phase, service=service or self.phase.service),
            throughput=self.throughput * share,
            loss_rate=self.loss_rate * share,
            abandon_rate=self.abandon_rate * share,
            queue_mean=self.queue_mean * share,
            blocked_mean=self.blocked_mean * share,
        )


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
