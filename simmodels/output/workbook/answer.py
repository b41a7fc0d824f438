"""What the first sheet says: the answer, its main figures, the warnings and the assumptions."""

from collections.abc import Sequence

from simmodels.calibration.checking.result import CheckResult
from simmodels.calibration.fitting.results import AnyFit
from simmodels.measure.states import BUSY
from simmodels.output.answer.overview import KeyFigure, Overview, key_figures, overview
from simmodels.output.formats import Result, is_local
from simmodels.output.tables import check_tables, fit_tables
from simmodels.output.workbook import leaders, observations
from simmodels.output.workbook.assumptions import line_assumptions, run_assumptions
from simmodels.output.workbook.cells import Number, Page, Row, Table, with_limits
from simmodels.output.workbook.metrics import as_a_run
from simmodels.statistics.estimate import Interval
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.optimize import SearchResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.diagnosis.bottleneck import Bottleneck
from simmodels.studies.results import RunResult
from simmodels.studies.theory import TheoryResult
from simmodels.version import __version__
from simmodels.wording.figures import describe_design, fitting_unit, plural, with_unit

_MOST_WARNINGS = 20
_MOST_STATIONS = 40
_MOST_METRICS = 30


def first_page(result: Result, metrics: list[str], tables: Sequence[Table]) -> Page:
    """The first sheet, which ends with a guide to these tables."""
    if isinstance(result, AnyFit):
        page = _of_a_fit(result)
    elif isinstance(result, CheckResult):
        page = _of_a_check(result)
    elif isinstance(result, TheoryResult):
        page = _of_theory(result, metrics)
    elif isinstance(result, RunResult):
        page = _of_a_run(result, metrics)
    else:
        page = _of_designs(result, metrics)
    guide = Table("The other sheets", (), [(table.name, table.purpose) for table in tables])
    about = f"{page.about} Made by simmodels {__version__}."
    return page._replace(about=about, parts=[*page.parts, guide])


def _of_a_run(result: RunResult, metrics: list[str]) -> Page:
    model = result.model
    seen = _overview(result)
    parts = [_key_figures(result, seen.key_figures, metrics), _warnings(result), _stations(seen)]
    parts += [*line_assumptions(model), run_assumptions(model, result.replication_count)]
    return Page(model.name, "A simulation of the line.", " ".join(seen.sentences), parts)


def _overview(result: RunResult, found: Bottleneck | None = None) -> Overview:
    """A user's processes may keep notes of their own, which a search for the bottleneck spoils."""
    unsought = Bottleneck((), "throughput", Interval(None), 0)
    return overview(result, found or (unsought if result.model.processes else None))


def _of_theory(result: TheoryResult, metrics: list[str]) -> Page:
    run = as_a_run(result)
    figures = key_figures(run)
    parts = [_key_figures(run, figures, metrics), *line_assumptions(result.model)]
    told = "; ".join(f"{own.words} {own.value}" for own in figures)
    about = f"Exact steady-state values. The method: {result.method}."
    return Page(result.model.name, about, told and f"In the long run: {told}.", parts)


def _of_designs(result: StudyResult, metrics: list[str]) -> Page:
    tried = result.designs_tried if isinstance(result, SearchResult) else 0
    count = plural(tried or len(result.designs), "design")
    if isinstance(result, CompareResult):
        parts = [leaders.of_changes(result), _warnings(result)]
    else:
        parts = [leaders.of_designs(result, metrics), _warnings(result)]
    featured = result.featured
    if featured:
        seen = _overview(featured, result.bottleneck if isinstance(result, CompareResult) else None)
        figures = _key_figures(featured, seen.key_figures, [])
        name = _name_of_featured(result, featured)
        note = "The assumptions, and the sheets of phases and costs, are of this design too."
        figures = figures._replace(name=name, purpose=" ".join([*seen.sentences, note]))
        parts += [figures, _stations(seen)]
    model = (featured or result).model
    parts += [leaders.question(result), *line_assumptions(model)]
    parts.append(run_assumptions(model, result.common_replications))
    answer = result.sentence or f"{count} compared."
    return Page(result.model.name, f"A simulation of {count} of the line.", answer, parts)


