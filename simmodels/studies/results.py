"""What a study returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from simmodels.model.metrics import find_metric, unit_of
from simmodels.model.model import Model
from simmodels.simulation.tallies import Tallies
from simmodels.studies.estimate import Interval
from simmodels.studies.summary import Summary

if TYPE_CHECKING:
    import pandas as pd


class Caution(NamedTuple):
    """A warning about a result."""

    kind: str
    message: str


@dataclass(frozen=True, eq=False, repr=False)
class RunResult:
    """One design's results. `result["main.wait_mean"]` is an Interval."""

    model: Model
    engine: str
    tallies: Tallies | None
    metrics: dict[str, Interval]
    warnings: list[Caution] = field(default_factory=list)
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def replication_count(self) -> int:
        return len(self.tallies) if self.tallies else 0

    def __getitem__(self, metric: str) -> Interval:
        return self.metrics[find_metric(self.model, metric).name]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"metric": name, **interval._asdict(), "unit": unit_of(self.model, name)}
            for name, interval in self.metrics.items()
        ]

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each metric: mean, low, high and unit."""
        return frame(self.rows()).set_index("metric")

    @cached_property
    def replications(self) -> "pd.DataFrame":
        """A row for each replication, a column for each metric but the pooled percentiles."""
        columns = Summary(self.model, self.tallies).by_replication() if self.tallies else {}
        numbers = range(1, self.replication_count + 1)
        settings = {path: [value] * len(numbers) for path, value in self.settings.items()}
        return frame({**settings, "replication": numbers, **columns})

    def without_histograms(self) -> "RunResult":
        """Lighter, for keeping among thousands."""
        return replace(self, tallies=self.tallies and replace(self.tallies, histograms={}))

    def __repr__(self) -> str:
        return f"{self.model.name}\n{self.summary.to_string(float_format='{:.6g}'.format)}"

    def _repr_html_(self) -> str:
        return _html(self.model.name, self.warnings, self.summary)


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult:
    """The results of several designs of one model."""

    model: Model
    designs: list[RunResult]
    warnings: list[Caution] = field(default_factory=list)

    @property
    def engine(self) -> str:
        return " and ".join(sorted({design.engine for design in self.designs}))

    @property
    def paths(self) -> list[str]:
        return list(self.designs[0].settings) if self.designs else []

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each design and metric."""
        return frame([{**d.settings, **row} for d in self.designs for row in d.rows()])

    @cached_property
    def replications(self) -> "pd.DataFrame":
        """A row for each design and replication."""
        import pandas as pd

        return pd.concat([design.replications for design in self.designs], ignore_index=True)

    def headline(self) -> list[str]:
        """The metrics that a comparison shows unless others are asked for."""
        phases = [phase.name for phase in self.model.phases]
        varied = [p for p in phases if any(path.startswith(f"{p}.") for path in self.paths)]
        names = ["served", "loss_share", "time_in_system_mean", f"{phases[0]}.wait_mean"]
        if len(phases) > 1:
            names.append(f"{phases[0]}.blocked_share")
        return names + [f"{phase}.busy_share" for phase in (varied or phases)[:3]]

    def compare(self, *metrics: str) -> "pd.DataFrame":
        """A row for each design, with the means of these metrics or of the headline ones."""
        names = [find_metric(self.model, name).name for name in metrics] or self.headline()
        undefined = Interval(None)
        means = frame(
            [
                {**design.settings, **{n: design.metrics.get(n, undefined).mean for n in names}}
                for design in self.designs
            ]
        )
        return means.astype(dict.fromkeys(names, float))

    def __repr__(self) -> str:
        return f"{self.model.name}\n{self.compare()!r}"

    def _repr_html_(self) -> str:
        return _html(self.model.name, self.warnings, self.compare())


def frame(data: Any) -> "pd.DataFrame":
    import pandas as pd  # a third of a second that the command line does not need

    table = pd.DataFrame(data)
    return table.astype({column: float for column in Interval._fields if column in table})


def _html(title: str, warnings: list[Caution], table: "pd.DataFrame") -> str:
    from html import escape

    notes = "".join(f"<p>Warning: {escape(warning.message)}</p>" for warning in warnings)
    shown = table.to_html(float_format="{:.5g}".format, na_rep="", max_rows=200)
    return f"<p><b>{escape(title)}</b></p>{notes}{shown}"
