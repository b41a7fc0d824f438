"""Where the boxes and arrows go. Graphviz ranks the boxes, and leads the arrows round them.

A long line is folded: its ranks run along a row, and back along the next. Sizes are in pixels.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Floats

BOX_WIDTH = 146
_GAP = 34
_MARGIN = 22  # above and below, for arrows that go round
_MOST_IN_A_COLUMN = 4
_APART = 6  # how far an arrow gives way to one that goes back
_POINTS_PER_INCH = 72
_ONE_AT_A_TIME = threading.Lock()  # Graphviz keeps its state in globals

Arrow = tuple[int, int]  # the entrance is OUTSIDE, and the exit is one past the phases


class Layout(NamedTuple):
    """One arrangement of the diagram."""

    width: int
    height: int
    corners: dict[int, tuple[int, int]]  # the top left of each box
    curves: list[Floats]  # for each way, the points of a Bézier curve

    @property
    def paths(self) -> list[str]:
        """The curves in SVG."""
        points = ([f"{x:.0f} {y:.0f}" for x, y in curve] for curve in self.curves)
        return [f"M{first} C{' '.join(others)}" for first, *others in points]


def columns_of(heights: dict[int, int], ways: list[Arrow]) -> list[list[int]]:
    """The boxes in columns, so that jobs flow from each to the next and few arrows cross."""
    with _graph(heights, ways, rankdir="LR", splines="none") as graph:
        graph.add_subgraph([min(heights)], name="first", rank="source")
        graph.add_subgraph([max(heights)], name="last", rank="sink")
        graph.layout("dot")
        places = {node: _point(graph.get_node(node).attr["pos"]) for node in heights}
    ranks = defaultdict(list)
    for node in sorted(heights, key=lambda node: (round(places[node][0]), -places[node][1])):
        ranks[round(places[node][0])].append(node)
    parts = (
        np.array_split(rank, math.ceil(len(rank) / _MOST_IN_A_COLUMN)) for rank in ranks.values()
    )
    return [column.tolist() for part in parts for column in part]


def fold(
    columns: list[list[int]], heights: dict[int, int], ways: list[Arrow], across: int
) -> Layout:
    """Lays the columns out with so many side by side."""
    across = min(across, len(columns))
    corners = {}
    top = _MARGIN
    for row, first in enumerate(range(0, len(columns), across)):
        band = columns[first : first + across]
        needed = [sum(heights[node] + _GAP for node in column) for column in band]
        for place, (column, height) in enumerate(zip(band, needed, strict=True)):
            x = (across - 1 - place if row % 2 else place) * (BOX_WIDTH + _GAP)
            y = top + (max(needed) - height) // 2
            for node in column:
                corners[node] = x, y
                y += heights[node] + _GAP
        top += max(needed)
    width = across * (BOX_WIDTH + _GAP) - _GAP
    height = top - _GAP + _MARGIN
    bounds = (-_APART, 1), (width + _APART, height - 1)
    curves = [points.clip(*bounds) for points in _curves(corners, heights, ways)]
    return Layout(width, height, corners, curves)


def _curves(
    corners: dict[int, tuple[int, int]], heights: dict[int, int], ways: list[Arrow]
) -> Iterator[Floats]:
    """The points of each arrow's Bézier curve."""
    with _graph(heights, ways, splines="true", esep="+9", sep="+12", notranslate="true") as graph:
        for node, (x, y) in corners.items():
            graph.get_node(node).attr["pos"] = f"{x + BOX_WIDTH / 2},{y + heights[node] / 2}"
        graph.layout("nop")
        curves = [graph.get_edge(*way).attr["pos"] for way in ways]
    for (start, end), curve in zip(ways, curves, strict=True):
        points = np.array([_point(text) for text in curve.split()])
        if start != end and (end, start) in ways:
            dx, dy = points[-1] - points[0]
            points += np.array([-dy, dx]) * _APART / (math.hypot(dx, dy) or 1)
        yield points


@contextmanager
def _graph(heights: dict[int, int], ways: list[Arrow], **settings: str) -> Iterator[Any]:
    """Boxes are known by number and have no text, so no user's name reaches Graphviz."""
    import pygraphviz

    # Closing it here keeps the garbage collector from doing so in another thread's turn.
    with _ONE_AT_A_TIME, closing(pygraphviz.AGraph(directed=True, **settings)) as graph:
        graph.node_attr.update(shape="box", label="", width=BOX_WIDTH / _POINTS_PER_INCH)
        graph.edge_attr.update(dir="none")  # the page adds the heads
        for node, height in heights.items():
            graph.add_node(node, height=height / _POINTS_PER_INCH)
        graph.add_edges_from(ways)
        yield graph


def _point(text: str) -> tuple[float, float]:
    x, y = text.split(",")
    return float(x), float(y)
