"""What `compare` returns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from simmodels.errors import quote, suggest
from simmodels.goals.costs import has_life, main_cost
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.diagnosis.bottleneck import Bottleneck
from simmodels.studies.diagnosis.experiment import output_metric
from simmodels.studies.frames import frame, notebook_view, replay_view
from simmodels.studies.results import RunResult

if TYPE_CHECKING:
    import pandas as pd


class Outcome(NamedTuple):
    """What one change does for the line. What does not apply is None."""

    name: str
    gain: Interval | None = None  # as a share of the comparison's metric
    investment: float | None = None
    saving: Interval | None = None
    payback: Interval | None = None


def _is_above_zero(figure: Interval | None) -> bool:
    """Whether it is shown to be. A figure with no limits comes from a line with no chance."""
    if figure is None:
        return False
    least = figure.mean if figure.low == figure.high else figure.low
    return (least or 0) > 0


@dataclass(frozen=True, eq=False, repr=False)
class CompareResult(StudyResult):
    """The line as it is, then each change. `result["NAME"]` is the `RunResult` of one.

    Attributes:
        metric: What the gains are in: "throughput", "time_in_system_mean" or "late".
        outcomes: For each design, its gain and, with prices, its saving and payback time.
        bottleneck: Sought only if the model has no scenarios.
    """

    outcomes: list[Outcome] = field(default_factory=list)  # one for each design
    metric: str = "throughput"  # of the gains
    has_scenarios: bool = True  # or else one thing was tried at a time
    bottleneck: Bottleneck | None = None  # sought only when there are no scenarios

    @property
    def names(self) -> list[str]:
        """The name of each design."""
        return [outcome.name for outcome in self.outcomes]

    @cached_property
    def recommended(self) -> Outcome | None:
        """The change to make, or None if none is shown to be worth it.

        With prices it must save money, unless the line as it is cannot stay. What costs nothing
        to buy comes first, by its saving, and then the quickest payback; but if purchases have a
        life, the lowest cost wins. Without prices it is the largest clear gain.
        """
        pairs = zip(self.outcomes[1:], self.designs[1:], strict=True)
        usable = {outcome: design for outcome, design in pairs if not design.is_ruled_out}
        must_change = self.designs[0].is_ruled_out
        if not (self.model.costs or self.has_scenarios or self.winner or must_change):
            return None  # no single change gains enough to be named
        if not self.model.costs:
            gaining = (each for each in usable if must_change or _is_above_zero(each.gain))

            def size(outcome: Outcome) -> tuple[float, float]:
                """Several changes may leave no job late, and then the lead time decides."""
                lead_time = usable[outcome].mean("time_in_system_mean")
                return (outcome.gain or Interval(0)).mean or 0, -lead_time

            return max(gaining, key=size, default=None)
        cost = main_cost(self.model)
        if has_life(self.model) or must_change:
            rises = {each: (usable[each].difference or {}).get(cost) for each in usable}
            cheaper = (
                e
                for e, rise in rises.items()
                if must_change or _is_above_zero(rise and rise.scaled(-1))
            )
            return min(
                cheaper, key=lambda e: (usable[e].mean(cost), e.investment or 0), default=None
            )

        def merit(outcome: Outcome) -> tuple[float, float]:
            saved = (outcome.saving and outcome.saving.mean) or math.inf
            return max(outcome.investment or 0, 0) / saved, -saved

        return min(
            (each for each in usable if _is_above_zero(each.saving)), key=merit, default=None
        )

    def __getitem__(self, name: str) -> RunResult:
        if name not in self.names:
            raise KeyError(f"there is no design {quote(name)}; {suggest(str(name), self.names)}")
        return self.designs[self.names.index(name)]

    @property
    def labels(self) -> list[Mapping[str, Any]]:
        return [{"name": name} for name in self.names]

    @property
    def featured(self) -> RunResult | None:
        """The design that a report shows in full: the line as it is."""
        return self.designs[0] if self.designs[0].metrics else None

    def headline(self) -> list[str]:
        """The metrics that the comparison shows unless others are asked for."""
        names = [main_cost(self.model)] if self.model.costs else []
        names += [name for requirement in self.requirements for name in requirement.metrics]
        names += ["late"] if self.model.has_dues else []
        names += ["throughput"] if output_metric(self.model) == "throughput" else []
        names.append("time_in_system_mean")
        for fate in ("loss_share", "abandon_share", "on_time_share"):
            if any(design.metrics.get(fate, Interval(None)).mean for design in self.designs):
                names.append(fate)
        return list(dict.fromkeys(names + list(self.model.measures)[:3]))

    def gain_rows(self) -> list[dict[str, Any]]:
        """A record for each design: its gain and, with costs, its saving and payback time."""
        rows = []
        for outcome, design in zip(self.outcomes, self.designs, strict=True):
            row: dict[str, Any] = {"name": outcome.name, "status": design.status}
            for key in ("gain", "saving", "payback") if self.model.costs else ("gain",):
                interval = getattr(outcome, key) or Interval(None)
                row |= zip((key, f"{key}_low", f"{key}_high"), interval, strict=True)
            rows.append(
                row | ({"extra_investment": outcome.investment} if self.model.costs else {})
            )
        return rows

    @cached_property
    def gains(self) -> "pd.DataFrame":
        """A row for each design, as in `gain_rows`. A payback that never comes is infinite."""
        table = frame(self.gain_rows()).set_index("name")
        table = table.astype(dict.fromkeys(table.columns.drop("status"), float))
        if self.model.costs:
            has_payback = table.index.isin(
                [outcome.name for outcome in self.outcomes if outcome.payback]
            )
            for ending, opposite in {"": "", "_low": "_high", "_high": "_low"}.items():
                saves_nothing = table[f"saving{opposite}"] <= 0
                table.loc[saves_nothing & has_payback, f"payback{ending}"] = math.inf
        # The files need the longer name, since they also have the metric `investment`.
        return table.rename(columns={"extra_investment": "investment"})

    def _overview(self) -> "pd.DataFrame":
        limits = [column for column in self.gains.columns if column.endswith(("_low", "_high"))]
        return self.gains.drop(columns=limits).dropna(axis="columns", how="all")

    def __repr__(self) -> str:
        table = self._overview().to_string(float_format="{:.6g}".format, na_rep="")
        return f"{self.model.name}\n{table}\n{self.sentence}"

    def _repr_html_(self) -> str:
        replay = replay_view(self.featured.model) if self.featured else ""
        return replay + notebook_view(self.sentence, self.warnings, self._overview())
