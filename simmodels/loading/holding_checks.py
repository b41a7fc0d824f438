"""Follows what a job holds for as long as its way is certain, to find what can never work."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from simmodels.loading.network_checks import Findings
from simmodels.model.flow.network import network
from simmodels.model.line.amounts import least, most
from simmodels.model.model import Model


def check_holdings(model: Model) -> Findings:
    """Yields the location and the message of the first mistake on any type's way."""
    if not model.resources or model.processes:
        return
    for index in range(len(model.arrivals)):
        for finding in _follow(model, index):
            yield finding
            return


def _certain_way(model: Model, index: int) -> Iterator[int]:
    """The phases that a type's jobs pass in turn, up to a choice, a split or a return."""
    net = network(model)
    if len(net.starts[index]) > 1 or model.has_stages:
        return
    (k,) = net.starts[index]
    seen = {net.exit}
    while k not in seen and len(model.phases[k].routines) == 1:
        yield k
        seen.add(k)
        phase = model.phases[k]
        onward = net.shares[index][k]
        if len(onward) > 1 or phase.makes_copies or (phase.batch and phase.batch.combine):
            return
        (k,) = onward


def _check_batch(model: Model, k: int, fewest: int, held: Counter[str]) -> Findings:
    for name, each in held.items():
        units = model.resources[name].units
        if each * fewest > units > 0:
            message = (
                f"a batch of {fewest} can never form, since each job holds {each} of {name}, "
                f"which has only {units}; add units, or make the batch smaller"
            )
            yield ("phases", k, "batch"), message


def _follow(model: Model, index: int) -> Findings:
    at_least: Counter[str] = Counter()
    at_most: dict[str, float] = defaultdict(int)
    for k in _certain_way(model, index):
        phase = model.phases[k]
        # Off a straight line, jobs that hold nothing may come and fill the batch.
        is_alone = network(model).is_straight or len(network(model).visitors(k)) == 1
        if phase.batch and (is_alone or phase.batch.same_type):
            yield from _check_batch(model, k, phase.batch.fewest, at_least)
        for where, step in phase.all_steps.items():
            for verb, name, amount in step.amounts():
                if name not in model.resources or verb == "needs":
                    continue
                location = ("phases", k, *where, verb, name)
                units = model.resources[name].units
                if verb == "takes":
                    if at_least[name] + least(amount) > units > 0:
                        message = f"the job holds {at_least[name]} already, of only {units}"
                        yield location, f"{message}; add units, or give some back first"
                    at_least[name] += least(amount)
                    at_most[name] += most(amount)
                    continue
                # Off a straight line, other jobs may come here with more.
                if least(amount) > at_most[name] and network(model).is_straight:
                    message = f"gives {least(amount)}, but a job here holds at most {at_most[name]}"
                    yield location, f"{message}; give fewer, or take more before"
                at_least[name] = int(max(at_least[name] - most(amount), 0))
                at_most[name] = max(at_most[name] - least(amount), 0)
