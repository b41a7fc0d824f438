"""Reads a YAML file, or Python data, as a tree of mappings, lists and text.

Scalars stay text, because YAML's own typing reads 1:30 as 90 and 010 as 8.
"""

import numbers
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from simmodels import limits
from simmodels.errors import ModelError, Problem, quote

Location = tuple[str | int, ...]

YAML_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_TOO_DEEP = f"the model is nested past the limit of {limits.NESTING} levels"
_TOO_MANY = f"the model holds more than the limit of {limits.VALUES:,} values"
_BACKSLASH = (
    "inside double quotes a backslash starts an escape; put a Windows path in single quotes, "
    r"as in 'C:\data\times.csv', or write it with forward slashes"
)
_CALL = re.compile(r"\b(?:min|max) ?\(", re.IGNORECASE)
_MADE_BY_AN_ESCAPE = re.compile(r"[\x00-\x1f\x85\xa0\u2028\u2029]")


@lru_cache(maxsize=2**14)
def keyword(text: str) -> str:
    """A key in lower case with underscores, so that `Time Unit` matches `time_unit`."""
    return re.sub(r"[\s-]+", "_", text.strip().casefold())


@dataclass(frozen=True, slots=True)
class Document:
    """A model as it was written, with the line of each value for error messages."""

    tree: Any
    file: Path | None = None
    lines: Mapping[Location, int] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    overridden: tuple[Location, ...] = ()  # values that were set from outside the file
    design: str = ""  # those values in words, if this is one design among several
    processes: tuple[Callable[..., Any], ...] = ()  # what the user adds to the file in Python
    has_implied_unit: bool = False  # its `time_unit` was not typed, so no time may be bare
    data: Any = None  # the `DataFiles` of the model that was read from it

    def line_of(self, location: Location) -> int | None:
        """The line of a value or, if it is missing, of the nearest section around it."""
        place = tuple(keyword(step) if isinstance(step, str) else step for step in location)
        if any(place[: len(changed)] == changed for changed in self.overridden):
            return None
        while place and place not in self.lines:
            place = place[:-1]
        return self.lines.get(place)


