"""Seconds from a keystroke on the live page to new figures: python benchmarks/live.py

It needs Chromium. Keys come at random pauses, so some meet a worker that is still drawing charts.
"""

import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time

from playwright.sync_api import sync_playwright

EXAMPLES = ("two_phase", "buffers", "inspection", "call_centre", "works", "shop")
KEYSTROKES = 20
# Timed in the page: from the key to the first frame in which the figures of its text are shown.
TYPE_A_SEED = """async (seed) => {
  const parts = ["set-run-seed", "yaml", "glance"];
  const [field, text, figures] = parts.map((id) => document.getElementById(id));
  const began = performance.now();
  field.focus();
  field.value = seed;
  field.dispatchEvent(new Event("input", {bubbles: true}));
  while (!text.value.includes(`seed: ${seed}`) || figures.matches(".stale")) {
    await new Promise(requestAnimationFrame);
  }
  return (performance.now() - began) / 1000;
}"""


def seconds_of(page, example):
    if page.is_visible("#another"):
        page.click("#another")
    page.click(f"[data-open][value={example}]")
    if page.is_visible("#leaving"):
        page.click("[value=go]:visible")
    page.wait_for_selector("#charts figure")
    found = []
    for seed in range(10, 10 + KEYSTROKES):
        time.sleep(random.uniform(0.1, 1.5))
        found.append(page.evaluate(TYPE_A_SEED, seed))
    return found


def main():
    random.seed(0)
    command = [sys.executable, "-m", "simmodels", "open", "--no-browser"]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        server = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        try:
            page.goto(server.stdout.readline())
            print("| example | median | slowest |")
            for example in EXAMPLES:
                seconds = seconds_of(page, example)
                print(f"| {example} | {statistics.median(seconds):.2f} | {max(seconds):.2f} |")
        finally:
            server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
