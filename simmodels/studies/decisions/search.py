"""Sequential elimination: each round doubles the replications of the designs still in doubt.

A design is compared with the leader on the replications that both have had, so they meet the same
jobs. One that is shown to be worse gets no more replications, but is compared again if the leader
changes. The search ends when the leader is shown to meet the requirements, and no other design that
might meet them could be better by more than the tolerance. Start reading at `Search._eliminate`.
"""

import math
from itertools import islice

from simmodels.estimates.summary import needs_percentiles, summarise
from simmodels.goals.terms import Allowance
from simmodels.loading.designs import Settings
from simmodels.measure.metrics.choosing import MetricSet
from simmodels.runs import effort
from simmodels.runs.replicate import Recording
from simmodels.runs.runs import Runs
from simmodels.statistics.estimate import Reach
from simmodels.studies.decisions.contender import LOOKS, TOO_CLOSE, Contender, Risks
from simmodels.studies.decisions.question import Question
from simmodels.studies.diagnosis.overload import certain_overload, find_overload, ruled_out_by

_USUAL_REPLICATIONS = 40
_MOST_DESIGNS_ALL_TRIED = 40  # in a small search, the whole curve is worth having
_FIRST_WAVE = 10
_MOST_REPLICATIONS_IN_VAIN = 160  # where a bound or a tolerance of 0 leaves nothing to be shown
_EVEN_ODDS = 0.5  # the risk at which an estimate has no margin
_MOST_FALLBACKS = 10
_OVERLOAD_EFFORT = 10  # times that of a single run, since the answer rests on it
EFFORT_FOR_A_RIVAL = 1  # as that, for a design that is only shown beside the leader


