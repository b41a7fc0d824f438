"""What holds a line back: one experiment that relieves whatever its jobs wait for.

Every relief is tried on the same jobs, and both its output and its lead time are measured. Those
that are plainly behind drop out, and the rest get twice the replications, until one is left or the
effort is spent. Reliefs differ in size, so they are ranked by their gain for each percent added.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from simmodels.measure.tallies import Tallies
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.runs import effort
from simmodels.runs.runs import Runs
from simmodels.statistics.estimate import Estimate, Interval
from simmodels.studies.diagnosis.experiment import (
    Experiment,
    Gains,
    fewest_replications,
    is_clear,
    margin,
    ranked,
    ties,
)
from simmodels.studies.diagnosis.reliefs import Relief, worth_trying

_EFFORT = 1.5  # times that of a side experiment
_EFFORT_FOR_TIES = 1.8  # times the run, in the SimPy engine; the rest is for a wrong leader
_FEWEST_RELIEFS = 5
_FIRST_ROUND = 1 / 8  # of the effort, if that buys more than the fewest replications
_NOTABLE = 0.01  # a gain
_NEGLIGIBLE = 0.001  # a gain
_AS_GOOD = 0.02  # of the best gain
_NOTABLY_MORE = 0.04  # of the best gain
_RISK_OF_A_MISS = 0.1


@dataclass(frozen=True)
class Bottleneck:
    """What holds the line back the most, and what relieving it gains.

    Attributes:
        names: The phase, resource or stock, and then any that cannot be told from it.
        metric: What the gain is in: "throughput" or "time_in_system_mean".
        gain: That of the first, as a share of the metric.
        untried: How many reliefs the effort did not suffice for.
        relief: What was done to the first, in words.
    """

    names: tuple[str, ...]
    metric: str
    gain: Interval
    untried: int
    relief: str = ""


@dataclass(frozen=True)
class Shortage:
    """What more units gain, of something that jobs hold, such as a berth or a card.

    Attributes:
        name: The resource, or the stock that goes round.
        added: The units that were added: as many as a job takes at once.
        metric: What the gain is in: "throughput" or "time_in_system_mean".
        gain: As a share of the metric.
    """

    name: str
    added: int
    metric: str
    gain: Interval


class Limits(NamedTuple):
    """What the experiment found. Each is None if no gain was shown."""

    bottleneck: Bottleneck | None = None  # it has no names if the run is too long to repeat
    shortage: Shortage | None = None


def find_limits(model: Model, tallies: Tallies, is_overloaded: bool, runs: Runs) -> Limits:
    """Tries the reliefs that a run with these tallies makes worth trying."""
    reliefs = worth_trying(model, tallies)
    if not reliefs:
        return Limits()
    underestimated = effort.underestimate(model, tallies)
    budget = _EFFORT * effort.side_work(model, underestimated)
    fewest = fewest_replications(model)
    work = budget / 2 / fewest / (len(reliefs) + 1)
    experiment = Experiment(model, tallies, is_overloaded, work, runs)
    each = effort.work_of_a_trial(experiment.model)
    smallest = fewest * each * (min(len(reliefs), _FEWEST_RELIEFS) + 1)
    if smallest > _EFFORT * effort.most_side_work(model, underestimated):
        return Limits(Bottleneck((), "throughput", Interval(None), len(reliefs)))
    most_runs = max(budget, smallest) / each
    runs_for_ties = most_runs
    if model.simpy_features:
        runs_for_ties = min(_EFFORT_FOR_TIES * effort.work(model, len(tallies)) / each, most_runs)
    tried = reliefs[: round(most_runs / fewest) - 1]
    variants = {relief: relief.applied_to(experiment.model) for relief in tried}
    experiment.enter(variants, budget if model.is_random else each * len(tried))
    count = max(fewest, min(int(runs_for_ties * _FIRST_ROUND / (len(tried) + 1)), 40))
    race = _Race(experiment, is_overloaded or _paces_itself(model))
    race.run(tried, count if model.is_random else 1, runs_for_ties, most_runs)
    return Limits(race.bottleneck(len(reliefs) - len(tried)), race.shortage())


def _paces_itself(model: Model) -> bool:
    """Whether all its jobs come as fast as it takes them, so that output is all that counts."""
    return not any(model.arrivals[index].is_open for index in network(model).awaited_arrivals)


class _Race:
    """The latest gains of each relief, and which of them lead."""

    def __init__(self, experiment: Experiment, is_about_output: bool) -> None:
        self.experiment = experiment
        self.model = experiment.model
        self.is_about_output = is_about_output
        self.metric = "throughput"
        self.gains: dict[Relief, Gains] = {}
        self.leaders: list[Relief] = []  # the best that is shown to gain, and those that tie

    def run(
        self, reliefs: list[Relief], count: int, runs_for_ties: float, most_runs: float
    ) -> None:
        """Doubles the replications of those in doubt. The limits are in single replications."""
        spent = count * len(reliefs)
        while gains := self.experiment.gains(reliefs, count):
            self.gains |= gains
            lags, may_raise_output = self._judge(gains)
            reliefs = list(dict.fromkeys([*lags, *may_raise_output]))
            is_shown = self.leaders[:1] == list(lags)[:1] != [] and not may_raise_output
            is_safe = is_shown and self._is_nearly_the_best(lags)
            left = (runs_for_ties if is_safe else most_runs) - spent
            more = min(count, int(left / (len(reliefs) + 1)))
            if not self.model.is_random or more <= count // 4:
                return
            if is_safe and not self._could_be_parted(lags, count, more):
                return
            spent += more * (len(reliefs) + 1)
            count += more

    def _judge(self, gains: dict[Relief, Gains]) -> tuple[dict[Relief, Estimate], list[Relief]]:
        """Chooses the metric and the leaders.

        Returns how far each relief that may be the best lags behind it, and those that might yet
        be shown to raise output.
        """
        model = self.model
        outputs = {relief: each.output for relief, each in gains.items()}
        by_output = self.is_about_output or any(
            share.value > _NOTABLE and is_clear(model, share) for share in outputs.values()
        )
        self.metric = "throughput" if by_output else "time_in_system_mean"
        scores = ranked({relief: self._score(relief) for relief in gains})
        shown = [relief for relief in scores if self._is_shown(relief, _NEGLIGIBLE)]
        best = (shown or list(scores))[:1]
        lags = ties(model, scores[best[0]], scores) if best else {}
        # A rival needs less proof than the leader, since to leave it out would claim more.
        rivals = (each for each in lags if (self._interval(each).low or 0) > _NEGLIGIBLE)
        self.leaders = list(dict.fromkeys([*best, *rivals])) if shown else []
        if not shown:  # what cannot gain enough to be named needs no more runs
            highest = {r: self.gains[r].of(self.metric) for r in lags}
            lags = {
                r: lags[r] for r, g in highest.items() if g.value + margin(model, g) > _NEGLIGIBLE
            }
        hopeful = [
            r for r, share in outputs.items() if share.value + margin(model, share) > _NOTABLE
        ]
        return lags, [] if by_output else [r for r in hopeful if outputs[r].value > _NOTABLE / 2]

    def _score(self, relief: Relief) -> Estimate:
        return self.gains[relief].of(self.metric) * (1 / relief.size)

    def _is_shown(self, relief: Relief, least: float) -> bool:
        share = self.gains[relief].of(self.metric)
        return share.value > least and is_clear(self.model, share)

    def _is_nearly_the_best(self, lags: dict[Relief, Estimate]) -> bool:
        """Whether it is unlikely that any other relief gains notably more than the leader."""
        allowance = _NOTABLY_MORE * self._score(self.leaders[0]).value
        return all(lag.value + allowance >= lag.margin(_RISK_OF_A_MISS) for lag in lags.values())

    def _could_be_parted(self, lags: dict[Relief, Estimate], count: int, more: int) -> bool:
        """Whether a further round could tell the best from the others, by enough to matter."""
        best = self._score(self.leaders[0]).value
        if all(margin(self.model, lag) <= _AS_GOOD * best for lag in lags.values()):
            return False
        narrowing = math.sqrt(count / (count + more))
        would_go = (lag.value > narrowing * margin(self.model, lag) for lag in lags.values())
        return more == count or any(would_go)

    def _interval(self, relief: Relief) -> Interval:
        return self.experiment.interval(self.gains[relief].of(self.metric))

    def bottleneck(self, untried: int) -> Bottleneck | None:
        """The leaders, if any relief was shown to gain."""
        if not self.leaders:
            return None
        first = self.leaders[0]
        names = tuple(dict.fromkeys(relief.name for relief in self.leaders))
        return Bottleneck(names, self.metric, self._interval(first), untried, first.change)

    def shortage(self) -> Shortage | None:
        """Of the things held, the one whose added units gain the most, if that is notable."""
        shown = (each for each in self.gains if each.units and self._is_shown(each, _NOTABLE))
        best = max(shown, key=lambda relief: self.gains[relief].of(self.metric).value, default=None)
        return Shortage(best.name, best.units, self.metric, self._interval(best)) if best else None
