"""The report in Chromium."""

import re
from pathlib import Path

import pandas as pd
import pytest
from lines import exponential

import simmodels

CONFIGS = Path(__file__).parents[2] / "configs"
HOSTILE = "</script><img src=x onerror=alert(1)>"
LINE = {
    "time_unit": "min",
    "arrivals": {"rate": 1.1},
    "phases": [
        {"name": HOSTILE, "channels": 3, "queue": 6, "service": exponential(2)},
        {
            "name": "test",
            "queue": 1,
            "service": exponential(0.8),
            "next": {"mend": 0.3, "exit": 0.7},
        },
        {"name": "mend", "channels": 200, "service": exponential(30), "next": "test"},
    ],
    "run": {"duration": 300, "warmup": 60, "replications": 2},
}
CLOCKWORK = {
    "resources": {"crane": 3},
    "stocks": {"bolts": {"start": 9, "capacity": 10}},
    "arrivals": {"times": [1, 1, 1]},
    "phases": [
        {"name": "lift", "channels": 2, "service": 4, "needs": {"crane": 2}, "takes": {"bolts": 2}},
        {"name": "oven", "service": 5, "batch": 3},
    ],
    "run": {"replications": 1},
}


@pytest.fixture
def visit(browser):
    """Opens a file. Afterwards it checks that the page logged nothing and fetched nothing."""
    page = browser.new_page()
    faults = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog) or dialog.dismiss())
    page.on("request", lambda own: own.is_navigation_request() or faults.append(own.url))

    def open_page(path, width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The report of LINE, and the log of the same run."""
    folder = tmp_path_factory.mktemp("line")
    result = simmodels.simulate(LINE, log=folder / "log.csv", every="1 h")
    simmodels.save(result, folder / "line.html")
    return folder


def go_to(page, time):
    move = "(slider, time) => { slider.value = time; slider.dispatchEvent(new Event('input')) }"
    page.get_by_label("Time", exact=True).evaluate(move, time)


def titles(box, selector):
    return box.locator(selector).evaluate_all("found => found.map(own => own.title)")


@pytest.mark.parametrize("time", [61.3, 177.7, 342.9])
def test_the_state_shown_is_that_of_the_log(visit, folder, time):
    page = visit(folder / "line.html")
    go_to(page, time)
    log = pd.read_csv(folder / "log.csv").query("replication == 1")
    came = log[log.entered <= time]
    present = came[~(came.left <= time) & (came.outcome != "lost")].sort_values("entered")
    for own in LINE["phases"]:
        box = page.get_by_role("group", name=own["name"], exact=True)
        here = present[present.phase == own["name"]]
        waiting = here[~(here.started <= time)]
        at_work = here[here.started <= time]
        states = ["blocked" if end <= time else "working" for end in at_work.finished]
        assert list(filter(None, titles(box, ".queue span"))) == [f"job {n}" for n in waiting.job]
        if own.get("channels") == 200:
            assert f"{states.count('working')} working" in box.inner_text()
            assert f"{200 - len(states)} starved" in box.inner_text()
            continue
        held = {
            c: f"{s}, job {j}" for c, s, j in zip(at_work.channel, states, at_work.job, strict=True)
        }
        numbers = range(1, own.get("channels", 1) + 1)
        expected = [f"Channel {n}: {held.get(n, 'starved')}" for n in numbers]
        assert titles(box, ".channels span") == expected
    assert (
        f"{len(present)} in the line"
        in page.get_by_role("group", name="In", exact=True).inner_text()
    )
    hours, minutes = divmod(int(time), 60)
    assert page.locator("output").inner_text().startswith(f"day 1, {hours:02}:{minutes:02}:")


def test_gauges_and_batches_show_what_a_hand_calculation_has(visit, tmp_path):
    simmodels.save(simmodels.simulate(CLOCKWORK), tmp_path / "page.html")
    page = visit(tmp_path / "page.html")

    def shown(name):
        return " ".join(page.get_by_role("group", name=name, exact=True).inner_text().split())

    go_to(page, 6)  # the second job has the crane, and the third has a channel but no crane
    assert shown("crane") == "crane 2 of 3 in use, 1 waiting"
    assert shown("bolts") == "bolts 3 of 10 in stock"  # each took its two as it got a channel
    assert page.get_by_role("progressbar", name="bolts").evaluate("own => own.position") == 0.3
    assert shown("oven").startswith("oven 1 waiting")
    assert shown("oven").endswith("filling")
    assert page.get_by_title("waiting for crane, job 3").inner_text() == "? 3 for crane"
    go_to(page, 14)
    assert shown("oven").endswith("► ×3 1 2 3")


def test_the_controls_work_by_keyboard(visit, folder):
    page = visit(folder / "line.html")
    slider = page.get_by_label("Time", exact=True)

    def after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return float(slider.input_value())

    page.get_by_role("button", name="Play").focus()
    after("Enter")
    page.wait_for_function("() => document.getElementById('replay-time').value > 60")
    paused = after("Space")
    page.wait_for_timeout(60)
    assert after() == paused
    later = after("Tab", "Tab", "Enter")  # the next change
    assert later > paused
    assert after("Shift+Tab", "Enter") <= paused
    speed = float(page.get_by_label("Speed").input_value())
    after("Tab", "Tab", "ArrowDown")
    assert float(page.get_by_label("Speed").input_value()) > speed
    assert after("Tab", "End") == 360
    assert after("Home") == 60
    assert after("ArrowRight") > 60


@pytest.fixture(scope="module")
def reports(folder):
    short = {"run.duration": "40 h", "run.warmup": "4 h", "run.replications": 4}
    model = simmodels.load(CONFIGS / "two_phase.yaml", short)
    search = simmodels.optimize(model, {"auxiliary.channels": range(1, 6)}, tolerance="5%")
    simmodels.save(search, folder / "search.html")
    failures = {"uptime": exponential(100), "repair": exponential(5)}
    machines = [
        {"name": f"m{k}", "service": "1 ± 0.5", "queue": 2, "breakdowns": failures}
        for k in range(30)
    ]
    long_line = {"arrivals": {"saturated": True}, "phases": machines, "run": LINE["run"]}
    simmodels.save(simmodels.simulate(long_line), folder / "long.html")
    return [folder / f"{name}.html" for name in ("line", "search", "long")]


def overflowing(page):
    """The page, and the parts of it, that would scroll sideways or be cut off."""
    return page.evaluate("""() => [document.documentElement, ...document.querySelectorAll(
        "figure *:not(svg *), .scroll, #replay, .box, .box .channels span")]
        .filter(own => own.scrollWidth > own.clientWidth + 1 && own.clientWidth)
        .map(own => own.tagName + " " + own.textContent.slice(0, 40))""")


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_scrolls_sideways(visit, reports, width):
    for path in reports:
        assert overflowing(visit(path, width)) == [], path.name
        assert path.stat().st_size < 3_000_000


def test_it_prints_within_the_paper_and_without_controls(visit, reports):
    for path in reports:
        page = visit(path, 680)  # A4 less its margins
        page.emulate_media(media="print")
        assert overflowing(page) == [], path.name
        assert not page.get_by_role("button").count()
        assert page.locator("#diagram").is_visible()
    assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 12


def test_a_notebook_shows_the_replay_in_a_frame_that_fits_it(visit, tmp_path):
    html = simmodels.simulate(CLOCKWORK)._repr_html_()
    (tmp_path / "cell.html").write_text(f"<meta charset=utf-8>{html}", encoding="utf-8")
    page = visit(tmp_path / "cell.html")
    frame = page.frames[1]
    frame.get_by_role("button", name="Next change").click()
    assert "3 in the line" in frame.get_by_role("group", name="In", exact=True).inner_text()
    assert frame.evaluate("document.documentElement.scrollHeight <= innerHeight")


@pytest.mark.parametrize("name", ["works", "buffers"])
def test_a_notebook_does_not_clip_the_replay_in_a_narrow_cell(visit, tmp_path, name):
    model = simmodels.load(CONFIGS / f"{name}.yaml", {"run.replications": 1})
    html = simmodels.simulate(model)._repr_html_()
    (tmp_path / "cell.html").write_text(f"<meta charset=utf-8>{html}", encoding="utf-8")
    page = visit(tmp_path / "cell.html")
    for width in (1400, 915, 905, 700, 585, 575, 400):
        page.set_viewport_size({"width": width, "height": 800})
        room = page.locator("iframe").bounding_box()
        page.frames[1].wait_for_function(f"Math.abs(innerWidth - {room['width']}) < 1")
        needed = page.frames[1].evaluate("document.body.offsetHeight + 16")
        assert room["height"] - 170 < needed <= room["height"], width


def test_a_job_can_be_followed_and_a_time_typed(visit, tmp_path):
    simmodels.save(simmodels.simulate(CLOCKWORK | {"time_unit": "min"}), tmp_path / "page.html")
    page = visit(tmp_path / "page.html")

    def enter(label, text):
        page.get_by_label(label).fill(text)
        page.get_by_label(label).press("Enter")
        return page.locator("#replay-status").inner_text()

    assert enter("Follow job", "3") == "Job 3 is at lift, in the queue."  # it skips to its arrival
    assert enter("Go to", "0:06") == "Job 3 is at lift, waiting for crane."
    assert enter("Go to", "day 1, 0:14:30") == "Job 3 is at oven, working."
    assert page.get_by_label("Time", exact=True).input_value() == "14.5"
    assert enter("Go to", "soon").startswith("Write the time as the clock does")
    assert enter("Follow job", "9") == "Job 9 is not in this stretch of the run."


def test_after_back_the_slider_and_the_clock_agree(visit, folder):
    page = visit(folder / "line.html")
    go_to(page, 200)
    page.goto("about:blank")
    page.go_back()
    minutes = int(float(page.get_by_label("Time", exact=True).input_value()))
    assert f"{minutes // 60:02}:{minutes % 60:02}:" in page.locator("#replay-clock").inner_text()


def test_the_replay_fits_the_narrowest_phone(visit, folder):
    page = visit(folder / "line.html", 320)
    edges = "boxes => boxes.map(box => box.getBoundingClientRect().right)"
    room = page.locator("#replay").bounding_box()
    assert max(page.locator("#replay .box").evaluate_all(edges)) <= room["x"] + room["width"]


def test_the_answer_and_the_stations_fit_the_first_screen(visit, tmp_path):
    model = simmodels.load(CONFIGS / "works.yaml", {"run.replications": 2, "run.duration": "2 d"})
    simmodels.save(simmodels.simulate(model), tmp_path / "page.html")
    glance = visit(tmp_path / "page.html").locator(".glance").bounding_box()
    assert glance["y"] + glance["height"] <= 800
