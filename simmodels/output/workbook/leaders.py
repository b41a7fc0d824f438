"""The parts of the first sheet that tell what a study asked, and which designs lead."""

from simmodels.goals.costs import main_cost
from simmodels.loading.designs import write_value
from simmodels.output.tables.finalists import note_on_jobs, setting_columns, standing_columns
from simmodels.output.tables.gain_tables import GAINS
from simmodels.output.workbook.cells import Row, Table, exact, from_columns, with_limits
from simmodels.output.workbook.metrics import handy_column, in_words
from simmodels.statistics.estimate import Interval
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.comparing.sentences import payback_text
from simmodels.studies.decisions.optimize import SearchResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.wording.figures import describe_design, plural

_MOST_DESIGNS = 10
_MOST_CHANGES = 20
_COLUMNS = 7
_OPTIONS = {
    "vary": "tried",
    "require": "required",
    "minimize": "to be least",
    "maximize": "to be greatest",
}


def of_designs(result: StudyResult, metrics: list[str]) -> Table:
    """The best few designs or, if they are not ranked, the first few."""
    is_ranked = isinstance(result, SearchResult) or len(result.designs) > _MOST_DESIGNS
    is_ranked = is_ranked and bool(result.ranking)
    listed = (result.ranking if is_ranked else result.designs)[:_MOST_DESIGNS]
    if not listed:
        return Table("Designs", (), [])
    names = setting_columns(result, listed).get("design")
    columns: list[Row] = [["design", *(names or (describe_design(d.settings) for d in listed))]]
    standing = standing_columns(result, listed)
    columns += ([heading, *standing[heading]] for heading in standing if heading != "runs")
    for name in (metrics or result.headline())[: _COLUMNS - len(columns)]:
        figures = [design.metrics.get(name) for design in listed]
        columns.append(handy_column(result.model, name, in_words(result.model, name), figures))
    notes = [f"The {'best' if result.winner else 'nearest'} come first."] if is_ranked else []
    if len(listed) < len(result.designs):
        notes.append(f"The sheet comparison has all {plural(len(result.designs), 'design')}.")
    table = from_columns("Designs", columns, " ".join([*notes, note_on_jobs(result, listed)]))
    return table._replace(best=listed.index(result.winner) if result.winner in listed else None)


def of_changes(result: CompareResult) -> Table:
    """What each change gains and, with prices, what it saves."""
    model = result.model
    outcomes = result.outcomes[1 : _MOST_CHANGES + 1]
    statuses = [design.status for design in result.designs[1 : _MOST_CHANGES + 1]]
    names = zip(outcomes, statuses, strict=True)
    gains = [with_limits(own.gain or Interval(None), is_share=True) for own in outcomes]
    columns: list[Row] = [["change", *(f"{o.name} ({s})" if s else o.name for o, s in names)]]
    columns += zip(("gain (%)", "low (%)", "high (%)"), *gains, strict=True)
    if any(own.saving for own in outcomes):
        savings = [own.saving for own in outcomes]
        columns.append(handy_column(model, main_cost(model), "saving", savings))
    if any(own.investment for own in outcomes):
        columns.append(["to buy", *(exact(own.investment or None) for own in outcomes)])
        columns.append(["payback", *(payback_text(model, own) for own in outcomes)])
    note = f"A gain is {GAINS[result.metric]} than in the line as it is."
    if len(result.outcomes) - 1 > len(outcomes):
        note += f" The sheet gains has all {len(result.outcomes) - 1:,} changes."
    return from_columns("What each change gains", columns, note)


def question(result: StudyResult) -> Table:
    """What was tried and required, and how sure the answer is."""
    rows = [(_OPTIONS.get(option, option), value) for option, value in result.options]
    if isinstance(result, CompareResult) and result.has_scenarios:
        for name, design in zip(result.names[1:], result.designs[1:], strict=True):
            changes = (f"{path} = {write_value(value)}" for path, value in design.settings.items())
            rows.append((name, "; ".join(changes)))
    if isinstance(result, SearchResult) and result.promise:
        rows.append(("how sure the answer is", result.promise))
    return Table("The question", (), rows)
