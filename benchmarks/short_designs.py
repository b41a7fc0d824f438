"""One whole study of many short designs of `two_phase`, with its output, for compare.py.

The arguments are the form of the output, the number of designs, and the number of workers.
"""

import contextlib
import hashlib
import json
import sys
import tempfile
import time
from pathlib import Path

from measuring import TWO_PHASE

import simmodels
from simmodels.cli.main import main

MODEL = TWO_PHASE + "run: {duration: 480, replications: 20}\n"
JOBS_OF_A_DESIGN = 20 * 480
GRIDS = {
    4: {"a.channels": "3..4", "a.queue": "0..1"},
    1_500: {"a.channels": "3..7", "a.queue": "0..19", "b.channels": "2..4", "b.queue": "0..4"},
    30_000: {"a.channels": "3..12", "a.queue": "0..29", "b.channels": "2..11", "b.queue": "0..9"},
}
GOAL = ["--minimize", "time_in_system_mean", "--require", "loss_share <= 2%"]


def study(model, form, grid, workers):
    """Carries out the study, and returns the file that holds what it printed."""
    printed = model.with_suffix(".txt")
    words = ["optimize", *GOAL] if form == "optimize" else ["sweep", "--format", form]
    words += [str(model), "--engine", "compiled", "--workers", str(workers)]
    words += [f"--vary={path}={values}" for path, values in grid.items()]
    with printed.open("w", encoding="utf-8") as output, contextlib.redirect_stdout(output):
        if form == "frame":
            print(simmodels.sweep(model, grid, engine="compiled", workers=workers).summary)
        else:
            main(words)
    return printed


def jobs_in(printed, form, designs):
    """A search tells how many jobs it took."""
    if form != "optimize":
        return designs * JOBS_OF_A_DESIGN
    before = printed.read_text(encoding="utf-8").partition(" jobs simulated")[0]
    return int(before.split()[-1].replace(",", ""))


if __name__ == "__main__":
    form, designs, workers = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "two_phase.yaml")
        model.write_text(MODEL)
        if designs == 1_500:  # like the peers' figures, these leave out imports and compilation
            study(model, form, GRIDS[4], workers)
        started = time.process_time()
        printed = study(model, form, GRIDS[designs], workers)
        seconds = time.process_time() - started
        with printed.open("rb") as file:  # read in pieces, so as not to add to the peak memory
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        jobs = jobs_in(printed, form, designs)
    print(json.dumps({"seconds": seconds, "jobs": jobs, "checksum": checksum}))
