"""Renders a page as text for a terminal."""

import textwrap
from typing import Any

from simmodels.output.cells import Code, Table
from simmodels.output.page import Page
from simmodels.output.text_layout import paragraph, table


def render_text(page: Page[Any]) -> str:
    """The page's title and its `brief`."""
    heading = f"{paragraph(page.title)}\n{paragraph(page.about)}"
    return "\n\n".join(filter(None, (heading, *map(_as_text, page.brief()))))


def _as_text(part: str | Table | Code) -> str:
    if isinstance(part, Code):
        return f"{part.note}\n\n{textwrap.indent(part.text, '  ')}"
    if isinstance(part, str):  # points that have a line each are indented after it
        return "\n".join(
            paragraph(line, "  " if "\n" in part else "") for line in part.splitlines()
        )
    header = list(map(str, part.header))
    if len(header) > 4 or any("." in heading for heading in header):
        header = [".\n".join(h.rsplit(".", 1)).replace(" (", "\n(") for h in header]
    rows = [list(map(str, row)) for row in part.rows]
    return table(header, rows, part.keys) if rows else ""
