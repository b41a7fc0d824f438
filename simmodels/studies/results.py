"""The result of one design, which `simulate` returns and every other study has several of."""

from collections.abc import Iterator, KeysView, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, get_args

from simmodels.cautions import Caution, RuledOut, Status, jobs_pile_up
from simmodels.errors import ModelError
from simmodels.estimates.differences import MissingMetric
from simmodels.estimates.findings import numbers_by_name
from simmodels.estimates.frequencies import FrequencyTable
from simmodels.estimates.loads import Load, find_loads
from simmodels.estimates.orders import Outlook, outlooks
from simmodels.estimates.periods import Period
from simmodels.estimates.summary import Summary
from simmodels.measure.metrics.catalog import catalog, listed_metrics, unit_of
from simmodels.measure.metrics.choosing import (
    ALL_METRICS,
    USUAL_METRICS,
    MetricSet,
    metric_or_symbol,
    with_siblings,
)
from simmodels.measure.tallies import Tallies
from simmodels.model.model import Model
from simmodels.runs.counting import can_repeat
from simmodels.runs.runs import Runs
from simmodels.statistics.estimate import Interval
from simmodels.studies.diagnosis.bottleneck import (
    Bottleneck,
    Limits,
    Shortage,
    find_limits,
)
from simmodels.studies.frames import Records, frame, metric_frame, notebook_view, replay_view
from simmodels.wording.times import period_labels

if TYPE_CHECKING:
    import pandas as pd

Value = TypeVar("Value")


class ByMetric(Generic[Value]):
    """Lets a result be used as a dict from a metric's name, in any letter case, to its value."""

    model: Model
    metrics: Mapping[str, Value]
    warnings: Sequence[Caution] = ()

    def __getitem__(self, metric: str) -> Value:
        name = metric_or_symbol(self.model, str(metric))
        if (value := self._value(name)) is None:
            raise MissingMetric(f"this result has no value for {name}. {self._why_empty()}".strip())
        return value

    def __contains__(self, metric: object) -> bool:
        try:
            return self._can_give(metric_or_symbol(self.model, str(metric)))
        except ModelError:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> KeysView[str]:
        """The names of its metrics."""
        return self.metrics.keys()

    def _value(self, name: str) -> Value | None:
        return self.metrics.get(name)

    def _can_give(self, name: str) -> bool:
        return name in self.metrics

    def _why_empty(self) -> str:
        """Why there are no figures at all, or nothing if there are some."""
        if any(value != Interval(None) for value in self.metrics.values()):
            return ""
        return " ".join(caution.message for caution in self.warnings) or "It was not simulated."


class Guess(NamedTuple):
    """What follows if one uncertain setting is at one end of its range.

    Attributes:
        change: How far it is off: -0.15 for 15% lower.
        metric: What the effect is told in: the objective, the cost, output or lead time.
        before: The line, or the one that a study recommends, with the guesses as written.
        line: The same line with this change. Its `difference` has the effect.
        metrics: The figures of the best design with this change; in a run, those of the line.
        best: The settings of that design.
        instead: What a study then recommends instead, in words; empty if its advice stands.
        recommended: In `compare`, the name of the design that it then recommends.
    """

    path: str
    change: float
    metric: str
    before: "RunResult"
    line: "RunResult"
    metrics: Mapping[str, Interval]
    best: dict[str, Any] | None = None
    instead: str = ""
    recommended: str | None = None

    @property
    def words(self) -> str:
        """The change, as `all work times 15% higher`."""
        subject = self.path
        owner, _, key = self.path.rpartition(".")
        if key == "service":
            subject = "all work times" if owner == "*" else f"the work times of {owner}"
        elif self.path.startswith("costs."):
            subject = f"the price of {self.path.removeprefix('costs.')}"
        return f"{subject} {abs(100 * self.change):g}% {'higher' if self.change > 0 else 'lower'}"


