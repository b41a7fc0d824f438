"""Charts with a row for each phase, resource or change: its name, its bars, and a note."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from numpy.typing import ArrayLike
from rich.cells import cell_len

from simmodels.output.charts.style import LETTER, SMALL, canvas
from simmodels.palette import FAINT, INK, MUTED
from simmodels.wording.figures import short

_ROOMY_ROWS = 12
_MOST_TEXT = 0.56  # of the width. With more, the text goes above the bars
_RECTANGLE = [Path.MOVETO, Path.LINETO, Path.LINETO, Path.LINETO, Path.CLOSEPOLY]


class Rows:
    """Row 0 is at the top. The heading stands over the notes."""

    def __init__(
        self, width: float, names: Sequence[str], notes: Sequence[str] = (), heading: str = ""
    ) -> None:
        letters = int(width / LETTER)
        note_letters = max(map(cell_len, [*notes, heading]))
        names = [short(name, min(letters - note_letters - 2, 44)) for name in names]
        is_stacked = max(map(cell_len, names)) + note_letters > _MOST_TEXT * letters
        pitch = 0.42 if is_stacked else 0.34 if len(names) <= _ROOMY_ROWS else 0.2
        self.thickness = 0.36 if is_stacked else 0.74
        self.figure, self.axes = canvas(width, 0.55 + 0.15 * bool(heading) + pitch * len(names))
        axes = self.axes
        top = -0.66 if is_stacked else -0.5
        axes.set_ylim(len(names) + top, top)
        if is_stacked:  # so that it is clear which text belongs to which bar
            borders = np.arange(len(names)) + top
            axes.hlines(borders, 0, 1, FAINT, lw=0.6, transform=axes.get_yaxis_transform())
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
        self.names: list[Text] = []
        rise = 0.39 if is_stacked else 0
        for row, name in enumerate(names):
            self.names.append(self._write(name, 0, row - rise, is_inside=is_stacked))
        self.notes = [
            self._write(note, 1, row - rise, is_inside=is_stacked) for row, note in enumerate(notes)
        ]
        if heading:
            above = top - 0.1 / pitch
            self._write(heading, 1, above, is_inside=is_stacked).set_color(MUTED)

    def _write(self, words: str, side: int, y: float, is_inside: bool) -> Text:
        """Writes at the left (side 0) or the right (side 1) of the plot."""
        goes_right = (side == 0) == is_inside
        gap = 0 if is_inside else 0.015 if goes_right else -0.015
        place = self.axes.get_yaxis_transform()
        look: Any = {"va": "center", "color": INK, "size": SMALL, "transform": place}
        text = self.axes.text(side + gap, y, words, ha="left" if goes_right else "right", **look)
        if is_inside:  # over the grid
            text.set_bbox({"facecolor": "white", "linewidth": 0, "pad": 0.5})
        return text

    def bars(
        self, rows: ArrayLike, begins: ArrayLike, ends: ArrayLike, thinner: float = 1, **look: Any
    ) -> PathPatch:
        """Draws bars that look alike as one shape, which is far quicker and smaller than many."""
        middle, left, right = np.broadcast_arrays(*np.atleast_1d(rows, begins, ends))
        top = middle - self.thickness * thinner / 2
        bottom = middle + self.thickness * thinner / 2
        corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        points = np.transpose(corners, (2, 0, 1)).reshape(-1, 2)
        shape = PathPatch(Path(points, _RECTANGLE * len(middle)), **({"linewidth": 0} | look))
        shape.set_in_layout(False)
        self.axes.add_artist(shape)
        return shape
