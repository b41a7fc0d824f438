"""One offline page that a manager or an examiner can read and print."""

import re
import textwrap
from contextlib import suppress
from typing import Any

from markupsafe import Markup

from simmodels.calibration.checking.result import CheckResult
from simmodels.calibration.fitting.results import AnyFit
from simmodels.cautions import Caution
from simmodels.diagram.replay.page import render_replay
from simmodels.errors import NoAnswer
from simmodels.output import repeating
from simmodels.output.answer.overview import overview
from simmodels.output.charts import chart_data, chart_svgs
from simmodels.output.charts.chart_data import MOST_QUEUES
from simmodels.output.formats import Result, is_local
from simmodels.output.tables import check_tables, fit_tables, gain_tables
from simmodels.output.tables.design_tables import design_sheet, difference_sheet
from simmodels.output.tables.finalists import note_on_jobs
from simmodels.output.tables.frequency_tables import frequency_sheets
from simmodels.output.tables.logic import logic_sheet
from simmodels.output.tables.page_tables import page_tables
from simmodels.output.tables.period_table import period_sheet
from simmodels.output.tables.run_tables import run_sheets, theory_sheet
from simmodels.output.tables.sheets import describe_run
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.optimize import SearchResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.diagnosis.bottleneck import Bottleneck
from simmodels.studies.results import RunResult
from simmodels.studies.theory import TheoryResult, solve_exactly
from simmodels.templates import fill_in
from simmodels.version import __version__
from simmodels.wording.figures import describe_design, plural
from simmodels.wording.glossary import plain_words

_MOST_DESIGNS_LISTED = 25
_MOST_MODEL_CHARACTERS = 200_000
_OPTIONAL_PARTS = (
    "design",
    "designs",
    "changes",
    "fit",
    "check",
    "theory",
    "repeat",
    "promise",
    "aim",
)
_WARNINGS_ON_TOP = 2
_LONGEST_OPENING = 200  # of a warning, in characters
_CHECKED = ("throughput", "loss_share", "abandon_share", "time_in_system_mean", "cost_rate")
_CHECKED_BY_PHASE = ("wait_mean", "queue_mean", "busy_share", "blocked_share")


def render_report(result: Result) -> str:
    """The whole report of a result as HTML, with its charts inside it."""
    # Matplotlib escapes the text that it puts in an SVG.
    charts = {name: Markup(svg) for name, svg in chart_svgs(result).items()}
    page: dict[str, Any] = dict.fromkeys(_OPTIONAL_PARTS)
    page |= {"charts": charts, "replay": None, "version": __version__}
    page |= _warnings(getattr(result, "warnings", []))
    if isinstance(result, AnyFit):
        page |= _fit(result)
    elif isinstance(result, CheckResult):
        page |= {"title": result.model.name, "about": check_tables.describe_check(result)}
        page |= {"answer": result.sentence, "check": check_tables.check_sheet(result)}
    else:
        page |= {"title": result.model.name, "repeat": _repeat(result)}
        if isinstance(result, TheoryResult):
            page |= {"about": "Exact steady-state values.", "answer": f"{result.method}."}
            page["theory"] = {"method": result.method, "sheet": theory_sheet(result, ())}
        elif isinstance(result, CompareResult):
            page |= _changes(result)
        else:
            page |= _run(result) if isinstance(result, RunResult) else _study(result)
    return fill_in("report.html", page_tables=page_tables, **page)


def _warnings(warnings: list[Caution]) -> dict[str, Any]:
    """The first screen has room for a little of the first few. If that is not all, all follow."""
    brief = [Caution(w.kind, _opening(w.message)) for w in warnings[:_WARNINGS_ON_TOP]]
    return {"brief_warnings": brief, "full_warnings": [] if brief == warnings else warnings}


def _opening(message: str) -> str:
    if len(message) <= _LONGEST_OPENING:
        return message
    sentence = re.split(r"(?<=\.) (?=[A-Z])", message)[0]
    return textwrap.shorten(sentence, _LONGEST_OPENING, placeholder=" …")


def _run(result: RunResult) -> dict[str, Any]:
    about = describe_run(result.model, result.replication_count, result.engine)
    return {"about": about, "answer": ""} | _design(result, "The line")


