"""The page of `staff`."""

import re
from functools import cached_property, partial
from typing import Any

from simmodels.output.cells import (
    Cell,
    Chart,
    Code,
    Row,
    Table,
    exact,
    from_columns,
    is_share,
    series,
)
from simmodels.output.design.outcome import describe_fates
from simmodels.output.design.view import DesignView
from simmodels.output.formats import intervals
from simmodels.output.page import Room, warnings_as_data
from simmodels.output.pages.run import ModelPage
from simmodels.output.repeating import Source, to_yaml
from simmodels.studies.frames import Records
from simmodels.studies.staffing.result import StaffResult
from simmodels.text.days import DAY, WEEK, WEEKDAYS, write_clock
from simmodels.text.quantities import write_time
from simmodels.wording.figures import number


class StaffPage(ModelPage[StaffResult]):
    """How many are needed in each period, and who works which shift."""

    heading = "The plan"
    leads_with_design = False

    @property
    def about(self) -> str:
        question = self.result.question
        model = self.result.model
        every = write_time(question.every, model.time_unit)
        text = f"The staff of {question.name} in periods of {every}; seed {model.run.seed}."
        if model.is_random:
            text += f" Figures have their {model.run.confidence * 100:g}% confidence intervals."
        return text

    @property
    def answer(self) -> str:
        return self.result.sentence

    @property
    def promise(self) -> str:
        return self.result.promise

    @cached_property
    def design(self) -> DesignView:
        design = self.result.design.with_metrics()
        return DesignView(design, "The line with this plan", told=(), is_changed=True)

    @property
    def paste(self) -> Code:
        question = self.result.question
        keys = {path.rpartition(".")[2]: value for path, value in self.result.best.items()}
        text = re.sub(r"'([\d:-]+)'", r"\1", to_yaml(keys))  # times of day need no quotes
        return Code(f"In the model file, give {question.name} these keys:", text)

    @property
    def source(self) -> Source:
        question = self.result.question
        options = [("for", question.name)]
        options += (("require", requirement.text) for requirement in question.requirements)
        options.append(("every", write_time(question.every, question.model.time_unit)))
        if question.spans:
            options.append(("shifts", ",".join(map(str, question.spans))))
        return Source(question.model, "staff", options)

    def brief(self) -> list[str | Table | Code]:
        result = self.result
        tables = [_grid(result) or _periods(result), _shifts(result)]
        fates = describe_fates(self.design.result)
        return [
            *tables,
            self.paste,
            fates and f"With this plan: {fates}",
            self.answer,
            self.promise,
        ]

    def tables(self, room: Room) -> list[Table]:
        periods = _periods(self.result)
        if grid := _grid(self.result):
            return [grid, _shifts(self.result), periods._replace(folded="Each period's figures")]
        return [periods, _shifts(self.result)]

    def charts(self) -> list[Chart]:
        from simmodels.output.charts.staffing import staffing

        caption = "and what is required of it, with intervals. Closed hours are left out."
        return [Chart("staffing", partial(staffing, self.result), "Each period's staff,", caption)]

    def document(self) -> dict[str, Any]:
        result = self.result
        model = result.model
        plan = [
            period | {"metrics": intervals(figures)}
            for period, figures in zip(result.plan, result.figures, strict=True)
        ]
        return {
            "name": model.name,
            "time_unit": model.time_unit,
            "seed": model.run.seed,
            "confidence": model.run.confidence,
            "for": result.question.name,
            "requirements": [requirement.text for requirement in result.question.requirements],
            "answer": result.sentence,
            "promise": result.promise,
            "is_shown": result.is_shown,
            "hours": result.hours,
            "plan": plan,
            "shifts": result.shifts,
            "best": result.best,
            "warnings": warnings_as_data(result.warnings),
        }

    def rows(self) -> Records:
        return self.result.rows()

    def sheets(self) -> list[Table]:
        result = self.result
        rows = result.rows()
        shares = tuple(name for name in result.question.metrics if is_share(result.model, name))

        def cell(key: str, value: Any) -> Cell:
            return value if isinstance(value, str | int) else exact(value, key.startswith(shares))

        plan = [[cell(*entry) for entry in row.items()] for row in rows]
        shifts = [list(shift.values()) for shift in result.shifts]
        return [
            Table("plan", list(rows[0]), plan, "Each period's staff and required metrics.", 3),
            Table("shifts", ["day", "from", "to", "people"], shifts, "Who works when.", 3),
        ]


def _periods(result: StaffResult) -> Table:
    """A row for each period that has staff or jobs."""
    question = result.question
    counts = result.rota.counts.tolist()
    shown = [index for index, count in enumerate(counts) if count or result.figures[index]]
    columns: list[Row] = [
        ["from", *(question.labels[index] for index in shown)],
        [f"{question.noun}s", *(counts[index] for index in shown)],
    ]
    for name in question.metrics:
        columns.append(series(result.model, name, [result.figures[i].get(name) for i in shown]))
    return from_columns("Period by period", columns)


def _grid(result: StaffResult) -> Table | None:
    """The times of day by the weekdays, if the plan is of a week."""
    question = result.question
    step = question.seconds(question.every)
    if not question.is_weekly or question.seconds(question.cycle) != WEEK:
        return None
    days = result.rota.counts.reshape(7, int(DAY / step))
    times = [index for index, counts in enumerate(days.T) if counts.any()]
    columns: list[Row] = [["from", *(write_clock(int(index * step)) for index in times), "hours"]]
    for weekday, name in enumerate(WEEKDAYS):
        counts = days[(weekday - result.model.calendar.weekday(0)) % 7].tolist()
        if any(counts):
            hours = number(question.hours(sum(counts) * question.every))
            columns.append([name, *(counts[index] or "" for index in times), hours])
    return from_columns(f"The {question.noun}s of {question.name}", columns)


def _shifts(result: StaffResult) -> Table:
    """A row for each shift, with its people on each day."""
    people = {(f"{s['from']}-{s['to']}", s["day"]): s["people"] for s in result.shifts}
    days = list(dict.fromkeys(day for _, day in people))
    days.sort(key=lambda day: WEEKDAYS.index(day) if day in WEEKDAYS else 0)
    spans = [str(span) for span in result.question.spans]
    rows = [[span, *(people.get((span, day), 0) for day in days)] for span in spans]
    return Table("People on each shift", ["shift", *days], rows)
