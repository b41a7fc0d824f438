"""The formula language, as people type it."""

import operator
import random
import time
from fractions import Fraction

import pytest

from simmodels.model.formulas.arithmetic import Quantity, quantity_of
from simmodels.model.formulas.formula import read_formula
from simmodels.model.sections import Scope
from simmodels.text.documents import parse_document
from simmodels.text.formulas import parse, write

ODD = (
    "pre",
    "heat",
    "pre-heat",
    "pick and place",
    "2nd",
    "7",
    "Станок 1",
    "R&D",
    "min",
    "h",
    "d-1",
)
SCOPE = Scope("min", phases=("a", "b", "c", *ODD), types=("gear", "big one", "2"))


def value(text):
    return read_formula(text, SCOPE).value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 + 3 * 4", 14),
        ("(2 + 3) * 4", 20),
        ("10 - 3 - 2", 5),
        ("24 / 4 / 2", 3),
        ("2 * -3 + 7", 1),
        ("6 ÷ 4 × 2 − 1", 2),
        ("0.1 + 0.2 = 0.3", 1),
        ("1 / 3 * 3 = 1", 1),
        ("1 h 30 min + 30 s", 90.5),
        ("1h30min * 2", 180),
        ("2 * 1,5 ч", 180),
        ("0:01:30 * 2", 3),
        ("30 / (120/h)", 15),
        ("30 / 120 per hour", 15),
        ("20% * 50", 10),
        ("1 000 + 1e3 + 1_000", 3000),
        ("MIN(1,5)", 1),
        ("max(1, 2 min, 90 s) * 2", 4),
        ("4 / min (2, 8)", 2),
        ("1,5 * 2", 3),
        ("1 < 2 < 2", 0),
        ("1 = 1 OR 1 = 2 And 1 = 3", 1),
        ("not 1 = 2 and 1 = 2", 0),
        ("1 <> 2 and 2 ≥ 2 and 2 =< 2 and 1 == 1", 1),
        ("5 + 2 * (3 > 1)", 7),
        ("0 > 0 and 6 / 0 > 1", 0),
        ("1e20 < unlimited", 1),
        (" + ".join(["1"] * 1000), 1000),
    ],
    ids=lambda given: str(given)[:30],
)
def test_values(text, expected):
    assert value(text) == expected


@pytest.mark.parametrize("name", ODD)
def test_an_odd_name_stays_whole(name):
    for text in (f"10/{name}.busy-1", f"max(2,{name.upper()}.Busy)", f"not {name}.busy > 1"):
        (reading,) = read_formula(text, SCOPE).readings
        assert (reading.owner, reading.quantity) == (name, "busy")


@pytest.mark.parametrize(
    ("text", "owners"),
    [
        ("pre-heat.busy", ["pre-heat"]),
        ("pre.busy-heat.busy", ["pre", "heat"]),
        ("pre-heat.busy-pre.busy", ["pre-heat", "pre"]),
        ("a.big one.present+b.2.present", ["a", "b"]),
    ],
)
def test_the_longest_known_name_wins(text, owners):
    assert [reading.owner for reading in read_formula(text, SCOPE).readings] == owners


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("a.busy ^ 2", "multiply instead"),
        ("a.busy ** 2", "multiply instead"),
        ("a.busy % 2", "no remainder"),
        ("a.busy > 1 && b.busy > 1", "write 'and'"),
        ("a.busy > 1, b.busy > 1", "with 'and'"),
        ("a.busy = 1 or 2", "a whole comparison on each side"),
        ("2 a.busy", "no sign between"),
        ("a.busy * 5 m", "a unit other than"),
        ("a.busy * 1/2 h", "ambiguous"),
        ("a.busy * 1,000", "ambiguous"),
        ("(a.busy", "no partner"),
        ("a.busy +", "a value on both sides"),
        ("abs(a.busy)", "only the functions min, max"),
        ("min(a.busy)", "two values or more"),
        ("2 if a.busy > 1 else 3", "write rules"),
        ("job.type + 1", "can only be compared"),
        ("job.type = 'gear'", "without quotes"),
        ("a.busy + 1 / (2 - 2)", "divides by zero"),
        ("1 > 0 and 1 / 0 > 1", "divides by zero"),
    ],
)
def test_a_slip_is_explained(text, advice):
    with pytest.raises(ValueError, match=advice):
        read_formula(text, SCOPE)


