"""The Python interface. A model may be a Model, the path of a YAML file, or a dict.

Every study takes `engine` (auto, simpy or compiled), `workers` (a count; by default all cores when
the work repays it), `cluster` (a Dask scheduler's address) and `progress` (a function of the work
done and the work known of). None of them changes a result. `processes` are the user's own SimPy
processes: generator functions that are given the running `Line`. `metrics` names those to count
from the start, such as the detail `main.wait_sd`; a result may repeat its run when others are read.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from simpy.events import ProcessGenerator

from simmodels import limits
from simmodels.calibration.checking.check import check as run_check
from simmodels.calibration.checking.observed import observe
from simmodels.calibration.checking.result import CheckResult
from simmodels.calibration.drafting.draft import Draft, draft_model
from simmodels.calibration.fitting.results import AnyFit
from simmodels.calibration.fitting.samples import fit_sample
from simmodels.data.logs.reading import read_event_log
from simmodels.engine.users.line import Line
from simmodels.errors import ModelError, NotWritten, quote
from simmodels.estimates.frequencies import Histograms, read_histograms
from simmodels.estimates.periods import read_every
from simmodels.loading.building import ModelSource, with_processes
from simmodels.loading.settings import load
from simmodels.measure.metrics.choosing import MetricSet
from simmodels.output.design.steps import step_records
from simmodels.output.files import DATA_SUFFIXES, REPORT_SUFFIXES, check_target, save_page
from simmodels.output.pages import AnyResult, page_of
from simmodels.output.visit_log import open_visit_log
from simmodels.runs.cluster import on_cluster
from simmodels.runs.replicate import Recording
from simmodels.runs.runs import Runs
from simmodels.runs.scheduler import Progress
from simmodels.studies.comparing.compare import compare as run_comparison
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.optimize import SearchResult
from simmodels.studies.decisions.optimize import optimize as run_search
from simmodels.studies.decisions.question import Question, Vary
from simmodels.studies.decisions.sweep import SweepResult
from simmodels.studies.decisions.sweep import sweep as run_sweep
from simmodels.studies.frames import frame
from simmodels.studies.results import RunResult
from simmodels.studies.simulate import simulate as run_design
from simmodels.studies.theory import TheoryResult, solve_exactly

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FilePath = str | PathLike[str]
Names = Iterable[str] | str
Processes = Iterable[Callable[[Line], ProcessGenerator]]


class Work(TypedDict, total=False):
    """The options that say how and where a study is carried out."""

    engine: str
    workers: int | None
    cluster: str | None
    progress: Progress | None


@contextmanager
def _runs(**work: Unpack[Work]) -> Iterator[Runs]:
    if unknown := sorted(work.keys() - Work.__optional_keys__):
        raise TypeError(
            f"there is no option {unknown[0]!r}; settings belong to the model, "
            "as in load(model, {'run.seed': 2})"
        )
    with on_cluster(cluster) if (cluster := work.get("cluster")) else nullcontext():
        yield Runs(work.get("engine", "auto"), work.get("workers"), work.get("progress"))


def _path(given: Any, taker: str, example: str) -> Path:
    if not isinstance(given, str | PathLike):
        raise ModelError(
            f"{taker} takes the name of a file, such as '{example}', not {quote(given)}"
        )
    return Path(given).expanduser()


def simulate(
    model: ModelSource,
    *,
    log: FilePath | None = None,
    every: str | float | None = None,
    histograms: Histograms = (),
    metrics: Names = (),
    processes: Processes = (),
    **work: Unpack[Work],
) -> RunResult:
    """Simulates one design.

    `log` names a CSV file to get a row for every visit. `every`, such as "1 h", fills `.periods`.
    `histograms`, such as "main.wait=0..60:5", fills `.histograms`.
    If the log cannot be finished, the run still is: NotWritten is raised, and holds the `result`.
    """
    model = load(with_processes(model, processes))
    asked = Recording(
        every=None if every is None else read_every(model, every),
        metrics=MetricSet.read(model, metrics),
        histograms=read_histograms(model, histograms),
    )
    with _runs(**work) as runs:
        if not log:
            return run_design(model, asked, runs)
        result = None
        try:
            with open_visit_log(_path(log, "log", "visits.csv"), model) as visits:
                result = run_design(model, asked, runs, [visits])
        except NotWritten as failure:
            failure.result = result
            raise
        return result


def events(model: ModelSource, count: int = 100, *, processes: Processes = ()) -> "pd.DataFrame":
    """The first steps of the first replication, with the running totals of a hand simulation."""
    if not isinstance(count, int) or not 1 <= count <= limits.STEPS:
        raise ModelError(f"the count of steps must be a whole number from 1 to {limits.STEPS:,}")
    model = load(with_processes(model, processes))
    if model.run.warmup == "auto":  # only a study can find it
        model = simulate(model).model
    return frame(step_records(model, Runs().first_steps(model, count)))


def sweep(
    model: ModelSource,
    vary: Vary,
    *,
    require: Iterable[str] | str = (),
    minimize: str | None = None,
    maximize: str | None = None,
    metrics: Names = (),
    processes: Processes = (),
    **work: Unpack[Work],
) -> SweepResult:
    """Simulates every combination of values, as in `{"auxiliary.channels": range(1, 7)}`."""
    model = load(with_processes(model, processes))
    question = Question.read(model, vary, require, minimize, maximize, metrics=metrics)
    with _runs(**work) as runs:
        return run_sweep(question, runs)


def optimize(
    model: ModelSource,
    vary: Vary,
    *,
    require: Iterable[str] | str = (),
    minimize: str | None = None,
    maximize: str | None = None,
    tolerance: str | float = "1%",
    max_jobs: int | None = None,
    search: str = "auto",
    metrics: Names = (),
    processes: Processes = (),
    **work: Unpack[Work],
) -> SearchResult:
    """Finds the best design. Its `best` is None if no design meets the requirements.

    `search` is "exhaustive", "local", or "auto" for a local one where the designs are too many.
    """
    model = load(with_processes(model, processes))
    question = Question.read(model, vary, require, minimize, maximize, search, metrics)
    question.options += [("search", search)] if search != "auto" else []
    with _runs(**work) as runs:
        return run_search(question, str(tolerance), max_jobs, runs)


def compare(
    model: ModelSource,
    *,
    require: Iterable[str] | str = (),
    metrics: Names = (),
    processes: Processes = (),
    **work: Unpack[Work],
) -> CompareResult:
    """Sets each of the model's `scenarios` against the line as it is, on the same jobs.

    With no scenarios it tries one thing at a time, and ranks the gains.
    """
    model = load(with_processes(model, processes))
    asked = MetricSet.read(model, metrics)
    with _runs(**work) as runs:
        return run_comparison(model, require, asked, runs)


def check(
    model: ModelSource,
    log: "FilePath | pd.DataFrame",
    *,
    processes: Processes = (),
    engine: str = "auto",
    progress: Progress | None = None,
    **columns: Any,
) -> CheckResult:
    """Sets an event log, a file or a frame, beside what the model gives for a period that long.

    The columns are named as on the command line: job, phase, arrived, start, end and so on.
    """
    model = load(with_processes(model, processes), must_end=False)
    observed = observe(model, read_event_log(log, **columns))
    return run_check(model, observed, Runs(engine, 1, progress))


def theory(model: ModelSource) -> TheoryResult:
    """Gives exact steady-state values, or raises NoAnswer with the reason why there are none."""
    return solve_exactly(load(model, must_end=False))


def fit(
    data: FilePath | Iterable[float],
    column: str | int | None = None,
    *,
    time_unit: str | None = None,
    **options: Any,
) -> AnyFit:
    """Fits distributions to a list of numbers, or to times in a file or a frame.

    The options are those of a data file in a model: unit, start, end, gaps, date, format, where,
    within, sheet and encoding. `by` fits each group of rows. `rate` names a column of arrivals,
    and gives their rate for each step of `every` in a `period`.
    """
    return fit_sample(data, {"column": column, **options}, time_unit)


def model_from_log(log: Any, **columns: Any) -> Draft:
    """Drafts a model from an event log: the path of a file, or a pandas frame.

    The options are those of `new --from`: job, phase, start, end, arrived, type, channel, time,
    event, job_names, where, date, stamp_format, sheet, unit and encoding.
    """
    return draft_model(read_event_log(log, **columns))


def save(result: AnyResult, path: FilePath) -> None:
    """Writes a report (.html) or the figures (.csv, .json, .xlsx), whole or not at all."""
    if not isinstance(result, AnyResult):
        raise TypeError("save takes the result first, then the path")
    page = page_of(result)
    target = _path(path, "save", "results.json")
    check_target(target, DATA_SUFFIXES + REPORT_SUFFIXES, page.files())
    save_page(page, target)


def charts(result: AnyResult) -> dict[str, "Figure"]:
    """The report's charts as Matplotlib figures, by name."""
    from simmodels.output.charts.style import FULL, chart_style

    page = page_of(result)
    listed = [*page.charts(), *(page.design.charts() if page.design else ())]
    with chart_style():
        return {chart.name: figure for chart in listed if (figure := chart.draw(FULL))}
