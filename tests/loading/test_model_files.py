"""Reading model files: what is accepted, how mistakes are told, limits, and changed settings."""

import math
from datetime import timedelta
from fractions import Fraction

import jsonschema
import numpy as np
import pytest
import yaml
from lines import CONFIGS, line, phase

from simmodels import ModelError, load, simulate, sweep
from simmodels.loading.schema import model_schema

GOOD = """\
time_unit: min
arrivals:
  rate: 5/h
phases:
  - name: main
    channels: 3
    queue: 4
    service: {dist: exponential, mean: 30}
  - name: auxiliary
    service: 24 ± 6
run:
  duration: 8 h
"""


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "line.yaml").write_bytes(text.encode(encoding))
        return path

    return write


def problems(source, settings=None):
    with pytest.raises(ModelError) as caught:
        load(source, settings)
    return caught.value.problems


def test_defaults(write):
    model = load(write(GOOD))
    assert (model.phases[1].channels, model.phases[1].queue) == (1, math.inf)
    run = model.run
    assert (run.warmup, run.replications, run.seed, run.confidence) == (0, 20, 0, 0.95)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_letter_case_script_and_line_ending_is_read(write, encoding):
    text = GOOD.upper().replace("MAIN", "Станок").replace("QUEUE: 4", "Queue: .inf")
    first = load(write(text.replace("\n", "\r\n"), encoding)).phases[0]
    assert (first.name, first.queue, first.service.expected) == ("Станок", math.inf, 30)


def test_yaml_does_not_retype_values(write):
    model = load(write(GOOD.replace("main", "no").replace("queue: 4", "queue: 010")))
    assert (model.phases[0].name, model.phases[0].queue) == ("no", 10)


def test_python_values_are_read_as_if_typed():
    data = line({"times": np.array([0.1, 0.3])}, phase(timedelta(seconds=90), np.int64(2)))
    model = load(data | {"time_unit": "min"}, {"a.queue": math.inf, "run.duration": 0.1})
    assert (model.phases[0].channels, model.phases[0].service.expected) == (2, 1.5)
    assert model.run.duration == Fraction(1, 10)


def test_a_model_cannot_be_changed(write):
    with pytest.raises((ValueError, AttributeError)):
        load(write(GOOD)).phases[0].channels = 5


@pytest.mark.parametrize(
    ("old", "new", "number", "advice"),
    [
        ("channels: 3", "servers: 3", 6, "channels"),
        ("queue: 4", "buffer: 4", 7, "queue"),
        ("queue: 4", "capacity: 4", 7, "queue"),
        ("channels: 3", "chanels: 3", 6, "channels"),
        ("queue: 4", "Channels: 4", 7, "twice"),
        ("channels: 3", "channels: -1", 6, "0 or more"),
        ("channels: 3", "channels: 2.5", 6, "whole"),
        ("queue: 4", "queue:", 7, "no value"),
        ("queue: 4", "queue: 1,500", 7, "1500"),
        ("mean: 30", "mean: 1,5", 8, "1.5"),
        ("mean: 30", "mean: -3", 8, "negative"),
        ("mean: 30}", "mean: 30", 8, "close"),
        ("auxiliary", "MAIN", 9, "twice"),
        ("auxiliary", "main.2", 9, "also reads as a part of 'main'"),
        ("auxiliary", "exit", 9, "reserved"),
        ("    service: 24 ± 6\n", "", 9, "service"),
        ("8 h", "8:30", 12, "8 h 30 min"),
        ("duration: 8 h", "seed: 1", 11, "never ends"),
        ("8 h", "8 h\n  jobs: 5", 13, "remove one"),
        ("  rate", "\trate", 3, "tabs"),
        ("rate: 5/h", "times: [3, 2]", 3, "in order"),
        ("time_unit: min", "time_unit: months", 1, "ms, s, min, h, d"),
    ],
)
def test_a_mistake_is_told_once_with_file_line_and_advice(write, old, new, number, advice):
    path = write(GOOD.replace(old, new))
    (problem,) = problems(path)
    assert (problem.file, problem.line) == (str(path), number)
    assert advice in str(problem).removeprefix(str(path))


def test_another_word_for_a_required_key_is_answered_with_ours(write):
    found = problems(write(GOOD.replace("phases:", "stations:")))
    assert any(problem.line == 4 and "'phases'" in problem.message for problem in found)


def test_every_mistake_is_told_at_once_in_the_order_of_the_file(write):
    text = GOOD.replace("5/h", "fast").replace("channels", "servers").replace("30", "-1")
    text = text.replace("auxiliary", "main").replace("8 h", "8:30\n  seed: 1\n  seed: 2")
    assert [problem.line for problem in problems(write(text))] == [3, 6, 8, 9, 12, 14]


