"""The JSON Schema accepts the files that the loader accepts, and refuses those that it refuses."""

import re
import shutil

import jsonschema
import pytest
import yaml
from lines import CONFIGS

import simmodels
from simmodels.loading.schema import model_schema
from simmodels.model.line.disciplines import DISCIPLINES

SCHEMA = model_schema()
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
PARTS = {
    "top": "time_unit: min\nstocks: {b: {}}",
    "arrivals": "rate: 1",
    "phase": "service: 1",
    "run": "duration: 9",
}
MODEL = """\
{top}
arrivals: {{{arrivals}}}
phases: [{{name: a, {phase}}}]
run: {{{run}}}
"""

# For each place, the values that are valid there and those that are not, with | between them.
CASES = {
    ("top", "time_unit: @"): ("min|Hours|SEC.|ЧАС", "m|fortnight|5|null||[min]"),
    ("top", "@: h"): ("Time Unit|TIME-UNIT", "timeunit|unit"),
    ("top", "name: @"): ("Shop|2024|yes", "''|' '|[a]|"),
    ("top", "resources: @"): (
        "{}|{crane: 2}|{crane: '2'}|{crane: 0}",
        "|[]|{crane: -1}|{crane: 1.5}",
    ),
    ("top", "costs: @"): ("{}|{lost: 5}|{served: -5}", "|null|{lost: }|{lost: [5]}"),
    ("arrivals", "@"): (
        "Rate: 5/h|interval: 2 +- 1|times: [0, 1 h]|saturated: yes|saturated: 1|population: 3"
        "|times: {file: timings.csv, column: 1}|rate: {period: 9, from: {0: 1, 5: 0}}",
        "|rate: -1|rate: fast|rate: null|rate: 1, interval: 1|times: []|times: [-1]"
        "|saturated: maybe|population: 0|rate: {period: 9}|rate: {period: 9, from: {}}",
    ),
    ("arrivals", "rate: 1, @"): (
        "priority: -2|saturated: false|type: b1.A|size: 3|due: 2 ± 10%"
        "|priority: job.size|type: big|at: a"
        "|batch: 2|first: 0"
        "|batch: {dist: sequence, values: [1, 2]}",
        "priority: high|type: exit|type: .b|lot: 0|batch: 0|batch: 1.5"
        "|first: -1|count: 0|until: "
        "|batch: {dist: exponential, mean: 2}",
    ),
    ("phase", "@"): ("SERVICE: 1", "channels: 1|service: 1, servers: 2"),
    ("phase", "service: @"): (
        "0|.5|90 s|5 ± 2|{rate: 2}|{Dist: Log-Normal, Mean: 5, SD: 1}"
        "|{dist: uniform, min: 1, max: 2}|{dist: erlang, mean: 1, k: 2}"
        "|{dist: table, values: [1, 2], weights: [30%, 70%]}"
        "|{dist: empirical, values: [1]}|{dist: scipy, name: Gamma, a: 2}"
        "|{dist: scipy, name: truncnorm, a: 0, b: .inf}",
        "|null|true|-1|exponential|[1]|{}|{mean: 5}|{dist: gauss, mean: 5}|{dist: exponential}"
        "|{dist: exponential, mean: 0}|{dist: exponential, mean: 1, rate: 1}|{dist: gamma, mean: 1}"
        "|{dist: uniform, min: 1, mean: 2}|{dist: erlang, mean: 1, k: 1.5}|{dist: empirical}"
        "|{dist: table, values: []}|{dist: table, values: [1], weights: null}"
        "|{dist: empirical, file: timings.csv, unit: year-ish}|{dist: scipy, name: gama, a: 2}",
    ),
    ("phase", "service: 1, channels: @"): ("0|2|2.0|1e3|Unlimited|.inf|∞", "-1|1.5|many|true|"),
    ("phase", "service: 1, queue: @"): ("0|INF", "-1|none|null"),
    ("phase", "service: 1, discipline: @"): ("lifo|FIFO|' Random '", "fofi|lifo2|1|null|"),
    ("phase", "service: 1, pick: @"): ("first|Longest Free|longest-free", "longestfree"),
    ("phase", "service: 1, when full: @"): ("LOSE", "drop"),
    ("phase", "service: 1, preempt: @"): ("Resume", "true|null"),
    ("phase", "service: 1, next: @"): ("exit|{a: 10%, exit: 0.9}", "|{}|[a]|{shortest: []}"),
    ("phase", "service: 1, breakdowns: @"): (
        "{uptime: 9, repair: 1, clock: Calendar}",
        "|{uptime: 9}|{uptime: 9, repair: 1, clock: wall}",
    ),
    ("phase", "service: 1, shifts: {period: 9, @}"): (
        "from: {0: ALL, 5: 0}|From: {0: 1}, at end: Pause",
        "from: {0: some}|from: {0: 1.5}|from: {0: 1}, at_end: stop|at_end: pause",
    ),
    ("top", "stocks: {b: @}"): ("|null|{}|{Start: 2, capacity: .inf}", "5|[]|{capacity: 0}"),
    ("top", "resources: {r: @}"): (
        "{}|{units: 2, order: First Fit}|{breakdowns: [{uptime: 9, repair: 1, job: resume}]}",
        "{units: -1}|{order: lifo}|{breakdowns: {uptime: 9, repair: 1, clock: busy}}",
    ),
    ("top", "demand: @"): ("120%|0.5|0", "-1|high"),
    ("arrivals", "rate: 1, type: @"): (
        "{x: 30%, y: 0.7}|{Dist: Sequence, Values: [x, y]}",
        "{}|[x, y]|{x: most}|{dist: sequence, values: []}",
    ),
    ("phase", "steps: @"): ("[{service: 1}, {Name: cut, service: 1, speed: 2}]", "[]|[1]|{a: 1}"),
    ("phase", "service: 1, cleanup: @"): ("2|{rate: 2}|{service: 1, speed: 2}", "-1|{mean: 2}"),
    ("phase", "service: 1, batch: @"): ("2|{size: 3, wait: 1, combine: yes}", "0|1.5|{min: 2}"),
    ("phase", "service: 1, split: @"): ("2|{into: 2, separate: true}", "0|{}"),
    ("phase", "service: 1, gives: {b: @}"): (
        "0|2|{dist: table, values: [0, 1]}|{dist: empirical, values: [1]}",
        "-1|1.5|{dist: exponential, mean: 1}",
    ),
    ("phase", "service: '@'"): ("1 + a.waiting|min(2, job.age)|NOW|in_system", "soon|a"),
    ("phase", "service: [@]"): (
        "{if: a.waiting > 1, then: 2}, {rate: 1}|{IF: now < 1, Then: now}, {else: 2}",
        "{if: a.waiting > 1, then: 2}|{if: a.waiting > 1}, 1|{if: a.waiting, then: 2}, 1"
        "|{if: now > 1, then: -2}, 1|{if: now > 1, then: 2, else: 3}, 1"
        "|{if: now > 1, then: 2}, 1, 1",
    ),
    ("phase", "service: 1, setup: @"): (
        "a.waiting|[{if: now > 1, then: 2}, 1]|{service: now}",
        "[1, 2]|long",
    ),
    ("phase", "service: 1, gives: {B: @}"): ("b.level|'max(1, a.waiting)'", "some|0.5"),
    ("arrivals", "rate: 1, at: @"): (
        "{a: 80%, lost: 20%}|{Shortest: [a]}|[{if: a.free > 0, then: a}, lost]",
        "[a, lost]|{a: [1]}|[{if: a.free > 0, then: {all: [a, a]}}, lost]",
    ),
    ("arrivals", "rate: 1, attributes: @"): ("{kg: 5 ± 1, due: now + 2}", "[kg]|{kg: heavy}"),
    ("phase", "service: 1, patience: 1, when impatient: @"): (
        "lost|{a: 10%, lost: 90%}",
        "{all: [a, a]}|[a]",
    ),
    ("phase", "service: 1, becomes: @"): (
        "x|{x: 10%, y: 90%}|[{if: job.age > 1, then: x}, {x: 0.5, y: 0.5}]",
        "[x]|{}|{x: most}|exit",
    ),
    ("phase", "service: 1, @"): (
        "open_when: a.waiting > 1|Open When: now > 1, close_when: now > 2"
        "|by_channel: [{}, {open_when: a.waiting >= 2}]",
        "close_when: now > 2|open_when: 1|open_when: a.waiting|by_channel: [{types: []}]",
    ),
    ("top", "measures: @"): ("{full: a.busy = 1, wip: a.present}", "[a.busy]|{wip: }"),
    ("top", "parameters: @"): ("{n: 1, law: {rate: 2}}", "[n]|{n: }|{2n: 1}|{a-b: 1}"),
    ("top", "parameters: {n: 2, r: {units: 2}, unit: h}\n@"): (
        "resources: {x: $r}|resources: {x: {units: $n}}|time_unit: $unit|demand: $n - 1",
        "resources: {x: $}|resources: {x: {size: $n}}",
    ),
    ("run", "@"): ("duration: 1 h 30 min", "duration: 0|duration: 1, jobs: 1|duration: long"),
    ("run", "jobs: 9, @"): (
        "warmup: Auto|warmup: 0|confidence: 90|confidence: 0.9|confidence: 99%|seed: 0",
        "warmup: soon|warmup: -1|confidence: 5|confidence: 100|seed: -1|replications: 0",
    ),
}


