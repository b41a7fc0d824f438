"""Tells whether jobs pile up without bound: by proof where there is one, and else by experiment."""

import math

from simmodels.cautions import OVERLOADED, Caution, RuledOut
from simmodels.goals.costs import cost_items
from simmodels.measure.tallies import Tallies
from simmodels.model.fields import UNLIMITED
from simmodels.model.flow import means, stability
from simmodels.model.flow.size import expected_size
from simmodels.model.flow.thresholds import grows_with_level
from simmodels.model.model import Model
from simmodels.runs import effort
from simmodels.runs.runs import Runs
from simmodels.studies.diagnosis.cycles import slowest_cycle
from simmodels.studies.diagnosis.overload_probe import (
    Budget,
    Doubts,
    filling_time,
    probe_for_overload,
)
from simmodels.studies.diagnosis.stranded import stranded_warning
from simmodels.studies.diagnosis.variants import endless

_BACKLOG = 3  # jobs


def ruled_out_by(caution: Caution, model: Model) -> RuledOut | None:
    """The status of a design that this warning keeps from being recommended."""
    is_allowed = model.run.allow_overload and caution.rules_out in OVERLOADED
    return None if is_allowed else caution.rules_out


def flow_warnings(model: Model, tallies: Tallies, runs: Runs) -> list[Caution]:
    """The warnings of stranded jobs and of overload. A line that has stopped gets no experiment."""
    stranded = stranded_warning(model, tallies, runs)
    has_stopped = stranded and stranded.jobs_pile_up
    trend = certain_overload(model) if has_stopped else find_overload(model, tallies, runs)
    if stranded and trend and trend.kind == "stranded":
        return [trend if trend.jobs_pile_up else stranded]
    return [caution for caution in (stranded, trend) if caution]


def certain_overload(model: Model) -> Caution | None:
    """The warning for an overload that the means alone prove."""
    if _is_bounded(model):
        return None
    unending = endless(model)
    overload = unending and stability.proven_overload(unending)
    if not overload:
        return None
    if overload.name in model.stocks:
        return Caution.of_overload(
            f"Jobs ask for at least {overload.load:.0%} of what is given to the stock "
            f"{overload.name}, so once it is empty they pile up without bound, and waits depend on "
            f"the length of the run. Feed the stock {overload.name} faster, or let in fewer jobs.",
        )
    phase = model.phases_by_name.get(overload.name)
    is_exact = stability.keeps_every_job(model) and not (phase and phase.shifts)
    given = f"{overload.load:.0%}" if is_exact else f"at least {overload.load:.0%}"
    return Caution.of_overload(
        f"{overload.name} is given {given} of the work that it can do, so jobs pile up without "
        "bound, and waits depend on the length of the run. Add capacity, or let in fewer jobs.",
    )


def find_overload(model: Model, tallies: Tallies, runs: Runs, scale: float = 1) -> Caution | None:
    """Warns of overload, or that a longer run deadlocks or strands jobs; None if it is stable.

    The warning is `undecided` if the experiment cannot tell. `scale` multiplies the effort of the
    experiment, which is made again for a model only with more effort.
    """
    if certain := certain_overload(model):
        return certain
    unending = None if _is_bounded(model) else endless(model)
    if unending is None or not expected_size(unending).visits:
        return None
    doubtful = [
        k for k in stability.doubtful_phases(unending) if not _has_time_to_spare(model, k, tallies)
    ]
    stocks = _priced_stocks_without_limit(model)
    _, scale_used, found = runs.overload_tests.get(id(model), (model, 0, None))
    if (doubtful or stocks) and scale_used < scale:
        usual = effort.side_work(model)
        budget = Budget(scale * usual, usual)
        found = probe_for_overload(unending, Doubts(doubtful, stocks), tallies, budget, runs)
        runs.overload_tests[id(model)] = model, scale, found  # held, so no other gets its id
    return found


def _priced_stocks_without_limit(model: Model) -> list[str]:
    """The stocks that could grow for ever, and whose level costs money, if only by a measure."""
    metrics = [item.term.name for item in cost_items(model) if item.term.metric and item.price]
    priced = {name.partition(".")[0] for name in metrics if ".level_" in name}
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
    group = stability.blocking_group(model, k)
    room = sum(3 * _width(model, each) for each in group)
    room += sum(model.places(each) for each in group if each != k)
    luck = 1.5 * math.sqrt(means.longest_spell(model) / duration) + room / jobs
    luck += (filling_time(model, tallies) + 2 * slowest_cycle(model, tallies)) / duration
    starved = tallies[f"{name}.starved_time"].sum()
    return bool(starved > luck * tallies[f"{name}.channel_time"].sum())
