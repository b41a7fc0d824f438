"""The line from top to bottom, with its bottleneck marked."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle

from simmodels.model.fields import UNLIMITED
from simmodels.model.flow.network import network
from simmodels.model.model import Model
from simmodels.output.charts.style import ACCENT, HALF, INK, MUTED, Chart, short
from simmodels.studies.estimates.wording import number, plural
from simmodels.studies.results import RunResult, mean_of

MOST_PHASES = 60
_ROOMY_PHASES = 8
_MOST_ARROWS = 150
_LEFT = 0.03  # of a box, as a share of the chart's width
_RIGHT = 0.80
_MIDDLE = (_LEFT + _RIGHT) / 2
_HALF_BOX = 0.33  # half its height, in rows


def diagram(result: RunResult) -> Figure | None:
    """Draws a box for each phase and an arrow for each route, unless there are too many phases."""
    count = len(result.model.phases)
    if count > MOST_PHASES:
        return None
    roomy = count <= _ROOMY_PHASES
    spare = 0 if roomy else 0.35  # the rows are too low for the first and last lines of text
    figure = Chart((HALF, (count + 1.1 + 2 * spare) * (0.72 if roomy else 0.25)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(count + 0.05 + spare, -1.05 - spare))
    axes.set_axis_off()
    arrivals = f"{number(mean_of(result, 'arrived'), 3)} jobs arrive"
    if lost := mean_of(result, "loss_share"):
        arrivals += f", {lost:.1%} are lost"
    axes.text(_MIDDLE, -0.85 - spare / 2, arrivals, ha="center", va="center", color=MUTED)
    served = f"{number(mean_of(result, 'served'), 3)} are served"
    axes.text(_MIDDLE, count - 0.17 + spare / 2, served, ha="center", va="center", color=MUTED)
    bottlenecks = set(result.bottleneck.names if count > 1 and result.bottleneck else ())
    for k in range(count):
        _draw_phase(axes, result, k, bottlenecks, roomy)
    _draw_routes(axes, result.model)
    return figure


def _draw_phase(axes: Axes, result: RunResult, k: int, bottlenecks: set[str], roomy: bool) -> None:
    phase = result.model.phases[k]
    write = partial(axes.text, va="center")
    marked = not bottlenecks.isdisjoint([phase.name, *phase.needs])
    box = Rectangle((_LEFT, k - _HALF_BOX), _RIGHT - _LEFT, 2 * _HALF_BOX)
    box.set(edgecolor=ACCENT if marked else "#b9c1c9", facecolor="#fff3ea" if marked else "#f6f8fa")
    axes.add_patch(box)
    busy = "" if phase.is_delay else f"{mean_of(result, f'{phase.name}.busy_share'):.0%} working"
    left = _LEFT + 0.02
    right = _RIGHT - 0.02
    colour = ACCENT if marked else INK
    if roomy:
        write(left, k - 0.13, short(phase.name, 24), weight="bold")
        write(left, k + 0.16, short(_equipment(result.model, k), 40), color=MUTED, size=8.5)
        write(right, k - 0.13, busy, ha="right", color=colour)
    else:
        write(left, k, short(phase.name, 22), size=8.5)
        channels = "" if phase.is_delay else f"{int(phase.channels)} ch, "
        write(right, k, channels + busy, ha="right", color=colour, size=8.5)
    if marked:
        x = right if roomy else _RIGHT + 0.19
        y = k + 0.16 if roomy else k
        words = "bottleneck" if phase.name in bottlenecks else "needs the bottleneck"
        write(x, y, words, ha="right", color=ACCENT, size=8.5, weight="bold")


def _equipment(model: Model, k: int) -> str:
    """A phase's channels, waiting places and resources, in words."""
    phase = model.phases[k]
    if phase.is_delay:
        return "; ".join(["a pure delay", *phase.needs])
    places = model.places(k)
    room = "unlimited queue" if places == UNLIMITED else plural(int(places), "waiting place")
    return "; ".join([f"{plural(int(phase.channels), 'channel')}, {room}", *phase.needs])


def _draw_routes(axes: Axes, model: Model) -> None:
    """Draws arrows straight down to the next box, and round the right side to any other."""
    net = network(model)
    ways: dict[tuple[int, int], set[str]] = {(-1, entry): set() for entry in net.entries}
    for source, reached in zip(model.arrivals, net.reached, strict=True):
        for k in reached - {net.exit}:
            for channel in model.phases[k].distinct_channels:
                route = net.route(k, source.type, channel)
                for index, name in enumerate(route.targets):
                    share = f"{route.shares[index]:.0%}" if len(route.shares) > 1 else ""
                    ways.setdefault((k, net.numbers[name]), set()).add(share)
    for (start, end), shares in sorted(ways.items())[:_MOST_ARROWS]:
        words = "/".join(sorted(filter(None, shares))[:2])
        if end == start + 1:
            _arrow(axes, (_MIDDLE, start + _HALF_BOX), (_MIDDLE, end - _HALF_BOX))
            axes.text(_MIDDLE + 0.02, start + 0.5, words, va="center", color=MUTED, size=8)
            continue
        out = _RIGHT + 0.025 + 0.022 * min(abs(end - start), 4) + (0.012 if end < start else 0)
        sides = [_MIDDLE + 0.3 if k in (-1, net.exit) else _RIGHT for k in (start, end)]
        top = -0.85 if start < 0 else start + 0.12
        bottom = end - (0.17 if end == net.exit else 0.12)
        colour = ACCENT if end <= start else MUTED
        axes.plot([sides[0], out, out], [top, top, bottom], color=colour, lw=0.9)
        _arrow(axes, (out, bottom), (sides[1], bottom), colour)
        height = top + (0.12 if end > start else -0.12)
        axes.text(out + 0.008, height, words, va="center", color=colour, size=8)


def _arrow(
    axes: Axes, start: tuple[float, float], end: tuple[float, float], colour: str = MUTED
) -> None:
    arrow = FancyArrowPatch(start, end, arrowstyle="-|>", mutation_scale=8, shrinkA=0, shrinkB=0)
    arrow.set(color=colour, linewidth=0.9)
    axes.add_patch(arrow)
