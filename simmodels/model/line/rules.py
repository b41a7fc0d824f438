"""Choices: by rules, of which the first whose condition holds applies, or by chance."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, TypeVar

from simmodels import limits
from simmodels.errors import quote, suggest
from simmodels.model import fields
from simmodels.model.distributions.tabular import check_shares
from simmodels.model.formulas.formula import Formula, read_condition
from simmodels.model.sections import Mistake, Scope, located
from simmodels.text.documents import keyword

Choice = TypeVar("Choice")


@dataclass(frozen=True, eq=False)
class Rule(Generic[Choice]):
    """One entry of a list of rules. The last has no condition."""

    condition: Formula | None
    then: Choice


def are_rules(raw: Any) -> bool:
    """Whether what was typed is a list of rules, or one rule without its list."""
    if isinstance(raw, list):
        return any(_keys(entry) & {"if", "then"} for entry in raw)
    return _keys(raw) >= {"if", "then"}


def _keys(entry: Any) -> set[str]:
    return set(map(keyword, entry)) if isinstance(entry, dict) else set()


def read_rules(
    raw: Any, scope: Scope, read_choice: Callable[[Any, Scope], Choice]
) -> tuple[Rule[Choice], ...]:
    """Reads `[{if: CONDITION, then: CHOICE}, ..., CHOICE]`."""
    if not isinstance(raw, list) or "if" in _keys(raw[-1]):
        raise ValueError(
            "rules are a list whose last entry has no 'if' and says what holds otherwise, as in "
            "[{if: a.waiting < 3, then: ...}, ...]; add that last entry"
        )
    if len(raw) > limits.RULES:
        raise ValueError(f"has more rules than the limit of {limits.RULES}")
    rules = []
    for index, entry in enumerate(raw):
        with located(index):
            rules.append(_read_rule(entry, scope, read_choice, is_last=index == len(raw) - 1))
    return tuple(rules)


def _read_rule(
    entry: Any, scope: Scope, read_choice: Callable[[Any, Scope], Choice], is_last: bool
) -> Rule[Choice]:
    keys = {keyword(key): value for key, value in entry.items()} if _keys(entry) else {}
    condition = None
    if is_last and set(keys) in ({"then"}, {"else"}):
        (entry,) = keys.values()
    elif not is_last:
        if "if" not in keys:
            raise ValueError("only the last rule has no 'if'; write {if: ..., then: ...}")
        with located("if"):
            condition = read_condition(keys["if"], scope)
        for key in keys.keys() - {"if", "then"}:
            last = "put what holds otherwise in an entry of its own, at the end of the list"
            advice = last if key == "else" else suggest(key, ("if", "then"))
            raise Mistake(f"unknown key {quote(key)}; {advice}", key)
        if "then" not in keys:
            raise Mistake("is missing; add 'then:'", "then")
        entry = keys["then"]
    with located(*(() if is_last else ("then",))):
        if are_rules(entry):
            raise ValueError("rules do not nest; join the conditions with 'and'")
        return Rule(condition, read_choice(entry, scope))


def read_shares(
    raw: dict[str, Any], scope: Scope, read_name: Callable[[Any, Scope], str]
) -> dict[str, float]:
    """Each name with its share. The shares add up to 1."""
    shares: dict[str, Fraction] = {}
    for name, share in raw.items():
        with located(name):
            shares[read_name(name, scope)] = fields.number(share)
    check_shares(shares.values())
    total = sum(shares.values())
    return {name: float(share / total) for name, share in shares.items()}
