"""A formula whose names have been looked up, and the readers of its kinds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from simmodels.errors import quote
from simmodels.model import fields
from simmodels.model.formulas.arithmetic import Quantity, fixed, quantity_of
from simmodels.model.formulas.leaves import (
    JOB_AGE,
    JOB_TYPE,
    JOB_VISIT,
    JOB_WORK,
    NOW,
    UNREAD,
    Constant,
    Reading,
    TypeOfJob,
)
from simmodels.model.formulas.names import known_names, look_up, read_literal
from simmodels.model.sections import Scope
from simmodels.text.formulas import (
    COMPARISONS,
    Literal,
    Name,
    Node,
    Operation,
    Total,
    parse,
    parts_of,
)

_LOGIC = ("and", "or", "not")
_SIGNS_OF_A_FORMULA = re.compile(r"[*×()<>=$]|\w\.[^\W\d]|\b(now|in_system)\b|[^e]\+(?!/?-)", re.I)


@dataclass(frozen=True, eq=False)
class Formula:
    """Arithmetic or a condition, on numbers and the present state."""

    text: str
    tree: Any
    guess: Fraction = Fraction(1)  # for estimates: its value for a usual new job, in a quiet line

    @cached_property
    def readings(self) -> tuple[Reading, ...]:
        """The parts of the state that it names."""
        return tuple(dict.fromkeys(n for n in parts_of(self.tree) if isinstance(n, Reading)))

    @property
    def is_condition(self) -> bool:
        return is_condition(self.tree)

    @property
    def constants(self) -> list[Fraction]:
        """The numbers in it, any of which may be a time."""
        return [abs(node.value) for node in parts_of(self.tree) if isinstance(node, Constant)]

    @property
    def value(self) -> Fraction | None:
        """Its value, if it names nothing that changes."""
        return None if self.readings else _typical(self.tree, {})


def _typical(tree: Any, attributes: Mapping[str, float]) -> Fraction:
    def guess(leaf: Any) -> Quantity:
        if isinstance(leaf, TypeOfJob) or leaf in (NOW, JOB_AGE, JOB_WORK):
            return fixed(0)
        is_attribute = leaf.subject == "attribute"
        return fixed(Fraction(attributes.get(leaf.quantity, 1)) if is_attribute else 1)

    try:
        quantity = quantity_of(tree, guess)
        return quantity.read(None) * quantity.unit
    except ZeroDivisionError:
        return Fraction(1)


def looks_like_a_formula(raw: Any, scope: Scope) -> bool:
    """Whether text that is no number and no distribution was meant as a formula."""
    if not isinstance(raw, str):
        return False
    words = set(re.findall(r"\w+", fields.name_key(raw)))
    lacks_its_prefix = not words.isdisjoint(
        map(fields.name_key, (*scope.attributes, *scope.parameters))
    )
    return lacks_its_prefix or bool(_SIGNS_OF_A_FORMULA.search(raw))


def read_formula(raw: Any, scope: Scope) -> Formula:
    """Reads a number or a condition."""
    text = fields.text(raw)
    tree = _looked_up(parse(text, known_names(scope)), scope)
    formula = Formula(text, tree, _typical(tree, scope.settings.attribute_means))
    if UNREAD not in formula.readings:
        check_kinds(tree, text)
    try:
        quantity = quantity_of(tree, lambda leaf: Quantity(lambda job: 1))
        if not formula.readings:
            quantity.read(None)
    except ZeroDivisionError:
        raise ValueError(f"{quote(text)} divides by zero") from None
    return formula


def read_condition(raw: Any, scope: Scope) -> Formula:
    """Reads a formula that is true or false."""
    formula = read_formula(raw, scope)
    if not formula.is_condition and UNREAD not in formula.readings:
        raise ValueError(f"{quote(raw)} is not a condition; compare it, as in {formula.text} > 0")
    return formula


def read_arithmetic(raw: Any, scope: Scope) -> Formula:
    """Reads a formula that gives a number."""
    formula = read_formula(raw, scope)
    if formula.is_condition:
        raise ValueError(
            f"{quote(raw)} is a condition, but a number is needed here. Inside arithmetic, a "
            "condition in brackets counts as 1 or 0"
        )
    return formula


def refuse_visit(formula: Formula) -> Formula:
    """For a formula that is read as a job arrives."""
    if JOB_VISIT in formula.readings:
        raise ValueError("names job.visit, but a job that arrives is at no phase yet")
    return formula


def _looked_up(node: Node, scope: Scope) -> Any:
    if isinstance(node, Literal):
        return read_literal(node.text, scope)
    if isinstance(node, Name):
        return look_up(node.text, scope)
    if isinstance(node, Total):
        raise ValueError("sum(...) is for requirements and objectives; here, add the terms with +")
    operands = [_looked_up(operand, scope) for operand in node.operands]
    if JOB_TYPE in operands:  # a type may be called 2, or now
        operands = [_as_type(*pair, scope) for pair in zip(node.operands, operands, strict=True)]
    return Operation(node.operator, tuple(operands))


def _as_type(typed: Node, found: Any, scope: Scope) -> Any:
    name = None if isinstance(typed, Operation) else fields.find_name(typed.text, scope.types)
    return TypeOfJob(name) if name else found


def is_condition(node: Any) -> bool:
    """Whether a tree is true or false, and not a number."""
    return isinstance(node, Operation) and node.operator in (*COMPARISONS, *_LOGIC)


def _is_type(node: Any) -> bool:
    return isinstance(node, TypeOfJob) or node == JOB_TYPE


def check_kinds(tree: Any, text: str) -> None:
    """Types are only compared with each other, and only conditions are joined."""
    misuses_type = _is_type(tree)
    for node in parts_of(tree):
        if not isinstance(node, Operation):
            continue
        if any(map(_is_type, node.operands)):
            misuses_type |= node.operator not in ("=", "!=") or JOB_TYPE not in node.operands
            misuses_type |= not all(map(_is_type, node.operands))
        if node.operator in _LOGIC and not all(map(is_condition, node.operands)):
            raise ValueError(
                f"in {quote(text)}, '{node.operator}' needs a whole comparison on each side, as in "
                "job.visit = 1 or job.visit = 2"
            )
    if misuses_type:
        raise ValueError(f"in {quote(text)}, a type can only be compared, as in job.type = gear")
