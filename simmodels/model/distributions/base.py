"""The base class of the distributions, and the random numbers that they draw on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Protocol

from simmodels.arrays import Floats, Integers
from simmodels.data.series import Series
from simmodels.model.clock import Clock
from simmodels.model.sections import Section
from simmodels.model.spellings import SEPARATOR, any_case, one_of_words, whole_text


class Chance(Protocol):
    """The next numbers of one random stream, with a row for each replication.

    `positions` gives the running number of each draw instead of a random one. A sampler makes
    exactly one of these calls, so its draws do not depend on the block size.
    """

    def uniform(self, count: int) -> Floats: ...
    def exponential(self, count: int) -> Floats: ...
    def normal(self, count: int) -> Floats: ...
    def gamma(self, count: int, shape: float) -> Floats: ...
    def positions(self, count: int) -> Integers: ...


Sampler = Callable[[Chance, int], Integers]


class Distribution(Section):
    """The law of a time. A subclass gives its name in `dist`, its moments and its sampler."""

    dist: ClassVar[str]

    @cached_property
    def expected(self) -> float:
        """The mean of the times that are drawn."""
        return self.moments()[0]

    @cached_property
    def is_random(self) -> bool:
        """Whether two replications can draw different times."""
        return self.moments()[1] > 0

    def moments(self) -> tuple[float, float]:
        """The mean and the variance."""
        raise NotImplementedError

    def sampler(self, clock: Clock) -> Sampler:
        """A function that draws times in ticks."""
        raise NotImplementedError

    def constants(self) -> Iterable[Fraction]:
        """Times that can be drawn exactly as typed. The tick divides them."""
        return ()

    def observed(self) -> Iterable[Series]:
        """The law's lists of times that may have come from a file."""
        return ()

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> Any:
        schema = handler(core_schema)
        section = handler.resolve_ref_schema(schema)
        letters = f"{SEPARATOR}*".join(map(any_case, cls.dist))  # log-normal is lognormal
        name = one_of_words([cls.dist], {"type": "string", "pattern": whole_text([letters])})
        section["properties"] = {"dist": name, **section["properties"]}
        section["required"] = sorted({"dist", *section.get("required", ())})
        return schema


@dataclass(frozen=True)
class ConstantSampler:
    """A sampler that always gives the same time."""

    ticks: int

    def __call__(self, chance: Chance, count: int) -> Integers:
        return chance.positions(count) * 0 + self.ticks
