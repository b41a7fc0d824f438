"""The tables of a sweep, a search or a comparison. Each design has a number, or else a name."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from simmodels.estimates.findings import numbers_by_name
from simmodels.goals.costs import main_cost
from simmodels.measure.metrics.catalog import catalog, unit_of
from simmodels.measure.metrics.choosing import USUAL_METRICS, MetricSet
from simmodels.model.model import Model
from simmodels.output import formats
from simmodels.output.formats import as_sweep
from simmodels.output.tables.finalists import standing_columns
from simmodels.output.workbook.cells import (
    MOST_COLUMNS,
    Cell,
    Label,
    Row,
    Table,
    column_of_means,
    exact,
    from_columns,
    with_limits,
)
from simmodels.output.workbook.metrics import LIMITS, is_share, metric_label
from simmodels.statistics.estimate import Interval
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.results import RunResult
from simmodels.wording.figures import fitting_unit, with_unit

_MOST_SETTINGS_IN_COLUMNS = 12
_ZERO = Interval(0, 0, 0)


def _keys(result: StudyResult) -> Row:
    """The column that tells the designs apart in every table."""
    if isinstance(result, CompareResult):
        return ["name", *result.names]
    return ["design", *range(1, len(result.designs) + 1)]


def _as_sweep(result: StudyResult) -> StudyResult:
    return as_sweep(result) if isinstance(result, CompareResult) else result


def _settings_of(design: RunResult) -> dict[str, Cell]:
    plain = formats.plain_settings(design.settings)
    return {path: formats.cell(value) for path, value in plain.items()}


def _settings_fit(result: StudyResult) -> bool:
    is_a_grid = not isinstance(result, CompareResult)
    return is_a_grid and len(result.paths) <= _MOST_SETTINGS_IN_COLUMNS


def _key_columns(result: StudyResult) -> list[Row]:
    """Each design's number or name and, if there is room for them, its settings."""
    values = list(map(_settings_of, result.designs))
    paths = result.paths if _settings_fit(result) else []
    return [_keys(result), *([path, *(own[path] for own in values)] for path in paths)]


def comparison(result: StudyResult, metrics: list[str]) -> Table:
    """A row for each design, with as many of the main means as fit."""
    designs = _as_sweep(result).designs_with(
        MetricSet(tuple(metrics)) if metrics else USUAL_METRICS
    )
    keys = _key_columns(result)
    standing: list[Row] = []
    if any(design.status for design in designs):
        standing.append(["status", *(design.status for design in designs)])
    if result.ranking and not isinstance(result, CompareResult):
        ranks = {design: rank for rank, design in enumerate(result.ranking, 1)}
        standing.append(["rank", *map(ranks.get, result.designs)])
    basis: list[Row] = [["replications", *(design.replication_count for design in designs)]]
    if jobs := standing_columns(result, result.designs).get("jobs"):
        basis.append(["jobs", *jobs])
    basis.append(["warnings", *(" ".join(w.kind for w in design.warnings) for design in designs)])
    room = MOST_COLUMNS - len(keys) - len(standing) - len(basis)
    means = [_means(result, designs, name) for name in (metrics or result.headline())[:room]]
    purpose = "A row for each design, with its main figures."
    table = from_columns("comparison", [*keys, *standing, *means, *basis], purpose, len(keys))
    best = (row for row, design in enumerate(result.designs) if design is result.winner)
    return table._replace(best=next(best, None))


def _means(result: StudyResult, designs: Sequence[RunResult], name: str) -> Row:
    figures = [design.metrics.get(name, Interval(None)) for design in designs]
    unit = fitting_unit(result.model, name, figures)
    means = column_of_means([figure.scaled(unit.factor) for figure in figures])
    return [with_unit(name, unit.name), *means]


def settings(result: StudyResult) -> Table:
    """A row for each design and setting, where `comparison` has no columns for them."""
    key, *keys = _keys(result)
    rows = [
        (own, path, value)
        for own, design in zip(keys, result.designs, strict=True)
        if not _settings_fit(result)
        for path, value in _settings_of(design).items()
    ]
    return Table("settings", [key, "setting", "value"], rows, "What each design sets.", 2)


def results(result: StudyResult, metrics: list[str]) -> Table:
    """A row for each design and metric, but for the metrics that are 0 throughout."""
    key, *keys = _keys(result)
    sweep = _as_sweep(result)
    left_out = _always_zero(result, metrics)
    names = [name for name in metrics or formats.design_columns(result) if name not in left_out]
    figures = [
        design.metrics
        for design in sweep.designs_with(MetricSet(tuple(metrics)) if metrics else USUAL_METRICS)
    ]
    rows = _long_rows(result, [[own] for own in keys], figures, names)
    purpose = "Every metric of every design, with the limits of its confidence interval."
    return Table("results", [key, "metric", *LIMITS], rows, purpose, 2)


def _always_zero(result: StudyResult, asked: list[str]) -> set[str]:
    """Such metrics, mostly of features that the line lacks, would fill over a third of the rows."""
    if asked:
        return set()
    designs = _as_sweep(result).designs_with()
    found = set()
    for name in {*formats.design_columns(result)} - {*result.headline()}:
        figures = (design.metrics[name] for design in designs if name in design.metrics)
        if next(figures, None) == _ZERO and all(figure == _ZERO for figure in figures):
            found.add(name)
    return found


def differences(result: StudyResult, metrics: list[str]) -> Table:
    """A row for each design and main metric."""
    header, *keys = zip(*_key_columns(result), strict=True)
    names = metrics or result.headline()
    figures = [
        design.difference or {}
        for design in _as_sweep(result).designs_with(
            MetricSet(tuple(names)) if names else USUAL_METRICS
        )
    ]
    rows = _long_rows(result, keys, figures, names) if any(figures) else []
    base = "the line as it is" if isinstance(result, CompareResult) else "the design before it"
    purpose = f"How much each design differs from {base}."
    return Table("differences", [*header, "metric", *LIMITS], rows, purpose, len(header) + 1)


def _long_rows(
    result: StudyResult,
    keys: Sequence[Row],
    figures: Sequence[Mapping[str, Interval]],
    names: Sequence[str],
) -> Iterator[Row]:
    models = _models_with(result, names)
    metrics = [(metric_label(model, name), is_share(model, name)) for name, model in models.items()]
    for key, own in zip(keys, figures, strict=True):
        found = numbers_by_name(own)
        for metric, as_percent in metrics:
            figure = found.get(metric.name)
            if figure and figure[0] is not None:
                yield *key, metric, *with_limits(figure, as_percent)


def _models_with(result: StudyResult, metrics: Sequence[str]) -> dict[str, Model]:
    """For each metric, a model that has it. A setting may bring metrics that the line lacks."""
    found = {}
    for name in metrics:
        for model in chain([result.model], (design.model for design in result.designs)):
            if name in catalog(model) or catalog(model).is_detail(name):
                found[name] = model
                break
    return found


def units(result: StudyResult, metrics: list[str]) -> Table:
    """A row for each metric."""
    models = _models_with(result, metrics or formats.design_columns(result))
    zero = _always_zero(result, metrics)
    note = "0 wherever it was measured, so it has no rows in results"
    rows = [
        (name, unit_of(model, name), note if name in zero else None)
        for name, model in models.items()
    ]
    purpose = "The unit of each metric, and which metrics are always 0."
    return Table("units", ["metric", "unit", "note"], rows, purpose)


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
