"""The warnings of a comparison: those of its designs, and that a range may be too narrow."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from simmodels.cautions import Caution
from simmodels.errors import Clash, ModelError, listing
from simmodels.loading.designs import Settings, size_of
from simmodels.loading.settings import load
from simmodels.studies.decisions.question import Question
from simmodels.studies.results import RunResult
from simmodels.text.documents import keyword
from simmodels.wording.figures import describe_design, plural

_MOST_DESIGNS_NAMED = 3
_MOST_GROUPS_TOLD = 3
_NUMBER = re.compile(r"\b\d[\d.,]*")


def gather_warnings(
    designs: Sequence[RunResult],
    describe: Callable[[RunResult], str] = lambda design: describe_design(design.settings),
) -> list[Caution]:
    """One warning of each kind, naming the designs that it is about.

    Designs share a sentence only if their warnings are the same but for the numbers.
    """
    by_kind: dict[str, dict[str, list[tuple[RunResult, Caution]]]] = {}
    for design in designs:
        for caution in design.warnings:
            alike = by_kind.setdefault(caution.kind, {})
            alike.setdefault(_NUMBER.sub("", caution.message), []).append((design, caution))
    gathered = []
    for kind, alike in by_kind.items():
        groups = list(alike.values())
        sentences = []
        for (design, caution), *others in groups[:_MOST_GROUPS_TOLD]:
            sentences.append(f"With {describe(design)}: {caution.message}")
            named = f"{len(others):,} other designs"
            if len(others) < _MOST_DESIGNS_NAMED:
                named = "; ".join(describe(other) for other, _ in others)
            if others:
                sentences.append(f"Likewise with {named}.")
        if untold := sum(map(len, groups[_MOST_GROUPS_TOLD:])):
            sentences.append(
                f"This is also so, in other ways, with {plural(untold, 'more design')}."
            )
        gathered.append(Caution(kind, " ".join(sentences)))
    return gathered


def edge_warning(question: Question, winner: RunResult) -> list[Caution]:
    """Warns if the best design is at the end of a range that could be widened."""
    edges = []
    for path, beyond in _steps_past_the_range(question, dict(winner.settings)):
        if _can_never_take(winner, path, beyond):
            continue
        moves = [{path: beyond}]
        if len(question.on_metrics) < len(question.requirements):
            # A requirement such as a.queue + b.queue = 6 needs another setting to give way.
            for other, values in question.grid.items():
                moves += [{path: beyond, other: value} for value in values[:50] if other != path]
        if any(_is_promising(question, winner, move) for move in moves):
            edges.append(path)
    if not edges:
        return []
    message = (
        f"The best design is at the end of the range of {listing(edges)}; "
        "a wider range could hold a better one."
    )
    return [Caution("edge", message)]


def _steps_past_the_range(question: Question, best: Settings) -> Iterator[tuple[str, Any]]:
    """Each setting whose best value ends its range, with the next value beyond."""
    for path, values in question.grid.items():
        by_size = sorted(
            (size, i) for i, v in enumerate(values) if (size := size_of(v)) is not None
        )
        is_design = not keyword(path).startswith(("run.", "costs."))
        if not is_design or len(by_size) < max(len(values), 2):
            continue
        for outward in (-1, 1):
            (end, index), (inner, _) = by_size[::-outward][:2]
            if values[index] == best[path] and math.isfinite(end):
                counted = isinstance(values[index], int) and not path.endswith(("mean", "rate"))
                step = 1 if counted else min(abs(end - inner), end / 2 or math.inf)
                unit = str(values[index]).lstrip("0123456789.")
                yield path, f"{end + outward * step:g}{unit}"


def _can_never_take(winner: RunResult, path: str, value: Any) -> bool:
    """Doing without a phase or a resource is possible, but is no step that a range overlooked."""
    try:
        changed = load(winner.model, {path: value})
    except ModelError as error:
        return not isinstance(error, Clash)
    return changed.lacks_capacity and not winner.model.lacks_capacity


def _is_promising(question: Question, winner: RunResult, changes: Settings) -> bool:
    """Whether these changes give a valid design that could beat the winner."""
    try:
        model = load(winner.model, changes)
    except ModelError:
        return False
    objective = question.objective
    if objective and not objective.metric:
        gain = objective.setting_in(winner.model) - objective.setting_in(model)
        if gain * question.direction <= 0:
            return False
    try:
        return all(r.metrics or r.holds_for_settings(model) for r in question.requirements)
    except ZeroDivisionError:
        return False
