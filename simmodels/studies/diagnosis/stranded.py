"""The warning that jobs wait for something that has stopped coming."""

import math
from collections.abc import Collection

import numpy as np

from simmodels.arrays import Floats
from simmodels.cautions import Caution
from simmodels.errors import ModelError, listing, quote
from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.flow.size import expected_size
from simmodels.model.formulas.formula import Formula
from simmodels.model.line.amounts import most, usual_most
from simmodels.model.line.phase import Phase
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.runs.runs import Runs, Sample
from simmodels.studies.diagnosis.cycles import next_change
from simmodels.studies.diagnosis.variants import endless
from simmodels.wording.figures import plural

_MOST_PHASES_NAMED = 4
_BEFORE_CLOSING = 0.9  # of the run


def standstill_warning(sample: Sample, runs: Runs) -> Caution | None:
    """The warning, if any, that rules a design out because it deadlocks or strands its jobs."""
    if sample.deadlock:
        return Caution.of_deadlock(sample.deadlock)
    assert sample.tallies
    stranded = stranded_warning(sample.model, sample.tallies, runs)
    return stranded if stranded and stranded.rules_out else None


def strandings(model: Model, tallies: Tallies) -> dict[str, Floats]:
    """For each phase that ever strands jobs, how many it does in each replication."""
    return {
        phase.name: tallies[name]
        for phase in model.phases
        if (name := f"{phase.name}.strandings_sum") in tallies.names and tallies[name].any()
    }


def stops_for_good(model: Model, tallies: Tallies, runs: Runs) -> bool:
    """Whether jobs are stranded at a phase that is meant to go on working.

    It is no fault if the cause is only that arrivals, a stock or opening hours end with the run.
    So the worst replication is then run again without those ends.
    """
    counts = strandings(model, tallies)
    unending = endless(model) if counts else None
    if unending is None or not _keep_coming_to(unending, counts):
        return False
    length = expected_size(model).length
    closes = next_change(model) <= length
    if unending is model and not closes:
        return True
    served = np.where(np.any(list(counts.values()), axis=0), tallies["served"], math.inf)
    worst = tallies.first_replication + int(served.argmin())
    earlier = {"run.warmup": 0, "run.duration": _BEFORE_CLOSING * length} if closes else None
    try:
        variant = load(unending, earlier)
        again = runs.experiment(variant, range(worst, worst + 1), work=0)
    except ModelError:  # the variant is past a limit
        return False
    return _keep_coming_to(variant, strandings(variant, again))


def _keep_coming_to(model: Model, names: Collection[str]) -> bool:
    """Whether counted jobs never stop coming to any of these phases."""
    net = network(model)
    phases = {net.numbers[name] for name in names}
    endless_types = (index for index in net.awaited_arrivals if model.arrivals[index].is_endless)
    return any(phases & net.reached[index] for index in endless_types)


def stranded_warning(model: Model, tallies: Tallies, runs: Runs) -> Caution | None:
    """Says where jobs are stranded at the end of the run, and what they wait for.

    It rules the design out if they ended the run early, or if a part of the line stops for good.
    """
    counts = strandings(model, tallies)
    if not counts:
        return None
    waits = {name: _waits(model, model.phases_by_name[name], tallies) for name in counts}
    named = [name for name in counts if waits[name]][:_MOST_PHASES_NAMED]
    places = [f"at {name} they wait for {' or '.join(waits[name])}" for name in named]
    if behind := [name for name in counts if not waits[name]][:_MOST_PHASES_NAMED]:
        places.append(f"at {listing(behind)} they are held up by others")
    affected = sum(map(any, zip(*counts.values(), strict=True)))
    seen = f" in {affected} of {plural(len(tallies), 'replication')}" if len(tallies) > 1 else ""
    cures = dict.fromkeys(cure for name in named for cure in waits[name].values())
    message = f"Jobs are stranded{seen}, since what they need has stopped coming: "
    message += f"{'; '.join(places)}. They do not count as served."
    message += "".join(f" {cure}." for cure in cures)
    is_cut_short = not model.run.duration
    if model.run.jobs:
        is_cut_short &= bool((tallies["served"] < model.run.jobs).any())
    if is_cut_short:
        return Caution("stranded", message, rules_out="stranded")
    if not model.run.allow_overload and stops_for_good(model, tallies, runs):
        return Caution("stranded", message, rules_out="stranded", jobs_pile_up=True)
    return Caution("stranded", message)


