"""The pages of one design: that of `run`, and that of `theory`."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from simmodels.calibration.checking.result import CheckResult
from simmodels.cautions import Caution
from simmodels.engine.walkthrough.steps import HandStep
from simmodels.measure.metrics.choosing import ALL_METRICS, USUAL_METRICS, Breadth, MetricSet
from simmodels.model.model import Model
from simmodels.output.cells import Code, Table
from simmodels.output.design import records
from simmodels.output.design.assumptions import line_assumptions, run_assumptions
from simmodels.output.design.orders import late_orders, order_sheets, orders_as_data
from simmodels.output.design.outcome import (
    describe_highest_load,
    describe_outcome,
    may_have_bottleneck,
)
from simmodels.output.design.steps import step_records
from simmodels.output.design.tables import (
    chosen_table,
    frequency_tables,
    overview_tables,
    part_sheets,
    period_table,
    theory_table,
)
from simmodels.output.design.view import DesignView, key_figures
from simmodels.output.formats import intervals
from simmodels.output.guesses import GuessView
from simmodels.output.page import Page, Room, warnings_as_data
from simmodels.output.repeating import Source
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.frames import Records
from simmodels.studies.results import RunResult
from simmodels.studies.staffing.result import StaffResult
from simmodels.studies.theory import TheoryResult
from simmodels.studies.uncertain import describe_spread
from simmodels.text.quantities import write_time
from simmodels.text.units import unit_for_time
from simmodels.wording.figures import plural, time_in_unit

_MOST_ORDERS_PRINTED = 8

OfAModel = TypeVar(
    "OfAModel", bound=RunResult | StaffResult | StudyResult | TheoryResult | CheckResult
)


class ModelPage(Page[OfAModel]):
    """The page of any result that has a model."""

    @property
    def title(self) -> str:
        return self.result.model.name

    @property
    def warnings(self) -> Sequence[Caution]:
        return self.result.warnings

    def assumptions(self) -> list[Table]:
        return list(line_assumptions(self.result.model))

    def files(self) -> list[Path]:
        return self.result.model.files()

    def wanted(self, otherwise: MetricSet) -> MetricSet:
        """The metrics that were asked for or, if none were, these."""
        return MetricSet(tuple(self.metrics)) if self.metrics else otherwise


class RunPage(ModelPage[RunResult]):
    """The page of `simulate`. `steps` are the rows of `--events`."""

    heading = "The figures asked for"
    steps: Sequence[HandStep] = ()

    @property
    def about(self) -> str:
        return describe_run(self.result.model, self.result.replication_count, self.result.engine)

    @cached_property
    def design(self) -> DesignView:
        return DesignView(self.result.with_metrics(), asked=self.metrics)

    @property
    def guesses(self) -> GuessView | None:
        return GuessView(self.result.uncertain, self.metrics) if self.result.uncertain else None

    @property
    def source(self) -> Source:
        options = [("every", str(self.result.every))] if self.result.every else []
        options += (("histogram", table.classes.typed) for table in self.result.frequencies)
        options += self.guesses.options if self.guesses else ()
        return Source(self.result.model, "run", options)

    def brief(self) -> list[str | Table | Code]:
        result = self.result.with_metrics(self.wanted(USUAL_METRICS))
        asked: list[str | Table] = [period_table(result, self.metrics), *frequency_tables(result)]
        if self.guesses:
            asked.append(self.guesses.table)
        if self.metrics:
            return [chosen_table(result, self.metrics), *asked]
        hint = "For every metric, add --metrics all."
        if any(result.mean(f"{phase.name}.resource_wait_share") for phase in result.model.phases):
            hint = f"A phase waits when it has a job but lacks a resource or a stock. {hint}"
        if may_have_bottleneck(result.model):
            hint += " The bottleneck is named in a --report."
        answer = f"{describe_outcome(result)} {describe_highest_load(result)}"
        late = late_orders(result, _MOST_ORDERS_PRINTED, has_range=False)
        asked += [late.note, late] if late.rows else []
        return [*overview_tables(result), *asked, hint, answer, describe_spread(result.uncertain)]

    def tables(self, room: Room) -> list[Table]:
        result = self.result.with_metrics(self.wanted(USUAL_METRICS))
        return [chosen_table(result, self.metrics)] if 0 < len(self.metrics) <= room.rows else []

    def assumptions(self) -> list[Table]:
        run = run_assumptions(self.result.model, self.result.replication_count)
        return [*super().assumptions(), run]

    def document(self) -> dict[str, Any]:
        result = self.result.with_metrics(self.wanted(ALL_METRICS))
        document = about_the_run(result) | design_as_data(result, self.metrics)
        if result.by_period:
            document["periods"] = [
                place | {"metrics": partial(intervals, period.metrics)}
                for period, place in zip(result.by_period, result.period_places(), strict=True)
            ]
        document["loads"] = [
            each._asdict() | {"load": each.load if math.isfinite(each.load) else None}
            for each in result.loads
        ]
        document |= orders_as_data(result)
        if self.guesses:
            document["uncertain"] = self.guesses.as_data()
        if result.frequencies:
            document["histograms"] = {
                table.classes.subject: table.rows for table in result.frequencies
            }
        return document | ({"events": step_records(result.model, self.steps)} if self.steps else {})

    def rows(self) -> Records:
        """The guesses, the steps or the histograms if they were asked for, and else the figures."""
        if self.guesses:
            return self.guesses.rows()
        if asked := step_records(self.result.model, self.steps) or self.result.histogram_rows():
            return asked
        rows = self.result.with_metrics(self.wanted(ALL_METRICS)).rows()
        if self.result.by_period:
            no_period = dict.fromkeys(self.result.period_places()[0])
            rows = self.result.period_rows() + [no_period | row for row in rows]
        return [row for row in rows if not self.metrics or row["metric"] in self.metrics]

    def sheets(self) -> Iterator[Table]:
        result = self.result.with_metrics(self.wanted(ALL_METRICS).widened(Breadth.USUAL))
        yield from order_sheets(self.result)
        yield from part_sheets(result)
        yield records.costs(result)
        yield records.results(result, self.metrics)
        yield records.periods(result, self.metrics)
        yield from records.events(result.model, step_records(result.model, self.steps))
        yield records.histograms(result)
        yield records.replications(result)


class TheoryPage(ModelPage[TheoryResult]):
    """The page of `theory`."""

    heading = "Exact values"

    @property
    def about(self) -> str:
        return f"Exact steady-state values: {self.result.method}."

    @property
    def answer(self) -> str:
        told = "; ".join(
            f"{key_figure.words} {key_figure.value}" for key_figure in key_figures(self._as_a_run())
        )
        return f"In the long run: {told}." if told else f"{self.result.method}."

    @property
    def source(self) -> Source:
        return Source(self.result.model, "theory")

    def brief(self) -> list[str | Table | Code]:
        return [theory_table(self.result, self.metrics)]

    def tables(self, room: Room) -> list[Table]:
        return [theory_table(self.result, self.metrics)._replace(name="Exact values")]

    def document(self) -> dict[str, Any]:
        model = self.result.model
        exact = {row["metric"]: row["mean"] for row in self.rows()}
        about = {"name": model.name, "time_unit": model.time_unit, "method": self.result.method}
        return about | {"metrics": exact}

    def rows(self) -> Records:
        rows = self.result.rows()
        return [row for row in rows if not self.metrics or row["metric"] in self.metrics]

    def sheets(self) -> list[Table]:
        return [*part_sheets(self._as_a_run()), records.exact_results(self.result, self.metrics)]

    def _as_a_run(self) -> RunResult:
        """The exact values as intervals of no width."""
        exact = {name: Interval(value, value, value) for name, value in self.result.metrics.items()}
        return RunResult(self.result.model, "", None, exact)


def about_the_run(result: RunResult | StudyResult) -> dict[str, Any]:
    """The facts with which the JSON of every simulation begins."""
    model = result.model
    return {
        "name": model.name,
        "time_unit": model.time_unit,
        "engine": result.engine,
        "seed": model.run.seed,
        "confidence": model.run.confidence,
        "replications": model.run.replications,
        "warmup": float(model.run.warmup_time),
        "warnings": warnings_as_data(result.warnings),
    }


def design_as_data(result: RunResult, metrics: Sequence[str]) -> dict[str, Any]:
    """One design in JSON, with these metrics or with all that it has."""
    return {
        "replications": result.replication_count,
        "metrics": partial(intervals, result.metrics, metrics),
        **({"costs": partial(intervals, result.costs)} if result.costs else {}),
        "warnings": warnings_as_data(result.warnings),
    }


def describe_run(model: Model, replications: int | None, engine: str) -> str:
    """Says how long the run was, with its seed, engine and confidence."""
    run = model.run
    if run.duration:
        length = f"of {_length(model, run.duration)}"
    else:
        length = f"until {run.jobs:,} jobs are served" if run.jobs else "until the last job leaves"
    if run.warmup_time:
        length += f" after a warm-up of {_length(model, run.warmup_time)}"
    count = "Replications" if replications is None else plural(replications, "replication")
    text = f"{count} {length}; seed {run.seed}; {engine} engine."
    if model.is_random and replications != 1:
        text += f" Figures have their {run.confidence * 100:g}% confidence intervals."
    return text


def _length(model: Model, time: Fraction) -> str:
    """A time as it would be typed, unless that runs into thousands."""
    text = write_time(time, model.time_unit)
    unit = unit_for_time(model.time_unit, float(time))
    return time_in_unit(float(time), unit, 4) if "," in text and unit.name else text
