"""The metrics that follow from the steady states of the phases, and from how jobs end."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from simmodels.analytic.phases import mix
from simmodels.analytic.steady import SteadyState, wait_percentile
from simmodels.arrays import Floats
from simmodels.measure.metrics.metric import PERCENTILES
from simmodels.measure.states import RECORDED
from simmodels.model.line.references import EXIT, LOST, SCRAP
from simmodels.model.routing.network import Network
from simmodels.model.routing.stages import Chain, Stage

Values = dict[str, float]


@dataclass(frozen=True)
class Exact:
    """Steady-state values under the names that a simulation uses.

    `metrics` has those that do not depend on the window. `flows` has, for those that grow with
    the window, their amount per unit of time. What is undefined is left out.
    """

    method: str
    metrics: Values = field(default_factory=dict)
    flows: Values = field(default_factory=dict)

    def add(self, owner: str, metrics: Values, flows: Values) -> None:
        """Adds the values of a phase or a type, or of the whole line if `owner` is empty."""
        prefix = f"{owner}." if owner else ""
        self.metrics.update({prefix + name: float(value) for name, value in metrics.items()})
        self.flows.update({prefix + name: float(value) for name, value in flows.items()})


def measure(method: str, net: Network, states: Sequence[SteadyState], shares: Floats) -> Exact:
    """Works out every metric. `shares[t, k]` is the share of type t among the jobs of phase k."""
    exact = Exact(method, flows={"duration": 1.0})
    waits = [_wait_metrics(state) for state in states]
    by_type = [
        follow_type(net, index, states, type_shares)
        for index, type_shares in enumerate(shares.tolist())
    ]
    for k, (state, wait) in enumerate(zip(states, waits, strict=True)):
        exact.add(state.phase.name, *_job_values(state, wait, k, by_type))
        exact.add(state.phase.name, *_channel_values(state))
        exact.add(state.phase.name, {}, _breakdown_flows(state))
    for source, ends in zip(net.model.arrivals, by_type, strict=True):
        if source.type:
            exact.add(source.type, *_line_values(net, ends.parts, [ends]))
            for k, (state, wait) in enumerate(zip(ends.parts, waits, strict=True)):
                exact.add(f"{state.phase.name}.{source.type}", *_job_values(state, wait, k, [ends]))
    exact.add("", *_line_values(net, states, by_type))
    return exact


def _ratios(**pairs: tuple[float, float]) -> Values:
    return {name: part / whole for name, (part, whole) in pairs.items() if whole}


@dataclass
class Ends:
    """The rates at which routes end a type's jobs, and its part of each phase's steady state."""

    served: float = 0.0
    lost: float = 0.0
    scrapped: float = 0.0
    turned_away: dict[int | None, float] = field(default_factory=lambda: defaultdict(float))
    parts: list[SteadyState] = field(default_factory=list)
    passing: list[SteadyState] = field(default_factory=list)  # the visits that end with no scrap
    of_served: list[SteadyState] = field(default_factory=list)  # those of jobs that will be served


def _line_values(
    net: Network, states: Sequence[SteadyState], by_type: Sequence[Ends]
) -> tuple[Values, Values]:
    served = sum(ends.served for ends in by_type)
    scrapped = sum(ends.scrapped for ends in by_type)
    lost = sum(state.loss_rate for state in states) + sum(ends.lost for ends in by_type)
    abandoned = sum(state.abandon_rate for state in states)
    arrived = served + lost + abandoned + scrapped
    of_served = [state for ends in by_type for state in ends.of_served] if served else []
    waiting = sum(state.wait_flow for state in of_served)
    stay = waiting + sum(state.held_mean for state in of_served)
    metrics = _ratios(
        loss_share=(lost, arrived),
        abandon_share=(abandoned, arrived),
        time_in_system_mean=(stay, served),
        wait_mean=(waiting, served),
    )
    visits_once = not net.fed and all(starts == {0} for starts in net.starts)
    if len(states) == 1 and visits_once and served and math.isclose(served, states[0].throughput):
        metrics |= _spread_of_one_visit(states[0])
    inside = sum(state.queue_mean + state.held_mean for state in states)
    counts = {"arrived": arrived, "lost": lost, "abandoned": abandoned, "served": served}
    if net.sends_to(SCRAP):
        metrics |= _ratios(yield_share=(served, served + scrapped))
        counts["scrapped"] = scrapped
    return (
        metrics | {"throughput": served, "in_system_mean": inside},
        counts | {"time_in_system_total": stay},
    )


def _spread_of_one_visit(state: SteadyState) -> Values:
    """A job's wait and its own service are independent, so their variances add up."""
    if state.wait_variance is None or state.phase.breakdowns:
        return {}
    return {"time_in_system_sd": math.sqrt(state.wait_variance + state.phase.service.moments()[1])}


