"""Puts the value of each parameter in the place of its `$NAME`."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from simmodels import limits
from simmodels.errors import quote, suggest
from simmodels.model.distributions import spell_out
from simmodels.model.fields import name_key
from simmodels.model.formulas.formula import read_formula
from simmodels.model.keys import Role
from simmodels.model.sections import Scope, all_sections
from simmodels.model.typed_tree import entry, time_unit_in
from simmodels.text.documents import Document, Location, from_python, keyword
from simmodels.text.quantities import UNITS, is_rate

REFERENCE = re.compile(r"\$([^\W\d]\w*)")
# Where these come next to it, a parameter is part of one value, as in `$n/h` or `$mean ± 2`.
_PART_OF_A_VALUE = re.compile(
    rf"[.%]|\s*(±|\+/?-)|\s*(/|per\s)?\s*({'|'.join(UNITS)})(?![\w(.])", re.IGNORECASE
)
_RANGE = re.compile(r"[$\w.]+[-–][$\w.]+( \w+)?")


def written_out(document: Document) -> tuple[Document, list[tuple[Location, str]]]:
    """The document with no `$NAME` left in it, and the mistakes among those names."""
    typed = entry(document.tree, "parameters")
    if not isinstance(typed, dict):
        return document, []
    writer = _Writer(Scope(time_unit_in(document.tree)))
    values = {name: writer.define(name, value) for name, value in typed.items()}
    tree = {}
    for key, node in document.tree.items():
        # A title may well hold a dollar sign, and a scenario is read only when it is applied.
        kept = {"parameters": values, "name": node, "scenarios": node}
        tree[key] = kept.get(keyword(key)) or writer.write(node, (keyword(key),))
    return replace(document, tree=from_python(tree)), writer.mistakes


def with_values(document: Document, text: str) -> Any:
    """A text from outside the model, with the model's parameters written out in it."""
    keys = {key: entry(document.tree, key) for key in ("parameters", "time_unit")}
    written, mistakes = written_out(Document({**keys, "text": text}))
    if mistakes:
        raise ValueError(mistakes[0][1])
    return written.tree["text"]


def parameter_value(tree: Any, typed: Any) -> Any:
    """What was typed, or the parameter's value if that was only its `$NAME`."""
    reference = REFERENCE.fullmatch(typed.strip()) if isinstance(typed, str) else None
    value = entry(entry(tree, "parameters"), reference[1]) if reference else None
    return typed if value is None else value


def is_a_spread(text: str) -> bool:
    """Whether a text is the short form of a uniform distribution, such as `5-15` or `10 ± 5`."""
    with suppress(ValueError):
        return not re.search(r"[*()<>=]|[^\W\d]\.\w", text) and spell_out(text)["dist"] == "uniform"
    return False


def _may_be_a_range(text: str, where: Location) -> bool:
    """`$a-$b` is a distribution where one may stand. Elsewhere it subtracts."""
    keys = [keyword(step) for step in where if isinstance(step, str)]
    keys = [key for key in keys if key not in ("then", "else")]
    if keys[0] == "parameters" and len(keys) == 2:
        return text.count("$") == 2
    is_of_amounts = not {"takes", "needs", "gives", "measures", "costs"}.isdisjoint(keys[-2:-1])
    is_law = keys[-1] in _keys_of_times() or "attributes" in keys or "between" in keys
    return is_law and not is_of_amounts


@cache
def _keys_of_times() -> set[str]:
    """The keys that take a distribution of times, as their value or as their short form."""
    keys = [item for section in all_sections() for item in section.known_keys().items()]
    names = {name for name, key in keys if key.role in (Role.RANDOM_TIME, Role.WORK)}
    return names | {name for name, key in keys if getattr(key.section, "short_form", "") in names}


@dataclass
class _Writer:
    """Writes out the parameters in a document, and collects the mistakes that it meets."""

    scope: Scope
    values: dict[str, Any] = field(default_factory=dict)
    mistakes: list[tuple[Location, str]] = field(default_factory=list)

    def define(self, name: str, typed: Any) -> Any:
        """A parameter's value may use those above it."""
        where = ("parameters", name)
        if not REFERENCE.fullmatch(f"${name}"):
            self.mistakes.append((where, "a parameter's name has only letters, digits and _"))
        if typed == "":
            self.mistakes.append((where, "has no value; give one, or remove the key"))
        self.values[name_key(name)] = from_python(self.write(typed, where))
        return self.values[name_key(name)]

    def write(self, node: Any, where: Location) -> Any:
        if isinstance(node, dict):
            return {key: self.write(value, (*where, key)) for key, value in node.items()}
        if isinstance(node, list):
            return [self.write(item, (*where, index)) for index, item in enumerate(node)]
        if not (isinstance(node, str) and REFERENCE.search(node)):
            return node
        try:
            if whole := REFERENCE.fullmatch(node.strip()):
                return self._value(whole[1])
            return self._within_text(node.strip(), where)
        except ValueError as error:
            self.mistakes.append((where, str(error)))
            return node

    def _value(self, name: str) -> Any:
        if name_key(name) not in self.values:
            advice = suggest(f"${name}", (f"${known}" for known in self.values))
            raise ValueError(f"there is no parameter {quote(name)} above this; {advice}")
        return self.values[name_key(name)]

    def _within_text(self, text: str, where: Location) -> str:
        is_range = _RANGE.fullmatch(text) and _may_be_a_range(text, where)

        def fill(reference: re.Match[str]) -> str:
            value = self._value(reference[1])
            if not isinstance(value, str):
                raise ValueError(f"{reference[0]} is a section or a list, so it must stand alone")
            if len(text) + len(value) * text.count("$") > limits.FORMULA_CHARACTERS:
                raise ValueError(f"grows past {limits.FORMULA_CHARACTERS:,} characters")
            follows_a_spread = re.search(r"(±|\+/?-)\s*$", text[: reference.start()])
            if is_range or follows_a_spread or _PART_OF_A_VALUE.match(text, reference.end()):
                return value
            if is_a_spread(value):
                raise ValueError(
                    f"{reference[0]} is {quote(value)}, a distribution, so it must stand alone; "
                    "for chance in a formula, give the arrivals an attribute"
                )
            return "(" + re.sub(r"^(\d+),(?!\d{3}$)(\d+)", r"\1.\2", value) + ")"

        return self._worked_out(REFERENCE.sub(fill, text))

    def _worked_out(self, text: str) -> str:
        """Arithmetic on numbers alone becomes one number, which any key can take."""
        with suppress(ValueError):  # it is reported when the model is read
            formula = read_formula(text, self.scope) if "(" in text and not is_rate(text) else None
            if formula and formula.value is not None and not formula.is_condition:
                return str(formula.value)
        return text
