"""The line from top to bottom, with its bottleneck marked."""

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
_LEFT, _RIGHT = 0.03, 0.80


def diagram(result: RunResult) -> Figure | None:
    model, count = result.model, len(result.model.phases)
    if count > MOST_PHASES:
        return None
    roomy = count <= _ROOMY_PHASES
    spare = 0 if roomy else 0.35  # the rows are too low for the first and last lines of text
    figure = Chart((HALF, (count + 1.1 + 2 * spare) * (0.72 if roomy else 0.25)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(count + 0.05 + spare, -1.05 - spare))
    axes.set_axis_off()
    half = 0.33
    middle = (_LEFT + _RIGHT) / 2
    slowest = set(result.bottleneck.names if count > 1 and result.bottleneck else ())
    lost = mean_of(result, "loss_share")
    arrivals = (
        f"{number(mean_of(result, 'arrived'), 3)} jobs arrive"
        + f", {lost:.1%} are lost" * bool(lost)
    )
    axes.text(middle, -0.85 - spare / 2, arrivals, ha="center", va="center", color=MUTED)
    served = f"{number(mean_of(result, 'served'), 3)} are served"
    axes.text(middle, count - 0.17 + spare / 2, served, ha="center", va="center", color=MUTED)
    for k, phase in enumerate(model.phases):
        marked = not slowest.isdisjoint([phase.name, *phase.needs])
        edge, fill = (ACCENT, "#fff3ea") if marked else ("#b9c1c9", "#f6f8fa")
        axes.add_patch(Rectangle((_LEFT, k - half), _RIGHT - _LEFT, 2 * half, ec=edge, fc=fill))
        places = model.places(k)
        room = "unlimited queue" if places == UNLIMITED else plural(int(places), "waiting place")
        size = (
            "a pure delay"
            if phase.is_delay
            else f"{plural(int(phase.channels), 'channel')}, {room}"
        )
        size = short(size + "".join(f"; {name}" for name in phase.needs), 40)
        busy = (
            "" if phase.is_delay else f"{mean_of(result, f'{phase.name}.busy_share'):.0%} working"
        )
        left, right, colour = _LEFT + 0.02, _RIGHT - 0.02, ACCENT if marked else INK
        if roomy:
            axes.text(left, k - 0.13, short(phase.name, 24), va="center", weight="bold")
            axes.text(left, k + 0.16, size, va="center", color=MUTED, size=8.5)
            axes.text(right, k - 0.13, busy, va="center", ha="right", color=colour)
        else:
            axes.text(left, k, short(phase.name, 22), va="center", size=8.5)
            brief = "" if phase.is_delay else f"{int(phase.channels)} ch, "
            axes.text(right, k, brief + busy, va="center", ha="right", color=colour, size=8.5)
        if marked:
            place = (right, k + 0.16) if roomy else (_RIGHT + 0.19, k)
            axes.text(
                place[0],
                place[1],
                "bottleneck" if phase.name in slowest else "needs the bottleneck",
                va="center",
                ha="right",
                color=ACCENT,
                size=8.5,
                weight="bold",
            )
    _draw_routes(axes, result.model, half)
    return figure


def _draw_routes(axes: Axes, model: Model, half: float) -> None:
    """Straight down to the next box; round the right side to any other."""
    net, middle = network(model), (_LEFT + _RIGHT) / 2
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
            _arrow(axes, (middle, start + half), (middle, end - half))
            axes.text(middle + 0.02, start + 0.5, words, va="center", color=MUTED, size=8)
            continue
        out = _RIGHT + 0.025 + 0.022 * min(abs(end - start), 4) + 0.012 * (end < start)
        top, bottom = start + 0.12, end - 0.12
        sides = [middle + 0.3 if k in (-1, net.exit) else _RIGHT for k in (start, end)]
        top, bottom = (-0.85 if start < 0 else top), (end - 0.17 if end == net.exit else bottom)
        colour = ACCENT if end <= start else MUTED
        axes.plot([sides[0], out, out], [top, top, bottom], color=colour, lw=0.9)
        _arrow(axes, (out, bottom), (sides[1], bottom), colour)
        axes.text(
            out + 0.008,
            top + 0.12 * (1 if end > start else -1),
            words,
            va="center",
            color=colour,
            size=8,
        )


def _arrow(
    axes: Axes, start: tuple[float, float], end: tuple[float, float], colour: str = MUTED
) -> None:
    arrow = FancyArrowPatch(start, end, arrowstyle="-|>", mutation_scale=8, shrinkA=0, shrinkB=0)
    arrow.set(color=colour, linewidth=0.9)
    axes.add_patch(arrow)
