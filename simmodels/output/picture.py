"""Renders a chart of a page as a picture, with its caption under it."""

import io
import textwrap
from collections.abc import Iterable
from typing import Any

from simmodels.output.cells import Chart
from simmodels.output.charts.style import FULL, LETTER, chart_style
from simmodels.output.page import Page

_DOTS_PER_INCH = 150
_LINE = 0.2  # of text, in inches


def picture_of(
    page: Page[Any], charts: Iterable[Chart], kind: str, width: float = FULL
) -> bytes | None:
    """A "png" or an "svg" file of the first of these charts that shows anything, if one does."""
    with chart_style():
        for chart in charts:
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
