"""The section of a model that takes observed times from a file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import model_validator

from simmodels.data.notes import Notes
from simmodels.data.observations import Observations
from simmodels.data.series import Series
from simmodels.data.source import Conditions, Source
from simmodels.errors import ModelError
from simmodels.model.fields import Scalar, Text, Unit, read_by, text
from simmodels.model.keys import declare
from simmodels.model.sections import Mistake, Scope, Section

MANY_ZEROS = 0.1  # as a share of the times


def _read_conditions(raw: Any, scope: Scope) -> Conditions:
    if not isinstance(raw, dict) or not raw:
        raise ValueError("give a column and the value to keep, as in {station: A}")
    conditions = []
    for column, values in raw.items():
        try:
            listed = values if isinstance(values, list) and values else [values]
            conditions.append((text(column), tuple(map(text, listed))))
        except ValueError as error:
            raise Mistake(str(error), column) from None
    return tuple(conditions)


Where = Annotated[Conditions, read_by(_read_conditions, dict[str, Scalar | bool | list[Scalar]])]


class DataFile(Section):
    """Where some observed times are, and how they are written."""

    file: Text = declare(about="CSV, TSV, text or xlsx, found from the model's folder")
    sheet: Text | None = declare(None, "a name, a number from 1, or all")
    encoding: Text | None = declare(None, "of the text; default UTF-8")
    column: Text | None = declare(None, "a heading, or a number from 1")
    unit: Unit | None = declare(None, "of bare numbers; default the time_unit")
    start: Text | None = None
    end: Text | None = None
    gaps: Text | None = declare(None, "a column of stamps; the times between them")
    date: Text | None = declare(None, "the column with the day of clock times, or none")
    format: Text | None = declare(None, "a strptime pattern of the stamps: '%H%M'")
    where: Where = declare((), "the rows to keep, as in {station: A}")
    within: Text | None = declare(None, "a column; no gap spans two of its values")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.start) != bool(self.end):
            raise Mistake("give both start and end", "start" if self.start else "end")
        if self.column or self.start or self.gaps:
            self.one_of("column", "start", "gaps")
        if self.within and not self.gaps:
            raise Mistake("is for gaps; to keep some rows only, use 'where'", "within")
        if self.format and "%" not in self.format:
            raise Mistake("write a strptime pattern, such as '%H%M' or '%d/%m/%Y %H:%M'", "format")
        return self

    def read(self, scope: Scope, is_log: bool) -> Observations:
        """The times that it points to."""
        source = self.source(scope.data.path_of(self.file), is_log)
        return scope.data.read(source, scope.time_unit)

    def source(self, path: Path, is_log: bool) -> Source:
        """What to take from the file at this path."""
        if self.date and not (self.start or self.gaps or is_log):
            raise ModelError("'date' is for start and end, gaps or a log of arrivals; remove it")
        options = {key: getattr(self, key) for key in DataFile.known_keys() if key != "file"}
        return Source(path, is_log=is_log, **options)


def observed_times(raw: Any, scope: Scope, is_log: bool = False) -> Series:
    """The times that a section of a model points to, in the model's unit."""
    return read_section(raw, scope, is_log).in_unit(scope.time_unit)


def read_section(raw: Any, scope: Scope, is_log: bool) -> Observations:
    """The times that a section of a model points to, with the line of each."""
    data = DataFile.model_validate(raw, context=scope)
    if is_log and (data.start or data.gaps):
        raise ValueError("a log of arrivals is one column of times; name it with 'column'")
    observed = data.read(scope, is_log)
    is_zero = observed.times.steps == 0
    if is_log or data.gaps or is_zero.mean() <= MANY_ZEROS:
        return observed
    notes = Notes(scope.data.path_of(data.file))  # fit has a warning of its own for this
    notes.add("kept", observed.lines[is_zero], "a time of 0; empty the cell if it stands for none")
    times = replace(observed.times, notes=observed.times.notes + notes.sentences)
    return observed._replace(times=times)
