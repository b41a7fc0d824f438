"""A change in the form alters one thing in the text, and keeps its comments and order."""

import re

import pytest
from doc_pages import ROOT

import simmodels
from simmodels.errors import ModelError
from simmodels.live.edits import EDITS
from simmodels.live.folder import Conflict, Folder, Work
from simmodels.live.form import LAWS, WAYS_TO_ARRIVE, Form
from simmodels.loading.building import build_model
from simmodels.text.documents import parse_document

BLOCK = """\
# Top.
time_unit: min
arrivals:
  rate: 5/h        # jobs
phases:
  # The slow one.
  - name: saw
    Channels: 3    # machines
    service: 24 +- 6
    next: {pack: 90%, saw: 10%}
  - {name: pack, queue: 2, service: {dist: gamma, mean: 3, sd: 1}}  # last

run: {duration: 8 h}
costs:
  saw.channel_time: 20/h  # wages
"""
SAW, PACK = ("phases", 0), ("phases", 1)
EXAMPLES = sorted(ROOT.glob("configs/*.yaml"))


def edited(edit, at, value="", text=BLOCK):
    return EDITS[edit](text, at, value)


@pytest.mark.parametrize(
    ("edit", "at", "value", "old", "new"),
    [
        ("set", (*SAW, "channels"), "12", "3    # machines", "12   # machines"),
        ("set", (*SAW, "channels"), "", "    Channels: 3    # machines\n", ""),
        ("set", (*SAW, "queue"), "4", "saw: 10%}\n", "saw: 10%}\n    queue: 4\n"),
        ("set", (*PACK, "channels"), "2", "sd: 1}}", "sd: 1}, channels: 2}"),
        ("set", (*PACK, "queue"), "", "queue: 2, ", ""),
        ("set", (*PACK, "queue"), "1,5 # }", "queue: 2", "queue: '1,5 # }'"),
        (
            "set",
            ("costs", "saw.channel_time"),
            "",
            "costs:\n  saw.channel_time: 20/h  # wages\n",
            "",
        ),
        ("set", ("name",), "Über: 1", "# wages\n", "# wages\nname: 'Über: 1'\n"),
        ("set_in_law", (*SAW, "service", "mean"), "30", "24 +- 6", "30 ± 6"),
        ("set_in_law", (*PACK, "service", "sd"), "30 s", "sd: 1", "sd: 30 s"),
        (
            "set_in_law",
            (*SAW, "service", "spread"),
            "6 s",
            "24 +- 6",
            "{dist: uniform, mean: 24, spread: 6 s}",
        ),
        ("choose_law", (*SAW, "service"), "constant", "24 +- 6", "24"),
        (
            "choose_law",
            (*PACK, "service"),
            "exponential",
            "gamma, mean: 3, sd: 1",
            "exponential, mean: 3",
        ),
        (
            "choose_arrivals",
            ("arrivals",),
            "interval",
            "rate: 5/h   ",
            "interval: 12 ± 3",
        ),
        ("add_price", ("costs",), "lost=10", "# wages\n", "# wages\n  lost: 10\n"),
        (
            "add_phase",
            ("phases",),
            "",
            "# last\n",
            "# last\n  - {name: phase 3, channels: 1, service: 5}\n",
        ),
        ("apply", (), {"saw.channels": "4"}, "3    #", "4    #"),
    ],
)
def test_one_thing_changes(edit, at, value, old, new):
    assert BLOCK.count(old) == 1
    assert edited(edit, at, value) == BLOCK.replace(old, new)


def test_a_phase_moves_and_goes_with_its_comments():
    lines = BLOCK.splitlines(keepends=True)
    assert edited("move_phase", PACK, "-1") == "".join(
        [*lines[:5], lines[10], *lines[5:10], *lines[11:]]
    )
    assert edited("remove_phase", SAW) == "".join([*lines[:5], *lines[10:13]])


def test_routes_and_prices_follow_a_new_name():
    assert edited("rename", (*SAW, "name"), "big saw") == BLOCK.replace("saw", "big saw")


