"""The page of `check`."""

from functools import partial
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from simmodels.calibration.checking.result import CheckResult, Comparison, figure_unit
from simmodels.calibration.measuring.figures import kind_of
from simmodels.output.cells import Chart, Code, Heading, Number, Row, Table, known_places, rounded
from simmodels.output.page import Room, warnings_as_data
from simmodels.output.pages.run import ModelPage
from simmodels.studies.frames import Records
from simmodels.text.quantities import write_time
from simmodels.wording.figures import number, plural

_WIDEST_LABEL = 30
_ALIKE = "Both are measured alike, from finished visits. busy_mean is the mean number at work."


class CheckPage(ModelPage[CheckResult]):
    """Each figure of a log beside the model's."""

    heading = "The log beside the model"

    @property
    def about(self) -> str:
        result = self.result
        length = write_time(float(f"{result.length:.4g}"), result.model.time_unit)
        visits = plural(result.visits, "visit")
        runs = plural(result.replications, "replication")
        return f"{result.log_name}: {visits} in {length}, beside {runs} as long."

    @property
    def answer(self) -> str:
        return self.result.sentence

    def brief(self) -> list[str | Table | Code]:
        return [_table(self.result), self.answer]

    def tables(self, room: Room) -> list[Table]:
        return [_table(self.result)]

    def charts(self) -> list[Chart]:
        from simmodels.output.charts.checking import agreement

        draw = partial(agreement, self.result)
        caption = "against the range that the model gives it."
        return [Chart("agreement", draw, "Each figure of the log,", caption)]

    def files(self) -> list[Path]:
        return self.result.files

    def document(self) -> dict[str, Any]:
        result = self.result
        model = result.model
        facts = ("visits", "length", "replications", "agrees", "p_value", "outside")
        return {
            "name": model.name,
            "time_unit": model.time_unit,
            "seed": model.run.seed,
            "log": result.log_name,
            **{key: getattr(result, key) for key in facts},
            "answer": result.sentence,
            "metrics": {row.pop("metric"): row for row in result.rows()},
            "warnings": warnings_as_data(result.warnings),
        }

    def rows(self) -> Records:
        return self.result.rows()

    def sheets(self) -> list[Table]:
        time = self.result.model.time_unit or "time unit"
        units = {"time": time, "rate": f"jobs/{time}", "count": "jobs"}
        rows: list[Row] = []
        for comparison in self.result.comparisons:
            places = known_places((comparison.mean, comparison.low, comparison.high)) + (
                comparison.low != comparison.high
            )
            figures = (
                Number(x, places)
                for x in (comparison.observed, comparison.mean, comparison.low, comparison.high)
            )
            verdict = (comparison.outside, Number(comparison.distance, 1))
            rows.append([comparison.metric, *figures, *verdict, units[kind_of(comparison.metric)]])
        note = "Each figure of the log (observed), beside the model's mean and range."
        return [Table("results", [*Comparison._fields, "unit"], rows, note)]


def _table(result: CheckResult) -> Table:
    """A table with a row for each figure."""
    span = "within 1%" if result.p_value is None else "95% range"
    rows: list[Row] = []
    labels = [
        Heading.of(result.model, each.metric, figure_unit(result, each))
        for each in result.comparisons
    ]
    is_wide = max(cell_len(str(label)) for label in labels) > _WIDEST_LABEL
    heading = ""
    for each, label in zip(result.comparisons, labels, strict=True):
        phase = each.metric.rpartition(".")[0]
        if is_wide and phase:  # long names get a row of their own, so that the table fits
            rows += [[phase, "", "", "", ""]] if phase != heading else []
            heading = phase
            label = label._replace(name="  " + label.name.removeprefix(f"{phase}."))
        factor = figure_unit(result, each).factor
        figures = [rounded(each.observed * factor, 4), rounded(each.mean * factor, 4)]
        reach = f"{number(each.low * factor, 3)} to {number(each.high * factor, 3)}"
        rows.append([label, *figures, reach, each.side])
    return Table("Key figures", ["figure", "log", "model", span, "log is"], rows, _ALIKE)
