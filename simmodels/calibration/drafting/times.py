"""A distribution for observed times that needs no data file, and tests of whether types differ."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.calibration.drafting.writing import rounded
from simmodels.calibration.fitting.fit import fit, table_of
from simmodels.calibration.measuring.edges import UNLIKELY
from simmodels.calibration.measuring.stations import FEW
from simmodels.data.series import Series

if TYPE_CHECKING:
    import pandas as pd

_MEAN_TOLERANCE = 0.01
_TIMES_OF_A_LAW = ("mean", "sd", "min", "mode", "max", "values")
_REMARKS = {
    "trend": "they drift through the log",
    "rounded": "they are heavily rounded",
    "zeros": "many are 0",
}


class Law(NamedTuple):
    """A distribution as a model file has it, and what to say beside it."""

    value: dict[str, Any] | float
    remark: str


def law_of(times: Floats, noun: str) -> Law:
    """The best law that fits and keeps the mean, or else a table. `noun` is one such time."""
    result = fit(noun, Series.rounded(_without_noise(times)), None, {})
    mean = result.mean
    remarks = [f"{len(times):,} {noun}{'s' * (len(times) > 1)}, mean {rounded(mean):g}"]
    if len(times) < FEW:
        remarks.append("too few to be sure")
    else:
        remarks += [_REMARKS[each.kind] for each in result.warnings if each.kind in _REMARKS]
    if not result.candidates:
        return Law(float(f"{mean:.8g}"), "; ".join(remarks))
    for candidate in result.candidates:
        law = candidate.distribution
        if candidate.fits and abs(_mean_of(law) - mean) <= _MEAN_TOLERANCE * mean:
            return Law(law, "; ".join(remarks))
    return Law(table_of(result.values), "; ".join([*remarks, "no law fits, so this is a table"]))


def _without_noise(times: Floats) -> Floats:
    """Differences of large stamps are off in their last digits, even where they are all equal."""
    longest = times.max()
    return times.round(7 - int(np.ceil(np.log10(longest)))) if longest else times


def _mean_of(law: dict[str, Any]) -> float:
    corners = [law[key] for key in ("min", "mode", "max") if key in law]
    return float(law["mean"] if "mean" in law else np.mean(corners))


def scaled(law: dict[str, Any] | float, factor: float) -> dict[str, Any] | float:
    """The law of times that are so many times as long."""
    if not isinstance(law, dict):
        return rounded(law * factor)
    times = {key: law[key] for key in _TIMES_OF_A_LAW if key in law}
    return law | {
        key: np.vectorize(rounded)(np.multiply(v, factor)).tolist() for key, v in times.items()
    }


def times_differ(times: "pd.Series[float]", types: "pd.Series[Any]") -> bool:
    """Whether the types differ in their times, or in the spread of them, by more than chance."""
    from scipy import stats

    by_type = times.groupby(types, observed=True)
    groups = [_without_noise(np.asarray(times, dtype=np.float64)) for _, times in by_type]
    if len(groups) < 2:
        return False
    spreads = [abs(group - np.median(group)) for group in groups]
    varied = [each for each in (groups, spreads) if np.ptp(np.concatenate(each))]
    return any(stats.kruskal(*each).pvalue < UNLIKELY for each in varied)


def choices_differ(choices: "pd.Series[Any]", types: "pd.Series[Any]") -> bool:
    """Whether the types choose differently, by more than chance."""
    from scipy import stats

    counts = choices.groupby([types, choices], observed=True).size().unstack(fill_value=0)
    return min(counts.shape) > 1 and bool(stats.chi2_contingency(counts).pvalue < UNLIKELY)
