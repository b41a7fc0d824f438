"""Which of our distributions describes some observed times."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.cautions import Caution
from simmodels.data.series import Series
from simmodels.model.data_file import MANY_ZEROS
from simmodels.model.distributions.parametric import Hyperexponential
from simmodels.studies.frames import frame, notebook_view

if TYPE_CHECKING:
    import pandas as pd

_MOST_FITTED = 20_000  # evenly spaced in rank; more would not change the four digits shown
_FEW = 30
_CRITICAL = 1.1  # over root n: about the 5% point of the distance when parameters are estimated
_CRITICAL_FOR_RANGES = 1.36  # a min and max are not tuned to the bulk of the data, so gain nothing
_CLOSE_ENOUGH = 0.015
_CLEAR_GAIN = 4  # in BIC, which has already charged for the third parameter
_Cdf = Callable[[Floats], Floats]

_CLASS_EDGES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)
_TRIED = 40
_LEAST_SHAPE = 0.1


@dataclass(frozen=True)
class Candidate:
    """A distribution that was fitted to the times, and how well it describes them."""

    distribution: dict[str, Any]  # as a model file has it
    cdf: _Cdf
    distance: float  # Kolmogorov-Smirnov: the largest gap between its shares and the data's
    bic: float
    fits: bool

    def row(self) -> dict[str, Any]:
        """Its parameters and scores as one record."""
        return {**self.distribution, "distance": self.distance, "bic": self.bic, "fits": self.fits}

    def quantiles(self, shares: Floats, longest: float) -> Floats:
        """The times below which these shares lie. `longest` is the longest time observed."""
        times = np.append(0, np.geomspace(longest * 1e-7, longest * 10, 4000))
        return np.interp(shares, self.cdf(times), times)


@dataclass(frozen=True, eq=False, repr=False)
class FitResult:
    """What `fit` returns.

    Attributes:
        best: The distribution to use, as a dict that can stand for a `service` in a model.
        candidates: All that were tried, the best first.
        warnings: What makes the fit doubtful, and which rows were left out.
    """

    name: str
    time_unit: str | None
    values: Floats
    resolution: float  # the step to which the times were rounded
    candidates: list[Candidate]  # the best first
    best: dict[str, Any]
    warnings: list[Caution]
    files: list[Path]

    @property
    def count(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def sd(self) -> float | None:
        """The standard deviation of the times, if there are several."""
        return float(self.values.std(ddof=1)) if self.count > 1 else None

    def rows(self) -> list[dict[str, Any]]:
        """A record for each candidate, the best first."""
        return [candidate.row() for candidate in self.candidates]

    def facts(self) -> dict[str, Any]:
        """The result as plain data."""
        facts = {key: getattr(self, key) for key in ("count", "mean", "sd", "time_unit", "best")}
        return facts | {"candidates": self.rows()}

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each candidate, the best first."""
        return frame(self.rows())

    def __repr__(self) -> str:
        return f"{self.name}: {self.best}\n{self.summary.to_string()}"

    def _repr_html_(self) -> str:
        return notebook_view(f"{self.name}: {self.best}", self.warnings, self.summary)


def fit(name: str, times: Series, time_unit: str | None, empirical: dict[str, Any]) -> FitResult:
    """Fits each distribution and ranks them. `empirical` is recommended if none fits."""
    values = times.floats()
    cautions = [Caution("data", note) for note in times.notes]
    resolution = _resolution(times)
    candidates = []
    if np.ptp(values):
        ranks = np.linspace(0, len(values) - 1, min(len(values), _MOST_FITTED))
        sample = np.sort(values)[ranks.round().astype(int)]
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            laws = list(_laws(values, sample, resolution))
            candidates = [_score(*law, sample, resolution) for law in laws]
            candidates += _with_minimum(float(values.mean()), sample, resolution, candidates)
        candidates.sort(key=lambda candidate: (not candidate.fits, candidate.bic))
    if not candidates:
        best = {"dist": "constant", "mean": float(f"{values[0]:.12g}")}
    elif candidates[0].fits:
        best = candidates[0].distribution
    else:
        best = empirical
        message = "None of the distributions fits; use the data themselves."
        if times.notes:
            message += " First check the lines that are named: one wrong time can spoil a fit."
        cautions.append(Caution("no_fit", message))
    cautions += _data_warnings(values, resolution)
    files = [times.file] if times.file else []
    return FitResult(name, time_unit, values, resolution, candidates, best, cautions, files)


