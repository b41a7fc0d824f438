"""Jobs that are worked on together, and jobs that come apart."""

from functools import partial
from typing import Annotated, Any, Self

from pydantic import model_validator

from simmodels import limits
from simmodels.model.fields import Arithmetic, Flag, Time, read_by, whole
from simmodels.model.formulas.formula import Formula
from simmodels.model.keys import declare
from simmodels.model.line.amounts import read_whole_or_formula
from simmodels.model.line.references import ENDS, are_names
from simmodels.model.sections import Mistake, Scope, Section

_read_size = whole(1, limits.BATCH)
_read_pieces = partial(read_whole_or_formula, 1, limits.BATCH)
_Size = Annotated[int, read_by(_read_size)]


class Batch(Section):
    """A channel works on several jobs at once, as an oven does."""

    short_form = "size"

    size: _Size = declare(about="the most jobs in a batch")
    min: _Size | None = declare(None, "the fewest that it starts with")
    wait: Time | None = declare(None, "how long the oldest waits for a full batch")
    same_type: Flag = declare(False, "each type gathers apart")
    combine: Flag = declare(False, "only the first job goes on, as an assembly")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.fewest > self.size:
            raise Mistake(f"is more than the size of {self.size}; lower it", "min")
        return self

    @property
    def fewest(self) -> int:
        """The fewest jobs that a batch can have."""
        return self.min or (self.size if self.wait is None else 1)


class Split(Section):
    """A finished job goes on as several pieces."""

    short_form = "into"

    into: Annotated[int | Formula, read_by(_read_pieces, _Size | Arithmetic)] = declare(
        about="how many pieces"
    )
    separate: Flag = declare(False, "they are jobs in their own right, and never join")


def _is_a_route(raw: Any, scope: Scope) -> bool:
    if not isinstance(raw, dict | list) or are_names(raw, Split.known_keys()):
        return False
    return are_names(raw, (*scope.phases, *ENDS))


def _number_or(kind: type[Section]) -> Any:
    """Reads a section whose short form is a number."""

    def read(raw: Any, scope: Scope) -> Section:
        if kind is Split and _is_a_route(raw, scope):
            raise ValueError(
                "makes copies of a job; to divide the jobs among phases, write "
                "'next: {a: 50%, b: 50%}', and for a copy to each, 'next: {all: [a, b]}'"
            )
        if isinstance(raw, dict):
            return kind.model_validate(raw, context=scope)
        number: Any = _read_pieces(raw, scope) if kind is Split else _read_size(raw)
        return kind.model_construct(**{str(kind.short_form): number})

    return read_by(read, _Size | kind | Arithmetic if kind is Split else _Size | kind)


AnyBatch = Annotated[Batch, _number_or(Batch)]
AnySplit = Annotated[Split, _number_or(Split)]
