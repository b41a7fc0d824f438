"""The kinds of value that a key can take, each with its reader and its JSON Schema."""

import math
import sys
import unicodedata
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import Annotated, Any

from pydantic import GetPydanticSchema, TypeAdapter, ValidationInfo, WithJsonSchema
from pydantic_core.core_schema import with_info_plain_validator_function

from simmodels import limits
from simmodels.data.series import Series
from simmodels.errors import quote, suggest
from simmodels.model.keys import Role
from simmodels.model.sections import Mistake, Scope
from simmodels.model.spellings import JsonSchema, any_case, one_of_words, spelled, whole_text
from simmodels.text import quantities
from simmodels.text.documents import keyword

UNLIMITED = math.inf
_RESERVED_NAMES = ("run", "arrivals", "costs", "resources", "exit", "continue.")
_LONGEST_NAME = 100
FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)

# The loader reads every value as text, but an editor sees 5 as a number and true as a boolean.
_ANY_TEXT: JsonSchema = {"type": ["string", "number", "boolean"], "pattern": r"\S"}
AMOUNT: JsonSchema = {"type": ["number", "string"], "minimum": 0, "pattern": r"^\s*\+?[.,]?\d"}
POSITIVE_AMOUNT: JsonSchema = AMOUNT | {"exclusiveMinimum": 0}
TIME_LIST: JsonSchema = {"type": "array", "minItems": 1, "items": AMOUNT}
_NO_LIMIT = {
    "anyOf": [
        {"enum": ["unlimited"]},
        spelled(["unlimited", "infinite", "infinity", "∞"]),
        {"type": "string", "pattern": whole_text([r"\+?\.?" + any_case("inf")])},
        {"type": "number", "exclusiveMinimum": sys.float_info.max},  # YAML's .inf
    ]
}
NAME: JsonSchema = _ANY_TEXT | {
    "type": ["string", "integer", "boolean"],
    "maxLength": _LONGEST_NAME,
    "not": {"anyOf": [{"type": "string", "pattern": r"^\s*\."}, spelled(_RESERVED_NAMES)]},
}
_WORD: JsonSchema = {"allOf": [NAME, {"not": {"type": "string", "pattern": r"\."}}]}
_FLAG: JsonSchema = {"anyOf": [{"type": "boolean"}, {"enum": [0, 1]}, spelled(FLAGS)]}
_UNIT = one_of_words(
    quantities.SECONDS,
    {"type": "string", "pattern": whole_text(any_case(word) + r"\.*" for word in quantities.UNITS)},
)

Scalar = Annotated[
    float | str,
    WithJsonSchema({"type": ["number", "string"], "minimum": 0, "pattern": r"^\s*[^\s-]"}),
]


@dataclass(frozen=True, eq=False)
class Described:
    """A reader together with the JSON Schema of what it accepts."""

    read: Callable[..., Any]
    schema: JsonSchema

    def __call__(self, raw: Any, scope: Scope | None = None) -> Any:
        return self.read(raw, scope)


def read_by(reader: Callable[[Any, Scope], Any], written_as: Any = Scalar) -> Any:
    """Marks a field as read by this function. Its schema is the reader's own, or `written_as`."""

    def validate(raw: Any, info: ValidationInfo) -> Any:
        return reader(raw, info.context or Scope())

    def core_schema(source: Any, handler: Any) -> Any:
        # Unlike PlainValidator, this builds no serializer, and no schema of a type that is unused.
        return with_info_plain_validator_function(validate)

    def json_schema(schema: Any, handler: Any) -> Any:
        if isinstance(reader, Described):
            return deepcopy(reader.schema)  # pydantic adds the field's description to it
        return handler(TypeAdapter(written_as).core_schema)

    return GetPydanticSchema(core_schema, json_schema)


@cache
def list_reader(kind: Any) -> TypeAdapter[Any]:
    """Reads a list of sections of this kind. It is kept, since making one takes a while."""
    return TypeAdapter(tuple[kind, ...])


def text(raw: Any, scope: Scope | None = None) -> str:
    """Reads one value as text, with its spaces tidied."""
    if not isinstance(raw, str):
        raise ValueError("write a single value here, not a list or a section")
    if not raw.strip():
        raise ValueError("has no value; give one, or remove the key")
    if any(unicodedata.category(c) in ("Cc", "Cs") and not c.isspace() for c in raw[:1000]):
        raise ValueError("holds a control character; remove it")
    return " ".join(raw.split())


def name(raw: Any, scope: Scope | None = None) -> str:
    """Reads the name of a phase, a type or a resource."""
    given = unicodedata.normalize("NFC", text(raw))
    if given.startswith("."):
        raise ValueError(f"the name {quote(given)} begins with a dot; remove that")
    if given.casefold() in _RESERVED_NAMES:
        raise ValueError(f"the name {quote(given)} is reserved; choose another")
    if len(given) > _LONGEST_NAME:
        raise ValueError(f"a name has at most {_LONGEST_NAME} characters")
    return given


def word(raw: Any, scope: Scope | None = None) -> str:
    """Reads the name of a step or a measure, which has no dot."""
    if "." in (given := name(raw)):
        raise ValueError(f"the name {quote(given)} has a dot, which separates the parts of a path")
    return given


@lru_cache(maxsize=2**15)  # a shop's routes name the same phases again and again
def name_key(given: str) -> str:
    """The form in which names are compared: without letter case, and with accents stored alike."""
    return unicodedata.normalize("NFC", " ".join(given.split())).casefold()


def find_name(typed: str, names: Iterable[str]) -> str | None:
    """The one of `names` that was meant, as it is spelled there."""
    return _by_key(tuple(names)).get(name_key(typed))


