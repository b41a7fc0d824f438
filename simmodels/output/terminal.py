"""Results as text for a terminal."""

from collections.abc import Sequence

from simmodels.calibration.checking.result import CheckResult
from simmodels.calibration.fitting.results import AnyFit
from simmodels.model.model import Model
from simmodels.output.answer.outcome import describe_busiest, describe_outcome, may_have_bottleneck
from simmodels.output.formats import Result, is_local
from simmodels.output.tables import check_tables, fit_tables, gain_tables, run_tables
from simmodels.output.tables.design_tables import design_sheet, difference_sheet
from simmodels.output.tables.finalists import note_on_jobs
from simmodels.output.tables.frequency_tables import frequency_sheets
from simmodels.output.tables.layout import paragraph, table
from simmodels.output.tables.period_table import period_sheet
from simmodels.output.tables.sheets import Sheet, describe_run
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.optimize import SearchResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.results import RunResult
from simmodels.wording.figures import plural

_MOST_DESIGNS_RANKED = 12

Parts = list[str | Sheet]


def render(result: Result, metrics: Sequence[str]) -> str:
    """The whole text of a result, with these metrics or with the usual ones."""
    parts: Parts
    if isinstance(result, RunResult):
        parts = _run(result, metrics)
    elif isinstance(result, SearchResult):
        parts = _search(result, metrics)
    elif isinstance(result, CompareResult):
        parts = _compare(result, metrics)
    elif isinstance(result, StudyResult):
        parts = _sweep(result, metrics)
    elif isinstance(result, CheckResult):
        about = paragraph(check_tables.describe_check(result))
        heading = f"{paragraph(result.model.name)}\n{about}"
        parts = [heading, check_tables.check_sheet(result), paragraph(result.sentence)]
    elif isinstance(result, AnyFit):
        heading = f"{paragraph(result.name)}\n{fit_tables.describe_sample(result)}"
        lines = fit_tables.to_paste(result).replace("\n", "\n  ")
        paste = f"{fit_tables.where_to_paste(result)}\n\n  {lines}"
        parts = [heading, fit_tables.fit_sheet(result), paste]
    else:
        about = paragraph(f"Exact steady-state values: {result.method}.")
        parts = [
            f"{paragraph(result.model.name)}\n{about}",
            run_tables.theory_sheet(result, metrics),
        ]
    return "\n\n".join(filter(None, (p if isinstance(p, str) else _table(p) for p in parts)))


def _table(sheet: Sheet) -> str:
    header = sheet.header
    if len(header) > 4 or any("." in heading for heading in header):
        header = [h.replace(".", ".\n", 1).replace(" (", "\n(") for h in header]
    return table(header, sheet.rows, sheet.fixed) if sheet.rows else ""


def _heading(model: Model, replications: int | None, engine: str) -> str:
    return f"{paragraph(model.name)}\n{paragraph(describe_run(model, replications, engine))}"


def _run(result: RunResult, metrics: Sequence[str]) -> Parts:
    heading = _heading(result.model, result.replication_count, result.engine)
    asked = [period_sheet(result, metrics), *frequency_sheets(result)]
    if metrics:
        return [heading, run_tables.chosen_sheet(result, metrics), *asked]
    answer = paragraph(f"{describe_outcome(result)} {describe_busiest(result)}")
    hint = "For every metric, add --metrics all."
    if may_have_bottleneck(result.model):
        hint += " The bottleneck is named in a --report."
    return [heading, *run_tables.run_sheets(result), *asked, hint, answer]


def _sweep(result: StudyResult, metrics: Sequence[str]) -> Parts:
    names = metrics or result.headline()
    paired = ", on the same jobs" if len({d.model.run.seed for d in result.designs}) == 1 else ""
    # Each is laid out at once, since the cells of thousands of designs take far more memory.
    designs = _table(design_sheet(result, result.designs, names))
    changes = _table(difference_sheet(result, result.designs, metrics or names[:3]))
    return [
        _heading(result.model, result.common_replications, result.engine),
        designs,
        f"The change from the design before{paired}:" if changes else "",
        changes,
        paragraph(result.sentence),
    ]


def _compare(result: CompareResult, metrics: Sequence[str]) -> Parts:
    parts: Parts = [_heading(result.model, result.common_replications, result.engine)]
    for caption, sheet in gain_tables.captioned_sheets(result, metrics):
        parts += [paragraph(caption), sheet]
    return [*parts, "\n".join(paragraph(line, "  ") for line in result.sentence.splitlines())]


def _search(result: SearchResult, metrics: Sequence[str]) -> Parts:
    parts: Parts = []
    if listed := result.ranking[:_MOST_DESIGNS_RANKED]:
        count = result.designs_tried
        effort = f"{plural(count, 'design')}, {result.jobs_simulated:,} jobs simulated."
        if len(listed) < count:
            which = "finalists" if is_local(result) else f"first {len(listed)}"
            effort += f" The {which} are listed."
        names = metrics or result.headline()[: max(2, len(result.requirements) + 1)]
        if is_local(result) and not metrics:  # its designs take up more of the width
            names = result.headline()[: 1 + sum(bool(r.metrics) for r in result.requirements)]
        parts = [_heading(result.model, None, result.engine), paragraph(effort)]
        parts.append(design_sheet(result, listed, names))
        parts.append(paragraph(note_on_jobs(result, listed)))
    if result.winner and result.winner.costs:
        parts.append(run_tables.cost_sheet(result.winner))
    return [*parts, paragraph(result.promise), paragraph(result.sentence)]
