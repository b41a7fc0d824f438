"""Parses a formula into a tree of numbers, names and operations. Nothing is ever run as code.

Numbers such as `1 h 30 min` and names such as `pre-heat.busy` are not Python. So each is replaced
by a placeholder, and Python's `ast` parses what is left.
"""

import ast
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

from simmodels import limits
from simmodels.errors import listing, quote
from simmodels.text.quantities import CURRENCY_SIGNS, SECONDS, UNITS, last_unit


@dataclass(frozen=True)
class Literal:
    """A number, a time or a rate, as it was typed."""

    text: str


@dataclass(frozen=True)
class Name:
    """A name with its dots, as it was typed."""

    text: str


@dataclass(frozen=True)
class Total:
    """`sum(...)` of names, which may hold wildcards."""

    names: tuple[str, ...]

    @property
    def text(self) -> str:
        return f"sum({', '.join(self.names)})"


@dataclass(frozen=True)
class Operation:
    """One of + * / negate < <= = != >= > and or not, or a function, with what it applies to."""

    operator: str
    operands: tuple[Any, ...]


Node = Literal | Name | Total | Operation
COMPARISONS = ("<", "<=", "=", "!=", ">=", ">")
ROUNDINGS = ("round", "ceil", "floor")
FUNCTIONS = ("min", "max", *ROUNDINGS)
_KEYWORDS = ("and", "or", "not")
_BY_BINDING = (("or",), ("and",), ("not",), COMPARISONS, ("+",), ("negate",), ("*", "/"))
_SIGNS = {
    **{sign: sign for sign in ("<=", ">=", "==", "!=", *"<>+-*/(),")},
    **{"=<": "<=", "=>": ">=", "<>": "!=", "=": "==", "≤": "<=", "≥": ">=", "≠": "!="},
    **{"−": "-", "×": "*", "·": "*", "÷": "/"},
}
_OPERATORS: dict[type, str] = {
    **{ast.Lt: "<", ast.LtE: "<=", ast.Eq: "=", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"},
    **{ast.And: "and", ast.Or: "or", ast.Mult: "*", ast.Div: "/"},
}
_HINTS = {
    "&": "write 'and'",
    "|": "write 'or'",
    "!": "write 'not'",
    "^": "multiply instead",
    "%": "there is no remainder, and a percentage follows a number, as in 20%",
    "'": "write a name without quotes",
    '"': "write a name without quotes",
    "±": "for chance in a formula, give the arrivals an attribute and name it as job.NAME",
}
_ONLY_IN_A_SUM = "a wildcard stands only in a sum of a requirement, as in sum(*.queue)"
_NAMED = f"the functions {listing(FUNCTIONS)}"
_CURRENCY = f"[{CURRENCY_SIGNS}]"
_DEPTH = {"(": 1, ")": -1}
_TOO_DEEP = f"a formula is nested past the limit of {limits.NESTING} levels"


def _alternatives(words: Iterable[str]) -> str:
    """A pattern for any of the words, the longest first."""
    longest_first = sorted(words, key=len, reverse=True)
    return "|".join(r"\s+".join(map(re.escape, word.split())) for word in longest_first)


@lru_cache(maxsize=32)
def _tokens(odd_names: frozenset[str], has_commas: bool) -> re.Pattern[str]:
    """Odd names are those that are not one word. Without functions a comma may be a decimal one."""
    odd = rf"(?:{_alternatives(odd_names)})" if odd_names else "(?!)"
    odd_owner = rf"{odd}(?= ?\. ?[^\W\d]|\.\d+\.|\.{odd}\.)"
    unit = rf"(?!{odd_owner})(?:{_alternatives(UNITS)})(?![^\W\d]| ?\(|\.\w)\.?"
    comma = "(?!)" if has_commas else ","
    digits = rf"\d+(?:(?:[_'’.]|{comma})\d+| \d{{3}}(?!\d))*\.?|(?:\.|{comma})\d+"
    number = rf"(?:{digits})(?:e[+-]?\d+)?"
    time = rf" ?{unit}(?: ?{comma}? ?{number} ?{unit})*"
    per = rf"(?: ?/ ?{unit}| (?:per|an?|в) (?:{number} ?)?{unit})"
    fraction = rf"(?: ?/ ?{number}(?={time})|/{number}(?={per}))?"  # as in 1/2 h
    ending = rf"{time}|(?: ?%| ?{_CURRENCY})?{per}| ?%"
    amount = rf"(?:{_CURRENCY} ?-?)?{number}{fraction}(?:{ending})?(?: ?{_CURRENCY}(?!\w))?"
    clock = rf"\d+:\d\d(?::\d\d(?:(?:\.|{comma})\d+)?)?"
    # As in a path, a name may hold spaces, a time of day or an index: a.shifts.from.8 h
    letters = r"[\w\u0300-\u036f]"
    not_keyword = rf"(?!(?:{'|'.join(_KEYWORDS)})(?![\w.]))"
    rest = rf"{letters}*(?::\d\d|\[\d+\]| {not_keyword}{letters}+)*"
    word = rf"(?:{odd_owner}|{odd}(?!\w| {not_keyword}\w)|{letters}{rest})"
    steps = rf"(?: ?\. ?{word})"
    kinds = {
        "total": r"sum ?\((?P<summed>[^()]*)\)",
        "owned": rf"(?:{odd_owner}|\d\w*(?=\.(?!e[+-]?\d)[^\W\d])){steps}+",
        "literal": rf"(?:{clock}|{amount})(?![\w.])",
        "parameter": rf"(?P<reference>\$[^\W\d]\w*(?:\.\w+)*)(?P<ending>{ending})?",
        "name": rf"(?:{odd}(?!\w)|{not_keyword}[^\W\d]{rest}|[^\W\d]\w*){steps}*",
        "sign": _alternatives(_SIGNS),
        "other": r"[\w.]+|\S",
    }
    groups = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
    return re.compile(rf" ?(?:{groups})", re.IGNORECASE)


def is_literal(text: str) -> bool:
    """Whether a text is one number, time or rate."""
    token = _tokens(frozenset(), has_commas=False).match(text)
    return bool(token and token["literal"] == text)


def parse(text: str, known_names: Iterable[str] = ()) -> Node:
    """The tree of a formula, or a ValueError that says how to mend it.

    A known name stays whole even if it holds a sign or a space.
    """
    if len(text) > limits.FORMULA_CHARACTERS:
        raise ValueError(f"a formula has at most {limits.FORMULA_CHARACTERS:,} characters")
    text = " ".join(unicodedata.normalize("NFC", text).split())
    folded = text.casefold()
    odd_names = frozenset(n for n in known_names if not n.isidentifier() and n.casefold() in folded)
    source, leaves = _with_placeholders(text, odd_names)
    try:
        tree = ast.parse(source, mode="eval")
    except SyntaxError:
        raise ValueError(f"{quote(text)} {_why_not(source, text)}") from None
    except (RecursionError, MemoryError):
        raise ValueError(f"{_TOO_DEEP}, or has thousands of terms") from None
    return _Converter(text, leaves).convert(tree.body, 0)


def _with_placeholders(text: str, odd_names: frozenset[str]) -> tuple[str, dict[str, Node]]:
    has_commas = bool(re.search(r"\b(?:min|max)\s*\(", text, re.IGNORECASE))
    pieces = []
    leaves: dict[str, Node] = {}
    for token in _tokens(odd_names, has_commas).finditer(text):
        kind = token.lastgroup or ""
        typed = token[kind].strip()
        is_call = text.startswith(("(", " ("), token.end())
        if kind == "other":
            hint = _HINTS.get(
                typed, f"a formula has numbers, names, + - * /, brackets and {_NAMED}"
            )
            if typed.startswith(".") and text[: token.start()].endswith("*"):
                hint = _ONLY_IN_A_SUM
            raise ValueError(f"{quote(typed)} in {quote(text)} is not understood; {hint}")
        if kind == "sign":
            pieces.append(_SIGNS[typed])
        elif typed.casefold() in _KEYWORDS or (is_call and typed.casefold() in FUNCTIONS):
            pieces.append(typed.casefold())
        else:
            pieces.append(f"_{len(leaves)}")
            leaves[pieces[-1]] = _leaf(token)
    return " ".join(pieces), leaves


def _leaf(token: re.Match[str]) -> Node:
    if token["total"]:
        names = tuple(name.strip() for name in token["summed"].split(","))
        if not all(names):
            raise ValueError("sum takes names with commas between, or a pattern: sum(*.queue)")
        return Total(names)
    if token["ending"]:  # $n/h is so many times 1/h
        return Operation("*", (Name(token["reference"]), Literal(f"1{token['ending']}")))
    typed = token[0].strip()
    return Literal(typed) if token["literal"] else Name(typed)


def _why_not(source: str, text: str) -> str:
    if source.count("(") != source.count(")"):
        return "has a bracket with no partner"
    if re.search(r"\* \*", source):
        return "has a power, which formulas do not have; multiply instead"
    if max(accumulate(_DEPTH.get(sign, 0) for sign in source), default=0) > limits.NESTING:
        return f"is nested past the limit of {limits.NESTING} levels"
    if re.search(r"\bif\b", text, re.IGNORECASE):
        return "has an 'if'; to choose, write rules: [{if: CONDITION, then: ...}, ...]"
    if re.search(r"[\d)] _", source):
        return (
            f"has two values with no sign between them, or a unit other than {', '.join(SECONDS)}"
        )
    return "is not a whole formula; see that each sign has a value on both sides"


@dataclass
class _Converter:
    """Turns Python's tree into ours, and refuses whatever a formula does not have."""

    text: str
    leaves: dict[str, Node]

    def convert(self, node: ast.expr, depth: int) -> Node:
        if depth > limits.NESTING:
            raise ValueError(_TOO_DEEP)
        if isinstance(node, ast.Name):
            return self.leaves[node.id]
        if _is_sum(node):
            return self._sum(node, depth)
        if isinstance(node, ast.Compare):
            return self._comparison(node, depth)
        operator, operands = self._parts(node)
        converted = tuple(self.convert(operand, depth + 1) for operand in operands)
        return Operation(operator, converted)

    def _parts(self, node: ast.expr) -> tuple[str, list[ast.expr]]:
        if isinstance(node, ast.BinOp):
            return _OPERATORS[type(node.op)], [node.left, node.right]
        if isinstance(node, ast.BoolOp):
            return _OPERATORS[type(node.op)], node.values
        if isinstance(node, ast.UnaryOp):
            operator = {ast.Not: "not", ast.USub: "negate"}.get(type(node.op), "+")
            return operator, [node.operand]
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            if node.func.id in ROUNDINGS and len(node.args) != 1:
                raise ValueError(f"{node.func.id} takes one value, and gives a whole number")
            if node.func.id in ("min", "max") and len(node.args) < 2:
                raise ValueError(f"{node.func.id} takes two values or more, with commas between")
            if node.func.id in FUNCTIONS:
                return node.func.id, node.args
            if getattr(self.leaves[node.func.id], "text", "").casefold() == "sum":
                raise ValueError("sum takes only names and patterns, as in sum(*.queue)")
            if isinstance(called := self.leaves[node.func.id], Name):
                raise ValueError(
                    f"{quote(called.text)} is not a function; a formula has only {_NAMED}. For "
                    "chance, write a distribution, or an attribute of the arrivals"
                )
        if isinstance(node, ast.Tuple) and node.elts:
            raise ValueError(f"{quote(self.text)} has a stray comma; join conditions with 'and'")
        raise ValueError(f"{quote(self.text)} is not a formula; a sign is missing or out of place")

    def _sum(self, node: Any, depth: int) -> Node:
        """A sum is flat, so that one of a thousand terms is not deep."""
        terms = []
        while _is_sum(node):
            term = self.convert(node.right, depth + 1)
            terms.append(term if isinstance(node.op, ast.Add) else Operation("negate", (term,)))
            node = node.left
        return Operation("+", (self.convert(node, depth + 1), *reversed(terms)))

    def _comparison(self, node: ast.Compare, depth: int) -> Node:
        """`1 < x < 3` is two comparisons."""
        sides = [self.convert(side, depth + 1) for side in (node.left, *node.comparators)]
        pairs = [
            Operation(_OPERATORS[type(sign)], (sides[index], sides[index + 1]))
            for index, sign in enumerate(node.ops)
        ]
        return pairs[0] if len(pairs) == 1 else Operation("and", tuple(pairs))


def _is_sum(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def write(node: Node, around: int = 0) -> str:
    """A tree as text, in brackets if it binds less tightly than the operation around it."""
    if not isinstance(node, Operation):
        return node.text
    sign = node.operator
    if sign in FUNCTIONS:
        return f"{sign}({', '.join(map(write, node.operands))})"
    level = next(level for level, signs in enumerate(_BY_BINDING) if sign in signs)
    parts = [write(operand, level + 1) for operand in node.operands]
    if sign == "/" and isinstance(node.operands[1], Literal) and last_unit(parts[1]):
        parts[1] = f"({parts[1]})"  # or it would be a fraction of the unit
    if sign in ("negate", "not"):
        text = ("-" if sign == "negate" else "not ") + parts[0]
    else:
        text = f" {sign} ".join(parts).replace(" + -", " - ")
    return f"({text})" if level < around else text


def parts_of(node: Any) -> Iterable[Any]:
    """A tree's nodes, from the top down and from left to right."""
    yield node
    for operand in node.operands if isinstance(node, Operation) else ():
        yield from parts_of(operand)
