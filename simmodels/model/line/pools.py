"""Resources, whose units are borrowed, and stocks, whose units are made and used up."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from simmodels import limits
from simmodels.model.fields import UNLIMITED, choice, read_by, whole
from simmodels.model.keys import declare
from simmodels.model.line.breakdowns import UnitCauses
from simmodels.model.line.gates import Gated
from simmodels.model.line.schedules import AnyShifts
from simmodels.model.sections import Mistake, Scope, Section

_Level = Annotated[int, read_by(whole(0, limits.LEVEL))]


_read_units = whole(0, 10**18)
_Units = Annotated[int, read_by(_read_units)]


class Pool(Section):
    """Units that jobs ask for."""

    order: Annotated[str, read_by(choice("fifo", "first_fit"))] = declare(
        "fifo",
        "first_fit lets a request pass earlier ones that do not fit",
        says={"first_fit": "a request may pass earlier ones that do not fit"},
    )


class Resource(Gated, Pool):
    """People, cranes, cards or berths."""

    short_form = "units"

    units: _Units = declare(1, "how many there are", says="")
    shifts: AnyShifts | None = declare(None, "how many are on, and when", says="on shift: {}")
    breakdowns: UnitCauses = declare((), "failures and maintenance", says="{}")

    @model_validator(mode="after")
    def _check(self) -> Self:
        named = self.shifts.most_named if self.shifts else 0
        if named and "units" not in self.model_fields_set:
            self.__dict__["units"] = named
        if named > self.units > 0:
            message = f"asks for more than the {self.units} units; write 'all' for all of them"
            raise Mistake(message, "shifts")
        if self.shifts and self.shifts.at_end == "requeue":
            raise Mistake("is for channels; write finish, clear or pause here", "shifts", "at_end")
        if self.breakdowns and self.units > limits.CHANNELS:
            message = f"is past the limit of {limits.CHANNELS:,} units that can fail"
            raise Mistake(message, "units")
        return self

    @property
    def can_stop(self) -> bool:
        """Whether its units are sometimes out of use."""
        return bool(self.shifts or self.breakdowns or self.gate)

    @cached_property
    def most_on_shift(self) -> int:
        """The most units that are ever on at once."""
        return max(self.shifts.counts(self.units)) if self.shifts else self.units


class Stock(Pool):
    """Parts, material or finished goods."""

    start: _Level = declare(0, "how many there are at time 0", says="")
    capacity: Annotated[float, read_by(whole(1, limits.LEVEL, or_unlimited=True))] = declare(
        UNLIMITED, "the most that it can hold", says=""
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.start > self.capacity:
            raise Mistake(f"is more than the capacity of {self.capacity}; lower it", "start")
        return self


def _read_resource(raw: Any, scope: Scope) -> Resource:
    if isinstance(raw, dict):
        return Resource.model_validate(raw, context=scope)
    return Resource.model_construct(units=_read_units(raw))


def _read_stock(raw: Any, scope: Scope) -> Stock:
    if isinstance(raw, str) and raw.strip()[:1].isdigit():
        raise ValueError(f"is ambiguous; write {{start: {raw}}} or {{capacity: {raw}}}")
    return Stock.model_validate({} if raw in ("", "null", "~") else raw, context=scope)


AnyResource = Annotated[Resource, read_by(_read_resource, _Units | Resource)]
AnyStock = Annotated[Stock, read_by(_read_stock, Stock | Literal[""])]
