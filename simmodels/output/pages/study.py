"""The pages of several designs: those of `sweep` and `optimize`."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar

from simmodels.estimates.findings import numbers_by_name
from simmodels.loading.designs import write_value
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.metrics.choosing import ALL_METRICS, USUAL_METRICS
from simmodels.output.cells import MOST_METRICS_DRAWN, Chart, Code, Heading, Measured, Row, Table
from simmodels.output.design import records
from simmodels.output.design.assumptions import line_assumptions, run_assumptions
from simmodels.output.design.orders import order_sheets
from simmodels.output.design.tables import cost_table, part_sheets
from simmodels.output.design.view import DesignView
from simmodels.output.formats import intervals, plain_settings
from simmodels.output.guesses import GuessView
from simmodels.output.page import Room
from simmodels.output.pages import study_records
from simmodels.output.pages.run import ModelPage, about_the_run, describe_run, design_as_data
from simmodels.output.repeating import Source
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions.optimize import SearchResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.decisions.sweep import SweepResult
from simmodels.studies.decisions.today import changes_from
from simmodels.studies.frames import Records
from simmodels.studies.results import RunResult
from simmodels.text.units import Unit
from simmodels.wording.figures import describe_design, fitting_unit, plural
from simmodels.wording.glossary import plain_words

Study = TypeVar("Study", bound=StudyResult)

_DESIGNS_SAMPLED = 100  # for the choice of a unit, since thousands would slow the table down
_MOST_DESIGNS_RANKED = 12  # in a terminal
_MOST_SETTINGS_IN_COLUMNS = 4  # of a local search
_OPTIONS = {
    "vary": "tried",
    "require": "required",
    "minimize": "to be least",
    "maximize": "to be greatest",
}

Columns = dict[str, list[str]]  # by heading


class StudyPage(ModelPage[Study]):
    """What the pages of `sweep`, `optimize` and `compare` share."""

    heading = "The designs compared"
    command: ClassVar[str]

    @property
    def about(self) -> str:
        return describe_run(self.result.model, self.result.common_replications, self.result.engine)

    @property
    def answer(self) -> str:
        answer = self.result.sentence or f"{plural(len(self.result.designs), 'design')} compared."
        return re.sub(r"(?<=\.) (?=[A-Z])", "\n", answer, count=1)  # what to do stands alone

    @property
    def aim(self) -> str:
        winner = self.result.winner
        objective = self.result.objective
        if not (winner and objective and objective.metric):
            return ""
        words = plain_words(self.result.model, objective.name)
        aim = f"{'lowest' if self.result.direction > 0 else 'highest'} {words or objective.name}"
        priced = ", with all the model's prices counted" if objective.metric.is_a_total_cost else ""
        text = f"Recommended for the {aim}{priced}."
        is_earned = objective.metric.is_a_total_cost and winner.mean(objective.name) < 0
        return text + (" A negative cost is earnings." if is_earned else "")

    @cached_property
    def design(self) -> DesignView | None:
        featured = self.result.featured
        if featured is None:
            return None
        is_changed = bool(changes_from(self.result.model, featured))
        return DesignView(
            featured, f"The line with {self._name_of(featured)}", is_changed=is_changed
        )

    @property
    def source(self) -> Source:
        options = [*self.result.options, *(self.guesses.options if self.guesses else ())]
        return Source(self.result.model, self.command, options)

    @property
    def guesses(self) -> GuessView | None:
        if not (guesses := self.result.uncertain):
            return None
        return GuessView(
            guesses, self.metrics, True, self._recommended_change().get(guesses[0].metric)
        )

    def _recommended_change(self) -> Mapping[str, Interval]:
        """The recommended design's figures less today's; nothing if it is today's line."""
        winner = self.result.winner
        today = self.result.as_it_is
        is_a_change = winner and changes_from(self.result.model, winner)
        return (today.difference or {}) if today and is_a_change and not today.is_ruled_out else {}

    def _about_guesses(self) -> list[str | Table]:
        return [self.guesses.table.note, self.guesses.table] if self.guesses else []

    def _plotted(self) -> list[str]:
        """The metrics that were asked for, if they are few enough to draw."""
        return self.metrics if len(self.metrics) <= MOST_METRICS_DRAWN else []

    def charts(self) -> list[Chart]:
        from simmodels.output.charts import designs

        objective = self.result.objective
        metrics = [objective.name] if objective and objective.metric else []
        metrics = list(dict.fromkeys(metrics + self._plotted())) or self.result.headline()[:1]
        draw = partial(designs.comparison, self.result, metrics)
        caption = "Designs with the same seed met the same jobs."
        return [Chart("designs", draw, "What each choice leads to.", caption)]

    def assumptions(self) -> list[Table]:
        result = self.result
        rows = [(_OPTIONS.get(option, option), value) for option, value in result.options]
        rows += [("how sure the answer is", self.promise)] if self.promise else []
        model = (result.featured or result).model
        run = run_assumptions(model, result.common_replications)
        return [Table("The question", (), rows), *line_assumptions(model), run]

    def document(self) -> dict[str, Any]:
        result = self.result
        best = result.best and plain_settings(result.best)
        answer: dict[str, Any] = {
            "designs": partial(self._designs_as_data),
            "best": best,
            "answer": result.sentence,
        }
        if today := result.as_it_is:
            figures = {"metrics": today.metrics, "difference": today.difference}
            answer["as_it_is"] = {
                key: each and intervals(each, self.metrics) for key, each in figures.items()
            }
        if self.guesses:
            answer["uncertain"] = self.guesses.as_data()
        return about_the_run(result) | answer

    def rows(self) -> Records:
        """A row for each design, unless there are guesses."""
        return self.guesses.rows() if self.guesses else self._design_rows()

    def _design_rows(self) -> Records:
        rows = []
        headings = [(name, f"{name}_low", f"{name}_high") for name in self._metrics_in_columns()]
        designs = self.result.designs_with(self.wanted(USUAL_METRICS))
        for labels, design in zip(self.result.labels, designs, strict=True):
            row = plain_settings(labels) | {"replications": design.replication_count}
            if design.status:
                row["status"] = design.status
            found = numbers_by_name(design.metrics)
            for name, low, high in headings:
                if name in found:
                    row[name], row[low], row[high] = found[name]
            rows.append(row | {"warnings": " ".join(caution.kind for caution in design.warnings)})
        return rows

    def sheets(self) -> Iterator[Table]:
        designs = self.result.designs_with(self.wanted(USUAL_METRICS))
        sheets = study_records.Sheets(
            self.result, designs, self.metrics, self._metrics_in_columns()
        )
        yield sheets.comparison(self._standing(self.result.designs).get("jobs"))
        yield from self._sheets_of_gains()
        yield sheets.settings()
        if featured := self.result.featured:
            yield from order_sheets(featured)
            yield from part_sheets(featured)
            yield records.costs(featured)
        yield from (sheets.results(), sheets.differences(), sheets.units())

    def _sheets_of_gains(self) -> list[Table]:
        return []

    def _name_of(self, design: RunResult) -> str:
        return describe_design(design.settings)

    def _designs_as_data(self) -> Records:
        return list(map(self._as_data, self.result.designs_with(self.wanted(ALL_METRICS))))

    def _as_data(self, design: RunResult) -> dict[str, Any]:
        difference = design.difference and partial(intervals, design.difference, self.metrics)
        entry = {"set": plain_settings(design.settings), **design_as_data(design, self.metrics)}
        return entry | {"status": design.status, "difference": difference}

    def _metrics_in_columns(self) -> list[str]:
        """The metrics in a row for each design. Details would make it too wide."""
        if self.metrics:
            return self.metrics
        known = catalog(self.result.model)
        measured = dict.fromkeys(
            name for design in self.result.designs_with() for name in design.metrics
        )
        names = [name for name in (*known, *measured) if not known.is_detail(name)]
        return list(dict.fromkeys(names + self.result.headline()))

    def _labels(self, designs: Sequence[RunResult]) -> Columns:
        """The columns that say what each of these designs is."""
        # Interned, since thousands of designs have the same few values.
        paths = self.result.paths
        return {
            path: [sys.intern(write_value(d.settings[path])) for d in designs] for path in paths
        }

    def _standing(self, designs: Sequence[RunResult]) -> Columns:
        """Each design's status and number of runs, where these tell the designs apart."""
        columns: Columns = {}
        if any(design.status for design in designs):
            columns["status"] = [design.status or "" for design in designs]
        if len({design.replication_count for design in designs if design.tallies}) > 1:
            columns["runs"] = [f"{design.replication_count:,}" for design in designs]
        return columns

    def figures(self, designs: Sequence[RunResult], names: Sequence[str]) -> Table:
        """A row for each of these designs, and a column for each named metric."""
        models = study_records.models_with(self.result, names)
        labels = self._labels(designs)
        first = labels | self._standing(designs)
        units = self._units(designs, names).items()
        rows = (
            [
                *cells,
                *(Measured.of(models[n], n, design.metrics.get(n), unit) for n, unit in units),
            ]
            for design, *cells in zip(designs, *first.values(), strict=True)
        )
        header: Row = [*first, *(Heading.of(models[name], name, unit) for name, unit in units)]
        best = next(
            (row for row, design in enumerate(designs) if design is self.result.winner), None
        )
        return Table("Designs", header, rows, keys=len(labels), best=best)

    def differences(self, names: Sequence[str], base: str) -> Table:
        """A row for each design that has paired differences. `base` says from what."""
        models = study_records.models_with(self.result, names)
        designs = self.result.designs
        labels = self._labels(designs)
        units = self._units(designs, names).items()
        rows = (
            [
                *cells,
                *(
                    Measured.of(models[n], n, design.difference.get(n), unit, "+")
                    for n, unit in units
                ),
            ]
            for design, *cells in zip(designs, *labels.values(), strict=True)
            if design.difference
        )
        header: Row = [*labels, *(Heading.of(models[name], name, unit) for name, unit in units)]
        has_same_jobs = len({design.model.run.seed for design in designs}) == 1
        note = f"The change from {base}{', on the same jobs' if has_same_jobs else ''}:"
        has_rows = any(design.difference for design in designs)
        return Table("Differences", header, rows, note if has_rows else "", len(labels))

    def _units(self, designs: Sequence[RunResult], names: Sequence[str]) -> dict[str, Unit]:
        """The unit of each metric, for its figures and their differences alike."""
        sample = designs[:: len(designs) // _DESIGNS_SAMPLED + 1]
        return {
            name: fitting_unit(model, name, (design.metrics.get(name) for design in sample))
            for name, model in study_records.models_with(self.result, names).items()
        }

    def _leading(self, room: Room, is_ranked: bool) -> Table:
        """As many designs and metrics as there is room for."""
        result = self.result
        is_ranked = is_ranked and bool(result.ranking)
        listed = self._comparable(result.ranking if is_ranked else result.designs)[: room.rows]
        taken = len(self._labels(listed)) + len(self._standing(listed))
        table = self.figures(
            listed, (self.metrics or result.headline())[: max(room.columns - taken, 2)]
        )
        note = plural(len(result.designs), "design")
        if len(listed) < len(result.designs):
            note = f"{len(listed)} of {note}"
        if is_ranked:
            note += ", the best first" if result.winner else ", the nearest first"
        note += "."
        return table._replace(note=note)

    def _comparable(self, designs: list[RunResult]) -> list[RunResult]:
        """Those of these designs that may stand side by side, since they met the same jobs."""
        return designs


class SweepPage(StudyPage[SweepResult]):
    """The page of `sweep`."""

    command = "sweep"

    def __init__(self, result: SweepResult, metrics: Sequence[str] = ()) -> None:
        super().__init__(result, metrics)
        self.leads_with_design = bool(result.sentence)

    def brief(self) -> list[str | Table | Code]:
        names = self.metrics or self.result.headline()
        changes = self.differences(self.metrics or names[:3], "the design before")
        return [
            self.figures(self.result.designs, names),
            changes.note,
            changes,
            self.result.sentence,
        ]

    def tables(self, room: Room) -> list[Table]:
        if len(self.result.designs) > room.rows:
            return [self._leading(room, is_ranked=True)]
        leading = self._leading(room, is_ranked=False)
        names = [heading.name for heading in leading.header if isinstance(heading, Heading)]
        return [leading, self.differences(names, "the design before")]


class SearchPage(StudyPage[SearchResult]):
    """The page of `optimize`. After a local search, its designs are a few finalists."""

    command = "optimize"

    @property
    def promise(self) -> str:
        return self.result.promise

    @property
    def _is_local(self) -> bool:
        return self.result.search == "local"

    def brief(self) -> list[str | Table | Code]:
        result = self.result
        parts: list[str | Table | Code] = []
        if listed := self._comparable(result.ranking)[:_MOST_DESIGNS_RANKED]:
            effort = f"{plural(result.designs_tried, 'design')}, "
            effort += f"{result.jobs_simulated:,} jobs simulated. {self._about_the_others(listed)}"
            count = max(2, len(result.requirements) + 1)
            if self._is_local:  # its designs take up more of the width
                count = 1 + sum(bool(requirement.metrics) for requirement in result.requirements)
            figures = self.figures(listed, self.metrics or result.headline()[:count])
            parts = [effort, figures]
        costs = [cost_table(result.winner)] if result.winner else []
        return [*parts, *costs, *self._about_guesses(), result.promise, result.sentence]

    def tables(self, room: Room) -> list[Table]:
        if not self.result.designs:
            return []
        table = self._leading(room, is_ranked=True)
        listed = self._comparable(self.result.ranking)[: room.rows]
        tried = f"{plural(self.result.designs_tried, 'design')} tried."
        return [table._replace(note=f"{tried} {self._about_the_others(listed)}")]

    def _comparable(self, designs: list[RunResult]) -> list[RunResult]:
        """The finalists, and any of the leading designs that have no figures to mislead."""
        finalists = self.result.measured_afresh
        has_other_jobs = (d.tallies and d.model.is_random and d not in finalists for d in designs)
        return [design for design, other in zip(designs, has_other_jobs, strict=True) if not other]

    def _about_the_others(self, listed: list[RunResult]) -> str:
        text = "The leading ones are listed, on the same jobs."
        others = Counter(design.status for design in self.result.designs if design not in listed)
        if len(listed) == self.result.designs_tried:
            first = "best" if self.result.winner else "nearest"
            return f"They are listed {first} first, on the same jobs."
        counts = [f"{count:,} {status}" for status, count in others.most_common()]
        return f"{text} The others: {', '.join(counts)}." if counts and not self._is_local else text

    def charts(self) -> list[Chart]:
        from simmodels.output.charts import designs

        if self._is_local:
            draw = partial(designs.allocation, self.result)
            return [Chart("allocation", draw, "The design found.", "Each row is a varied setting.")]
        caption = "A design that fell out early is placed by its difference from the best."
        is_placed = bool(self.result.paired_objective)
        return [each._replace(caption=caption) if is_placed else each for each in super().charts()]

    def document(self) -> dict[str, Any]:
        result = self.result
        return super().document() | {
            "ties": list(map(plain_settings, result.ties)),
            "nearest_miss": result.nearest_miss and plain_settings(result.nearest_miss.settings),
            "jobs_simulated": result.jobs_simulated,
            "promise": result.promise,
            "search": result.search,
            "designs_tried": result.designs_tried,
        }

    def _as_data(self, design: RunResult) -> dict[str, Any]:
        return {
            key: value for key, value in super()._as_data(design).items() if key != "difference"
        }

    def _name_of(self, design: RunResult) -> str:
        return "this design" if self._is_local else super()._name_of(design)

    def _metrics_in_columns(self) -> list[str]:
        names = super()._metrics_in_columns()
        if self.metrics or not self._is_local:
            return names
        # Its line is long, and every phase would add a hundred columns.
        return list(
            dict.fromkeys([name for name in names if "." not in name] + self.result.headline())
        )

    def _labels(self, designs: Sequence[RunResult]) -> Columns:
        """With many settings, one column tells how each finalist differs from the first."""
        if not (self._is_local and len(self.result.paths) > _MOST_SETTINGS_IN_COLUMNS):
            return super()._labels(designs)
        first = designs[0].settings
        cells = []
        for design in designs:
            changes = [f"{p}={write_value(v)}" for p, v in design.settings.items() if v != first[p]]
            same = "the answer" if self.result.winner else "the nearest"
            cells.append(f"with {', '.join(changes)}" if changes else same)
        return {"design": cells}

    def _standing(self, designs: Sequence[RunResult]) -> Columns:
        """It also says which jobs each design met, if they did not all meet the same."""
        columns = super()._standing(designs)
        jobs = [
            ("final runs" if design in self.result.measured_afresh else "earlier runs")
            if design.tallies and design.model.is_random
            else ""
            for design in designs
        ]
        if {"final runs", "earlier runs"} <= set(jobs):
            return {"status": columns["status"], "jobs": jobs} | columns
        return columns
