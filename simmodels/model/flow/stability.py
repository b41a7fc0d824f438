"""What mean flows prove about overload. Where they prove nothing, an experiment must tell.

Each proof lists the features that it understands, so a new feature makes it fall silent.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from simmodels.model.distributions.derived import as_typed
from simmodels.model.distributions.tabular import Sequence
from simmodels.model.fields import UNLIMITED
from simmodels.model.flow import means
from simmodels.model.flow.means import amount_per_visit
from simmodels.model.flow.thresholds import steering
from simmodels.model.formulas.leaves import Constant, Reading
from simmodels.model.line.amounts import least, most
from simmodels.model.line.phase import Phase
from simmodels.model.line.routes import Route
from simmodels.model.line.services import Unsettled
from simmodels.model.model import Model, once_per_model
from simmodels.model.routing.network import network, reach
from simmodels.model.routing.stages import OUTSIDE, Chain, Stage
from simmodels.model.routing.visits import regroups
from simmodels.text.formulas import Operation

_ROUNDING = 1e-9
_UNDERSTOOD = {
    *("next", "when_full", "discipline", "preempt", "patience", "by_type", "by_channel"),
    *("pick", "breakdowns", "shifts", "needs", "next.ends", "becomes", "by_type.work"),
}

Rates = dict[Stage, float]

_LARGEST_LIMIT = 10**6  # a larger one stands for no limit, as `unlimited` does


def proven_overloads(model: Model) -> dict[str, float]:
    """Each phase, resource or stock that means show to be overloaded, with its least load.

    They are in the order in which jobs meet them.
    """
    return dict(_over_capacity(model) if _is_understood(model) else _short_stocks(model))


def _over_capacity(model: Model) -> Iterator[tuple[str, float]]:
    rates = sure_rates(model)
    for k in reversed(network(model).downstream_first):
        phase = model.phases[k]
        if not phase.is_delay and _has_known_capacity(phase):
            load = _work(model, rates[k]) / _most_working(phase)
            varies = _work_varies(model, k, rates[k]) or _fails_by_chance(phase)
            if _is_too_high(load, varies):
                yield phase.name, load
    for name, resource in model.resources.items():
        users = [k for k, phase in enumerate(model.phases) if name in phase.needs]
        work = sum(
            _least_work(model, k, rates[k]) * most(model.phases[k].needs[name]) for k in users
        )
        varies = any(_work_varies(model, k, rates[k]) for k in users)
        if _is_too_high(work / resource.units, varies):
            yield name, work / resource.units


def _short_stocks(model: Model) -> Iterator[tuple[str, float]]:
    """The stocks from which jobs are sure to ask more than can be given."""
    net = network(model)
    scraps = any(phase.spoils_jobs for phase in model.phases)
    if not model.stocks or model.processes or scraps or regroups(model) or steering(model):
        return
    retries = any(phase.when_impatient for phase in model.phases)
    if retries or (net.revisited and routes_by_state(model)):
        return
    for name in model.stocks:
        givers = {k: phase for k, phase in enumerate(model.phases) if name in phase.pools("gives")}
        if any(name in c.gives for p in givers.values() for c in (p.setup, p.cleanup) if c):
            continue
        if not all(source.is_open for k in givers for source in net.visitors(k)):
            continue
        given = sum(_amount(model, most_rates(model)[k], "gives", name) for k in givers)
        asked = sum(_amount(model, rates, "takes", name) for rates in sure_rates(model))
        if given and _is_too_high(asked / given, varies=False):
            yield name, asked / given


def _amount(model: Model, rates: Rates, verb: str, name: str) -> float:
    return sum(rate * amount_per_visit(model, stage, verb, name) for stage, rate in rates.items())


def doubtful_phases(model: Model) -> list[int]:
    """The phases where jobs could pile up without bound, for all that means can show."""
    return [
        k
        for k in range(len(model.phases))
        if _can_pile_up(model, k) and not _is_proven_stable(model, k)
    ]


def blocking_group(model: Model, k: int) -> set[int]:
    """A phase, and those after it that can hold it up."""
    net = network(model)
    return reach([k], lambda each: filter(net.holds_back, net.targets[each]))


def rivals(model: Model, k: int) -> set[int]:
    """A phase, and those in a loop with it that priorities can make starve each other in turn.

    Each queue then empties again and again, while all of them together grow.
    """
    net = network(model)
    if k not in net.revisited or not model.has_priorities:
        return {k}
    return net.loop_of(k)


def holds_jobs_on_channels(model: Model, k: int) -> bool:
    """Whether jobs may gather on unlimited channels, where no queue shows them.

    They may wait there for units or for room in a stock, be slowed by a crowd, or go round until
    another phase can take them.
    """
    phase = model.phases[k]
    if not phase.is_delay:
        return False
    stocks = (model.stocks.get(name) for name in phase.pools("gives"))
    fills_up = any(stock and stock.capacity < UNLIMITED for stock in stocks)
    later_steps = (
        step for treatment in network(model).treatments(k) for step in treatment.work[1:]
    )
    if fills_up or any(step.takes or step.needs for step in later_steps):
        return True
    watches = any(not r.needs_a_job for formula in steering(model) for r in formula.readings)
    if watches and any(isinstance(as_typed(law), Unsettled) for law in phase.step_laws()):
        return True
    retries = any(model.phases[each].when_impatient for each in network(model).revisited)
    return k in network(model).revisited and (retries or (watches and routes_by_state(model)))


def keeps_every_job(model: Model) -> bool:
    """Whether all jobs come from outside, divide in known shares, and leave only by those."""
    if not (_is_understood(model) and all(source.is_open for source in model.arrivals)):
        return False
    drops = (
        network(model).loses_when_full(k) or p.has_patience for k, p in enumerate(model.phases)
    )
    return not (any(drops) or routes_by_state(model))


def _is_too_high(load: float, varies: bool) -> bool:
    # A load of exactly 1 leaves no time to catch up, which matters only after bad luck.
    return load > (1 - _ROUNDING if varies else 1 + _ROUNDING)


def _is_understood(model: Model) -> bool:
    if steering(model) or not {"processes", "resources.stops", "stocks"}.isdisjoint(model.features):
        return False
    if model.lacks_capacity:
        return False
    has_one_routine = all(len(phase.routines) == 1 for phase in model.phases)
    known = all(_UNDERSTOOD.issuperset(phase.features) for phase in model.phases)
    return known and has_one_routine and not model.makes_copies


def _work(model: Model, rates: Rates) -> float:
    """How many channels these rates keep busy."""
    return sum(rate * means.mean_service(model, stage) for stage, rate in rates.items())


def _least_work(model: Model, k: int, rates: Rates) -> float:
    """How many channels these rates would keep busy if the fastest channel took every job."""
    phase = model.phases[k]
    if not phase.has_unequal_channels:
        return _work(model, rates)
    fastest = min(law.expected for law in phase.services())
    return sum(rates.values()) * fastest if _has_known_capacity(phase) else 0.0


def _work_varies(model: Model, k: int, rates: Rates) -> bool:
    """Whether chance is sure to change how much work the phase gets over a long time."""
    phase = model.phases[k]
    net = network(model)
    for source, visits in zip(model.arrivals, net.stage_visits, strict=True):
        for stage in (stage for stage in visits if rates.get(stage) and source.is_endless):
            treatment = net.ways.treatment(stage)
            laws = [phase.service_of(treatment, c) for c in phase.distinct_channels]
            has_chance = any(law and law.is_random for law in (source.gaps, source.batch, *laws))
            # The jobs of several stages may add up to the same work every time.
            is_whole = model.has_stages or abs(visits[stage] - round(visits[stage])) <= _ROUNDING
            if (
                source.mean_rate
                and means.mean_service(model, stage)
                and (has_chance or not is_whole)
            ):
                return True
    return False


def _fails_by_chance(phase: Phase) -> bool:
    breakdowns = None if phase.shifts else phase.simple_breakdowns
    return bool(breakdowns and (breakdowns.uptime.is_random or breakdowns.repair.is_random))


def _follows_a_sequence(phase: Phase) -> bool:
    return any(isinstance(as_typed(law), Sequence) for law in phase.services())


def _has_known_capacity(phase: Phase) -> bool:
    """Whether means give the capacity. Unequal channels may get just the times that suit them."""
    by_job = any(treatment.has_own_service for treatment in phase.treatments.values())
    is_selective = phase.preempt or by_job or _follows_a_sequence(phase)
    return not (phase.has_unequal_channels and is_selective)


def _most_working(phase: Phase) -> float:
    """An upper bound on the mean number of channels at work, in any order of the jobs."""
    # If the order can put the longest jobs into overtime, shifts may cost nothing.
    has_overtime = phase.shifts and phase.shifts.job_rule == "finish"
    if has_overtime and (_may_go_by_work(phase) or _follows_a_sequence(phase)):
        return phase.channels
    return means.working_channels(phase)


def _may_go_by_work(phase: Phase) -> bool:
    return phase.queue_order.uses_service or phase.queue_order.dispatches


def _can_pile_up(model: Model, k: int) -> bool:
    phase = model.phases[k]
    net = network(model)
    sources = [source for source in net.visitors(k) if source.is_endless and not source.population]
    if not sources or any(_holds_units_at(model, k, name) for name in model.resources):
        return False
    if k in guarded_phases(model):
        return False
    if phase.is_delay and (net.can_block(k) or holds_jobs_on_channels(model, k)):
        return not model.is_saturated(k) or any(
            treatment.work[0].takes for treatment in net.treatments(k)
        )
    stays = any(
        not net.ways.treatment(stage).visit.patience
        for source, stages in zip(model.arrivals, net.stage_visits, strict=True)
        if source.is_endless and not source.population
        for stage in stages
        if stage.phase == k
    )
    stays |= bool(phase.when_impatient) and k in net.revisited
    return stays and model.places(k) == UNLIMITED and (not phase.is_delay or phase.asks_for_units)


def _holds_units_at(model: Model, k: int, name: str) -> bool:
    """Whether every job comes to phase k with a unit of a resource, which limits their number."""
    if model.processes or model.makes_copies:
        return False
    net = network(model)
    givers = {each for each, phase in enumerate(model.phases) if name in phase.pools("gives")}

    def onward_without(each: int) -> set[int]:
        all_take = all(
            any(least(step.takes.get(name, 0)) for step in treatment.work)
            for treatment in net.treatments(each)
        )
        return set() if all_take and not model.phases[each].when_impatient else net.targets[each]

    starts = set().union(*net.starts, *(net.targets[each] for each in givers)) - {net.exit}
    # Unlimited channels can hold any number of jobs that have given their units back.
    if k in givers and model.phases[k].is_delay:
        return False
    return k not in reach(starts, onward_without)


def _is_proven_stable(model: Model, k: int) -> bool:
    """Whether means prove that the queue of phase k always clears.

    While jobs wait, a resource is short, or a phase of the blocking group has no free channel. So
    the queue clears if the shares of time in which they are taken add up to less than 1.
    """
    net = network(model)
    group = blocking_group(model, k)
    shares_resources = any(model.phases[each].needs for each in group)
    phases = [p for i, p in enumerate(model.phases) if i in group or (shares_resources and p.needs)]
    if not _is_understood(model) or not all(source.is_open for source in model.arrivals):
        return False
    if any(phase.preempt == "restart" or not _has_known_capacity(phase) for phase in phases):
        return False
    if net.revisited and routes_by_state(model):
        return False  # nothing limits how often a job comes back
    if group & net.revisited and (len(group) > 1 or len(model.arrivals) > 1 or model.has_stages):
        return False  # a loop can deadlock, and stages in one can starve each other at any load
    taken = sum(_share_taken(model, each) for each in group)
    if shares_resources:
        taken += sum(_share_short(model, name) for name in model.resources)
    is_regular = not any(law.is_random for p in phases for law in p.distributions())
    is_regular &= not any(source.gaps and source.gaps.is_random for source in model.arrivals)
    is_regular &= not any(source.batch for source in model.arrivals) and net.is_straight
    is_regular &= not any(source.is_mixed for source in model.arrivals)
    return taken < (1 + _ROUNDING if is_regular else 1 - _ROUNDING)


def _share_taken(model: Model, k: int) -> float:
    """At most this share of a phase's channel time is busy, down or off."""
    phase = model.phases[k]
    taken = _work(model, most_rates(model)[k]) / phase.channels
    if phase.simple_breakdowns and phase.simple_breakdowns.clock == "busy":
        taken /= phase.simple_breakdowns.availability
    elif phase.simple_breakdowns:
        taken += 1 - phase.simple_breakdowns.availability
    return taken + means.share_off_shift(phase)


