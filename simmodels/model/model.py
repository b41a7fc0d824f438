"""The whole description of a line."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field, PrivateAttr

from simmodels.model.arrivals import Arrivals
from simmodels.model.distributions.base import Distribution
from simmodels.model.fields import UNLIMITED, Text, Unit
from simmodels.model.phase import Phase
from simmodels.model.run import Run
from simmodels.model.sections import Section
from simmodels.reading.documents import Document
from simmodels.reading.series import Series


class Model(Section):
    """A queueing line. Times are exact fractions of `time_unit`."""

    name: Text = Field("Line", description="a title for the results")
    time_unit: Unit | None = Field(None, description="of bare numbers and of all results")
    arrivals: Arrivals = Field(description="how jobs come, such as {rate: 5}")
    phases: tuple[Phase, ...] = Field(description="a list, each with a name and a service")
    run: Run = Field(default_factory=Run.model_construct, description="how long and how often")

    costs: dict[str, Text] = Field({}, description="prices on metrics and settings")

    _document: Document = PrivateAttr()

    @property
    def document(self) -> Document:
        """What was typed, from which changed models are read."""
        return self._document

    @cached_property
    def derived(self) -> dict[str, Any]:
        """Where other modules keep what they work out from a model."""
        return {}

    def __getstate__(self) -> dict[Any, Any]:
        state = super().__getstate__()
        return state | {"__dict__": {k: v for k, v in state["__dict__"].items() if k != "derived"}}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.document.tree == other.document.tree

    def __hash__(self) -> int:
        return hash((self.name, len(self.phases)))

    def places(self, index: int) -> float:
        """A phase's waiting places. A saturated phase has none."""
        if self.phases[index].is_delay:
            return UNLIMITED
        return 0 if index == 0 and self.arrivals.saturated else self.phases[index].queue

    def distributions(self) -> Iterator[Distribution]:
        if self.arrivals.gaps:
            yield self.arrivals.gaps
        for phase in self.phases:
            yield from phase.distributions()

    def constants(self) -> Iterator[Fraction]:
        yield from filter(None, (self.run.duration, self.run.warmup_time))
        yield from self.arrivals.constants()
        for phase in self.phases:
            yield from phase.constants()
        for law in self.distributions():
            yield from law.constants()

    def observed(self) -> list[Series]:
        """The lists of times that were read from files."""
        lists = [self.arrivals.times, *(s for law in self.distributions() for s in law.observed())]
        return [times for times in lists if times and times.file]

    def files(self) -> list[Path]:
        """All that the model was read from."""
        return list(filter(None, (self.document.file, *(times.file for times in self.observed()))))

    @cached_property
    def is_random(self) -> bool:
        return any(distribution.is_random for distribution in self.distributions())