@pytest.fixture
def verdicts(tmp_path):
    """Whether the loader, and whether the schema, accepts a file's text."""
    shutil.copy(CONFIGS / "timings.csv", tmp_path)

    def verdicts(text):
        (path := tmp_path / "line.yaml").write_text(text, "utf-8")
        fits = VALIDATOR.is_valid(yaml.safe_load(text))
        try:
            simmodels.load(path)
        except simmodels.ModelError:
            return False, fits
        return True, fits

    return verdicts


@pytest.mark.parametrize(("part", "place"), CASES)
def test_the_schema_and_the_loader_agree(verdicts, part, place):
    for values, is_valid in zip(CASES[part, place], (True, False), strict=True):
        for value in values.split("|"):
            text = MODEL.format_map(PARTS | {part: place.replace("@", value)})
            assert verdicts(text) == (is_valid, is_valid), text


@pytest.mark.parametrize(
    "text", ["arrivals: {times: [0]}", "phases: [{name: a, service: 1}]", "[]", "a line"]
)
def test_both_refuse_what_is_not_a_whole_model(verdicts, text):
    assert verdicts(text) == (False, False)


def test_both_agree_on_what_a_type_may_have(verdicts):
    valid = "|{Counted: yes, time target: 2}|{route: [a, {at: a, service: now, next: scrap}]}"
    invalid = "{route: []}|{route: a}|{route: [{service: 1}]}|{counted: seldom}|{time_target: -1}"
    for values, is_valid in ((valid, True), (invalid, False)):
        for value in values.split("|"):
            parts = {"top": f"types: {{x: {value}}}", "arrivals": "rate: 1, type: x"}
            assert verdicts(MODEL.format_map(PARTS | parts)) == (is_valid, is_valid), value


def test_both_accept_a_phase_whose_work_comes_with_a_route(verdicts):
    parts = {"top": "types: {x: {route: [{at: a, service: 1}]}}", "arrivals": "rate: 1, type: x"}
    assert verdicts(MODEL.format_map(PARTS | parts | {"phase": "queue: 1"})) == (True, True)


def test_both_accept_an_example_with_its_keys_in_capitals(verdicts):
    text = (CONFIGS / "two_phase.yaml").read_text("utf-8")
    assert verdicts(re.sub(r"\w+:", lambda key: key[0].upper(), text)) == (True, True)


def test_editors_are_offered_the_choices():
    choices = SCHEMA["$defs"]["Phase"]["properties"]["discipline"]["anyOf"]
    assert {"enum": list(DISCIPLINES)} in choices
    assert "min" in SCHEMA["properties"]["time_unit"]["anyOf"][0]["enum"]
