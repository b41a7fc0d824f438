"""Tells whether jobs pile up without bound: by proof, by what the run shows, or by experiment."""

import math
from collections.abc import Collection
from itertools import filterfalse

import numpy as np

from simmodels.cautions import OVERLOADED, Caution, RuledOut
from simmodels.estimates.loads import CLEARLY_OVER, find_loads
from simmodels.goals.costs import cost_items
from simmodels.measure.tallies import Tallies
from simmodels.model.fields import UNLIMITED
from simmodels.model.flow import means, stability
from simmodels.model.flow.size import expected_size
from simmodels.model.flow.thresholds import grows_with_level
from simmodels.model.model import Model
from simmodels.model.routing.network import network, reach
from simmodels.runs import effort
from simmodels.runs.runs import Runs
from simmodels.studies.diagnosis.cures import describe_overloads, overloads_in
from simmodels.studies.diagnosis.cycles import drifts, last_start, slowest_cycle
from simmodels.studies.diagnosis.overload_probe import (
    Doubts,
    filling_time,
    probe_for_overload,
)
from simmodels.studies.diagnosis.stranded import stranded_warning
from simmodels.studies.diagnosis.variants import endless

_BACKLOG = 3  # jobs
_WELL_UNDER = 0.9  # a load
_FEWEST_STRETCHES = 8  # at a load just over 100%, a queue empties in about half of them
_FILLINGS = 5  # times the room of a line; fewer jobs do not show whether it keeps up
_MOST_STRETCHES_MISSED = 0.1


def ruled_out_by(caution: Caution, model: Model) -> RuledOut | None:
    """The status of a design that this warning keeps from being recommended."""
    is_allowed = model.run.allow_overload and caution.rules_out in OVERLOADED
    return None if is_allowed else caution.rules_out


def flow_warnings(model: Model, tallies: Tallies, runs: Runs) -> list[Caution]:
    """The warnings of stranded jobs and of overload. A line that has stopped gets no experiment."""
    stranded = stranded_warning(model, tallies, runs)
    has_stopped = stranded and stranded.jobs_pile_up
    trend = certain_overload(model, tallies) if has_stopped else find_overload(model, tallies, runs)
    if stranded and trend and trend.kind == "stranded":
        return [trend if trend.jobs_pile_up else stranded]
    return [caution for caution in (stranded, trend) if caution]


def certain_overload(model: Model, tallies: Tallies | None = None) -> Caution | None:
    """The warning for an overload that the means prove. A run's tallies may add other places."""
    unending = None if _is_bounded(model) else endless(model)
    proven = unending and stability.proven_overloads(unending)
    if not proven:
        return None
    is_exact = stability.keeps_every_job(model) and not model.period
    return _past_capacity(model, overloads_in(model, tallies) | proven, is_exact)


def _past_capacity(model: Model, loads: dict[str, float], is_exact: bool) -> Caution:
    highest = max(loads, key=loads.__getitem__)
    cure = f"Feed the stock {highest} faster" if highest in model.stocks else "Add capacity"
    return Caution.of_overload(
        f"{describe_overloads(model, loads, '' if is_exact else 'at least ')}, so jobs pile up "
        f"without bound, and waits depend on the length of the run. {cure}, or let in fewer jobs."
    )


def find_overload(model: Model, tallies: Tallies, runs: Runs, scale: float = 1) -> Caution | None:
    """Warns of overload, or that a longer run deadlocks or strands jobs; None if it is stable.

    The warning is `undecided` if the experiment cannot tell. `scale` multiplies the effort of the
    experiment, which is made again for a model only with more effort.
    """
    if certain := certain_overload(model, tallies):
        return certain
    unending = None if _is_bounded(model) else endless(model)
    if unending is None or not expected_size(unending).visits:
        return None
    doubtful = [
        k for k in stability.doubtful_phases(unending) if not _has_time_to_spare(model, k, tallies)
    ]
    if doubtful and model.has_listed_arrivals:
        # A list of orders ends, so no longer run can tell more than its own.
        loads = overloads_in(model, tallies)
        return _past_capacity(model, loads, is_exact=True) if loads else None
    doubtful = _not_seen_to_clear(model, doubtful, tallies)
    stocks = _priced_stocks_without_limit(model)
    _, scale_used, found = runs.overload_tests.get(id(model), (model, 0, None))
    if (doubtful or stocks) and scale_used < scale:
        budget = scale * effort.side_work(model)
        found = probe_for_overload(unending, Doubts(doubtful, stocks), tallies, budget, runs)
        runs.overload_tests[id(model)] = model, scale, found  # held, so no other gets its id
    return found


