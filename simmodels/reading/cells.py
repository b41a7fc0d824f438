"""Cells of a data file as text, and what they look like before they are read."""

import re
from typing import NamedTuple

from simmodels.errors import quote
from simmodels.reading.quantities import UNITS

Row = tuple[int, list[str]]  # the line number, and the cells

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_WORD = "|".join([*UNITS, MONTH, "t|z|utc|gmt|[ap]|[ap]?m|e|st|nd|rd|th"])
_VALUE = re.compile(rf"(?:{WEEKDAY})?(?:{MONTH})?\W*\d(?:[\W\d_]|(?:{_WORD})(?![^\W\d_]))*+", re.I)


class Cells(NamedTuple):
    """Some cells of a file, each with the number of its line."""

    texts: list[str]
    lines: list[int]

    def doubt(self, text: str, problem: str) -> ValueError:
        """An error that names a cell and the first line that holds it."""
        return ValueError(f"line {self.lines[self.texts.index(text)]}: {quote(text)} {problem}")


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a length of time or a stamp, and not like a heading."""
    return _VALUE.fullmatch(cell.strip()[:100]) is not None


def is_data(cells: list[str]) -> bool:
    """Whether a row holds a value."""
    return any(map(is_value, cells[:50]))


def has_digit(text: str) -> bool:
    """Whether there is a digit anywhere in the text."""
    return any(map(str.isdigit, text))
