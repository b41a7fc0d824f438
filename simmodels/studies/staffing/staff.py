"""Finds the staff for each period: the steps of the study, in their order."""

import math

import numpy as np

from simmodels.arrays import Flags, Floats, Integers, in_any_row
from simmodels.errors import NoAnswer, SearchStopped
from simmodels.estimates.periods import is_of_jobs
from simmodels.loading.settings import load
from simmodels.runs.replicate import Recording
from simmodels.runs.runs import Runs
from simmodels.studies.simulate import simulate
from simmodels.studies.staffing.question import StaffQuestion
from simmodels.studies.staffing.result import StaffResult
from simmodels.studies.staffing.rota import Rota
from simmodels.studies.staffing.search import Search
from simmodels.studies.staffing.sentences import best_so_far, why_no_plan
from simmodels.studies.staffing.trials import Trial, Trials

_SHORT = 1 / 8  # of a full trial
_MIDDLE = 1 / 3
_FULL_TRIALS = 9  # about so many make up a study
_FEWEST_JOBS = 0.05  # in a period, on average. With fewer, nothing is asked of it
_AMPLE = 2  # times the highest load; with these and the spare, more staff would change little
_AMPLE_SPARE = 10
_ROOM = 3  # standard deviations of the number at work
_GROWTH = 3


def run_staffing(question: StaffQuestion, runs: Runs) -> StaffResult:
    """The plan with the fewest hours that was found. Raises NoAnswer if there can be none."""
    trials = Trials(question, runs)
    shifts = Rota.of_the_spans(question) if question.spans else None
    covered = in_any_row(shifts.covers.T) if shifts else np.ones(question.count, dtype=bool)
    ample, trial = _ample_staff(trials, covered)
    has_jobs = trial.per_cycle(question.tally_of_jobs_at(question.name)) > 0
    most = ample * (has_jobs | question.is_open)
    load_now = _at_work(question, trial) * has_jobs
    start = np.minimum(np.ceil(load_now + np.sqrt(load_now)).astype(np.int64), most)
    judged = _judged(question, trial)
    trials.plan_effort(int(in_any_row(judged).sum()), _FULL_TRIALS)
    search = Search(trials, Rota.by_period(question, start), judged, most)
    try:
        search.settle(_SHORT, trims_all=True)
        search.settle(_MIDDLE)
        if shifts:
            search.keep_to(shifts)
            search.settle(_MIDDLE, trims_all=True)
        if not search.is_clear(_MIDDLE):
            search.settle(1)
        proof = search.prove()
        today = trials.of_today(_MIDDLE) if question.can_compare else None
        staffed = load(question.model, proof.rota.settings)
        design = simulate(staffed, Recording(every=question.every), runs)
    except KeyboardInterrupt:
        raise SearchStopped(best_so_far(search.rota), search.rota.settings) from None
    return StaffResult.of(proof, judged, today, design)


def _ample_staff(trials: Trials, covered: Flags) -> tuple[Integers, Trial]:
    """A number for all periods that meets the requirements with room to spare, and its trial."""
    question = trials.question
    size = min(max(question.size, _GROWTH), question.most)
    while True:
        counts = size * covered.astype(np.int64)
        trial = trials.of(Rota.by_period(question, counts), 0)
        judged = _judged(question, trial)
        misses = (trial.excess > trial.errors) & judged
        peak = _at_work(question, trial).max() if trial.periods else size
        # At a saturated phase more staff bring more work, so there is never any to spare.
        has_room = size >= peak + _ROOM * math.sqrt(peak) or not question.takes_all_comers
        is_enough = has_room and judged.any() and not misses.any()
        if is_enough or size >= _AMPLE * peak + _AMPLE_SPARE or size == question.most:
            break
        size = min(size * _GROWTH, question.most)
    if misses.any() or not judged.any():
        raise NoAnswer(why_no_plan(question, counts, trial, misses))
    return counts, trial


def _at_work(question: StaffQuestion, trial: Trial) -> Floats:
    """How many channels or units are taken up in each period, on average."""
    name = question.name
    if question.is_phase:
        time = trial.per_cycle(f"{name}.channel_time") - trial.per_cycle(f"{name}.starved_time")
    else:
        time = trial.per_cycle(f"{name}.busy_time")
    return np.maximum(time, 0) / float(question.every)


def _judged(question: StaffQuestion, trial: Trial) -> Flags:
    """For each requirement, the periods in which the jobs that it is about come."""
    jobs = []
    for requirement in question.requirements:
        of_jobs = (term.metric for term in requirement.named if term.metric)
        metric = next(filter(is_of_jobs, of_jobs), None)
        owner = metric.name.rpartition(".")[0] if metric else question.name
        jobs.append(trial.per_cycle(question.tally_of_jobs_at(owner)))
    return np.array(jobs) >= _FEWEST_JOBS
