"""The times to be fitted, from a file, a frame or a list."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from simmodels.calibration.fitting.fit import FitResult, fit, table_of
from simmodels.calibration.fitting.results import AnyFit, GroupedFit, RateFit, StopsFit
from simmodels.data.observations import Observations, read_groups, read_observations
from simmodels.data.selection import read_conditions
from simmodels.data.series import Series
from simmodels.data.source import Source
from simmodels.data.stops import uptimes_between
from simmodels.errors import ModelError, Problem, quote, suggest
from simmodels.model.data_file import DataFile
from simmodels.model.line.schedules import RateFile
from simmodels.model.sections import Scope, mistakes_in
from simmodels.text.documents import from_python
from simmodels.text.quantities import SECONDS, read_unit
from simmodels.text.units import handy_unit
from simmodels.wording.figures import plural


def fit_sample(data: Any, options: dict[str, Any], time_unit: str | None) -> AnyFit:
    """Reads the times from a path or from Python values, and fits distributions to them."""
    try:
        time_unit = time_unit and read_unit(time_unit)
    except ValueError as error:
        raise ModelError(Problem(str(error), setting="time_unit")) from None
    fit_table = _fit_stops if options.pop("uptime", False) else _fit_table
    options = {key: value for key, value in options.items() if value is not None}
    if isinstance(data, str | os.PathLike):
        return fit_table(Path(data), None, options, time_unit)
    if fit_table is _fit_stops and not hasattr(data, "columns"):
        raise ModelError("'uptime' is for a file or a frame with a row for each stop")
    if hasattr(data, "columns") and (fit_table is _fit_stops or options.keys() - {"column"}):
        return fit_table(Path("frame"), data, options, time_unit)
    return _fit_values(data, options, time_unit)


def _groups(
    source: Source, time_unit: str | None, frame: Any
) -> tuple[dict[str, Observations], tuple[str, ...]]:
    if source.by:
        return read_groups(source, time_unit, frame)
    return {"": read_observations(source, time_unit, frame)}, ()


def _fit_stops(path: Path, frame: Any, options: dict[str, Any], time_unit: str | None) -> AnyFit:
    """Fits the lengths of some stops, and the times from the end of each to the next."""
    by = str(options.pop("by", ""))
    if not options.keys() >= {"start", "end"}:
        raise ModelError("'uptime' needs the columns of each stop's 'start' and 'end'")
    section = _checked(DataFile, _as_in_a_model(path, options), time_unit)
    source = section.source(path, is_log=False)._replace(by=by)
    repairs, notes = _groups(source, time_unit, frame)
    if sum(len(stops.times) for stops in repairs.values()) < 2:
        raise ModelError(f"{path}: it takes two stops or more to show an uptime")
    gaps, _ = _groups(source._replace(gaps=source.start, start=None, end=None), time_unit, frame)
    unit = time_unit or _natural_unit(list(repairs.values()), section.unit)
    results: dict[str, FitResult | RateFit] = {}
    for label, stops in repairs.items():
        uptimes = uptimes_between(stops, gaps[label], unit) if label in gaps else None
        if not uptimes:
            notes += (f"left out {quote(label)}: no stop follows the end of another",)
            continue
        for key, times in (("uptime", uptimes), ("repair", stops.in_unit(unit))):
            name = f"{label} {key}".strip()
            results[name] = fit(name, times, unit, table_of(times.floats()))
    if not results:
        raise ModelError(f"{path}: no stop follows the end of another, so there is no uptime")
    files = [path] if frame is None else []
    return StopsFit(f"{path.name}, stops", unit, files, "time", results, notes)


def _fit_table(path: Path, frame: Any, options: dict[str, Any], time_unit: str | None) -> AnyFit:
    """Fits the times in a frame or, if there is none, in the file."""
    by = str(options.pop("by", ""))
    is_rate = "rate" in options
    keys = _as_in_a_model(path, options)
    has_bare_steps = any(_is_bare(keys.get(key)) for key in ("every", "period"))
    rate_unit = time_unit or (None if has_bare_steps else "h")
    section = _checked(RateFile if is_rate else DataFile, keys, rate_unit)
    source = section.source(path, is_log=is_rate)._replace(by=by)
    groups, notes = _groups(source, time_unit, frame)
    files = [path] if frame is None else []
    name = _title(path, section)
    if isinstance(section, RateFile):
        unit = rate_unit
    else:
        unit = time_unit or _natural_unit(list(groups.values()), section.unit)
    results: dict[str, FitResult | RateFit] = {}
    failures = []
    for label, observed in groups.items():
        title = f"{name}, {by} = {label}" if by else name
        if not isinstance(section, RateFile):
            of_group = {"where": keys.get("where", {}) | {by: label}} if by else {}
            results[label] = _fit_law(title, observed, unit, keys | of_group if files else None)
            continue
        try:
            rates = section.estimate(_with_unit(observed, time_unit, unit), unit)
            results[label] = RateFit(title, unit, files, rates)
        except ValueError as error:
            failures.append(f"{title}: {error}")
    if not results:
        raise ModelError(failures[0])
    notes += tuple(f"left out {failure}" for failure in failures)
    return GroupedFit(f"{name}, by {by}", unit, files, by, results, notes) if by else results[""]


def _fit_law(
    name: str, observed: Observations, time_unit: str | None, keys: dict[str, Any] | None
) -> FitResult:
    """Fits a distribution. `keys` say how a model reads the same times, if they are in a file."""
    times = observed.in_unit(time_unit)
    if keys is None:
        times = replace(times, file=None)
        keys = {"values": times.floats().tolist()}
    elif time_unit and not observed.unit:
        keys = keys | {"unit": time_unit}
    return fit(name, times, time_unit, {"dist": "empirical", **keys})


def _as_in_a_model(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    """The options as the keys of a data file."""
    if pattern := options.pop("stamp_format", None):  # on the command line, --format is taken
        options["format"] = pattern
    if "rate" in options:
        if not options.keys().isdisjoint(("column", "start", "gaps")):
            raise ModelError("give only one of rate, column, gaps, and start with end")
        options["column"] = options.pop("rate")
    elif given := options.keys() & {"every", "period"}:
        raise ModelError(f"'{min(given)}' is for a changing rate; name its column with 'rate'")
    if where := options.get("where"):
        conditions = read_conditions(where)
        options["where"] = {
            c: list(values) if len(values) != 1 else values[0] for c, values in conditions
        }
    return from_python({"file": path.as_posix(), **options})


def _checked(kind: type[DataFile], keys: dict[str, Any], time_unit: str | None) -> DataFile:
    try:
        return kind.model_validate(keys, context=Scope(time_unit))
    except ValidationError as error:
        problems = (Problem(text, setting=str(*where[:1])) for where, text in mistakes_in(error))
        raise ModelError(*problems) from None


def _is_bare(length: Any) -> bool:
    return isinstance(length, str) and length.replace(".", "").isdecimal()


def _with_unit(log: Observations, time_unit: str | None, rate_unit: str | None) -> Observations:
    """The log, with the unit that its heading names if it has no other."""
    if log.unit and not rate_unit:
        raise ValueError("give 'every' and 'period' their units, as in 1h")
    if log.unit or time_unit or not rate_unit:
        return log
    if not log.unit_in_heading:
        raise ValueError("the times are bare numbers; give their 'unit'")
    return log._replace(unit=log.unit_in_heading)


def _natural_unit(groups: list[Observations], typed: str | None) -> str | None:
    """The unit of the results if none was asked for."""
    if not groups[0].unit:
        return groups[0].unit_in_heading
    seconds = np.concatenate([group.in_unit("s").floats() for group in groups])
    return typed or handy_unit(float(seconds.mean()))


def _title(path: Path, section: DataFile) -> str:
    column = section.column
    if section.start:
        column = f"{section.start} to {section.end}"
    elif column and column.isdecimal():
        column = f"column {column}"
    elif section.gaps:
        column = f"gaps in {section.gaps}"
    conditions = [f"{name} = {' or '.join(values)}" for name, values in section.where]
    return ", ".join(filter(None, [path.name, column, *conditions]))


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
        raise ModelError(
            f"{quote(given[0])} is for a file or a frame; for numbers give only time_unit"
        )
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