def read_bytes(path: Path, limit: int) -> bytes:
    """The content of a file; a ModelError says why if it is unreadable or too large."""
    try:
        with path.open("rb") as file:
            content = None if path.stat().st_size > limit else file.read(limit + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise ModelError(Problem(f"cannot be read: {reason.lower()}", str(path))) from None
    if content is None or len(content) > limit:
        raise ModelError(Problem(f"is larger than the limit of {limit // 10**6} MB", str(path)))
    return content


def read_document(path: Path) -> Document:
    """Reads a YAML model file, within the limit on its size."""
    return parse_document(read_bytes(path, limits.MODEL_BYTES), path)


def parse_document(content: bytes | str, file: Path | None = None) -> Document:
    """Parses YAML text; a syntax error becomes a ModelError that says how to mend it."""
    builder = _TreeBuilder(file)
    try:
        tree = builder.build(yaml.parse(content, Loader=YAML_LOADER))
    except yaml.MarkedYAMLError as error:
        message, line = _explain_syntax(error)
        text = content.decode(errors="replace") if isinstance(content, bytes) else content
        # YAML takes `name:main` for text, and stumbles only on the line after it.
        for number, typed in list(enumerate(text.splitlines(), 1))[max((line or 0) - 2, 0) : line]:
            if advice := missing_space(typed.lstrip("- ")):
                raise builder.error(advice, number) from None
        if "\xa0" in text:
            message += "; retype the no-break spaces, which come with text copied from a page"
        raise builder.error(message, line) from None
    except (yaml.YAMLError, UnicodeError):
        raise builder.error("is not UTF-8 text; save it as plain text in UTF-8", None) from None
    return Document(tree, file, builder.lines, tuple(builder.problems))


def missing_space(text: str) -> str | None:
    """The advice for a key and a value that are typed as one word, such as `name:main`."""
    joined = re.match(r"([A-Za-z_][\w.]*):[^\s:/\\]", text)
    return f"add a space after the colon that follows '{joined[1]}'" if joined else None


def _explain_syntax(error: yaml.MarkedYAMLError) -> tuple[str, int | None]:
    said = f"{error.context or ''} {error.problem}".strip()
    mark = error.problem_mark
    if "nesting depth" in said:  # the scanner reads ahead, and may meet its own limit before ours
        return _TOO_DEEP, mark.line + 1 if mark else None
    if "escape" in said or "hexdecimal" in said:  # libyaml's spelling
        advice = _BACKSLASH
    elif "tab character" in said or "cannot start any token" in said:
        advice = "indent with spaces, not tabs, and quote a value that starts with %, @ or `"
    elif "flow" in said or "quoted scalar" in said:
        advice = "close the bracket or quote that opens here"
        mark = error.context_mark or mark
    elif "simple key" in said:
        advice = "write 'key: value', with a space after the colon"
        mark = error.context_mark
    else:
        advice = (
            "line up the keys of one section, put a space after each colon, "
            "and quote text that holds a colon"
        )
    return f"this is not valid YAML ({said}); {advice}", mark.line + 1 if mark else None


def _cut_short(value: Any) -> int:
    """How many brackets are open in a formula that YAML has ended at the comma of `min(a, b)`."""
    return _unclosed(value) if isinstance(value, str) and _CALL.search(value) else 0


def _unclosed(text: str) -> int:
    return text.count("(") - text.count(")")


def _goes_on(formula: Any, more: Any) -> bool:
    are_text = isinstance(formula, str) and isinstance(more, str)
    return are_text and len(formula) <= limits.FORMULA_CHARACTERS


class _TreeBuilder:
    """Builds the tree from parser events, so that it can stop at a limit on size or depth."""

    def __init__(self, file: Path | None) -> None:
        self.file = str(file) if file else None
        self.lines: dict[Location, int] = {}
        self.problems: list[Problem] = []
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # the value, its size and its depth
        self.values = 0
        self.deepest = 0

    def error(self, message: str, line: int | None) -> ModelError:
        return ModelError(Problem(message, self.file, line))

    def build(self, events: Iterator[Any]) -> Any:
        self.events = events
        trees = [
            (self.node(next(events), ()), event.start_mark.line + 1 if event.start_mark else None)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        trees = [(tree, line) for tree, line in trees if tree != ""]
        if len(trees) > 1:
            raise self.error("a file holds one model; remove this '---'", trees[1][1])
        if not trees:
            raise self.error("is empty; 'simmodels new' prints a model to start from", None)
        return trees[0][0]

    def node(self, event: Any, location: Location) -> Any:
        line = event.start_mark.line + 1
        self.lines.setdefault(location, line)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.error(f"*{event.anchor} needs a complete &{event.anchor} above", line)
            value, size, height = self.anchors[event.anchor]
            self.count(size, len(location) + height, line)
            return value
        values_before = self.values
        deepest_before = self.deepest
        self.deepest = 0
        self.count(1, len(location), line)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            is_quoted_path = location[-1:] == ("file",) and event.style == '"'
            if is_quoted_path and _MADE_BY_AN_ESCAPE.search(value):  # "data\times.csv" has a tab
                raise self.error(_BACKSLASH, line)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self.mapping(location, in_braces=bool(event.flow_style))
        else:
            value = self.sequence(location, in_brackets=bool(event.flow_style))
        if event.anchor:
            size = self.values - values_before
            self.anchors[event.anchor] = (value, size, self.deepest - len(location))
        self.deepest = max(self.deepest, deepest_before)
        return value

    def count(self, values: int, depth: int, line: int) -> None:
        self.values += values
        self.deepest = max(self.deepest, depth)
        if depth > limits.NESTING or self.values > limits.VALUES:
            raise self.error(_TOO_DEEP if depth > limits.NESTING else _TOO_MANY, line)

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def sequence(self, location: Location, in_brackets: bool) -> list[Any]:
        items: list[Any] = []
        unclosed = 0
        for event in self.children():
            item = self.node(event, (*location, len(items)))
            if unclosed > 0 and _goes_on(items[-1], item):
                items[-1] += f", {item}"
                unclosed += _unclosed(item)
            else:
                items.append(item)
                unclosed = _cut_short(item) if in_brackets else 0
        return items

    def mapping(self, location: Location, in_braces: bool) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        previous = None
        last_key = ""
        unclosed = 0
        for event in self.children():
            line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise self.error("a key must be a plain word", line)
            key = event.value
            place = (*location, keyword(key))
            first_line = self.lines.get(place)
            self.lines[place] = line
            value = self.node(next(self.events), place)
            if unclosed > 0 and value == "" and _goes_on(entries.get(last_key), key):
                entries[last_key] += f", {key}"
                unclosed += _unclosed(key)
                continue
            if in_braces and value == "" and key[:1].isdigit() and isinstance(previous, str):
                typed = f"{previous},{key}"
                meant = f"{previous}.{key}"
                message = f"inside {{...}} a comma separates; for {quote(typed)} write {meant}"
                self.problems.append(Problem(message, self.file, line))
            elif first_line:
                message = f"{quote(key)} is given twice (also on line {first_line}); remove one"
                self.problems.append(Problem(message, self.file, line))
            elif key == "<<":
                for parent in value if isinstance(value, list) else [value]:
                    if not isinstance(parent, dict):
                        raise self.error("'<<' takes the alias of a section, such as *base", line)
                    inherited = parent | inherited
            else:
                entries[key] = value
            previous = value
            last_key = key
            unclosed = _cut_short(value) if in_braces else 0
        given = set(map(keyword, entries))
        return {k: v for k, v in inherited.items() if keyword(k) not in given} | entries


def from_python(data: Any) -> Any:
    """The tree that the same data would give if it were typed in a file."""
    values = 0

    def convert(value: Any, depth: int) -> Any:
        nonlocal values
        values += 1
        if depth > limits.NESTING or values > limits.VALUES:
            raise ModelError(_TOO_DEEP if depth > limits.NESTING else _TOO_MANY)
        if isinstance(value, timedelta):
            return f"{value.total_seconds()} s"
        if isinstance(value, np.timedelta64) and np.datetime_data(value.dtype)[0] in ("us", "ns"):
            return f"{value / np.timedelta64(1, 's')} s"
        if isinstance(value, str | numbers.Number):
            return str(value)
        if isinstance(value, Mapping):
            entries = {str(k): convert(v, depth + 1) for k, v in value.items() if v is not None}
            if len(set(map(keyword, entries))) < len(entries):
                raise ModelError(f"a key is given twice among {quote(', '.join(entries))}")
            return entries
        if isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0:
            return [convert(item, depth + 1) for item in value]
        return str(value) if hasattr(value, "ndim") else value

    return convert(data, 0)
