"""How a key of a model file is declared, once, and what follows from the declaration.

A key is a field of a `Section`:

    patience: AnyDistribution | None = declare(
        None, "a job not started by then leaves", says="a job gives up after {}"
    )

Its type reads and checks what was typed, and carries its `Role`. From that follow the clock's tick,
whether the model is random, the data files that it uses, and the schema. `says` puts it into words
in reports. The class that it stands in decides whether a type of job can override it: see
`line/treatments.py`.

What a key does is a part of the SimPy engine: see `engine/assembly.py`. The compiled engine, theory
and the proofs of overload leave alone a model with a key that they do not know. To keep the
proofs for a key that cannot change a phase's capacity, list it in `flow/stability.py`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, get_args, get_origin

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo


class Role(Enum):
    """What kind of value a key holds. It is given once, in the `Annotated` type of that kind."""

    TIME = auto()  # an exact length of time
    RANDOM_TIME = auto()  # a distribution of times
    WORK = auto()  # the time of a step, which may be a formula or rules too
    COUNT = auto()  # a distribution of plain numbers
    AMOUNT = auto()  # units of a resource or a stock
    ROUTE = auto()
    NEW_TYPE = auto()
    CONDITION = auto()


@dataclass(frozen=True)
class _Declared:
    says: str | Mapping[str, str] | None = None
    is_scaled: bool = False


def declare(
    default: Any = ...,
    about: str | None = None,
    *,
    says: str | Mapping[str, str] | None = None,
    alias: str | None = None,
    is_scaled: bool = False,
) -> Any:
    """Declares a key.

    Args:
        default: Its value if it is left out; without one it is required.
        about: Its meaning, for editors and for the message if it is missing.
        says: Its words in a report, with `{}` for the value, or the words for each choice.
            They are empty if the report shows the key in a column of its own.
        alias: Its name in a file, if that is not the field's.
        is_scaled: Whether a speed or a demand changes its times. Its section then lists them.
    """
    declared: FieldInfo = Field(default, description=about, alias=alias)
    declared.metadata.append(_Declared(says, is_scaled))
    return declared


@dataclass(frozen=True)
class Key:
    """All that is declared of one key."""

    name: str  # of the field
    default: Any
    says: str | Mapping[str, str] | None
    is_scaled: bool
    role: Role | None
    section: type[BaseModel] | None  # the class of its value, if that has keys too
    depth: int  # how many lists or mappings lie around that value

    @classmethod
    def of(cls, name: str, about: FieldInfo) -> "Key":
        """Reads a field's declaration."""
        parts = [*about.metadata, *_parts_of(about.annotation)]
        declared = next((part for part in parts if isinstance(part, _Declared)), _Declared())
        role = next((part for part in parts if isinstance(part, Role)), None)
        classes = (part for part in parts if isinstance(part, type) and not get_args(part))
        section = next((cls for cls in classes if issubclass(cls, BaseModel)), None)
        depth = sum(get_origin(part) in (dict, tuple) for part in parts)
        return cls(name, about.default, declared.says, declared.is_scaled, role, section, depth)


def _parts_of(annotation: Any) -> Iterator[Any]:
    """A type, and all the types and marks within it."""
    yield annotation
    for part in get_args(annotation):
        yield from _parts_of(part)
