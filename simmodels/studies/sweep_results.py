"""What a study of several designs returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.measure.metrics.catalog import unit_of
from simmodels.measure.metrics.choosing import metric_or_symbol
from simmodels.model.model import Model
from simmodels.studies.channels import with_most_channels
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.headline import headline
from simmodels.studies.results import RunResult
from simmodels.studies.views import frame, metric_frame, notebook_view
from simmodels.wording.figures import as_sentence

if TYPE_CHECKING:
    import pandas as pd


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
