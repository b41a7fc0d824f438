"""Writes down the value of each of the user's `measures` through time."""

from fractions import Fraction

from simmodels import limits
from simmodels.engine.formulas.evaluator import Evaluator
from simmodels.engine.instant import MEASURE, Alarm
from simmodels.engine.recorder import PoolLog, pack_hold
from simmodels.measure.records import PARTS_OF_A_MEASURE
from simmodels.model.clock import NEVER
from simmodels.model.formulas.formula import Formula
from simmodels.model.routing.stages import OUTSIDE


class Measure:
    """It is read at the end of each instant with a change, since only what lasts can count."""

    def __init__(self, formula: Formula, evaluator: Evaluator, log: PoolLog) -> None:
        self.env = evaluator.env
        self.formula = formula
        self.evaluator = evaluator
        self.read = evaluator.value(formula, unit=Fraction(1, PARTS_OF_A_MEASURE))
        self.log = log
        self.value = 0
        self.since = 0
        self.alarm = Alarm(self.env)
        self.is_due = False
        evaluator.state.follow(formula, self._note_change)
        self._note_change()

    def _note_change(self) -> None:
        if not self.is_due:
            self.is_due = True
            self.alarm.call(self._take_reading, 0, MEASURE)

    def _take_reading(self) -> None:
        self.is_due = False
        value = round(self.read(None))
        if value == self.value:
            return
        if abs(value) > limits.MEASURE * PARTS_OF_A_MEASURE:
            fault = f"is past the limit of {limits.MEASURE:,} for a measure; divide it by a number"
            raise self.evaluator.failure(self.formula, OUTSIDE, None, fault)
        self._record(self.env.ticks)
        self.value = value
        self.since = self.env.ticks

    def record_unfinished(self) -> None:
        """Writes down its present value."""
        self._record(NEVER)

    def _record(self, end: int) -> None:
        if self.value:
            self.log["values"] += pack_hold(0, self.value, self.since, end)
