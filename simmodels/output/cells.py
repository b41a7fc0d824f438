"""What a page is made of: tables, their cells, and charts.

A cell keeps its full value. Text, and a sheet's format, show only the digits that are known.
"""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING

from simmodels.measure.metrics.catalog import catalog, unit_of
from simmodels.measure.metrics.metric import Kind
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.text.days import DAY
from simmodels.text.quantities import SECONDS
from simmodels.text.units import Unit
from simmodels.wording.figures import fitting_unit, number, shown, with_unit
from simmodels.wording.glossary import plain_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

import math
from collections.abc import Iterable, Sequence
from functools import cache
from statistics import median_low
from typing import NamedTuple

from simmodels.wording.figures import places_for_digits, places_for_reach

MOST_COLUMNS = 30
MOST_METRICS_DRAWN = 6
_DIGITS = 4  # of a number that has no interval
_MOST_PLACES = 7
_LAST_DAY = 2_000_000  # of a run; dates do not go much further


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


class Moment(NamedTuple):
    """A date, or a date with a time of day. A sheet holds it as one, so that it can be sorted."""

    text: str
    value: datetime
    is_a_day: bool

    def __str__(self) -> str:
        return self.text


class Measured(NamedTuple):
    """A figure with its interval: as text, and as numbers in the unit that its heading names."""

    text: str
    interval: Interval
    is_percent: bool = False

    def __str__(self) -> str:
        return self.text

    @classmethod
    def of(
        cls, model: Model, metric: str, value: Interval | None, unit: Unit, sign: str = ""
    ) -> "Measured":
        """The cell for a value of a metric. With the sign "+", a rise is marked so."""
        scaled = (value or Interval(None)).scaled(unit.factor)
        return cls(shown(model, metric, value, sign, unit), scaled, unit.name == "%")


def rounded(value: float, digits: int = 5, is_percent: bool = False) -> Measured:
    """The cell for a figure that has no interval."""
    return Measured(number(value, digits), Interval(value, value, value), is_percent)


class Heading(NamedTuple):
    """A metric's name and unit. A terminal shows the name, and the others lead with plain words."""

    name: str
    unit: str
    plain: str  # empty if the name says as much

    def __str__(self) -> str:
        return with_unit(self.name, self.unit)

    @property
    def words(self) -> str:
        """The plain words with the unit, or else the name with it."""
        return with_unit(self.plain or self.name, self.unit)

    @classmethod
    def of(cls, model: Model, name: str, unit: Unit) -> "Heading":
        """The heading for a metric, by its full name or by the last part of that."""
        return cls(name, unit.name, plain_words(model, name))


Cell = Measured | Moment | Heading | Number | Label | str | float | None
Row = Sequence[Cell]


class Table(NamedTuple):
    """A table that is not yet laid out."""

    name: str  # of its sheet in a workbook, or its title on the first sheet
    header: Row
    rows: Iterable[Row]  # a long table makes them as they are read, so read them only once
    note: str = ""  # a sentence for the reader
    keys: int = 1  # the first columns, which say what a row is
    best: int | None = None  # the index of a row to mark
    folded: str = ""  # if it is a detail, the words under which a report folds it away


class Code(NamedTuple):
    """Text to be copied as it is."""

    note: str
    text: str


class Chart(NamedTuple):
    """A chart that is not yet drawn. `draw` takes a width in inches, and may give nothing."""

    name: str
    draw: Callable[[float], "Figure | None"]
    title: str = ""  # without one, a report leaves it out
    caption: str = ""


def series(
    model: Model, metric: str, values: Sequence[Interval | None], name: str | None = None
) -> list[Cell]:
    """A row or a column: the heading, then the values of the metric, all in one unit."""
    unit = fitting_unit(model, metric, values)
    cells = (Measured.of(model, metric, value, unit) for value in values)
    return [Heading.of(model, name or metric, unit), *cells]


def moment(model: Model, when: float | None, ends_a_day: bool = False) -> Cell:
    """A time of the run, as a date if the model has them. With `ends_a_day`, 0:00 is the eve."""
    if when is None:
        return ""
    seconds = when * SECONDS[model.time_unit] if model.time_unit else 0
    if not model.calendar or abs(seconds) > _LAST_DAY * DAY:
        return exact(when, digits=6)
    seconds = 60 * round(seconds / 60)
    is_a_day = not seconds % DAY
    seconds -= DAY * (is_a_day and ends_a_day)
    text = model.calendar.label(seconds, with_time=not is_a_day, with_date=True)
    if not (start := model.calendar.start) or (start - date.min).days * DAY < -seconds:
        return text
    return Moment(text, datetime.combine(start, time()) + timedelta(seconds=seconds), is_a_day)


def as_numbers(column: Sequence[Cell]) -> Sequence[Cell]:
    """A column as a sheet holds it. Its figures become means, with a percentage as a fraction."""
    cells = [cell for cell in column if isinstance(cell, Measured)]
    is_percent = any(cell.is_percent for cell in cells)
    figures = [[x and x / 100 for x in c.interval] if is_percent else c.interval for c in cells]
    means = iter(column_of_means(figures, is_percent))
    plain = (cell.words if isinstance(cell, Heading) else cell for cell in column)
    return [next(means) if isinstance(cell, Measured) else cell for cell in plain]


def is_share(model: Model, metric: str) -> bool:
    """Whether the metric is shown as a percentage."""
    return catalog(model)[metric].kind is Kind.SHARE


def metric_label(model: Model, metric: str) -> Label:
    """A metric's name with the model's own unit, for the rows of a long table."""
    return Label(metric, "%" if is_share(model, metric) else unit_of(model, metric))


def from_columns(name: str, columns: Sequence[Row], note: str = "", keys: int = 1) -> Table:
    """The table of these columns, each of which begins with its heading."""
    header, *rows = zip(*columns, strict=True)
    return Table(name, header, rows, note, keys)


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
        supported = min(known_places(figure, factor), places) if is_uncertain else places
        cells.append(Number(figure[0], supported, sign, places - supported))
    return cells
