"""Where the time of each station and resource goes, and whom it waits for."""

import math
from typing import NamedTuple

from simmodels.errors import listing
from simmodels.measure import states
from simmodels.measure.states import State
from simmodels.model.fields import UNLIMITED
from simmodels.model.line.phase import Phase
from simmodels.model.routing.network import network
from simmodels.output.design.outcome import bare
from simmodels.studies.results import RunResult
from simmodels.wording.figures import counted, fitting_unit, number, plural, unit_words

_NOTABLE_SHARE = 0.005  # a smaller one would read 0%
_MOST_NAMED = 3


class Station(NamedTuple):
    """A phase, a resource or a stock at a glance."""

    name: str
    size: str  # such as `3 channels`
    shares: list[tuple[State, float]]  # of its time on shift; none if it has no such time
    notes: list[str]
    wait: str = ""  # the mean wait for it
    load: str = ""


def phase_stations(result: RunResult) -> list[Station]:
    """A row for each phase."""
    phases = result.model.phases
    waits = _waits(result, [phase.name for phase in phases])
    rows = []
    for k, phase in enumerate(phases):
        if phase.is_delay:
            row = Station(phase.name, "unlimited", [], _notes_if_unlimited(result, k))
        else:
            by_state = {s: result.mean(f"{phase.name}.{s.name}_share") for s in states.STATES}
            shares = [(s, share) for s, share in by_state.items() if share and s.is_channel_time]
            notes = [
                _note(result, k, s, share)
                for s, share in by_state.items()
                if share >= _NOTABLE_SHARE
            ]
            size = plural(int(phase.channels), "channel") if phase.channels > 1 else ""
            row = Station(phase.name, size, shares, list(filter(None, notes)))
        if phase.batch and (filled := result.mean(f"{phase.name}.batch_mean")):
            row.notes.append(f"batches hold {number(filled, 2)} of {phase.batch.size:,}")
        rows.append(row._replace(notes=row.notes + _losses(result, phase), wait=waits[k]))
    return _with_loads(result, rows)


def _with_loads(result: RunResult, rows: list[Station]) -> list[Station]:
    loads = {each.name: f"{each.load:.0%}" for each in result.loads if math.isfinite(each.load)}
    return [row._replace(load=loads.get(row.name, "")) for row in rows]


def pool_stations(result: RunResult) -> list[Station]:
    """A row for each resource, then for each stock."""
    model = result.model
    rows = []
    for name, wait in zip(model.resources, _waits(result, list(model.resources)), strict=True):
        busy = result.mean(f"{name}.busy_share")
        down = result.mean(f"{name}.down_share")
        by_state = {states.BUSY: busy, states.STARVED: max(1 - busy - down, 0), states.DOWN: down}
        notes = [f"in use {busy:.0%}", *([f"down {down:.0%}"] if down >= _NOTABLE_SHARE else [])]
        all_time = model.resources[name].units * result.mean("duration")
        if all_time and (off := 1 - result.mean(f"{name}.unit_time") / all_time) >= _NOTABLE_SHARE:
            notes.append(f"off {off:.0%} of the clock")
        shares = [(state, share) for state, share in by_state.items() if share]
        rows.append(Station(name, plural(model.resources[name].units, "unit"), shares, notes, wait))
    for name in model.stocks:
        level = number(result.mean(f"{name}.level_mean"), 3)
        notes = [f"holds {level} on average"]
        if (empty := result.mean(f"{name}.empty_share")) >= _NOTABLE_SHARE:
            notes.append(f"empty {empty:.0%} of the time")
        rows.append(Station(name, "stock", [], notes))
    return _with_loads(result, rows)


def _waits(result: RunResult, owners: list[str]) -> list[str]:
    """Each wait is written with its unit, so each can have the one that suits it."""
    texts = []
    for name in (f"{owner}.wait_mean" for owner in owners):
        unit = fitting_unit(result.model, name, [result.metrics[name]])
        wait = result.mean(name) * unit.factor
        texts.append(number(wait, 2) + unit_words(unit) if wait else "")
    return texts


def _note(result: RunResult, k: int, state: State, share: float) -> str:
    """A state that holds phase k up, with its cause where that is known."""
    phase = result.model.phases[k]
    if state is states.BLOCKED:
        return f"blocked {share:.0%}{_whom('by', _blockers(result, k))}"
    if state is states.RESOURCE_WAIT:
        return f"waits {_waits_by_pool(result, phase) or f'{share:.0%} for a resource'}"
    if state is states.DOWN:
        return f"down {share:.0%}{_wait_for_crew(result, phase)}"
    if state is states.OFF:
        return f"off {share:.0%} of the clock"
    if state is states.STARVED:
        return _starving(result, k, share)
    return "" if state is states.BUSY else f"{state.name} {share:.0%}"


