"""The Python interface: one function for each command. Start reading here.

Each function loads the model, makes the `Runs` that will simulate it, and hands both to a study.
A model may be a `Model`, the path of a YAML file, or a dict. The options that all simulations
take, such as `workers` and `processes`, are listed in docs/reference/python.md.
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
from simmodels.goals.requirements import read_requirements
from simmodels.loading.building import ModelSource, with_processes
from simmodels.loading.scenarios import scenario_models
from simmodels.loading.settings import load
from simmodels.measure.metrics.choosing import MetricSet
from simmodels.model.model import Model
from simmodels.output.design.steps import step_records
from simmodels.output.files import (
    DATA_SUFFIXES,
    PICTURE_SUFFIXES,
    REPORT_SUFFIXES,
    check_target,
    save_page,
)
from simmodels.output.pages import AnyResult, page_of
from simmodels.output.visit_log import open_visit_log
from simmodels.runs.cluster import on_cluster
from simmodels.runs.replicate import Recording
from simmodels.runs.runs import Runs
from simmodels.runs.scheduler import Progress
from simmodels.studies import uncertain as guesses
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
from simmodels.studies.staffing.question import StaffQuestion
from simmodels.studies.staffing.result import StaffResult
from simmodels.studies.staffing.staff import run_staffing
from simmodels.studies.theory import TheoryResult, solve_exactly
from simmodels.studies.uncertain import Uncertain

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FilePath = str | PathLike[str]
Names = Iterable[str] | str
Processes = Iterable[Callable[[Line], ProcessGenerator]]


class Work(TypedDict, total=False):
    """The options that say how and where a study is carried out. None changes a result.

    Attributes:
        engine: "simpy", "compiled", or "auto" for the quicker one.
        workers: How many processes to use. By default all cores, when the work repays it.
        cluster: The address of a Dask scheduler to send the work to.
        progress: A function that is told the work done and the work known of.
    """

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
    uncertain: Uncertain | None = None,
    metrics: Names = (),
    processes: Processes = (),
    **work: Unpack[Work],
) -> RunResult:
    """Simulates one design, and returns its metrics with confidence intervals.

    Args:
        model: A `Model`, the path of a YAML file, or a dict of the same shape.
        log: A CSV file to write, with a row for every visit.
        every: A length of time such as "1 h". It fills the result's `periods`.
        histograms: Texts such as "main.wait=0..60:5", or a dict such as {"main.wait": "0..60:5"}.
            They fill the result's `histograms`.
        uncertain: How far some settings may be off, as in `{"*.service": 0.15}`. Each is tried at
            both ends, which fills the result's `uncertain`.

    Raises:
        ModelError: The model has mistakes. The message lists them all.
        Deadlock: Jobs came to wait only for each other.
        NotWritten: The log could not be finished. The run was, and is the error's `result`.

    Example:
        A job comes every 10 minutes and takes 6, so the desk is busy 60% of the time.

        >>> desk = {"name": "desk", "service": 6}
        >>> line = {"arrivals": {"interval": 10, "first": 0}, "phases": [desk]}
        >>> result = simulate(line | {"run": {"duration": 100}})
        >>> result["desk.busy_share"].mean
        0.6
    """
    model = load(with_processes(model, processes))
    asked = Recording(
        every=None if every is None else read_every(model, every),
        metrics=MetricSet.read(model, metrics),
        histograms=read_histograms(model, histograms),
    )
    ends = guesses.read_ends(model, uncertain)
    with _runs(**work) as runs:
        result = _logged(model, asked, runs, log) if log else run_design(model, asked, runs)
        return guesses.of_a_run(result, ends, asked.metrics, runs) if ends else result


def _logged(model: Model, asked: Recording, runs: Runs, log: FilePath) -> RunResult:
    result = None
    try:
        with open_visit_log(_path(log, "log", "visits.csv"), model) as visits:
            result = run_design(model, asked, runs, [visits])
    except NotWritten as failure:
        failure.result = result
        raise
    return result


def events(model: ModelSource, count: int = 100, *, processes: Processes = ()) -> "pd.DataFrame":
    """Lists the first steps of the first replication, as `--events` does.

    Args:
        count: The most steps to list.

    Returns:
        A frame with a row for each step: its time, its event, the state that it leaves, and the
        running totals of a hand simulation.

    Example:
        >>> line = {"arrivals": {"times": [3]}, "phases": [{"name": "desk", "service": 2}]}
        >>> events(line, 2)[["clock", "event"]].values.tolist()
        [[3.0, 'arrival'], [5.0, 'finish desk']]
    """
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
    """Simulates every combination of some settings' values, all on the same jobs.

    Args:
        vary: For the path of each setting, its values: a list, a range, or text such as "1..6".
        require: What the best design must meet, such as "loss_share <= 5%". There may be several.
        minimize: The metric or setting of which less is better. By default it is the cost.
        maximize: Or the one of which more is better.

    Example:
        >>> study = sweep("configs/two_phase.yaml", {"auxiliary.channels": range(1, 5)})
        >>> study.compare("throughput").columns.tolist()
        ['auxiliary.channels', 'throughput']
        >>> study.best
        {'auxiliary.channels': 3}
    """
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
    uncertain: Uncertain | None = None,
    metrics: Names = (),
    processes: Processes = (),
    **work: Unpack[Work],
) -> SearchResult:
    """Finds the best design, and simulates until that is shown with the model's confidence.

    `vary`, `require`, `minimize` and `maximize` are as for `sweep`.

    Args:
        tolerance: How near the best will do: a share such as "1%", or an amount.
        max_jobs: The most jobs to simulate. If that ends the search, it makes no promise.
        search: "exhaustive", "local", or "auto" for a local one where the designs are too many.
        uncertain: As for `simulate`. The sentence then says whether the best design stays so.

    Returns:
        A result whose `best` is None if no design meets the requirements.

    Example:
        >>> found = optimize("configs/two_phase.yaml", {"auxiliary.channels": "1..6"})
        >>> found.best
        {'auxiliary.channels': 3}
        >>> found.sentence
        'Go from 2 to 3 auxiliary channels: it saves ... per hour...'
    """
    model = load(with_processes(model, processes))
    question = Question.read(model, vary, require, minimize, maximize, search, metrics)
    if search != "auto":
        question.options.append(("search", search))
    ends = guesses.read_ends(model, uncertain)
    with _runs(**work) as runs:
        result = run_search(question, str(tolerance), max_jobs, runs)
        if ends:
            return guesses.of_a_search(result, question, ends, str(tolerance), max_jobs, runs)
        return result


def compare(
    model: ModelSource,
    *,
    require: Iterable[str] | str = (),
    uncertain: Uncertain | None = None,
    metrics: Names = (),
    processes: Processes = (),
    **work: Unpack[Work],
) -> CompareResult:
    """Sets each of the model's `scenarios` against the line as it is, on the same jobs.

    With no scenarios it tries one thing at a time, and ranks the gains.

    Args:
        require: What a design should meet, such as "loss_share <= 5%". It sets each `status`.
        uncertain: As for `simulate`. The sentence then says whether the advice stands.

    Example:
        >>> plans = {"scenarios": {"third unit": {"auxiliary.channels": 3}}}
        >>> result = compare(load("configs/two_phase.yaml", plans))
        >>> result.names
        ['as it is', 'third unit']
        >>> result["third unit"].difference["lost"].high < 0  # it surely loses fewer jobs
        True
    """
    model = load(with_processes(model, processes))
    asked = MetricSet.read(model, metrics, scenario_models(model))
    requirements = read_requirements(model, require)
    ends = guesses.read_ends(model, uncertain)
    with _runs(**work) as runs:
        result = run_comparison(model, requirements, asked, runs)
        return guesses.of_a_comparison(result, ends, asked, runs) if ends else result


def staff(
    model: ModelSource,
    name: str,
    *,
    require: Iterable[str] | str,
    every: str | float = "1 h",
    shifts: Iterable[str] | str = (),
    processes: Processes = (),
    **work: Unpack[Work],
) -> StaffResult:
    """Finds the fewest hours of a phase or a resource that meet the requirements in every period.

    Args:
        name: That of the phase or the resource.
        require: What each period must meet, such as "agents.on_time_share >= 80%".
        every: The length of a period.
        shifts: The shifts that people can work, such as ["8:00-16:00", "12:00-20:00"].

    Raises:
        NoAnswer: No plan can meet the requirements. The message says which period, and why.

    Example:
        Two jobs come at 8:00 and one at 10:00, and none may wait.

        >>> line = {"time_unit": "h", "arrivals": {"times": [8, 8, 10]}}
        >>> line["phases"] = [{"name": "desk", "service": 1}]
        >>> found = staff(line, "desk", require="desk.wait_mean <= 0")
        >>> [(each["label"], each["channels"]) for each in found.plan if each["channels"]]
        [('8:00', 2), ('10:00', 1)]
    """
    model = load(with_processes(model, processes))
    question = StaffQuestion.read(model, name, require, every, shifts)
    with _runs(**work) as runs:
        return run_staffing(question, runs)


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

    Args:
        log: The path of the log, or a pandas frame.
        **columns: Its columns and how to read them, as for `model_from_log`.

    Example:
        >>> line = load("configs/two_phase.yaml", {"run.replications": 1, "run.duration": "50 h"})
        >>> _ = simulate(line, log="visits.csv")
        >>> check(load(line, {"main.speed": "200%"}), "visits.csv").agrees
        False
    """
    model = load(with_processes(model, processes), must_end=False)
    observed = observe(model, read_event_log(log, **columns))
    return run_check(model, observed, Runs(engine, None, progress))


