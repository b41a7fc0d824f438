"""Requirements such as `main.wait_p95 <= 10 min` and `a.queue + b.queue = 6`."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from simmodels.errors import ModelError, Problem, quote
from simmodels.goals.sums import NotLinear, check_linear, names_a_metric, sum_of, terms_in, value_of
from simmodels.goals.terms import Term, find_term, terms_of_total
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.metrics.metric import Kind
from simmodels.model.formulas.formula import MIRRORED, check_kinds, is_condition
from simmodels.model.formulas.leaves import Constant
from simmodels.model.formulas.names import exactly, read_literal
from simmodels.model.model import Model
from simmodels.model.typed_tree import typed_at
from simmodels.text.formulas import (
    COMPARISONS,
    Literal,
    Name,
    Operation,
    Total,
    is_literal,
    parse,
    parts_of,
    write,
)
from simmodels.text.quantities import last_unit, without_currency

_FORM = 'write a comparison, such as "main.wait_p95 <= 10 min"'
_ROUNDING = 1e-9
MARGIN = 0.005  # of the bound
_MOST_MARGIN_OF_THE_REST = 0.05  # for a share near 100%, of what it leaves

_PER_CENT = 100


@dataclass(frozen=True)
class Requirement:
    """A weighted sum of metrics and settings, compared with a bound.

    If its weights or its bound follow from settings, only `in_design` can give them. A condition
    on settings alone need not be a sum at all. Both kinds have a `formula` and no `terms`.
    """

    text: str
    named: tuple[Term, ...]
    terms: tuple[tuple[float, Term], ...] = ()
    sign: str = "<="
    bound: float = 0.0
    formula: Operation | None = None

    @property
    def metrics(self) -> list[str]:
        """The names of its metrics; empty if it has only settings."""
        return [term.name for term in self.named if term.metric]

    @property
    def margin(self) -> float:
        """The amount by which a design may meet the bound, and a search still pass it over."""
        margin = MARGIN * abs(self.bound)
        if all(term.metric and term.metric.kind is Kind.SHARE for _, term in self.terms):
            return min(margin, _MOST_MARGIN_OF_THE_REST * abs(1 - self.bound))
        return margin

    @property
    def rounding(self) -> float:
        """How near the bound a sum counts as equal to it; negative if equal is not enough."""
        scale = abs(self.bound) or min((abs(w) for w, _ in self.terms if w), default=1)
        return _ROUNDING * scale * (1 if "=" in self.sign else -1)

    def may_hold(self, least: Any, most: Any) -> Any:
        """Whether a sum from `least` to `most` could meet the bound. They may be arrays."""
        low_enough = least <= self.bound + self.rounding
        high_enough = most >= self.bound - self.rounding
        if self.sign == "=":
            return low_enough & high_enough
        return low_enough if "<" in self.sign else high_enough

    def holds_for_settings(self, model: Model) -> bool:
        """Whether a model meets this requirement, which must name only settings."""
        return self.holds_for(lambda term: term.setting_in(model))

    def holds_for(self, setting: Callable[[Term], float]) -> bool:
        """Whether it holds with these values of its settings. It may raise ZeroDivisionError."""
        if self.formula:
            return bool(value_of(self.formula, lambda term: exactly(setting(term))))
        total = sum(weight * setting(term) for weight, term in self.terms)
        return bool(self.may_hold(total, total))

    def in_design(self, model: Model) -> "Requirement":
        """This requirement on metrics, with the weights and the bound that it has in a model."""
        if self.formula is None:
            return self
        return self.as_sum(self.formula, lambda term: exactly(term.setting_in(model)))

    def as_sum(
        self, comparison: Operation, setting: Callable[[Term], Fraction] | None = None
    ) -> "Requirement":
        """It with the terms of a comparison on the left. Settings with a value are no terms."""
        left, right = comparison.operands
        weights, constant = sum_of(Operation("+", (left, Operation("negate", (right,)))), setting)
        terms = tuple((float(weight), term) for term, weight in weights.items())
        bound = float(-constant)
        return replace(self, terms=terms, sign=comparison.operator, bound=bound, formula=None)


def read_requirements(model: Model, texts: Iterable[str] | str) -> list[Requirement]:
    """Reads one requirement or several, or raises ModelError with every mistake."""
    requirements: list[Requirement] = []
    problems = []
    for text in texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]:
        setting = f"the requirement {quote(text)}"
        try:
            requirements += _read_text(model, " ".join(str(text).split()))
        except ValueError as error:
            problems.append(Problem(str(error), setting=setting))
        except ZeroDivisionError:
            problems.append(Problem("divides by zero", setting=setting))
        except OverflowError:
            problems.append(Problem("its numbers are too large", setting=setting))
    if problems:
        raise ModelError(*problems)
    return requirements


def _read_text(model: Model, text: str) -> list[Requirement]:
    """Conditions that are joined by `and` are requirements of their own."""
    tree = parse(text, names_of(model)) if text else None
    if not is_condition(tree):
        raise ValueError(_FORM)
    check_kinds(tree, text)
    parts = list(_joined_by_and(tree))
    found = [_read_one(look_up(model, part), write(part) if parts[1:] else text) for part in parts]
    if model.document.has_implied_unit and any(map(_has_a_bare_time, found)):
        raise ValueError("the model has no time_unit, so give the bound its unit, as in 5 min")
    return found


def _has_a_bare_time(requirement: Requirement) -> bool:
    kinds = {term.metric.kind for term in requirement.named if term.metric}
    has_unit = any(last_unit(word) for word in re.split(r"[\s<>=()*]+", requirement.text))
    return (
        bool(kinds & {Kind.TIME, Kind.RATE, Kind.COST_RATE} and requirement.bound) and not has_unit
    )


def _joined_by_and(condition: Any) -> Iterator[Operation]:
    if condition.operator != "and":
        yield condition
        return
    for operand in condition.operands:
        yield from _joined_by_and(operand)


def _read_one(condition: Operation, text: str) -> Requirement:
    named = tuple(terms_in(condition))
    if not named:
        raise ValueError(f"it names no metric or setting; {_FORM}")
    requirement = Requirement(text, named, formula=condition)
    if requirement.metrics:
        return _on_metrics(requirement, condition)
    try:
        is_sum = condition.operator in (*MIRRORED, "=")
        return requirement.as_sum(condition) if is_sum else requirement
    except NotLinear:
        return requirement


def _on_metrics(requirement: Requirement, condition: Operation) -> Requirement:
    sign = condition.operator
    if sign in ("=", "!="):
        raise ValueError("a metric is never exactly equal to a number; use <= or >=")
    if sign == "or":
        raise ValueError(
            "'or' cannot join conditions on metrics, since each requirement is tested by itself "
            "for the promise; ask once for each side"
        )
    if sign == "not":
        raise ValueError("'not' cannot stand before a metric; write the opposite comparison")
    left, right = condition.operands
    if not names_a_metric(left):
        left, right = right, left
        condition = Operation(MIRRORED[sign], (left, right))
    by_design = replace(requirement, formula=condition)
    check_linear(left)
    check_linear(right)
    if any(not term.metric for term in terms_in(right)):
        return by_design  # the margin is a share of the bound, so the bound must hold the settings
    try:
        return requirement.as_sum(condition)
    except NotLinear:
        return by_design


def names_of(model: Model) -> set[str]:
    """The names that a requirement must keep whole."""
    return {
        *model.scope.owners,
        *(step for name in catalog(model) for step in model.steps_of(name)),
    }


def look_up(model: Model, condition: Operation) -> Operation:
    """The tree with a term for each name, and a constant for each number."""
    return _Reader(model).read(_with_terms(model, condition))


def _with_terms(model: Model, node: Any) -> Any:
    if isinstance(node, Name):
        return find_term(model, node.text)
    if isinstance(node, Total):
        return Operation("+", terms_of_total(model, node))
    if isinstance(node, Operation):
        return Operation(node.operator, tuple(_with_terms(model, each) for each in node.operands))
    return node


@dataclass(frozen=True)
class _Reader:
    """Reads numbers. Those that are added to `leading`, or compared with it, are in its units."""

    model: Model
    leading: Term | None = None

    def read(self, node: Any) -> Any:
        if isinstance(node, Term):
            self._check_parameter(node)
            return node
        if isinstance(node, Literal):
            if self.leading:
                return Constant(exactly(self.leading.read_amount(self.model, node.text)))
            return read_literal(node.text, self.model.scope)
        if node.operator == "negate" and isinstance(node.operands[0], Literal):
            typed = without_currency(node.operands[0].text)
            if not typed.startswith("-") and ":" not in typed:
                return self.read(Literal(f"-{typed}"))
        reader = self
        if node.operator in COMPARISONS:
            reader = _Reader(self.model, self._leading_in(node))
        elif node.operator in ("*", "/"):
            reader = _Reader(self.model)
        found = Operation(node.operator, tuple(map(reader.read, node.operands)))
        if self.leading and not (reader.leading or terms_in(node) or _has_unit(node)):
            self.leading.read_amount(self.model, f"{float(value_of(found, None)):g}")
        return found

    def _leading_in(self, comparison: Operation) -> Term | None:
        """The term whose units the sides have. A product may have other units than its parts."""
        terms = terms_in(comparison)
        leading = next((term for term in terms if term.metric), terms[0] if terms else None)
        kind = leading.metric.kind if leading and leading.metric else None
        for part in parts_of(comparison):
            if not isinstance(part, Operation) or part.operator not in ("*", "/"):
                continue
            named = terms_in(part)
            if named and (_has_unit(part) or all(map(terms_in, part.operands))):
                return leading if kind is Kind.COST_RATE else None
            if kind is Kind.SHARE and named and Literal(str(_PER_CENT)) in part.operands:
                return None
        return leading

    def _check_parameter(self, term: Term) -> None:
        """A parameter that is a bound must be as clear as a number in its place."""
        if not (self.leading and self.leading.metric and term.name.startswith("$")):
            return
        typed = typed_at(self.model.document.tree, term.location)
        if isinstance(typed, str) and is_literal(typed):
            try:
                self.leading.read_amount(self.model, typed)
            except ValueError as error:
                raise ValueError(f"{term.name} is {quote(typed)}: {error}") from None


def _has_unit(node: Any) -> bool:
    literals = (part for part in parts_of(node) if isinstance(part, Literal))
    return any(last_unit(without_currency(literal.text)) for literal in literals)