@pytest.mark.parametrize(
    "text",
    [
        "(" * 5000 + "now" + ")" * 5000,
        "(1 + " * 30 + "now" + ")" * 30,
        "-" * 9000 + "now",
        "not " * 4000 + "now > 1",
        "*".join(["now"] * 4000),
        "1+" * 10_001 + "1",
    ],
    ids=range(6),
)
def test_what_is_too_deep_or_too_long_is_refused(text):
    with pytest.raises(ValueError, match=r"limit of 20 levels|at most 20,000"):
        parse(text)


@pytest.mark.parametrize("piece", ["1.", "1h", "1 h, ", " 000", "a ", "a.", "1/1 ", " ", "1e1"])
def test_a_long_repetition_is_refused_quickly(piece):
    began = time.process_time()
    with pytest.raises(ValueError, match=r"formula|no sign|comma"):
        parse("1" + piece * (19_000 // len(piece)) + "x *", ODD)
    assert time.process_time() - began < 1


def test_nothing_is_run_as_code(tmp_path):
    mark = tmp_path / "mark"
    for text in (f"open({str(mark)!r}, 'w')", "exit(1)", "[1][0]", "lambda: 1", "(1).real"):
        with pytest.raises(ValueError, match="not"):
            parse(text)
    assert not mark.exists()


STATE = {"a": 3, "b": 0, "c": 7}
LEAVES = {f"{name}.busy": Fraction(count) for name, count in STATE.items()}
LEAVES |= {"0.1": Fraction(1, 10), "3": Fraction(3), "20 s": Fraction(1, 3), "35%": Fraction(7, 20)}
SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
SIGNS |= {"<": operator.lt, "=": operator.eq, ">=": operator.ge, "min": min, "max": max}


def random_formula(chance, depth):
    """A text, and its value by plain fractions."""
    if not depth or chance.random() < 0.15:
        return chance.choice(list(LEAVES.items()))
    left, x = random_formula(chance, depth - 1)
    right, y = random_formula(chance, depth - 1)
    sign = chance.choice([sign for sign in SIGNS if y or sign != "/"])
    text = f"{sign}({left}, {right})" if sign.isalpha() else f"(({left}) {sign} ({right}))"
    result = Fraction(SIGNS[sign](x, y))
    return (f"-{text}", -result) if chance.random() < 0.2 else (text, result)


def test_arithmetic_agrees_with_plain_fractions_and_survives_being_written():
    def in_sevenths(reading):
        return Quantity(lambda job: 7 * STATE[reading.owner], Fraction(1, 7))

    chance = random.Random(1)
    for _ in range(60):
        text, expected = random_formula(chance, 4)
        for typed in (text, write(parse(text))):
            quantity = quantity_of(read_formula(typed, SCOPE).tree, in_sevenths)
            assert quantity.read(None) * quantity.unit == expected, typed


@pytest.mark.parametrize(
    ("typed", "tree"),
    [
        ("{service: min(1, now), queue: 2}", {"service": "min(1, now)", "queue": "2"}),
        ("{a: max(min(1,5),2,2) * 3, b: 1}", {"a": "max(min(1, 5), 2, 2) * 3", "b": "1"}),
        ("[{then: 1}, min(1, now), 2]", [{"then": "1"}, "min(1, now)", "2"]),
        ("{a: min(1, b: 2}", {"a": "min(1", "b": "2"}),
        ("[oven (big, saw]", ["oven (big", "saw"]),
    ],
)
def test_a_comma_of_min_or_max_does_not_end_a_value_in_yaml(typed, tree):
    document = parse_document(typed)
    assert (document.tree, document.problems) == (tree, ())
