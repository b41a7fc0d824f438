"""The page of `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from simmodels.goals.costs import main_cost
from simmodels.loading.designs import write_value
from simmodels.output.cells import (
    Cell,
    Chart,
    Code,
    Measured,
    Row,
    Table,
    from_columns,
    rounded,
    series,
)
from simmodels.output.design.orders import orders_as_data
from simmodels.output.design.view import DesignView
from simmodels.output.page import Room
from simmodels.output.pages import study_records
from simmodels.output.pages.study import StudyPage
from simmodels.statistics.estimate import Interval
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.comparing.sentences import GAINS, payback_text
from simmodels.studies.effects import CANNOT_COPE, rough
from simmodels.studies.frames import Records
from simmodels.studies.results import RunResult
from simmodels.text.units import Unit
from simmodels.wording.figures import shown_unit, with_unit
from simmodels.wording.glossary import plain_words


class ComparePage(StudyPage[CompareResult]):
    """The line as it is, and what each change gains over it."""

    heading = "The changes compared"
    command = "compare"

    @property
    def answer(self) -> str:
        """Which change to make comes first here, and last in a terminal."""
        result = self.result
        *points, bottom_line = result.sentence.splitlines()
        about_guesses = [points.pop()] if result.uncertain else []
        # None of the scenarios may relieve the bottleneck, so it belongs in the answer.
        if result.has_scenarios:
            points = [self._unchanged.limits] if self._unchanged else []
        return "\n".join(filter(None, [bottom_line, *about_guesses, *points]))

    @property
    def reasons(self) -> list[str]:
        told = self.answer.splitlines()
        return [line for line in self.result.sentence.splitlines() if line not in told]

    @cached_property
    def _unchanged(self) -> DesignView | None:
        result = self.result
        # Trying one change at a time has found the bottleneck, and the answer names it.
        found = result.bottleneck.names if result.bottleneck else ()
        told = None if result.has_scenarios and not result.model.processes else found
        return DesignView(result.featured, "The line as it is", told) if result.featured else None

    @cached_property
    def design(self) -> DesignView | None:
        return self._unchanged and replace(self._unchanged, told=self._unchanged.bottlenecks)

    def brief(self) -> list[str | Table | Code]:
        tables = [*self._figures_and_differences(), self._gains()]
        parts = (part for table in tables if table.note for part in (table.note, table))
        return [*parts, *self._about_guesses(), f"{self.result.sentence}\n"]

    def _recommended_change(self) -> Mapping[str, Interval]:
        outcome = self.result.recommended
        is_told = outcome and self.result.designs[0].status not in CANNOT_COPE
        return (self.result[outcome.name].difference or {}) if outcome and is_told else {}

    def tables(self, room: Room) -> list[Table]:
        result = self.result
        scenarios = [
            (name, "; ".join(f"{path} = {write_value(v)}" for path, v in design.settings.items()))
            for name, design in zip(result.names[1:], result.designs[1:], strict=True)
            if result.has_scenarios
        ]
        told = Table("Scenarios", ("name", "changes"), scenarios, keys=2)
        return [self._gains(), told, *self._figures_and_differences()]

    def charts(self) -> list[Chart]:
        from simmodels.output.charts import gains

        return [
            Chart(
                "gains",
                partial(gains.gains, self.result),
                "What each change gains",
                "over the line as it is. A dark line is a confidence interval.",
            ),
            Chart(
                "savings",
                partial(gains.savings, self.result),
                "What each change saves,",
                "before any purchase. A change with no price in the model counts as free.",
            ),
            *(
                Chart(
                    f"change_{number}",
                    partial(gains.changes_in, self.result, metric),
                    f"What each change does to {plain_words(self.result.model, metric) or metric},",
                    "against the line as it is.",
                )
                for number, metric in enumerate(self._plotted(), 1)
            ),
        ]

    def document(self) -> dict[str, Any]:
        name = (self.result.recommended or self.result.outcomes[0]).name
        document = super().document() | {"recommended": name}
        if self.result.has_scenarios:
            return document
        found = self.result.bottleneck
        bottleneck = {
            "names": list(found.names) if found else [],
            "metric": found.metric if found else self.result.metric,
            "gain": (found.gain if found else Interval(None))._asdict(),
        }
        return document | {"bottleneck": bottleneck}

    def _design_rows(self) -> Records:
        pairs = zip(self.result.gain_rows(), super()._design_rows(), strict=True)
        return [gains | figures for gains, figures in pairs]

    def _designs_as_data(self) -> Records:
        designs = []
        entries = super()._designs_as_data()
        for outcome, design, entry in zip(
            self.result.outcomes, self.result.designs, entries, strict=True
        ):
            payback = {"payback": outcome.payback._asdict()} if outcome.payback else {}
            designs.append({"name": outcome.name, **entry, **payback, **orders_as_data(design)})
        return designs

    def _sheets_of_gains(self) -> list[Table]:
        return [study_records.gains(self.result)]

    def _labels(self, designs: Sequence[RunResult]) -> dict[str, list[str]]:
        return {"name": self.result.names}

    def _figures_and_differences(self) -> list[Table]:
        """Single changes need only their gains, unless more is asked."""
        result = self.result
        if not (result.has_scenarios or self.metrics or result.requirements):
            return []
        names = self.metrics or result.headline()
        figures = self.figures(result.designs, names)._replace(note="The figures:", best=None)
        return [figures, self.differences(names, "the line as it is")]

    def _gains(self) -> Table:
        result = self.result
        model = result.model
        is_bought = any(outcome.investment for outcome in result.outcomes)
        # The metric itself, from the line as it is on, is shown where there is room for it.
        has_values = not (result.has_scenarios or result.requirements or is_bought)
        first = 0 if has_values else 1
        outcomes = result.outcomes[first:]
        designs = result.designs[first:]
        columns: list[Row] = [["name", *(outcome.name for outcome in outcomes)]]
        columns.append(["status", *(design.status or "" for design in designs)])
        if has_values:
            values = [design.metrics.get(result.metric) for design in designs]
            columns.append(
                series(model, result.metric, values, result.metric.removesuffix("_mean"))
            )
        columns.append(
            ["gain (%)", *(_change(outcome.gain, Unit("%", 100)) for outcome in outcomes)]
        )
        if model.costs:
            unit = shown_unit(model, main_cost(model))
            savings = (_change(outcome.saving, unit) for outcome in outcomes)
            columns.append([with_unit("saving", unit.name), *savings])
            bought = (
                rounded(outcome.investment) if outcome.investment else "" for outcome in outcomes
            )
            columns.append(["investment", *bought])
            columns.append(["payback", *(payback_text(model, outcome) for outcome in outcomes)])
        filled = [column for column in columns if any(column[1:])]
        if len(filled) < 2:
            return Table("", (), [])
        note = (
            "What each scenario gains." if result.has_scenarios else "One change at a time, ranked."
        )
        note += f" A gain is {GAINS[result.metric]}."
        if any(outcome.saving for outcome in result.outcomes):
            note += " A saving is in running costs; what has no price counts as free."
        return from_columns("What each change gains", filled, note)


def _change(change: Interval | None, unit: Unit) -> Cell:
    if change is None:
        return ""
    scaled = change.scaled(unit.factor)
    return Measured(rough(scaled, "+"), scaled, unit.name == "%")
