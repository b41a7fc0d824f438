"""Limits on the work that a study takes on by itself, and its replication numbers."""

from simmodels.model.model import Model
from simmodels.model.size import expected_size
from simmodels.simulation.plan import SERIES

# Each kind of extra run has its own jobs, so that it tells nothing about the luck of the others.
FRESH, PILOT, PROBE = SERIES, 2 * SERIES, 3 * SERIES

_MOST_VISITS = 2e9  # about a minute of one core
_MOST_VISITS_IN_SIMPY = 3e7


def visits(model: Model, replications: int) -> float:
    return max(expected_size(model).visits + expected_size(model).stoppages, 100) * replications


def most_visits(model: Model) -> float:
    return _MOST_VISITS_IN_SIMPY if model.features else _MOST_VISITS
