"""Whatever is typed, the answer is a result or a message that a person can read."""

import re
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lines import CONFIGS

import simmodels
from simmodels import ModelError
from simmodels.data.observations import read_observations
from simmodels.data.source import Source
from simmodels.goals.requirements import read_requirements
from simmodels.loading.designs import read_grid
from simmodels.text import quantities

EXAMPLES = 200
MODEL = simmodels.load(CONFIGS / "two_phase.yaml")
# Python's own words, which would mean that an error escaped with no explanation.
RAW = re.compile(
    r"invalid literal|could not convert|math domain|to unpack|Exceeds the limit|zero-size|"
    r"empty sequence|not in list|broadcast|cannot convert|NoneType|Input should|object has no",
    re.I,
)


def words(text):
    return text.split()


NUMBERS = [*words("0 1 2 7 30 -1 0.5 1,5 1,500 1.234 1e9 1e-30 1e999 nan inf ² ٣ 1/0"), "9" * 40]
UNITS = [*words("s min h m ч % /h per ± +- : . , - / e _"), " ", ""]
KEYS = words(
    "main auxiliary phases arrivals run costs name time_unit channels queue service dist mean sd "
    "rate interval times values weights file column duration warmup seed replications lost 1 0"
)
LAWS = words("exponential uniform normal erlang table histogram sequence empirical scipy")
MARKS = [*words("{ } [ ] , \" ' &a *a <<: ! ? | # ---"), ": ", "- ", "\n", "\n  ", "\t"]
STAMPS = [
    *words("9:00 09.30 23:59:59 24:00 0:01:30 12:00am 0930 9:00+25 45365.5 1710406800 n/a Total"),
    *["2024-03-14", "2024-02-30 9:00", "01/02/2024 9:05", "14 Mar 2024", "0001-01-01T00:00+09:00"],
]


def joined(*vocabularies, most=5, glue=""):
    known = st.sampled_from([word for vocabulary in vocabularies for word in vocabulary])
    return st.lists(known, max_size=most).map(glue.join) | st.text(max_size=6)


AMOUNTS = joined(NUMBERS, UNITS)
PATHS = joined(KEYS, most=3, glue=".") | st.sampled_from(
    ["main.service", "main.channels", "main.service.mean", "arrivals", "run.duration", "run.warmup"]
)
VALUES = st.recursive(
    AMOUNTS | st.sampled_from(NUMBERS + LAWS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=5,
)


@contextmanager
def explained(kind=ModelError):
    try:
        yield
    except kind as error:
        assert len(str(error)) > 10
        assert not RAW.search(str(error))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing")


@settings(max_examples=2 * EXAMPLES)
@given(AMOUNTS, st.sampled_from([None, "min"]))
def test_quantities(text, time_unit):
    for read in (quantities.read_time, quantities.read_rate):
        with explained(ValueError):
            read(text, time_unit)
    with explained(ValueError):
        quantities.read_number(text)


@settings(max_examples=EXAMPLES)
@given(st.integers(0, 100), st.integers(0, 100), joined(NUMBERS, UNITS, KEYS, LAWS, MARKS))
def test_model_files(folder, place, cut, typed):
    text = (CONFIGS / "two_phase.yaml").read_text(encoding="utf-8")
    pieces = re.findall(r"\w+|\W+", re.sub("#.*", "", text))
    pieces[place % len(pieces) : place % len(pieces) + cut % 3] = [typed]
    (folder / "model.yaml").write_text("".join(pieces), encoding="utf-8")
    with explained():
        simmodels.load(folder / "model.yaml")


def test_an_invisible_cause_is_named(folder):
    (folder / "pasted.yaml").write_text("name:\xa0a\ntime_unit: min\n", encoding="utf-8")
    with pytest.raises(ModelError, match="no-break spaces"):
        simmodels.load(folder / "pasted.yaml")


@settings(max_examples=EXAMPLES)
@given(PATHS, VALUES | joined(NUMBERS, KEYS, MARKS))
def test_settings(path, value):
    with explained():
        simmodels.load(MODEL, {path: value})


@settings(max_examples=EXAMPLES)
@given(PATHS, joined(NUMBERS, UNITS, MARKS[:6], [".."] * 8))
def test_values_to_vary(path, text):
    with explained():
        read_grid(MODEL, {path: text})


@settings(max_examples=EXAMPLES)
@given(
    joined(["main.wait_p95", "main.queue", "main.service", "lost", "+", "-", "*", "2", " ", "."]),
    st.sampled_from(["<=", ">", "=", "≥", "", "<>"]),
    AMOUNTS,
)
def test_requirements(total, sign, bound):
    with explained():
        read_requirements(MODEL, f"{total}{sign}{bound}")


@settings(max_examples=EXAMPLES)
@given(
    st.lists(
        st.lists(st.sampled_from([*NUMBERS, *STAMPS, "", '"', "min"]) | AMOUNTS, max_size=3),
        max_size=6,
    ),
    st.sampled_from([",", ";", "\t", " "]),
    st.booleans(),
    st.sampled_from([None, "min", "d"]),
)
def test_tables(folder, rows, separator, has_header, unit):
    rows = [["a", "b"]] * has_header + rows
    path = folder / f"{len(list(folder.iterdir()))}.csv"
    path.write_text("\n".join(map(separator.join, rows)), encoding="utf-8")
    ways = [{}, {"column": "b"}, {"gaps": "1"}, {"start": "1", "end": "2"}, {"is_log": True}]
    for options in ways:
        with explained():
            times = read_observations(Source(path, unit=unit, **options), "min").times.floats()
            assert np.isfinite(times).all()
            assert times.min() >= 0
