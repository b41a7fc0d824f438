"""What the first sheet says: the answer, its main figures, the warnings and the assumptions."""

from collections.abc import Iterator, Sequence

from simmodels.goals.costs import main_cost
from simmodels.output import check_tables, fit_tables
from simmodels.output.formats import Result
from simmodels.output.outcome import describe_outcome
from simmodels.output.workbook import leaders, observations
from simmodels.output.workbook.assumptions import line_assumptions, run_assumptions
from simmodels.output.workbook.cells import Page, Row, Table, with_limits
from simmodels.output.workbook.metrics import figures_of, handy, is_share
from simmodels.studies.checking.result import CheckResult
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.estimates.wording import describe_design, plural, with_unit
from simmodels.studies.fitting.fit import FitResult
from simmodels.studies.fitting.results import AnyFit
from simmodels.studies.results import RunResult, SearchResult, SweepResult, TheoryResult
from simmodels.version import __version__

_KEY_FIGURES = {
    "throughput": "output",
    "time_in_system_mean": "lead time, mean",
    "time_in_system_p95": "lead time, 95% within",
    "in_system_mean": "work in progress (jobs)",
    "yield_share": "yield",
    "on_time_share": "on time",
    "loss_share": "arrivals turned away",
    "abandon_share": "arrivals that gave up",
    "served": "jobs served in a run",
    "cost_per_job": "cost for each job",
    "investment": "to buy",
}
_MOST_WARNINGS = 20


def first_page(result: Result, metrics: list[str], tables: Sequence[Table]) -> Page:
    """The first sheet, which ends with a guide to these tables."""
    if isinstance(result, AnyFit):
        page = _of_a_fit(result)
    elif isinstance(result, CheckResult):
        page = _of_a_check(result)
    elif isinstance(result, TheoryResult):
        parts = [_key_figures(result, metrics), *line_assumptions(result.model)]
        page = Page(result.model.name, "Exact steady-state values.", f"{result.method}.", parts)
    elif isinstance(result, RunResult):
        page = _of_a_run(result, metrics)
    else:
        page = _of_designs(result, metrics)
    guide = Table("The other sheets", (), [(table.name, table.purpose) for table in tables])
    about = f"{page.about} Made by simmodels {__version__}."
    return page._replace(about=about, parts=[*page.parts, guide])


def _of_a_run(result: RunResult, metrics: list[str]) -> Page:
    model = result.model
    parts = [_key_figures(result, metrics), _warnings(result), *line_assumptions(model)]
    parts.append(run_assumptions(model, result.replication_count))
    return Page(model.name, "A simulation of the line.", describe_outcome(result), parts)


def _of_designs(result: SweepResult, metrics: list[str]) -> Page:
    is_compared = isinstance(result, CompareResult)
    tried = result.designs_tried if isinstance(result, SearchResult) else 0
    count = plural(tried or len(result.designs), "design")
    parts = [leaders.of_changes(result) if is_compared else leaders.of_designs(result, metrics)]
    featured = result.featured
    if featured:
        shown = "the line as it is" if is_compared else describe_design(featured.settings)
        note = f"These figures, the assumptions and the sheets of the line's parts are for {shown}."
        parts.insert(
            0 if result.winner and not is_compared else 1, _key_figures(featured, [], note)
        )
    parts += [_warnings(result), leaders.question(result)]
    parts += line_assumptions((featured or result).model)
    parts.append(run_assumptions((featured or result).model, result.common_replications))
    answer = result.sentence or f"{count} compared."
    return Page(result.model.name, f"A simulation of {count} of the line.", answer, parts)


def _of_a_check(result: CheckResult) -> Page:
    parts = [observations.check_figures(result), _warnings(result)]
    parts += line_assumptions(result.model)
    parts.append(Table("The simulation", (), [("seed", str(result.model.run.seed))]))
    return Page(result.model.name, check_tables.describe_check(result), result.sentence, parts)


def _of_a_fit(result: AnyFit) -> Page:
    answer = "These are the figures to put in a model."
    if isinstance(result, FitResult):
        answer = f"The best fit is {result.best['dist']}."
        if result.best["dist"] == "empirical":
            answer = "No distribution fits: use the data themselves."
    lines = [(line,) for line in fit_tables.to_paste(result).splitlines()]
    paste = Table("For the model file", (), lines, fit_tables.where_to_paste(result))
    source = Table("The data", (), [("file", file.name) for file in result.files])
    parts = [observations.fit_figures(result), paste, _warnings(result), source]
    return Page(result.name, fit_tables.describe_sample(result), answer, parts)


def _key_figures(result: RunResult | TheoryResult, metrics: list[str], note: str = "") -> Table:
    rows = list(_key_rows(result, metrics))
    has_limits = any(own[1] != own[2] for own in figures_of(result).values())
    header = ("figure", "value", "low", "high")
    width = len(header) if has_limits else 2
    return Table("Key figures", header[:width], [row[:width] for row in rows], note)


def _key_rows(result: RunResult | TheoryResult, metrics: list[str]) -> Iterator[Row]:
    model = result.model
    figures = figures_of(result)
    words = _KEY_FIGURES | {main_cost(model): "cost"} | {name: name for name in model.measures}
    for name in words:
        figure = figures.get(name)
        if figure and (figure.mean or name in ("throughput", "on_time_share", *model.measures)):
            unit = handy(model, name, figure.mean or 0)
            cells = with_limits(figure.scaled(unit.factor), is_share(model, name))
            yield with_unit(words[name], unit.name), *cells


def _warnings(result: RunResult | SweepResult | CheckResult | AnyFit) -> Table:
    rows = [(warning.message,) for warning in result.warnings[:_MOST_WARNINGS]]
    if more := len(result.warnings) - len(rows):
        rows.append((f"The sheet about has {more:,} more.",))
    return Table("Warnings", (), rows or [("None.",)])
