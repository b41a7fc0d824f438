"""Tests the end of a climb against its neighbours, and moves on if one of them is better."""

import math
from dataclasses import replace

from simmodels.errors import ModelError
from simmodels.goals.terms import Allowance
from simmodels.loading.designs import Settings
from simmodels.model.model import Model
from simmodels.runs import effort
from simmodels.runs.runs import Runs
from simmodels.studies.decisions.candidates import Unbuilt
from simmodels.studies.decisions.contender import LOOKS, Contender, Risks
from simmodels.studies.decisions.local.climb import Climb
from simmodels.studies.decisions.local.trials import Trials
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.search import Search
from simmodels.studies.decisions.space import Point, Space

_MOST_ROUNDS = 30
_WORTH_A_MOVE = 0.5  # of the tolerance


class LocalSearch(Search):
    """A search whose contenders are one design, the `centre`, and its neighbours.

    Each round has a new centre. It gets new replications, since the old ones chose it, and round k
    gets 1 / (k (k + 1)) of the risk, which adds up to the whole.
    """

    most_ties = 4  # with the leader, they fill the list of finalists

    def __init__(
        self,
        question: Question,
        space: Space,
        tolerance: Allowance,
        max_jobs: int | None,
        runs: Runs,
    ) -> None:
        super().__init__(replace(question, designs=[], models=[]), tolerance, max_jobs, runs)
        self.space = space
        self.trials = Trials(question, space, runs)
        self.climb = Climb(self.trials, question.starts, tolerance, max_jobs)
        self.points: dict[Contender, Point] = {}
        self.centres: list[Point] = []

    @property
    def centre(self) -> Contender:
        return self.contenders[0]

    @property
    def designs_tried(self) -> int:
        return len(self.trials.tried)

    def best_so_far(self) -> Settings | None:
        point = self.centres[-1] if self.centres else self.climb.best
        return super().best_so_far() or (self.space.settings(point) if point else None)

    def run(self) -> None:
        """Climbs, and then tests one centre after another until one holds."""
        if not self.centres:
            self._centre_on(self.climb.run())
        while True:
            is_whole = self._cut_to_the_effort()
            super().run()
            self.is_decided &= is_whole
            self.trials.tried.update(p for each, p in self.points.items() if each.looks)
            successor = self.leader or self._nearer_miss()
            if successor is None or successor is self.centre:
                return
            if not self.is_decided or len(self.centres) == _MOST_ROUNDS:
                self.is_decided = False
                return
            self._centre_on(self.points[successor])

    def _centre_on(self, centre: Point) -> None:
        self.centres.append(centre)
        number = len(self.centres)
        built = [(p, self.space.build(p)) for p in (centre, *self.space.neighbours(centre))]
        models = {point: model for point, model in built if isinstance(model, Model)}
        designs = list(map(self.space.settings, models))
        unbuilt = [
            Unbuilt(position, self.space.settings(point), error)
            for position, (point, error) in enumerate(built)
            if isinstance(error, ModelError)
        ]
        self.question = replace(
            self.question, designs=designs, models=list(models.values()), unbuilt=unbuilt
        )
        self._enter_designs(first=number * LOOKS[-1], visits_so_far=self.trials.work)
        self.points = dict(zip(self.contenders, models, strict=True))
        self.risks = Risks(*(risk / (number * (number + 1)) for risk in self.risks))
        self.centre.floor = -math.inf  # so that it is tried first

    def _cut_to_the_effort(self) -> bool:
        """Whether `max_jobs` allows a first look at the neighbours. If not, they are dropped."""
        untried = (each.model for each in self.contenders if not each.looks)
        visits = sum(effort.visits(model, LOOKS[0] if model.is_random else 1) for model in untried)
        jobs = visits * self.trials.jobs / (self.trials.visits or 1)
        if self.max_jobs and self.runs.jobs + jobs > self.max_jobs:
            del self.contenders[1:]
        return len(self.contenders) == len(self.points)

    def _nearer_miss(self) -> Contender | None:
        """With no design that will do, the neighbour that comes nearest, unless it had its turn."""
        misses = (each for each in self.contenders if each.is_near_miss)
        nearest = min(misses, key=lambda each: each.shortfall, default=None)
        return nearest if nearest and self.points[nearest] not in self.centres else None

    def _choose_leader(self) -> None:
        """The centre stays, unless another seems so much better that the test should move there."""
        centre = self.centre
        if centre.seems_feasible and self.passes_overload_test(centre):
            enough = -_WORTH_A_MOVE * self._allowed(centre)
            rivals = (each for each in self.contenders if each.seems_feasible)
            if not any(
                self.gap(each, centre) < enough and self.passes_overload_test(each)
                for each in rivals
            ):
                self.leader = centre
                return
        super()._choose_leader()

    def _ceiling(self, risk: float) -> float:
        """A neighbour that could at best be within the tolerance needs no run."""
        return super()._ceiling(risk) - (self._allowed(self.leader) if self.leader else 0)

    def _is_close(self, contender: Contender, least: float, most: float, allowed: float) -> bool:
        """Ties are not settled, as most neighbours are. But no variance may be luck."""
        return least == most == 0 and not contender.has_had_enough
