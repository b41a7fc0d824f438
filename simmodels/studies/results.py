"""What a study of one design returns."""

from collections.abc import KeysView, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from simmodels.estimates.findings import numbers_by_name
from simmodels.estimates.frequencies import FrequencyTable
from simmodels.estimates.periods import Period
from simmodels.estimates.summary import Summary
from simmodels.measure.metrics.catalog import catalog, unit_of
from simmodels.measure.metrics.choosing import Details
from simmodels.measure.tallies import Tallies
from simmodels.model.model import Model
from simmodels.runs.evaluate import count_again
from simmodels.statistics.estimate import Interval
from simmodels.studies.diagnosis.bottleneck import (
    Bottleneck,
    Shortage,
    find_bottleneck,
    find_shortage,
)
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.diagnosis.overload import jobs_pile_up
from simmodels.studies.views import ByMetric, frame, metric_frame, notebook_view

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class RunResult(ByMetric[Interval]):
    """One design's results. `result["main.wait_mean"]` is an Interval."""

    model: Model
    engine: str
    tallies: Tallies | None
    metrics: Mapping[str, Interval]
    warnings: list[Caution] = field(default_factory=list)
    settings: Mapping[str, Any] = field(default_factory=dict)
    costs: Mapping[str, Interval] = field(default_factory=dict)  # each item, over the window
    cost_rates: Mapping[str, Interval] = field(default_factory=dict)  # and per unit of time
    difference: Mapping[str, Interval] | None = None  # in a sweep, from the design before, paired
    status: str | None = None  # why it is ruled out, or how it stands to the requirements
    every: Fraction | None = None
    by_period: Sequence[Period] = ()  # filled if `every` is given
    frequencies: Sequence[FrequencyTable] = ()
    may_be_repeated: bool = False  # for the metrics that it lacks

    def _value(self, name: str) -> Interval | None:
        if name in self.metrics or not self._can_give(name):
            return self.metrics.get(name)
        if not catalog(self.model).is_detail(name):
            return self.usual.metrics[name]
        return self.in_full.metrics.get(name) or self.usual.with_details(Details((name,)))[name]

    def _can_give(self, name: str) -> bool:
        return name in self.metrics or self.may_be_repeated

    def keys(self) -> KeysView[str]:
        return self.in_full.metrics.keys()

    @cached_property
    def in_full(self) -> "RunResult":
        """This result with the details too. If they were not counted, the run is repeated."""
        return self.usual.with_details(Details(listed=True))

    @property
    def is_brief(self) -> bool:
        """Whether only a few metrics were counted."""
        return bool(self.tallies and self.tallies.only is not None)

    @cached_property
    def usual(self) -> "RunResult":
        """This result with all but the details. If it is brief, the run is repeated."""
        if not (self.tallies and self.is_brief):
            return self
        details = Details().and_also(self.model, self.metrics)
        tallies = count_again(self.model, self.engine, self.tallies, details, extremes=True)
        summary = Summary(self.model, tallies)
        metrics = summary.intervals(summary.names) if self.may_be_repeated else self.metrics
        kept = tallies.lightened() if self.settings else replace(tallies, trace=self.tallies.trace)
        return replace(self, tallies=kept, metrics=metrics)

    def with_details(self, details: Details) -> "RunResult":
        """This result, which is not brief, with these details too."""
        is_counted = all(name in self.metrics for name in details.names(self.model))
        if is_counted or not self.tallies or not self.may_be_repeated:
            return self
        details = details.and_also(self.model, self.tallies.details)
        more = count_again(self.model, self.engine, self.tallies, details, extremes=False)
        summary = Summary(self.model, self.tallies.with_details_of(more))
        metrics = {n: self.metrics.get(n) or summary.interval(n) for n in summary.names}
        return replace(self, tallies=summary.tallies, metrics=metrics)

    @property
    def replication_count(self) -> int:
        """How many replications the figures rest on."""
        return len(self.tallies) if self.tallies else 0

    @property
    def is_ruled_out(self) -> bool:
        """Whether its status keeps the design from being recommended."""
        return self.status not in (None, "meets", "meets?", "best", "tie", "worse")

    @cached_property
    def bottleneck(self) -> Bottleneck | None:
        """What gains most from more speed. The first use runs the experiment."""
        tallies = self.usual.tallies
        return (
            find_bottleneck(self.model, tallies, jobs_pile_up(self.warnings)) if tallies else None
        )

    @cached_property
    def shortage(self) -> Shortage | None:
        """The taken resource that gains most from more units. The first use runs the experiment."""
        tallies = self.usual.tallies
        return find_shortage(self.model, tallies, jobs_pile_up(self.warnings)) if tallies else None

    def rows(self) -> list[dict[str, Any]]:
        """A record for each metric, with its interval and unit."""
        model = self.model
        return [
            {"metric": name, "mean": mean, "low": low, "high": high, "unit": unit_of(model, name)}
            for name, (mean, low, high) in numbers_by_name(self.metrics).items()
        ]

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each metric: mean, low, high and unit."""
        return self.in_full._counted()  # noqa: SLF001 (its own kind)

    def _counted(self) -> "pd.DataFrame":
        return metric_frame(self.rows()).set_index("metric")

    @cached_property
    def replications(self) -> "pd.DataFrame":
        """A row for each replication, a column for each metric but the pooled percentiles."""
        return self.in_full.replication_frame()

    def replication_frame(self) -> "pd.DataFrame":
        """As `replications`, with only the details that were counted."""
        tallies = self.usual.tallies
        columns = Summary(self.model, tallies).by_replication() if tallies else {}
        numbers = range(1, self.replication_count + 1)
        settings = {path: [value] * len(numbers) for path, value in self.settings.items()}
        return frame({**settings, "replication": numbers, **columns})

    def period_rows(self) -> list[dict[str, Any]]:
        """A record for each period and metric."""
        return [
            {"begin": period.begin, "end": period.end, "metric": name, **interval._asdict()}
            for period in self.by_period
            for name, interval in period.metrics.items()
        ]

    @cached_property
    def periods(self) -> "pd.DataFrame":
        """With `every`, a row for each period and metric."""
        return frame(self.period_rows())

    def histogram_rows(self) -> list[dict[str, Any]]:
        """A record for each class of each histogram."""
        return [{"histogram": t.classes.subject, **row} for t in self.frequencies for row in t.rows]

    @cached_property
    def histograms(self) -> dict[str, "pd.DataFrame"]:
        """The frequency tables that were asked for, by name."""
        return {
            table.classes.subject: frame(table.rows).astype(float) for table in self.frequencies
        }

    def __repr__(self) -> str:
        text = self._why_empty() or self._counted().to_string(float_format="{:.6g}".format)
        return f"{self.model.name}\n{text}"

    def _repr_html_(self) -> str:
        design = self.model if self.tallies else None
        return notebook_view(self.model.name, self.warnings, self._counted(), design)


@dataclass(frozen=True, eq=False, repr=False)
class TheoryResult(ByMetric[float]):
    """Exact steady-state values. `result["main.wait_mean"]` is a number."""

    model: Model
    method: str
    metrics: dict[str, float]

    def rows(self) -> list[dict[str, Any]]:
        """A record for each metric, with its value and unit."""
        return [
            {"metric": name, "mean": value, "unit": unit_of(self.model, name)}
            for name, value in self.metrics.items()
        ]

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each metric: mean and unit."""
        return frame(self.rows()).set_index("metric")

    def __repr__(self) -> str:
        return f"{self.method}\n{self.summary.to_string()}"

    def _repr_html_(self) -> str:
        return notebook_view(f"{self.model.name}: {self.method}", [], self.summary)


def mean_of(result: RunResult, metric: str) -> float:
    """A metric's mean, with 0 for what is undefined or missing."""
    return (result.metrics[metric].mean or 0.0) if metric in result.metrics else 0.0