def _name_of_featured(result: StudyResult, featured: RunResult) -> str:
    if isinstance(result, CompareResult):
        return "The line as it is"
    if is_local(result):
        return f"The line with the {'best' if result.winner else 'nearest'} design"
    return f"The line with {describe_design(featured.settings)}"


def _of_a_check(result: CheckResult) -> Page:
    parts = [observations.check_figures(result), _warnings(result)]
    parts += line_assumptions(result.model)
    parts.append(Table("The simulation", (), [("seed", str(result.model.run.seed))]))
    return Page(result.model.name, check_tables.describe_check(result), result.sentence, parts)


def _of_a_fit(result: AnyFit) -> Page:
    answer = fit_tables.describe_best(result) or "What to put in a model file stands below."
    lines = [(line,) for line in fit_tables.to_paste(result).splitlines()]
    paste = Table("For the model file", (), lines, fit_tables.where_to_paste(result))
    source = Table("The data", (), [("file", file.name) for file in result.files])
    parts = [observations.fit_figures(result), paste, _warnings(result), source]
    return Page(result.name, fit_tables.describe_sample(result), answer, parts)


def _key_figures(result: RunResult, found: list[KeyFigure], asked: list[str]) -> Table:
    """Those of the report, then the model's measures, and the metrics asked for if they are few."""
    model = result.model
    figures = [(own.words, own.interval, own.unit, own.aside) for own in found]
    for name in dict.fromkeys([*model.measures, *(asked if len(asked) <= _MOST_METRICS else ())]):
        if name in result.metrics and name not in (own.metric for own in found):
            unit = fitting_unit(model, name, [result.metrics[name]])
            words = with_unit(name, unit.name) if unit.name.startswith("/") else name
            figures.append((words, result.metrics[name].scaled(unit.factor), unit.name, ""))
    has_limits = any(interval.low != interval.high for _, interval, _, _ in figures)
    width = len(Interval._fields) if has_limits else 1
    rows: list[Row] = []
    for words, interval, unit_name, aside in figures:
        as_percent = unit_name == "%"
        cells = with_limits(interval.scaled(0.01) if as_percent else interval, as_percent)
        is_told = unit_name.startswith("/")  # as in "output per hour"
        rows.append([words if is_told else with_unit(words, unit_name), *cells[:width], aside])
    return Table("Key figures", ["figure", *("value", "low", "high")[:width], ""], rows)


def _stations(seen: Overview) -> Table:
    """A row for each phase, resource and stock, unless they are so many that they hide the rest."""
    stations = [*seen.phases, *seen.pools]
    mark = " (bottleneck)" if len(seen.bottlenecks) == 1 else " (may be the bottleneck)"
    rows: list[Row] = []
    for station in stations if len(stations) <= _MOST_STATIONS else ():
        name = station.name + (mark if station.name in seen.bottlenecks else "")
        working = dict(station.shares).get(BUSY, 0) if station.shares else None
        notes = [*station.notes, *([f"mean wait {station.wait}"] if station.wait else [])]
        rows.append((name, Number(working, 0, "%"), "; ".join(notes)))
    note = "Shares leave out the time off." if seen.has_shifts else ""
    return Table("Where the time goes", ("station", "working (%)", "what else"), rows, note)


def _warnings(result: RunResult | StudyResult | CheckResult | AnyFit) -> Table:
    rows = [(warning.message,) for warning in result.warnings[:_MOST_WARNINGS]]
    if more := len(result.warnings) - len(rows):
        rows.append((f"The sheet about has {more:,} more.",))
    return Table("Warnings", (), rows or [("None.",)])
