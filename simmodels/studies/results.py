"""What a study returns."""

from collections.abc import Callable, KeysView, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.measure.metrics.catalog import catalog, unit_of
from simmodels.measure.metrics.choosing import Details
from simmodels.measure.metrics.textbook import metric_or_symbol
from simmodels.measure.tallies import Tallies
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.studies.channels import with_most_channels
from simmodels.studies.diagnosis.bottleneck import Bottleneck, find_bottleneck
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.diagnosis.overload import jobs_pile_up
from simmodels.studies.diagnosis.shortage import Shortage, find_shortage
from simmodels.studies.estimates.figures import numbers_by_name
from simmodels.studies.estimates.frequencies import FrequencyTable
from simmodels.studies.estimates.periods import Period
from simmodels.studies.estimates.summary import Summary
from simmodels.studies.estimates.wording import as_sentence
from simmodels.studies.headline import headline
from simmodels.studies.running.evaluate import count_again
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
class SweepResult:
    """The results of several designs of one model."""

    model: Model
    designs: list[RunResult]
    warnings: list[Caution] = field(default_factory=list)
    requirements: Sequence[Requirement] = ()
    objective: Term | None = None
    winner: RunResult | None = None
    sentence: str = ""  # the answer, if there is an objective
    direction: int = 1  # of the objective: 1 if less is better
    options: Sequence[tuple[str, str]] = ()  # the question, as on the command line
    ranking: list[RunResult] = field(default_factory=list)  # the best first
    # If the designs are brief, it gives them with some metrics, or with all the usual ones.
    run_again: Callable[[list[str]], list[RunResult]] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "sentence", as_sentence(self.sentence))

    @cached_property
    def _usual_designs(self) -> list[RunResult]:
        return self.run_again([]) if self.run_again else self.designs

    def designs_with(self, metrics: Sequence[str] = ()) -> list[RunResult]:
        """The designs with these metrics, or with all the usual ones. They may be run again."""
        if self.run_again is None or not metrics or "_usual_designs" in vars(self):
            return self._usual_designs
        counted = {name for design in self.designs for name in design.metrics}
        return self.designs if counted.issuperset(metrics) else self.run_again(list(metrics))

    @property
    def featured(self) -> RunResult | None:
        """The design that a report shows in full."""
        design = self.winner or next((d for d in self.designs if d.metrics), None)
        return design and design.usual

    @property
    def common_replications(self) -> int | None:
        """The number of replications of each design, or None if they differ."""
        counts = {design.replication_count for design in self.designs}
        return counts.pop() if len(counts) == 1 else None

    @property
    def has_same_jobs(self) -> bool:
        """Whether all the designs have one seed, and so met the same jobs."""
        return len({design.model.run.seed for design in self.designs}) == 1

    @property
    def best(self) -> dict[str, Any] | None:
        """The settings of the best design that meets the requirements."""
        return dict(self.winner.settings) if self.winner else None

    @cached_property
    def differences(self) -> "pd.DataFrame":
        """A row for each design and metric: the paired difference from the design before."""
        return frame(self.difference_rows())

    def difference_rows(self, metrics: Sequence[str] = ()) -> list[dict[str, Any]]:
        """The records behind `differences`, for these metrics or for all."""
        return [
            {**design.settings, "metric": name, **interval._asdict()}
            for design in self.designs_with(metrics)
            for name, interval in (design.difference or {}).items()
            if not metrics or name in metrics
        ]

    @property
    def engine(self) -> str:
        """The engines that ran the designs, in words."""
        return " and ".join(sorted({design.engine for design in self.designs}))

    @property
    def paths(self) -> list[str]:
        """The paths of the settings that were varied."""
        return list(self.designs[0].settings) if self.designs else []

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each design and metric."""
        rows = [{**d.settings, **row} for d in self.designs_with() for row in d.rows()]
        return metric_frame(rows)

    @cached_property
    def replications(self) -> "pd.DataFrame":
        """A row for each design and replication."""
        import pandas as pd

        frames = [design.replication_frame() for design in self.designs_with()]
        return pd.concat(frames, ignore_index=True) if frames else frame({"replication": []})

    def headline(self) -> list[str]:
        """The metrics that the comparison shows unless others are asked for."""
        return headline(self.model, self.paths, self.objective, self.requirements)

    def compare(self, *metrics: str) -> "pd.DataFrame":
        """A row for each design, with the means of these metrics or of the headline ones."""
        grid = {path: [design.settings[path] for design in self.designs] for path in self.paths}
        widest = with_most_channels(self.model, grid)
        names = [metric_or_symbol(widest, name) for name in metrics] or self.headline()
        rows = [
            {**design.settings, **{n: design[n].mean if n in design else None for n in names}}
            for design in self.designs_with(names)
        ]
        return frame(rows).astype(dict.fromkeys(names, float))

    def _with_units(self) -> "pd.DataFrame":
        units = {name: f"{name} ({unit_of(self.model, name)})" for name in self.headline()}
        return self.compare().rename(columns=units)

    def __repr__(self) -> str:
        return f"{self.model.name}\n{self._with_units()!r}\n{self.sentence}".strip()

    def _repr_html_(self) -> str:
        title = self.sentence or self.model.name
        design = self.winner.model if self.winner else None
        return notebook_view(title, self.warnings, self._with_units(), design)


@dataclass(frozen=True, eq=False, repr=False)
class SearchResult(SweepResult):
    """What `optimize` found. Designs that fell out early have only a few metrics."""

    ties: list[dict[str, Any]] = field(default_factory=list)
    nearest_miss: RunResult | None = None
    jobs_simulated: int = 0
    promise: str = ""
    search: str = "exhaustive"  # or "local", and then `designs` holds only the finalists
    designs_tried: int = 0
    measured_afresh: Sequence[RunResult] = ()  # the others have the search's figures
    # The objective of those others: the winner's, plus their difference from it on the same jobs.
    paired_objective: Mapping[RunResult, float] = field(default_factory=dict)

    @property
    def featured(self) -> RunResult | None:
        """The design that a report shows in full: the best, or the nearest miss."""
        return self.winner or self.nearest_miss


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