def _not_seen_to_clear(model: Model, phases: list[int], tallies: Tallies) -> list[int]:
    """These phases, but for those with loads well under 100% whose queues keep emptying."""
    duration = float(tallies["duration"].mean())
    if not (phases and tallies.trace and tallies.only is None and len(tallies.trace.counts)):
        return phases
    if 2 * (slowest_cycle(model, tallies) + last_start(model)) > duration:
        return phases  # the run has not met all that the line does
    loads = {each.name: each.load for each in find_loads(model, tallies)}
    # A stock holds up no job until it is empty or full.
    moves = {each.stock: each.closing - each.opening for each in drifts(model, tallies)}
    emptying = {n for n in model.stocks if moves.get(n, 0) < 0 or loads.get(n, 0) > CLEARLY_OVER}
    limited = (name for name, stock in model.stocks.items() if stock.capacity < UNLIMITED)
    filling = {n for n in limited if moves.get(n, 0) > 0 or loads.get(n, 0) < 1 / CLEARLY_OVER}
    queues = tallies.trace.common()[1]
    late = queues[:, :, queues.shape[2] // 2 :]
    stretches = np.array_split(late, math.ceil(_FEWEST_STRETCHES / len(late)), axis=2)

    def clears(k: int) -> bool:
        group = _holding_up(model, k)
        if tallies[f"{model.phases[k].name}.entered"].mean() < _FILLINGS * _room(model, k, group):
            return False  # its queue may be empty only because the line is still filling
        if any(stability.holds_jobs_on_channels(model, each) for each in group):
            return False
        if any(model.phases[each].is_delay and network(model).can_block(each) for each in group):
            return False  # its jobs would pile up blocked, and not in a queue
        phases = [model.phases[each] for each in group]
        asked = {name for phase in phases for name in (phase.name, *phase.pools("takes", "needs"))}
        given = {name for phase in phases for name in phase.pools("gives")}
        if any(loads.get(name, 0) > _WELL_UNDER for name in asked - model.stocks.keys()):
            return False
        if asked & emptying or given & filling:
            return False
        watched = sorted(stability.rivals(model, k))
        empties = [(part[:, watched].sum(axis=1) == 0).any(axis=1) for part in stretches]
        return bool(np.mean(empties) >= 1 - _MOST_STRETCHES_MISSED)

    return [k for k in phases if not clears(k)]


def _holding_up(model: Model, k: int) -> set[int]:
    """Phase k and those that can block it. One that all its jobs come through only starves it."""
    net = network(model)
    starts = set().union(*net.starts) - {net.exit}

    def comes_first(other: int) -> bool:
        return k not in reach(starts - {other}, lambda each: net.targets[each] - {other})

    return {k} | set(filterfalse(comes_first, stability.blocking_group(model, k)))


def _priced_stocks_without_limit(model: Model) -> list[str]:
    """The stocks that could grow for ever, and whose level costs money, if only by a measure."""
    metrics = [item.term.name for item in cost_items(model) if item.term.metric and item.price]
    priced = {name.rpartition(".")[0] for name in metrics if ".level_" in name}
    for measure in (model.measures[name] for name in metrics if name in model.measures):
        priced |= {name for name in model.stocks if grows_with_level(measure, name)}
    given = {name for phase in model.phases for name in phase.pools("gives")}
    return [
        name
        for name, stock in model.stocks.items()
        if name in priced and stock.capacity == UNLIMITED and (name in given or model.processes)
    ]


def _is_bounded(model: Model) -> bool:
    """Whether it is a plain line with room for only so many jobs, which needs no closer look."""
    return model.has_limited_room and not model.simpy_features


def _width(model: Model, k: int) -> float:
    """How many jobs a phase works on at once. Unlimited channels count for their resources."""
    phase = model.phases[k]
    if phase.is_delay:
        asked = phase.pools("takes", "needs")
        return max(
            (pool.units for name, pool in model.resources.items() if name in asked), default=0
        )
    return phase.channels * (phase.batch.size if phase.batch else 1)


def _room(model: Model, k: int, group: Collection[int]) -> float:
    """About how many jobs a group of phases takes in before the queue of phase k must grow."""
    on_channels = sum(3 * _width(model, each) for each in group)
    return on_channels + sum(model.places(each) for each in group if each != k)


def _has_time_to_spare(model: Model, k: int, tallies: Tallies) -> bool:
    """Whether the run itself shows more starved time than an empty start and luck explain."""
    name = model.phases[k].name
    jobs = tallies[f"{name}.entered"].mean()
    duration = tallies["duration"].mean()
    if model.processes and tallies[f"{name}.present_end"].mean() <= _width(model, k) + _BACKLOG:
        return True  # users' code is run again only where the run gives cause
    # Channels may starve while jobs pile up for another skill, or until a gate closes for good.
    is_partial = model.phases[k].has_skills or model.phases[k].has_gates
    if model.phases[k].is_delay or is_partial or not jobs or not duration:
        return False
    if len(stability.rivals(model, k)) > 1:
        return False
    room = _room(model, k, stability.blocking_group(model, k))
    luck = 1.5 * math.sqrt(means.longest_spell(model) / duration) + room / jobs
    luck += (filling_time(model, tallies) + 2 * slowest_cycle(model, tallies)) / duration
    starved = tallies[f"{name}.starved_time"].sum()
    return bool(starved > luck * tallies[f"{name}.channel_time"].sum())