@dataclass(frozen=True, eq=False, repr=False)
class RunResult(ByMetric[Interval]):
    """One design's results. `result["main.wait_mean"]` is an `Interval`.

    Its figures never change. `metrics` holds those that were counted; any other is found by
    simulating the same replications again, so it is what the first run would have given.

    Attributes:
        model: The design, with any automatic warm-up filled in.
        warnings: What could make the figures misleading. Each has a `kind` and a `message`.
        costs: The cost of each priced item in a replication.
        settings: In a study, what makes this design.
        status: In a study, why it is ruled out, or how it stands to the requirements.
        difference: In a study, its figures less those of the design that it is set against.
        uncertain: A `Guess` for each end of each setting that was given as uncertain.
    """

    model: Model
    engine: str
    tallies: Tallies | None  # None if it deadlocked, or was not simulated
    metrics: Mapping[str, Interval]
    warnings: list[Caution] = field(default_factory=list)
    settings: Mapping[str, Any] = field(default_factory=dict)
    costs: Mapping[str, Interval] = field(default_factory=dict)
    cost_rates: Mapping[str, Interval] = field(default_factory=dict)  # per unit of time
    difference: Mapping[str, Interval] | None = None
    status: Status | None = None
    every: Fraction | None = None
    by_period: Sequence[Period] = ()  # filled if `every` is given
    frequencies: Sequence[FrequencyTable] = ()
    uncertain: Sequence[Guess] = ()

    def with_metrics(self, wanted: MetricSet = USUAL_METRICS) -> "RunResult":
        """Returns a copy that also has these metrics. It simulates again for any not counted."""
        if not (self.tallies and (missing := self.lacks(wanted))):
            return self
        if wanted not in self._copies:
            both = wanted.plus(self.metrics)
            tallies = Runs(workers=1).recount(self.model, self.engine, self.tallies, both, missing)
            summary = Summary(self.model, tallies)
            metrics = {n: self.metrics.get(n) or summary.interval(n) for n in summary.names}
            self._copies[wanted] = replace(self, tallies=tallies, metrics=metrics)
        return self._copies[wanted]

    def lacks(self, wanted: MetricSet) -> list[str]:
        """Those of these metrics that were not counted, and that a second run could give."""
        missing = [name for name in wanted.names(self.model) if name not in self.metrics]
        return missing if missing and self._can_be_repeated else []

    @cached_property
    def _copies(self) -> dict[MetricSet, "RunResult"]:
        return {}

    @property
    def _can_be_repeated(self) -> bool:
        return bool(self.tallies) and can_repeat(self.model)

    def _value(self, name: str) -> Interval | None:
        if name in self.metrics:
            return self.metrics[name]
        # Whoever reads one metric is likely to read more, so they are all counted in one run.
        wanted = ALL_METRICS if catalog(self.model).is_detail(name) else USUAL_METRICS
        found = self.with_metrics(wanted).metrics.get(name)
        return found or self.with_metrics(with_siblings(self.model, name)).metrics.get(name)

    def _can_give(self, name: str) -> bool:
        return name in self.metrics or self._can_be_repeated

    def keys(self) -> KeysView[str]:
        """The names of its metrics, but for the channels of a phase that has very many."""
        listed = listed_metrics(self.model) if self._can_be_repeated else ()
        return dict.fromkeys((*listed, *self.metrics)).keys()

    def mean(self, metric: str) -> float:
        """The mean of a metric that was counted, with 0 for what is undefined or missing."""
        return (self.metrics[metric].mean or 0.0) if metric in self.metrics else 0.0

    @property
    def replication_count(self) -> int:
        """How many replications the figures rest on."""
        return len(self.tallies) if self.tallies else 0

    @property
    def is_ruled_out(self) -> bool:
        """Whether its status keeps the design from being recommended."""
        return self.status in get_args(RuledOut)

    def estimates(self) -> Summary:
        """The estimates behind its figures, which a paired difference needs. It must have some."""
        assert self.tallies
        return Summary(self.model, self.tallies)

    @cached_property
    def loads(self) -> list[Load]:
        """The work asked of each phase, resource and stock against what it has, highest first."""
        tallies = self.with_metrics().tallies
        return find_loads(self.model, tallies) if tallies else []

    @cached_property
    def outlooks(self) -> list[Outlook]:
        """What is expected of each order of a table, the likeliest to be late first."""
        if not (self.tallies and self.model.has_orders):
            return []
        return outlooks(self.model, Runs(workers=1).fates(self.model, self.tallies))

    @cached_property
    def orders(self) -> "pd.DataFrame":
        """A row for each order of a table, the likeliest to be late first.

        Its times are in the model's unit, from 0:00 on `model.calendar.start`. From `finished_low`
        to `finished_high` are 90% of the replications.
        """
        rows = [
            {"id": each.id, "type": each.type, "released": each.released, "due": each.due}
            | dict(zip(("finished", "finished_low", "finished_high"), each.finished, strict=True))
            | {"late_share": each.late_share}
            for each in self.outlooks
        ]
        table = frame(rows)
        return table.astype(dict.fromkeys(table.columns[2:], float))

    @property
    def bottleneck(self) -> Bottleneck | None:
        """What holds the line back the most, if any relief is shown to gain. It takes more runs."""
        return self._limits.bottleneck

    @property
    def shortage(self) -> Shortage | None:
        """What jobs hold, such as a berth, and would gain from more of. It takes the same runs."""
        return self._limits.shortage

    @cached_property
    def _limits(self) -> Limits:
        return self.limits(Runs(workers=1))

    def limits(self, runs: Runs) -> Limits:
        """Makes the experiment behind `bottleneck` and `shortage`."""
        tallies = self.with_metrics().tallies
        is_overloaded = jobs_pile_up(self.warnings)
        return find_limits(self.model, tallies, is_overloaded, runs) if tallies else Limits()

    def rows(self) -> Records:
        """A record for each metric that was counted, with its interval and unit."""
        model = self.model
        return [
            {"metric": name, "mean": mean, "low": low, "high": high, "unit": unit_of(model, name)}
            for name, (mean, low, high) in numbers_by_name(self.metrics).items()
        ]

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each metric: mean, low, high and unit."""
        return metric_frame(self.with_metrics(ALL_METRICS).rows()).set_index("metric")

    @cached_property
    def replications(self) -> "pd.DataFrame":
        """A row for each replication, and a column for each metric but the pooled percentiles."""
        return self.with_metrics(ALL_METRICS).replication_frame(self.settings)

    def replication_frame(self, labels: Mapping[str, Any]) -> "pd.DataFrame":
        """As `replications`, with these columns first and only the metrics that were counted."""
        columns = self.estimates().by_replication() if self.tallies else {}
        numbers = range(1, self.replication_count + 1)
        first = {heading: [value] * len(numbers) for heading, value in labels.items()}
        return frame({**first, "replication": numbers, **columns})

    def period_labels(self) -> list[str]:
        """When each period begins, as `8:00` or `Thu 18:00`."""
        if not self.every:
            return []
        begins = [period.begin for period in self.by_period]
        return period_labels(self.model, self.every, self.model.cycle_of(self.every), begins)

    def period_places(self) -> Records:
        """Each period's `begin` and `end` and, if the model has weekdays or a date, its `label`."""
        return [
            {"begin": period.begin, "end": period.end}
            | ({"label": label} if self.model.calendar else {})
            for period, label in zip(self.by_period, self.period_labels(), strict=True)
        ]

    def period_rows(self) -> Records:
        """A record for each period and metric."""
        return [
            {**place, "metric": name, **interval._asdict()}
            for period, place in zip(self.by_period, self.period_places(), strict=True)
            for name, interval in period.metrics.items()
        ]

    @cached_property
    def periods(self) -> "pd.DataFrame":
        """With `every`, a row for each period and metric."""
        return frame(self.period_rows())

    def histogram_rows(self) -> Records:
        """A record for each class of each histogram."""
        return [{"histogram": t.classes.subject, **row} for t in self.frequencies for row in t.rows]

    @cached_property
    def histograms(self) -> dict[str, "pd.DataFrame"]:
        """The frequency tables that were asked for, by name."""
        return {
            table.classes.subject: frame(table.rows).astype(float) for table in self.frequencies
        }

    def __repr__(self) -> str:
        counted = metric_frame(self.rows()).set_index("metric")
        text = self._why_empty() or counted.to_string(float_format="{:.6g}".format)
        return f"{self.model.name}\n{text}"

    def _repr_html_(self) -> str:
        counted = metric_frame(self.rows()).set_index("metric")
        replay = replay_view(self.model) if self.tallies else ""
        return replay + notebook_view(self.model.name, self.warnings, counted)
