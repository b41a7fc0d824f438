"""Sets up the model's run so that it covers a period like the log's, and runs it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import numpy as np

from simmodels.arrays import Floats
from simmodels.calibration.checking.observed import Observed
from simmodels.calibration.measuring.figures import History, HistoryTaker, Span, measure
from simmodels.cautions import Caution
from simmodels.errors import NoAnswer
from simmodels.loading.settings import load
from simmodels.model.flow.size import expected_size
from simmodels.model.line.schedules import in_model_time
from simmodels.model.model import Model
from simmodels.runs.replicate import MEANS_ONLY, Request
from simmodels.runs.runs import Runs
from simmodels.studies.diagnosis.warmup import settle_warmup
from simmodels.text.days import DAY
from simmodels.text.quantities import write_time
from simmodels.workload.plan import CHECK_SERIES

# With these counts, the 4% of the test is a whole number of ranks.
_REPLICATIONS = (199, 99, 49, 24)
_VISITS_IN_ALL = {"compiled": 3_000_000, "simpy": 1_000_000}
_LONGEST_WARMUP = 60_000  # visits, or as many as the log has
_FLOOD = 10  # times the log's visits
_GAPS_TO_FIRST_VISIT = 20
_MARGIN = 1.001
_ROUNDING = 1e-6  # of a step of the clock


@dataclass(frozen=True)
class Staging:
    """The model with a run that is long enough, and where in that run the window lies."""

    model: Model
    window: Span
    begin: float
    latest_begin: float  # with no timetable, the window opens at the first visit up to this time
    replications: int
    warnings: list[Caution]

    def from_time_zero(self, history: History) -> History:
        """A replication's history, counted from the beginning of its window."""
        seen = history.seen
        return history.since(np.min(seen, where=seen >= self.begin, initial=self.latest_begin))


def stage(model: Model, log: Observed, runs: Runs) -> Staging:
    """Plans the replications. With a timetable, the window opens at the log's time of day."""
    window = Span.around(log.history, log.has_earlier_jobs)
    length = window.length
    engine = "simpy" if model.simpy_features or runs.engine == "simpy" else "compiled"
    budget = _VISITS_IN_ALL[engine]
    affordable = length * max(_LONGEST_WARMUP / _expected_visits(model, log.history), 1)
    warmup, warnings = (0.0, []) if log.starts_empty else _warmup(model, length, affordable, runs)
    if period := float(model.period or 0):
        begin = latest = math.ceil(warmup / period) * period + log.time_of_first % period
    else:
        begin = warmup
        lead = _GAPS_TO_FIRST_VISIT * length / len(np.unique(log.history.job))
        latest = max(begin, _first_arrival(model)) + min(lead, length)
    staged = _lasting(model, (latest + length) * _MARGIN)
    if model.run.holidays and model.is_endless and log.first_day:  # so that they fall as they did
        days = begin // float(in_model_time(DAY, model.time_unit))
        staged = load(staged, {"run.start": str(log.first_day - timedelta(days))})
    each = expected_size(staged).visits
    count = next((n for n in _REPLICATIONS if n * each <= budget), _REPLICATIONS[-1])
    return Staging(staged, window, begin, latest, count if model.is_random else 1, warnings)


def replicated(staging: Staging, log: Observed, runs: Runs, first: int = 0) -> Floats:
    """The figures of the replications, a row for each. They are numbered from `first`."""
    model = staging.model
    count = staging.replications
    engine = runs.engine_for(model, count * expected_size(model).visits)
    # A series of its own, or a log that this model wrote would meet itself among them.
    numbers = range(CHECK_SERIES + first, CHECK_SERIES + first + count)
    taker = partial(HistoryTaker, log.phases, log.has_arrivals, log.delays)
    work = partial(_measured, staging, taker, len(log.phases), log.resolution)
    return np.vstack(list(runs.in_pieces(work, Request(model, numbers, engine, MEANS_ONLY))))


def _measured(
    staging: Staging,
    taker: Callable[[Callable[[History], None]], HistoryTaker],
    phase_count: int,
    resolution: float,
    runs: Runs,
    request: Request,
) -> list[Floats]:
    rows = []

    def receive(history: History) -> None:
        as_logged = staging.from_time_zero(_rounded(history, resolution))
        rows.append(measure(as_logged, staging.window, phase_count))

    runs.run(request, [taker(receive)]).check()
    return rows


def _rounded(history: History, resolution: float) -> History:
    """The history as the log's clock would have stamped it."""
    if not resolution:
        return history
    stamps = (np.floor(times / resolution + _ROUNDING) * resolution for times in history[2:])
    return History(history.job, history.phase, *stamps)


def _expected_visits(model: Model, history: History) -> float:
    """Those of the model in a period like the log's, or the log's if they are more."""
    count = len(history.job)
    expected = expected_size(_lasting(model, float(history.ended.max()))).visits
    if expected > _FLOOD * max(count, _LONGEST_WARMUP):
        raise NoAnswer(
            f"The model brings work for about {expected:,.0f} visits in a period in which the "
            f"log has {count:,}. That is too many to compare; check its arrivals and their units."
        )
    return max(expected, count)


def _lasting(model: Model, duration: float, warmup: str = "0") -> Model:
    return load(model, {"run.duration": f"{duration:.6g}", "run.warmup": warmup})


def _warmup(
    model: Model, length: float, affordable: float, runs: Runs
) -> tuple[float, list[Caution]]:
    """The model's own warm-up. Arrivals that come to an end are followed from their start."""
    if not model.is_endless:
        return 0, []
    warnings: list[Caution] = []
    if model.run.warmup == "auto":
        found, warnings = settle_warmup([_lasting(model, length, "auto")], runs)
        model = _lasting(model, length, found or "0")
    warmup = float(model.run.warmup_time)
    if warmup > affordable:
        shorter = write_time(float(f"{affordable:.3g}"), model.time_unit)
        warnings.append(Caution("effort", f"To limit the effort, the warm-up is cut to {shorter}."))
    return min(warmup, affordable), warnings


def _first_arrival(model: Model) -> float:
    """The time before which the model is sure to bring no job."""
    return min(
        float(int(source.times.steps[0]) * source.times.step if source.times else source.first or 0)
        for source in model.arrivals
    )