def _share_short(model: Model, name: str) -> float:
    """At most this share of the time, a resource has too few free units for a request."""
    users = {k: phase for k, phase in enumerate(model.phases) if name in phase.needs}
    units = model.resources[name].units
    if sum(phase.channels * most(phase.needs[name]) for phase in users.values()) <= units:
        return 0.0
    if any(phase.has_unequal_channels for phase in users.values()):
        return 1.0
    in_use = sum(_work(model, most_rates(model)[k]) * most(p.needs[name]) for k, p in users.items())
    return in_use / (units - max(most(phase.needs[name]) for phase in users.values()) + 1)


def routes_by_state(model: Model) -> bool:
    """Whether the way of any job depends on more than chance."""
    if network(model).is_straight:
        return False
    chains = network(model).chains
    return any(_chooses_by_state(model, chain, stage) for chain in chains for stage in chain.moves)


def _chooses_by_state(model: Model, chain: Chain, stage: Stage) -> bool:
    channels = () if stage.phase == OUTSIDE else model.phases[stage.phase].by_channel
    by_channel = any(channel.next for channel in channels)
    return by_channel or any(move.route.depends_on_state for move in chain.moves[stage])


@once_per_model
def sure_rates(model: Model) -> list[Rates]:
    """For each phase, the rates at which jobs are sure to be served there."""
    found: list[Rates] = [defaultdict(float) for _ in model.phases]
    for index, source in enumerate(model.arrivals):
        if source.is_open and source.is_endless:
            unsure = _unsure_stages(model, index)
            for stage, count in network(model).stage_visits[index].items():
                if stage not in unsure:
                    found[stage.phase][stage] += source.mean_rate * count
    return found


