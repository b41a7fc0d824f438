"""The steady state of a phase, and the metrics that follow from those of a line."""

from collections.abc import Sequence
from dataclasses import dataclass

from simmodels.analytic.waits import WaitLaw, wait_percentile
from simmodels.model.metrics import PERCENTILES
from simmodels.model.phase import Phase


@dataclass(frozen=True)
class SteadyState:
    """Long-run averages of one phase. Rates are in jobs per unit of time."""

    phase: Phase
    throughput: float
    loss_rate: float = 0.0
    no_wait_share: float = 1.0
    queue_mean: float = 0.0
    blocked_mean: float = 0.0
    delayed_wait: WaitLaw | None = None  # of the jobs that wait, if it has a closed form

    @property
    def busy_mean(self) -> float:
        return self.throughput * self.phase.service.expected

    @property
    def present_mean(self) -> float:
        return self.queue_mean + self.busy_mean + self.blocked_mean


@dataclass(frozen=True)
class Exact:
    """Steady-state values under the names that a simulation uses.

    `metrics` has those that do not depend on the window. `flows` has, for those that grow with
    the window, their amount per unit of time.
    """

    method: str
    metrics: dict[str, float]
    flows: dict[str, float]


def measure(method: str, states: Sequence[SteadyState]) -> Exact:
    served = states[-1].throughput
    lost = sum(state.loss_rate for state in states)
    inside = sum(state.present_mean for state in states)
    metrics = {
        "loss_share": lost / (served + lost),
        "throughput": served,
        "time_in_system_mean": inside / served,
        "in_system_mean": inside,
    }
    flows = {
        "arrived": served + lost,
        "lost": lost,
        "served": served,
        "duration": 1.0,
        "time_in_system_total": inside,
    }
    for state in states:
        metrics |= _within(state.phase, _phase_metrics(state))
        flows |= _within(state.phase, _phase_flows(state))
    return Exact(method, _plain(metrics), _plain(flows))


def _within(phase: Phase, values: dict[str, float]) -> dict[str, float]:
    return {f"{phase.name}.{name}": value for name, value in values.items()}


def _plain(values: dict[str, float]) -> dict[str, float]:
    return {name: float(value) for name, value in values.items()}


def _channels_by_state(state: SteadyState) -> dict[str, float]:
    starved = state.phase.channels - state.busy_mean - state.blocked_mean
    # Where no channel starves, the difference is only rounding.
    if starved < 1e-14 * state.phase.channels:
        starved = 0.0
    return {"busy": state.busy_mean, "blocked": state.blocked_mean, "starved": starved}


def _phase_metrics(state: SteadyState) -> dict[str, float]:
    metrics = {
        "wait_mean": state.queue_mean / state.throughput,
        **_wait_law_metrics(state),
        "no_wait_share": state.no_wait_share,
        "service_mean": state.phase.service.expected,
        "queue_mean": state.queue_mean,
        "busy_mean": state.busy_mean,
    }
    if not state.phase.is_delay:
        for name, channels in _channels_by_state(state).items():
            metrics[f"{name}_share"] = channels / state.phase.channels
    return metrics


def _wait_law_metrics(state: SteadyState) -> dict[str, float]:
    law, delayed = state.delayed_wait, 1 - state.no_wait_share
    if delayed and law is None:
        return {}
    metrics = {
        f"wait_p{rank}": wait_percentile(law, delayed, rank) if law else 0.0 for rank in PERCENTILES
    }
    if (target := state.phase.wait_target) is not None:
        metrics["on_time_share"] = 1 - delayed * law(float(target)) if law else 1.0
    return metrics


def _phase_flows(state: SteadyState) -> dict[str, float]:
    flows = {
        **dict.fromkeys(("entered", "started", "left"), state.throughput),
        "no_wait": state.throughput * state.no_wait_share,
        **dict.fromkeys(("wait_total", "queue_time"), state.queue_mean),
        **dict.fromkeys(("service_total", "busy_time"), state.busy_mean),
        "blocked_time": state.blocked_mean,
    }
    if not state.phase.is_delay:
        starved = _channels_by_state(state)["starved"]
        flows["starved_time"] = starved
        flows["idle_time"] = starved + state.blocked_mean
        flows["channel_time"] = state.phase.channels
    return flows
