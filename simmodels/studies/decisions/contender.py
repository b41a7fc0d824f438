"""A design in a search, and what its replications have shown so far."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from simmodels.cautions import Caution, Status
from simmodels.estimates.summary import Summary
from simmodels.goals.requirements import Requirement
from simmodels.loading.designs import Settings
from simmodels.runs.runs import Runs, Sample
from simmodels.statistics.estimate import Estimate, Reach
from simmodels.studies.decisions.question import Question
from simmodels.studies.diagnosis.stranded import standstill_warning

LOOKS = tuple(5 * 2**look for look in range(12))  # the replications after each look
FEWEST_TO_WIN = 20  # fewer may show no variance by luck
TOO_CLOSE: Status = "meets?"  # too near a bound to be shown to meet it


class Risks(NamedTuple):
    """The chances of error allowed to one test. Over all designs and looks they add up to α."""

    comparison: float
    ruling_out: float
    accepting: float

    @classmethod
    def share_out(cls, question: Question) -> "Risks":
        """Divides the question's risk of a wrong answer among all the tests of a search."""
        each_look = (1 - question.model.run.confidence) / len(LOOKS)
        designs = max(len(question.designs), 1)
        requirements = len(question.on_metrics)
        if not requirements:
            return cls(each_look / max(designs - 1, 1), 0, 0)
        # Only the true best can be wrongly ruled out, but any design can be wrongly returned.
        return cls(each_look / 2 / designs, each_look / 4 / requirements, each_look / 4 / designs)


class Look(NamedTuple):
    """A design's score after one round of replications, and how far rare events could move it."""

    score: Estimate  # the objective, turned so that less is better
    unseen: Reach


@dataclass(eq=False, kw_only=True)
class Contender(Sample):
    """One design in a search, with its replications and the verdicts on it so far."""

    settings: Settings
    looks: list[Look] = field(default_factory=list)
    accepted: set[int] = field(default_factory=set)  # the requirements that it is shown to meet
    is_feasible: bool = False
    seems_feasible: bool = False
    shortfall: float = math.inf  # of the worst requirement, as a share of its bound
    is_unprovable: bool = False  # it needs a chance event never to happen
    ruled_out: Status | None = None
    cautions: list[Caution] = field(default_factory=list)
    overload_effort: float = 0  # that its test of overload has had, as a multiple of the usual
    may_be_overloaded: bool = False
    floor: float = -math.inf  # its score cannot be lower than this

    @property
    def next_count(self) -> int:
        """How many replications its next look needs in all."""
        return LOOKS[len(self.looks)] if self.model.is_random else self.count + 1

    def margin(self, estimate: Estimate, risk: float) -> float:
        """An estimate's margin of error: 0 without chance, and infinite if it is unknown."""
        margin = estimate.margin(risk) if self.model.is_random else 0.0
        return math.inf if math.isnan(margin) else margin

    @property
    def has_had_enough(self) -> bool:
        """Whether it has had enough replications to win."""
        return self.count >= FEWEST_TO_WIN or not self.model.is_random

    @property
    def is_near_miss(self) -> bool:
        """Whether it has figures to show, and fails at most a requirement."""
        return self.ruled_out in (None, "misses", TOO_CLOSE) and math.isfinite(self.shortfall)

    def rule_out(self, reason: Status, caution: Caution | None = None) -> None:
        """Takes it out of the search, with the reason as its status."""
        self.ruled_out = reason
        self.seems_feasible = False
        if caution:
            self.cautions.append(caution)

    def rule_out_if_stuck(self, sample: Sample, runs: Runs) -> bool:
        """Rules it out, and returns True, if these runs of it deadlock or strand its jobs."""
        caution = standstill_warning(sample, runs)
        if caution:
            assert caution.rules_out
            self.shortfall = math.inf
            self.rule_out(caution.rules_out, caution)
        return bool(caution)

    def look_at(self, summary: Summary, question: Question, risks: Risks) -> None:
        """Judges its score and each requirement afresh, from all its replications."""
        assert question.objective
        score = summary.term(question.objective) * question.direction
        unseen = summary.unseen(question.objective).scaled(question.direction)
        self.looks.append(Look(score, unseen))
        self.shortfall = -math.inf
        self.is_unprovable = False
        undefined = math.isnan(score.value)
        seems_to_meet = True
        for index, requirement in enumerate(question.on_metrics_in(self.model)):
            over, unseen = summary.excess(requirement)
            undefined |= math.isnan(over.value)
            self.shortfall = max(self.shortfall, over.value / (abs(requirement.bound) or 1))
            if index not in self.accepted:
                seems_to_meet &= over.value <= requirement.rounding
                self._test(index, requirement, over, unseen, risks)
        self.is_feasible = len(self.accepted) == len(question.on_metrics)
        if undefined and self.has_had_enough:
            self.shortfall = math.inf
            self.rule_out("undefined")
        self.seems_feasible = seems_to_meet and not (self.ruled_out or undefined)

    def _test(
        self, index: int, requirement: Requirement, over: Estimate, unseen: Reach, risks: Risks
    ) -> None:
        """Accepts the requirement, rules the design out, or leaves it in doubt.

        `over` is by how much the design is past the bound.
        """
        least = over.value - self.margin(over, risks.ruling_out) - unseen.down
        if least > requirement.rounding and (self.has_had_enough or over.standard_error > 0):
            self.rule_out("misses")
            return
        if not self.has_had_enough:
            return
        # A few bad replications are easily missed, so the side that is promised allows for skew.
        above = over.reach(risks.accepting).up if self.model.is_random else 0.0
        if over.value + above + unseen.up <= requirement.rounding:
            self.accepted.add(index)
        elif least > -requirement.margin and over.value <= requirement.margin:
            self.rule_out(self.ruled_out or TOO_CLOSE)
        elif over.value == over.standard_error == 0:
            self.is_unprovable = True
