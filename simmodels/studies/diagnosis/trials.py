"""Variants of a line that are run on the same jobs, and what each gains over the line as it is."""

import math

from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.flow import means
from simmodels.model.flow.network import network
from simmodels.model.flow.size import expected_size
from simmodels.model.model import Model
from simmodels.statistics.estimate import Estimate, Interval
from simmodels.studies.diagnosis.cycles import round_length, slowest_cycle
from simmodels.studies.estimates.summary import Summary
from simmodels.studies.running import effort
from simmodels.studies.running.replicate import Request, replicate

_RISK = 0.01  # of taking luck for a difference, in one comparison
_NOTABLE_LOSS = 0.001  # with fewer jobs lost, there is no throughput to gain
_FEWEST_REPLICATIONS = 5
_SHORTEST_RUN = 500  # jobs


class Trial:
    """One variant of the line, and its replications so far."""

    def __init__(self, model: Model, engine: str) -> None:
        self.model = model
        self.engine = engine
        self.tallies: list[Tallies] = []

    def estimate(self, metric: str, count: int) -> Estimate | None:
        """The metric over the first `count` replications; None if one of them deadlocks."""
        if missing := range(sum(map(len, self.tallies)), count):
            request = Request(self.model, missing, self.engine, extremes=False, by_type=False)
            self.tallies.append(replicate(request))
        joined = Tallies.join(self.tallies)
        return (
            None if joined.deadlock else Summary(self.model, joined.first(count)).estimate(metric)
        )


def base_trial(model: Model, engine: str, run_model: Model, run: Tallies) -> Trial:
    """The line as it is. If the run had the same window and jobs, they are not simulated again."""
    base = Trial(model, engine)
    if model is run_model and run.first_replication == 0:
        base.tallies.append(run.first(len(run)))
    return base


def fewest_replications(model: Model) -> int:
    """How many replications a comparison needs."""
    return _FEWEST_REPLICATIONS if model.is_random else 1


def prepare(model: Model, tallies: Tallies, is_overloaded: bool, work: float) -> tuple[Model, str]:
    """The model to try changes on, with about this much work a run, and the metric of a gain."""
    model = _shortened(model, tallies, work)
    metric = gain_metric(model, tallies, is_overloaded)
    if metric == "throughput" and not model.is_random:
        model = _lengthened(model)
    return model, metric


def gain_metric(model: Model, tallies: Tallies, is_overloaded: bool) -> str:
    """The metric of a gain: throughput if it can rise, or else the time in the line."""
    dropped = (tallies["lost"] + tallies["abandoned"]).sum()
    loses_jobs = dropped > _NOTABLE_LOSS * tallies["arrived"].sum()
    counted = network(model).awaited_arrivals
    paces_itself = any(not model.arrivals[index].is_open for index in counted)
    return "throughput" if paces_itself or is_overloaded or loses_jobs else "time_in_system_mean"


def _shortened(model: Model, tallies: Tallies, work: float) -> Model:
    """The model with a shorter window, if it is steady and a replication has more work."""
    factor = work / effort.work(model, 1)
    if factor >= 1 or not model.is_endless:
        return model
    size = expected_size(model)
    warmup = float(model.run.warmup_time)
    slowest = max(slowest_cycle(model, tallies), means.longest_spell(model))
    shortest = max(_SHORTEST_RUN * size.length / size.jobs, 8 * slowest)
    length = max(factor * size.length - warmup, shortest)
    if warmup + length >= size.length:
        return model
    return load(model, {"run.duration": round_length(model, length)})


def _lengthened(model: Model) -> Model:
    """The model with a window long enough that one job more or less cannot pass for a gain."""
    size = expected_size(model)
    if not (model.run.duration and model.is_endless and 0 < size.jobs < _SHORTEST_RUN):
        return model
    length = 4 * _SHORTEST_RUN * size.length / size.jobs
    return load(model, {"run.duration": round_length(model, length)})


def find_gains(
    base: Trial, trials: dict[str, Trial], metric: str, count: int
) -> dict[str, Estimate]:
    """Each trial's gain as a share of the metric, the largest first."""
    before = base.estimate(metric, count)
    if before is None or not before.value > 0:
        return {}
    direction = 1 if metric == "throughput" else -1
    found = {
        name: (after - before) / before * direction
        for name, trial in trials.items()
        if (after := trial.estimate(metric, count)) and not math.isnan(after.value)
    }
    return dict(sorted(found.items(), key=lambda item: -item[1].value))


def margin(model: Model, estimate: Estimate) -> float:
    """How far from 0 luck or rounding could put a difference."""
    rounding = 1e-9
    return rounding + (estimate.margin(_RISK) if model.is_random else 0.0)


def interval(model: Model, gain: Estimate) -> Interval:
    """A gain with its confidence interval."""
    half_width = gain.margin((1 - model.run.confidence) / 2) if model.is_random else 0.0
    return Interval(gain.value, gain.value - half_width, gain.value + half_width)
