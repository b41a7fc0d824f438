"""Choosing a warm-up, and telling when a given one is too short."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simmodels.cautions import Caution
from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.measure.trace import Trace
from simmodels.model.flow.size import expected_size
from simmodels.model.flow.thresholds import largest_count, steering
from simmodels.model.model import Model
from simmodels.runs import effort
from simmodels.runs.replicate import MEANS_ONLY
from simmodels.runs.runs import Runs
from simmodels.statistics.limits import student
from simmodels.statistics.settling import settling_time
from simmodels.studies.diagnosis.cycles import (
    cycles,
    drifting_time,
    drifts,
    ends_as_it_begins,
    failures,
    largest_lot,
    last_start,
    round_length,
)
from simmodels.studies.diagnosis.overload import certain_overload, find_overload
from simmodels.studies.diagnosis.overload_probe import keeps_growing
from simmodels.studies.diagnosis.stranded import stops_for_good
from simmodels.studies.diagnosis.variants import endless
from simmodels.text.quantities import write_time
from simmodels.workload.plan import PILOT_SERIES

_MOST_PILOTS = 20
_FEWEST_PILOTS = 4
_FIRST_PILOT_JOBS = 500
_FIRST_PILOT_PERIODS = 4
_PILOT_GROWTH = 4
_PILOT_DESIGNS = 8
_QUICK_TEST = 0.25  # of the effort with which the run itself will be tested for overload
_BATCHES = 40
_FALSE_ALARMS = 0.001
_CYCLES_THAT_AVERAGE_OUT = 10

_PAST_THE_DRIFT = 1.5  # times the mean, since some replications take longer
_WEARS_OUT = 0.8  # with a lower cv, a new channel is much safer than an old one


def settle_warmup(models: Sequence[Model], runs: Runs) -> tuple[str | None, list[Caution]]:
    """One warm-up for all the designs that say `auto`, so that they stay paired."""
    wanting = [model for model in models if model.run.warmup == "auto"]
    if not wanting:
        return None, []
    stable = [model for model in wanting if not certain_overload(model)] or wanting[:1]
    picks = np.unique(np.linspace(0, len(stable) - 1, _PILOT_DESIGNS).round().astype(int))
    pilots = [_pilot_warmup(stable[pick], runs) for pick in picks]
    settled = [time for time, has_settled in pilots if has_settled]
    warmup = round_length(wanting[0], max(settled or [time for time, _ in pilots]))
    if settled:
        return warmup, []
    model = load(wanting[0], {"run.warmup": warmup})
    length = write_time(model.run.warmup_time, model.time_unit)
    message = (
        f"The line did not settle in the pilot runs, so a warm-up of {length} may be too short."
    )
    return warmup, [Caution("warmup", message)]


def _pilot_warmup(model: Model, runs: Runs) -> tuple[float, bool]:
    """A warm-up for one design, and whether the line was seen to settle within it."""
    size = expected_size(model)
    work_per_time = effort.work(model, 1) / size.length
    budget = effort.most_side_work(model)
    passage = sum(law.expected for phase in model.phases for law in phase.services())
    start = last_start(model)
    gap = size.length / (size.visits / len(model.phases) or 1)
    wanted = _FIRST_PILOT_JOBS * max(gap, passage / 25)
    affordable = budget / _FEWEST_PILOTS / work_per_time
    length = start + max(min(wanted, affordable), _FIRST_PILOT_PERIODS * float(model.period or 0))
    visits = effort.visits(model, model.run.replications)
    longest_warmup = size.length * effort.most_visits(model) / visits
    drifting = 0.0
    while True:
        work = length * work_per_time
        count = int(np.clip(budget / 2 / work, _FEWEST_PILOTS, _MOST_PILOTS))
        budget -= count * work
        pilot = load(model, {"run.duration": round_length(model, length), "run.warmup": 0})
        replications = range(PILOT_SERIES, PILOT_SERIES + count)
        recording = replace(MEANS_ONLY, trace="held")
        tallies = runs.experiment(pilot, replications, count * work, recording)
        # The run itself will report each of these.
        if not tallies.trace or certain_overload(model) or stops_for_good(pilot, tallies, runs):
            return length / 2, False
        if keeps_growing(pilot, tallies.trace):
            found = find_overload(model, tallies, runs, _QUICK_TEST)
            if found and found.jobs_pile_up:
                return length / 2, False
        work_per_time = max(
            work_per_time, effort.work_per_time(pilot, tallies) if steering(model) else 0
        )
        seen = _settling_time(pilot, tallies.trace)
        # A pilot can look level before the first channel has failed.
        cycling = max((cycle.settling_time for cycle in cycles(model, tallies)), default=0)
        # Nor does a stock hold up any job before it is empty or full.
        drifting = drifting_time(pilot, tallies) or drifting
        cycling = max(cycling, _PAST_THE_DRIFT * drifting)
        warmup = max(seen, start + 2 * passage, start + cycling)
        is_level = seen <= length / 2 and length >= wanted  # too few jobs look level anyway
        following = max(_PILOT_GROWTH * length, cycling)
        can_go_on = following * work_per_time * _MOST_PILOTS / 2 <= budget
        if not can_go_on or (is_level and length >= cycling):
            return min(warmup, longest_warmup), is_level and warmup <= longest_warmup
        length = following


def _settling_time(pilot: Model, trace: Trace) -> float:
    """The longest time that the jobs held at a phase, or in the whole line, take to settle."""
    times, counts = trace.common()
    batches = _BATCHES
    if pilot.period and pilot.run.duration:  # a batch is whole periods, where they are few
        batches = min(int(pilot.run.duration / pilot.period), _BATCHES)
    of_jobs = [*range(len(pilot.phases)), -1]
    series = counts[:, of_jobs].transpose(1, 0, 2).astype(float)
    return max(settling_time(times, runs, batches) for runs in series)


def short_warmup(model: Model, tallies: Tallies) -> Caution | None:
    """The warning that measuring begins before the line has settled, if it has a warm-up."""
    if not model.run.warmup_time or not tallies["duration"].sum() or not endless(model):
        return None
    return (
        _too_new(model, tallies)
        or _still_drifting(model, tallies)
        or _still_filling(model, tallies)
    )


def _still_drifting(model: Model, tallies: Tallies) -> Caution | None:
    """Warns if a stock is still on its way from its starting level to being empty or full."""
    drift = next(drifts(model, tallies), None)
    if drift is None:
        return None
    return Caution(
        "warmup",
        f"The warm-up is too short: the stock {drift.stock} holds {drift.opening:,.0f} when it "
        f"ends, and {drift.closing:,.0f} at the end of the run. Lengthen it, or start the stock "
        "nearer to where it settles.",
    )


def _too_new(model: Model, tallies: Tallies) -> Caution | None:
    """Warns if channels that wear out, and all start new, are seen at one stage of their lives."""
    window = tallies["duration"].mean()
    for _, cycle, _, kind in failures(model, tallies):
        is_whole = math.isclose(window / cycle.length, round(window / cycle.length), rel_tol=0.01)
        if cycle.cv > _WEARS_OUT or window > _CYCLES_THAT_AVERAGE_OUT * cycle.length:
            continue
        if model.run.warmup_time < cycle.length:
            advice = "Lengthen the warm-up, or write 'warmup: auto'."
        elif cycle.is_regular and not is_whole:
            advice = "They keep such good time that only a longer duration evens that out."
        else:
            continue
        length = write_time(float(f"{cycle.length:.2g}"), model.time_unit)
        return Caution(
            "warmup",
            f"About {length} pass between {cycle.name}, and every replication starts with new "
            f"{kind}, so the run may not meet its fair share of them. {advice}",
        )
    return None


def _gathers_behind_a_gate(model: Model) -> bool:
    """Whether a gate opens at one count and closes at another, so that a queue rises and falls."""
    gates = [phase.gate_for(c) for phase in model.phases for c in phase.distinct_channels]
    gates += (resource.gate for resource in model.resources.values())
    return any(gate and gate.closes for gate in gates)


def _still_filling(model: Model, tallies: Tallies) -> Caution | None:
    """Warns if a phase holds fewer jobs when measuring begins than it does later on."""
    count = len(tallies)
    duration = tallies["duration"].sum()
    gaps = (source.gaps for source in model.arrivals if source.gaps)
    keeps_time = model.period or not all(gap.is_random for gap in gaps)
    is_in_step = ends_as_it_begins(model, tallies)
    if model.has_listed_arrivals or (model.period and not is_in_step):
        return None  # more jobs may simply come later in the list, or in the day
    if model.is_random and count < 3:
        return None
    # Jobs gather for a batch and move on together, at much the same times in every replication.
    swing: float = max((phase.batch.size for phase in model.phases if phase.batch), default=0)
    swing += largest_count(model) if _gathers_behind_a_gate(model) else 0
    swing += 0 if is_in_step else max([1, *(largest_lot(model, name) for name in model.stocks)])
    for phase in model.phases:
        name = phase.name
        at_end = tallies[f"{name}.present_end"]
        at_start = at_end - tallies[f"{name}.entered"] + tallies[f"{name}.gone"]
        # In a line that keeps time, the mean differs from both ends, and that is no sign.
        usual = at_end.mean()
        if not keeps_time:
            usual = tallies[f"{name}.present_time"].sum() / duration
        shortfall = usual - at_start.mean()
        if model.is_random:
            variance = at_start.var(ddof=1) + at_end.var(ddof=1)
            error = math.sqrt(variance / count / (1 if keeps_time else 2))
            luck = student(2 * count - 2, _FALSE_ALARMS / len(model.phases)) * error
        else:
            luck = 1 if at_start.mean() < at_end.mean() else math.inf
        if shortfall - swing > max(luck, 0.1 * usual, 0.5):
            return Caution(
                "warmup",
                f"The warm-up is too short: when it ends {name} holds {at_start.mean():.1f} jobs, "
                f"against {usual:.1f} later on. Lengthen it.",
            )
    return None
