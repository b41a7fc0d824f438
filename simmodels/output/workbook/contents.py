"""Which tables each kind of result has, in the order of their sheets."""

from collections.abc import Iterator
from typing import Any

from simmodels.calibration.checking.result import CheckResult
from simmodels.calibration.fitting.results import AnyFit
from simmodels.output import formats, repeating
from simmodels.output.formats import Result, Rows
from simmodels.output.tables import fit_tables
from simmodels.output.workbook import designs, observations, records
from simmodels.output.workbook.cells import Cell, Table
from simmodels.output.workbook.metrics import as_a_run
from simmodels.output.workbook.parts import part_tables
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.results import RunResult
from simmodels.studies.theory import TheoryResult
from simmodels.version import __version__

_LARGEST_EXACT = 10**15  # a spreadsheet keeps 15 digits


def tables_of(result: Result, metrics: list[str], events: Rows) -> list[Table]:
    """The tables for people come first, and then those that hold every figure."""
    if isinstance(result, AnyFit):
        tables = [observations.fit_table(result)]
    elif isinstance(result, CheckResult):
        tables = [observations.check_table(result)]
    elif isinstance(result, TheoryResult):
        tables = [*part_tables(as_a_run(result)), records.exact_results(result, metrics)]
    elif isinstance(result, RunResult):
        tables = list(_of_a_run(result, metrics, events))
    else:
        tables = list(_of_designs(result, metrics))
    return [table for table in (*tables, _about(result, metrics)) if table.rows]


def _of_a_run(result: RunResult, metrics: list[str], events: Rows) -> Iterator[Table]:
    yield from part_tables(result)
    if result.costs:
        yield records.costs(result)
    yield records.results(result, metrics)
    yield records.periods(result, metrics)
    yield from records.events(result.model, events)
    yield records.histograms(result)
    if result.tallies:
        yield records.replications(result)


def _of_designs(result: StudyResult, metrics: list[str]) -> Iterator[Table]:
    yield designs.comparison(result, metrics)
    if isinstance(result, CompareResult):
        yield designs.gains(result)
    yield designs.settings(result)
    if featured := result.featured:
        yield from part_tables(featured)
        if featured.costs:
            yield records.costs(featured)
    yield designs.results(result, metrics)
    yield designs.differences(result, metrics)
    yield designs.units(result, metrics)


def _about(result: Result, metrics: list[str]) -> Table:
    document = formats.document(result, metrics)
    facts = [
        (key, value)
        for key, value in document.items()
        if isinstance(value, str | int | float | None)
    ]
    facts += [(f"warning ({w['kind']})", w["message"]) for w in document.get("warnings", ())]
    facts.append(("version", __version__))
    if isinstance(result, AnyFit):
        facts.append(("best", fit_tables.to_paste(result)))
    elif not isinstance(result, CheckResult):
        facts.append(("command", repeating.command_line(result)))
        if names := repeating.process_names(result.model):
            note = "not in the command or the model; give them in Python as processes="
            facts.append(("processes", f"{note}[{', '.join(names)}]"))
        model_text = repeating.to_yaml(result.model.document.tree)
        facts += [("model", line) for line in model_text.splitlines()]
    rows = [(key, _fact(value)) for key, value in facts]
    return Table("about", ["key", "value"], rows, "The study's single facts, and how to repeat it.")


def _fact(value: Any) -> Cell:
    is_too_long = isinstance(value, int) and value >= _LARGEST_EXACT
    return str(value) if is_too_long else formats.cell(value)
