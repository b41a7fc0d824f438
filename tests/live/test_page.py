"""`simmodels open`, from a server that the tests start: its guards, and whole tasks in Chromium."""

import gzip
import http.client
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil
import pytest
from doc_pages import ROOT
from python_calamine import CalamineWorkbook

import simmodels
from simmodels.cli.main import main
from simmodels.output.design.view import key_figures

LINE = (ROOT / "configs/two_phase.yaml").read_text(encoding="utf-8")
ENDLESS = LINE.replace("replications: 20", "replications: 900000")
HOSTILE = "<img src=x onerror=alert(1)>"


class Server(NamedTuple):
    process: subprocess.Popen
    address: str
    folder: Path

    def request(self, path, body=None, method="POST", **headers):
        """The response to a request for a path within the address, or from / on."""
        address = urlsplit(self.address)
        connection = http.client.HTTPConnection(address.netloc, timeout=60)
        content = json.dumps(body or {}) if method == "POST" else None
        path = path if path.startswith("/") else address.path + path
        connection.request(method, path, content, {"Content-Type": "application/json"} | headers)
        return connection.getresponse()

    def answer(self, text):
        """The messages about a text, as they come."""
        body = self.opened() | {"task": "answer", "text": text}
        return map(json.loads, self.request("task", body))

    def opened(self):
        """What a request says once a model is open."""
        return {"work": json.load(self.request("open", {"example": "mm1"}))["number"]}


