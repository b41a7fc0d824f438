"""How many machines, and how much waiting room, does this line need?"""

from simmodels.api import simulate, sweep
from simmodels.errors import ModelError, NoAnswer
from simmodels.model.model import Model
from simmodels.model.settings import load
from simmodels.studies.estimate import Interval
from simmodels.studies.results import RunResult, SweepResult
from simmodels.version import __version__

__all__ = [
    "Interval",
    "Model",
    "ModelError",
    "NoAnswer",
    "RunResult",
    "SweepResult",
    "__version__",
    "load",
    "simulate",
    "sweep",
]
