"""The page of `fit`: of times, of a changing rate, or of groups of either."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from simmodels.calibration.fitting.fit import FitResult
from simmodels.calibration.fitting.results import AnyFit, GroupedFit, RateFit, StopsFit
from simmodels.cautions import Caution
from simmodels.output import formats
from simmodels.output.cells import Chart, Code, Label, Row, Table, exact, rounded
from simmodels.output.page import Page, Room, warnings_as_data
from simmodels.output.repeating import to_yaml
from simmodels.studies.frames import Records
from simmodels.wording.figures import number, plural

_TIMES = ("mean", "sd", "min", "mode", "max")


class FitPage(Page[AnyFit]):
    """What was observed, what fits it, and what to put in a model file."""

    heading = "The data and the fit"

    @property
    def title(self) -> str:
        return self.result.name

    @property
    def warnings(self) -> Sequence[Caution]:
        return self.result.warnings

    @property
    def about(self) -> str:
        result = self.result
        unit = f" {result.time_unit}" if result.time_unit else ""
        if isinstance(result, StopsFit):
            return "The times between stops, and their lengths" + (unit and f", in{unit}") + "."
        if isinstance(result, GroupedFit):
            return (
                plural(len(result.groups), "group")
                + (unit and f"; the unit of time is{unit}")
                + "."
            )
        if isinstance(result, RateFit):
            rate = number(result.mean) + unit.replace(" ", "/")
            return f"{plural(result.count, 'arrival')}; mean rate {rate} over the whole period."
        spread = "" if result.sd is None else f", sd {number(result.sd)}{unit}"
        return (
            f"{plural(result.count, 'observation')}; mean {number(result.mean, 6)}{unit}{spread}."
        )

    @property
    def answer(self) -> str:
        if not isinstance(self.result, FitResult):
            return "What to put in a model file stands below."
        if self.result.best["dist"] == "empirical":
            return "No distribution fits: use the data themselves."
        return f"The best fit is {self.result.best['dist']}."

    @property
    def paste(self) -> Code:
        one: AnyFit = self.result
        what = "this"
        if isinstance(one, StopsFit):
            return Code("Paste this into the machine's phase", _breakdowns(one))
        if isinstance(one, GroupedFit):
            one = next(iter(one.groups.values()))
            what = "what follows a name"
        keys = "rate:" if isinstance(one, RateFit) else "service: or interval:"
        return Code(f"Paste {what} after {keys}", to_paste(self.result))

    def brief(self) -> list[str | Table | Code]:
        return [self._table(), self.paste]

    def tables(self, room: Room) -> list[Table]:
        return [self._table()._replace(name="The fit")]

    def charts(self) -> list[Chart]:
        from simmodels.output.charts import fitting

        result = self.result
        if isinstance(result, FitResult):
            predicted = "with the counts that the leading candidates predict."
            closer = "The closer the points keep to the line, the better the fit."
            return [
                Chart(
                    "histogram", partial(fitting.histogram, result), "Observed times,", predicted
                ),
                Chart("quantiles", partial(fitting.quantiles, result), "Quantile plots.", closer),
            ]
        gaps = "A gap is time that was not observed."
        charts = [Chart("rates", partial(fitting.rates, result), "When jobs arrive.", gaps)]
        if isinstance(result, GroupedFit):
            draw = partial(fitting.groups, result)
            charts.append(Chart("groups", draw, "The observed times,", "group by group."))
        return charts

    def assumptions(self) -> list[Table]:
        return [Table("The data", (), [("file", file.name) for file in self.files()])]

    def files(self) -> list[Path]:
        return list(self.result.files)

    def document(self) -> dict[str, Any]:
        return {**self.result.facts(), "warnings": warnings_as_data(self.warnings)}

    def rows(self) -> Records:
        return self.result.rows()

    def sheets(self) -> list[Table]:
        records = self.rows()
        names = formats.columns(records)
        time = self.result.time_unit or ""
        units = dict.fromkeys((*_TIMES, "observed"), time) | {"rate": time and f"/{time}"}
        header = [Label(name, units.get(name.removeprefix("best_"), "")) for name in names]
        cells = ([record.get(name) for name in names] for record in records)
        rows = [
            [exact(x) if isinstance(x, float) else formats.cell(x) for x in row] for row in cells
        ]
        return [Table("results", header, rows, "What was fitted, in full.")]

    def _table(self) -> Table:
        if isinstance(self.result, FitResult):
            note = "Distance is the largest gap between fitted and observed shares."
            return _candidates(self.result)._replace(note=f"{note} A lower BIC is better.")
        return _steps(self.result) if isinstance(self.result, RateFit) else _groups(self.result)


def _steps(result: RateFit) -> Table:
    """A row for each step, from the first with arrivals to the last."""
    used = result.rates.counts.nonzero()[0]
    rows = [
        [row["from"], *map(rounded, (row["arrivals"], row["observed"], row["rate"]))]
        for row in result.rows()[used[0] : used[-1] + 1]
    ]
    unit = result.time_unit
    figures = [f"observed ({unit})", f"rate (/{unit})"] if unit else ["observed", "rate"]
    return Table("", ["from", "arrivals", *figures], rows, keys=1)


def _groups(result: GroupedFit) -> Table:
    rows: list[Row] = []
    header = [result.by, "arrivals", "mean rate"]
    for name, group in result.groups.items():
        figures: Row = [rounded(group.count), rounded(group.mean)]
        if isinstance(group, FitResult):
            header = [result.by, "best fit", "count", "mean", "sd"]
            figures = [group.best["dist"], *figures, "" if group.sd is None else rounded(group.sd)]
        rows.append([name, *figures])
    return Table("", header, rows, keys=2 if "best fit" in header else 1)


def _candidates(result: FitResult) -> Table:
    """A table with a row for each candidate distribution, the best first."""
    least = min((candidate.bic for candidate in result.candidates), default=0)
    rows = []
    for candidate in result.candidates:
        (_, name), *parameters = candidate.distribution.items()
        listed = ", ".join(f"{key} {value:g}" for key, value in parameters)
        scores = [f"{candidate.distance:.3f}", f"{candidate.bic - least:+,.1f}"]
        rows.append([name, listed, *scores, "yes" if candidate.fits else "no"])
    return Table("", ["distribution", "parameters", "distance", "BIC", "fits"], rows, keys=2)


def _breakdowns(result: StopsFit) -> str:
    lines = []
    for name, group in result.groups.items():
        machine, _, key = name.rpartition(" ")
        if key == "uptime":
            lines += ["breakdowns:" + (machine and f"  # {machine}"), "  clock: calendar"]
        lines.append(f"  {key}: {to_paste(group)}")
    return "\n".join(lines)


def to_paste(result: AnyFit) -> str:
    """The best fit as a line of YAML, with units so that it suits a model of any time_unit."""
    if isinstance(result, GroupedFit):
        return "\n".join(f"{name}: {to_paste(group)}" for name, group in result.groups.items())
    times = _TIMES if result.time_unit else ()
    law = {k: f"{v:.12g} {result.time_unit}" if k in times else v for k, v in result.best.items()}
    if times and "weights" in law:
        law["values"] = [f"{value:.12g} {result.time_unit}" for value in law["values"]]
    return to_yaml(law, one_line=True)
