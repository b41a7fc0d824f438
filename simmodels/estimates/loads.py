"""Loads: the work that the arrivals ask of each phase and resource, against the time that it has.

A run shows the work that was done. What was asked for is more where jobs are lost, give up or pile
up, at that phase or before it. So the work done is scaled up by the visits that were held back.
"""

import math
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.measure.tallies import Tallies
from simmodels.model.flow import means
from simmodels.model.flow.pace import flows
from simmodels.model.flow.size import expected_size
from simmodels.model.flow.thresholds import steering
from simmodels.model.model import Model
from simmodels.model.routing.network import network

CLEARLY_OVER = 1.01  # what goes round, such as a card, has a load of 100% give or take
_A_LITTLE = 1e-9  # gives a weight to what takes no time


class Load(NamedTuple):
    """What is asked of a phase, a resource or a stock in one replication, and what it has.

    Attributes:
        needed: The time of work, with its setups, cleanups and repairs. Of a stock, the units
            that are wanted.
        available: The paid time of its channels or units. Of a stock, the units that are supplied.
    """

    name: str
    needed: float
    available: float

    @property
    def load(self) -> float:
        """The one divided by the other. It is infinite if something is asked of nothing."""
        if self.available:
            return self.needed / self.available
        return math.inf if self.needed else 0.0


def find_loads(model: Model, tallies: Tallies) -> list[Load]:
    """The loads in these replications, the highest first. They must have the usual tallies.

    Unlimited channels have no load, and nor has a stock from which nothing is taken.
    """
    traffic = _Traffic(model, tallies)
    loads = [traffic.of_phase(k) for k, phase in enumerate(model.phases) if not phase.is_delay]
    loads += map(traffic.of_resource, model.resources)
    taken = {name for phase in model.phases for name in phase.pools("takes")}
    loads += (traffic.of_stock(name) for name in model.stocks if name in taken)
    return sorted(loads, key=lambda each: -each.load)


