"""Renders a page's main chart as a picture."""

import io
import textwrap
from typing import Any

from simmodels.output.charts.style import FULL, LETTER, chart_style
from simmodels.output.page import Page

DOTS_PER_INCH = 150


def render_picture(page: Page[Any], kind: str, width: float = FULL) -> bytes | None:
    """The contents of a "png" or an "svg" file, or None if the page has nothing to draw."""
    with chart_style():
        for chart in page.main_charts():
            if figure := chart.draw(width):
                letters = int(figure.get_figwidth() / LETTER / 1.1)
                lines = textwrap.wrap(f"{page.title}. {chart.title} {chart.caption}", letters)
                figure.text(0, 1.02, "\n".join(lines), va="bottom")
                content = io.BytesIO()
                same_every_time = {"Date" if kind == "svg" else "Software": None}
                figure.savefig(
                    content,
                    format=kind,
                    dpi=DOTS_PER_INCH,
                    bbox_inches="tight",
                    metadata=same_every_time,
                )
                return content.getvalue()
    return None
