"""The line as boxes and arrows, laid out as the replay is, with its bottleneck marked."""

from collections.abc import Collection

from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.path import Path

from simmodels.diagram import layout
from simmodels.diagram.ways import labelled_ways, lines_of, ways_on
from simmodels.model.fields import UNLIMITED
from simmodels.model.line.phase import Phase
from simmodels.model.routing.stages import OUTSIDE
from simmodels.output.charts.style import MOST_ROWS, SMALL, NotebookFigure
from simmodels.palette import ACCENT, INK, MUTED
from simmodels.studies.results import RunResult
from simmodels.wording.figures import fitting_unit, number, plural, short

_MOST_ARROWS = 150
_PIXELS_PER_INCH = 96
_LINE = 16  # from one line of text to the next, in pixels
_PADDING = 7
_OTHER_FATES = {"lost": "lost", "abandoned": "gave up", "scrapped": "scrapped", "joined": "joined"}


def diagram(result: RunResult, bottlenecks: Collection[str], width: float) -> Figure | None:
    """Draws a box for each phase and an arrow for each route, unless there are too many phases."""
    model = result.model
    if len(model.phases) > MOST_ROWS:
        return None
    labels = labelled_ways(model)
    marks = {k: _mark(phase, bottlenecks) for k, phase in enumerate(model.phases)}
    names = {k: lines_of(phase.name) for k, phase in enumerate(model.phases)}
    boxes = {k: [*names[k], *_phase(result, k), *filter(None, [marks[k]])] for k in marks}
    boxes = {OUTSIDE: _entrance(result), **boxes, len(model.phases): _exit(result)}
    for node, ways in ways_on(model, labels).items():
        boxes[node] += (line for way in ways for line in lines_of(f"→ {way}"))
    heights = {node: _LINE * len(lines) + 2 * _PADDING for node, lines in boxes.items()}
    arrows = sorted((start, end) for start, end in labels if isinstance(end, int))[:_MOST_ARROWS]
    across = int(width * _PIXELS_PER_INCH / layout.BOX_WIDTH)
    placed = layout.fold(layout.columns_of(heights, arrows), heights, arrows, across)
    page_width = max(width * _PIXELS_PER_INCH, placed.width + 2 * _PADDING)
    margin = (page_width - placed.width) / 2
    figure = NotebookFigure((page_width / _PIXELS_PER_INCH, placed.height / _PIXELS_PER_INCH))
    axes = figure.add_axes(
        (0, 0, 1, 1), xlim=(-margin, page_width - margin), ylim=(placed.height, 0)
    )
    axes.set_axis_off()
    for node, (x, y) in placed.corners.items():
        edge, face = (ACCENT, "#fff3ea") if marks.get(node) else ("#b9c1c9", "#f6f8fa")
        axes.add_patch(Rectangle((x, y), layout.BOX_WIDTH, heights[node], ec=edge, fc=face))
        for row, line in enumerate(boxes[node]):
            place = x + _PADDING, y + _PADDING + _LINE * (row + 0.5)
            text = axes.text(*place, line, va="center", size=SMALL, color=MUTED)
            if row < len(names.get(node, [line])):
                text.set(weight="bold", color=INK)
            elif line == marks.get(node):
                text.set(color=ACCENT)
    for points in placed.curves:
        curve = Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])
        axes.add_patch(FancyArrowPatch(path=curve, arrowstyle="-|>", mutation_scale=9, color=MUTED))
    return figure


def _mark(phase: Phase, bottlenecks: Collection[str]) -> str:
    used = [*phase.pools("takes", "needs"), *(n for cause in phase.causes for n in cause.needs)]
    doubt = "?" if len(bottlenecks) > 1 else ""
    if phase.name in bottlenecks:
        return f"bottleneck{doubt}"
    return next((f"short of {short(n, 9)}{doubt}" for n in used if n in bottlenecks), "")


def _phase(result: RunResult, k: int) -> list[str]:
    """Its equipment, and how busy it is."""
    phase = result.model.phases[k]
    places = result.model.places(k)
    room = "unlimited queue" if places == UNLIMITED else plural(int(places), "waiting place")
    if not phase.is_delay:
        working = result.mean(f"{phase.name}.busy_share")
        return [plural(int(phase.channels), "channel"), room, f"{working:.0%} working"]
    at_work = f"{number(result.mean(f'{phase.name}.busy_mean'), 2)} at work"
    equipment = ["unlimited channels", room] if phase.has_queue else ["a pure delay"]
    return [*equipment, at_work]


def _entrance(result: RunResult) -> list[str]:
    return ["In", _flow(result, "arrived")]


def _exit(result: RunResult) -> list[str]:
    """Every way of leaving, so that they add up to the arrivals."""
    others = (_flow(result, fate) for fate in _OTHER_FATES if result.mean(fate))
    return ["Out", _flow(result, "served"), *others]


def _flow(result: RunResult, fate: str) -> str:
    """A rate, as `12/d arrived`. A fixed set of jobs, or a run with no unit, keeps its counts."""
    model = result.model
    jobs = result.mean(fate)
    fate = _OTHER_FATES.get(fate, fate)
    duration = result.mean("duration")
    if not (model.time_unit and duration and model.run.duration):
        return f"{number(jobs, 3)} {fate}"
    unit = fitting_unit(model, "throughput", [result.metrics.get("throughput")])
    return f"{number(jobs * unit.factor / duration, 3)}{unit.name} {fate}"
