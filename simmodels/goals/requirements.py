"""Requirements such as `main.wait_p95 <= 10 min` and `a.queue + b.queue = 6`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from simmodels.errors import ModelError, Problem, quote
from simmodels.goals.terms import Term, find_term
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.metrics.metric import Kind
from simmodels.model.model import Model
from simmodels.text.quantities import read_number

_SIGNS = {"≤": "<=", "=<": "<=", "≥": ">=", "=>": ">=", "==": "="}
_COMPARISON = re.compile(r"(<=|>=|==|=<|=>|[<>=≤≥])")
_FORM = 'write a sum, one comparison and a number: "main.wait_p95 <= 10 min"'
_ROUNDING = 1e-9
_LONGEST_TEXT = 20_000
MARGIN = 0.005  # of the bound
_MOST_MARGIN_OF_THE_REST = 0.05  # for a share near 100%, of what it leaves


@dataclass(frozen=True)
class Requirement:
    """A weighted sum of metrics and settings, compared with a bound."""

    text: str
    terms: tuple[tuple[float, Term], ...]
    sign: str
    bound: float

    @property
    def metrics(self) -> list[str]:
        """The names of the metrics in the sum; empty if it has only settings."""
        return [term.name for _, term in self.terms if term.metric]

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
        total = sum(weight * term.setting_in(model) for weight, term in self.terms)
        return bool(self.may_hold(total, total))


def read_requirements(model: Model, texts: Iterable[str] | str) -> list[Requirement]:
    """Reads one requirement or several, or raises ModelError with every mistake."""
    requirements = []
    problems = []
    for text in texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]:
        try:
            requirements.append(_read_requirement(model, str(text)))
        except ValueError as error:
            problems.append(Problem(str(error), setting=f"the requirement {quote(text)}"))
    if problems:
        raise ModelError(*problems)
    return requirements


def _read_requirement(model: Model, text: str) -> Requirement:
    parts = _COMPARISON.split(text) if len(text) < _LONGEST_TEXT else []
    if len(parts) != 3 or not any(map(str.isalpha, parts[0])) or not parts[2].strip():
        raise ValueError(_FORM)
    total, sign, bound = parts
    sign = _SIGNS.get(sign, sign)
    terms = []
    for operator, piece in _split_sum(model, total):
        factor, times, name = piece.rpartition("*")
        weight = float(read_number(factor)) if times else 1.0
        terms.append((weight if operator == "+" else -weight, find_term(model, name)))
    measured = [term for _, term in terms if term.metric]
    if measured and sign == "=":
        raise ValueError("a metric is never exactly equal to a number; use <= or >=")
    leading = measured[0] if measured else terms[0][1]  # the bound is read in its units
    try:
        amount = leading.read_amount(model, bound)
    except ValueError:
        if not bound.strip()[0].isalpha():
            raise
        raise ValueError(
            "the right side must be a number; move names to the left, as in a.queue - b.queue <= 0"
        ) from None
    return Requirement(" ".join(text.split()), tuple(terms), sign, amount)


def _split_sum(model: Model, text: str) -> list[tuple[str, str]]:
    """Each term with its sign. A sign within a name, or in 1e-3, is not an operator."""
    names = {part for name in catalog(model) for part in name.split(".") if {"+", "-"} & set(part)}
    whole = [re.escape(f"{name}.") for name in sorted(names, key=len, reverse=True)]
    term = "|".join([*whole, r"\de[+-]\d+\s*\*", "[^+-]"])
    text = text.strip().replace("−", "-")
    signed = text if text.startswith(("+", "-")) else f"+{text}"
    pieces = re.findall(f"([+-])((?:{term})*)", signed, re.IGNORECASE)
    if not all(piece.rpartition("*")[2].strip() for _, piece in pieces):
        raise ValueError(_FORM)
    return pieces
