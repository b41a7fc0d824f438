"""When jobs take each arrow of the diagram, as their visits tell."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from simmodels.diagram.layout import Arrow
from simmodels.diagram.replay.frames import Frames
from simmodels.diagram.replay.stretch import LOSSES
from simmodels.measure.records import DONE
from simmodels.model.routing.stages import OUTSIDE


@dataclass
class _Moment:
    """The phases that one job, or its copies, touch at one instant."""

    left: list[int] = field(default_factory=list)
    passed: list[int] = field(default_factory=list)  # in no time
    entered: list[int] = field(default_factory=list)
    has_dropped_out: bool = False  # it was lost, gave up, or was scrapped


def moves_along(frames: Frames, ways: set[Arrow]) -> dict[Arrow, list[int]]:
    """For each of these ways, the frames at which a job takes it."""
    phases = frames.stretch.plan.model.phases
    ends = [len(phases), *(k for k, phase in enumerate(phases) if phase.join)]
    found = defaultdict(set)
    for (_, frame), moment in _moments(frames).items():
        for way in _ways_taken(moment, ways, ends):
            found[way].add(frame)
    return {way: sorted(found[way]) for way in sorted(ways)}


def _ways_taken(moment: _Moment, ways: set[Arrow], ends: list[int]) -> Iterator[Arrow]:
    """`ends` are where a job can go with no visit: the exit, or a join that waits for more."""
    starts = moment.left or [OUTSIDE]
    passed = list(moment.passed)
    while passed:
        step = next((k for k in passed if any((start, k) in ways for start in starts)), passed[0])
        yield from ((start, step) for start in starts)
        passed.remove(step)
        starts = [step]
    yield from ((start, end) for start in starts for end in moment.entered)
    if not (moment.entered or moment.has_dropped_out):
        for start in starts:
            yield from [(start, end) for end in ends if (start, end) in ways][:1]


def _moments(frames: Frames) -> dict[tuple[int, int], _Moment]:
    """By job and frame, for the instants after the warm-up."""
    stretch = frames.stretch
    moments: dict[tuple[int, int], _Moment] = defaultdict(_Moment)
    for k in range(len(stretch.plan.model.phases)):
        visits = stretch.records[k, "visits"]
        outcomes = visits.job * 0 + DONE if visits.outcome is None else visits.outcome
        columns = visits.job, frames.at(visits.entered), frames.at(visits.left), outcomes
        for job, came, went, outcome in zip(*(column.tolist() for column in columns), strict=True):
            if came == went:
                moments[job, came].passed.append(k)
            else:
                moments[job, came].entered.append(k)
                moments[job, went].left.append(k)
            moments[job, went].has_dropped_out |= outcome != DONE
    if losses := stretch.records.get(LOSSES):
        for job, frame in zip(losses.job.tolist(), frames.at(losses.time).tolist(), strict=True):
            moments[job, frame].has_dropped_out = True
    return {key: moment for key, moment in moments.items() if 0 < key[1] < len(frames.ticks)}
