"""The replay as part of a page, and as a frame of its own in a notebook."""

import base64
import hashlib
import math
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from markupsafe import Markup, escape

from simmodels.diagram import layout
from simmodels.diagram.replay.boxes import Box, boxes_of, gauges_of
from simmodels.diagram.replay.frames import Frames
from simmodels.diagram.replay.moves import moves_along
from simmodels.diagram.replay.stretch import first_stretch
from simmodels.diagram.ways import Way, labelled_ways, ways_on
from simmodels.measure.states import BUSY, STARVED, STATES
from simmodels.model.model import Model
from simmodels.palette import SERIES
from simmodels.templates import fill_in, text_of
from simmodels.text.days import DAY
from simmodels.text.quantities import SECONDS
from simmodels.text.units import Unit, handy_unit
from simmodels.wording.figures import time_in_unit

MOST_PHASES = 60
_MOST_GAUGES = 40
_MOST_ARROWS = 90
_MOST_DAYS_NAMED = 4_000
_TANGLED = 1.6  # arrows to a box; more are drawn faintly
_ACROSS = {"wide": 5, "middle": 3, "narrow": 2}  # boxes side by side; replay.css picks one
_NARROWER_THAN = {"middle": 896, "narrow": 566}  # the widths at which it does, with the margins
_SPEEDS = (1 / 16, 1 / 4, 1, 4, 16, 64)
# Beyond that of the diagram, in pixels. The words and the controls wrap in a narrower frame.
_HEIGHT_IN_A_NOTEBOOK = {"wide": 220, "middle": 300, "narrow": 410}
_GAUGES_ACROSS = {"wide": 4, "middle": 3, "narrow": 2}
_HEIGHT_OF_GAUGES = 72  # of a row


@dataclass(frozen=True)
class Replay:
    """The replay's HTML, and what a page must know of it."""

    html: Markup
    script_hash: str  # for the page's security policy, which allows no other script
    heights: dict[str, int]  # that are enough for it, in each of its layouts


def render_replay(model: Model) -> Replay | None:
    """The replay, unless the line is too long for one or there is nothing to show."""
    stretch = first_stretch(model) if len(model.phases) <= MOST_PHASES else None
    if stretch is None or stretch.end <= stretch.start:
        return None
    frames = Frames(stretch)
    labels = labelled_ways(model)
    moves = moves_along(frames, {(start, end) for start, end in labels if isinstance(end, int)})
    ways = sorted(sorted(moves, key=lambda way: -len(moves[way]))[:_MOST_ARROWS])
    uses: dict[Way, int] = {way: len(times) for way, times in moves.items()}
    most_used_first = sorted(labels, key=lambda way: (-uses.get(way, 0), str(way)))
    boxes = boxes_of(frames, ways_on(model, {way: labels[way] for way in most_used_first}))
    gauges = list(islice(gauges_of(frames), _MOST_GAUGES))
    pools = len(model.resources) + len(model.stocks)
    heights = {box.node: box.height for box in boxes}
    columns = layout.columns_of(heights, ways)
    layouts = {name: layout.fold(columns, heights, ways, n) for name, n in _ACROSS.items()}
    data = _data(frames, boxes) | {"moves": [moves[way] for way in ways]}
    script = text_of("replay.js")
    html = fill_in(
        "replay.html",
        boxes=boxes,
        gauges=gauges,
        layouts=layouts,
        states=STATES,
        legend=_states_seen(boxes, data),
        colours=SERIES[: len(data["signs"])],
        is_tangled=len(ways) > _TANGLED * len(boxes),
        speeds=_speeds(frames),
        stretch=stretch,
        left_out={"arrows": len(moves) - len(ways), "gauges": pools - len(gauges)},
        data=data,
        script=Markup(script),
    )
    needed = {
        name: layouts[name].height
        + _HEIGHT_IN_A_NOTEBOOK[name]
        + _HEIGHT_OF_GAUGES * math.ceil(len(gauges) / _GAUGES_ACROSS[name])
        for name in layouts
    }
    return Replay(Markup(html), script_hash(), needed)


def script_hash() -> str:
    """What a page's security policy must allow, for the replay to run in it."""
    digest = hashlib.sha256(text_of("replay.js").encode()).digest()
    return f"sha256-{base64.b64encode(digest).decode()}"


