"""A formula whose names have been looked up, the readers of its kinds, and where formulas stand."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from simmodels.errors import quote
from simmodels.model import fields
from simmodels.model.formulas.arithmetic import Quantity, fixed, quantity_of
from simmodels.model.formulas.leaves import (
    JOB_AGE,
    JOB_SIZE,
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
from simmodels.model.sections import Scope, Section
from simmodels.text.documents import Location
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

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
# What holds just after a time is taken to hold at it, so `now > 8` opens at 8 and not a tick later.
_FROM_NOW_ON = {"<": "<", "<=": "<", ">": ">=", ">=": ">="}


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
        is_attribute = leaf.subject == "attribute" or leaf == JOB_SIZE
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


def watched(formula: Formula) -> Formula:
    """The formula, ready to be followed. It has no job, and compares `now` only with numbers."""
    for reading in formula.readings:
        if reading.needs_a_job:
            raise ValueError(f"names {quote(reading.text)}, but there is no job here")
    if UNREAD in formula.readings:
        return formula
    return replace(formula, tree=_with_clear_times(formula.tree))


def times_of_change(formula: Formula) -> list[Fraction]:
    """The times at which a watched formula may change although no job moves."""
    parts = (node for node in parts_of(formula.tree) if isinstance(node, Operation))
    bounds = (Formula("", node.operands[1]).value for node in parts if node.operands[0] == NOW)
    return sorted({bound for bound in bounds if bound is not None and bound > 0})


def _with_clear_times(node: Any) -> Any:
    if node == NOW:
        raise ValueError(
            "here now can only be compared with a fixed time, as in now >= 8 h; for hours that "
            "repeat, write shifts"
        )
    if not isinstance(node, Operation):
        return node
    if node.operator in MIRRORED and NOW in node.operands:
        is_first = node.operands[0] == NOW
        sign = node.operator if is_first else MIRRORED[node.operator]
        bound = node.operands[1 if is_first else 0]
        if not Formula("", bound).readings:
            return Operation(_FROM_NOW_ON[sign], (NOW, bound))
    return Operation(node.operator, tuple(map(_with_clear_times, node.operands)))


def formulas_in(value: Any, where: Location = ()) -> Iterator[tuple[Location, Formula]]:
    """Walks through sections, lists, mappings and rules."""
    if isinstance(value, Formula):
        yield where, value
    elif isinstance(getattr(value, "formula", None), Formula):
        yield where, value.formula
    elif rules := getattr(value, "rules", None):
        for index, rule in enumerate(rules):
            yield from formulas_in(rule.condition, (*where, index, "if"))
            yield from formulas_in(rule.then, (*where, index, "then"))
    elif isinstance(value, Section):
        for name in sorted(value.model_fields_set):
            key = type(value).model_fields[name].alias or name
            yield from formulas_in(getattr(value, name), (*where, key))
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from formulas_in(item, (*where, key))
    elif type(value) is tuple:
        for index, item in enumerate(value):
            yield from formulas_in(item, (*where, index))
