"""Tables of text for people, which the terminal and the report both lay out."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, Self

from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.studies.results import RunResult
from simmodels.text.quantities import write_time
from simmodels.text.units import Unit, unit_for_time
from simmodels.wording.figures import fitting_unit, plural, shown, time_in_unit, with_unit
from simmodels.wording.glossary import plain_words


class Sheet(NamedTuple):
    """A table of text, not yet laid out."""

    header: list[str]
    rows: list[list[str]]
    fixed: int = 1  # the first columns, which say what a row is


class Heading(str):
    """A metric's name and unit, as the terminal has them. The report leads with its `words`."""

    name: str
    words: str

    def __new__(cls, model: Model, name: str, unit: Unit) -> Self:
        heading = super().__new__(cls, with_unit(name, unit.name))
        words = plain_words(model, name)
        heading.name = name
        heading.words = words and with_unit(words, unit.name)
        return heading


def series(
    model: Model, metric: str, values: Sequence[Interval | None], name: str | None = None
) -> list[str]:
    """A row or a column: the heading, then the values of the metric, all in one unit."""
    unit = fitting_unit(model, metric, values)
    cells = (shown(model, metric, value, unit=unit) for value in values)
    return [Heading(model, name or metric, unit), *cells]


def from_columns(columns: Sequence[Sequence[str]], fixed: int = 1) -> Sheet:
    """A table of these columns, each of which begins with its heading."""
    header, *rows = map(list, zip(*columns, strict=True))
    return Sheet(header, rows, fixed)


def by_owner(result: RunResult, title: str, metrics: Sequence[str], owners: Sequence[str]) -> Sheet:
    """A table with a row for each phase, type or resource, and a column for each metric."""
    columns = [[title, *owners]]
    for metric in metrics:
        names = [f"{owner}.{metric}" for owner in owners]
        if known := next((name for name in names if name in result.metrics), None):
            columns.append(series(result.model, known, [*map(result.metrics.get, names)], metric))
    return from_columns(columns)


def describe_run(model: Model, replications: int | None, engine: str) -> str:
    """Says how long the run was, with its seed, engine and confidence."""
    run = model.run
    if run.duration:
        length = f"of {_length(model, run.duration)}"
    else:
        length = f"until {run.jobs:,} jobs are served" if run.jobs else "until the last job leaves"
    if run.warmup_time:
        length += f" after a warm-up of {_length(model, run.warmup_time)}"
    count = "Replications" if replications is None else plural(replications, "replication")
    text = f"{count} {length}; seed {run.seed}; {engine} engine."
    if model.is_random and replications != 1:
        text += f" Figures have their {run.confidence * 100:g}% confidence intervals."
    return text


def _length(model: Model, time: Fraction) -> str:
    """A time as it would be typed, unless that runs into thousands."""
    text = write_time(time, model.time_unit)
    unit = unit_for_time(model.time_unit, float(time))
    return time_in_unit(float(time), unit, 4) if "," in text and unit.name else text