class _Traffic:
    """The visits that each phase served in a run, and those that it was asked for."""

    def __init__(self, model: Model, tallies: Tallies) -> None:
        self.model = model
        self.tallies = tallies
        self.net = net = network(model)
        # The jobs of each arriving type. They only weigh the types against each other.
        self.jobs = {
            index: jobs * share
            for flow, jobs in zip(flows(model), expected_size(model).jobs_by_stream, strict=True)
            for index, share in flow.types.items()
        }
        phases = range(len(model.phases))
        # A job that is under way at an edge of the window has had about half of its work in it.
        self.done = (self._by_phase("started") + self._by_phase("finished")) / 2
        # A job that a route loses by mere chance asks for no work.
        turns_away = [net.loses_when_full(k) or bool(steering(model)) for k in phases]
        offered = self._by_phase("entered") + self._by_phase("lost") * turns_away
        # A job that gives up and goes elsewhere is not held back.
        is_an_end = [not phase.when_impatient for phase in model.phases]
        passed = self._by_phase("gone") - self._by_phase("abandoned") * is_an_end
        passing = np.minimum(_ratio(passed, offered), 1)
        self.whole_work = whole = self._work_if(np.ones(len(passing)))
        asked = offered * _ratio(whole, self._work_if(passing))
        # Where no job gets through to tell, the routes alone must.
        unseen = np.array([sum(n * net.visits[i][k] for i, n in self.jobs.items()) for k in phases])
        is_cut_off = (self._work_if(passing) == 0) & (offered == 0)
        asked = np.where(is_cut_off, unseen * self._measured_share, asked)
        is_open = [any(source.is_open for source in net.visitors(k)) for k in phases]
        self.asked = np.where(is_open, asked, self.done)

    def _mean(self, name: str) -> float:
        return float(self.tallies[name].mean()) if name in self.tallies.names else 0.0

    def _by_phase(self, tally: str) -> Floats:
        return np.array([self._mean(f"{phase.name}.{tally}") for phase in self.model.phases])

    @property
    def _measured_share(self) -> float:
        return self._mean("duration") / (expected_size(self.model).length or 1)

    def _work_if(self, passing: Floats) -> Floats:
        """The work that comes to each phase if each lets only this share of its jobs through."""
        work = np.zeros(len(passing))
        for index, jobs in self.jobs.items():
            chain = self.net.chains[index]
            is_held_back = self.model.arrivals[index].is_open and passing.min() < 1
            visits = chain.visits_if(passing.tolist()) if is_held_back else chain.visits
            for stage, count in visits.items():
                time = means.mean_service(self.model, stage)
                work[stage.phase] += jobs * count * (time + _A_LITTLE)
        return work

    def _scale(self, weights: Floats) -> float:
        """How many times as much was asked for as was done, of phases with these weights."""
        done = weights @ _ratio(self.done, self.asked)
        return float(weights.sum() / done) if done else 1.0

    def _repair_time(self, name: str) -> float:
        return self._mean(f"{name}.down_time") - self._mean(f"{name}.repair_wait_time")

    def of_phase(self, k: int) -> Load:
        """Batches count as full, since they are when the phase is pressed."""
        phase = self.model.phases[k]
        name = phase.name
        work = self._mean(f"{name}.busy_time") + self._mean(f"{name}.setup_time")
        repairs = self._repair_time(name)
        # Stops on the calendar come however many jobs do.
        fixed = repairs if all(cause.clock == "calendar" for cause in phase.causes) else 0.0
        if not self.done[k]:
            stages = self.net.stages[k]
            times = [means.mean_service(self.model, stage) for stage in stages] or [0.0]
            work = self.asked[k] * float(np.mean(times))
        else:
            work = (work + repairs - fixed) * self._times_as_much(k)
        if phase.batch and (batches := self._mean(f"{name}.batches")):
            work *= self._mean(f"{name}.batches_sum") / batches / phase.batch.size
        return Load(name, float(work + fixed), self._mean(f"{name}.channel_time"))

    def _times_as_much(self, k: int) -> float:
        """The work asked of a phase over the work that it did.

        The jobs that were held back may be the long or the short ones. So where the model's own
        means can be trusted, they count, and not the number of visits.
        """
        model = self.model
        by_visits = float(self.asked[k] / self.done[k])
        busy = self._mean(f"{model.phases[k].name}.busy_time")
        if by_visits < CLEARLY_OVER or not (busy and _has_known_work(model)):
            return by_visits
        expected = sum(jobs for index, jobs in self.jobs.items() if model.job_types[index].counted)
        return float(self.whole_work[k] * self._mean("arrived") / (expected or math.inf) / busy)

    def of_resource(self, name: str) -> Load:
        """A unit that a job keeps counts only while that job is worked on."""
        model = self.model
        per_job = np.array([means.unit_times(model, name, index) for index in self.jobs])
        weights = np.dot(list(self.jobs.values()), per_job) * self._measured_share
        weights += [
            self._repair_time(phase.name) if any(name in c.needs for c in phase.causes) else 0.0
            for phase in model.phases
        ]
        busy = self._mean(f"{name}.busy_time")
        work = busy * self._scale(weights) if busy else float(weights.sum())
        takers = [k for k, phase in enumerate(model.phases) if name in phase.pools("takes")]
        if holding := list({each for k in takers for each in means.holding_phases(model, k, name)}):
            held = self._by_phase("present_time")[holding].sum()
            held -= self._by_phase("queue_time")[takers].sum()
            work *= min(self._by_phase("service_total")[holding].sum() / (held or math.inf), 1)
        needed = work + self._mean(f"{name}.down_time")
        return Load(name, float(needed), self._mean(f"{name}.unit_time"))

    def of_stock(self, name: str) -> Load:
        """A stock that nothing keeps feeding is also supplied with what it held at first."""
        taken = self._mean(f"{name}.takings_sum")
        given = self._mean(f"{name}.gifts_sum")
        wanted = taken * self._scale(self._amounts("takes", name))
        supplied = given * self._scale(self._amounts("gives", name))
        pairs = zip(self.model.streams, flows(self.model), strict=True)
        if not any(stream.is_endless and flow.amount("gives", name) for stream, flow in pairs):
            supplied += self._mean(f"{name}.level_end") + taken - given
        return Load(name, wanted, supplied or self._mean(f"{name}.level_end") + taken)

    def _amounts(self, verb: str, name: str) -> Floats:
        """How much of a stock the routes have each phase take or give."""
        amounts = np.zeros(len(self.done))
        for index, jobs in self.jobs.items():
            for stage, count in self.net.stage_visits[index].items():
                each = means.amount_per_visit(self.model, stage, verb, name)
                amounts[stage.phase] += jobs * count * each
        return amounts


def _has_known_work(model: Model) -> bool:
    """Whether the routes and the mean times alone tell the work that each arrival brings."""
    visits = (each.visit for phase in model.phases for each in phase.treatments.values())
    has_groups = any(p.batch or p.join for p in model.phases) or any(v.split for v in visits)
    has_groups |= model.has_lots or any(phase.has_speeds for phase in model.phases)
    is_steered = steering(model) or any(phase.when_impatient for phase in model.phases)
    is_open = all(source.is_open for source in model.arrivals)
    moves = (m for chain in network(model).chains for each in chain.moves.values() for m in each)
    is_chosen = any(move.route.depends_on_state for move in moves)
    return is_open and not (has_groups or is_steered or is_chosen or model.processes)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """The one over the other, and 1 where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.ones(len(top)), where=bottom > 0)
