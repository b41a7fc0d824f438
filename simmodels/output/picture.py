"""Renders a page's main chart as a picture, with its caption under it."""

import io
import textwrap
from typing import Any

from simmodels.output.charts.style import FULL, LETTER, chart_style
from simmodels.output.page import Page

_DOTS_PER_INCH = 150
_LINE = 0.2  # of text, in inches


def render_picture(page: Page[Any], kind: str, width: float = FULL) -> bytes | None:
    """The contents of a "png" or an "svg" file, or None if the page has nothing to draw."""
    with chart_style():
        for chart in page.main_charts():
            if figure := chart.draw(width):
                letters = int(figure.get_figwidth() / LETTER / 1.1)
                lines = textwrap.wrap(f"{page.title}. {chart.title} {chart.caption}", letters)
                figure.set_figheight(figure.get_figheight() + _LINE * len(lines))
                figure.supxlabel("\n".join(lines), x=0.01, ha="left", size="medium")
                content = io.BytesIO()
                same_every_time = {"Date" if kind == "svg" else "Software": None}
                figure.savefig(content, format=kind, dpi=_DOTS_PER_INCH, metadata=same_every_time)
                return content.getvalue()
    return None
