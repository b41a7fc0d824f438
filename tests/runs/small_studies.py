"""Models that are quick to run, for comparing the ways of running them."""

from lines import CONFIGS, exponential, line, phase

import simmodels

TWO_PHASE = CONFIGS / "two_phase.yaml"
SHORT = {"run.duration": "20 h", "run.warmup": "5 h", "run.replications": 7}


def short():
    return simmodels.load(TWO_PHASE, SHORT)


def single(duration, replications=1):
    server = phase(exponential(0.8))
    return line({"interval": exponential(1)}, server, duration=duration, replications=replications)
