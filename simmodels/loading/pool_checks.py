"""Finds mistakes in what jobs take, need and give."""

from collections.abc import Iterator
from typing import NamedTuple

from simmodels.errors import quote
from simmodels.loading.network_checks import Findings
from simmodels.model.fields import name_key
from simmodels.model.flow.network import network, reach
from simmodels.model.line.amounts import most
from simmodels.model.model import Model
from simmodels.text.documents import Location


class _Use(NamedTuple):
    """One entry of takes, needs or gives."""

    phase: int
    order: int  # of its step within the phase
    verb: str
    pool: str
    most: int  # at once, which for a batch may be that of all its jobs
    location: Location


def check_pools(model: Model) -> Findings:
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
        for order, (where, step) in enumerate(phase.all_steps.items()):
            is_chore = where in (("setup",), ("cleanup",))
            for verb, pool, amount in step.amounts():
                jobs = phase.batch.size if phase.batch and verb == "takes" and not is_chore else 1
                location = ("phases", k, *where, verb, pool)
                yield _Use(k, order, verb, pool, jobs * most(amount), location)


def _for_whom(model: Model, use: _Use) -> str:
    return " for a full batch" if model.phases[use.phase].batch and use.verb == "takes" else ""


def _fault_with_resource(model: Model, use: _Use, uses: list[_Use]) -> str | None:
    units = model.resources[use.pool].most_on_shift
    if use.verb != "needs" and use.location[2] in ("setup", "cleanup"):
        return f"a {use.location[2]} has no job to keep a resource; write it under 'needs:'"
    if use.verb != "gives" and use.most > units:
        on = " on shift at once" if units < model.resources[use.pool].units else ""
        asked = f"{use.verb} {use.most}{_for_whom(model, use)}"
        return f"{asked}, but there is only {units}{on}; add units, or {use.verb[:-1]} fewer"
    if use.verb != "gives":
        return None
    takes = [each for each in uses if each.pool == use.pool and each.verb == "takes"]
    earlier = [take for take in takes if _comes_before(model, take, use)]
    if not earlier:
        return f"no job here can be holding {use.pool}; let it be taken first, under 'takes:'"
    may_gather = network(model).revisited or any(p.batch and p.batch.combine for p in model.phases)
    held = sum(take.most for take in earlier)
    if use.most > held and not may_gather and not any(p.join for p in model.phases):
        return f"gives {use.most}, but a job here holds at most {held}; give fewer"
    return None


def _comes_before(model: Model, first: _Use, second: _Use) -> bool:
    if first.phase == second.phase and first.order <= second.order:
        return True
    targets = network(model).targets
    if any(phase.makes_copies for phase in model.phases):  # a copy may give what another took
        return first.phase != second.phase or first.phase in network(model).revisited
    return second.phase in reach(targets[first.phase], targets.__getitem__)


def _fault_with_stock(model: Model, use: _Use, uses: list[_Use]) -> str | None:
    stock = model.stocks[use.pool]
    if use.most > stock.capacity:
        asked = f"{use.verb} {use.most}{_for_whom(model, use)}"
        return f"{asked}, but {use.pool} holds at most {stock.capacity}; raise its capacity"
    is_given = any(each.pool == use.pool and each.verb == "gives" for each in uses)
    if use.verb == "takes" and not (is_given or model.processes) and use.most > stock.start:
        return (
            f"nothing gives to the stock {use.pool}, which starts with {stock.start}; add "
            f"'gives: {{{use.pool}: 1}}' to the phase that makes it, or raise its start"
        )
    return None


def _check_crews(model: Model) -> Findings:
    owners = [(("phases", k), phase.name, phase.causes) for k, phase in enumerate(model.phases)]
    owners += [(("resources", n), n, r.breakdowns) for n, r in model.resources.items()]  # type: ignore[misc]
    for where, owner, causes in owners:
        for crew, needed in (need for cause in causes for need in cause.needs.items()):
            units = model.resources[crew].most_on_shift
            if crew == owner:
                yield (*where, "breakdowns"), f"{crew} cannot repair itself; name another crew"
            elif needed > units:
                message = f"a repair needs {needed} of {crew}, but there is only {units}"
                yield (*where, "breakdowns"), f"{message}; add units, or need fewer"


def _check_step_names(model: Model) -> Findings:
    types = set(map(name_key, model.types))
    for k, phase in enumerate(model.phases):
        for index, step in enumerate(phase.steps):
            if step.name and name_key(step.name) in types:
                message = f"{quote(step.name)} is also the name of a type; choose another"
                yield ("phases", k, "steps", index, "name"), message
