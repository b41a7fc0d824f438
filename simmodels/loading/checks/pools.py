"""Finds mistakes in what jobs take, need, hold and give."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from simmodels.errors import quote
from simmodels.loading.checks.routes import Mistakes
from simmodels.model.fields import name_key
from simmodels.model.line.amounts import least, most
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.line.steps import Chore
from simmodels.model.line.treatments import in_model
from simmodels.model.model import Model
from simmodels.model.routing.network import network, reach
from simmodels.model.typed_tree import typed_at
from simmodels.text.documents import Location


class _Use(NamedTuple):
    """One entry of takes, needs or gives."""

    phase: int
    order: float  # of its step within a visit
    verb: str
    pool: str
    least: int  # for one job
    most: float  # infinite for a formula
    jobs: int  # that ask together, which is more than 1 for what a batch takes
    is_chore: bool  # of a setup or a cleanup
    location: Location

    @property
    def known_most(self) -> float:
        """What is sure to be asked for at some time. A formula is checked as the line runs."""
        return self.jobs * (self.most if self.most < math.inf else 0)


def check_pools(model: Model) -> Mistakes:
    """Yields the location and the message of each mistake."""
    yield from _check_step_names(model)
    if not (model.resources or model.stocks):
        return
    uses = list(_uses(model))
    for use in uses:
        fault = _fault_with_stock if use.pool in model.stocks else _fault_with_resource
        if message := fault(model, use, uses):
            yield use.location, message
    yield from _check_crews(model)


def _uses(model: Model) -> Iterator[_Use]:
    for k, phase in enumerate(model.phases):
        for where, step in phase.all_steps.items():
            is_chore = isinstance(step, Chore)
            order = _order_of(where, is_chore)
            for verb, pool, amount in step.amounts():
                jobs = phase.batch.size if phase.batch and verb == "takes" and not is_chore else 1
                location = in_model(k, (*where, verb, pool))
                yield _Use(
                    k, order, verb, pool, least(amount), most(amount), jobs, is_chore, location
                )


def _order_of(where: Location, is_chore: bool) -> float:
    if is_chore:
        return -1 if where == ("setup",) else math.inf
    return int(where[-1]) if where[-2:-1] == ("steps",) else 0


def _asked(use: _Use) -> str:
    return f"{use.verb} {use.known_most}" + (" for a full batch" if use.jobs > 1 else "")


def _fault_with_resource(model: Model, use: _Use, uses: list[_Use]) -> str | None:
    resource = model.resources[use.pool]
    if use.verb != "needs" and use.is_chore:
        return f"a {use.location[2]} has no job to keep a resource; write it under 'needs:'"
    if use.verb == "gives":
        return _fault_with_return(model, use, uses)
    units = resource.most_on_shift
    if use.known_most <= units or not units:  # with none, the run shows what the line lacks
        return None
    on = " on shift at once" if units < resource.units else ""
    return f"{_asked(use)}, but there is only {units}{on}; add units, or ask for fewer"


def _fault_with_return(model: Model, use: _Use, uses: list[_Use]) -> str | None:
    takes = (each for each in uses if each.pool == use.pool and each.verb == "takes")
    earlier = [take for take in takes if _can_come_before(model, take, use)]
    if use.most and not earlier:
        return f"no job here can be holding {use.pool}; let it be taken first, under 'takes:'"
    merges = any(phase.join or (phase.batch and phase.batch.combine) for phase in model.phases)
    held = sum(take.most for take in earlier)
    if use.least > held and not (merges or network(model).revisited):
        return f"gives {use.least}, but a job here holds at most {held}; give fewer"
    return None


def _can_come_before(model: Model, first: _Use, second: _Use) -> bool:
    if first.phase == second.phase and first.order <= second.order:
        return True
    if not (network(model).stages[first.phase] and network(model).stages[second.phase]):
        return True  # it is bypassed, which is no mistake in the rest
    targets = network(model).targets

    def after(k: int) -> set[int]:
        return reach(targets[k], targets.__getitem__)

    # One copy of a job may give what another has taken.
    splits = (k for k, phase in enumerate(model.phases) if phase.makes_copies)
    are_siblings = any({first.phase, second.phase} <= after(k) for k in splits)
    are_siblings |= any(stream.at and stream.at.to_all for stream in model.streams)
    return are_siblings or second.phase in after(first.phase)


def _fault_with_stock(model: Model, use: _Use, uses: list[_Use]) -> str | None:
    stock = model.stocks[use.pool]
    if use.known_most > stock.capacity:
        return f"{_asked(use)}, but {use.pool} holds at most {stock.capacity}; raise its capacity"
    at_once = use.most if use.most < math.inf else 1
    if use.verb != "takes" or at_once <= stock.start or model.processes:
        return None
    gifts = [each for each in uses if each.pool == use.pool and each.verb == "gives" and each.most]
    if not gifts:
        return (
            f"nothing gives to the stock {use.pool}, which starts with {stock.start}; add "
            f"'gives: {{{use.pool}: 1}}' to the phase that makes it, or raise its start"
        )
    is_first = all((use.phase, use.order) <= (gift.phase, gift.order) for gift in gifts)
    is_for_every_job = (
        network(model).is_straight
        and not use.is_chore
        and len(model.phases[use.phase].routines) == 1
    )
    if is_first and is_for_every_job and use.least > stock.start:
        return (
            f"{use.pool} starts with {stock.start}, and only jobs that have taken from it give to "
            "it; raise its start"
        )
    return None


def _causes(model: Model) -> Iterator[tuple[Location, Breakdowns]]:
    """Every cause of stops, with its location."""
    owners: dict[Location, tuple[Breakdowns, ...]] = {
        ("resources", name): resource.breakdowns for name, resource in model.resources.items()
    }
    for k, phase in enumerate(model.phases):
        owners["phases", k] = phase.breakdowns
        for channel, for_channel in enumerate(phase.by_channel):
            owners["phases", k, "by_channel", channel] = for_channel.breakdowns
    for owner, causes in owners.items():
        for index, cause in enumerate(causes):
            location = (*owner, "breakdowns")
            is_listed = isinstance(typed_at(model.document.tree, location), list)
            yield (*location, index) if is_listed else location, cause


def _check_crews(model: Model) -> Mistakes:
    for where, cause in _causes(model):
        for crew, needed in cause.needs.items():
            units = model.resources[crew].most_on_shift
            if where[:2] == ("resources", crew):
                yield (*where, "needs", crew), f"{crew} cannot repair itself; name another crew"
            elif needed > units > 0:
                message = f"a repair needs {needed}, but {crew} has only {units}"
                yield (*where, "needs", crew), f"{message}; add units, or ask for fewer"


def _check_step_names(model: Model) -> Mistakes:
    types = set(map(name_key, model.types))
    for k, phase in enumerate(model.phases):
        for where, step in phase.job_steps.items():
            if step.name and name_key(step.name) in types:
                message = f"{quote(step.name)} is also the name of a type; choose another"
                yield in_model(k, (*where, "name")), message


def check_holdings(model: Model) -> Mistakes:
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


def _check_batch(model: Model, k: int, fewest: int, held: Counter[str]) -> Mistakes:
    for name, each in held.items():
        units = model.resources[name].units
        if each * fewest > units > 0:
            message = (
                f"a batch of {fewest} can never form, since each job holds {each} of {name}, "
                f"which has only {units}; add units, or make the batch smaller"
            )
            yield ("phases", k, "batch"), message


def _follow(model: Model, index: int) -> Mistakes:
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
