"""How many machines, and how much waiting room, does this line need?"""

from simmodels.api import optimize, simulate, sweep, theory
from simmodels.errors import ModelError, NoAnswer
from simmodels.model.model import Model
from simmodels.model.settings import load
from simmodels.studies.estimate import Interval
from simmodels.studies.results import RunResult, SearchResult, SweepResult, TheoryResult
from simmodels.version import __version__

__all__ = [
    "Interval",
    "Model",
    "ModelError",
    "NoAnswer",
    "RunResult",
    "SearchResult",
    "SweepResult",
    "TheoryResult",
    "__version__",
    "load",
    "optimize",
    "simulate",
    "sweep",
    "theory",
]