@lru_cache(maxsize=64)
def _by_key(names: tuple[str, ...]) -> dict[str, str]:
    return {name_key(name): name for name in reversed(names)}


def split_path(path: str, names: Iterable[str]) -> list[str]:
    """The steps of a path. Where a dot may be part of one of `names`, the longest is meant.

    Example:
        >>> split_path("saw.SH-10.A.wait_mean", ["saw", "SH-10", "SH-10.A"])
        ['saw', 'SH-10.A', 'wait_mean']
    """
    known = _by_key(tuple(names))
    pieces = path.split(".")
    steps = []
    while pieces:
        lengths = range(min(len(pieces), _LONGEST_NAME), 1, -1)
        length = next((n for n in lengths if name_key(".".join(pieces[:n])) in known), 1)
        steps.append(".".join(pieces[:length]).strip())
        del pieces[:length]
    return steps


def _not_negative(value: Fraction, raw: str) -> Fraction:
    if value < 0:
        raise ValueError(f"{quote(raw)} is negative; it must be 0 or more")
    return value


def positive(reader: Callable[[Any, Scope], Fraction]) -> Callable[[Any, Scope], Fraction]:
    """Makes a reader that is like this one, but refuses 0."""

    def read(raw: Any, scope: Scope) -> Fraction:
        if value := reader(raw, scope):
            return value
        raise ValueError("must be more than 0")

    return Described(read, POSITIVE_AMOUNT)


def number(raw: Any, scope: Scope | None = None) -> Fraction:
    """Reads a number that is 0 or more."""
    return _not_negative(quantities.read_number(text(raw)), raw)


def time(raw: Any, scope: Scope) -> Fraction:
    """Reads a time that is 0 or more, in the model's unit."""
    return _not_negative(quantities.read_time(text(raw), scope.time_unit), raw)


def rate(raw: Any, scope: Scope) -> Fraction:
    """Reads a rate that is 0 or more, per the model's unit of time."""
    return _not_negative(quantities.read_rate(text(raw), scope.time_unit), raw)


def whole(least: int, most: int, *, or_unlimited: bool = False) -> Callable[..., Any]:
    """Makes a reader of whole numbers from `least` to `most`."""

    def read(raw: Any, scope: Scope | None = None) -> float:
        if or_unlimited and quantities.is_unlimited(text(raw)):
            return UNLIMITED
        wanted = f"a whole number, {least} or more" + (", or unlimited" if or_unlimited else "")
        if not any(character.isdigit() for character in text(raw)):
            raise ValueError(f"{quote(raw)} is not a number; write {wanted}")
        value = quantities.read_number(raw)
        if value.denominator > 1 or value < least:
            raise ValueError(f"is {quote(raw)}, but must be {wanted}")
        if quantities.could_be_thousands(raw):
            raise ValueError(f"{quote(raw)} is ambiguous; write {value} or {value * 1000}")
        if value > most:
            raise ValueError(f"{quote(raw)} is past the limit of {most:,}")
        return int(value)

    digits = r"^\s*[+-]?\.?\d" if least < 0 else r"^\s*\+?\.?\d"
    schema = {"type": ["integer", "string"], "minimum": least, "maximum": most, "pattern": digits}
    return Described(read, {"anyOf": [schema, _NO_LIMIT]} if or_unlimited else schema)


def choice(*words: str) -> Callable[..., str]:
    """Makes a reader that accepts one of these words, in any spelling."""

    def read(raw: Any, scope: Scope | None = None) -> str:
        if (typed := keyword(text(raw))) in words:
            return typed
        raise ValueError(f"{quote(raw)} is not known; {suggest(typed, words)}")

    return Described(read, one_of_words(words))


def _flag(raw: Any, scope: Scope) -> bool:
    if (typed := keyword(text(raw))) in FLAGS:
        return FLAGS[typed]
    raise ValueError(f"is {quote(raw)}, but must be true or false")


def times(raw: Any, scope: Scope) -> Series:
    """Reads a list of one or more times."""
    if isinstance(raw, Series):
        return raw
    if not isinstance(raw, list) or not raw:
        raise ValueError("write a list of one or more times, such as [3, 11, 13]")
    values = []
    for index, item in enumerate(raw):
        try:
            values.append(time(item, scope))
        except ValueError as error:
            raise Mistake(str(error), index) from None
    return Series.of(values)


Text = Annotated[str, read_by(Described(text, _ANY_TEXT))]
Name = Annotated[str, read_by(Described(name, NAME))]
Word = Annotated[str, read_by(Described(word, _WORD))]
Flag = Annotated[bool, read_by(Described(_flag, _FLAG))]
Unit = Annotated[str, read_by(Described(lambda raw, _: quantities.read_unit(text(raw)), _UNIT))]
Number = Annotated[Fraction, read_by(Described(number, AMOUNT))]
Count = Annotated[int, read_by(whole(1, 10**18))]
Priority = Annotated[int, read_by(whole(-limits.PRIORITY, limits.PRIORITY))]
# Only the loader can tell whether a formula is right. These ask for a sign that it is one.
_SIGNS = (r"[*×()<>=+]", r"\S\.[^\s\d]", any_case("now"), any_case("in_system"))
FORMULA: JsonSchema = {"type": "string", "pattern": "|".join(_SIGNS)}
Arithmetic = Annotated[str, WithJsonSchema(FORMULA)]
Time = Annotated[Fraction, read_by(Described(time, AMOUNT)), Role.TIME]
PositiveTime = Annotated[Fraction, read_by(positive(time))]
Rate = Annotated[Fraction, read_by(positive(rate))]
Times = Annotated[Series, read_by(Described(times, TIME_LIST))]
