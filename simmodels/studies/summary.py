"""From tallies to metrics with confidence intervals."""

import math
from functools import cached_property

import numpy as np

from simmodels.model.metrics import Kind, Metric, catalog
from simmodels.model.model import Model
from simmodels.reading.series import Floats
from simmodels.simulation.tallies import Tallies
from simmodels.studies.estimate import Estimate, Interval
from simmodels.studies.percentiles import Percentiles

FEW = 5  # an event that fewer replications saw is rare, unless that is all of them


class Summary:
    def __init__(self, model: Model, tallies: Tallies) -> None:
        self.model, self.tallies, self.catalog = model, tallies, catalog(model)
        self._estimates: dict[str, Estimate] = {}
        self._percentiles: dict[str, Percentiles] = {}

    @cached_property
    def names(self) -> list[str]:
        return list(self.catalog)

    def estimate(self, name: str) -> Estimate:
        if name not in self._estimates:
            self._estimates[name] = self._estimate(self.catalog[name])
        return self._estimates[name]

    def _estimate(self, metric: Metric) -> Estimate:
        if metric.percentile:
            return self._percentile(metric, self.model.run.confidence)[0]
        if metric.per:
            return Estimate.ratio(self.tallies[metric.tally], self.tallies[metric.per])
        return Estimate.mean(self.tallies[metric.tally])

    def _percentile(self, metric: Metric, confidence: float) -> tuple[Estimate, Interval]:
        tallies, time = self.tallies, metric.tally
        if time not in self._percentiles:
            largest = float(np.nan_to_num(tallies[f"{time}_max"]).max())
            self._percentiles[time] = Percentiles(
                tallies.histograms[time], len(tallies), tallies.tick, largest, self.model.is_random
            )
        measured = self._percentiles[time].measure(metric.percentile or 0, confidence)
        self._estimates.setdefault(metric.name, measured[0])
        return measured

    def interval(self, name: str, confidence: float | None = None) -> Interval:
        confidence = confidence or self.model.run.confidence
        metric = self.catalog[name]
        if metric.percentile:
            return self._percentile(metric, confidence)[1]
        mean, low, high = self.estimate(name).interval(confidence)
        if mean is None or low is None or high is None:
            return Interval(mean)
        if self.is_rare(name):
            low, high = self._allow_for_rarity(metric, mean, low, high, (1 - confidence) / 2)
        if metric.kind is Kind.SHARE:
            high = min(1.0 if high is None else high, 1.0)
        return Interval(mean, max(low, 0.0), high)

    def sightings(self, name: str) -> int | None:
        """How many replications saw the chance event that a metric measures, if there is one."""
        event = self.catalog[name].event
        if event is None or not self.model.is_random:
            return None
        return int(np.count_nonzero(self.tallies[event]))

    def is_rare(self, name: str) -> bool:
        seen = self.sightings(name)
        return seen is not None and seen < min(FEW, len(self.tallies))

    def _allow_for_rarity(
        self, metric: Metric, mean: float, low: float, high: float, risk: float
    ) -> tuple[float, float | None]:
        """Widens the t interval to the Poisson limit for the number of sightings."""
        from scipy.special import gammainccinv

        seen = self.sightings(metric.name) or 0
        most = float(gammainccinv(seen + 1, risk))
        counts_the_rest = metric.name.endswith(("no_wait_share", "on_time_share"))
        if seen:
            amount = (1 - mean if counts_the_rest else mean) * most / seen
        elif metric.kind is Kind.TIME or (metric.kind is Kind.LEVEL and metric.per):
            return low, None  # nothing tells how long it would last
        elif metric.per and not metric.per.endswith("_time"):
            amount = most / float(self.tallies[metric.per].sum())
        else:
            amount = most / len(self.tallies)
        return (min(low, 1 - amount), high) if counts_the_rest else (low, max(high, amount))

    def by_replication(self) -> dict[str, Floats]:
        """Every metric but the percentiles, which exist only for all jobs pooled."""
        columns = {}
        for name, metric in self.catalog.items():
            if not metric.percentile:
                per = self.tallies[metric.per] if metric.per else np.ones(1)
                columns[name] = self.tallies[metric.tally] / np.where(per > 0, per, math.nan)
        return columns
