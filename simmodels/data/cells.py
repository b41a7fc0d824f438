"""Cells of a data file as text, and what they look like before they are read."""

import re
from typing import NamedTuple

from simmodels.errors import quote
from simmodels.text.quantities import UNITS

Row = tuple[int, list[str]]  # the line number, and the cells

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_WORD = "|".join([*UNITS, MONTH, "t|z|utc|gmt|[ap]|[ap]?m|e|st|nd|rd|th"])
_VALUE = re.compile(rf"(?:{WEEKDAY})?(?:{MONTH})?\W*\d(?:[\W\d_]|(?:{_WORD})(?![^\W\d_]))*+", re.I)


class Cells(NamedTuple):
    """The cells of one or two columns row by row, and the line of each row."""

    texts: list[str]
    lines: list[int]
    width: int

    def doubt(self, text: str, problem: str) -> ValueError:
        """An error that names a cell and the first line that holds it."""
        line = self.lines[self.texts.index(text) // self.width]
        return ValueError(f"line {line}: {quote(text)} {problem}")


def has_value(*cells: str) -> bool:
    """Whether any cell looks like a number, a length of time or a stamp, and not like a heading."""
    return any(_VALUE.fullmatch(cell.strip()[:100]) for cell in cells[:50])
