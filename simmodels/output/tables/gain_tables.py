"""The tables of `compare`, each with its caption, for the terminal and the report."""

from collections.abc import Sequence

from simmodels.goals.costs import main_cost
from simmodels.loading.designs import write_value
from simmodels.output.formats import as_sweep
from simmodels.output.tables.design_tables import design_sheet, difference_sheet
from simmodels.output.tables.sheets import Sheet, series
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.comparing.sentences import payback_text, rough
from simmodels.wording.figures import label, number, shown_unit

GAINS = {"throughput": "more throughput", "time_in_system_mean": "less time in the line"}


def captioned_sheets(result: CompareResult, metrics: Sequence[str] = ()) -> list[tuple[str, Sheet]]:
    """The gains come last, next to the answer. Single changes need no more, unless it is asked."""
    sheets = []
    if result.has_scenarios or metrics or result.requirements:
        names = metrics or result.headline()
        named = as_sweep(result)
        paired = (
            ", on the same jobs" if len({d.model.run.seed for d in result.designs}) == 1 else ""
        )
        changes = difference_sheet(named, named.designs, names)
        sheets.append(("The figures:", design_sheet(named, named.designs, names)))
        sheets.append((f"The change from the line as it is{paired}:", changes))
    sheets.append((_caption(result), _gain_sheet(result)))
    return [(caption, sheet) for caption, sheet in sheets if sheet.rows and sheet.header[1:]]


def _caption(result: CompareResult) -> str:
    text = "What each scenario gains." if result.has_scenarios else "One change at a time, ranked."
    text += f" A gain is {GAINS[result.metric]}."
    if any(outcome.saving for outcome in result.outcomes):
        text += " A saving is in running costs; what has no price counts as free."
    return text


def _gain_sheet(result: CompareResult) -> Sheet:
    model = result.model
    is_bought = any(outcome.investment for outcome in result.outcomes)
    # The metric itself, from the line as it is on, is shown where there is room for it.
    has_values = not (result.has_scenarios or result.requirements or is_bought)
    first = 0 if has_values else 1
    outcomes = result.outcomes[first:]
    designs = result.designs[first:]
    columns = {"name": [outcome.name for outcome in outcomes]}
    columns["status"] = [design.status or "" for design in designs]
    if has_values:
        values = [design.metrics.get(result.metric) for design in designs]
        heading, *cells = series(model, result.metric, values, result.metric.removesuffix("_mean"))
        columns[heading] = cells
    columns["gain (%)"] = [rough(o.gain.scaled(100), "+") if o.gain else "" for o in outcomes]
    if model.costs:
        cost = main_cost(model)
        factor = shown_unit(model, cost).factor
        savings = [rough(o.saving.scaled(factor), "+") if o.saving else "" for o in outcomes]
        columns[label(model, cost, "saving")] = savings
        columns["investment"] = [number(o.investment) if o.investment else "" for o in outcomes]
        columns["payback"] = [payback_text(model, outcome) for outcome in outcomes]
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    return Sheet(list(filled), [list(row) for row in zip(*filled.values(), strict=True)])


def scenario_sheet(result: CompareResult) -> Sheet:
    """What each scenario changes."""
    rows = [
        [name, "; ".join(f"{path} = {write_value(value)}" for path, value in d.settings.items())]
        for name, d in zip(result.names[1:], result.designs[1:], strict=True)
    ]
    return Sheet(["name", "changes"], rows if result.has_scenarios else [], 2)
