"""The tables of `fit` and `check`, which rest on what was observed."""

from typing import Any

from simmodels.calibration.checking.figures import kind_of
from simmodels.calibration.checking.result import CheckResult, Comparison
from simmodels.calibration.fitting.fit import FitResult
from simmodels.calibration.fitting.results import AnyFit, GroupedFit
from simmodels.output import formats
from simmodels.output.tables.check_tables import figure_unit
from simmodels.output.workbook.cells import Cell, Label, Number, Row, Table, exact, known_places
from simmodels.output.workbook.metrics import in_words
from simmodels.text.units import unit_for_rate
from simmodels.wording.figures import with_unit

_TIMES = ("mean", "sd", "min", "mode", "max", "observed")
_MOST_LISTED = 20


def fit_table(result: AnyFit) -> Table:
    """A row for each candidate, step or group."""
    records = result.rows()
    names = formats.columns(records)
    time = result.time_unit or ""
    units = dict.fromkeys(_TIMES, time) | {"rate": time and f"/{time}"}
    header = [Label(name, units.get(name.removeprefix("best_"), "")) for name in names]
    rows = [[_cell(record.get(name)) for name in names] for record in records]
    return Table("results", header, rows, "What was fitted, in full.")


def _cell(value: Any) -> Cell:
    return exact(value) if isinstance(value, float) else formats.cell(value)


def check_table(result: CheckResult) -> Table:
    """A row for each figure of the log."""
    time = result.model.time_unit or "time unit"
    units = {"time": time, "rate": f"jobs/{time}", "count": "jobs"}
    rows: list[Row] = []
    for own in result.comparisons:
        verdict = (own.outside, Number(own.distance, 1))
        rows.append([own.metric, *_log_beside_model(own), *verdict, units[kind_of(own.metric)]])
    purpose = "Each figure of the log (observed), beside the model's mean and range."
    return Table("results", [*Comparison._fields, "unit"], rows, purpose)


def _log_beside_model(own: Comparison, factor: float = 1) -> list[Number]:
    """The log's figure, and then the model's mean and range."""
    places = known_places((own.mean, own.low, own.high), factor) + (own.low != own.high)
    return [Number(x * factor, places) for x in (own.observed, own.mean, own.low, own.high)]


def check_figures(result: CheckResult) -> Table:
    """For the first sheet: the whole line's figures, and those that are furthest outside."""
    furthest = result.outside[:_MOST_LISTED]
    rows: list[Row] = []
    for own in result.comparisons:
        if "." not in own.metric or own.metric in furthest:
            unit = figure_unit(result, own)
            name = with_unit(in_words(result.model, own.metric), unit.name)
            rows.append([name, *_log_beside_model(own, unit.factor), own.side or "within"])
    header = ("figure", "log", "model", "low", "high", "the log is")
    note = "The whole line, and the phases' figures that are furthest outside the model's range."
    return Table("Key figures", header, rows, note)


def fit_figures(result: AnyFit) -> Table:
    """For the first sheet: what was observed, of all the data or of each group."""
    groups = result.groups if isinstance(result, GroupedFit) else {"all": result}
    time = result.time_unit
    rows: list[Row] = []
    header: Row = ()
    for name, own in list(groups.items())[:_MOST_LISTED]:
        if isinstance(own, FitResult):
            header = ("observations", with_unit("mean", time), with_unit("sd", time), "best fit")
            rows.append((name, exact(own.count), exact(own.mean), exact(own.sd), own.best["dist"]))
        else:
            unit = unit_for_rate(time, own.mean)
            header = ("arrivals", with_unit("mean rate", unit.name))
            rows.append((name, exact(own.count), exact(own.mean * unit.factor)))
    note = f"The sheet results has all {len(groups):,} groups." if len(groups) > len(rows) else ""
    return Table("Key figures", ("data", *header), rows, note)