class Search:
    """A search among a question's designs. After `run`, `leader` is the best one found."""

    most_ties: int | None = None  # that are listed, and so tested for overload

    def __init__(
        self, question: Question, tolerance: Allowance, max_jobs: int | None, runs: Runs
    ) -> None:
        self.question = question
        self.tolerance = tolerance
        self.runs = runs
        # Many designs get a look, so they count only what is judged and shown.
        details = question.asked.named_details(question.model)
        self.recording = Recording(
            MetricSet().plus(question.shown).plus(details),
            percentiles=any(needs_percentiles(question.model, name) for name in question.watched),
        )
        self.max_jobs = max_jobs
        self.spare_visits = effort.most_visits(question.model)
        self._enter_designs(first=0)

    def _enter_designs(self, first: int, visits_so_far: float = 0) -> None:
        """Makes contenders of the question's designs, with replications numbered from `first`."""
        question = self.question
        visits = sum(effort.visits(model, _USUAL_REPLICATIONS) for model in question.models)
        self.spare_visits += visits
        self.contenders = []
        for settings, model in zip(question.designs, question.models, strict=True):
            engine = self.runs.engine_for(model, max(visits, visits_so_far))
            self.contenders.append(
                Contender(model, engine, self.recording, first, settings=settings)
            )
        self.risks = Risks.share_out(question)
        self.leader: Contender | None = None
        self.is_decided = False
        for contender in self.contenders:
            is_strict = not contender.model.run.allow_overload
            if is_strict and (caution := certain_overload(contender.model)):
                contender.rule_out("overloaded", caution)
            if len(self.contenders) > _MOST_DESIGNS_ALL_TRIED:
                contender.floor = question.floor(contender.model)

    def best_so_far(self) -> Settings | None:
        """The design that seems best, for a search that is cut short."""
        return self.leader.settings if self.leader else None

    def run(self) -> None:
        """Searches until it is decided or the effort is spent.

        It may be called again after the leader has been ruled out.
        """
        for contender in self.contenders:  # one that may now lead is owed the longer test
            if (
                contender.ruled_out == "overloaded?"
                and contender.overload_effort < _OVERLOAD_EFFORT
            ):
                contender.ruled_out, contender.seems_feasible, contender.cautions = None, True, []
        self._eliminate()
        if self.leader and not (self.leader.is_feasible or self.leader.is_unprovable):
            self._fall_back()

    def _fall_back(self) -> None:
        """Finds a leader that is shown to be feasible, when the effort ran out on another."""
        unproven: list[Contender] = []
        while self.leader and not self.leader.is_feasible and len(unproven) < _MOST_FALLBACKS:
            unproven.append(self.leader)
            self.leader.rule_out(TOO_CLOSE)
            self._eliminate()
        if not (self.leader and self.leader.is_feasible):
            for contender in unproven:
                contender.ruled_out = None
                contender.seems_feasible = True
            self.leader = unproven[0]
        self.is_decided = False

    def _eliminate(self) -> None:
        """Gives the designs in doubt more replications, round by round, until none is in doubt."""
        self.is_decided = False
        while True:
            self._choose_leader()
            # First come the untried designs that could beat the leader's mean. Those that could
            # beat only its upper limit come last, when that limit is at its narrowest.
            in_doubt = self._next_wave(_EVEN_ODDS) or self._in_doubt()
            in_doubt = in_doubt or self._next_wave(self.risks.comparison)
            if not in_doubt:
                self.is_decided = True
                return
            if any(c.looks for c in in_doubt) and not self._can_afford(in_doubt):
                # What effort is left goes to showing that the leader meets the requirements.
                leader = self.leader
                if not leader or leader.is_feasible or not self._can_afford([leader]):
                    return
                in_doubt = [leader]
            self._advance(in_doubt)

    def _standing(self) -> list[Contender]:
        return [c for c in self.contenders if c.looks and not c.ruled_out]

    def _next_wave(self, risk: float) -> list[Contender]:
        """The cheapest untried designs, leaving out any whose equipment alone would lose.

        A small search gives its designs no `floor`, so its first wave is all of them.
        """
        ceiling = self._ceiling(risk)
        untried = [c for c in self.contenders if not c.looks and not c.ruled_out]
        hopeful = sorted((c for c in untried if c.floor <= ceiling), key=lambda c: c.floor)
        if hopeful and hopeful[-1].floor == -math.inf:
            return hopeful
        return hopeful[: max((len(self.contenders) - len(untried)) // 2, _FIRST_WAVE)]

    def _ceiling(self, risk: float) -> float:
        """The score that an untried design must be able to reach."""
        if not self.leader:
            return math.inf
        score, unseen = self.leader.looks[-1]
        return score.value + self.leader.margin(score, risk) + unseen.up

    def _advance(self, contenders: list[Contender]) -> None:
        """Gives each of these designs its next replications, and judges it afresh."""
        self.spare_visits -= sum(effort.visits(c.model, c.next_count - c.count) for c in contenders)
        self.runs.grow({contender: contender.next_count for contender in contenders})
        moving = [c for c in contenders if not c.rule_out_if_stuck(c, self.runs)]
        summaries = summarise((contender.model, contender.tallies) for contender in moving)
        for contender, summary in zip(moving, summaries, strict=True):
            assert summary
            contender.look_at(summary, self.question, self.risks)

    def _can_afford(self, contenders: list[Contender]) -> bool:
        if any(len(contender.looks) == len(LOOKS) for contender in contenders):
            return False
        leader = self.leader
        if leader and leader.count >= _MOST_REPLICATIONS_IN_VAIN:
            has_no_tolerance = leader.is_feasible and not self._allowed(leader)
            if leader.is_unprovable or has_no_tolerance:
                return False
        if self.max_jobs:
            jobs = sum(c.tallies["simulated"].sum() for c in contenders if c.tallies)
            return bool(self.runs.jobs + jobs <= self.max_jobs)
        return sum(effort.visits(c.model, c.count) for c in contenders) <= self.spare_visits

    def _choose_leader(self) -> None:
        """Picks the design that seems best of those that seem feasible and are stable."""
        former = self.leader if self.leader and self.leader.seems_feasible else None
        hopefuls = [contender for contender in self.contenders if contender.seems_feasible]
        self.leader = None
        for contender in sorted(hopefuls, key=lambda c: (self.gap(c, former), -c.count)):
            if self.passes_overload_test(contender):
                self.leader = contender
                return

    def passes_overload_test(self, contender: Contender, scale: float = _OVERLOAD_EFFORT) -> bool:
        """Tests a design for overload, unless it has had that test, and rules it out if it fails.

        The test may simulate for long, so it is made only for a design that could be shown.
        """
        model = contender.model
        is_due = contender.overload_effort < scale and not contender.cautions
        if contender.tallies and is_due and not model.run.allow_overload:
            contender.overload_effort = scale
            caution = find_overload(model, contender.tallies, self.runs, scale)
            contender.may_be_overloaded = bool(caution)
            if caution and (reason := ruled_out_by(caution, model)):
                contender.rule_out(reason, caution)
        return not contender.cautions

    def gap(self, contender: Contender, leader: Contender | None) -> float:
        """How much worse than the leader a design seems."""
        if leader is None:
            return contender.looks[-1].score.value
        look = min(len(contender.looks), len(leader.looks)) - 1
        return contender.looks[look].score.value - leader.looks[look].score.value

    def gap_bounds(self, contender: Contender, leader: Contender) -> tuple[float, float]:
        """The least and the most by which a design could be worse than the leader."""
        look = min(len(contender.looks), len(leader.looks)) - 1
        its = contender.looks[look]
        best = leader.looks[look]
        gap = its.score - best.score
        risk = self.risks.comparison
        margin = max(contender.margin(gap, risk), leader.margin(gap, risk))
        if math.isnan(gap.value):
            return -math.inf, math.inf
        unseen = Reach.total([its.unseen, best.unseen.scaled(-1)])
        return gap.value - margin - unseen.down, gap.value + margin + unseen.up

    def _allowed(self, leader: Contender) -> float:
        return self.tolerance.at(leader.looks[-1].score.value)

    def _in_doubt(self) -> list[Contender]:
        """The designs that need more replications before the leader can be trusted."""
        leader = self.leader
        if leader is None:
            return self._standing()
        allowed = self._allowed(leader)
        threats = []  # they could be better than the leader by more than the tolerance
        close = []  # they could not, but it is still open whether they tie with it
        for contender in self._standing():
            if contender is not leader:
                least, most = self.gap_bounds(contender, leader)
                if least < -allowed:
                    threats.append(contender)
                elif self._is_close(contender, least, most, allowed):
                    close.append(contender)
        looks = len(leader.looks)
        # The others catch up with the leader. It gets more only if that cannot settle the doubt.
        leader_needs_more = not (leader.is_feasible and leader.has_had_enough)
        leader_needs_more |= any(len(threat.looks) >= looks for threat in threats)
        wanted = looks + 1 if leader_needs_more else looks
        behind = [c for c in threats + close if len(c.looks) < wanted]
        return [leader, *behind] if leader_needs_more else behind

    def _is_close(self, contender: Contender, least: float, most: float, allowed: float) -> bool:
        """Whether a design that is no threat needs more replications before it is called a tie."""
        is_unproven = contender.seems_feasible and not contender.is_feasible
        return least <= 0 and (most > allowed or is_unproven or not contender.has_had_enough)

    def ties(self) -> list[Contender]:
        """The designs that seem feasible and are not shown to be worse than the leader.

        They are tested for overload first, which may rule some out.
        """
        leader = self.leader
        if leader is None:
            return []
        rivals = [c for c in self.contenders if c is not leader and c.seems_feasible]
        close = (c for c in rivals if self.gap_bounds(c, leader)[0] <= 0)
        nearest_first = sorted(close, key=lambda c: self.gap(c, leader))
        stable = (c for c in nearest_first if self.passes_overload_test(c, EFFORT_FOR_A_RIVAL))
        return sorted(islice(stable, self.most_ties), key=rivals.index)

    def ranking(self) -> list[Contender]:
        """The leader, the others that seem feasible from best to worst, then the nearest misses."""
        ties = set(self.ties())

        def rank(contender: Contender) -> tuple[int, float]:
            if contender is self.leader:
                return -1, 0
            if contender.seems_feasible:
                return int(contender not in ties), self.gap(contender, self.leader)
            if contender.ruled_out == TOO_CLOSE:
                return 0, contender.shortfall
            return (2, contender.shortfall) if contender.is_near_miss else (3, 0)

        return sorted(self.contenders, key=rank)
