"""A design in a search, and what its replications have shown so far."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from simmodels.model.designs import Settings
from simmodels.model.model import Model
from simmodels.simulation.tallies import Tallies
from simmodels.studies.estimate import Estimate, Reach
from simmodels.studies.question import Question
from simmodels.studies.results import Caution
from simmodels.studies.summary import Summary

LOOKS = tuple(5 * 2**look for look in range(12))  # the replications after each look
FEWEST_TO_WIN = 20  # fewer may show no variance by luck


class Risks(NamedTuple):
    """The chances of error allowed to one test. Over all designs and looks they add up to α."""

    comparison: float
    ruling_out: float
    accepting: float

    @classmethod
    def share_out(cls, question: Question) -> "Risks":
        each_look = (1 - question.model.run.confidence) / len(LOOKS)
        designs, requirements = len(question.designs), len(question.on_metrics)
        if not requirements:
            return cls(each_look / max(designs - 1, 1), 0, 0)
        # Only the true best can be wrongly ruled out, but any design can be wrongly returned.
        return cls(each_look / 2 / designs, each_look / 4 / requirements, each_look / 4 / designs)


class Look(NamedTuple):
    score: Estimate  # the objective, turned so that less is better
    unseen: Reach


@dataclass(eq=False)
class Contender:
    settings: Settings
    model: Model
    tallies: Tallies | None = None
    looks: list[Look] = field(default_factory=list)
    accepted: set[int] = field(default_factory=set)  # the requirements that it is shown to meet
    is_feasible: bool = False
    seems_feasible: bool = False
    shortfall: float = math.inf  # of the worst requirement, in its margins
    ruled_out: str | None = None
    cautions: list[Caution] = field(default_factory=list)
    is_known_stable: bool = False
    floor: float = -math.inf  # its score cannot be lower than this

    @property
    def count(self) -> int:
        return len(self.tallies) if self.tallies else 0

    def next_replications(self) -> range:
        return range(self.count, LOOKS[len(self.looks)] if self.model.is_random else self.count + 1)

    def margin(self, estimate: Estimate, risk: float) -> float:
        margin = estimate.margin(risk) if self.model.is_random else 0.0
        return math.inf if math.isnan(margin) else margin

    @property
    def has_had_enough(self) -> bool:
        return self.count >= FEWEST_TO_WIN or not self.model.is_random

    def rule_out(self, reason: str, caution: Caution | None = None) -> None:
        self.ruled_out, self.seems_feasible = reason, False
        self.cautions += [caution] if caution else []

    def look_at(self, more: Tallies, question: Question, risks: Risks) -> None:
        assert question.objective
        if more.deadlock:
            self.shortfall = math.inf
            self.rule_out("deadlock", Caution("deadlock", more.deadlock))
            return
        self.tallies = Tallies.join([self.tallies, more]) if self.tallies else more
        summary = Summary(self.model, self.tallies)
        score = summary.term(question.objective) * question.direction
        self.looks.append(
            Look(score, summary.unseen(question.objective).scaled(question.direction))
        )
        self.shortfall, undefined = -math.inf, math.isnan(score.value)
        for index, requirement in enumerate(question.on_metrics):
            over, unseen = summary.excess(requirement)
            undefined |= math.isnan(over.value)
            allowed = requirement.margin if self.model.is_random else requirement.rounding
            self.shortfall = max(self.shortfall, over.value / requirement.margin)
            if over.value - self.margin(over, risks.ruling_out) - unseen.down > max(
                requirement.rounding, 0
            ):
                if self.has_had_enough or over.standard_error > 0:
                    self.rule_out("misses")
            elif (
                self.has_had_enough
                and over.value + self.margin(over, risks.accepting) + unseen.up <= allowed
            ):
                self.accepted.add(index)
        self.is_feasible = len(self.accepted) == len(question.on_metrics)
        if not self.model.is_random and not self.is_feasible:
            self.rule_out("misses")
        if undefined and self.has_had_enough:
            self.shortfall = math.inf
            self.rule_out("undefined")
        self.seems_feasible = not (self.ruled_out or undefined) and (
            self.is_feasible or self.shortfall <= 1
        )
