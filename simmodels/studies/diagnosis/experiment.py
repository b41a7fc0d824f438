"""Variants of a line that are run on the same jobs, and what each gains over the line as it is."""

import math
from collections.abc import Iterable, Mapping

from simmodels.estimates.differences import gain
from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.flow import means
from simmodels.model.flow.size import expected_size
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.runs import effort
from simmodels.runs.replicate import MEANS_ONLY
from simmodels.runs.runs import Runs, Sample
from simmodels.statistics.estimate import Estimate, Interval
from simmodels.studies.diagnosis.cycles import round_length, slowest_cycle

_RISK = 0.01  # of taking luck for a difference, in one comparison
_ROUNDING = 1e-9
_NOTABLE_LOSS = 0.001  # with fewer jobs lost, there is no throughput to gain
_FEWEST_REPLICATIONS = 5
_SHORTEST_RUN = 500  # jobs


class Experiment:
    """Sets variants against a line whose run gave these tallies.

    Attributes:
        model: The line to make variants of. Its window is cut to about `work` for each run.
        metric: What a gain is measured in.
    """

    def __init__(self, model: Model, tallies: Tallies, is_overloaded: bool, work: float) -> None:
        self.model = _shortened(model, tallies, work)
        self.metric = gain_metric(self.model, tallies, is_overloaded)
        if self.metric == "throughput" and not model.is_random:
            self.model = _lengthened(self.model)
        self._runs = Runs(workers=1)
        # If the run had the same window and jobs, they are not simulated again.
        is_the_same = self.model is model and tallies.first_replication == 0
        self._known = tallies.first(len(tallies)) if is_the_same else None

    def enter(self, variants: Mapping[str, Model], work: float) -> None:
        """Takes the variants to try, by name. The work of them all chooses the engine."""
        engine = self._runs.engine_for(self.model, work)
        self._base = Sample(self.model, engine, MEANS_ONLY, tallies=self._known)
        self._samples = {
            name: Sample(variant, engine, MEANS_ONLY) for name, variant in variants.items()
        }

    def gains(self, names: Iterable[str], count: int) -> dict[str, Estimate]:
        """What these variants gain in so many replications, the largest gain first."""
        self._runs.grow({self._base: count})
        if self._base.deadlock:
            return {}
        base = self._base.summary().of_first(count)
        if not base.estimate(self.metric).value > 0:
            return {}
        samples = {name: self._samples[name] for name in names}
        self._runs.grow(dict.fromkeys(samples.values(), count))
        finished = {name: sample for name, sample in samples.items() if not sample.deadlock}
        return ranked(
            {n: gain(sample.summary(), base, self.metric) for n, sample in finished.items()}
        )

    def interval(self, share: Estimate) -> Interval:
        """A gain with its confidence interval."""
        risk = (1 - self.model.run.confidence) / 2
        half_width = share.margin(risk) if self.model.is_random else 0.0
        return Interval(share.value, share.value - half_width, share.value + half_width)


def ranked(gains: Mapping[str, Estimate]) -> dict[str, Estimate]:
    """The gains that are defined, the largest first."""
    defined = (item for item in gains.items() if not math.isnan(item[1].value))
    return dict(sorted(defined, key=lambda item: -item[1].value))


def ties(model: Model, best: Estimate, gains: Mapping[str, Estimate]) -> dict[str, Estimate]:
    """The gains that cannot be told from the best, each as how far it lags behind."""
    lags = {name: best - share for name, share in gains.items()}
    return {name: lag for name, lag in lags.items() if lag.value <= margin(model, lag)}


def margin(model: Model, estimate: Estimate) -> float:
    """How far from 0 luck or rounding could put a difference."""
    return _ROUNDING + (estimate.margin(_RISK) if model.is_random else 0.0)


def fewest_replications(model: Model) -> int:
    """How many replications a comparison needs."""
    return _FEWEST_REPLICATIONS if model.is_random else 1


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
