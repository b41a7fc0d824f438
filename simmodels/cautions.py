"""Warnings about a result, and the statuses that they give a design."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, Self

# How a design stands in a sweep or a search. A "?" means that the runs do not settle it.
Standing = Literal["meets", "meets?", "best", "tie", "worse"]
RuledOut = Literal[
    "overloaded",
    "overloaded?",
    "deadlock",
    "stranded",
    "unbuildable",
    "undefined",
    "misses",
    "misses?",
    "dearer",
]
Status = Standing | RuledOut

OVERLOADED = ("overloaded", "overloaded?")


@dataclass(frozen=True)
class Caution:
    """A warning about a result. Python has taken the name Warning.

    Attributes:
        kind: One word for programs, such as `overload` or `rare`.
        message: What is wrong, and what to do about it.
        rules_out: The status that it gives a design, which then cannot be recommended.
        jobs_pile_up: Whether it says that the line does not keep up with its jobs.
    """

    kind: str
    message: str
    rules_out: RuledOut | None = field(default=None, repr=False, compare=False)
    jobs_pile_up: bool = field(default=False, repr=False, compare=False)

    def __iter__(self) -> Iterator[str]:
        """Its kind and message, so that `dict(result.warnings)` gives the messages by kind."""
        return iter((self.kind, self.message))

    @classmethod
    def of_overload(cls, message: str) -> Self:
        """The warning that jobs pile up without bound."""
        return cls("overload", message, rules_out="overloaded", jobs_pile_up=True)

    @classmethod
    def of_deadlock(cls, message: str) -> Self:
        """The warning that jobs block each other for good."""
        return cls("deadlock", message, rules_out="deadlock")


def jobs_pile_up(cautions: Iterable[Caution]) -> bool:
    """Whether any of these warnings says that the line does not keep up with its jobs."""
    return any(caution.jobs_pile_up for caution in cautions)
