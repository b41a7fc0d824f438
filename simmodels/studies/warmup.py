"""Choosing a warm-up, and telling when a given one is too short."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from simmodels.model.model import Model
from simmodels.model.settings import load
from simmodels.model.size import expected_size, whole_periods
from simmodels.reading.quantities import write_time
from simmodels.reading.series import Floats
from simmodels.simulation.replicate import Request, choose_engine
from simmodels.simulation.tallies import Tallies
from simmodels.studies import effort
from simmodels.studies.estimate import student
from simmodels.studies.overload import certain_overload
from simmodels.studies.results import Caution
from simmodels.studies.runner import Runner

_PILOTS = range(effort.PILOT, effort.PILOT + 20)
_PILOT_JOBS = (500, 2_000, 8_000, 32_000)
_PILOT_DESIGNS = 8
_BATCH = 5
_SAFETY = 2  # MSER minimises the error of the pilot's own mean, so it cuts early
_FALSE_ALARMS = 0.001


def settle_warmup(models: Sequence[Model], runner: Runner) -> tuple[str | None, list[Caution]]:
    """One warm-up for all the designs that say `auto`, so that they stay paired."""
    wanting = [model for model in models if model.run.warmup == "auto"]
    if not wanting:
        return None, []
    stable = [model for model in wanting if not certain_overload(model)] or wanting[:1]
    picks = np.unique(np.linspace(0, len(stable) - 1, _PILOT_DESIGNS).round().astype(int))
    cuts = [_pilot_cut(stable[pick], runner) for pick in picks]
    settled = [cut for cut, has_settled in cuts if has_settled]
    warmup = whole_periods(wanting[0], max(settled or [cut for cut, _ in cuts]))
    if settled:
        return warmup, []
    length = write_time(Fraction(warmup), wanting[0].time_unit)
    message = (
        f"The line did not settle in the pilot runs, so a warm-up of {length} may be too short."
    )
    return warmup, [Caution("warmup", message)]


def _pilot_cut(model: Model, runner: Runner) -> tuple[float, bool]:
    size = expected_size(model)
    passage = sum(law.expected for phase in model.phases for law in phase.services())
    start = max(float(source.first or 0) for source in model.arrivals)
    gap = size.length / (size.visits / len(model.phases) or 1)
    for jobs in _PILOT_JOBS:
        length = start + jobs * max(gap, passage / 25, float(model.period or 0) / 50)
        pilot = load(model, {"run.duration": f"{length:.3g}", "run.warmup": 0})
        engine = choose_engine(pilot, runner.engine, effort.visits(pilot, len(_PILOTS)))
        (tallies,) = runner.run([Request(pilot, _PILOTS, engine, False, "inside")])
        if not tallies.trace:  # a deadlock, which the run itself will report
            break
        times, counts = tallies.trace.common()
        cut = mser(counts[:, 0].mean(axis=0))
        if cut < len(times) / 4:
            return _SAFETY * max(times[cut], passage), True
        if certain_overload(model) or expected_size(pilot).jobs > _PILOT_JOBS[-1]:
            break
    return length / 2, False


def mser(series: Floats) -> int:
    """MSER-5: the cut that leaves the mean with the smallest standard error."""
    batches = series[: len(series) // _BATCH * _BATCH].reshape(-1, _BATCH).mean(axis=1)
    errors = [batches[cut:].var() / (len(batches) - cut) for cut in range(len(batches) * 3 // 4)]
    return int(np.argmin(errors)) * _BATCH


def short_warmup(model: Model, tallies: Tallies) -> Caution | None:
    """Once a line has settled, a phase holds as many jobs when measuring begins as later on."""
    count, duration = len(tallies), tallies["duration"].sum()
    if not model.run.warmup_time or not model.is_endless or not duration:
        return None
    if model.period and (not model.run.duration or model.run.duration % model.period):
        return None  # measuring begins and ends at different times of the day
    if model.is_random and count < 3:
        return None
    for phase in model.phases:
        name = phase.name
        usual = tallies[f"{name}.present_time"].sum() / duration
        at_end = tallies[f"{name}.present_end"]
        at_start = at_end - tallies[f"{name}.entered"] + tallies[f"{name}.gone"]
        usual = at_end.mean() if model.period else usual
        shortfall = usual - at_start.mean()
        if model.is_random:
            error = math.sqrt(
                (at_start.var(ddof=1) + at_end.var(ddof=1)) / count / (1 if model.period else 2)
            )
            luck = student(2 * count - 2, _FALSE_ALARMS / len(model.phases)) * error
        else:
            luck = 1 if at_start.mean() < at_end.mean() else math.inf
        if shortfall > max(luck, 0.1 * usual, 0.5):
            return Caution(
                "warmup",
                f"The warm-up is too short: when it ends {name} holds {at_start.mean():.1f} jobs, "
                f"against {usual:.1f} later on. Lengthen it, or write 'warmup: auto'.",
            )
    return None
