"""Conditions that put channels, or the units of a resource, on and off."""

from typing import Annotated, Any, NamedTuple, Self

from pydantic import model_validator

from simmodels.model.fields import read_by
from simmodels.model.formulas.formula import Formula, read_condition, watched
from simmodels.model.keys import Role, declare
from simmodels.model.sections import Mistake, Scope, Section


def _read_watched(raw: Any, scope: Scope) -> Formula:
    return watched(read_condition(raw, scope))


_Condition = Annotated[Formula, read_by(_read_watched, str), Role.CONDITION]


class Gate(NamedTuple):
    """With no `closes`, it is open just while `opens` holds."""

    opens: Formula
    closes: Formula | None


class Gated(Section):
    """The keys of a section that may have a gate."""

    open_when: _Condition | None = declare(
        None, "it is off unless this holds", says="opens when {}"
    )
    close_when: _Condition | None = declare(
        None, "once on, it stays on until this holds", says="closes when {}"
    )

    @model_validator(mode="after")
    def _check_gate(self) -> Self:
        if self.close_when and not self.open_when:
            message = "needs 'open_when:' beside it; to be off just while this holds, write "
            raise Mistake(f"{message}'open_when: not ({self.close_when.text})'", "close_when")
        return self

    @property
    def gate(self) -> Gate | None:
        return Gate(self.open_when, self.close_when) if self.open_when else None
