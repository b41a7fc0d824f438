"""Writes values, timetables, routes and comments as lines of a model file."""

import json
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.calibration.measuring.names import printable
from simmodels.text.days import DAILY, like_days, write_clock, write_days

_WIDTH = 100
_PLAIN = re.compile(r"[^\W\d][\w &()/-]*|\d[\d.]*(%|/\w+| \w+)?|\d\d?:\d\d(-\d\d?:\d\d)?")
_YAML_WORDS = ("null", "true", "false", "yes", "no", "on", "off")


def comment(text: str, indent: int = 0) -> list[str]:
    """The text as lines of comment."""
    margin = " " * indent + "# "
    return textwrap.wrap(printable(text), _WIDTH, initial_indent=margin, subsequent_indent=margin)


def setting(key: str, value: Any, indent: int, remark: str = "") -> list[str]:
    """A key with its value, and a remark beside it or, if there is no room, above it."""
    line = f"{' ' * indent}{flow(key)}: {flow(value)}"
    if not remark:
        return [line]
    beside = f"{line}  # {printable(remark)}"
    return [beside] if len(beside) <= _WIDTH else [*comment(remark, indent), line]


def as_item(lines: "Lines") -> "Lines":
    """Makes keys that are indented by four spaces into one item of a list."""
    first = next(i for i, line in enumerate(lines) if not str(line).lstrip().startswith("#"))
    above = [line[2:] for line in map(str, lines[:first])]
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
    return value if is_plain else json.dumps(printable(value), ensure_ascii=False)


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


def by_weekdays(week: Floats | Integers, write: Callable[[Any], Any] | None) -> dict[str, Any]:
    """A timetable from its values through a week. With no `write`, just the spans that are open."""
    days = week.reshape(7, -1)
    seconds = 86_400 // days.shape[1]
    timetable: dict[str, Any] = {}
    for alike in like_days([day.tobytes() for day in days]):
        day = days[alike[0]]
        if not day.any():
            continue
        changes = np.flatnonzero(np.diff(day, prepend=np.nan if day[-1] else 0)).tolist()
        clocks = [write_clock(step * seconds) for step in [*changes, len(day)]]
        spells = list(zip(day[changes].tolist(), clocks, clocks[1:], strict=False))
        key = DAILY if len(alike) == 7 else write_days(alike)
        if write:
            timetable[key] = {begin: value and write(value) for value, begin, _ in spells}
        else:
            spans = [f"{begin}-{end}" for value, begin, end in spells if value]
            timetable[key] = spans if len(spans) > 1 else spans[0]
    return timetable


def block(key: str, entries: Mapping[str, Any], indent: int, remark: str = "") -> list[str]:
    """As `setting`, but with a line for each entry if they do not fit on one."""
    if len(f"{key}: {flow(entries)}") + indent <= _WIDTH:
        return setting(key, entries, indent, remark)
    lines = [*comment(remark, indent), f"{' ' * indent}{key}:"]
    return lines + [setting(name, value, indent + 2)[0] for name, value in entries.items()]


Choice = str | dict[str, str]  # a name, or the share of each


class Route(NamedTuple):
    """A key that sends jobs on. It is written last, when it is known which phases have delays."""

    key: str
    choices: list[Choice]  # for a job's first visit, its second, and so on
    indent: int

    def lines(self, doors: Mapping[str, str]) -> list[str]:
        """`doors` gives the delay through which each phase is reached, if it has one."""
        choices = [
            doors.get(choice, choice)
            if isinstance(choice, str)
            else {doors.get(name, name): share for name, share in choice.items()}
            for choice in self.choices
        ]
        if len(choices) == 1:
            return setting(self.key, choices[0], self.indent)
        return rules(self.key, [(choice, "") for choice in choices], self.indent)


Lines = list[str | Route]


def written(lines: Lines, doors: Mapping[str, str]) -> list[str]:
    """The lines with their routes written out."""
    return [
        text for line in lines for text in ([line] if isinstance(line, str) else line.lines(doors))
    ]


def rules(key: str, choices: list[tuple[Any, str]], indent: int) -> list[str]:
    """A rule for a job's first visit, one for its second, and so on; each with its remark."""
    lines = [f"{' ' * indent}{key}:  # it depends on how often the job has been here"]
    for visit, (choice, remark) in enumerate(choices, 1):
        rule = f"if: job.visit == {visit}, then:" if visit < len(choices) else "else:"
        lines += comment(remark, indent + 2)
        lines.append(f"{' ' * indent}  - {{{rule} {flow(choice)}}}")
    return lines