def theory(model: ModelSource) -> TheoryResult:
    """Gives exact steady-state values, under the names of the metrics. Nothing is simulated.

    Raises:
        NoAnswer: No exact method fits the model. The message says what is in the way.

    Example:
        In M/M/1 at a load of 0.8, the mean wait is 0.8 / (1 - 0.8) service times.

        >>> round(theory("configs/mm1.yaml")["server.wait_mean"], 9)
        4.0
    """
    return solve_exactly(load(model, must_end=False))


def fit(
    data: FilePath | Iterable[float],
    column: str | int | None = None,
    *,
    time_unit: str | None = None,
    **options: Any,
) -> AnyFit:
    """Fits distributions to observed times.

    Args:
        data: A list of numbers, the path of a file, or a pandas frame.
        column: The heading or number of a column that holds lengths of time.
        time_unit: The unit of the result.
        **options: Those of a data file in a model: unit, start, end, gaps, date, format, where,
            within, sheet and encoding. `by` names a column to group the rows by. `rate` names a
            column of arrivals, and gives their rate for each step of `every` in a `period`.
            `uptime=True` takes the rows as stops, and gives a `breakdowns`.

    Returns:
        A `FitResult`. With `by`, the result holds one for each group: `result["weld"]`.

    Example:
        >>> fit([5, 5, 5]).best
        {'dist': 'constant', 'mean': 5.0}
        >>> fit("configs/timings.csv", start="started", end="finished").best
        {'dist': ...}
    """
    return fit_sample(data, {"column": column, **options}, time_unit)


