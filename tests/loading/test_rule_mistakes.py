"""Formulas, rules and parameters in a file: what they are read as, and mistakes at their line."""

import pytest

from simmodels import ModelError, load, simulate

TOP = """\
time_unit: min
parameters: {n: 3, t: 1.5, law: 5-15}
resources: {crane: 9}
arrivals: {rate: 1, type: {gear: 50%, shaft: 50%}, attributes: {litres: 30}}
run: {duration: 50}
phases:
  - {name: a, service: 1}
  - name: b
"""
LINE_OF_THE_KEY = 9


@pytest.fixture
def read(tmp_path):
    """Loads a file whose second phase has this key."""

    def read(key):
        service = "" if key.startswith("service") else "    service: 1\n"
        (path := tmp_path / "line.yaml").write_text(f"{TOP}    {key}\n{service}", "utf-8")
        return load(path)

    return read


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("service: 2 * job.liters", "did you mean 'job.litres'"),
        ("service: litres / 20", "did you mean 'job.litres'"),
        ("service: a.bussy + 1", "did you mean 'a.busy'"),
        ("service: a.wait_mean", "use one of a.waiting"),
        ("service: t", "write $t"),
        ("service: $tt * 2", "did you mean '$t'"),
        ("service: $law + 1", "a distribution, so it must stand alone"),
        ("service: $n-1", "to subtract, put it in brackets"),
        ("service: job.litres / h", "as in 1 h"),
        ("service: a.busy > 1", "a number is needed"),
        ("service: 1 - $n * 2", "negative"),
        ("service: now + 5 ± 2", "an attribute"),
        ("service: {gear: 3, shaft: 4}", "by_type: {gear: {service:"),
        ("service: [{if: a.busy > 0, then: 1}]", "add that last entry"),
        ("service: [{if: a.busy, then: 1}, 2]", "as in a.busy > 0"),
        ("service: [{if: a.busy > 0, then: 1, else: 2}, 2]", "an entry of its own"),
        ("service: [{if: job.type = geer, then: 1}, 2]", "did you mean 'gear'"),
        ("service: [{if: a.busy > 0, then: min(1, 2}, 2]", "no partner"),
        ("next: [exit, {if: a.busy > 0, then: a}, exit]", "only the last rule"),
        ("next: [{if: a.busy > 0}, exit]", "add 'then:'"),
        ("takes: {crane: $t * 3}", "whole number"),
        ("open_when: job.age > 1", "there is no job here"),
        ("open_when: now * 2 > 1", "fixed time"),
        ("close_when: a.busy > 0", "needs 'open_when:'"),
        ("split: {a: 50%, exit: 50%}", "'next: {a: 50%, b: 50%}'"),
        ("shifts: {6:00: 1}", "{period: 24 h, from: {6:00: ...}}"),
        (
            "setup: {colour: 1}",
            "use one of service, each, takes, needs, gives, speed, priority, between",
        ),
    ],
)
def test_a_mistake_is_told_once_with_its_file_and_line(read, key, advice):
    with pytest.raises(ModelError) as caught:
        read(key)
    (problem,) = caught.value.problems
    assert advice in problem.message
    assert problem.file.endswith("line.yaml")
    assert problem.line == LINE_OF_THE_KEY
    assert "name," not in problem.message


@pytest.mark.parametrize(
    ("typed", "mean", "variance"),
    [
        ("5+-2", 5, 4**2 / 12),
        ("5-15", 10, 10**2 / 12),
        ("$law", 10, 10**2 / 12),
        ("$t-$n", 2.25, 1.5**2 / 12),
        ("$n ± $t", 3, 3**2 / 12),
        ("(15-5)", 10, 0),
        ("$n - 1", 2, 0),
        ("$t h", 90, 0),
        ("min(1,5) + crane.units", 10, 0),
    ],
)
def test_what_reads_as_a_distribution_is_one(read, typed, mean, variance):
    service = read(f"service: {typed}").phases[1].service
    assert service.moments() == pytest.approx((mean, variance))


def test_a_dash_subtracts_where_no_distribution_can_stand(read):
    assert read("takes: {crane: $n-1}").phases[1].takes == {"crane": 2}
    assert read("batch: $n-1").phases[1].batch.size == 2


def one_job(name, **keys):
    phases = [{"name": name, "service": 2}, {"name": "last", "service": 3}]
    return {"arrivals": {"times": [0]}, "phases": phases, "run": {"replications": 1}} | keys


@pytest.mark.parametrize(
    "name", ["job", "now", "types", "parameters", "measures", "lost", "if", "none", "$x"]
)
def test_a_word_of_the_language_can_name_a_phase(name):
    settings = {f"{name}.service": 4, "arrivals.at": name, "name": "$5 a $piece"}
    model = load(one_job(name, costs={f"{name}.busy_time": "$2"}), settings)
    result = simulate(model)
    assert (result["time_in_system_mean"].mean, result["cost"].mean) == (7, 8)
    assert model.name == "$5 a $piece"


def breaking():
    model = one_job("a", arrivals={"times": [0, 1]})
    stops = [{"uptime": uptime, "repair": 1} for uptime in (10, 20, 30)]
    model["phases"][0] |= {"breakdowns": stops, "batch": 2, "next": {"last": 0.5, "exit": 0.5}}
    return load(model)


@pytest.mark.parametrize("nothing", [None, "null", "None"])
def test_a_setting_can_remove_a_key(nothing):
    paths = ("a.breakdowns", "a.batch", "a.next.exit", "last.breakdowns")
    first = load(breaking(), dict.fromkeys(paths, nothing)).phases[0]
    assert (list(first.causes), first.batch, first.next.targets) == ([], None, ("last",))


def test_removed_items_are_counted_as_in_the_file():
    model = load(breaking(), {"a.breakdowns.1": None, "a.breakdowns.2": None})
    assert [cause.uptime.expected for cause in model.phases[0].causes] == [30]


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("a.brakedowns", "did you mean 'breakdowns'"),
        ("a.breakdowns.4", "no '4' to remove"),
        ("a.queue", "0 or unlimited"),
    ],
)
def test_a_removal_that_is_unclear_is_refused(path, advice):
    with pytest.raises(ModelError, match=advice):
        load(breaking(), {path: "none"})