def _unsure_stages(model: Model, index: int) -> set[Stage]:
    """The stages at or after one where jobs can drop out, and those after a choice by state."""
    net = network(model)
    stages = list(net.stage_visits[index])
    pending = [
        s for s in stages if net.loses_when_full(s.phase) or net.ways.treatment(s).visit.patience
    ]
    if net.is_straight:
        return set(stages[pending[0].phase :]) if pending else set()
    chain = net.chains[index]

    def following(stage: Stage) -> list[Stage]:
        return [target for target in chain.shares[stage] if isinstance(target, Stage)]

    for stage in chain.moves:
        pending += following(stage) if _chooses_by_state(model, chain, stage) else ()
    unsure = set()
    while pending:
        if (stage := pending.pop()) not in unsure:
            unsure.add(stage)
            pending += following(stage)
    return unsure


@once_per_model
def most_rates(model: Model) -> list[Rates]:
    """For each phase, the highest rates that can come, unless a choice by state leads back."""
    is_guessed = routes_by_state(model)  # then every job that can come, may
    found: list[Rates] = [defaultdict(float) for _ in model.phases]
    for source, visits in zip(model.arrivals, network(model).stage_visits, strict=True):
        for stage, count in visits.items() if source.is_endless else ():
            found[stage.phase][stage] += source.mean_rate * (count > 0 if is_guessed else count)
    return found