@pytest.mark.parametrize("ending", ["", "\n"])
def test_lists_in_brackets_and_at_the_margin(ending):
    text = "phases: [{name: a}, {name: b}]" + ending
    assert edited("move_phase", SAW, "1", text).strip() == "phases: [{name: b}, {name: a}]"
    assert edited("remove_phase", PACK, "", text).strip() == "phases: [{name: a}]"
    text = "phases:\n- channels: 2\n  name: a" + ending
    assert edited("set", (*SAW, "channels"), "", text).strip() == "phases:\n- name: a"
    assert edited("add_phase", ("phases",), "", text).endswith(
        "a\n- name: phase 2\n  channels: 1\n  service: 5\n"
    )
    assert edited("set", ("run", "seed"), "2", text).endswith("a\nrun:\n  seed: 2\n")


def test_a_value_that_two_phases_share_is_not_changed_for_both():
    text = (
        "phases:\n  - &a {name: a, queue: &q 4}\n  - {name: b, queue: *q}\n  - {<<: *a, name: c}\n"
    )
    for phase in (SAW, PACK):
        with pytest.raises(ModelError, match="under YAML"):
            edited("set", (*phase, "queue"), "5", text)
    assert "name: c, queue: 5}" in edited("set", ("phases", 2, "queue"), "5", text)


def test_a_resource_keeps_its_short_form():
    text = "resources: {crane: 2, tug: {shifts: always}}\nphases: [{name: a}]"
    both = {"resources.crane": "3", "resources.tug": "4"}
    assert "{crane: 3, tug: {shifts: always, units: 4}}" in edited("apply", (), both, text)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_keeps_its_meaning_and_comments_when_each_field_is_typed_again(path):
    text = original = path.read_text(encoding="utf-8")
    form = Form(parse_document(text))
    groups = [*form.arrivals, *form.phases[:2], form.run]
    for field in [
        *(f for g in groups for row in g.rows for f in row),
        *form.prices,
        *form.resources,
    ]:
        if field.edit and field.value and not field.choices:
            text = edited(field.edit, field.location, field.value + field.unit, text)
    assert re.findall("#.*", text) == re.findall("#.*", original)
    before, after = (build_model(parse_document(each, path)) for each in (original, text))
    assert (after.run, after.resources, after.prices) == (
        before.run,
        before.resources,
        before.prices,
    )
    assert [p.channels for p in after.phases] == [p.channels for p in before.phases]
    assert [p.service and p.service.moments() for p in after.phases] == [
        p.service and p.service.moments() for p in before.phases
    ]


def test_every_choice_of_the_form_gives_a_model_that_loads():
    texts = [edited("choose_law", (*SAW, "service"), kind) for kind in LAWS]
    assert {
        round(build_model(parse_document(t)).phases[0].service.moments()[0]) for t in texts
    } == {24}
    texts = [edited("choose_arrivals", ("arrivals",), way) for way in list(WAYS_TO_ARRIVE)[:-1]]
    limited = edited("set", (*SAW, "queue"), "3")
    offered = Form(parse_document(limited)).unpriced
    texts += [edited("add_price", ("costs",), price, limited) for price in offered]
    assert all(build_model(parse_document(text)).phases for text in texts)


@pytest.mark.parametrize(
    ("edit", "at", "value"),
    [
        ("set", (*SAW, "channels"), "-1"),
        ("set_in_law", (*PACK, "service", "mean"), "abc"),
        ("set_in_law", (*SAW, "service", "spread"), "99"),
        ("set", ("costs", "saw.channel_time"), "20"),
        ("set", ("arrivals", "rate"), "fast"),
        ("set", ("run", "duration"), "soon"),
    ],
)
def test_a_mistake_is_found_at_its_field(edit, at, value):
    document = parse_document(edited(edit, at, value))
    with pytest.raises(simmodels.ModelError) as refusal:
        build_model(document)
    wanted = re.sub(r"\W", "-", "-".join(map(str, (edit, *at))))
    assert Form(document).field_of(refusal.value.problems[0]) == wanted


def test_saving_never_replaces_what_the_page_has_not_seen(tmp_path):
    folder = Folder(tmp_path)
    (file := tmp_path / "a.yaml").write_bytes(b"name: a\r\n")
    work = folder.open("a.yaml")
    work.text = "name: b\n"
    folder.save(work)
    assert file.read_bytes() == b"name: b\r\n"
    for stale in (work, Work("a.yaml", "name: c\n", "")):
        with pytest.raises(Conflict):
            folder.save(stale)
    (tmp_path / "t.csv").write_text("1")
    with pytest.raises(ModelError, match=r"another t\.csv"):
        folder.save(Work("b.yaml", "name: c\n", "", tables={"t.csv": b"2"}))
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {
        "a.yaml": b"name: b\r\n",
        "t.csv": b"1",
    }
