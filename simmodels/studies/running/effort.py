"""Limits on the work that a study takes on by itself, and its replication numbers.

Work is counted in visits and never timed, so that a result does not depend on the machine.
"""

import math

from simmodels.measure.tallies import Tallies
from simmodels.model.flow.size import expected_size
from simmodels.model.model import Model
from simmodels.workload.plan import SERIES

# Each kind of extra run has its own jobs, so that it tells nothing about the luck of the others.
FRESH = SERIES
PILOT = 2 * SERIES
PROBE = 3 * SERIES

_MOST_VISITS = 2e9  # about a minute of one core
_MOST_VISITS_IN_SIMPY = 3e7
_SIDE_VISITS = 1.5e7  # about a second
_SIDE_VISITS_IN_SIMPY = 3e5
_SIDE_RUNS = 3


def visits(model: Model, replications: int) -> float:
    """The work of so many replications."""
    return max(expected_size(model).visits + expected_size(model).stoppages, 100) * replications


def visits_per_time(model: Model, tallies: Tallies) -> float:
    """The work of one unit of time: as expected, or as measured if that is more."""
    size = expected_size(model)
    entered = sum(tallies[f"{phase.name}.entered"].sum() for phase in model.phases)
    measured = entered / (tallies["duration"].sum() or math.inf)
    return max(size.visits / size.length, measured) + size.stoppages / size.length


def most_visits(model: Model) -> float:
    """The limit of a search, or of adding replications for precision."""
    return _MOST_VISITS_IN_SIMPY if model.features else _MOST_VISITS


def side_visits(model: Model) -> float:
    """The limit of an experiment beside the run: about a second, or a few times the run."""
    least = _SIDE_VISITS_IN_SIMPY / _work_of_a_visit(model) if model.features else _SIDE_VISITS
    return max(least, _SIDE_RUNS * visits(model, model.run.replications))


def _work_of_a_visit(model: Model) -> float:
    """As a multiple of a plain visit's. A step that deals in units is about twice the work."""
    steps = [step for phase in model.phases for step in phase.all_steps.values()]
    return sum(2 if any(step.amounts()) else 1 for step in steps) / len(model.phases)
