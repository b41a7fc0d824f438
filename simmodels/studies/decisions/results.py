"""What `sweep`, `optimize` and `compare` have in common: several designs, and an answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from simmodels.cautions import Caution
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.measure.metrics.catalog import unit_of
from simmodels.measure.metrics.choosing import USUAL_METRICS, MetricSet, metric_or_symbol
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions.question import headline, with_most_channels
from simmodels.studies.frames import frame, metric_frame, notebook_view, replay_view
from simmodels.studies.results import Guess, RunResult

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    """What `sweep`, `optimize` and `compare` have in common: several designs, and an answer.

    Attributes:
        designs: A `RunResult` for each, with its `settings` and `status`.
        warnings: One of each kind, naming the designs that it is about.
        winner: The best design that meets the requirements, if there is one.
        sentence: The answer in words.
        as_it_is: From `sweep` and `optimize`, the model as it is written, on the jobs of the best
            design. Its `difference` is the best design's figures less its own.
        uncertain: From `optimize` and `compare`, a `Guess` for each end of each uncertain setting.
    """

    model: Model
    designs: list[RunResult]
    warnings: list[Caution] = field(default_factory=list)
    requirements: Sequence[Requirement] = ()
    objective: Term | None = None
    winner: RunResult | None = None
    sentence: str = ""
    direction: int = 1  # of the objective: 1 if less is better
    options: Sequence[tuple[str, str]] = ()  # the question, as on the command line
    ranking: list[RunResult] = field(default_factory=list)  # the best first
    uncertain: Sequence[Guess] = ()
    as_it_is: RunResult | None = None

    def designs_with(self, wanted: MetricSet = USUAL_METRICS) -> list[RunResult]:
        """Copies of the designs that also have these metrics, as `RunResult.with_metrics` gives.

        A design that a search dropped early keeps only the few metrics that it was judged by.
        """
        return [d if d.lacks(USUAL_METRICS) else d.with_metrics(wanted) for d in self.designs]

    @property
    def labels(self) -> list[Mapping[str, Any]]:
        """For each design, the columns that tell it from the others in a table."""
        return [design.settings for design in self.designs]

    @property
    def paths(self) -> list[str]:
        """The paths of the settings that were varied."""
        return list(self.designs[0].settings) if self.designs else []

    @property
    def featured(self) -> RunResult | None:
        """The design that a report shows in full."""
        design = self.winner or next((d for d in self.designs if d.metrics), None)
        return design and design.with_metrics()

    @property
    def best(self) -> dict[str, Any] | None:
        """The settings of the best design that meets the requirements."""
        return dict(self.winner.settings) if self.winner else None

    @property
    def engine(self) -> str:
        """The engines that ran the designs, in words."""
        return " and ".join(sorted({design.engine for design in self.designs}))

    @property
    def common_replications(self) -> int | None:
        """The number of replications of each design, or None if they differ."""
        counts = {design.replication_count for design in self.designs}
        return counts.pop() if len(counts) == 1 else None

    def headline(self) -> list[str]:
        """The metrics that a table of the designs shows unless others are asked for."""
        return headline(self.model, self.paths, self.objective, self.requirements)

    def _labelled(
        self, wanted: MetricSet = USUAL_METRICS
    ) -> Iterator[tuple[Mapping[str, Any], RunResult]]:
        return zip(self.labels, self.designs_with(wanted), strict=True)

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each design and metric."""
        rows = [{**labels, **row} for labels, design in self._labelled() for row in design.rows()]
        return metric_frame(rows)

    @cached_property
    def replications(self) -> "pd.DataFrame":
        """A row for each design and replication. Percentiles are pooled, so it has none."""
        import pandas as pd

        frames = [
            design.with_metrics().replication_frame(labels) for labels, design in self._labelled()
        ]
        return pd.concat(frames, ignore_index=True) if frames else frame({"replication": []})

    @cached_property
    def differences(self) -> "pd.DataFrame":
        """A row for each design and metric: its paired difference.

        That is from the design before it or, in `compare`, from the line as it is.
        """
        rows = [
            {**labels, "metric": name, **interval._asdict()}
            for labels, design in self._labelled()
            for name, interval in (design.difference or {}).items()
        ]
        return frame(rows)

    def compare(self, *metrics: str) -> "pd.DataFrame":
        """A row for each design, with the means of these metrics or of the main ones."""
        grid = {path: [design.settings[path] for design in self.designs] for path in self.paths}
        widest = with_most_channels(self.model, grid)
        names = [metric_or_symbol(widest, name) for name in metrics] or self.headline()
        rows = [
            {**labels, **{name: design.metrics.get(name, Interval(None)).mean for name in names}}
            for labels, design in self._labelled(MetricSet(tuple(names)))
        ]
        return frame(rows).astype(dict.fromkeys(names, float))

    def _overview(self) -> "pd.DataFrame":
        units = {name: f"{name} ({unit_of(self.model, name)})" for name in self.headline()}
        return self.compare().rename(columns=units)

    def __repr__(self) -> str:
        return f"{self.model.name}\n{self._overview()!r}\n{self.sentence}".strip()

    def _repr_html_(self) -> str:
        replay = replay_view(self.winner.model) if self.winner else ""
        title = self.sentence or self.model.name
        return replay + notebook_view(title, self.warnings, self._overview())
