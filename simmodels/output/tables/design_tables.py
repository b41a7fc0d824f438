"""The tables with a row for each design of a sweep or a search."""

from collections.abc import Sequence

from simmodels.loading.designs import write_value
from simmodels.output.tables.finalists import setting_columns, standing_columns
from simmodels.output.tables.sheets import Heading, Sheet
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.results import RunResult
from simmodels.text.units import Unit
from simmodels.wording.figures import fitting_unit, shown

_DESIGNS_SAMPLED = 100  # for the choice of a unit, since thousands would slow the table down


def design_sheet(result: StudyResult, designs: Sequence[RunResult], names: Sequence[str]) -> Sheet:
    """A table with a row for each of these designs, and a column for each named metric."""
    model = result.model
    columns = setting_columns(result, designs)
    fixed = len(columns)
    columns |= standing_columns(result, designs)
    for name, unit in _units(result, designs, names).items():
        cells = [shown(model, name, design.metrics.get(name), "", unit) for design in designs]
        columns[Heading(model, name, unit)] = cells
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Sheet(list(columns), rows, fixed)


def difference_sheet(
    result: StudyResult, designs: Sequence[RunResult], names: Sequence[str]
) -> Sheet:
    """A table of each design's paired differences from the design before."""
    model = result.model
    units = _units(result, designs, names).items()
    rows = []
    for design in designs:
        if design.difference:
            changes = [shown(model, n, design.difference.get(n), "+", unit) for n, unit in units]
            rows.append([*map(write_value, design.settings.values()), *changes])
    headings = [Heading(model, name, unit) for name, unit in units]
    return Sheet([*result.paths, *headings], rows, len(result.paths))


def _units(
    result: StudyResult, designs: Sequence[RunResult], names: Sequence[str]
) -> dict[str, Unit]:
    """The unit of each metric, for its figures and their differences alike."""
    sample = designs[:: len(designs) // _DESIGNS_SAMPLED + 1]
    return {n: fitting_unit(result.model, n, (d.metrics.get(n) for d in sample)) for n in names}
