"""The examples in the docs run, and their links lead somewhere."""

import doctest
import json
import re
import shlex
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from doc_pages import PAGES, ROOT, blocks_of, commands_in, text_of
from workshop import EVERYTHING

import simmodels
from simmodels.cli.main import main
from simmodels.measure.metrics.catalog import catalog
from simmodels.model.distributions import KINDS
from simmodels.model.line.arrivals import Arrivals
from simmodels.model.line.disciplines import DISCIPLINES
from simmodels.model.line.phase import Phase
from simmodels.model.line.run import Run
from simmodels.model.line.treatments import TypeSettings


def status_of(command):
    """Runs a command, which may send its output to a file with `>`."""
    words = shlex.split(command, comments=True)
    if words[-2:-1] != [">"]:
        return main(words)
    with Path(words[-1]).open("w", encoding="utf-8") as file, redirect_stdout(file):
        return main(words[:-2])


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / link if link else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), anchor


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch, capsys, short_trials):
    """Programs with a name are run where their figures are checked."""
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    text = text_of(page)
    for language, name, code in blocks_of(page):
        if language == "text" and name.endswith(".csv"):
            Path(name).write_text(code, encoding="utf-8")
        elif language == "yaml" and "phases:" in code:
            Path(name or "example.yaml").write_text(code, encoding="utf-8")
            assert simmodels.load(name or "example.yaml").phases
        elif language == "python" and not name:
            exec(code, {})
        elif language == "sh":
            for command in commands_in(code):
                assert status_of(command) == 0, command
    output = capsys.readouterr()
    if page.parent.name == "guides":
        assert "warning" not in output.err
    printed = " ".join(output.out.split())
    for quoted in re.findall(r"```text output\n(.*?)\n```", text, re.S):
        assert " ".join(quoted.split()) in printed


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.stem)
def test_the_example_models_are_healthy(path):
    assert {warning.kind for warning in simmodels.simulate(path).warnings} <= {"data"}


def test_the_search_for_buffers_runs_on_a_short_day(monkeypatch, capsys):
    """The docs give it as text, since it takes too long in full."""
    guide = text_of("docs/guides/buffers.md")
    (command,) = re.findall(r"^simmodels (.*buffers.yaml.*)", guide, re.M)
    monkeypatch.chdir(ROOT)
    shorter = "--set run.duration=1h --set run.warmup=0 --tolerance 20% --max-jobs 100000"
    assert status_of(f"{command} {shorter} --engine compiled --workers 1 --format json") == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["search"] == "local"
    assert (len(answer["best"]), sum(answer["best"].values())) == (7, 60)


def test_the_searches_for_staff_run_with_less_effort(tmp_path, monkeypatch, capsys):
    """The guide gives them as text, since each takes a minute in full."""
    page = ROOT / "docs/guides/staffing.md"
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("simmodels.studies.staffing.trials._MOST_WORK", 1)
    monkeypatch.setattr("simmodels.studies.staffing.trials._WORK_OF_A_FIRST_LOOK", 1)
    monkeypatch.setattr("simmodels.studies.staffing.search._ATTEMPTS", [1])
    monkeypatch.setattr("simmodels.studies.staffing.search._LOOKS", [0])
    monkeypatch.setattr("simmodels.studies.staffing.trials._FEWEST_REPLICATIONS", 4)
    (model,) = (code for _, name, code in blocks_of(page) if name == "support.yaml")
    Path("support.yaml").write_text(model, encoding="utf-8")
    commands = re.findall(r"^simmodels (staff .*)", text_of(page), re.M)
    quoted = re.findall(r"Staff agents for (\d+) hours", text_of(page))
    assert len(commands) == 2
    for command, hours in zip(commands, quoted, strict=True):
        status_of(f"{command} --workers 1 --format json")
        # With so few runs, only a plan with more people can be shown to do.
        assert 1 <= json.loads(capsys.readouterr().out)["hours"] / int(hours) < 1.5


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/guides/*.md")), ids=name_of)
def test_a_guide_runs_every_model_that_it_shows(page):
    blocks = blocks_of(page)
    code = "".join(code for language, _, code in blocks if language in ("sh", "python"))
    assert all(name in code for language, name, _ in blocks if language == "yaml")


@pytest.mark.parametrize("name", [name for name in simmodels.__all__ if name[0].islower()])
def test_a_public_function_has_an_example_that_runs(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    (example,) = doctest.DocTestFinder().find(getattr(simmodels, name), globs=vars(simmodels))
    failed, attempted = runner.run(example)
    assert attempted > failed == 0
    assert f"autofunction:: {name}\n" in text_of("docs/reference/python.md")


def test_the_architecture_names_only_files_that_exist():
    named = re.findall(r"`([\w/]+(?:\.py|/))`", text_of("docs/background/architecture.md"))
    paths = [path for folder in ("simmodels", "tests") for path in (ROOT / folder).rglob("*")]
    assert [n for n in named if not any(p.match(n) for p in [*paths, ROOT / "tests"])] == []


def test_the_changelog_opens_with_this_version():
    assert re.search(r"^## (.*)", text_of("CHANGELOG.md"), re.M)[1] == simmodels.__version__


def test_ci_runs_the_test_command_of_the_readme():
    (command,) = re.findall(r"^python3 .* pytest.*$", text_of("README.md"), re.M)
    assert command in text_of(".ci/run").splitlines()


def test_the_reference_has_every_key_and_distribution():
    kinds = (simmodels.Model, Arrivals, Phase, Run, TypeSettings)
    keys = [key for kind in kinds for key in kind.known_keys()]
    topics = (
        "model-file",
        "routes",
        "resources",
        "steps",
        "batches",
        "types",
        "shops",
        "formulas",
        "timetables",
    )
    pages = [f"docs/reference/{topic}.md" for topic in topics]
    documented = set(re.findall(r"(?:`|dist: )(\w+)", "".join(map(text_of, pages))))
    assert set(keys) | set(DISCIPLINES) | set(KINDS) - {"constant"} <= documented


def test_the_reference_has_every_metric():
    model = simmodels.load(EVERYTHING, {"lathe.wait_target": 1})
    names = {name.rpartition(".")[2] for name in catalog(model)}
    names = {re.sub(r"^(wait|time_in_system)_.*", r"\1_STAT", name) for name in names}
    assert names <= set(re.findall(r"`(\w+)`", text_of("docs/reference/metrics.md")))