def test_a_run_without_an_end_is_told_along_with_other_mistakes(write):
    text = GOOD.replace("channels: 3", "channels: -1").replace("duration: 8 h", "seed: 1")
    assert [problem.line for problem in problems(write(text))] == [6, 11]


def test_each_unit_beside_bare_times_is_pointed_out(write):
    found = problems(write(GOOD.replace("time_unit: min", "name: x")))
    assert [p.line for p in found if "time_unit" in p.message] == [3, 12]


@pytest.mark.parametrize("text", ["", "# nothing\n", "[1, 2]", "words", "\0", GOOD + "---\na: 1"])
def test_a_file_that_is_no_model_is_refused_by_name(write, text):
    path = write(text)
    assert {problem.file for problem in problems(path)} == {str(path)}


def test_unreadable_files_are_refused(write, tmp_path):
    assert "UTF-8" in problems(write("name: Станок", "cp1251"))[0].message
    for path in (tmp_path, tmp_path / "absent.yaml"):
        assert "cannot be read" in problems(path)[0].message


def aliases(levels, width):
    rows = [f"k{k + 1}: &k{k + 1} [{', '.join([f'*k{k}'] * width)}]" for k in range(levels)]
    return "\n".join(["k0: &k0 x", *rows])


TOO_MUCH = {
    "5 MB": GOOD + "#" * 5_000_000,
    "20 levels": "name: " + "[" * 10_000,
    "of 20": aliases(25, 1),
    "1,000,000 values": aliases(9, 10),
    "1,000": yaml.safe_dump(line({"times": [0]}, *(phase(1, name=f"p{k}") for k in range(1001)))),
    "100,000": GOOD.replace("channels: 3", "channels: 100001"),
    "1,000,000": GOOD + "  replications: 1000001",
    "10^10": GOOD.replace("8 h", "3e9 h"),
}


@pytest.mark.parametrize("limit", TOO_MUCH)
def test_past_a_limit_the_refusal_names_it(write, limit):
    (problem,) = problems(write(TOO_MUCH[limit]))
    assert "limit" in problem.message
    assert limit in problem.message


def test_a_model_at_the_limits_is_accepted():
    phases = (phase(1, 100_000, name=f"p{k}") for k in range(1000))
    assert len(load(line({"rate": 1}, *phases, duration=1e10, replications=1e6)).phases) == 1000


def test_python_data_that_holds_itself_is_refused():
    data = {}
    data["run"] = data
    assert "20 levels" in problems(data)[0].message


def test_too_many_designs_are_refused(write):
    with pytest.raises(ModelError, match="1,000,000"):
        sweep(write(GOOD), {"main.channels": "1..1001", "main.queue": "1..1000"})


@pytest.mark.parametrize("first", [phase(0), phase(1, "unlimited")])
def test_a_saturated_line_in_which_time_cannot_advance_is_refused(first):
    with pytest.raises(ModelError, match="time cannot advance"):
        simulate(line({"saturated": True}, first, duration=1))


def test_a_run_stops_when_too_many_jobs_are_inside(monkeypatch):
    monkeypatch.setattr("simmodels.limits.JOBS_INSIDE", 1000)
    with pytest.raises(ModelError, match="limit of 1,000 jobs"):
        simulate(line({"interval": 1}, phase(100), duration=200_000))


def test_settings_replace_values_and_leave_the_original_alone(write):
    model = load(write(GOOD))
    changes = {"AUXILIARY.channels": 2, "main.service.mean": "1 h", "run.seed": "7"}
    changed = load(model, changes)
    assert (changed.phases[1].channels, changed.run.seed) == (2, 7)
    assert (changed.phases[0].service.expected, model.phases[0].service.expected) == (60, 30)
    assert changed == load(write(GOOD), changes) != model


def test_a_setting_takes_the_place_of_its_alternatives(write):
    model = load(write(GOOD), {"arrivals.interval": "{dist: erlang, mean: 4, k: 2}", "run.jobs": 5})
    assert (model.arrivals[0].mean_rate, model.run.duration, model.run.jobs) == (0.25, None, 5)


def test_the_mean_of_a_short_form_can_be_set(write):
    assert load(write(GOOD), {"auxiliary.service.mean": 10}).phases[1].service.moments() == (10, 12)


def test_a_new_time_unit_reads_every_time_again(write):
    assert load(load(write(GOOD)), {"time_unit": "h"}).run.duration == 8


def test_setting_one_user_of_an_alias_leaves_the_other(write):
    text = GOOD.replace("{dist", "&law {dist").replace("24 ± 6", "*law")
    model = load(write(text), {"main.service.mean": 5})
    assert [each.service.expected for each in model.phases] == [5, 30]


