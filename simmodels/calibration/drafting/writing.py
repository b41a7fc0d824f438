"""Writes values, names and comments as lines of a model file."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from simmodels.model.fields import name_key

_WIDTH = 100
_LONGEST_NAME = 80
_PLAIN = re.compile(r"[^\W\d][\w &()/-]*|\d[\d.]*(%|/\w+| \w+)?|\d\d?:\d\d")
_YAML_WORDS = ("null", "true", "false", "yes", "no", "on", "off")
# These mean something else in a route, a mix or a path.
_TAKEN_WORDS = (
    *("run", "arrivals", "costs", "resources", "stocks", "types", "parameters", "line"),
    *("exit", "lost", "scrap", "continue", "shortest", "all", "if", "then", "dist", "null"),
)


class Names:
    """Gives phases and types names that a model accepts, no two of them alike."""

    def __init__(self) -> None:
        self.taken = set(_TAKEN_WORDS)
        self.changed: dict[str, str] = {}  # the log's spelling, by the new name

    def give(self, spelled: str, kind: str) -> str:
        """The nearest name to the log's that is still free. `kind` is phase or type."""
        bare = re.sub(r"\.(?=\d)", "_", _printable(spelled)).replace(".", "")
        name = bare = " ".join(bare[:_LONGEST_NAME].split()) or "unnamed"
        count = 0
        while name_key(name) in self.taken:
            count += 1
            name = f"{bare} {kind}" if count == 1 else f"{bare} {kind} {count}"
        self.taken.add(name_key(name))
        if name != spelled:
            self.changed[name] = spelled
        return name


def comment(text: str, indent: int = 0) -> list[str]:
    """The text as lines of comment."""
    margin = " " * indent + "# "
    return textwrap.wrap(_printable(text), _WIDTH, initial_indent=margin, subsequent_indent=margin)


def setting(key: str, value: Any, indent: int, remark: str = "") -> list[str]:
    """A key with its value, and a remark beside it or, if there is no room, above it."""
    line = f"{' ' * indent}{flow(key)}: {flow(value)}"
    if not remark:
        return [line]
    beside = f"{line}  # {_printable(remark)}"
    return [beside] if len(beside) <= _WIDTH else [*comment(remark, indent), line]


def as_item(lines: list[str]) -> list[str]:
    """Makes keys that are indented by four spaces into one item of a list."""
    first = next(i for i, line in enumerate(lines) if not line.lstrip().startswith("#"))
    above = [line[2:] for line in lines[:first]]
    return [*above, f"  - {lines[first][4:]}", *lines[first + 1 :]]


def flow(value: Any) -> str:
    """A value as YAML on one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(k)}: {flow(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if not isinstance(value, str):
        return f"{value:.12g}"
    is_plain = _PLAIN.fullmatch(value) and value.casefold() not in _YAML_WORDS
    return value if is_plain else json.dumps(_printable(value), ensure_ascii=False)


def rounded(number: float) -> float:
    """A number to four significant digits."""
    return float(f"{number:.4g}")


def shares(names: Iterable[str]) -> str | dict[str, str]:
    """The one name, or the share of each, the commonest first. They add up to exactly 100%."""
    import pandas as pd

    counts = pd.Series(names).value_counts()
    counts = counts[counts > 0]
    if len(counts) == 1:
        return str(counts.index[0])
    others = [Decimal(f"{100 * count / counts.sum():.3g}") for count in counts.iloc[1:]]
    percents = [100 - sum(others, Decimal(0)), *others]
    return {name: f"{p.normalize():f}%" for name, p in zip(counts.index, percents, strict=True)}


def _printable(text: str) -> str:
    kept = (" " if unicodedata.category(c) in ("Cc", "Cs", "Cn", "Zl", "Zp") else c for c in text)
    return "".join(kept)