@once_per_model
def guarded_phases(model: Model) -> set[int]:
    """The phases that every job reaches by a rule that sends it only while few are there."""
    # Copies, users' code and the routes of types take ways that are not followed here.
    is_plain = not (model.processes or model.makes_copies or any(network(model).ways.routes))
    if not (model.formulas and is_plain):
        return set()
    net = network(model)
    open_to_all = set()
    for stage, moves in (pair for chain in net.chains for pair in chain.moves.items()):
        for route in dict.fromkeys(move.route for move in moves):
            for index, choice in enumerate(route.choices):
                for target in (net.ways.follow(stage, name) for name in choice.targets):
                    if isinstance(target, Stage) and not _guards(route, index, model, target.phase):
                        open_to_all.add(target.phase)
    return set(range(len(model.phases))) - open_to_all


def _guards(route: Route, index: int, model: Model, k: int) -> bool:
    """A rule is followed when its own condition holds, and those before it do not."""
    return any(
        rule.condition and _limits(rule.condition.tree, position == index, model.phases[k])
        for position, rule in enumerate(route.rules[: index + 1])
    )


def _limits(condition: Operation, holds: bool, phase: Phase) -> bool:
    """Whether there can be only so many jobs at the phase when the condition holds, or fails."""
    operator, operands = condition.operator, condition.operands
    if operator == "not":
        return _limits(operands[0], not holds, phase)
    if operator in ("and", "or"):
        each_is_known = (operator == "and") == holds
        return (any if each_is_known else all)(
            _limits(operand, holds, phase) for operand in operands
        )
    if operator not in ("<", "<=", ">", ">=") or len(operands) != 2:
        return False
    smaller, larger = operands if operator.startswith("<") == holds else operands[::-1]
    is_limit = isinstance(larger, Constant) and larger.value <= _LARGEST_LIMIT
    return is_limit and _counts_jobs_at(smaller, phase)


def _counts_jobs_at(node: Any, phase: Phase) -> bool:
    if node == Reading("phase", "waiting", phase.name):
        return not phase.is_delay  # unlimited channels hold any number of jobs that do not wait
    return node == Reading("phase", "present", phase.name)
