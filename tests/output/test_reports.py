"""Reports, charts and the files of --out."""

import csv
import html
import json
import re
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest
from lines import exponential, line, phase

import simmodels
from simmodels.cli.main import main

CONFIGS = Path(__file__).parents[2] / "configs"
SHORT = {"run.duration": "40 h", "run.warmup": "4 h", "run.replications": 5}
HOSTILE = ["=1+1", "<script>alert(1)</script>", "$x^$ \\frac", "_洗浄 цех"]
CHANNELS = {"a.channels": [1, 2]}


def page_of(result, folder):
    simmodels.save(result, folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def words_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page))


@pytest.fixture(scope="module")
def search():
    model = simmodels.load(CONFIGS / "two_phase.yaml", SHORT)
    return simmodels.optimize(model, {"auxiliary.channels": range(1, 6)}, tolerance="5%")


@pytest.fixture(scope="module")
def hostile():
    phases = [{"name": name, "queue": 1, "service": exponential(1)} for name in HOSTILE]
    model = {"name": "<b>Title</b>", "arrivals": {"rate": 1}, "phases": phases}
    return simmodels.simulate(model | {"run": {"duration": 50, "replications": 3}})


def test_a_report_opens_with_the_answer_and_needs_nothing_else(search, tmp_path):
    page = page_of(search, tmp_path)
    assert page.replace("\N{NO-BREAK SPACE}", " ").index(
        html.escape(search.sentence.partition(". ")[0], quote=False)
    ) < page.index("<svg")
    charts = "designs diagram waits queue_lengths queues_over_time timeline"
    assert re.findall(r'<figure id="(\w+)"', page) == charts.split()
    assert not re.search(r'(src|href)="(?!#|data:)|@import', page)
    assert page == page_of(search, tmp_path)


def test_the_model_and_command_in_a_report_repeat_the_study(search, tmp_path, monkeypatch, capsys):
    command, model = map(
        html.unescape, re.findall("<pre>(.*?)</pre>", page_of(search, tmp_path), re.S)
    )
    (tmp_path / "model.yaml").write_text(model, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    assert main([*command.replace('"', "").split()[1:], "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["answer"] == search.sentence


def test_exact_values_stand_beside_simulated_ones(tmp_path):
    model = line({"rate": 0.75}, phase(exponential(1)), duration=200, replications=3)
    words = words_of(page_of(simmodels.simulate(model), tmp_path))
    assert re.search(r"queue_mean2\.25\d", words)  # ρ² / (1 - ρ), then the simulated figure


@pytest.mark.parametrize("example", ["call_centre", "works", "trucks", "inspection"])
def test_every_feature_can_be_reported(example, tmp_path):
    result = simmodels.simulate(simmodels.load(CONFIGS / f"{example}.yaml", SHORT), every="2 h")
    page = page_of(result, tmp_path)
    assert 'id="periods"' in page
    assert all(name in words_of(page) for name in (*result.model.types, *result.model.resources))


def test_names_stay_text_in_a_page_and_its_charts(hostile, tmp_path):
    page = page_of(hostile, tmp_path)
    assert "<script>" not in page
    assert "<b>Title" not in page
    diagram = ElementTree.fromstring(re.search('id="diagram".*?(<svg.*?</svg>)', page, re.S)[1])
    labels = [text.text for text in diagram.iter("{http://www.w3.org/2000/svg}text")]
    assert {"=1+1", "$x^$ \\frac", "_洗浄 цех"} <= set(labels)


def test_names_stay_text_in_a_csv_file(hostile, tmp_path):
    simmodels.save(hostile, path := tmp_path / "out.csv")
    names = [row["metric"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]
    assert {"'=1+1.entered", "_洗浄 цех.entered"} <= set(names)
    assert not any(name.startswith("=") for name in names)


def test_results_display_in_a_notebook(search, hostile):
    exact = simmodels.theory(CONFIGS / "mm1.yaml")
    for result in (search, hostile, exact, simmodels.fit([1.2, 3.4, 2.2, 5.1])):
        assert "<table" in result._repr_html_()
        assert "<script" not in result._repr_html_()
        assert len(repr(result).splitlines()) > 3


@pytest.mark.parametrize(
    "option", [("--out", "no/x.csv"), ("--out", "x.txt"), ("--report", "x.csv")]
)
def test_a_bad_path_is_refused_before_simulating(option, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("simmodels.api.simulate", lambda *a, **k: pytest.fail("it simulated"))
    assert main([str(CONFIGS / "mm1.yaml"), *option]) == 2
    assert "cannot be written" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_failed_run_leaves_an_earlier_file_as_it_was(tmp_path):
    (path := tmp_path / "out.json").write_text("earlier")
    deadlocking = ["--set", "inspect.queue=0", "--set", "adjust.queue=0"]
    assert main([str(CONFIGS / "inspection.yaml"), *deadlocking, "--out", str(path)]) == 1
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


CLOCKWORK = {
    "time_unit": "min",
    "arrivals": {"interval": 10},
    "phases": [{"name": "saw", "service": 5}, {"name": "oven 1", "channels": 2, "service": 1}],
    "run": {"duration": 60, "replications": 2},
    "costs": {"saw.channel_time": "30/h"},
}


def test_a_few_designs_fit_a_phone_and_an_interval_stays_on_one_line(search, tmp_path):
    page = page_of(search, tmp_path)
    figure = re.search(r'<figure id="designs".*?</figure>', page, re.S)[0]
    assert re.findall(r'<svg[^>]* width="([\d.]+)pt', figure) == ["648", "316.8"]
    assert "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}" in re.search(r'class="answer">.*', page)[0]


def test_with_no_feasible_design_none_is_called_the_best(tmp_path):
    found = simmodels.optimize(CLOCKWORK, {"saw.channels": [1, 2]}, require="served >= 100")
    assert "They are listed nearest first" in page_of(found, tmp_path)


def test_a_report_says_when_it_leaves_queues_out(search, tmp_path):
    phases = [{"name": f"p{k}", "service": 2 + k} for k in range(5)]
    result = simmodels.simulate(
        CLOCKWORK | {"arrivals": {"interval": 1}, "phases": phases, "costs": {}}
    )
    assert "Only the 4 longest queues are drawn." in page_of(result, tmp_path)
    assert "longest queues" not in page_of(search, tmp_path)


def tea_break(running, length=1):
    yield running.env.timeout(length)


class Inspector:
    def __call__(self, running):
        yield running.env.timeout(1)


@pytest.mark.parametrize("study", [simmodels.simulate, partial(simmodels.sweep, vary=CHANNELS)])
def test_a_study_with_own_processes_names_them_for_whoever_repeats_it(study, tmp_path):
    processes = [tea_break, partial(tea_break, length=2), Inspector()]
    result = study(line({"interval": 2}, phase(1), duration=10), processes=processes)
    named = "processes=[tea_break, tea_break, Inspector]"
    assert named in words_of(page_of(result, tmp_path)).partition("To repeat this study")[2]


def test_a_study_without_own_processes_does_not_speak_of_them(search, tmp_path):
    assert "processes" not in words_of(page_of(search, tmp_path))
