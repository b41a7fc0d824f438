"""Variants of a line that are run on the same jobs, and what each gains over the line as it is."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeVar

from simmodels.errors import ModelError
from simmodels.estimates.differences import gain
from simmodels.estimates.summary import Summary
from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.flow import means
from simmodels.model.flow.size import expected_size
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.runs import effort
from simmodels.runs.replicate import MEANS_ONLY
from simmodels.runs.runs import Runs, Sample
from simmodels.statistics.estimate import Estimate, Estimates, Interval
from simmodels.studies.diagnosis.cycles import drifts, round_length, slowest_cycle
from simmodels.studies.diagnosis.reliefs import Relief

Key = TypeVar("Key")

_RISK = 0.01  # of taking luck for a difference, in one comparison
_ROUNDING = 1e-9
_NOTABLE_LOSS = 0.001  # with fewer jobs lost, there is no throughput to gain
_FEWEST_REPLICATIONS = 5
_SHORTEST_RUN = 500  # jobs
_HORIZON = 5  # times the run; a stock that lasts longer limits nothing that was asked about
_RISK_OF_A_DRIFT = 0.1  # a stock that has settled soon returns to its level, so little is lost


class Gains(NamedTuple):
    """What a variant gains, each as a share of the line's own figure."""

    output: Estimate
    lead_time: Estimate

    def of(self, metric: str) -> Estimate:
        """The gain in throughput, or in time_in_system_mean."""
        return self.output if metric == "throughput" else self.lead_time


class Experiment:
    """Sets variants against a line whose run gave these tallies.

    Attributes:
        model: The line to make variants of. Its window is cut to about `work` for each run, and
            its stocks start where they would settle.
    """

    def __init__(
        self, model: Model, tallies: Tallies, is_overloaded: bool, work: float, runs: Runs
    ) -> None:
        self.model = _settled(_shortened(model, tallies, work), tallies)
        if not model.is_random and gain_metric(model, tallies, is_overloaded) == "throughput":
            self.model = _lengthened(self.model)
        self._runs = runs
        # Otherwise more jobs out by the end, with no more lost or scrapped, is no more output.
        self._all_output_counts = is_overloaded or model.has_weights or not model.run.duration
        # If the run had the same window and jobs, they are not simulated again.
        is_the_same = self.model is model and tallies.first_replication == 0
        self._known = tallies.first(len(tallies)) if is_the_same else None

    def enter(self, variants: Mapping[Relief, Model], work: float) -> None:
        """Takes the variants to try. The work of them all chooses the engine."""
        engine = self._runs.engine_for(self.model, work)
        self._base = Sample(self.model, engine, MEANS_ONLY, tallies=self._known)
        self._samples = {key: Sample(each, engine, MEANS_ONLY) for key, each in variants.items()}

    def gains(self, reliefs: Iterable[Relief], count: int) -> dict[Relief, Gains]:
        """What these variants gain in so many replications. One that deadlocks is left out."""
        samples = {relief: self._samples[relief] for relief in reliefs}
        self._runs.grow(dict.fromkeys([self._base, *samples.values()], count))
        if self._base.deadlock:
            return {}
        base = self._base.summary().of_first(count)
        finished = {key: each.summary() for key, each in samples.items() if not each.deadlock}
        return {
            key: Gains(self._output_gain(each, base), gain(each, base, "time_in_system_mean"))
            for key, each in finished.items()
        }

    def _output_gain(self, variant: Summary, base: Summary) -> Estimate:
        """The gain in jobs served, less those that only cross the end of the window sooner."""
        served = gain(variant, base, output_metric(self.model))
        if self._all_output_counts:
            return served
        after, before = (_output_in_the_end(each.tallies) for each in (variant, base))
        return min(served, (after - before) / before, key=lambda share: share.value)

    def interval(self, share: Estimate) -> Interval:
        """A gain with its confidence interval."""
        risk = (1 - self.model.run.confidence) / 2
        half_width = share.margin(risk) if self.model.is_random else 0.0
        return Interval(share.value, share.value - half_width, share.value + half_width)


def _output_in_the_end(tallies: Tallies) -> Estimate:
    """The throughput if the jobs that arrive in the window fared as those that leave in it."""
    share_served = tallies["served"].sum() / (tallies["gone"].sum() or math.inf)
    output = tallies["served"] + share_served * (tallies["arrived"] - tallies["gone"])
    return Estimates.ratio(output[None], tallies["duration"][None])[0]


def ranked(gains: Mapping[Key, Estimate]) -> dict[Key, Estimate]:
    """The gains that are defined, the largest first."""
    defined = (item for item in gains.items() if not math.isnan(item[1].value))
    return dict(sorted(defined, key=lambda item: -item[1].value))


def ties(model: Model, best: Estimate, gains: Mapping[Key, Estimate]) -> dict[Key, Estimate]:
    """The gains that cannot be told from the best, each as how far it lags behind."""
    lags = {name: best - share for name, share in gains.items()}
    return {name: lag for name, lag in lags.items() if lag.value <= margin(model, lag)}


def is_clear(model: Model, share: Estimate) -> bool:
    """Whether a gain is more than luck or rounding could give."""
    return share.value > margin(model, share)


def margin(model: Model, estimate: Estimate) -> float:
    """How far from 0 luck or rounding could put a difference."""
    return _ROUNDING + (estimate.margin(_RISK) if model.is_random else 0.0)


def fewest_replications(model: Model) -> int:
    """How many replications a comparison needs."""
    return _FEWEST_REPLICATIONS if model.is_random else 1


def output_metric(model: Model) -> str:
    """The metric that shows more output. An order book that is done a little sooner is none."""
    return "served" if model.has_orders and model.is_fixed_lot else "throughput"


def gain_metric(model: Model, tallies: Tallies, is_overloaded: bool) -> str:
    """The metric that a change is expected to move: throughput if it can, or else the lead time."""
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


def _settled(model: Model, tallies: Tallies) -> Model:
    """The model with each drifting stock empty or full, since until then it limits nothing."""
    horizon = _HORIZON * expected_size(model).length
    is_steady = model.run.warmup_time and model.is_endless
    for drift in drifts(model, tallies, _RISK_OF_A_DRIFT) if is_steady else ():
        level = 0 if drift.closing < drift.opening else model.stocks[drift.stock].capacity
        with suppress(ModelError):  # the line may need some to start with
            if drift.end < horizon:
                model = load(model, {f"stocks.{drift.stock}.start": level})
    return model


def _lengthened(model: Model) -> Model:
    """The model with a window long enough that one job more or less cannot pass for a gain."""
    size = expected_size(model)
    if not (model.run.duration and model.is_endless and 0 < size.jobs < _SHORTEST_RUN):
        return model
    length = 4 * _SHORTEST_RUN * size.length / size.jobs
    return load(model, {"run.duration": round_length(model, length)})
