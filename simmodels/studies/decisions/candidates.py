"""Builds the designs of a grid. One that cannot be built is ruled out, unless it is a mistake."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from simmodels.cautions import Caution, Status
from simmodels.errors import Clash, ModelError, Problem, quote
from simmodels.goals.requirements import Requirement
from simmodels.loading.designs import Grid, Settings, combinations, is_amount
from simmodels.loading.resizing import Designer
from simmodels.model.model import Model
from simmodels.model.paths import locate
from simmodels.studies.results import RunResult
from simmodels.text.documents import Location
from simmodels.wording.figures import describe_design

UNBUILDABLE: Status = "unbuildable"
_MOST_PROBLEMS = 10


class Unbuilt(NamedTuple):
    """A design that is no valid model, and why."""

    position: int  # among all the designs
    settings: Settings
    error: ModelError

    def result(self, model: Model, engine: str) -> RunResult:
        """Its row among the results of this model's designs."""
        first = self.error.problems[0]
        reason = ": ".join(filter(None, (first.setting, first.message))).rstrip(".")
        caution = Caution(UNBUILDABLE, f"The design cannot be built, so it is ruled out. {reason}.")
        return RunResult(model, engine, None, {}, [caution], self.settings, status=UNBUILDABLE)


def refuse_mistakes(built: Sequence[Settings], unbuilt: Sequence[Unbuilt]) -> None:
    """Raises ModelError if no design can be built, or if a value is wrong in itself."""
    if not unbuilt:
        return
    usable = {(path, repr(value)) for settings in built for path, value in settings.items()}

    def is_mistake(design: Unbuilt) -> bool:
        never = [v for path, v in design.settings.items() if (path, repr(v)) not in usable]
        # A number may only be too small for the rest of the model. A name is more likely mistyped.
        is_clash = isinstance(design.error, Clash) and all(map(is_amount, never))
        return not built or (bool(never) and not is_clash)

    errors = (design.error for design in unbuilt if is_mistake(design))
    if problems := list(dict.fromkeys(p for error in errors for p in error.problems)):
        raise ModelError(*problems[:_MOST_PROBLEMS])


def with_unbuilt(
    results: Sequence[RunResult], unbuilt: Sequence[Unbuilt], model: Model
) -> list[RunResult]:
    """The results, with a row in its own place for each design that cannot be built."""
    rows = {each.position: each.result(model, results[0].engine) for each in unbuilt if results}
    others = iter(results)
    return [rows[k] if k in rows else next(others) for k in range(len(results) + len(rows))]


def allowed_designs(
    model: Model, example: Model, grid: Grid, requirements: Sequence[Requirement], most: int | None
) -> tuple[list[tuple[Settings, Model]], list[Unbuilt]]:
    """Each design with its model, and those that cannot be built; or else TooManyDesigns.

    `example` is the design that the requirements were read in.
    """
    paths = {locate(example.document, path): path for path in grid}
    on_varied = [r for r in requirements if all(term.location in paths for term in r.named)]
    # Any setting that is not varied itself may follow a parameter.
    may_follow = any(where[0] == "parameters" for where in paths)
    candidates = combinations(example, grid, on_varied if may_follow else requirements, most)
    for requirement in on_varied:
        if requirement.formula:
            candidates = [
                each for each in candidates if may_hold(requirement, example, each, paths)
            ]
    in_order = sorted(requirements, key=lambda requirement: bool(requirement.metrics))
    allowed: list[tuple[Settings, Model]] = []
    built = []
    unbuilt: list[Unbuilt] = []
    designer = Designer(model)
    for settings in candidates:
        try:
            design = designer.build(settings, describe_design(settings))
        except ModelError as error:
            unbuilt.append(
                Unbuilt(len(allowed) + len(unbuilt), settings, error.with_traceback(None))
            )
            continue
        built.append(settings)
        if all(allows(each, settings, design) for each in in_order):
            allowed.append((settings, design))
    refuse_mistakes(built, unbuilt)
    return allowed, unbuilt


def may_hold(
    requirement: Requirement, example: Model, settings: Settings, paths: dict[Location, str]
) -> bool:
    """Judges a design before it is built, since one that is ruled out need not be valid."""
    with suppress(ValueError, ZeroDivisionError):  # the built model will tell
        return requirement.holds_for(
            lambda term: term.read_value(example, settings[paths[term.location]])
        )
    return True


def allows(requirement: Requirement, settings: Settings, design: Model) -> bool:
    """Whether a design meets a requirement on settings. One on metrics allows every design."""
    try:
        if not requirement.metrics:
            return requirement.holds_for_settings(design)
        requirement.in_design(design)  # so that it cannot fail after the simulation
    except ArithmeticError as error:
        fault = "divides by zero" if isinstance(error, ZeroDivisionError) else "is too large"
        advice = "leave that design out, or rule it out by an earlier requirement"
        message = f"{fault} with {describe_design(settings)}; {advice}"
        setting = f"the requirement {quote(requirement.text)}"
        raise ModelError(Problem(message, setting=setting)) from None
    return True