def _job_values(
    state: SteadyState, wait: Values, k: int, by_type: Sequence[Ends]
) -> tuple[Values, Values]:
    turned_away = sum(ends.turned_away.get(k, 0) for ends in by_type)
    state = replace(state, loss_rate=state.loss_rate + turned_away)
    passing = [ends.passing[k] for ends in by_type]
    left = sum(part.throughput for part in passing)
    scrapped = sum(ends.parts[k].throughput - ends.passing[k].throughput for ends in by_type)
    entered = state.throughput + state.abandon_rate
    metrics = _ratios(
        loss_share=(state.loss_rate, entered + state.loss_rate),
        abandon_share=(state.abandon_rate, entered),
        wait_mean=(state.wait_flow, state.throughput),
        time_mean=(sum(part.wait_flow + part.held_mean for part in passing), left),
    )
    if state.throughput:
        metrics |= wait | {"service_mean": state.phase.service.expected}
        if (variance := state.wait_variance) is not None:
            metrics["wait_sd"] = math.sqrt(variance)
    if "on_time_share" in metrics:  # so far it is of the jobs that start
        metrics["on_time_share"] *= state.throughput / (entered + state.loss_rate)
    return metrics | {"queue_mean": state.queue_mean, "busy_mean": state.busy_mean}, {
        "entered": entered,
        "started": state.throughput,
        "left": left,
        **({"scrapped": scrapped} if scrapped else {}),
        "lost": state.loss_rate,
        "abandoned": state.abandon_rate,
        "no_wait": state.throughput * state.no_wait_share,
        "wait_total": state.wait_flow,
        "queue_time": state.queue_mean,
        "service_total": state.in_service_mean,
        "busy_time": state.busy_mean,
        "blocked_time": state.blocked_mean,
    }


def _wait_metrics(state: SteadyState) -> Values:
    law = state.delayed_wait
    delayed = 1 - state.no_wait_share
    metrics = {"no_wait_share": state.no_wait_share}
    if delayed and law is None:
        return metrics
    for rank in PERCENTILES:
        metrics[f"wait_p{rank}"] = wait_percentile(law, delayed, rank) if law else 0.0
    if (target := state.phase.wait_target) is not None:
        metrics["on_time_share"] = 1 - delayed * law(target) if law else 1.0
    return metrics


def _breakdown_flows(state: SteadyState) -> Values:
    if not state.phase.breakdowns:
        return {}
    return {"failures": state.failure_rate, "repair_wait_time": state.awaiting_crew_mean}


def _channel_values(state: SteadyState) -> tuple[Values, Values]:
    channels = state.phase.channels
    means = {each.name: 0.0 for each in RECORDED}
    means |= {"busy": state.busy_mean, "blocked": state.blocked_mean, "down": state.down_mean}
    if state.phase.is_delay:
        return {}, {f"{name}_time": mean for name, mean in means.items()}
    starved = channels - state.held_mean / state.batch_size
    # Where no channel starves, the difference is only rounding.
    means["starved"] = starved if starved >= 1e-14 * channels else 0.0
    times = means | {
        "channel": channels,
        "idle": means["starved"] + means["blocked"] + means["down"],
    }
    return (
        {f"{name}_share": mean / channels for name, mean in means.items()},
        {f"{name}_time": mean for name, mean in times.items()},
    )


def follow_type(
    net: Network, index: int, states: Sequence[SteadyState], shares: Sequence[float]
) -> Ends:
    """`shares` has the type's share of the jobs of each phase.

    A job's way is chosen by chance alone, so its wait at a phase says nothing about how it ends.
    """
    chain = net.chains[index]
    visits = chain.visits
    total = [0.0] * len(states)
    for stage, count in visits.items():
        total[stage.phase] += count
    weights = {s: shares[s.phase] * count / total[s.phase] for s, count in visits.items() if count}
    rates = {stage: weight * states[stage.phase].throughput for stage, weight in weights.items()}
    source = net.model.arrivals[index]
    if source.is_open:
        rates[chain.start] = source.mean_rate
    ends = Ends()
    for stage, rate in rates.items():
        onward = chain.shares[stage]
        ends.served += rate * onward.get(EXIT, 0)
        ends.scrapped += rate * onward.get(SCRAP, 0)
        if lost := rate * onward.get(LOST, 0):
            ends.lost += lost
            ends.turned_away[net.ways.wanted(stage, net.ways.route(stage))] += lost
    chances = _chances_of_service(chain)
    passing = {s: weight * (1 - chain.shares[s].get(SCRAP, 0)) for s, weight in weights.items()}
    ends.parts = _parts(net, states, weights)
    ends.passing = _parts(net, states, passing)
    ends.of_served = _parts(net, states, {s: weight * chances[s] for s, weight in weights.items()})
    return ends


def _chances_of_service(chain: Chain) -> dict[Stage, float]:
    """For a job that has finished each stage, the chance that no route loses or scraps it."""
    numbers = {stage: number for number, stage in enumerate(chain.moves)}
    dropped = [sum(chain.shares[stage].get(end, 0) for end in (LOST, SCRAP)) for stage in numbers]
    if not any(dropped):
        return dict.fromkeys(numbers, 1.0)
    stay = np.eye(len(numbers))
    for stage, shares in chain.shares.items():
        for target, share in shares.items():
            if isinstance(target, Stage):
                stay[numbers[stage], numbers[target]] -= share
    served = [chain.shares[stage].get(EXIT, 0) for stage in numbers]
    return dict(zip(numbers, np.linalg.solve(stay, served).tolist(), strict=True))


def _parts(
    net: Network, states: Sequence[SteadyState], weights: dict[Stage, float]
) -> list[SteadyState]:
    """For each phase, the part of its state that these shares of its jobs make up."""
    by_phase: list[dict[Stage, float]] = [{} for _ in states]
    for stage, weight in weights.items():
        if weight > 0:
            by_phase[stage.phase][stage] = weight
    found = []
    for state, phase, phase_visits in zip(states, net.model.phases, by_phase, strict=True):
        share = sum(phase_visits.values())
        laws = [
            (phase.service_of(net.ways.treatment(s)), w / share) for s, w in phase_visits.items()
        ]
        known = [(law, part) for law, part in laws if law]
        found.append(state.of_type(share, mix(known) if known else None))
    return found
