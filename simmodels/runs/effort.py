"""Limits on the work that a study takes on by itself.

Work is counted and never timed, so that a result does not depend on the machine. A search counts
visits. An experiment beside the run counts `work`, which weighs steps, claims and stops.
"""

import math

from simmodels.measure.tallies import Tallies
from simmodels.model.flow.pace import flows
from simmodels.model.flow.size import expected_size
from simmodels.model.flow.thresholds import steering
from simmodels.model.line.phase import Phase
from simmodels.model.model import Model, once_per_model
from simmodels.model.routing.network import network

_USUAL_GROWTH_FOR_PRECISION = 20
_MOST_VISITS = 2e9  # about a minute of one core
_MOST_VISITS_IN_SIMPY = 3e7
_SIDE_WORK = 1.5e7  # about a second
_SIDE_WORK_IN_SIMPY = 3e5
_SIDE_RUNS = 3
_STRETCH = 10  # times the work of a side experiment, for one that cannot do with less
_LONG_SIDE_WORK_IN_SIMPY = 1e6  # beyond this, a user notices the wait
_MOST_SIDE_WORK_IN_SIMPY = 1.5e6

# In plain steps, by the time that the SimPy engine takes over each.
_WORK_OF_A_CLAIM = 1.5  # an entry of takes, needs or gives
_WORK_OF_ASSEMBLY = 60  # for each phase, and for each stage that a job can be in
_WORK_OF_A_STOP = 3  # and twice that with a crew


def visits(model: Model, replications: int) -> float:
    """The visits and stops of so many replications."""
    return max(expected_size(model).visits + expected_size(model).stoppages, 100) * replications


def visits_of_a_run(model: Model) -> float:
    """The visits that a whole run is likely to take, allowing for `run.precision`."""
    growth = _USUAL_GROWTH_FOR_PRECISION if model.run.precision else 1
    return visits(model, model.run.replications) * growth


def most_visits(model: Model) -> float:
    """The limit of a search, or of adding replications for precision."""
    return _MOST_VISITS_IN_SIMPY if model.simpy_features else _MOST_VISITS


def work(model: Model, replications: int) -> float:
    """The work of so many replications. On a plain line it is their visits."""
    return max(_expected_work_of_visits(model) + _work_of_stops(model), 100) * replications


def work_of_a_trial(model: Model) -> float:
    """The work of one replication, with that of assembling the line, which short runs notice."""
    if not model.simpy_features:
        return work(model, 1)
    stages = sum(map(len, network(model).stages))
    return work(model, 1) + _WORK_OF_ASSEMBLY * (stages + len(model.phases))


def work_per_time(model: Model, tallies: Tallies) -> float:
    """The work of one unit of time: as expected, or as measured if that is more."""
    length = expected_size(model).length
    done = sum(tallies[f"{p.name}.entered"].sum() * _work_of_a_visit(p) for p in model.phases)
    measured = done / (tallies["duration"].sum() or math.inf)
    return max(_expected_work_of_visits(model) / length, measured) + _work_of_stops(model) / length


def underestimate(model: Model, tallies: Tallies) -> float:
    """How many times the expected work was done. Rules may send jobs round more than is guessed."""
    if not steering(model):
        return 1.0
    return max(work_per_time(model, tallies) * expected_size(model).length / work(model, 1), 1.0)


def side_work(model: Model, underestimated: float = 1) -> float:
    """The limit of an experiment beside the run: about a second, or a few times the run.

    In SimPy, an experiment that is long enough to be noticed takes no more than the run. The limit
    is in expected work, of which the true work is `underestimated` times as much.
    """
    run = work(model, model.run.replications)
    if not model.simpy_features:
        return max(_SIDE_WORK, _SIDE_RUNS * run)
    short, long = _SIDE_WORK_IN_SIMPY / underestimated, _LONG_SIDE_WORK_IN_SIMPY / underestimated
    return max(short, min(_SIDE_RUNS * run, long), run)


def most_side_work(model: Model, underestimated: float = 1) -> float:
    """The limit of an experiment whose runs have to be long."""
    if not model.simpy_features:
        return _STRETCH * side_work(model)
    run = work(model, model.run.replications)
    return max(_MOST_SIDE_WORK_IN_SIMPY / underestimated, _SIDE_RUNS * run)


@once_per_model
def _expected_work_of_visits(model: Model) -> float:
    size = expected_size(model)
    pairs = list(zip(flows(model), size.jobs_by_stream, strict=True))
    weights = [sum(jobs * flow.visits[k] for flow, jobs in pairs) for k in range(len(model.phases))]
    total = sum(w * _work_of_a_visit(p) for w, p in zip(weights, model.phases, strict=True))
    return size.visits * (total / (sum(weights) or 1))


def _work_of_a_visit(phase: Phase) -> float:
    """Its steps and their claims, as if every job had a setup and all routines were as common."""
    chores = [chore for chore in (phase.setup, phase.cleanup) if chore]
    steps = [step for treatment in phase.routines.values() for step in (*treatment.work, *chores)]
    claims = sum(len(list(step.amounts())) for step in steps)
    return (len(steps) + _WORK_OF_A_CLAIM * claims) / len(phase.routines)


def _work_of_stops(model: Model) -> float:
    has_crew = any(cause.needs for phase in model.phases for cause in phase.causes)
    return expected_size(model).stoppages * _WORK_OF_A_STOP * (2 if has_crew else 1)
