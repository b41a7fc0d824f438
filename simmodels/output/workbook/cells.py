"""What a sheet is made of. A cell keeps its full value, and shows only the known digits."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from statistics import median_low
from typing import NamedTuple

from simmodels.wording.figures import places_for_digits, places_for_reach

MOST_COLUMNS = 30
_DIGITS = 4  # of a number that has no interval
_MOST_PLACES = 7


class Number(NamedTuple):
    """A value and how it is shown."""

    value: float | None
    places: int  # after the point; of a share, in its percentage
    sign: str = ""  # a "%" shows a share as a percentage
    padding: int = 0  # further places that are left blank, so that a column lines up

    @property
    def pattern(self) -> str:
        return _pattern(self.places, self.sign, self.padding)

    def __str__(self) -> str:
        if self.value is None:
            return ""
        value = self.value * (100 if self.sign else 1)
        return (
            f"{value:.1e}" if self.places > _MOST_PLACES else f"{value:,.{self.places}f}{self.sign}"
        )


class Label(NamedTuple):
    """A name as programs read it. The sheet shows the unit after it, by the cell's format."""

    name: str
    unit: str

    def __str__(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


Cell = Number | Label | str | float | None
Row = Sequence[Cell]


class Table(NamedTuple):
    """A sheet of its own, or a part of the first sheet."""

    name: str
    header: Row
    rows: Iterable[Row]  # of a long sheet, they are made as they are written
    purpose: str = ""  # a sentence for the reader
    keys: int = 1  # the first columns, which say what a row is
    best: int | None = None  # the index of a row to mark


class Page(NamedTuple):
    """The first sheet."""

    title: str
    about: str
    answer: str
    parts: list[Table]


def from_columns(name: str, columns: Sequence[Row], purpose: str = "", keys: int = 1) -> Table:
    """The table of these columns, each of which begins with its heading."""
    header, *rows = zip(*columns, strict=True)
    return Table(name, header, rows, purpose, keys)


@cache
def _pattern(places: int, sign: str, padding: int) -> str:
    if places > _MOST_PLACES:
        return f"0.0E+00{sign}"
    blank = ("_." if padding and not places else "") + "_0" * padding
    return f"#,##0.{'0' * places}".rstrip(".") + sign + blank


def known_places(figure: Sequence[float | None], factor: float = 1) -> int:
    """How many decimals of a mean with its limits are worth showing, once it is times a factor."""
    mean, low, high = figure
    if mean is None:
        return 0
    if low is None and high is None:
        return _places_for(mean * factor, _DIGITS)
    if low is None or high is None:
        return _places_for((mean or low or high or 0) * factor, 2)
    reach = max(high - mean, mean - low) * factor
    if not abs(mean * factor) * 1e-9 < reach < math.inf:  # the limits differ only by rounding
        return _places_for(mean * factor, _DIGITS)
    return places_for_reach(reach)


def _places_for(value: float, digits: int) -> int:
    """The decimals that so many digits take, without the zeros at their end."""
    if not value or not math.isfinite(value):
        return 0
    places = places_for_digits(value, digits)
    return len(f"{value:.{places}f}".partition(".")[2].rstrip("0"))


def exact(value: float | None, is_share: bool = False, digits: int = _DIGITS) -> Number:
    """A number that has no interval."""
    places = _places_for((value or 0) * (100 if is_share else 1), digits)
    return Number(value, places, "%" if is_share else "")


def with_limits(figure: Sequence[float | None], is_share: bool = False) -> list[Number]:
    """A mean and its two limits, all to the same place."""
    places = known_places(figure, 100 if is_share else 1)
    sign = "%" if is_share else ""
    return [Number(value, places, sign) for value in figure]


def column_of_means(
    figures: Sequence[Sequence[float | None]], is_share: bool = False
) -> list[Number]:
    """The means, to the place to which most are known. One that is known less well shows less."""
    factor = 100 if is_share else 1
    seen = [figure for figure in figures if figure[0]]
    uncertain = [known_places(figure, factor) for figure in seen if figure[1] != figure[2]]
    if uncertain:
        places = median_low(uncertain)
    else:
        largest = max((abs(figure[0] or 0) * factor for figure in seen), default=0) or 1
        enough = places_for_digits(largest, _DIGITS)
        places = min(max((known_places(figure, factor) for figure in seen), default=0), enough)
    sign = "%" if is_share else ""
    cells = []
    for figure in figures:
        is_uncertain = figure[1] != figure[2]
        own = min(known_places(figure, factor), places) if is_uncertain else places
        cells.append(Number(figure[0], own, sign, places - own))
    return cells
