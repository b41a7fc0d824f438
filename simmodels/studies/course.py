"""The main metrics period by period."""

from dataclasses import dataclass, replace
from fractions import Fraction

from simmodels.errors import ModelError, Problem
from simmodels.model import fields
from simmodels.model.metrics import Kind
from simmodels.model.model import Model
from simmodels.model.sections import Scope
from simmodels.reading.documents import from_python
from simmodels.simulation.periods import Periods
from simmodels.simulation.plan import Plan
from simmodels.simulation.tallies import Tallies
from simmodels.studies.estimate import Interval
from simmodels.studies.summary import Summary

_OF_THE_LINE = ("arrived", "served", "lost", "abandoned", "time_in_system_mean", "in_system_mean")
_OF_A_PHASE = (
    "wait_mean",
    "on_time_share",
    "queue_mean",
    "busy_mean",
    "busy_share",
    "blocked_share",
)


@dataclass(frozen=True)
class Period:
    begin: float
    end: float
    metrics: dict[str, Interval]


def read_every(model: Model, text: object) -> Fraction:
    try:
        return fields.positive(fields.time)(from_python(text), Scope(model.time_unit))
    except ValueError as error:
        raise ModelError(Problem(str(error), setting="--every")) from None


def by_period(model: Model, tallies: Tallies, every: Fraction) -> list[Period]:
    """Where periods are folded over a repeating day, counts are those of one day's period."""
    periods, run, found = Periods(Plan(model), every), model.run, []
    names = [*_OF_THE_LINE, *(f"{p.name}.{name}" for p in model.phases for name in _OF_A_PHASE)]
    for index in range(periods.count):
        summary = Summary(model, replace(tallies, values=tallies.values[:, index :: periods.count]))
        if duration := summary.estimate("duration").value:
            metrics = {name: summary.interval(name) for name in names if name in summary.catalog}
            for name, interval in metrics.items():
                if periods.is_folded and summary.catalog[name].kind is Kind.COUNT:
                    metrics[name] = interval.scaled(float(every) / duration)
            begin = (periods.first + index) * every
            end = begin + every
            if not periods.is_folded:  # the first and the last may be measured only in part
                begin = max(begin, run.warmup_time)
                end = min(end, run.warmup_time + run.duration) if run.duration else end
            found.append(Period(float(begin), float(end), metrics))
    return found
