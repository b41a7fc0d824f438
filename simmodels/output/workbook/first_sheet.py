"""What a workbook's first sheet, and its last, take from a page."""

from dataclasses import replace
from itertools import islice
from typing import Any

from simmodels.measure.states import BUSY
from simmodels.output import formats
from simmodels.output.cells import Number, Row, Table, as_numbers, from_columns, with_limits
from simmodels.output.design.orders import late_orders
from simmodels.output.design.view import DesignView, KeyFigure
from simmodels.output.page import Page, Room
from simmodels.statistics.estimate import Interval
from simmodels.studies.results import RunResult
from simmodels.version import __version__
from simmodels.wording.figures import fitting_unit, with_unit

_ROOM = Room(rows=10, columns=7)
_MOST_ROWS = 40  # of any table here
_MOST_WARNINGS = 20
_MOST_STATIONS = 40
_MOST_METRICS = 30
_LARGEST_EXACT = 10**15  # a spreadsheet keeps 15 digits


def first_sheet(page: Page[Any]) -> tuple[str, list[Table]]:
    """The answer, and the tables that stand under it."""
    design = page.design
    if design and design.result.model.processes:
        design = replace(design, told=design.told or ())  # further runs would spoil their notes
    answer = "\n".join([page.answer, *page.reasons])
    tables = [*page.tables(_ROOM), *([page.guesses.table] if page.guesses else [])]
    parts = list(map(_cut_to_fit, tables))
    if page.paste:
        lines = [(line,) for line in page.paste.text.splitlines()]
        parts.append(Table("For the model file", (), lines, page.paste.note))
    if design is None:
        return answer, [*parts, _warnings(page), *page.assumptions()]
    told = " ".join(design.sentences)
    figures = _key_figures(design.result, design.key_figures, [] if answer else page.metrics)
    if answer:
        note = "The assumptions, and the sheets of phases and costs, are of this design too."
        parts += [_warnings(page), figures._replace(name=design.heading, note=f"{told} {note}")]
    else:
        parts += [figures, _warnings(page)]
    if design.late_orders.rows:
        parts.append(
            late_orders(design.result, _ROOM.rows, has_range=False)._replace(name="Orders at risk")
        )
    return answer or told, [*parts, _stations(design), *page.assumptions()]


def about_sheet(page: Page[Any]) -> Table:
    """The single facts of the page's JSON, its warnings, and how to repeat it."""
    document = {"format": formats.FORMAT, **page.document()}
    facts = [item for item in document.items() if isinstance(item[1], str | int | float | None)]
    facts += [(f"warning ({warning.kind})", warning.message) for warning in page.warnings]
    facts.append(("version", __version__))
    if page.paste:
        facts.append(("best", page.paste.text))
    if source := page.source:
        facts.append(("command", source.command_line))
        if source.processes:
            note = "not in the command or the model; give them in Python as processes="
            facts.append(("processes", f"{note}[{', '.join(source.processes)}]"))
        facts += [("model", line) for line in source.yaml.splitlines()]
    rows = [
        (key, str(value) if isinstance(value, int) and value >= _LARGEST_EXACT else value)
        for key, value in facts
    ]
    return Table("about", ["key", "value"], rows, "The study's single facts, and how to repeat it.")


def _cut_to_fit(table: Table) -> Table:
    """A table of the page with numbers in its cells. The other sheets have what is cut off."""
    rows = list(islice(table.rows, _MOST_ROWS + 1))
    columns = list(zip(table.header, *rows[:_MOST_ROWS], strict=True))
    if not rows:
        return table._replace(rows=[])
    if table.keys > 1 and len(columns) > _ROOM.columns:
        keys = zip(*(column[1:] for column in columns[: table.keys]), strict=True)
        told = (", ".join(map("{} = {}".format, table.header, values)) for values in keys)
        columns[: table.keys] = [("design", *told)]
    more = " The other sheets have the rest." if len(rows) > _MOST_ROWS else ""
    fitted = from_columns(table.name, list(map(as_numbers, columns[: _ROOM.columns])))
    return fitted._replace(note=table.note + more, best=table.best)


def _key_figures(result: RunResult, found: list[KeyFigure], asked: list[str]) -> Table:
    """Those of the report, then the model's measures, and the metrics asked for if they are few."""
    model = result.model
    figures = [
        (key_figure.words, key_figure.interval, key_figure.unit, key_figure.aside)
        for key_figure in found
    ]
    for name in dict.fromkeys([*model.measures, *(asked if len(asked) <= _MOST_METRICS else ())]):
        if name in result.metrics and name not in (key_figure.metric for key_figure in found):
            unit = fitting_unit(model, name, [result.metrics[name]])
            words = with_unit(name, unit.name) if unit.name.startswith("/") else name
            figures.append((words, result.metrics[name].scaled(unit.factor), unit.name, ""))
    has_limits = any(interval.low != interval.high for _, interval, _, _ in figures)
    width = len(Interval._fields) if has_limits else 1
    rows: list[Row] = []
    for words, interval, unit_name, aside in figures:
        as_percent = unit_name == "%"
        cells = with_limits(interval.scaled(0.01) if as_percent else interval, as_percent)
        is_told = unit_name.startswith("/")  # as in "output per hour"
        rows.append([words if is_told else with_unit(words, unit_name), *cells[:width], aside])
    return Table("Key figures", ["figure", *("value", "low", "high")[:width], ""], rows)


def _stations(seen: DesignView) -> Table:
    """A row for each phase, resource and stock, unless they are so many that they hide the rest."""
    stations = [*seen.phases, *seen.pools]
    mark = " (bottleneck)" if len(seen.bottlenecks) == 1 else " (may be the bottleneck)"
    rows: list[Row] = []
    for station in stations if len(stations) <= _MOST_STATIONS else ():
        name = station.name + (mark if station.name in seen.bottlenecks else "")
        working = dict(station.shares).get(BUSY, 0) if station.shares else None
        notes = [*station.notes, *([f"mean wait {station.wait}"] if station.wait else [])]
        rows.append((name, Number(working, 0, "%"), "; ".join(notes)))
    note = "Shares leave out the time off." if seen.result.model.has_gates else ""
    return Table("Where the time goes", ("station", "working (%)", "what else"), rows, note)


def _warnings(page: Page[Any]) -> Table:
    rows = [(warning.message,) for warning in page.warnings[:_MOST_WARNINGS]]
    if more := len(page.warnings) - len(rows):
        rows.append((f"The sheet about has {more:,} more.",))
    return Table("Warnings", (), rows or [("None.",)])