def table_of(times: Floats | Integers) -> dict[str, Any]:
    """A short table. Each class of times stands at its own mean, so the mean of all is kept."""
    edges = np.unique(times)
    if len(edges) > len(_CLASS_EDGES):
        edges = np.quantile(times, _CLASS_EDGES)
    classes = np.searchsorted(edges, times)
    counts = np.bincount(classes)
    means = np.bincount(classes, times)[counts > 0] / counts[counts > 0]
    values = [float(f"{mean:.4g}") for mean in means]
    return {"dist": "table", "values": values, "weights": counts[counts > 0].tolist()}


def _resolution(times: Series) -> float:
    """The smallest step between values that repeat; next to nothing if they do not."""
    distinct = np.unique(times.floats())
    if len(distinct) < 2 or len(distinct) > 0.9 * len(times):
        return float(distinct[-1]) * 1e-9
    return float(np.diff(distinct).min())


def _laws(
    values: Floats, sample: Floats, resolution: float
) -> Iterator[tuple[dict[str, Any], _Cdf]]:
    """Each distribution fitted to the times, with its cumulative distribution function.

    Shapes come from the likelihood. Means are the data's, since waits depend so much on them.
    """
    from scipy import stats

    mean = float(values.mean())
    sd = float(values.std(ddof=1))
    positive = np.where(sample > 0, sample, max(resolution / 4, sample[sample > 0].min() / 4))
    yield {"dist": "exponential", "mean": mean}, stats.expon(scale=mean).cdf
    families = {"gamma": stats.gamma, "lognormal": stats.lognorm, "weibull": stats.weibull_min}
    for name, family in families.items():
        try:
            shape = family.fit(positive, floc=0)[0]
        except (ValueError, RuntimeError):
            continue
        law = family(shape, scale=mean / family.mean(shape))
        if 0 < law.std() < 1000 * mean:
            yield {"dist": name, "mean": mean, "sd": law.std()}, law.cdf
        if name == "gamma" and 2 <= (k := round(shape)) <= 20 and abs(shape - k) < 0.1 * k:
            yield {"dist": "erlang", "mean": mean, "k": k}, stats.gamma(k, scale=mean / k).cdf
    if sd < 0.41 * mean:  # beyond that, the cut at 0 moves the mean
        yield {"dist": "normal", "mean": mean, "sd": sd}, stats.norm(mean, sd).cdf
    if mean < sd < 1000 * mean:
        yield {"dist": "hyperexponential", "mean": mean, "sd": sd}, _hyperexponential(mean, sd)
    low, high = _padded_range(sample, resolution, 1 / len(values))
    yield {"dist": "uniform", "min": low, "max": high}, stats.uniform(low, high - low).cdf
    low, high = _padded_range(sample, resolution, 0.6 / math.sqrt(len(values)))
    mode = min(max(3 * mean - low - high, low), high)
    law = stats.triang((mode - low) / (high - low), low, high - low)
    yield {"dist": "triangular", "min": low, "mode": mode, "max": high}, law.cdf


def _with_minimum(
    mean: float, sample: Floats, resolution: float, rivals: list[Candidate]
) -> list[Candidate]:
    """The shifted law, if the times have a clear minimum: it must beat every other law."""
    from scipy import stats

    if len(sample) < _FEW or not (found := minimum_and_shape(sample, resolution)):
        return []
    minimum, shape = found
    law = stats.gamma(shape, minimum, (mean - minimum) / shape)
    keys = {"dist": "shifted", "min": minimum, "mean": mean, "sd": float(law.std())}
    shifted = _score(keys, law.cdf, sample, resolution)
    return [shifted] if shifted.bic < min(rival.bic for rival in rivals) - _CLEAR_GAIN else []


def _padded_range(sample: Floats, resolution: float, unseen: float) -> tuple[float, float]:
    """The range of a sorted sample, with this share of it added at each end."""
    pad = max(float(sample[-1] - sample[0]) * unseen, resolution / 2)
    return max(float(sample[0]) - pad, 0), float(sample[-1]) + pad


