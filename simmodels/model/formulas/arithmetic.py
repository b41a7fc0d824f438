"""Turns a formula's tree into a function of a job, which is exact and still quick.

Each part gives a whole number of its own unit, such as ticks or tenths. The units are known
beforehand, so a fraction is made only where a formula divides by something that varies.
"""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from simmodels.model.formulas.leaves import Constant
from simmodels.text.formulas import Operation

Read = Callable[[Any], Any]  # of a job, or of None where there is none

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def _nearest(value: Fraction) -> int:
    """A half goes away from 0, as in a spreadsheet."""
    size = math.floor(abs(value) + Fraction(1, 2))
    return size if value >= 0 else -size


_ROUNDINGS: dict[str, Callable[[Any], int]] = {
    "round": _nearest,
    "ceil": math.ceil,
    "floor": math.floor,
}


class Quantity(NamedTuple):
    """Its value is what `read` gives, times its unit."""

    read: Read
    unit: Fraction = Fraction(1)
    fixed: Any = None  # what `read` always gives, if it does not vary

    def in_unit(self, unit: Fraction) -> Read:
        """The function that gives the value in another unit."""
        factor: Any = self.unit / unit
        factor = int(factor) if factor.denominator == 1 else factor
        read = self.read
        if self.fixed is not None:
            return fixed(self.fixed * factor).read
        return read if factor == 1 else lambda job: read(job) * factor


def fixed(count: Any, unit: Fraction = Fraction(1)) -> Quantity:
    """A quantity that does not vary."""
    return Quantity(lambda job: count, unit, count)


def quantity_of(node: Any, of_leaf: Callable[[Any], Quantity]) -> Quantity:
    """The quantity that a tree stands for. A condition gives True or False."""
    if isinstance(node, Constant):
        return fixed(node.value.numerator, Fraction(1, node.value.denominator))
    if not isinstance(node, Operation):
        return of_leaf(node)
    first, *later = node.operands
    of_later = _perhaps_unread if node.operator in ("and", "or") else quantity_of
    operands = [quantity_of(first, of_leaf), *(of_later(operand, of_leaf) for operand in later)]
    result = _apply(node.operator, operands)
    if all(operand.fixed is not None for operand in operands):
        return fixed(result.read(None), result.unit)
    return result


def _perhaps_unread(node: Any, of_leaf: Callable[[Any], Quantity]) -> Quantity:
    """In `$n > 0 and 6 / $n < 2`, a division by zero is a mistake only if it is reached."""
    try:
        return quantity_of(node, of_leaf)
    except ZeroDivisionError:
        return Quantity(lambda job: Fraction(1, 0))


def _apply(sign: str, operands: list[Quantity]) -> Quantity:
    first = operands[0].read
    if sign == "negate":
        return Quantity(lambda job: -first(job), operands[0].unit)
    if sign in _ROUNDINGS:
        exact = operands[0].in_unit(Fraction(1))
        to_whole = _ROUNDINGS[sign]
        return Quantity(lambda job: to_whole(exact(job)))
    if sign == "not":
        return Quantity(lambda job: not first(job))
    if sign in ("and", "or"):
        return Quantity(_joined(sign, [operand.read for operand in operands]))
    if sign == "*":
        second = operands[1].read
        return Quantity(lambda job: first(job) * second(job), operands[0].unit * operands[1].unit)
    if sign == "/":
        return _quotient(*operands)
    unit = _common_unit([operand.unit for operand in operands])
    reads = [operand.in_unit(unit) for operand in operands]
    if sign in _COMPARISONS:
        return Quantity(_combined(_COMPARISONS[sign], reads))
    of_two: Any = {"+": operator.add, "min": min, "max": max}[sign]
    return Quantity(_combined(of_two, reads), unit)


def _common_unit(units: Sequence[Fraction]) -> Fraction:
    """The largest unit of which all these are whole multiples."""
    numerator = math.gcd(*(unit.numerator for unit in units))
    return Fraction(numerator, math.lcm(*(unit.denominator for unit in units)))


def _combined(of_two: Callable[[Any, Any], Any], reads: list[Read]) -> Read:
    """Halving the list keeps the calls shallow."""
    if len(reads) == 1:
        return reads[0]
    left = _combined(of_two, reads[: len(reads) // 2])
    right = _combined(of_two, reads[len(reads) // 2 :])
    return lambda job: of_two(left(job), right(job))


def _joined(sign: str, reads: list[Read]) -> Read:
    """Later conditions are read only if they matter, so an earlier one can guard a division."""
    if len(reads) == 1:
        return reads[0]
    left = _joined(sign, reads[: len(reads) // 2])
    right = _joined(sign, reads[len(reads) // 2 :])
    if sign == "and":
        return lambda job: left(job) and right(job)
    return lambda job: left(job) or right(job)


def _quotient(top: Quantity, bottom: Quantity) -> Quantity:
    unit = top.unit / bottom.unit
    if bottom.fixed is not None and bottom.fixed > 0:
        return Quantity(top.read, unit / bottom.fixed)
    return Quantity(lambda job: Fraction(top.read(job), bottom.read(job)), unit)