def model_from_log(
    log: Any, *, open: str | None = None, progress: Progress | None = None, **columns: Any
) -> Draft:
    """Drafts a model from an event log, and tries it against that log.

    Args:
        log: The path of the log, or a pandas frame.
        open: The hours of work, such as "Mon-Fri 9:00-17:00", if the log cannot show them.
        **columns: The options of `new --from`. These name columns: job, phase, start, end,
            duration, arrived, type, channel, time, event and date. These say how to read them:
            job_names, where, stamp_format, sheet, unit and encoding.

    Example:
        >>> draft = model_from_log("configs/timings.csv", start="started", end="finished")
        >>> len(draft.model.phases)
        1
    """
    return draft_model(read_event_log(log, **columns), open, Runs(progress=progress))


def save(result: AnyResult, path: FilePath) -> None:
    """Writes a result to a file, whole or not at all.

    Args:
        result: What any of the other functions returned.
        path: Its ending chooses the form: a report (.html), a workbook (.xlsx), .csv, .json, or
            the main chart (.png or .svg).

    Example:
        >>> save(theory("configs/mm1.yaml"), "exact.csv")
    """
    if not isinstance(result, AnyResult):
        raise TypeError("save takes the result first, then the path")
    page = page_of(result)
    target = _path(path, "save", "results.json")
    check_target(target, DATA_SUFFIXES + REPORT_SUFFIXES + PICTURE_SUFFIXES, page.files())
    save_page(page, target)


def charts(result: AnyResult) -> dict[str, "Figure"]:
    """Returns the charts of a result's report as Matplotlib figures, by name.

    Example:
        >>> figures = charts(simulate("configs/two_phase.yaml"))
        >>> figures["timeline"].savefig("timeline.png")
    """
    from simmodels.output.charts.style import FULL, chart_style

    page = page_of(result)
    listed = [*page.charts(), *(page.design.charts() if page.design else ())]
    listed += [page.guesses.chart] if page.guesses else []
    with chart_style():
        return {chart.name: figure for chart in listed if (figure := chart.draw(FULL))}