def _hyperexponential(mean: float, sd: float) -> _Cdf:
    usual = Hyperexponential.usual_share(sd / mean)
    shares = np.array([usual, 1 - usual])
    return lambda times: -np.expm1(np.outer(np.maximum(times, 0), -2 * shares / mean)) @ shares


def _score(law: dict[str, Any], cdf: _Cdf, sample: Floats, resolution: float) -> Candidate:
    """Measures how well a law fits. A rounded time stands for all the times that round to it."""
    distinct, counts = np.unique(sample, return_counts=True)
    below = cdf(distinct - resolution / 2)
    above = cdf(distinct + resolution / 2)
    seen = counts.cumsum() / len(sample)
    distance = float(max(abs(above - seen).max(), abs(below - seen + counts / len(sample)).max()))
    width = max(resolution, float(sample.std()) * 1e-3)
    chances = cdf(distinct + width / 2) - cdf(distinct - width / 2)
    likelihood = float(counts @ np.log(np.fmax(chances / width, 1e-300)))
    bic = (len(law) - 1) * math.log(len(sample)) - 2 * likelihood
    digits = 4 + max(0, math.floor(math.log10(sample.mean() / sample.std())))
    typed = {k: float(f"{v:.{digits}g}") if isinstance(v, float) else v for k, v in law.items()}
    critical = _CRITICAL_FOR_RANGES if "max" in law else _CRITICAL
    fits = distance <= max(critical / math.sqrt(len(sample)), _CLOSE_ENOUGH)
    return Candidate(typed, cdf, distance, bic, fits)


def _data_warnings(values: Floats, resolution: float) -> Iterator[Caution]:
    from scipy import stats

    count = len(values)
    mean = values.mean()
    if count < _FEW:
        message = f"Too few times ({count}) to tell distributions apart; measure {_FEW} or more."
        yield Caution("few", message)
    if not np.ptp(values):
        return
    if count >= 10:
        trend = stats.spearmanr(np.arange(count), values)
        if trend.pvalue < 0.001 and abs(trend.statistic) > 0.05:
            first, last = (part.mean() for part in np.array_split(values, 3)[::2])
            yield Caution(
                "trend",
                f"The times have a trend: the first third averages {first:.4g} and the last "
                f"{last:.4g}. One distribution cannot describe that; fit a steady stretch.",
            )
    if resolution > mean / 5 or resolution > values.std() / 2:
        yield Caution(
            "rounded",
            f"The times are heavily rounded, to steps of {resolution:.4g} with a mean of "
            f"{mean:.4g}, which hides their shape. Measure more finely if you can.",
        )
    if (zeros := float(np.mean(values == 0))) > MANY_ZEROS:
        message = f"{zeros:.0%} of the times are 0; check that they are not missing values."
        yield Caution("zeros", message)


def minimum_and_shape(sample: Floats, resolution: float) -> tuple[float, float] | None:
    """The likeliest minimum under a sorted sample, and the shape of the gamma law above it."""
    lowest = float(sample[0])
    # The likelihood can grow without bound at the lowest time, so the search stops short of it.
    nearest = max(float(sample[1]) - lowest, resolution / 2, float(sample.std()) * 1e-4)
    if nearest >= lowest:
        return None
    tried = lowest - np.geomspace(nearest, lowest, _TRIED, endpoint=False)
    _, shape, minimum = max((*_gamma_fit(sample - each), float(each)) for each in tried)
    return (minimum, shape) if shape >= _LEAST_SHAPE else None


def _gamma_fit(times: Floats) -> tuple[float, float]:
    """The mean log likelihood of the best gamma law, and its shape by Minka's approximation."""
    mean = float(times.mean())
    mean_log = float(np.log(times).mean())
    spread = max(math.log(mean) - mean_log, 1e-9)
    shape = (3 - spread + math.sqrt((spread - 3) ** 2 + 24 * spread)) / (12 * spread)
    constant = shape * math.log(shape / mean) - shape - math.lgamma(shape)
    return constant + (shape - 1) * mean_log, shape
