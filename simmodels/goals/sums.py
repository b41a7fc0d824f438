"""Multiplies out a formula of metrics and settings into a weighted sum."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from simmodels.goals.terms import Term
from simmodels.model.formulas.arithmetic import Quantity, quantity_of
from simmodels.text.formulas import FUNCTIONS, Operation, parts_of

Setting = Callable[[Term], Fraction]
_ONLY_SUMS = "only a weighted sum of metrics has an interval that a promise can rest on"


class NotLinear(ValueError):
    """The formula is not a weighted sum of its terms."""


class Sum(NamedTuple):
    """Terms with their weights, and a number that is added to them."""

    weights: dict[Term, Fraction]
    constant: Fraction

    def times(self, factor: Fraction) -> "Sum":
        weights = {term: weight * factor for term, weight in self.weights.items()}
        return Sum(weights, self.constant * factor)


def terms_in(node: Any) -> list[Term]:
    """The metrics and settings in a tree, each once."""
    return list(dict.fromkeys(part for part in parts_of(node) if isinstance(part, Term)))


def names_a_metric(node: Any) -> bool:
    """Whether a formula needs a simulation, and not only settings."""
    return any(term.metric for term in terms_in(node))


def value_of(node: Any, setting: Setting | None) -> Fraction:
    """The exact value of a tree that names no metric. A condition gives 1 or 0."""

    def of_term(term: Term) -> Quantity:
        assert setting
        return Quantity(lambda job: setting(term))

    quantity = quantity_of(node, of_term)
    return quantity.read(None) * quantity.unit


def check_linear(node: Any) -> None:
    """Raises NotLinear with the reason, unless this is a weighted sum of its metrics."""
    for part in parts_of(node):
        if not isinstance(part, Operation) or part.operator in ("+", "negate"):
            continue
        measured = list(map(names_a_metric, part.operands))
        if part.operator == "*" and all(measured):
            raise NotLinear(f"it multiplies two metrics, but {_ONLY_SUMS}")
        if part.operator == "/" and measured[1]:
            raise NotLinear(
                f"it divides by a metric, but {_ONLY_SUMS}; multiply both sides by that metric, "
                "as in lost <= 5% * arrived"
            )
        if part.operator not in ("*", "/") and any(measured):
            inside = part.operator if part.operator in FUNCTIONS else "an inner condition"
            raise NotLinear(
                f"it has a metric in {inside}, but {_ONLY_SUMS}; compare each metric by itself, "
                "and join the comparisons with 'and'"
            )


def sum_of(node: Any, setting: Setting | None = None) -> Sum:
    """The tree as a sum. With no `setting` to give their values, settings are terms too."""
    if not (names_a_metric(node) if setting else terms_in(node)):
        return Sum({}, value_of(node, setting))
    if isinstance(node, Term):
        return Sum({node: Fraction(1)}, Fraction())
    parts = [sum_of(operand, setting) for operand in node.operands]
    first = parts[0]
    last = parts[-1]
    if node.operator == "+":
        return _total(parts)
    if node.operator == "negate":
        return first.times(Fraction(-1))
    if node.operator == "*" and not first.weights:
        return last.times(first.constant)
    if node.operator in ("*", "/") and not last.weights:
        return first.times(last.constant if node.operator == "*" else 1 / last.constant)
    raise NotLinear


def _total(parts: list[Sum]) -> Sum:
    weights: dict[Term, Fraction] = {}
    for part in parts:
        for term, weight in part.weights.items():
            weights[term] = weights.get(term, 0) + weight
    return Sum(weights, sum((part.constant for part in parts), Fraction()))
