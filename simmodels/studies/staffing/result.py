"""The result of `staff`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simmodels.arrays import Flags, in_any_row
from simmodels.cautions import Caution
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.studies.frames import Records, frame, notebook_view
from simmodels.studies.results import RunResult
from simmodels.studies.staffing import sentences
from simmodels.studies.staffing.question import StaffQuestion
from simmodels.studies.staffing.rota import Rota
from simmodels.studies.staffing.search import Proof
from simmodels.studies.staffing.trials import Trial
from simmodels.text.days import DAILY, DAY, write_time_of_day

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class StaffResult:
    """How many are needed in each period, and how the line does with them.

    Attributes:
        sentence: The answer in words.
        promise: How sure it is.
        is_shown: Whether the requirements were shown to hold, with the model's confidence.
        figures: For each period, the required metrics; empty if no jobs come in it.
        design: The model's own run, with this plan.
    """

    rota: Rota
    sentence: str
    promise: str
    is_shown: bool
    figures: list[dict[str, Interval]]
    design: RunResult

    @classmethod
    def of(
        cls, proof: Proof, judged: Flags, today: Trial | None, design: RunResult
    ) -> "StaffResult":
        """The result of a search that ended in this proof."""
        question = proof.rota.question
        figures: list[dict[str, Interval]] = [{} for _ in range(question.count)]
        for index in np.flatnonzero(in_any_row(judged)).tolist():
            if summary := proof.trial.periods.get(index):
                figures[index] = dict(summary.intervals(question.metrics))
        sentence = sentences.describe_plan(proof.rota, judged, today)
        promise = sentences.describe_proof(proof, judged)
        return cls(proof.rota, sentence, promise, not proof.in_doubt.any(), figures, design)

    @property
    def question(self) -> StaffQuestion:
        return self.rota.question

    @property
    def model(self) -> Model:
        """The model as it was given. `design.model` has the plan in it."""
        return self.question.model

    @property
    def warnings(self) -> list[Caution]:
        """What could make the answer misleading."""
        return self.design.warnings

    @property
    def hours(self) -> float:
        """The channel hours or unit hours of one day or week."""
        return self.rota.hours

    @property
    def best(self) -> dict[str, Any]:
        """The settings that put the plan into the model, as `load` takes them."""
        return self.rota.settings

    @property
    def plan(self) -> Records:
        """For each period: its `begin` and `end` in the model's unit, `label`, and `channels`."""
        every = self.question.every
        counts = self.rota.counts.tolist()
        return [
            {
                "begin": float(index * every),
                "end": float((index + 1) * every),
                "label": label,
                "channels": counts[index],
            }
            for index, label in enumerate(self.question.labels)
        ]

    @property
    def shifts(self) -> Records:
        """If shifts were given, each one that is worked: its `day`, `from`, `to` and `people`."""
        question = self.question
        days = question.seconds(question.cycle) // DAY
        records = []
        for shift, people in zip(self.rota.shifts, self.rota.people.tolist(), strict=True):
            if people and question.spans:
                day, span = self.rota.day_and_span(shift)
                name = self.model.calendar.label(day * DAY, False, days > 7) if days > 1 else DAILY
                begin, end = map(write_time_of_day, span)
                records.append({"day": name, "from": begin, "to": end, "people": people})
        return records

    def rows(self) -> Records:
        """The plan, with the mean and the limits of each required metric."""
        rows = self.plan
        for row, figures in zip(rows, self.figures, strict=True):
            for name in self.question.metrics:
                mean, low, high = figures.get(name, Interval(None))
                row |= {name: mean, f"{name}_low": low, f"{name}_high": high}
        return rows

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each period, as in the CSV file."""
        return frame(self.rows())

    def __repr__(self) -> str:
        staffed = self.table[self.table.channels > 0].to_string(index=False)
        return f"{self.sentence} {self.promise}\n{staffed}"

    def _repr_html_(self) -> str:
        staffed = self.table[self.table.channels > 0]
        return notebook_view(f"{self.sentence} {self.promise}", self.warnings, staffed)
