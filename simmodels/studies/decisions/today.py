"""The model as it is written, which `sweep` and `optimize` set their best design against."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from simmodels.errors import ModelError, listing
from simmodels.estimates.differences import pair
from simmodels.loading.designs import write_value
from simmodels.measure.metrics.catalog import catalog
from simmodels.model.model import Model
from simmodels.model.paths import locate
from simmodels.model.setting_values import setting_value
from simmodels.model.typed_tree import typed_at
from simmodels.runs.runs import Runs
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.series import run_beside
from simmodels.studies.results import RunResult
from simmodels.text.formulas import is_literal
from simmodels.wording.figures import describe_design, percent

_MOST_CHANGES_TOLD = 5


def as_it_is(
    question: Question, best: RunResult | None, known: Iterable[RunResult], runs: Runs
) -> RunResult | None:
    """The result of the model as it is written; None if that cannot be run.

    It meets the jobs of the best design, and its `difference` is that design's figures less its
    own. It is not run again if it is one of the `known` designs, which met those jobs.
    """
    model = question.model
    today = _find_among(model, [each for each in known if each.status != "unbuildable"])
    if today is None:
        try:
            today = run_beside(model, best, runs, question.needed, question.on_metrics)
        except ModelError:  # it is past a limit, which only the designs keep within
            return None
    today = today.with_metrics()
    if not (best and best.tallies and today.tallies):
        return replace(today, difference=None)
    names = [name for name in best.metrics if name in today.metrics]
    if not (best.tallies.histograms and today.tallies.histograms):  # a sweep keeps none
        names = [name for name in names if not catalog(best.model)[name].percentile]
    return replace(today, difference=pair(best.estimates(), today.estimates(), names).difference())


def _find_among(model: Model, designs: list[RunResult]) -> RunResult | None:
    """The design that is the model itself. Each value of a setting is looked at only once."""
    for path in designs[0].settings if designs else ():
        examples = {repr(design.settings[path]): design.model for design in designs}
        present = _value_of(model, path)
        same = {text for text, example in examples.items() if _value_of(example, path) == present}
        designs = [design for design in designs if repr(design.settings[path]) in same]
    return next(iter(designs), None)


def changes_from(model: Model, design: RunResult) -> dict[str, str]:
    """Each setting in which a design differs from the model, with the model's value as text."""
    changes = {}
    for path in design.settings:
        before, after = (_value_of(each, path) for each in (model, design.model))
        if before != after:
            typed = (
                None
                if before is None
                else typed_at(model.document.tree, locate(model.document, path))
            )
            changes[path] = _as_text(before if typed is None else typed)
    return changes


def _value_of(model: Model, path: str) -> Any:
    """A setting's number, however it is spelled or if it is left out; or else its text."""
    try:
        location = locate(model.document, path)
    except ModelError:  # only some designs have it
        return None
    typed = typed_at(model.document.tree, location)
    is_a_number = typed is None or (isinstance(typed, str) and is_literal(typed))
    number = setting_value(model, location) if is_a_number else None
    return typed if number is None else number


def _as_text(value: Any) -> str:
    if value is None:
        return "none"
    return write_value(int(value) if isinstance(value, float) and value % 1 == 0 else value)


def describe_move(model: Model, design: RunResult) -> str:
    """What to change to get from the model to a design, as `Go from 2 to 3 lathe channels`."""
    changes = changes_from(model, design)
    if not changes:
        return f"Keep the line as it is, with {describe_design(design.settings)}"
    if len(changes) > _MOST_CHANGES_TOLD:
        return f"Go to {describe_design(design.settings)}"
    moves = []
    for path, before in changes.items():
        value = write_value(design.settings[path])
        words = describe_design({path: design.settings[path]})
        if value.endswith("%") and before.replace(".", "").isdecimal():
            before = percent(float(before))
        is_a_count = words.startswith(f"{value} ")
        moves.append(
            f"from {before} to {words}" if is_a_count else f"from {path} = {before} to {value}"
        )
    return f"Go {listing(moves)}"
