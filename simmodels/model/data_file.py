"""The keys that point to observed times in a file."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from simmodels.model.fields import Text, Unit
from simmodels.model.sections import Mistake, Scope, Section
from simmodels.reading.observations import Observations, Source, read_observations
from simmodels.reading.series import Series


class DataFile(Section):
    file: Text = Field(description="CSV, TSV, text or xlsx, found from the model's folder")
    sheet: Text | None = None
    encoding: Text | None = Field(None, description="of the text; default UTF-8")
    column: Text | None = Field(None, description="a heading, or a number from 1")
    unit: Unit | None = Field(None, description="of bare numbers; default the time_unit")
    start: Text | None = None
    end: Text | None = None
    gaps: Text | None = Field(None, description="a column of stamps; the times between them")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.start) != bool(self.end):
            raise Mistake("give both start and end", "start" if self.start else "end")
        if self.column or self.start or self.gaps:
            self.one_of("column", "start", "gaps")
        return self

    def read(self, path: Path, time_unit: str | None, is_log: bool = False) -> Observations:
        options = {key: getattr(self, key) for key in self.known_keys() if key != "file"}
        return read_observations(Source(path, is_log=is_log, **options), time_unit)


def observed_times(raw: Any, scope: Scope, is_log: bool = False) -> Series:
    data = DataFile.model_validate(raw, context=scope)
    if is_log and (data.start or data.gaps):
        raise ValueError("a log of arrivals is one column of times; name it with 'column'")
    # A model that was written on Windows should find its data anywhere.
    path = scope.folder / data.file.replace("\\", "/")
    return data.read(path, scope.time_unit, is_log).in_unit(scope.time_unit)