def _design(result: RunResult, heading: str, told: Bottleneck | None = None) -> dict[str, Any]:
    sheets = [*run_sheets(result), period_sheet(result), *frequency_sheets(result)]
    design: dict[str, Any] = {"heading": heading, "sheets": sheets, "queues": ""}
    design["overview"] = overview(result, told)
    design["logic"] = logic_sheet(result.model)
    if len(chart_data.phases_with_queues(result, MOST_QUEUES + 1)) > MOST_QUEUES:
        design["queues"] = f" Only the {MOST_QUEUES} longest queues are drawn."
    theory = None
    with suppress(NoAnswer):
        found = solve_exactly(result.model)
        phases = result.model.phases[:6]
        names = [*_CHECKED, *(f"{p.name}.{name}" for p in phases for name in _CHECKED_BY_PHASE)]
        names = [name for name in names if found.metrics.get(name)]
        theory = {"method": found.method, "sheet": theory_sheet(found, names, result)}
    return {"design": design, "theory": theory, "replay": render_replay(result.model)}


def _study(result: StudyResult) -> dict[str, Any]:
    is_search = isinstance(result, SearchResult)
    by_rank = is_search or len(result.designs) > _MOST_DESIGNS_LISTED
    is_ranked = by_rank and bool(result.ranking)
    listed = (result.ranking if is_ranked else result.designs)[:_MOST_DESIGNS_LISTED]
    names = result.headline()[: max(6 - len(result.paths), 2)]
    count = plural(len(result.designs), "design")
    order = ", the best first" if result.winner else ", the nearest first"
    page: dict[str, Any] = {
        "about": describe_run(result.model, result.common_replications, result.engine),
        "answer": result.sentence or f"{count} compared.",
        "aim": _aim(result),
        "promise": result.promise if isinstance(result, SearchResult) else None,
        "designs": {
            "is_the_answer": not result.sentence,
            "caption": f"{len(listed)} of {count}" if len(listed) < len(result.designs) else count,
            "order": order if is_ranked else "",
            "runs_differ": len({d.replication_count for d in listed if d.metrics}) > 1,
            "jobs": note_on_jobs(result, listed),
            "sheet": design_sheet(result, listed, names),
            "best": next((row for row, d in enumerate(listed) if d is result.winner), None),
            "changes": None if by_rank else difference_sheet(result, listed, names),
        },
    }
    if isinstance(result, SearchResult) and is_local(result):
        page["designs"]["caption"] = f"The finalists of {result.designs_tried:,} designs tried"
    if featured := result.featured:
        heading = "this design" if is_local(result) else describe_design(featured.settings)
        page |= _design(featured, f"The line with {heading}")
    return page


def _aim(result: StudyResult) -> str:
    """What the recommended design is best at, for a reader who did not ask the question."""
    if not (result.winner and result.objective and result.objective.metric):
        return ""
    name = result.objective.name
    words = plain_words(result.model, name)
    aim = f"{'lowest' if result.direction > 0 else 'highest'} {words or name}"
    text = f"Recommended for the {aim}" + (f" ({name})." if words else ".")
    is_earned = result.objective.metric.is_a_total_cost and result.winner.mean(name) < 0
    return text + (" A negative cost is earnings." if is_earned else "")


def _changes(result: CompareResult) -> dict[str, Any]:
    sheets = gain_tables.captioned_sheets(result)
    base = result.featured
    page = _design(base, "The line as it is", result.bottleneck) if base else {}
    return page | {
        "about": describe_run(result.model, result.common_replications, result.engine),
        "answer": result.sentence,
        "changes": {
            "scenarios": gain_tables.scenario_sheet(result),
            "sheets": sheets[-1:] + sheets[:-1],  # here the answer is at the top
        },
    }


def _fit(result: AnyFit) -> dict[str, Any]:
    answer = fit_tables.describe_best(result) or fit_tables.where_to_paste(result)
    fit = {"sheet": fit_tables.fit_sheet(result), "paste": fit_tables.to_paste(result)}
    about = fit_tables.describe_sample(result)
    return {"title": result.name, "about": about, "answer": answer, "fit": fit}


def _repeat(result: RunResult | StudyResult | TheoryResult) -> dict[str, Any]:
    text = repeating.to_yaml(result.model.document.tree)
    if len(text) > _MOST_MODEL_CHARACTERS:
        text = text[:_MOST_MODEL_CHARACTERS] + "\n# cut short here: keep the model's file"
    return {
        "model": text,
        "command": repeating.command_line(result),
        "seed": result.model.run.seed,
        "processes": repeating.process_names(result.model),
    }