@pytest.mark.parametrize(
    ("path", "value", "advice"),
    [
        ("mian.channels", 2, "'main'"),
        ("main.servers", 2, "channels"),
        ("main.channels", -1, "0 or more"),
        ("main", 2, "main.channels"),
        ("main..queue", 2, "not a path"),
        ("main.channels.count", 2, "no part"),
    ],
)
def test_a_bad_setting_is_not_blamed_on_a_line_of_the_file(write, path, value, advice):
    (problem,) = problems(write(GOOD), {path: value})
    assert problem.line is None
    assert advice in problem.message


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_loads_and_fits_the_schema(path):
    load(path)
    validator = jsonschema.Draft202012Validator(model_schema())
    validator.validate(yaml.safe_load(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("mistake", [("channels", "servers"), ("exponential", "exponental")])
def test_the_schema_catches_misspellings(mistake):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(GOOD.replace(*mistake)), model_schema())


def workshop():
    shifts = {"period": "24 h", "from": {"0 h": 1, "8 h": 3}}
    routes = {"Re-work": "10%", "c": "30%", "exit": "60%"}
    phases = phase(1, 3, shifts=shifts, next=routes), phase(1, name="Re-work"), phase(1)
    more = {"time_unit": "h", "resources": {"Big crane": 1}}
    return load(line({"rate": 1}, *phases, duration=1) | more)


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        ("8h", [(0, 1), (8, 2)]),
        ("8:00", [(0, 1), (8, 2)]),
        ("12 h", [(0, 1), (8, 3), (12, 2)]),
        ("7.5 h", [(0, 1), (7.5, 2), (8, 3)]),
    ],
)
def test_a_time_of_a_schedule_can_be_set_in_any_spelling(time, expected):
    changed = load(workshop(), {f"a.shifts.from.{time}": 2})
    assert list(changed.phases[0].shifts.changes) == expected


def test_a_new_key_keeps_the_spaces_and_hyphens_of_a_name():
    assert load(workshop(), {"c.needs.big crane": 1}).phases[2].needs == {"Big crane": 1}


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        ({"a.next.Re-work": "40%"}, (0.4, 0.2, 0.4)),
        ({"a.next.Re-work": 0.2, "a.next.exit": "50%"}, (0.2, 0.3, 0.5)),
    ],
)
def test_the_shares_that_are_not_set_divide_the_rest(settings, shares):
    assert load(workshop(), settings).phases[0].next.shares == pytest.approx(shares)


def test_shares_that_are_set_to_over_the_whole_are_refused():
    assert "add up" in problems(workshop(), {"a.next.c": "101%"})[0].message


def test_shifts_and_shares_are_settings_that_requirements_can_name():
    vary = {"a.shifts.from.8 h": [2, 3], "a.next.c": [0.1, 0.2]}
    result = sweep(workshop(), vary, require=["a.shifts.from.8 h <= 2", "a.next.c >= 15%"])
    assert len(result.designs) == 1


@pytest.mark.parametrize(
    ("path", "values", "mean"),
    [
        ("a.service", np.array([0.1], "float32"), 0.1),
        ("a.service", np.array([90 * 10**9], "timedelta64[ns]"), 1.5),
        ("a.service.values", np.array([[1, 3]]), 2),
    ],
)
def test_numpy_values_are_varied_as_if_typed(path, values, mean):
    data = line({"times": [0, 10]}, phase({"dist": "sequence", "values": [1]}))
    (design,) = sweep(data | {"time_unit": "min"}, {path: values}).designs
    assert design.metrics["a.service_mean"].mean == pytest.approx(mean, rel=1e-12)


def with_data_file(typed):
    service = f"{{dist: empirical, file: {typed}}}"
    return f"arrivals: {{times: [0]}}\nphases:\n- {{name: a, service: {service}}}\n"


@pytest.mark.parametrize(
    "path", [r"C:\Users\me\a.csv", r"C:\data\a.csv", r"data\times.csv", r"new\a.csv", r"a\Logs.csv"]
)
def test_a_windows_path_in_double_quotes_gets_the_right_advice(tmp_path, path):
    (model := tmp_path / "line.yaml").write_text(with_data_file(f'"{path}"'))
    with pytest.raises(ModelError, match=r"line 3: .*Windows path in single quotes"):
        load(model)


@pytest.mark.parametrize("typed", [r"'data\times.csv'", '"data/times.csv"', r'"data\\times.csv"'])
def test_the_advice_on_windows_paths_works(tmp_path, typed):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "times.csv").write_text("time\n2\n4\n")
    (model := tmp_path / "line.yaml").write_text(with_data_file(typed))
    assert load(model).phases[0].service.expected == 3
