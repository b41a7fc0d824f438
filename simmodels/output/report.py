"""Renders a page as one offline HTML file, which a manager or an examiner can read and print."""

import re
import textwrap
from typing import Any

from markupsafe import Markup
from rich.cells import cell_len

from simmodels.cautions import Caution
from simmodels.diagram.replay.page import render_replay
from simmodels.output.cells import Chart, Heading, Row, Table, from_columns
from simmodels.output.charts.style import FULL, HALF, chart_style, to_svg
from simmodels.output.design.assumptions import line_assumptions
from simmodels.output.page import Page, Room
from simmodels.output.text_layout import column_groups
from simmodels.templates import fill_in
from simmodels.version import __version__

_ROOM = Room(rows=25, columns=8)
_MOST_MODEL_CHARACTERS = 200_000
_WARNINGS_ON_TOP = 2
_LONGEST_OPENING = 200  # of a warning, in characters
# In characters, at the size of a table's text.
_PAPER = 96
_PHONE = 42
_WRAPPED_LABEL = 18


def render_report(page: Page[Any]) -> str:
    """The whole report as HTML, with its charts inside it."""
    design = page.design
    # The first screen has room for a little of the first few warnings.
    brief = [Caution(w.kind, _opening(w.message)) for w in page.warnings[:_WARNINGS_ON_TOP]]
    model_text = page.source.yaml if page.source else ""
    if len(model_text) > _MOST_MODEL_CHARACTERS:
        model_text = f"{model_text[:_MOST_MODEL_CHARACTERS]}\n# cut short here: keep its file"
    return fill_in(
        "report.html",
        page=page,
        design=design,
        brief_warnings=brief,
        full_warnings=[] if brief == page.warnings else page.warnings,
        tables=page.tables(_ROOM),
        assumptions=line_assumptions(design.result.model) if design else [],
        replay=render_replay(design.result.model) if design else None,
        model_text=model_text,
        version=__version__,
        svgs=_svgs,
        fit_to_paper=fit_to_paper,
    )


def render_part(part: str, page: Page[Any], **values: Any) -> str:
    """One of the parts that `live/answer.html` makes of the report's own."""
    tools = {"svgs": _svgs, "fit_to_paper": fit_to_paper, "room": _ROOM}
    return fill_in("live/answer.html", part=part, page=page, values=values, **tools)


def _opening(message: str) -> str:
    if len(message) <= _LONGEST_OPENING:
        return message
    sentence = re.split(r"(?<=\.) (?=[A-Z])", message)[0]
    return textwrap.shorten(sentence, _LONGEST_OPENING, placeholder=" …")


def _svgs(chart: Chart) -> list[Markup]:
    """The chart as SVG, if it shows anything, and then drawn for a phone if it is too wide."""
    with chart_style():
        figure = chart.draw(FULL) if chart.title else None
        narrow = chart.draw(HALF) if figure and figure.get_figwidth() > HALF else None
        drawn = {chart.name: figure, f"{chart.name}_narrow": narrow}
        # Matplotlib escapes the text that it puts in an SVG.
        return [Markup(to_svg(each, name)) for name, each in drawn.items() if each]


def fit_to_paper(table: Table) -> list[tuple[Table, bool]]:
    """A table in parts that fit A4, each with whether it is too wide for a phone.

    Every part repeats the columns that say what a row is.
    """
    rows = list(table.rows)
    if not rows:
        return []
    header = table.header or (table.name, *[""] * (len(rows[0]) - 1))
    keys = table.keys if table.header else len(header)
    columns = list(zip(header, *rows, strict=True))
    widths = [_width(column, is_key=index < keys) for index, column in enumerate(columns)]
    groups = column_groups(widths, keys, _PAPER)
    # The least room that needs no more tables shares the columns out evenly.
    for room in range(_PAPER // 2, _PAPER):
        if len(even := column_groups(widths, keys, room)) == len(groups):
            groups = even
            break
    parts = []
    for group in groups:
        part = from_columns(table.name, [columns[index] for index in group], keys=keys)
        is_wide = len(column_groups([widths[index] for index in group], 1, _PHONE)) > 1
        parts.append((part._replace(best=table.best), is_wide))
    return parts


def _width(column: Row, is_key: bool) -> int:
    """A heading wraps between its words, and so does a row's name; a figure stays whole."""
    heading, *cells = column
    words = heading.words if isinstance(heading, Heading) else ""
    longest_word = max(map(cell_len, re.split(r"[ ._]", f"{heading} {words}")))
    widest = max(cell_len(str(cell)) for cell in cells)
    if is_key:
        typed = (word for cell in cells if isinstance(cell, str) for word in cell.split())
        widest = max([min(widest, _WRAPPED_LABEL), *map(cell_len, typed)])
    return max(longest_word, widest)
