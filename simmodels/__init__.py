"""How many machines, and how much waiting room, does this line need?

The public names are listed below, and `api.py` has the functions. A file becomes a `Model` in
`loading/`. A study in `studies/` asks `runs/` for replications of it. An engine (`engine/` or
`compiled/`) says what happened, `measure/` counts it, and `estimates/` gives the intervals. Then
`output/` shows the result.

Each folder's `__init__.py` says where to start reading, and docs/background/architecture.md has the
whole picture.
"""

from simmodels.startup import collector_paused

with collector_paused(counts_as_old=True):
    from simmodels.api import (
        charts,
        check,
        compare,
        events,
        fit,
        model_from_log,
        optimize,
        save,
        simulate,
        staff,
        sweep,
        theory,
    )
    from simmodels.calibration.checking.result import CheckResult
    from simmodels.calibration.drafting.draft import Draft
    from simmodels.calibration.fitting.fit import FitResult
    from simmodels.engine.users.line import Line
    from simmodels.errors import Deadlock, ModelError, NoAnswer, NotWritten
    from simmodels.loading.settings import load
    from simmodels.model.model import Model
    from simmodels.statistics.estimate import Interval
    from simmodels.studies.comparing.result import CompareResult
    from simmodels.studies.decisions.optimize import SearchResult
    from simmodels.studies.decisions.sweep import SweepResult
    from simmodels.studies.results import RunResult
    from simmodels.studies.staffing.result import StaffResult
    from simmodels.studies.theory import TheoryResult
    from simmodels.version import __version__

__all__ = [
    "CheckResult",
    "CompareResult",
    "Deadlock",
    "Draft",
    "FitResult",
    "Interval",
    "Line",
    "Model",
    "ModelError",
    "NoAnswer",
    "NotWritten",
    "RunResult",
    "SearchResult",
    "StaffResult",
    "SweepResult",
    "TheoryResult",
    "__version__",
    "charts",
    "check",
    "compare",
    "events",
    "fit",
    "load",
    "model_from_log",
    "optimize",
    "save",
    "simulate",
    "staff",
    "sweep",
    "theory",
]
