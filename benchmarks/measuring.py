"""Runs one process, and gives its output, its wall time and its peak memory."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

TWO_PHASE = """
arrivals: {rate: 1}
phases:
  - {name: a, channels: 4, queue: 10, service: {dist: exponential, mean: 3}}
  - {name: b, channels: 3, queue: 0, service: {dist: exponential, mean: 2}}
"""


class Measured(NamedTuple):
    output: str
    seconds: float
    mebibytes: float


def measure(*words, may_fail=False, **environment):
    """With `may_fail`, the exit status 1, which says that there is no answer, is accepted."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, words)]
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    output = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status and not (may_fail and os.waitstatus_to_exitcode(status) == 1):
        sys.exit(f"failed: {' '.join(command)}")
    scale = 2**20 if sys.platform == "darwin" else 2**10
    return Measured(output, time.perf_counter() - started, usage.ru_maxrss / scale)


def table(*header):
    print("\n| " + " | ".join(header) + " |\n|" + " --- |" * len(header))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
