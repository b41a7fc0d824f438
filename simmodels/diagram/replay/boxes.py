"""What the diagram shows of each phase, of the line's two ends, and of resources and stocks.

A number that changes is given as the index of a count in `Frames`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simmodels.diagram.replay.frames import MOST_JOBS_DRAWN, Frames
from simmodels.diagram.replay.stretch import JOBS
from simmodels.diagram.ways import lines_of
from simmodels.measure.records import ABANDONED, DONE, JOINED, SCRAPPED
from simmodels.measure.states import RECORDED, STARVED, STATES
from simmodels.model.model import Model
from simmodels.model.routing.stages import OUTSIDE

MOST_CHANNELS_DRAWN = 12  # more are shown as counts
_ENDS = {DONE: "lost", ABANDONED: "gave up", SCRAPPED: "scrapped", JOINED: "joined"}
# In pixels, as in replay.css.
_FRAME = 16
_QUEUE = 32
_ROW_OF_CHANNELS = 24
_LINE = 16
_CHANNELS_IN_A_ROW = 3


class Figure(NamedTuple):
    """The index of a count, with its words, and its channel state if it has one."""

    series: int
    words: str
    state: int | None = None


@dataclass
class Box:
    """A phase, or an end of the line, which has only figures."""

    node: int
    name: str
    is_phase: bool = False
    waiting: int | None = None  # the count, if it has a queue
    places: float = math.inf
    channels: int = 0  # those that are drawn one by one
    figures: list[Figure] = field(default_factory=list)
    ways: list[str] = field(default_factory=list)  # where jobs go next, if there is a choice

    @property
    def slots(self) -> int:
        """How many jobs of its queue can be drawn."""
        return int(min(self.places, MOST_JOBS_DRAWN))

    @property
    def name_lines(self) -> list[str]:
        return lines_of(self.name)

    @property
    def height(self) -> int:
        rows = math.ceil(self.channels / _CHANNELS_IN_A_ROW)
        lines = len(self.name_lines) + len(self.figures) + len(self.ways)
        return (
            _FRAME + _QUEUE * (self.waiting is not None) + _ROW_OF_CHANNELS * rows + _LINE * lines
        )


class Gauge(NamedTuple):
    """A resource or a stock."""

    name: str
    level: Figure
    most: int
    figures: list[Figure]


def boxes_of(frames: Frames, ways: dict[int, list[str]]) -> list[Box]:
    """The entrance, each phase, and the exit. `ways` has the words for each one's ways on."""
    model = frames.stretch.plan.model
    boxes = [_entrance(frames), *(_phase(frames, k) for k in range(len(model.phases)))]
    for box in boxes:
        box.ways = ways.get(box.node, [])

    return [*boxes, _exit(frames, model)]


def _entrance(frames: Frames) -> Box:
    jobs = frames.stretch.records[JOBS]
    arrived = jobs.arrived if jobs.age is None else jobs.arrived[jobs.age < 0]
    figures = [Figure(frames.total(arrived), "arrived"), Figure(frames.count(JOBS), "in the line")]
    return Box(OUTSIDE, "In", figures=figures)


def _exit(frames: Frames, model: Model) -> Box:
    jobs = frames.stretch.records[JOBS]
    figures = [Figure(frames.total(jobs.left[jobs.served > 0]), "served")]
    outcomes = np.full_like(jobs.left, DONE) if jobs.outcome is None else jobs.outcome
    for outcome, words in _ENDS.items():
        left = jobs.left[(jobs.served == 0) & (outcomes == outcome)]
        if (left <= frames.stretch.end).any():
            figures.append(Figure(frames.total(left), words))
    return Box(len(model.phases), "Out", figures=figures)


def _phase(frames: Frames, k: int) -> Box:
    model = frames.stretch.plan.model
    phase = model.phases[k]
    box = Box(k, phase.name, is_phase=True, places=model.places(k))
    if (phase.has_queue and box.places) or frames.queue(k):
        box.waiting = frames.count((k, "queue"))
    if phase.channels <= MOST_CHANNELS_DRAWN:
        box.channels = int(phase.channels)
        return box
    for index, state in enumerate(STATES):
        if state is STARVED and not phase.is_delay:
            count = frames.count(*((k, state) for state in RECORDED), out_of=int(phase.channels))
        elif (spans := frames.stretch.records.get((k, state))) and (spans.end > spans.begin).any():
            count = frames.count((k, state))
        else:
            continue
        box.figures.append(Figure(count, state.words, index))
    return box


def gauges_of(frames: Frames) -> Iterator[Gauge]:
    """The resources, and then the stocks."""
    model = frames.stretch.plan.model
    for name, resource in model.resources.items():
        in_use = frames.count((name, "holds"), of_units=True, less=(name, "idle_holds"))
        kinds = {"requests": "waiting", "absences": "off", "repairs": "under repair"}
        figures = [
            Figure(frames.count((name, kind), of_units=kind != "requests"), words)
            for kind, words in kinds.items()
            if (name, kind) in frames.stretch.records
        ]
        level = Figure(in_use, f"of {resource.units:,} in use")
        yield Gauge(name, level, resource.units, figures)
    for name, stock in model.stocks.items():
        count = frames.count((name, "levels"), of_units=True)
        if stock.capacity < math.inf:
            most = int(stock.capacity)
            words = f"of {most:,} in stock"
        else:
            most = max(frames.counts[count]["values"])
            words = "in stock"
        yield Gauge(name, Figure(count, words), max(most, 1), [])
