"""Sets a log's figures beside those of replications that cover a period as long."""

from dataclasses import replace

import numpy as np

from simmodels.arrays import Floats
from simmodels.calibration.checking.causes import name_cause
from simmodels.calibration.checking.observed import Observed
from simmodels.calibration.checking.result import CheckResult, Comparison
from simmodels.calibration.checking.staging import replicated, stage
from simmodels.calibration.measuring.figures import (
    History,
    figure_names,
    kind_of,
    measure,
)
from simmodels.calibration.measuring.stations import Station, station_of
from simmodels.calibration.measuring.weeks import Diary
from simmodels.cautions import Caution
from simmodels.model.model import Model
from simmodels.runs.runs import Runs
from simmodels.statistics.extremes import central_range, distances, share_as_extreme
from simmodels.studies.simulate import data_warnings
from simmodels.wording.figures import plural

_RANGE = 0.95
_TOLERANCE_WITHOUT_CHANCE = 0.01
_ROUNDING = 1e-6  # of a figure
_TRACE = 1e-10  # of the window's length: what rounding can leave of a time of 0
_FEW_JOBS = 30


def check(model: Model, log: Observed, runs: Runs) -> CheckResult:
    """Measures the log and the replications alike, and tests whether the log stands out."""
    staging = stage(model, log, runs)
    window = staging.window
    names = figure_names([model.phases[k].name for k in log.phases])
    table = np.vstack(
        [measure(log.history, window, len(log.phases)), replicated(staging, log, runs)]
    )
    is_time = np.array([kind_of(name) == "time" for name in names])
    table[is_time & (table < _TRACE * window.length)] = 0
    is_known = ~np.isnan(table[0]) & ~np.isnan(table[1:]).all(axis=0)
    names = [name for name, known in zip(names, is_known, strict=True) if known]
    table = table[:, is_known]
    if model.is_random:
        comparisons = list(map(_with_chance, names, table.T, distances(table)[0]))
        p_value = share_as_extreme(table[0], table[1:])
    else:
        comparisons = list(map(_without_chance, names, *table.tolist()))
        p_value = None
    result = CheckResult(
        model=model,
        log_name=log.name,
        visits=len(log.history.job),
        length=window.length,
        replications=staging.replications,
        comparisons=comparisons,
        cause="",
        p_value=p_value,
        warnings=data_warnings(model) + log.warnings + staging.warnings + _few(model, log.history),
        files=model.files() + log.files,
    )
    if result.agrees:
        return result
    return replace(result, cause=name_cause(model, comparisons, _stations(model, log)))


def _stations(model: Model, log: Observed) -> dict[str, Station]:
    whole = log.source
    diary = Diary.of(whole)
    periods = diary.periods(whole.visits)
    return {
        model.phases[k].name: station_of(
            whole, whole.visits[whole.visits.phase == name], diary, periods
        )
        for name, k in log.spellings.items()
    }


def _with_chance(name: str, column: Floats, distance: float) -> Comparison:
    observed = float(column[0])
    values = column[1:][~np.isnan(column[1:])]
    low, high = central_range(values, _RANGE)
    is_outside = not low * (1 - _ROUNDING) <= observed <= high * (1 + _ROUNDING)
    return Comparison(name, observed, float(values.mean()), low, high, is_outside, float(distance))


def _without_chance(name: str, observed: float, value: float) -> Comparison:
    reach = _TOLERANCE_WITHOUT_CHANCE * value
    distance = abs(observed - value) / (reach or _TOLERANCE_WITHOUT_CHANCE * observed or 1)
    return Comparison(name, observed, value, value - reach, value + reach, distance > 1, distance)


def _few(model: Model, compared: History) -> list[Caution]:
    jobs = len(np.unique(compared.job))
    if jobs >= _FEW_JOBS or not model.is_random:
        return []
    message = f"With only {plural(jobs, 'job')}, even a wrong model may agree with the log."
    return [Caution("data", message)]
