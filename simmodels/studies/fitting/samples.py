"""The times to be fitted, from a file or from Python."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from simmodels.data.series import Series
from simmodels.errors import ModelError, Problem, quote, suggest
from simmodels.model.data_file import DataFile
from simmodels.model.sections import mistakes_in
from simmodels.studies.estimates.wording import handy_unit, plural
from simmodels.studies.fitting.fit import FitResult, fit
from simmodels.text.documents import from_python
from simmodels.text.quantities import SECONDS, read_unit


def fit_sample(data: Any, options: dict[str, Any], time_unit: str | None) -> FitResult:
    """Reads the times from a path or from Python values, and fits distributions to them."""
    try:
        time_unit = time_unit and read_unit(time_unit)
    except ValueError as error:
        raise ModelError(Problem(str(error), setting="time_unit")) from None
    if not isinstance(data, str | os.PathLike):
        return _fit_values(data, options, time_unit)
    path = Path(data)
    if pattern := options.pop("stamp_format", None):  # on the command line, --format is taken
        options["format"] = pattern
    keys = from_python({"file": path.as_posix(), **options})
    try:
        source = DataFile.model_validate(keys)
    except ValidationError as error:
        problems = (Problem(text, setting=str(*where[:1])) for where, text in mistakes_in(error))
        raise ModelError(*problems) from None
    observed = source.read(path, time_unit)
    if observed.unit and not time_unit:
        time_unit = source.unit or handy_unit(float(observed.in_unit("s").floats().mean()))
    time_unit = time_unit or observed.unit_in_heading
    if time_unit and not observed.unit:
        keys["unit"] = time_unit
    column = source.column
    if source.start:
        column = f"{source.start} to {source.end}"
    elif column and column.isdecimal():
        column = f"column {column}"
    elif source.gaps and not column:
        column = f"gaps in {source.gaps}"
    name = f"{path.name}, {column}" if column else path.name
    return fit(name, observed.in_unit(time_unit), time_unit, {"dist": "empirical", **keys})


def _fit_values(data: Any, options: dict[str, Any], time_unit: str | None) -> FitResult:
    """Fits numbers or timedeltas, or a column of them in a pandas frame."""
    if hasattr(data, "columns"):
        column = options.pop("column", None)
        if column not in data.columns:
            raise ModelError(
                f"name a column of the frame; {suggest(str(column), map(str, data.columns))}"
            )
        data = data[column]
    if given := [key for key, value in options.items() if value is not None]:
        raise ModelError(f"{quote(given[0])} is for a file; for numbers give only time_unit")
    try:
        values = np.array(data if hasattr(data, "dtype") else list(data))
        if is_timed := values.dtype.kind == "m":
            values = values / np.timedelta64(1, "s")
        values = values.astype(float) if values.dtype.kind in "iufO" else np.empty(0)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or (missing := np.isnan(values)).all():
        raise ModelError("give the path of a data file, or a list of one or more numbers")
    if len(bad := np.flatnonzero((values < 0) | (values >= 1e15))):
        raise ModelError(f"item {bad[0] + 1} is {values[bad[0]]}, which is not a length of time")
    times = Series.rounded(values[~missing])
    if missing.any():
        count = plural(int(missing.sum()), "missing value")
        first = missing.argmax() + 1
        times = replace(times, notes=(f"left out {count}, the first being item {first}",))
    if is_timed:
        time_unit = time_unit or handy_unit(float(times.floats().mean()))
        times = replace(times, step=times.step / SECONDS[time_unit])
    empirical = {"dist": "empirical", "values": times.floats().tolist()}
    return fit("Observed times", times, time_unit, empirical)
