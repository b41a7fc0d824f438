"""The sheets that hold every figure of several designs. Each design has a number or a name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from simmodels.estimates.findings import numbers_by_name
from simmodels.goals.costs import main_cost
from simmodels.measure.metrics.catalog import catalog, unit_of
from simmodels.model.model import Model
from simmodels.output import formats
from simmodels.output.cells import (
    MOST_COLUMNS,
    Cell,
    Label,
    Row,
    Table,
    as_numbers,
    exact,
    from_columns,
    metric_label,
    series,
    with_limits,
)
from simmodels.statistics.estimate import Interval
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.results import RunResult

_MOST_SETTINGS_IN_COLUMNS = 12
_ZERO = Interval(0, 0, 0)


@dataclass(frozen=True)
class Sheets:
    """Makes the sheets of one study."""

    result: StudyResult
    designs: list[RunResult]  # copies that have the metrics below
    asked: list[str]  # the metrics that the user named
    metrics: list[str]  # all those to list

    def comparison(self, jobs: list[str] | None) -> Table:
        """A row for each design, with as many of the main means as fit."""
        result = self.result
        designs = self.designs
        keys = self._key_columns()
        standing: list[Row] = []
        if any(design.status for design in designs):
            standing.append(["status", *(design.status for design in designs)])
        if result.ranking:
            ranks = {design: rank for rank, design in enumerate(result.ranking, 1)}
            standing.append(["rank", *map(ranks.get, result.designs)])
        basis: list[Row] = [["replications", *(design.replication_count for design in designs)]]
        basis += [["jobs", *jobs]] if jobs else []
        basis.append(["warnings", *(" ".join(w.kind for w in d.warnings) for d in designs)])
        room = MOST_COLUMNS - len(keys) - len(standing) - len(basis)
        means = []
        for name, model in models_with(result, (self.asked or result.headline())[:room]).items():
            heading, *cells = series(model, name, [d.metrics.get(name) for d in designs])
            means.append([str(heading), *as_numbers(cells)])
        note = "A row for each design, with its main figures."
        table = from_columns("comparison", [*keys, *standing, *means, *basis], note, len(keys))
        best = (row for row, design in enumerate(result.designs) if design is result.winner)
        return table._replace(best=next(best, None))

    def settings(self) -> Table:
        """A row for each design and setting, where `comparison` has no columns for them."""
        (key, *keys), *paths = self._key_columns()
        rows = [
            (label, path, formats.cell(value))
            for label, design in zip(keys, self.designs, strict=True)
            if not paths
            for path, value in formats.plain_settings(design.settings).items()
        ]
        return Table("settings", [key, "setting", "value"], rows, "What each design sets.", 2)

    def results(self) -> Table:
        """A row for each design and metric, but for the metrics that are 0 throughout."""
        key, *keys = self._key_columns()[0]
        names = [name for name in self.metrics if name not in self._always_zero]
        rows = self._long_rows(
            [[label] for label in keys], [d.metrics for d in self.designs], names
        )
        note = "Every metric of every design, with the limits of its confidence interval."
        return Table("results", [key, "metric", *Interval._fields], rows, note, 2)

    def differences(self) -> Table:
        """A row for each design and main metric."""
        header, *keys = zip(*self._key_columns(), strict=True)
        figures = [design.difference or {} for design in self.designs]
        names = self.asked or self.result.headline()
        rows = self._long_rows(keys, figures, names) if any(figures) else []
        base = "the line as it is" if self._has_names else "the design before it"
        header = (*header, "metric")
        note = f"How much each design differs from {base}."
        return Table("differences", [*header, *Interval._fields], rows, note, len(header))

    def units(self) -> Table:
        """A row for each metric."""
        zero = "0 wherever it was measured, so it has no rows in results"
        rows = [
            (name, unit_of(model, name), zero if name in self._always_zero else None)
            for name, model in models_with(self.result, self.metrics).items()
        ]
        note = "The unit of each metric, and which metrics are always 0."
        return Table("units", ["metric", "unit", "note"], rows, note)

    @property
    def _has_names(self) -> bool:
        return isinstance(self.result, CompareResult)

    def _key_columns(self) -> list[Row]:
        """Each design's name, or else its number and, if there is room for them, its settings."""
        labels = [formats.plain_settings(label) for label in self.result.labels]
        columns: list[Row] = [
            [heading, *(formats.cell(label[heading]) for label in labels)]
            for heading in (labels[0] if labels else ())
        ]
        if self._has_names:
            return columns
        numbers = ["design", *range(1, len(labels) + 1)]
        return [numbers, *(columns if len(columns) <= _MOST_SETTINGS_IN_COLUMNS else ())]

    @cached_property
    def _always_zero(self) -> set[str]:
        """Such metrics, mostly of features that the line lacks, would fill a third of the rows."""
        found = set()
        for name in {*self.metrics} - {*self.asked, *self.result.headline()}:
            figures = (design.metrics[name] for design in self.designs if name in design.metrics)
            if next(figures, None) == _ZERO and all(figure == _ZERO for figure in figures):
                found.add(name)
        return found

    def _long_rows(
        self, keys: Sequence[Row], figures: Sequence[Mapping[str, Interval]], names: Sequence[str]
    ) -> Iterator[Row]:
        metrics = [
            metric_label(model, name) for name, model in models_with(self.result, names).items()
        ]
        for key, of_design in zip(keys, figures, strict=True):
            found = numbers_by_name(of_design)
            for metric in metrics:
                figure = found.get(metric.name)
                if figure and figure[0] is not None:
                    yield *key, metric, *with_limits(figure, metric.unit == "%")


def models_with(result: StudyResult, metrics: Sequence[str]) -> dict[str, Model]:
    """For each metric, a model that has it. A setting may bring metrics that the line lacks."""
    found = {}
    for name in metrics:
        for model in chain([result.model], (design.model for design in result.designs)):
            if name in catalog(model) or catalog(model).is_detail(name):
                found[name] = model
                break
    return found


def gains(result: CompareResult) -> Table:
    """A row for each change, with the columns of the CSV."""
    model = result.model
    units = {"gain": "%"}
    if model.costs:
        units |= {"saving": unit_of(model, main_cost(model)), "payback": model.time_unit or ""}
    header: list[Cell] = ["name", "status"]
    header += [Label(key + end, units[key]) for key in units for end in ("", "_low", "_high")]
    header += ["extra_investment"] if model.costs else []
    rows = []
    for outcome, design in zip(result.outcomes, result.designs, strict=True):
        row: list[Cell] = [outcome.name, design.status]
        for key in units:
            row += with_limits(getattr(outcome, key) or Interval(None), key == "gain")
        rows.append(row + ([exact(outcome.investment)] if model.costs else []))
    return Table("gains", header, rows, "What each change gains, with the limits of each figure.")
