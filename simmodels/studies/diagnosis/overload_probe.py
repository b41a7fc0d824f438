"""The experiment that tells whether jobs pile up, where no proof does.

It follows the jobs held at a phase through longer and longer runs. In a stable line their number
keeps coming back to where it was early on. In an overloaded one it never does.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Flags, Integers
from simmodels.cautions import Caution
from simmodels.errors import ModelError, listing
from simmodels.loading.settings import load
from simmodels.measure.states import HINDRANCES
from simmodels.measure.tallies import Tallies
from simmodels.measure.trace import Trace
from simmodels.model.flow import means, stability, thresholds
from simmodels.model.flow.size import expected_size
from simmodels.model.line.amounts import usual_most
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.runs import effort
from simmodels.runs.replicate import MEANS_ONLY
from simmodels.runs.runs import Runs
from simmodels.studies.diagnosis.cures import cures, describe_overloads, overloads_in
from simmodels.studies.diagnosis.cycles import (
    Failure,
    drifting_time,
    failures,
    last_start,
    next_change,
    round_length,
    slowest_cycle,
)
from simmodels.studies.diagnosis.reliefs import speeds_of
from simmodels.studies.diagnosis.stranded import stops_for_good, stranded_warning, strandings
from simmodels.studies.diagnosis.variants import without_breakdowns, without_measures
from simmodels.text.units import unit_for_rate
from simmodels.wording.figures import number
from simmodels.workload.plan import PROBE_SERIES

# At a load of exactly 1, about half of all runs come back. So all or none of 8 is seldom luck.
_REPLICATIONS = 8
_FEWEST_JOBS = 250  # in each half of the first run
_FEWEST_CYCLES = 4
_GROWTH = 4  # from one length to the next


class Doubts(NamedTuple):
    """What might grow without bound: the jobs at some phases, and the levels of some stocks."""

    phases: list[int]
    stocks: list[str]


def probe_for_overload(
    model: Model, doubts: Doubts, tallies: Tallies, budget: float, runs: Runs
) -> Caution | None:
    """Tests what is in doubt within a budget of work; returns None if all of it is stable.

    Failures too rare for the experiment to meet are replaced by their worst and best cases.
    """
    affordable = budget / _cost_of_time(model, tallies)
    rare = [f for f in failures(model, tallies) if 2 * _FEWEST_CYCLES * f.cycle.length > affordable]
    if not rare:
        return _experiment(model, doubts, tallies, budget, runs)
    budget /= 2
    sound = without_breakdowns(model, [failure.cause for failure in rare])
    # At worst, the whole line stands still during each repair.
    up = max(math.prod(_availability(failure) ** failure.units for failure in rare), 0.01)
    present = {path: speed for phase in model.phases for path, speed in speeds_of(phase).items()}
    speeds = {path: f"{float(speed) * up:%}" for path, speed in present.items()}
    at_worst = _experiment(load(sound, speeds), doubts, tallies, budget, runs)
    if not (at_worst or doubts.stocks):  # a stock may grow only while the line is sound
        return None
    at_best = _experiment(sound, doubts, tallies, budget, runs)
    return at_best or (at_worst and _cannot_tell(model, doubts))


def _availability(failure: Failure) -> float:
    if failure.cause.clock == "jobs":
        return 1 - failure.cause.repair.expected / failure.cycle.length
    return failure.cause.availability


def filling_time(model: Model, tallies: Tallies) -> float:
    """The time until jobs of every type have come to every phase, and no stock drifts."""
    passage = max(map(sum, means.demands(model))) + thresholds.longest_age(model)
    return last_start(model) + passage + drifting_time(model, tallies)


def _cost_of_time(model: Model, tallies: Tallies) -> float:
    """The work that it takes to lengthen each half of the experiment by one unit of time."""
    return 2 * (_REPLICATIONS if model.is_random else 1) * effort.work_per_time(model, tallies)


def _experiment(
    model: Model, doubts: Doubts, tallies: Tallies, budget: float, runs: Runs
) -> Caution | None:
    """Runs the line for longer and longer, until all has settled or something keeps growing."""
    doubtful, stocks = doubts
    replications = range(PROBE_SERIES, PROBE_SERIES + (_REPLICATIONS if model.is_random else 1))
    cost_of_time = _cost_of_time(model, tallies)
    affordable = budget / cost_of_time  # the sum of the half lengths
    has_skills = any(phase.has_skills for phase in model.phases)  # the advice then names types
    recording = replace(MEANS_ONLY, trace="held", by_type=has_skills)
    lengths_tried = 0
    half, shortest = _first_half_length(model, doubts, tallies)
    longest = next_change(model) / 2  # after that it is another line than the one that is run
    half = min(half, affordable, longest)
    while (doubtful or stocks) and shortest <= half <= affordable:
        affordable -= half
        length = round_length(model, half)
        is_last = min(affordable, longest) < 2 * half
        try:
            longer = load(without_measures(model), {"run.duration": length, "run.warmup": length})
            probe = runs.experiment(longer, replications, half * cost_of_time, recording)
        except ModelError:  # the longer run is past a limit
            break
        if probe.deadlock:
            return Caution.of_deadlock(f"A longer run deadlocks. {probe.deadlock}")
        if expected_size(longer).length < 2 * longest and (
            stranded := _stranded(longer, doubtful, probe, runs)
        ):
            return stranded
        assert probe.trace
        lengths_tried += 1
        held = probe.trace.common()[1]
        exceptions = int(is_last and model.is_random)
        crowd = thresholds.largest_count(model)
        for k in doubtful:
            if _grows(held[:, k], exceptions, crowd):
                return _overloaded(longer, k, probe)
        for rivals in (sorted(stability.rivals(model, k)) for k in doubtful):
            each_clears = all(_comes_back(held[:, k]).all() for k in rivals)
            if each_clears and _grows(held[:, rivals].sum(axis=1), exceptions, crowd):
                return _starving_each_other(model, rivals)
        # Jobs that wait in the middle of their work show only among all the jobs inside.
        if _hides_jobs(model, doubtful) and _grows(held[:, -1], exceptions, crowd):
            fullest = max(
                doubtful, key=lambda k: probe[f"{model.phases[k].name}.present_end"].sum()
            )
            return _overloaded(longer, fullest, probe)
        levels = dict(zip(model.stocks, held.swapaxes(0, 1)[len(model.phases) :], strict=False))
        for name in stocks:
            if _grows(levels[name], exceptions, _high_level(model, name)):
                return _growing_stock(model, name, probe)
        doubtful = [k for k in doubtful if not _has_settled(model, k, held)]
        stocks = [name for name in stocks if not _comes_back(levels[name]).all()]
        if is_last:  # a stock that is still short of a rule's level, or of one lot, is no sign
            stocks = [name for name in stocks if levels[name].max() > _high_level(model, name)]
        half = math.inf if is_last else min(_GROWTH * half, affordable, longest)
    if not (doubtful or stocks):
        return None
    caution = _cannot_tell(model, Doubts(doubtful, stocks))
    # If several lengths could not tell, the load is too near 100% to recommend the design.
    return replace(caution, rules_out="overloaded?") if lengths_tried > 1 else caution


def _stranded(model: Model, doubtful: list[int], probe: Tallies, runs: Runs) -> Caution | None:
    """The warning if jobs pile up only because a doubtful phase has stopped for good."""
    if strandings(model, probe).keys().isdisjoint(model.phases[k].name for k in doubtful):
        return None
    caution = stranded_warning(model, probe, runs)
    if not (caution and (caution.jobs_pile_up or stops_for_good(model, probe, runs))):
        return None
    return replace(caution, message=f"A longer run comes to a halt. {caution.message}")


def keeps_growing(model: Model, trace: Trace) -> bool:
    """Whether the jobs inside grow in number through nearly all of these runs."""
    inside = trace.common()[1][:, -1]
    return _grows(inside, len(inside) // _REPLICATIONS, thresholds.largest_count(model))


def _first_half_length(model: Model, doubts: Doubts, tallies: Tallies) -> tuple[float, float]:
    """The length to begin with, and the shortest that would show anything."""
    size = expected_size(model)
    counts = [f"{model.phases[k].name}.entered" for k in doubts.phases]
    counts += (f"{name}.gifts" for name in doubts.stocks)
    entered = min(tallies[name].sum() if name in tallies.names else 0 for name in counts)
    arrival_rate = size.visits / len(model.phases) / size.length
    rate = max(entered / (tallies["duration"].sum() or math.inf), arrival_rate / 20)
    slowest = max(
        slowest_cycle(model, tallies), means.longest_spell(model), filling_time(model, tallies)
    )
    jobs = _FEWEST_JOBS if model.is_random else 10 * _FEWEST_JOBS
    return max(jobs / rate, 2 * _FEWEST_CYCLES * slowest), _FEWEST_CYCLES * slowest


def _comes_back(held: Integers) -> Flags:
    """For each replication, whether the second half gets down to a level that was usual early."""
    instants = held.shape[1]
    early = np.quantile(held[:, instants // 16 : instants // 5], 0.25, axis=1, method="higher")
    return held[:, instants // 2 :].min(axis=1) <= early


def _grows(held: Integers, exceptions: int, least: float) -> bool:
    """Whether a count keeps growing past `least`, in all replications but so many exceptions."""
    if np.count_nonzero(_comes_back(held)) > exceptions:
        return False
    if held[:, held.shape[1] // 2 :].mean() < least:
        return False  # a rule may yet stop them
    # A line that is only slow to fill grows less and less.
    _, second, third, fourth = (part.mean(axis=1) for part in np.array_split(held, 4, axis=1))
    growth = fourth - third
    error = growth.std(ddof=1) / math.sqrt(len(growth)) if len(growth) > 1 else 0.0
    return bool(growth.mean() > max(2 * error, (third - second).mean() / 2))


def _hides_jobs(model: Model, phases: list[int]) -> bool:
    return any(stability.holds_jobs_on_channels(model, k) for k in phases)


def _has_settled(model: Model, k: int, held: Integers) -> bool:
    """Whether a phase has stopped filling, and so have the phases that can block it."""
    if _hides_jobs(model, [k]) and not _comes_back(held[:, -1]).all():
        return False
    group = sorted(stability.blocking_group(model, k) | stability.rivals(model, k))
    return bool(_comes_back(held[:, k]).all() and _comes_back(held[:, group].sum(axis=1)).all())


def _high_level(model: Model, stock: str) -> float:
    """The level up to which a stock may rise before a rule stops it, or a lot is taken from it."""
    lots = (
        usual_most(step.takes.get(stock, 0)) * (phase.batch.size if phase.batch else 1)
        for phase in model.phases
        for step in phase.all_steps.values()
    )
    return thresholds.highest_level(model, stock) + max(lots)


def _growing_stock(model: Model, name: str, probe: Tallies) -> Caution:
    duration = probe["duration"].sum()
    rates = [probe[f"{name}.{kind}_sum"].sum() / duration for kind in ("gifts", "takings")]
    per, factor = unit_for_rate(model.time_unit, rates[0])
    given, taken = (number(rate * factor, 3) for rate in rates)
    return Caution(  # no job waits for the stock, so jobs do not pile up
        "overload",
        f"The stock {name} grows without bound: about {given} are given to it per "
        f"{per.removeprefix('/') or 'unit of time'} and {taken} are taken. Its level has a price, "
        "so the cost depends on the length of the run. Give it a capacity, or supply less.",
        rules_out="overloaded",
    )


def _cannot_tell(model: Model, doubts: Doubts) -> Caution:
    if not doubts.phases:
        return Caution(
            "undecided",
            f"A test of bounded length could not tell whether the stock {doubts.stocks[0]} grows "
            "without bound. If it does, its cost depends on the length of the run.",
        )
    names = listing([model.phases[k].name for k in doubts.phases[:5]])
    return Caution(
        "undecided",
        f"A test of bounded length could not tell whether jobs pile up without bound at {names}. "
        "If they do, waits depend on the length of the run. Lengthen the run to settle it.",
    )


def _starving_each_other(model: Model, rivals: list[int]) -> Caution:
    names = listing([model.phases[k].name for k in rivals[:5]])
    return Caution.of_overload(
        f"Jobs pile up without bound at {names} in turn, since urgent jobs at one keep work from "
        "the others. Waits depend on the length of the run. Change the priorities, add channels, "
        "or let in fewer jobs.",
    )


def _overloaded(model: Model, k: int, probe: Tallies) -> Caution:
    phase = model.phases[k]
    name = phase.name
    duration = probe["duration"].sum()
    rates = [probe[f"{name}.{tally}"].sum() / duration for tally in ("entered", "gone")]
    per, factor = unit_for_rate(model.time_unit, rates[0])
    comes, goes = (number(rate * factor, 3) for rate in rates)
    whole = probe[f"{name}.present_time" if phase.is_delay else f"{name}.channel_time"].sum()
    whole = whole or math.inf  # a phase that is always off has no channel time
    shares = {state: probe[f"{name}.{state.name}_time"].sum() / whole for state in HINDRANCES}
    causes = [f"{state.words} {share:.0%}" for state, share in shares.items() if share >= 0.01]
    cause = f", because it is {listing(causes)} of the time" if causes else ""
    advice = ", ".join(cures(model, k, probe))
    unit = per.removeprefix("/") or "unit of time"
    finding = f": about {comes} come per {unit} and it can take about {goes}{cause}"
    if phase.is_delay and k in network(model).revisited and not (causes or phase.asks_for_units):
        finding = ", to which they keep coming back"
    places = ""
    if loads := overloads_in(model, probe):
        places = f"{describe_overloads(model, loads)}. "
    elif all(source.is_open for source in network(model).visitors(k)):
        places = (
            "No phase, resource or stock is clearly over 100% by itself, but they cannot keep up. "
        )
    return Caution.of_overload(
        f"{places}Jobs pile up without bound at {name}{finding}. "
        "Waits depend on the length of the run. "
        f"{advice[0].upper()}{advice[1:]}, or let in fewer jobs.",
    )