def started(folder, *words):
    command = [sys.executable, "-m", "simmodels", "open", "--no-browser", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(command, cwd=folder, **pipes)
    return Server(process, process.stdout.readline().strip(), folder)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Afterwards it checks that Ctrl-C ends the server and its workers, with nothing to report."""
    folder = tmp_path_factory.mktemp("outside") / "models"
    folder.mkdir()
    running = started(folder)
    yield running
    busy = running.answer(ENDLESS)
    next(message for message in busy if "parts" in message)
    workers = psutil.Process(running.process.pid).children(recursive=True)
    running.process.send_signal(signal.SIGINT)
    assert running.process.communicate(timeout=20)[1] == ""
    assert running.process.returncode == 0
    _, alive = psutil.wait_procs(workers, timeout=0.5)
    assert workers
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


@pytest.fixture
def page(browser, server):
    """The start page, with an empty folder. Afterwards it checks that no script failed."""
    for file in server.folder.iterdir():
        file.unlink()
    (server.folder / "line.yaml").write_text(LINE, encoding="utf-8")
    server.request("open", {"file": "line.yaml"}).read()
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog) or dialog.dismiss())
    page.on("request", lambda own: server.address in own.url or faults.append(own.url))
    page.goto(server.address)
    page.wait_for_selector("#desk")
    yield page
    page.close()
    assert faults == []


def wait_for_figures(page, model):
    """Waits until the page shows what the Python interface gives for a model."""
    figures = [
        key.value.replace(" ± ", "\xa0±\xa0") for key in key_figures(simmodels.simulate(model))
    ]
    shown = "[...document.querySelectorAll('#glance:not(.stale) .keys b')].map(b => b.textContent)"
    page.wait_for_function(f"wanted => {shown}.join() === wanted.join()", arg=figures)


def taken(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return Path(download.value.path()).read_bytes()


def test_only_the_secret_address_on_this_machine_is_let_in(server):
    address = urlsplit(server.address)
    assert address.hostname == "127.0.0.1"
    listening = psutil.Process(server.process.pid).net_connections()
    assert {own.laddr.ip for own in listening if own.status == "LISTEN"} == {"127.0.0.1"}
    assert server.request("", method="GET").status == 200
    assert server.request("start", Origin=f"http://{address.netloc}").status == 200
    refused = [
        *(server.request(path, method="GET") for path in ("/", "/files/main.js", "/%C3%A9/")),
        server.request(f"{address.path[:-2]}/start"),
        server.request("start", Host=f"example.com:{address.port}"),
        server.request("start", Origin="http://example.com"),
        server.request("start", Origin="null"),
        server.request("start", Origin=f"http://127.0.0.1:{address.port + 1}"),
    ]
    assert {response.status for response in refused} == {403}
    assert not any(address.path[1:-1].encode() in response.read() for response in refused)
    assert server.request("files/../report.css", method="GET").status == 404


def test_nothing_outside_the_folder_is_read_or_written(server):
    (secret := server.folder.parent / "secret.yaml").write_text("17\n")
    (server.folder / "link.yaml").symlink_to(secret)
    work = server.opened()
    for name in ("../secret.yaml", str(secret), "link.yaml", "..\\new.yaml", "script.py"):
        assert server.request("open", {"file": name}).status == 400
        assert server.request("save", work | {"name": name, "text": "x"}).status == 400
        if name != "script.py":
            text = LINE.replace("24 +- 6", json.dumps({"dist": "empirical", "file": name}))
            (message,) = server.answer(text)
            assert "reads only in the model's folder" in message["problems"][0]["message"]
    assert secret.read_text() == "17\n"
    assert {each.name for each in server.folder.parent.iterdir()} == {"models", "secret.yaml"}


def test_bad_requests_get_a_reason_and_too_large_ones_are_refused(server):
    edit = server.opened() | {"text": LINE, "edit": "move_phase", "at": ["phases", 7], "value": "1"}
    for path, body in [
        ("edit", {}),
        ("edit", edit),
        ("save", [1]),
        ("edit", {"text": "#" * 5_000_001}),
    ]:
        response = server.request(path, body)
        assert response.status == 400
        assert json.load(response)["failure"]
    assert server.request("drop", **{"Content-Length": str(10**9)}).status == 413


def test_a_slow_model_is_sharpened_and_a_worker_that_dies_is_replaced(server):
    messages = server.answer(ENDLESS)
    looks = (re.search(r"first (\S+) of 900,000 runs", str(each)) for each in messages)
    counts = (int(look[1].replace(",", "")) for look in looks if look)
    assert next(counts) * 5 == next(counts)
    for worker in psutil.Process(server.process.pid).children():
        worker.kill()
    assert "stopped before it had finished" in list(messages)[-1]["failure"]
    # One that was killed as it started reports that too, but only once.
    assert any("parts" in message for _ in range(2) for message in server.answer(LINE))


def test_a_port_in_use_and_a_missing_model_get_a_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken_port:
        assert main(["open", "--no-browser", "--port", str(taken_port.getsockname()[1])]) == 2
    assert main(["open", "--no-browser", "missing.yaml"]) == 2
    assert re.search("cannot be used.*cannot be read", capsys.readouterr().err, re.S)


def test_the_exercise_from_an_example_to_a_report_with_a_mistake_on_the_way(page, server):
    page.click("#another")
    page.click("text=Main and auxiliary sections >> nth=0")
    wait_for_figures(page, ROOT / "configs/two_phase.yaml")
    mean = page.get_by_role("group", name="Phase 2").get_by_label("Mean", exact=True)
    mean.fill("thirty")
    page.wait_for_selector("#problems:has-text('greyed answer is old')")
    assert page.locator("#glance.stale .keys").is_visible()
    assert page.locator("[aria-invalid=true]").count() == 1
    mean.fill("")
    mean.press_sequentially("36")
    slower = simmodels.load(ROOT / "configs/two_phase.yaml", {"auxiliary.service": "36 +- 6"})
    wait_for_figures(page, slower)
    page.wait_for_selector("#glance:has-text('▼ down from')")
    replay = page.frame_locator("#replay:not(.stale) iframe")
    before = replay.locator("#replay-clock").text_content()
    replay.locator("#replay-next").click()
    assert replay.locator("#replay-clock").text_content() != before

    page.click("#tab-best")
    page.click("#find")
    assert "Tick at least one" in page.text_content("#verdict")
    page.get_by_label("Machines at auxiliary, from").fill("3")
    page.click("#find")
    best = simmodels.optimize(slower, {"auxiliary.channels": "3..6"}).best
    page.click(f"#apply:has-text('Machines at auxiliary: {best['auxiliary.channels']}')")
    wait_for_figures(page, simmodels.load(slower, best))

    page.click("#tab-away")
    assert b"The line in motion" in taken(page, "[data-file='report.html']")
    (server.folder / "b.xlsx").write_bytes(taken(page, "[data-file='search.xlsx']"))
    assert "results" in CalamineWorkbook.from_path(server.folder / "b.xlsx").sheet_names
    page.click("#tab-answer")
    assert taken(page, "[data-chart=queue_lengths]").startswith(b"\x89PNG")
    page.click("#save")
    page.fill("#name", "mine")
    page.keyboard.press("Enter")
    page.wait_for_selector("#saving:text-is('Saved')")
    changed = LINE.replace("24 +- 6   ", "36 ± 6    ")
    changed = changed.replace("channels: 2", f"channels: {best['auxiliary.channels']}")
    assert (server.folder / "mine.yaml").read_text(encoding="utf-8") == changed


def test_work_survives_a_reload_and_a_file_that_changed_is_not_overwritten(page, server):
    page.get_by_label("Name").first.fill(HOSTILE)
    page.wait_for_selector(f"#glance:not(.stale):has-text('{HOSTILE}')")
    other = page.context.browser.new_page()
    other.goto(server.address)
    other.get_by_label("Name").first.fill("of another tab")
    other.wait_for_selector("#glance:has-text('of another tab')")
    other.close()
    page.reload()
    assert page.get_by_label("Name").first.input_value() == HOSTILE
    assert page.text_content("#saving") == "Unsaved changes"
    page.wait_for_selector("#charts figure")
    assert page.locator("img").count() == 0
    (server.folder / "line.yaml").write_text(theirs := LINE + "# theirs\n", encoding="utf-8")
    page.keyboard.press("Control+s")
    page.wait_for_selector("#why:has-text('has changed on disk')")
    page.keyboard.press("Enter")
    page.wait_for_selector("#saving:text-is('Saved')")
    assert (server.folder / "line.yaml").read_text(encoding="utf-8") == theirs
    assert simmodels.load(server.folder / "line (mine).yaml").phases[0].name == HOSTILE


def test_phases_are_added_moved_and_removed_by_keyboard_and_the_text_follows(page):
    page.focus("#add-phase")
    page.keyboard.press("Enter")
    page.wait_for_selector("#rename-phases-2-name:focus")
    page.keyboard.type("wash")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector("#up-2:focus")
    assert re.findall(r"- name: (\w+)", page.input_value("#yaml")) == ["main", "wash", "auxiliary"]
    page.reload()
    for _ in range(3):
        page.click("#undo")
    page.wait_for_selector("#saving:text-is('Saved')")
    page.focus("#tab-form")
    page.keyboard.press("ArrowRight")
    page.fill("#yaml", LINE.replace("queue: 4", "queue: [4"))
    page.wait_for_selector("#numbers mark:text-is('12')")
    page.fill("#yaml", LINE.replace("queue: 4", "queue: 7"))
    page.wait_for_selector("#problems", state="hidden")
    assert page.input_value("#set-phases-0-queue") == "7"


def test_a_long_search_is_stopped(page):
    page.fill("#set-run-replications", "3000")
    page.click("#tab-best")
    for tick in page.locator("#question [type=checkbox]").all()[:2]:
        tick.check()
    page.click("#find")
    page.wait_for_selector("#searching[value]")
    page.click("#stop")
    page.wait_for_selector("#find:visible")
    assert re.search("Stopped|so far", page.text_content("#verdict"))


def test_a_log_and_a_shop_are_dropped_and_an_archive_too_large_is_refused(page, server, tmp_path):
    rows = "".join(f"2025-03-03 {hour}:00,2025-03-03 {hour}:20\n" for hour in range(10, 16))
    (tmp_path / "desk.csv").write_text(f"began,{HOSTILE}\n{rows}")
    page.set_input_files("#files", tmp_path / "desk.csv")
    page.select_option("[name=start]", "began")
    page.click("text=Make the model")
    page.wait_for_selector("#unread:has-text('--end')")
    page.select_option("[name=end]", HOSTILE)
    page.click("text=Make the model")
    page.wait_for_selector("#glance:has-text('mean lead time of 20 min')")
    assert "Made from desk.csv: 6 visits" in page.text_content("#form")

    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(bytes(10**7), 1) * 21)
    page.set_input_files("#files", tmp_path / "bomb.csv.gz")
    page.wait_for_selector("#notice:has-text('limit of 200 MB when it is unpacked')")

    tables = [shutil.copy(table, tmp_path) for table in sorted(ROOT.glob("configs/shop_*.csv"))]
    page.set_input_files("#files", tables)
    page.wait_for_selector("#glance:has-text('orders')")
    assert [each.name for each in server.folder.iterdir()] == ["line.yaml"]
    page.click("#save")
    page.keyboard.press("Enter")
    page.wait_for_selector("#saving:text-is('Saved')")
    assert simmodels.load(server.folder / page.text_content("#file")).has_orders
