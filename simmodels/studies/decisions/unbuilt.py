"""Designs that cannot be built. They are ruled out, unless the fault lies in the question."""

from collections.abc import Sequence
from typing import NamedTuple

from simmodels.errors import Clash, ModelError
from simmodels.loading.designs import Settings, is_amount
from simmodels.model.model import Model
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.results import RunResult

UNBUILDABLE = "unbuildable"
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