def in_a_frame(model: Model) -> str:
    """The replay for a notebook or the live page. A frame keeps its script and styles apart."""
    replay = render_replay(model)
    if replay is None:
        return ""
    page = fill_in("replay_alone.html", replay=replay)
    # A frame cannot follow its contents, so its height is stepped by the width of the cell.
    steps = (
        f"min({replay.heights[name]}px, ({width}px - 100cqw) * 100000)"
        for name, width in _NARROWER_THAN.items()
    )
    style = f"width: 100%; height: max({replay.heights['wide']}px, {', '.join(steps)}); border: 0"
    return (
        '<div style="container-type: inline-size; width: 100%">'
        f'<iframe title="The line in motion" sandbox="allow-scripts" style="{style}" '
        f'srcdoc="{escape(page)}"></iframe></div>'
    )


def _data(frames: Frames, boxes: list[Box]) -> dict[str, Any]:
    """What the script reads. Its `times` are in the model's unit, as those of the log are."""
    plan = frames.stretch.plan
    unit = plan.model.time_unit
    times = plan.clock.times(np.append(frames.ticks, frames.stretch.end)).tolist()
    working = frames.count(*((k, BUSY) for k in range(len(plan.model.phases))))
    has_clock = unit and (times[-1] - times[0]) * SECONDS[unit] >= SECONDS["min"]
    types = [job_type.name or "" for job_type in plan.model.job_types]
    return {
        "times": times[:-1],
        "end": times[-1],
        "unit": unit or "",
        "secondsPerUnit": float(SECONDS[unit]) if unit and has_clock else None,
        "days": _days(plan.model, times[0], times[-1]) if has_clock else {},
        "counts": frames.counts,
        "working": working,
        "opening": _opening(frames, working),
        "queues": {b.node: frames.queue(b.node) for b in boxes if b.waiting is not None},
        "channels": {box.node: frames.channels(box.node) for box in boxes if box.channels},
        "visits": {box.node: frames.visits(box.node) for box in boxes if box.is_phase},
        "batches": [k for k, phase in enumerate(plan.model.phases) if phase.batch],
        "pools": ["", *plan.model.pools],  # by the `part` of a wait for one
        "states": [{"name": s.name, "words": s.words, "symbol": s.symbol} for s in STATES],
        "starved": STATES.index(STARVED),
        "types": types,
        "signs": _signs(types),
    }


def _days(model: Model, begin: float, end: float) -> dict[int, str]:
    """By its number from 0, the name of each day in the replay, if the model has a calendar."""
    if not (model.calendar and model.time_unit):
        return {}
    first, last = (int(time * SECONDS[model.time_unit] // DAY) for time in (begin, end))
    has_date = bool(model.calendar.start) or last >= 7
    days = range(first, last + 1)[:_MOST_DAYS_NAMED]
    return {day: model.calendar.label(day * DAY, False, has_date) for day in days}


def _opening(frames: Frames, working: int) -> int:
    """The frame that is shown first. A line that begins at rest opens at a livelier one."""
    count = frames.counts[working]
    is_by_hand = not (frames.stretch.plan.model.is_random or frames.stretch.start)
    if count["values"][0] or is_by_hand:  # such a calculation is followed from its start
        return 0
    lively = np.maximum(np.median(count["values"]), 1)
    return count["from"][np.argmax(count["values"] >= lively)]


def _signs(types: list[str]) -> list[str]:
    """A letter or a digit for each type of job, if there are a few."""
    if not 1 < len(types) <= len(SERIES):
        return []
    letters = [name[:1] for name in types]
    return letters if len(set(letters)) == len(types) else [str(n + 1) for n in range(len(types))]


def _states_seen(boxes: list[Box], data: dict[str, Any]) -> list[int]:
    seen = {state for spans in data["channels"].values() for *_, state, _ in spans}
    seen |= {figure.state for box in boxes for figure in box.figures}
    return [index for index, state in enumerate(STATES) if index in seen or state is STARVED]


def _speeds(frames: Frames) -> list[tuple[float, str, bool]]:
    """The times that can pass in a second. At the usual speed, a task takes about two seconds."""
    stretch = frames.stretch
    work = [records for (_, kind), records in stretch.records.items() if kind is BUSY]
    lengths = np.concatenate(
        [[0], *(np.minimum(spans.end, stretch.end) - spans.begin for spans in work)]
    )
    typical = np.median(lengths[lengths > 0]) if lengths.any() else 0
    usual = stretch.plan.clock.time(float(typical) / 2 or (stretch.end - stretch.start) / 60)
    time_unit = stretch.plan.model.time_unit
    speeds = []
    for times in _SPEEDS:
        unit = Unit(time_unit or "", 1)
        if time_unit and SECONDS[time_unit] >= 1:
            unit = Unit.of_time(time_unit, handy_unit(2 * usual * times * SECONDS[time_unit]))
        rounded = float(f"{usual * times * unit.factor:.1g}") / unit.factor
        speeds.append((rounded, time_in_unit(rounded, unit, 5), times == 1))
    return speeds
