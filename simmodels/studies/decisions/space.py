"""The designs of a large grid as points, the moves between them, and where a climb may begin."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import lru_cache, partial
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.errors import Clash, ModelError, NoAnswer, Problem
from simmodels.goals.requirements import Requirement
from simmodels.loading.designs import Grid, Settings, contributions, size_of
from simmodels.loading.resizing import Designer
from simmodels.loading.settings import load
from simmodels.model.model import Model
from simmodels.model.paths import locate
from simmodels.studies.decisions.candidates import allows, may_hold
from simmodels.wording.figures import describe_design

Point = tuple[int, ...]  # for each setting, the place of its value in the list
_MODELS_KEPT = 1_000

_SHARES_OF_THE_RANGE = (0.5, 0.25, 0.1, 0.75, 1.0, 0.0)
_RANDOM_TRIES = 300
_STEPS_ACROSS_A_RANGE = 64


class Change(NamedTuple):
    """One setting, by its number, with the place of a new value."""

    axis: int
    place: int


def changed(point: Point, *changes: Change) -> Point:
    """The point that these changes lead to."""
    places = dict(changes)
    return tuple(places.get(axis, place) for axis, place in enumerate(point))


class Space:
    """A grid too large to list. `example` is the design that the requirements were read in."""

    def __init__(
        self, model: Model, example: Model, grid: Grid, requirements: Sequence[Requirement]
    ) -> None:
        self.model = model
        self.example = example
        self.grid = {path: _in_order(values) for path, values in grid.items()}
        self.sizes = [len(values) for values in grid.values()]
        self.is_ordered = [None not in map(size_of, values) for values in grid.values()]
        self.requirements = sorted(requirements, key=lambda requirement: bool(requirement.metrics))
        self._paths = {locate(example.document, path): path for path in grid}
        self._on_varied = [
            r for r in requirements if all(term.location in self._paths for term in r.named)
        ]
        tables = ((r, contributions(example, self.grid, r)) for r in requirements if r.terms)
        self.sums = [(requirement, table) for requirement, table in tables if table]
        self._designer = Designer(model)
        self.build = lru_cache(_MODELS_KEPT)(self._build)

    def use_warmup(self, warmup: str) -> None:
        """Gives this warm-up to every design that is built from now on."""
        self._designer = Designer(load(self.model, {"run.warmup": warmup}))
        self.build.cache_clear()

    def with_change(self, change: Callable[[Model], Model]) -> "Space":
        """A copy that makes this further change to each design."""
        space = copy(self)
        space.build = lru_cache(_MODELS_KEPT)(partial(self._build, change=change))
        return space

    def settings(self, point: Point) -> Settings:
        """The design at a point."""
        axes = zip(self.grid.items(), point, strict=True)
        return {path: values[place] for (path, values), place in axes}

    def _build(self, point: Point, change: Callable[[Model], Model] = load) -> Model | ModelError:
        settings = self.settings(point)
        try:
            return change(self._designer.build(settings, describe_design(settings)))
        except ModelError as error:
            return error

    def totals(self, point: Point) -> Floats:
        """The value of each sum of settings that is required."""
        return np.array(
            [sum(table[k][place] for k, place in enumerate(point)) for _, table in self.sums]
        )

    def added(self, point: Point, changes: Sequence[Change]) -> Floats:
        """What each change adds to each of the sums."""
        rows = [[t[k][place] - t[k][point[k]] for _, t in self.sums] for k, place in changes]
        return np.array(rows).reshape(len(changes), len(self.sums))

    def overrun(self, totals: Floats) -> Floats:
        """For each row of totals, how far they are past their bounds; 0 if all are met."""
        overrun = np.zeros(len(totals))
        for (requirement, _), total in zip(self.sums, totals.T, strict=True):
            distance = abs(total - requirement.bound) + abs(requirement.rounding)
            overrun += np.where(requirement.may_hold(total, total), 0, distance)
        return overrun

    def allows(self, point: Point) -> bool:
        """Whether a design meets the requirements on settings, as far as can be told."""
        if self.overrun(self.totals(point)[None])[0]:
            return False
        settings = self.settings(point)
        formulas = (requirement for requirement in self._on_varied if requirement.formula)
        if not all(may_hold(each, self.example, settings, self._paths) for each in formulas):
            return False
        model = self.build(point)
        return isinstance(model, ModelError) or all(
            allows(requirement, settings, model) for requirement in self.requirements
        )

    def changes(self, point: Point, stride: int = 1) -> list[Change]:
        """Each setting a stride down and up. One whose values have no order takes every other."""
        changes = []
        for axis, (place, size) in enumerate(zip(point, self.sizes, strict=True)):
            step = min(stride, max(size // 4, 1))
            near = [max(place - step, 0), min(place + step, size - 1)]
            places = near if self.is_ordered[axis] else range(size)
            changes += [Change(axis, other) for other in places if other != place]
        return changes

    def neighbours(self, point: Point) -> Iterator[Point]:
        """The allowed designs with one unit added, removed or moved."""
        changes = self.changes(point)
        steps = [change for change in changes if self.is_ordered[change.axis]]
        moves = [(change,) for change in changes]
        moved = [
            (down, up)
            for down, up in permutations(steps, 2)
            if down.place < point[down.axis] and up.place > point[up.axis] and down.axis != up.axis
        ]
        return filter(self.allows, (changed(point, *move) for move in (*moves, *moved)))


def _in_order(values: list[Any]) -> list[Any]:
    return sorted(values) if all(isinstance(value, int | float) for value in values) else values


def starting_points(space: Space) -> list[Point]:
    """Designs that can be built and meet the requirements on settings; at least one."""
    tops = np.array(space.sizes) - 1
    even = (tuple(np.rint(share * tops).astype(int).tolist()) for share in _SHARES_OF_THE_RANGE)
    fitted = [_fitted(space, point) for point in dict.fromkeys(even)]
    allowed = list(filter(space.allows, fitted))
    random = np.random.default_rng(0)
    for _ in range(_RANDOM_TRIES):
        if starts := [point for point in allowed if isinstance(space.build(point), Model)]:
            _refuse_wrong_values(space, starts[0])
            return _far_apart(starts)
        point = tuple(
            random.integers(0, np.ceil(tops * random.random()).astype(int), endpoint=True).tolist()
        )
        allowed += filter(space.allows, [_fitted(space, point)])
    if allowed and isinstance(error := space.build(allowed[0]), ModelError):
        raise error
    raise NoAnswer(
        "The designs are too many to list, and none was found that meets the requirements on "
        "settings. Check those, or narrow the ranges."
    )


def _fitted(space: Space, point: Point) -> Point:
    """A point near this one whose sums of settings are as required, if steps lead to one."""
    for stride in dict.fromkeys((max(max(space.sizes) // _STEPS_ACROSS_A_RANGE, 1), 1)):
        while nearer := _step_toward_the_bounds(space, point, stride):
            point = nearer
    return point


def _step_toward_the_bounds(space: Space, point: Point, stride: int) -> Point | None:
    totals = space.totals(point)
    overrun = space.overrun(totals[None])[0]
    if not overrun:
        return None

    def unevenness(change: Change) -> float:
        """Takes from the setting that has most, and gives to the one that has least."""
        share = point[change.axis] / space.sizes[change.axis]
        return -share if change.place < point[change.axis] else share - 1

    changes = sorted(space.changes(point, stride), key=unevenness)
    singles = [(change,) for change in changes]
    pairs = (pair for pair in combinations(changes, 2) if pair[0].axis != pair[1].axis)
    for moves in (singles, pairs):
        for move in moves:
            after = changed(point, *move)
            if space.overrun(space.totals(after)[None])[0] < overrun:
                return after
    return None


def _far_apart(points: list[Point]) -> list[Point]:
    """The points, less those that differ from an earlier one only by where a few units went."""
    kept: list[Point] = []
    for point in points:
        gaps = [np.subtract(point, other) for other in kept]
        if not any(abs(gap).max() <= 1 and gap.sum() == 0 for gap in gaps):
            kept.append(point)
    return kept


def _refuse_wrong_values(space: Space, start: Point) -> None:
    """Raises ModelError for a value that its setting can never take, such as 0 channels."""
    problems: list[Problem] = []
    for axis, size in enumerate(space.sizes):
        for place in (0, size - 1) if space.is_ordered[axis] else range(size):
            point = changed(start, Change(axis, place))
            built = space.build(point)
            if isinstance(built, ModelError) and not isinstance(built, Clash):
                problems += built.problems
    if problems:
        raise ModelError(*list(dict.fromkeys(problems))[:10])
