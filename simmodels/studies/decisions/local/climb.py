"""Walks from an even design to a good one, in long strides and then in short ones.

All the designs of a walk meet the same jobs. It is repeated on larger samples until that makes
little difference. Nothing here is proof: the promise comes from the test of the neighbours.
"""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.goals.terms import Allowance
from simmodels.runs import effort
from simmodels.studies.decisions.local.trials import EXCESS, FAULT, SCORE, Trials
from simmodels.studies.decisions.space import Change, Point, Space, changed

_SAMPLES = (1, 3, 9, 27, 81, 243)  # replications
_STARTS_FOLLOWED = 2
_STEPS_AHEAD = 10
_SETTLED = 1 / 3  # of the tolerance: a walk that changes the score by less is the last
_WORTH_A_STEP = 1 / 10  # of the tolerance: after a smaller gain, the stride is halved
_WORTH_A_STEP_ON_A_BOUND = 5e-4  # as a share of the bound

_MOST_CHANGES_IN_THREES = 60
_MOST_MOVES_CHECKED = 200
_OTHER_FIRST_MOVES = 2


class Climb:
    """A walk among the designs of a space. `best` is where it has got to."""

    def __init__(
        self, trials: Trials, starts: list[Point], tolerance: Allowance, max_jobs: int | None
    ) -> None:
        self.trials = trials
        self.space = trials.space
        self.starts = starts
        self.tolerance = tolerance
        self.max_jobs = max_jobs
        self.best: Point | None = None
        self.most_visits = effort.most_visits(trials.question.models[0]) + 2 * trials.work

    def run(self) -> Point:
        """Climbs until it has settled, or has spent its share of the effort."""
        trials = self.trials
        trials.draw_sample(_SAMPLES[0])
        ends = [self._walk(start, _first_stride(start)) for start in self._best_starts()]
        self.best = best = self._ranked(ends)[0]
        if not trials.question.models[0].is_random:
            return best
        for count in _SAMPLES[1:]:
            if not self._can_afford(count):
                break
            trials.draw_sample(count)
            former = best
            self.best = best = self._walk(former, max(_first_stride(former) // 2, 1))
            before, after = trials.figures([former, best])
            if abs(after[SCORE] - before[SCORE]) <= _SETTLED * self.tolerance.at(after[SCORE]):
                break
        return best

    def _ranked(self, points: list[Point]) -> list[Point]:
        order = np.lexsort(merits(self.trials.figures(points)).T[::-1])
        return [points[k] for k in order]

    def _best_starts(self) -> list[Point]:
        ranked = self._ranked(self.starts)
        stable = filter(self.trials.passes_overload_test, ranked)
        chosen = [point for _, point in zip(range(_STARTS_FOLLOWED), stable, strict=False)]
        chosen = chosen or ranked[:_STARTS_FOLLOWED]
        self.best = chosen[0]
        return chosen

    def _walk(self, point: Point, stride: int) -> Point:
        is_followed = point == self.best
        while stride and self._can_afford(len(self.trials.sample)):
            point, has_gained = self._step(point, stride)
            stride = stride if has_gained else stride // 2
            if is_followed:
                self.best = point
        return point

    def _step(self, point: Point, stride: int) -> tuple[Point, bool]:
        """The best design found a stride away, and whether the gain was worth the step."""
        trials = self.trials
        changes = self.space.changes(point, stride)
        # The work of a few more steps, and of a first look at every neighbour.
        trials.expect(len(changes) * (_STEPS_AHEAD * len(trials.sample) + len(changes)))
        probes = [changed(point, change) for change in changes]
        rows = trials.figures([point, *probes])
        luck = trials.luck(point, len(trials.sample) * len(self.space.sizes) // 2 + 1)
        row = rows[0] + luck
        tries = proposals(self.space, point, row, changes, rows[1:] + luck)
        tries += filter(self.space.allows, probes)
        if not tries:
            return point, False
        rows = trials.figures(tries) + luck
        for index in better_than(row, rows):
            if trials.passes_overload_test(tries[index]) or not trials.passes_overload_test(point):
                return tries[index], self._is_worth_a_step(row, rows[index])
        return point, False

    def _is_worth_a_step(self, before: Floats, after: Floats) -> bool:
        fault, miss, score, room = np.subtract(*merits(np.array([before, after])))
        if fault or miss:
            return bool(fault or miss > _WORTH_A_STEP_ON_A_BOUND)
        if score:
            return bool(score > _WORTH_A_STEP * self.tolerance.at(after[SCORE]))
        return bool(room > _WORTH_A_STEP_ON_A_BOUND)

    def _can_afford(self, count: int) -> bool:
        """Whether one more step on so many replications leaves half of `max_jobs` for the test."""
        trials = self.trials
        step = effort.visits(trials.question.models[0], 3 * len(self.space.sizes) * count)
        if self.max_jobs:
            jobs = step * trials.jobs / (trials.visits or 1)
            return trials.jobs + jobs <= self.max_jobs / 2
        return trials.visits + step <= self.most_visits


def _first_stride(point: Point) -> int:
    """The largest power of two that is at most half of what a usual setting has."""
    return 1 << max(int(np.mean(point)).bit_length() - 2, 0)


def merits(rows: Floats) -> Floats:
    """What designs are ranked by, in turn: fault, miss, score, and room on the nearest bound."""
    excess = rows[:, EXCESS]
    miss = np.maximum(excess, 0).sum(axis=1)
    nearest = excess.max(axis=1) if excess.size else miss
    return np.column_stack([np.maximum(rows[:, FAULT], 0), miss, rows[:, SCORE], nearest])


def better_than(row: Floats, rows: Floats) -> Integers:
    """The indexes of the rows that are better than this one, the best first."""
    order = np.lexsort(merits(np.vstack([row, rows])).T[::-1])  # a tie leaves `row` ahead
    return order[: order.argmin()] - 1


def proposals(
    space: Space, point: Point, row: Floats, changes: list[Change], probed: Floats
) -> list[Point]:
    """Allowed designs that should be better: after the best move, the best two, four and so on.

    `row` holds the figures of the point, and `probed` those after each of the changes.
    """
    moves = _moves(changes)
    effects = _over_moves(probed - row, moves)
    added = _over_moves(space.added(point, changes), moves)
    axes = np.array([*(change.axis for change in changes), -1])[moves]
    is_open = np.ones(len(moves), dtype=bool)

    def promising(point: Point, row: Floats) -> Iterator[tuple[int, Point]]:
        fitting = np.flatnonzero(is_open & (space.overrun(space.totals(point) + added) == 0))
        for move in fitting[better_than(row, row + effects[fitting])][:_MOST_MOVES_CHECKED]:
            after = changed(point, *(changes[k] for k in moves[move] if k >= 0))
            if space.allows(after):
                yield move, after

    others = [after for _, after in islice(promising(point, row), 1, 1 + _OTHER_FIRST_MOVES)]
    path = []
    while best := next(promising(point, row), None):
        move, point = best
        row = row + effects[move]
        path.append(point)
        is_open &= ~np.isin(axes, axes[move][axes[move] >= 0]).any(axis=1)
    doubling = [path[2**k - 1] for k in range(len(path).bit_length())]
    return list(dict.fromkeys([*doubling, *path[-1:], *others]))


def _moves(changes: list[Change]) -> Integers:
    """A row of indexes for each set of up to three changes to different settings; -1 fills it."""
    most = 3 if len(changes) <= _MOST_CHANGES_IN_THREES else 2
    moves = [
        (*chosen, *[-1] * (most - count))
        for count in range(1, most + 1)
        for chosen in combinations(range(len(changes)), count)
        if len({changes[k].axis for k in chosen}) == count
    ]
    return np.array(moves, dtype=int).reshape(-1, most)


def _over_moves(by_change: Floats, moves: Integers) -> Floats:
    """Adds up the rows of each move's changes."""
    nothing = np.zeros((1, by_change.shape[1]))
    totals: Floats = np.vstack([by_change, nothing])[moves].sum(axis=1)
    return totals
