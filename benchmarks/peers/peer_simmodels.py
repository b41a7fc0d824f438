"""Our own entry: the public `simulate`, on one core, with the usual metrics and their intervals.

With PEER_METRICS=few, it is asked only for those that the peers keep. With `all`, it is asked for
every one, as JSON is.
"""

import os
import time
from itertools import accumulate

from workloads import Run

import simmodels

KEPT_BY_PEERS = ("arrived", "lost", "*.left", "*.wait_total", "*.blocked_time")


def describe(run):
    phases = []
    for k, phase in enumerate(run.phases):
        law = {"dist": "lognormal", "sd": phase.sd} if phase.sd else {"dist": "exponential"}
        service = {**law, "mean": phase.mean}
        phases.append(
            {"name": f"p{k}", "channels": phase.channels, "queue": phase.places, "service": service}
        )
    arrivals = [{"interval": {"dist": "exponential", "mean": gap}} for gap in run.gaps]
    if len(arrivals) > 1:
        arrivals = [{**own, "type": f"t{i}", "priority": i} for i, own in enumerate(arrivals)]
    if run.rework:
        phases[-1]["next"] = {"p0": run.rework, "exit": 1 - run.rework}
    if run.patience:
        phases[0]["patience"] = {"dist": "exponential", "mean": run.patience}
    if run.baulk_at:
        arrivals[0]["at"] = [{"if": f"p0.present < {run.baulk_at}", "then": "p0"}, "lost"]
    if run.switch:
        phases[0]["by_type"] = {
            own: {"becomes": {own: 1 - run.switch, other: run.switch}}
            for own, other in (("t0", "t1"), ("t1", "t0"))
        }
    if run.day:
        lengths, rates, on_shift = zip(*run.day, strict=True)
        *starts, period = accumulate(lengths, initial=0)
        arrivals = [{"rate": {"period": period, "from": dict(zip(starts, rates, strict=True))}}]
        phases[0]["shifts"] = {"period": period, "from": dict(zip(starts, on_shift, strict=True))}
    settings = {"duration": run.horizon, "replications": run.replications, "seed": run.seed}
    return {"arrivals": arrivals, "phases": phases, "run": settings}


if __name__ == "__main__":
    run, engine = Run(), os.environ["PEER_ENGINE"]
    # Like the peers' figures, ours leave out imports and compilation.
    simmodels.simulate(describe(run) | {"run": {"duration": 9}}, engine=engine, workers=1)
    metrics = {"few": KEPT_BY_PEERS, "all": "all"}.get(os.environ.get("PEER_METRICS"), ())
    started = time.process_time()
    result = simmodels.simulate(describe(run), engine=engine, workers=1, metrics=metrics)
    seconds = time.process_time() - started

    def total(metric):
        return result[metric].mean * run.replications

    run.arrived, run.lost = round(total("arrived")), round(total("lost"))
    run.left = [[round(total(f"p{k}.left"))] for k in range(len(run.phases))]
    run.waited = [[total(f"p{k}.wait_total")] for k in range(len(run.phases))]
    run.blocked = [total(f"p{k}.blocked_time") for k in range(len(run.phases))]
    run.report("simmodels", seconds)
