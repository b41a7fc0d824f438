"""Looks for the rota with the fewest hours, and then shows on fresh jobs that it will do.

A period depends mostly on its own staff, so one trial moves many periods at once. A miss is laid
at the door of the nearest change. Every rota that is kept has been simulated as a whole.
"""

import math
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Flags, Integers, in_any_row
from simmodels.studies.staffing.rota import Rota
from simmodels.studies.staffing.trials import Trial, Trials

_MARGIN = 3  # standard errors of a full trial. With less, the proof would often fail
_BENEFIT_OF_DOUBT = 1.5  # standard errors of a shorter trial, since a longer one can still add
_FIRST_STEP = 8  # so many people for each one that is taken away at first
_LOOKS = (0.25, 1, 2, 4)  # the sizes of a proof's trial, as shares of a full one
_ATTEMPTS = (0.7, 0.15, 0.1, 0.05)  # the shares of the risk that the proofs may take


class Proof(NamedTuple):
    """A rota, its last trial, and the periods in which the requirements are not shown to hold."""

    rota: Rota
    trial: Trial
    in_doubt: Flags


class Search:
    """Holds the best rota so far.

    Attributes:
        judged: For each requirement, the periods in which it must hold.
        most: For each period, as many as could be of use; 0 if it may have none.
        needs: For each period, as many as it is thought to need. Shifts may give it more.
    """

    def __init__(self, trials: Trials, start: Rota, judged: Flags, most: Integers) -> None:
        self.trials = trials
        self.rota = start
        self.judged = judged
        self.most = most
        self.needs = start.counts

    def keep_to(self, shifts: Rota) -> None:
        """Goes on with the rota of these shifts that covers the present one."""
        self.needs = self.rota.counts
        self.rota = shifts.covering(self.needs)

    def settle(self, share: float, *, trims_all: bool = False) -> None:
        """Adds people until no period misses in a trial of this size, and takes away the spare."""
        in_haste = np.zeros(len(self.needs), dtype=bool)
        rounds = np.zeros(len(self.needs), dtype=np.int64)  # in which each period has missed
        while (misses := self._misses(self.rota, share)).any():
            before = self.rota.counts
            if self._add(misses, rounds):
                in_haste |= (self.rota.counts > before) & rounds[misses].any()
            elif not (self.rota.counts < self.most).any():
                return
            rounds += misses
        may_go = in_any_row(self.rota.covers[in_haste]) | trims_all
        self._trim(may_go, share)

    def is_clear(self, share: float) -> bool:
        """Whether a trial of this size leaves so little doubt that a longer one is needless."""
        return not self._short_of(self.trials.of(self.rota, share), _MARGIN).any()

    def _misses(self, rota: Rota, share: float) -> Flags:
        """The periods that do not meet a requirement with enough margin for it to be shown."""
        trial = self.trials.of(rota, share)
        margin = _MARGIN * math.sqrt(trial.count / self.trials.full)
        if trial.count < self.trials.full:
            margin -= _BENEFIT_OF_DOUBT
        return self._short_of(trial, margin)

    def _short_of(self, trial: Trial, margin: float) -> Flags:
        """The periods that do not meet a requirement by so many standard errors."""
        return in_any_row((trial.excess + margin * trial.errors > 0) & self.judged)

    def _add(self, misses: Flags, rounds: Integers) -> bool:
        """Adds one to each period that misses; if it has before, more, and further around."""
        more = np.zeros(len(misses), dtype=np.int64)
        for period in np.flatnonzero(misses).tolist():
            reach = min(2 ** int(rounds[period]) // 4, len(misses))
            around = np.arange(period - reach, period + reach + 1) % len(misses)
            more[around] = np.maximum(more[around], 1 + rounds[period] // 2)
        counts = self.rota.counts
        wanted = np.minimum(counts + more, self.most)
        self.needs = np.where(wanted > counts, wanted, np.minimum(self.needs, counts))
        if (wanted > counts).any():
            self.rota = self.rota.covering(self.needs)
        return bool((wanted > counts).any())

    def _trim(self, may_go: Flags, share: float) -> None:
        """Takes people off these shifts, by steps that are halved when one is too many."""
        steps = np.maximum(self.rota.people // _FIRST_STEP, 1) * may_go
        while (steps := np.minimum(steps, self.rota.people)).any():
            for group in self._far_apart(np.flatnonzero(steps).tolist()):
                while group:
                    people = self.rota.people.copy()
                    people[group] -= steps[group]
                    fewer = self.rota.with_people(people)
                    misses = self._misses(fewer, share)
                    blamed = self._nearest(group, misses)
                    if not blamed:
                        self.rota = fewer
                        break
                    steps[self._without_followers(blamed, misses)] //= 2
                    group = [shift for shift in group if shift not in blamed]

    def _far_apart(self, shifts: list[int]) -> Iterator[list[int]]:
        """The shifts in groups, within which none overlaps or touches another."""
        while shifts:
            group = []
            taken = np.zeros(len(self.needs), dtype=bool)
            for shift in shifts:
                periods = self.rota.covers[:, shift]
                if not (taken & periods).any():
                    group.append(shift)
                    taken |= periods | np.roll(periods, 1) | np.roll(periods, -1)
            shifts = [shift for shift in shifts if shift not in group]
            yield group

    def _nearest(self, shifts: list[int], misses: Flags) -> list[int]:
        """For each period that misses, the nearest shift. An earlier one leaves it a queue."""
        count = len(misses)
        firsts, lengths = np.array([self.rota.shifts[shift] for shift in shifts]).T
        since_first = (np.flatnonzero(misses)[:, None] - firsts) % count
        after = np.maximum(since_first - lengths + 1, 0)
        before = count - since_first
        nearest = np.minimum(after, before + 0.5).argmin(axis=1)
        return [shifts[index] for index in np.unique(nearest).tolist()]

    def _without_followers(self, blamed: list[int], misses: Flags) -> list[int]:
        """Those with a good period since the one before. The rest may only have met its queue."""
        good = np.cumsum(in_any_row(self.judged) & ~misses)
        good_before = good[[self.rota.shifts[shift].first for shift in blamed]]
        since_last = np.diff(good_before, prepend=good_before[-1] - good[-1])
        return list(compress(blamed, since_last)) or blamed[:1]

    def prove(self) -> Proof:
        """Tests the rota on jobs that the search has not seen, and adds people if that fails.

        It passes only if every period does. So a rota that misses in any one period passes with
        no more than the risk of that period's tests, however many periods there are.
        """
        question = self.trials.question
        for attempt, part in enumerate(_ATTEMPTS):
            risk = (1 - question.model.run.confidence) * part / len(_LOOKS)
            first = self.trials.full * (1 + attempt * math.ceil(_LOOKS[-1]))
            in_doubt = self.judged
            for share in _LOOKS:
                trial = self.trials.of(self.rota, share, first)
                holds, seems_to_hold = trial.shown_to_hold(question, risk)
                in_doubt = in_doubt & ~holds
                if not in_doubt.any() or (share >= 1 and (trial.excess[in_doubt] > 0).any()):
                    break
            proof = Proof(self.rota, trial, in_any_row(in_doubt))
            too_near = in_any_row(in_doubt & ~seems_to_hold)  # more people cannot mend the rest
            if not self._add(too_near, np.full(len(too_near), attempt)):
                break
        return proof
