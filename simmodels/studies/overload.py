"""Whether a queue grows without bound, counting the capacity that blocking takes away."""

import math

import numpy as np

from simmodels.model import flows
from simmodels.model.model import Model
from simmodels.model.settings import load
from simmodels.model.size import expected_size, whole_periods
from simmodels.reading.series import Floats
from simmodels.simulation.replicate import Request, choose_engine, replicate
from simmodels.simulation.tallies import Tallies
from simmodels.studies import effort
from simmodels.studies.figures import listing, number
from simmodels.studies.results import Caution

_PROBE_JOBS = (1_000, 5_000, 25_000)  # measured, after as many in the warm-up
_PROBES = range(effort.PROBE, effort.PROBE + 4)
_SHARE_OF_EFFORT = 0.01  # a probe that takes more is the last
_ROUNDING = 1e-9
_HINDRANCES = {
    "blocked": "blocked",
    "down": "under repair",
    "resource_wait": "waiting for a resource",
}


def certain_overload(model: Model) -> Caution | None:
    """What the means alone can show."""
    if not (_open_queues(model) and flows.keeps_every_job(model)):
        return None
    name, worst = max(flows.loads(model).items(), key=lambda load: load[1])
    if worst < 1 + (-_ROUNDING if model.is_random else _ROUNDING):
        return None
    has_shifts = any(phase.shifts for phase in model.phases if phase.name == name)
    given = f"at least {worst:.0%}" if has_shifts else f"{worst:.0%}"  # overtime is not known
    return Caution(
        "overload",
        f"{name} is given {given} of the work that it can do, so a queue grows without bound, "
        "and waits depend on the length of the run. Add capacity, or limit the queue.",
    )


def find_overload(model: Model, tallies: Tallies, engine: str) -> Caution | None:
    """A stable queue runs empty again and again. If the run leaves that in doubt, longer ones tell.

    They may also run into a deadlock that the run was too short to meet.
    """
    if certain := certain_overload(model):
        return certain
    loads = flows.loads(model)
    doubtful = [
        k
        for k in _open_queues(model)
        if not flows.is_surely_stable(model, k, loads[model.phases[k].name] + _ROUNDING)
        if not _rests(model, k, tallies)
    ]
    for jobs in _PROBE_JOBS:
        if not doubtful:
            break
        longer = _longer(model, doubtful, tallies, jobs)
        work = effort.visits(longer, len(_PROBES))
        chosen = choose_engine(longer, engine, work)
        probe = replicate(Request(longer, _PROBES, chosen, extremes=False))
        is_last = jobs == _PROBE_JOBS[-1] or work > _SHARE_OF_EFFORT * effort.most_visits(model)
        if probe.deadlock:
            return Caution("deadlock", f"A longer run deadlocks. {probe.deadlock}")
        for k in doubtful:
            if _grows(model, k, probe, is_last):
                return _caution(model, k, probe)
        doubtful = [k for k in doubtful if not is_last and not _rests(model, k, probe)]
    return None


def _open_queues(model: Model) -> list[int]:
    return [k for k in range(len(model.phases)) if flows.has_open_queue(model, k)]


def _rest(model: Model, k: int, tallies: Tallies) -> tuple[Floats, Floats]:
    """By replication, how much of a phase's time or jobs found no queue, and out of how much."""
    phase = model.phases[k]
    names = ("no_wait", "started") if phase.is_delay else ("starved_time", "channel_time")
    return tallies[f"{phase.name}.{names[0]}"], tallies[f"{phase.name}.{names[1]}"]


def _width(model: Model, k: int) -> int:
    """Unlimited channels can queue only for resources."""
    phase = model.phases[k]
    return (
        max(map(model.resources.__getitem__, phase.needs))
        if phase.is_delay
        else int(phase.channels)
    )


def _rests(model: Model, k: int, tallies: Tallies) -> bool:
    """Whether it is starved for longer than an empty start and luck would explain."""
    rest, whole = _rest(model, k, tallies)
    jobs = tallies[f"{model.phases[k].name}.entered"].mean()
    luck = jobs and 2 / math.sqrt(jobs) + 3 * (_width(model, k) + k) / jobs
    return bool(jobs and rest.sum() > luck * whole.sum())


def _longer(model: Model, phases: list[int], tallies: Tallies, jobs: int) -> Model:
    size = expected_size(model)
    jobs += 20 * max(_width(model, k) for k in phases)
    entered = min(tallies[f"{model.phases[k].name}.entered"].sum() for k in phases)
    arrival_rate = size.visits / len(model.phases) / size.length
    rate = max(entered / (tallies["duration"].sum() or math.inf), arrival_rate / 20)
    length = whole_periods(model, jobs / rate)
    return load(model, {"run.duration": length, "run.warmup": length})


def _grows(model: Model, k: int, probe: Tallies, is_last: bool) -> bool:
    name = model.phases[k].name
    entered = probe[f"{name}.entered"]
    growth = entered - probe[f"{name}.gone"]
    rested = np.count_nonzero(_rest(model, k, probe)[0])
    if is_last:
        return bool(rested <= 1 and growth.mean() > 2)
    return bool(not rested and growth.mean() > 2 + 3 * math.sqrt(entered.mean()))


def _caution(model: Model, k: int, probe: Tallies) -> Caution:
    name, duration = model.phases[k].name, probe["duration"].sum()
    comes, goes = (number(probe[f"{name}.{t}"].sum() / duration, 3) for t in ("entered", "gone"))
    available = probe[f"{name}.channel_time"].sum()
    shares = {
        words: probe[f"{name}.{state}_time"].sum() / available
        for state, words in _HINDRANCES.items()
    }
    causes = [f"{words} {share:.0%}" for words, share in shares.items() if share >= 0.01]
    cure = (
        "units of what it needs"
        if shares[_HINDRANCES["resource_wait"]] >= 0.01
        else "channels or waiting room from there on"
    )
    cause = f", because it is {listing(causes)} of the time" if causes else ""
    return Caution(
        "overload",
        f"The queue of {name} grows without bound: about {comes} jobs come per "
        f"{model.time_unit or 'unit of time'} and it can take about {goes}{cause}. Waits depend "
        f"on the length of the run. Add {cure}, or limit the queue.",
    )
