"""The page of each kind of result. A new kind of study gets a subclass of `Page` here.

Start with `run.py`. `page_of` below picks the page for a result, so no renderer need ask its kind.
"""

from collections.abc import Callable, Sequence
from typing import Any

from simmodels.calibration.checking.result import CheckResult
from simmodels.calibration.fitting.fit import FitResult
from simmodels.calibration.fitting.results import AnyFit, GroupedFit, RateFit, StopsFit
from simmodels.output.page import Page
from simmodels.output.pages.check import CheckPage
from simmodels.output.pages.compare import ComparePage
from simmodels.output.pages.fit import FitPage
from simmodels.output.pages.run import RunPage, TheoryPage
from simmodels.output.pages.staff import StaffPage
from simmodels.output.pages.study import SearchPage, SweepPage
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.optimize import SearchResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.decisions.sweep import SweepResult
from simmodels.studies.results import RunResult
from simmodels.studies.staffing.result import StaffResult
from simmodels.studies.theory import TheoryResult

AnyResult = RunResult | StaffResult | StudyResult | TheoryResult | AnyFit | CheckResult

_PAGES: dict[type, Callable[[Any, Sequence[str]], Page[Any]]] = {
    RunResult: RunPage,
    TheoryResult: TheoryPage,
    SweepResult: SweepPage,
    SearchResult: SearchPage,
    CompareResult: ComparePage,
    StaffResult: StaffPage,
    CheckResult: CheckPage,
    FitResult: FitPage,
    RateFit: FitPage,
    GroupedFit: FitPage,
    StopsFit: FitPage,
}


def page_of(result: AnyResult, metrics: Sequence[str] = ()) -> Page[Any]:
    """The page that shows these metrics of a result, or its usual ones."""
    return _PAGES[type(result)](result, metrics)
