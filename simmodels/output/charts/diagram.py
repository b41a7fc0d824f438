"""The line from top to bottom, with its bottleneck marked."""

from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle

from simmodels.diagram.ways import Way, labelled_ways
from simmodels.output.charts import captions
from simmodels.output.charts.style import HALF, MOST_ROWS, SMALL, Chart
from simmodels.palette import ACCENT, INK, MUTED
from simmodels.studies.results import RunResult
from simmodels.wording.figures import short

_ROOMY_PHASES = 8
_ROOMY_PHASES_WITH_NOTES = 16
_MOST_ARROWS = 150
_LANES = 5  # for arrows round the side
_LEFT = 0.03  # of a box, as a share of the chart's width
_RIGHT = 0.80
_MIDDLE = (_LEFT + _RIGHT) / 2
_HALF_BOX = 0.33  # half its height, in rows
_LETTER = 0.06  # its usual width on an arrow, in inches
_OVER_ARROWS = {"facecolor": "white", "linewidth": 0, "pad": 0.3}
_LINE = 0.165  # from one line of text to the next, in inches


def diagram(result: RunResult) -> Figure | None:
    """Draws a box for each phase and an arrow for each route, unless there are too many phases."""
    count = len(result.model.phases)
    if count > MOST_ROWS:
        return None
    notes = [captions.notes(phase) for phase in result.model.phases]
    most_notes = max(map(len, notes))
    roomy = count <= (_ROOMY_PHASES_WITH_NOTES if most_notes else _ROOMY_PHASES)
    row_height = 0.72 + 0.23 * most_notes if roomy else 0.25  # in inches
    spare = 0 if roomy else 0.35  # the rows are too low for the first and last lines of text
    figure = Chart((HALF, (count + 1.1 + 2 * spare) * row_height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(count + 0.05 + spare, -1.05 - spare))
    axes.set_axis_off()
    arrivals = captions.arrivals(result)
    if roomy and (mix := captions.mix(result.model)):
        arrivals += f"\n{mix}"
    axes.text(_MIDDLE, -0.78 - spare / 2, arrivals, ha="center", va="center", color=MUTED)
    served = captions.departures(result)
    axes.text(_MIDDLE, count - 0.17 + spare / 2, served, ha="center", va="center", color=MUTED)
    bottlenecks = set(result.bottleneck.names if count > 1 and result.bottleneck else ())
    for k in range(count):
        lines = [captions.equipment(result.model, k), *notes[k]] if roomy else []
        _draw_phase(axes, result, k, bottlenecks, lines, _LINE / row_height)
    labels = labelled_ways(result.model)
    _draw_routes(axes, labels, count, row_height)
    _draw_ends(axes, labels, roomy)
    return figure


def _draw_phase(
    axes: Axes, result: RunResult, k: int, bottlenecks: set[str], lines: list[str], spacing: float
) -> None:
    """Draws one box, with these lines of text under its name if there is room for any."""
    phase = result.model.phases[k]
    write = partial(axes.text, va="center")
    used = [*phase.pools("takes", "needs"), *captions.crews(phase)]
    marked = not bottlenecks.isdisjoint([phase.name, *used])
    box = Rectangle((_LEFT, k - _HALF_BOX), _RIGHT - _LEFT, 2 * _HALF_BOX)
    box.set(edgecolor=ACCENT if marked else "#b9c1c9", facecolor="#fff3ea" if marked else "#f6f8fa")
    axes.add_patch(box)
    busy = captions.activity(result, k)
    left = _LEFT + 0.02
    right = _RIGHT - 0.02
    colour = ACCENT if marked else INK
    top = k - spacing * len(lines) / 2
    if lines:
        write(left, top, short(phase.name, 20), weight="bold")
        write(right, top, busy, ha="right", color=colour)
        for row, line in enumerate(lines, 1):
            write(left, top + row * spacing, line, color=MUTED, size=SMALL)
    else:
        write(left, k, short(phase.name, 22), size=SMALL)
        channels = "" if phase.is_delay else f"{int(phase.channels)} ch, "
        write(right, k, channels + busy, ha="right", color=colour, size=SMALL)
    if marked:
        x = right if lines else _RIGHT + 0.19
        y = k - _HALF_BOX - spacing / 2 if lines else k  # above the box, clear of its text
        words = "bottleneck" if phase.name in bottlenecks else "needs the bottleneck"
        label = write(x, y, words, ha="right", color=ACCENT, size=SMALL, weight="bold")
        label.set(bbox=None if lines else _OVER_ARROWS, zorder=4)


def _draw_ends(axes: Axes, labels: dict[Way, str], roomy: bool) -> None:
    """Writes under a box, or within it if the rows are low, that jobs are lost or scrapped."""
    by_start: dict[int, list[str]] = {}
    for (start, end), words in labels.items():
        if isinstance(end, str):
            by_start.setdefault(start, []).append(f"{end}: {words}" if roomy and words else end)
    for start, ends in by_start.items():
        write = partial(axes.text, va="center", color=ACCENT, size=SMALL)
        if roomy or start < 0:
            write(_LEFT + 0.01, start + 0.5, short(f"↳ {'; '.join(ends)}", 26))
        else:
            write(_MIDDLE, start, f"↳ {', '.join(ends)}", ha="center")


def _draw_routes(axes: Axes, labels: dict[Way, str], exit_node: int, row_height: float) -> None:
    """Draws arrows straight down to the next box, and round the right side to any other."""
    drawn = sorted((start, end) for start, end in labels if isinstance(end, int))[:_MOST_ARROWS]
    lanes = _lanes([(start, end) for start, end in drawn if end != start + 1])
    for start, end in drawn:
        words = labels[start, end]
        if end == start + 1:
            top = start + (_HALF_BOX if start >= 0 else 0.44)  # below the words on arrivals
            _arrow(axes, (_MIDDLE, top), (_MIDDLE, end - _HALF_BOX))
            axes.text(
                _MIDDLE + 0.02,
                (top + end - _HALF_BOX) / 2,
                words,
                va="center",
                color=MUTED,
                size=SMALL,
            )
            continue
        out = _RIGHT + 0.03 + 0.033 * (lanes[start, end] % _LANES)
        sides = [_RIGHT - 0.02 if k in (-1, exit_node) else _RIGHT for k in (start, end)]
        top = -0.78 if start < 0 else start + (0.12 if end > start else 0.22)
        bottom = end - (0.17 if end == exit_node else 0.12 if end > start else 0.22)
        colour = ACCENT if end <= start else MUTED
        axes.plot([sides[0], out, out], [top, top, bottom], color=colour, lw=0.9)
        _arrow(axes, (out, bottom), (sides[1], bottom), colour)
        room = int(max(abs(bottom - top) * row_height / _LETTER, 7))
        upright: Any = {"rotation": 90, "ha": "center", "va": "center", "size": SMALL}
        upright["bbox"] = _OVER_ARROWS
        axes.text(out + 0.017, (top + bottom) / 2, short(words, room), color=colour, **upright)


def _lanes(ways: list[tuple[int, int]]) -> dict[tuple[int, int], int]:
    """Numbers the ways so that those that pass the same box differ. The shortest are innermost."""
    lanes: dict[tuple[int, int], int] = {}
    for way in sorted(ways, key=lambda way: max(way) - min(way)):
        beside = (other for other in lanes if min(other) <= max(way) and min(way) <= max(other))
        taken = {lanes[other] for other in beside}
        lanes[way] = min(set(range(len(taken) + 1)) - taken)
    return lanes


def _arrow(
    axes: Axes, start: tuple[float, float], end: tuple[float, float], colour: str = MUTED
) -> None:
    arrow = FancyArrowPatch(start, end, arrowstyle="-|>", mutation_scale=8, shrinkA=0, shrinkB=0)
    arrow.set(color=colour, linewidth=0.9)
    axes.add_patch(arrow)