def _waits_by_pool(result: RunResult, phase: Phase) -> str:
    """The shares of a phase's time that it waits for each thing, as `9% for seals and 3% for…`."""
    assert result.tallies
    on_shift = result.mean(f"{phase.name}.channel_time")
    shares = {
        name: result.tallies[f"{phase.name}.{name}.wait_time"].mean() / on_shift
        for name in phase.pools("takes", "needs")
    }
    longest = sorted(shares, key=lambda name: -shares[name])[:_MOST_NAMED]
    return listing([f"{shares[n]:.0%} for {n}" for n in longest if shares[n] >= _NOTABLE_SHARE])


def _starving(result: RunResult, k: int, share: float) -> str:
    """With endless jobs, one that does not start lacks what its first step takes."""
    model = result.model
    phase = model.phases[k]
    if not model.is_saturated(k) or phase.batch or phase.has_skills or model.processes:
        return ""
    taken = [name for treatment in phase.routines.values() for name in treatment.work[0].takes]
    lacking = _whom("for lack of", [name for name in _awaited(result, phase) if name in taken])
    is_endless = all(source.saturated for source in model.arrivals) and model.is_endless
    return f"starved {share:.0%}{lacking}" if lacking and is_endless else ""


def _whom(preposition: str, names: list[str]) -> str:
    """The tallies do not split a wait among its possible causes, so these are joined by `or`."""
    return f" {preposition} {' or '.join(names)}" if 0 < len(names) <= _MOST_NAMED else ""


def _blockers(result: RunResult, k: int) -> list[str]:
    """The phases and stocks that can be too full for a job that has finished at phase k."""
    model = result.model
    routes = network(model)
    phases = [routes.names[t] for t in sorted(routes.targets[k] - {k}) if routes.holds_back(t)]
    given = [name for name in model.phases[k].pools("gives") if name in model.stocks]
    return phases + [f"full {name}" for name in given if model.stocks[name].capacity < UNLIMITED]


def _awaited(result: RunResult, phase: Phase) -> list[str]:
    """What the phase asks for, less the resources for which nothing ever waited."""
    if result.model.processes:  # they can stop a channel in this state for reasons of their own
        return []
    stocks = result.model.stocks
    asked = phase.pools("takes", "needs")
    return [name for name in asked if name in stocks or result.mean(f"{name}.queue_mean")]


def _wait_for_crew(result: RunResult, phase: Phase) -> str:
    on_shift = result.mean(f"{phase.name}.channel_time")
    share = result.mean(f"{phase.name}.repair_wait_time") / on_shift
    crews = list(dict.fromkeys(name for cause in phase.causes for name in cause.needs))
    whom = _whom("for", crews) or " for the crew"
    return f", with {share:.0%} spent waiting{whom}" if share >= _NOTABLE_SHARE else ""


def _notes_if_unlimited(result: RunResult, k: int) -> list[str]:
    """Unlimited channels have no shares of time, so the mean numbers of jobs take their place."""
    phase = result.model.phases[k]
    duration = result.mean("duration")

    def mean_number(*times: str) -> float:
        return sum(result.mean(f"{phase.name}.{t}_time") for t in times) / (duration or 1)

    awaited = [*_awaited(result, phase), *(["a batch"] if phase.batch else [])]
    notes = [f"on average {number(mean_number('busy'), 2)} at work"]
    if waiting := mean_number("queue", "resource_wait"):
        is_known = not (phase.has_gates or phase.join or result.model.processes)
        notes.append(f"{number(waiting, 2)} waiting{_whom('for', awaited) if is_known else ''}")
    if blocked := mean_number("blocked"):
        notes.append(f"{number(blocked, 2)} blocked{_whom('by', _blockers(result, k))}")
    return notes


def _losses(result: RunResult, phase: Phase) -> list[str]:
    """The jobs that the phase turns away, that give up there, and that it scraps."""
    notes = []
    for metric, fate in {"loss_share": "of its jobs are lost", "abandon_share": "give up"}.items():
        share = result.metrics[f"{phase.name}.{metric}"]
        if share.mean:
            notes.append(f"{bare(share.scaled(100))}% {fate}")
    if scrapped := result.mean(f"{phase.name}.scrapped"):
        notes.append(f"{counted(scrapped, 'job is', 'jobs are')} scrapped in a run")
    return notes
