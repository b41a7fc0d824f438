"""The counts and times at which formulas change what the line does.

A queue that grows toward such a count is no sign of overload, since a rule may stop it there.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from simmodels.model.formulas.arithmetic import Quantity, fixed, quantity_of
from simmodels.model.formulas.formula import Formula
from simmodels.model.formulas.leaves import JOB_AGE, JOB_TYPE, NOW, Reading
from simmodels.model.model import Model, once_per_model
from simmodels.text.formulas import COMPARISONS, Operation, parts_of

_MOST_DOUBLINGS = 40
_HALVINGS = 12


@once_per_model
def steering(model: Model) -> list[Formula]:
    """The formulas that act on the line. Those of `measures` only watch it."""
    return [formula for formula, where in model.formulas.items() if where[0] != "measures"]


@once_per_model
def largest_count(model: Model) -> float:
    """About the largest number of jobs at which a formula turns; 0 if none does."""
    turns = (
        _turning_point(choice, reading)
        for choice in _choices(model)
        for reading in _readings(choice)
        if reading.subject in ("phase", "line") and reading != NOW
    )
    return max(turns, default=0.0)


def grows_with_level(formula: Formula, stock: str) -> bool:
    """Whether a formula goes on changing with a stock's level, however high that is."""
    high = Fraction(2**_MOST_DOUBLINGS)
    level = Reading("stock", "level", stock)
    at_high = _value(formula.tree, level, high) or Fraction()
    at_double = _value(formula.tree, level, 2 * high) or Fraction()
    return abs(at_double - at_high) >= 1


def highest_level(model: Model, stock: str) -> float:
    """About the highest level of a stock at which a formula turns; 0 if none does."""
    return _highest_turn(model, Reading("stock", "level", stock))


@once_per_model
def longest_age(model: Model) -> float:
    """About the greatest age of a job at which a formula turns; 0 if none does."""
    return _highest_turn(model, JOB_AGE)


@once_per_model
def clock_changes(model: Model) -> list[float]:
    """The fixed times that formulas compare `now` with, at each of which the line changes."""
    times = set()
    for choice in (choice for choice in _choices(model) if _readings(choice) == {NOW}):
        at_0, at_1 = (_lead(choice, NOW, Fraction(time)) for time in (0, 1))
        if at_0 != at_1:
            times.add(float(at_0 / (at_0 - at_1)))
    return sorted(time for time in times if time > 0)


def _highest_turn(model: Model, reading: Reading) -> float:
    choices = (choice for choice in _choices(model) if reading in _readings(choice))
    return max((_turning_point(choice, reading) for choice in choices), default=0.0)


def _choices(model: Model) -> Iterator[Operation]:
    """Every comparison of numbers, and every min and max, in the formulas that steer."""
    for node in (node for formula in steering(model) for node in parts_of(formula.tree)):
        is_choice = isinstance(node, Operation) and node.operator in (*COMPARISONS, "min", "max")
        if is_choice and JOB_TYPE not in _readings(node):
            yield node


def _readings(node: Operation) -> set[Reading]:
    return {part for part in parts_of(node) if isinstance(part, Reading)}


def _lead(choice: Operation, reading: Reading, value: Fraction) -> Fraction:
    """How far the first side is above the last, with this reading and all others at 1."""
    first, last = (_value(choice.operands[side], reading, value) for side in (0, -1))
    return Fraction() if first is None or last is None else first - last


def _value(tree: Any, reading: Reading, value: Fraction) -> Fraction | None:
    """Its value with this reading and all others at 1; None if that divides by 0."""

    def of_leaf(leaf: Any) -> Quantity:
        return fixed(value if leaf == reading else 1)

    try:
        quantity = quantity_of(tree, of_leaf)
    except ZeroDivisionError:
        return None
    return quantity.fixed * quantity.unit


def _turning_point(choice: Operation, reading: Reading) -> float:
    """About the value of a reading beyond which the same side always leads."""

    def leads(value: Fraction) -> bool:
        return _lead(choice, reading, value) > 0

    values = [Fraction(), *(Fraction(2**power) for power in range(_MOST_DOUBLINGS))]
    in_the_end = leads(values[-1])
    low = next((value for value in reversed(values) if leads(value) != in_the_end), None)
    if low is None:
        return 0.0
    high = max(2 * low, Fraction(1))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if leads(middle) == in_the_end else (middle, high)
    return float(high)
