"""Sets up the model's run so that it covers a period like the log's, with bounded effort."""

import math
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from simmodels.calibration.checking.figures import History, Span
from simmodels.calibration.checking.observed import Observed
from simmodels.cautions import Caution
from simmodels.errors import NoAnswer
from simmodels.loading.settings import load
from simmodels.model.flow.size import expected_size
from simmodels.model.line.schedules import in_model_time
from simmodels.model.model import Model
from simmodels.runs.runs import Runs
from simmodels.studies.diagnosis.warmup import settle_warmup
from simmodels.text.days import DAY
from simmodels.text.quantities import write_time

# With these counts, the 4% of the test is a whole number of ranks.
_REPLICATIONS = (199, 99, 49)
_VISITS_IN_ALL = {"compiled": 3_000_000, "simpy": 1_000_000}
_FEWEST_VISITS = 200
_MOST_OVERRUN = 5  # of the effort, to reach those
_GAPS_TO_FIRST_VISIT = 20
_MARGIN = 1.001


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
    whole = Span.around(log.history)
    engine = "simpy" if model.simpy_features or runs.engine == "simpy" else "compiled"
    budget = _VISITS_IN_ALL[engine]
    affordable = _affordable_length(model, log.history, budget / _REPLICATIONS[-1])
    length = min(whole.length, affordable)
    window = Span(min(whole.last_entry, length), length)
    warmup, warnings = (0.0, []) if log.starts_empty else _warmup(model, length, affordable, runs)
    if length < whole.length:
        first, of = (write_time(float(f"{t:.3g}"), model.time_unit) for t in (length, whole.length))
        message = (
            f"To limit the effort, only the first {first} of the log's {of} are compared. "
            "To check a later part, give a log that begins there."
        )
        warnings.append(Caution("effort", message))
    if period := float(model.period or 0):
        begin = latest = math.ceil(warmup / period) * period + log.time_of_first % period
    else:
        begin = warmup
        lead = _GAPS_TO_FIRST_VISIT * whole.length / len(np.unique(log.history.job))
        latest = max(begin, _first_arrival(model)) + min(lead, length)
    staged = _lasting(model, (latest + length) * _MARGIN)
    if model.run.holidays and model.is_endless and log.first_day:  # so that they fall as they did
        days = begin // float(in_model_time(DAY, model.time_unit))
        staged = load(staged, {"run.start": str(log.first_day - timedelta(days))})
    each = expected_size(staged).visits
    count = next((n for n in _REPLICATIONS if n * each <= budget), _REPLICATIONS[-1])
    return Staging(staged, window, begin, latest, count if model.is_random else 1, warnings)


def _affordable_length(model: Model, history: History, most_visits: float) -> float:
    """How long a replication may be. It always covers enough of the log to tell something."""
    length = float(history.ended.max())
    count = len(history.job)
    expected = expected_size(_lasting(model, length)).visits
    affordable = length * most_visits / max(expected, count)
    ends = np.sort(history.ended[history.ended > 0])
    needed = float(ends[:_FEWEST_VISITS][-1])
    if expected * needed / length > _MOST_OVERRUN * most_visits:
        raise NoAnswer(
            f"The model brings work for about {expected:,.0f} visits in a period in which the "
            f"log has {count:,}. That is too many to compare; check its arrivals and their units."
        )
    return max(affordable, needed)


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
