"""The result of a check as text for people."""

from rich.cells import cell_len

from simmodels.calibration.checking.figures import kind_of
from simmodels.calibration.checking.result import CheckResult, Comparison
from simmodels.output.tables.sheets import Sheet
from simmodels.text.quantities import write_time
from simmodels.text.units import Unit, unit_for_rate, unit_for_time
from simmodels.wording.figures import number, plural, with_unit

_WIDEST_LABEL = 30


def describe_check(result: CheckResult) -> str:
    """Says what was set beside what."""
    length = write_time(float(f"{result.length:.4g}"), result.model.time_unit)
    runs = plural(result.replications, "replication")
    return (
        f"{result.log_name}: {plural(result.visits, 'visit')} in {length}, beside {runs} as long."
    )


def check_sheet(result: CheckResult) -> Sheet:
    """A table with a row for each figure."""
    span = "within 1%" if result.p_value is None else "95% range"
    rows = []
    labels = [figure_label(result, each) for each in result.comparisons]
    is_wide = max(map(cell_len, labels)) > _WIDEST_LABEL
    heading = ""
    for each, label in zip(result.comparisons, labels, strict=True):
        phase = each.metric.rpartition(".")[0]
        if is_wide and phase:  # long names get a row of their own, so that the table fits
            rows += [[phase, "", "", "", ""]] if phase != heading else []
            heading = phase
            label = "  " + label.removeprefix(f"{phase}.")
        factor = figure_unit(result, each).factor
        figures = [number(each.observed * factor, 4), number(each.mean * factor, 4)]
        reach = f"{number(each.low * factor, 3)} to {number(each.high * factor, 3)}"
        rows.append([label, *figures, reach, each.side])
    return Sheet(["figure", "log", "model", span, "log is"], rows)


def figure_label(result: CheckResult, comparison: Comparison) -> str:
    """A figure's name with its unit."""
    return with_unit(comparison.metric, figure_unit(result, comparison).name)


def figure_unit(result: CheckResult, comparison: Comparison) -> Unit:
    """The unit in which a person would give a figure."""
    kind = kind_of(comparison.metric)
    if kind == "count":
        return Unit("", 1)
    choose = unit_for_rate if kind == "rate" else unit_for_time
    return choose(result.model.time_unit, max(comparison.observed, comparison.mean))