def _waits(model: Model, phase: Phase, tallies: Tallies) -> dict[str, str]:
    """What the jobs at a phase wait for, going by the levels at the end, each with its cure."""
    is_stranded = tallies[f"{phase.name}.strandings_sum"] > 0
    jobs = phase.batch.size if phase.batch else 1
    found = _for_nothing(model, phase)
    for verb, name, amount in (a for step in phase.all_steps.values() for a in step.amounts()):
        if name not in model.stocks:
            continue
        levels = tallies[f"{name}.level_end"][is_stranded]
        # What a formula asked for is not known, so any level may be too low or too high for it.
        lot = jobs * most(amount)
        frozen = _waits_on_both_sides(model, name, tallies) and _frozen_by_lots(model, name, levels)
        if verb == "takes" and levels.min() < lot:
            cure = _gate_before(model, name, tallies) or frozen
            found[f"the stock {name}"] = cure or f"Supply more of {name}, or raise its start"
        if verb == "gives" and levels.max() + lot > model.stocks[name].capacity:
            cure = frozen or f"Take more from {name}, or raise its capacity"
            found[f"room in the stock {name}"] = cure
    if phase.batch:
        gathered = tallies[f"{phase.name}.queue_end"][is_stranded]
        kinds = len(model.job_types) if phase.batch.same_type else 1
        if ((gathered > 0) & (gathered < kinds * phase.batch.fewest)).any():
            cure = "To let a smaller batch go, give it a 'wait:' or a lower 'min:'"
            found["the rest of a batch"] = cure
    return found or _closed_gates(model, phase, tallies)


def _for_nothing(model: Model, phase: Phase) -> dict[str, str]:
    """The channels and units that a phase needs and the line does not have, each with its cure."""
    if not phase.most_on_shift:
        return {"a channel": f"Give {phase.name} a channel, or send no job there"}
    return {
        f"a unit of {name}": f"Give {name} a unit"
        for name in _asked_for(phase)
        if name in model.resources and not model.resources[name].most_on_shift
    }


def _asked_for(phase: Phase) -> list[str]:
    """The resources and stocks that its jobs or its repairs ask for."""
    return [*phase.pools("takes", "needs"), *(n for cause in phase.causes for n in cause.needs)]


def _gate_before(model: Model, name: str, tallies: Tallies) -> str | None:
    """The cure if the jobs that would give to a stock wait for a gate."""
    for phase in (phase for phase in model.phases if name in phase.pools("gives")):
        gate = phase.first_gate
        waiting, present = (tallies[f"{phase.name}.{kind}_end"] for kind in ("queue", "present"))
        if gate and ((waiting == present) & (waiting > 0)).any():
            return (
                f"The phase {phase.name} would give to {name}, but opens only when "
                f"{quote(gate.opens.text)}; let it open sooner"
            )
    return None


def _waits_on_both_sides(model: Model, name: str, tallies: Tallies) -> bool:
    """Whether jobs stand at the end both where a stock is given and where it is taken."""

    def stands(phase: Phase) -> bool:
        is_stranded = tallies[f"{phase.name}.strandings_sum"].any()
        return bool(is_stranded or tallies[f"{phase.name}.present_end"].any())

    users = ([p for p in model.phases if name in p.pools(verb)] for verb in ("takes", "gives"))
    return all(any(map(stands, phases)) for phases in users)


def _frozen_by_lots(model: Model, name: str, levels: Floats) -> str | None:
    """The cure if a stock is too low for a lot to be taken, and too full for one to be given."""
    lots = {"takes": [0], "gives": [0]}
    for phase in model.phases:
        for verb, pool, amount in (a for step in phase.all_steps.values() for a in step.amounts()):
            if pool == name and isinstance(amount, Formula):
                return None  # its lots are not known
            if pool == name:
                together = phase.batch.size if phase.batch and verb == "takes" else 1
                lots[verb].append(together * usual_most(amount))
    taken, given = max(lots["takes"]), max(lots["gives"])
    capacity = model.stocks[name].capacity
    if not ((levels < taken) & (levels + given > capacity)).any():
        return None
    # With single sizes, the level moves in steps of their greatest common divisor.
    step = math.gcd(*lots["takes"], *lots["gives"], model.stocks[name].start)
    step = step if _has_fixed_lots(model, name) else 1
    return (
        f"A lot of {given} cannot be given to {name} while it holds too few for a lot of {taken} "
        f"to be taken. Raise its capacity from {capacity} to {taken + given - step}"
    )


def _has_fixed_lots(model: Model, name: str) -> bool:
    phases = [phase for phase in model.phases if name in phase.pools("takes", "gives")]
    steps = (step for phase in phases for step in phase.all_steps.values())
    amounts = (amount for step in steps for _, pool, amount in step.amounts() if pool == name)
    return all(isinstance(a, int) for a in amounts) and not any(phase.batch for phase in phases)


def _closed_gates(model: Model, phase: Phase, tallies: Tallies) -> dict[str, str]:
    """The gates that can be keeping a phase's jobs from starting, each with its cure."""
    is_stranded = tallies[f"{phase.name}.strandings_sum"] > 0
    waiting, present = (tallies[f"{phase.name}.{t}_end"][is_stranded] for t in ("queue", "present"))
    gates = {n: model.resources[n].gate for n in _asked_for(phase) if n in model.resources}
    if phase.has_skills or (waiting == present).any():  # a job that has a channel is past the gate
        gates[phase.name] = phase.first_gate
    return {
        f"{name} to open": f"It takes {quote(gate.opens.text)} to open {name}; add an 'or' to that "
        "condition to let the last jobs through"
        for name, gate in gates.items()
        if gate
    }
