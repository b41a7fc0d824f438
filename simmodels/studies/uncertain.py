"""Whether an answer survives if the model's guesses are off.

Each uncertain setting is moved to both ends of its range, one at a time, and the study is made
again on the same jobs. The guess applies to every design, whatever value that design has.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from simmodels.cautions import jobs_pile_up
from simmodels.errors import ModelError, Problem, quote
from simmodels.estimates.differences import clear_sign, pair
from simmodels.goals.costs import main_cost
from simmodels.loading.scaling import scaled
from simmodels.measure.metrics.choosing import Breadth, MetricSet
from simmodels.model.model import Model
from simmodels.model.wildcards import has_wildcard, paths_of
from simmodels.runs.runs import Runs
from simmodels.statistics.estimate import Interval
from simmodels.studies.comparing.compare import compare
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.optimize import SearchResult, optimize
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.series import run_beside
from simmodels.studies.diagnosis.experiment import gain_metric
from simmodels.studies.effects import CANNOT_COPE, amount, certain
from simmodels.studies.results import Guess, RunResult
from simmodels.text.quantities import read_number
from simmodels.wording.figures import describe_design, fitting_unit
from simmodels.wording.glossary import in_a_sentence

Uncertain = Mapping[str, str | float]  # by path, how far the setting may be off

_BOTH_WAYS = re.compile(r"\s*(±|\+\s*/?\s*[-−–])?(.*)", re.DOTALL)
_MOST_GUESSES_TOLD = 3


class End(NamedTuple):
    """One end of an uncertain setting's range. `paths` are those that a wildcard stands for."""

    path: str
    paths: list[str]
    change: Fraction

    def applied_to(self, model: Model) -> Model:
        """The model with the setting moved to this end."""
        return scaled(model, self.paths, 1 + self.change)

    def guess(self, before: RunResult, after: RunResult, metric: str) -> Guess:
        """What it does to a design, from the results without it and with it."""
        difference = _difference(after, before, [metric])
        after = replace(after, difference=difference)
        return Guess(self.path, float(self.change), metric, before, after, after.metrics)


def read_ends(model: Model, uncertain: Uncertain | None) -> list[End]:
    """Both ends of each uncertain setting, or a ModelError with every mistake."""
    if not isinstance(uncertain, Mapping | None):
        raise ModelError('uncertain takes a dict, such as {"*.service": 0.15}')
    ends = []
    problems = []
    for path, given in (uncertain or {}).items():
        try:
            share = _read_share(str(given))
            is_wild = has_wildcard(model.document, path)
            paths = paths_of(model.document, path, model) if is_wild else [path]
            for end in (End(path, paths, -share), End(path, paths, share)):
                _check(end, model)
                ends.append(end)
        except ValueError as error:
            problems.append(Problem(str(error), setting=f"the uncertain {path}"))
    if problems:
        raise ModelError(*problems)
    return ends


def _read_share(text: str) -> Fraction:
    with suppress(ValueError):
        if 0 < (share := read_number(_BOTH_WAYS.sub(r"\2", text, count=1))) < 1:
            return share
    raise ValueError(f"{quote(text)} is not a share between 0 and 100%; write it as ±15% or +-15%")


def _check(end: End, model: Model) -> None:
    try:
        changed = end.applied_to(model)
    except ModelError as error:
        raise ValueError(f"cannot be moved by {float(end.change):+.0%}: {error}") from None
    if changed is model:
        raise ValueError(
            "is not a number or a time that the model gives. Try PHASE.service for the work, "
            "or demand for the arrivals"
        )


def of_a_run(result: RunResult, ends: Sequence[End], asked: MetricSet, runs: Runs) -> RunResult:
    """The result, with what each guess does to the line."""
    line = result.with_metrics()
    guesses = []
    for end in ends:
        after = run_beside(end.applied_to(line.model), line, runs, asked.widened(Breadth.USUAL))
        guesses.append(end.guess(line, after, _main_metric(line)))
    return replace(result, uncertain=guesses)


def of_a_search(
    result: SearchResult,
    question: Question,
    ends: Sequence[End],
    tolerance: str,
    max_jobs: int | None,
    runs: Runs,
) -> SearchResult:
    """The result, with whether its best design is still as good as any under each guess."""
    chosen = result.featured
    if not (chosen and chosen.tallies):
        return result
    metric = next(iter(question.watched), _main_metric(chosen))
    wanted = question.needed.widened(Breadth.USUAL)
    guesses = []
    for end in ends:
        runs.jobs = 0  # each search has its own limit
        found = optimize(question.with_change(end.applied_to), tolerance, max_jobs, runs)
        kept = run_beside(end.applied_to(chosen.model), chosen, runs, wanted, question.on_metrics)
        instead = ""
        if found.best != result.best:
            instead = _other_design(question, found, kept if result.winner else None)
        metrics = found.winner.metrics if found.winner else {}
        guess = end.guess(chosen, kept, metric)
        guesses.append(guess._replace(metrics=metrics, best=found.best, instead=instead))
    sentence = f"{result.sentence} {describe_standing(guesses)}"
    return replace(result, uncertain=guesses, sentence=sentence)


def _other_design(question: Question, found: SearchResult, kept: RunResult | None) -> str:
    """Names the design that is better than the one kept; nothing if it is not shown to be."""
    winner = found.winner
    objective = question.objective
    if not (winner and objective):
        return "no design will do"
    best = f"the best is {describe_design(winner.settings)}"
    if kept is None:
        return best
    if kept.is_ruled_out:
        fault = CANNOT_COPE.get(kept.status or "", "misses the requirements")
        return f"{best}, since the recommended line {fault}"
    if not objective.metric:
        is_better = objective.setting_in(winner.model) != objective.setting_in(kept.model)
        return best if is_better else ""
    gap = certain(kept, _difference(kept, winner, [objective.name]), objective.name)
    if clear_sign(gap) != question.direction:
        return ""
    size = amount(
        replace(kept, metrics={objective.name: gap.scaled(question.direction)}), objective.name
    )
    name = in_a_sentence(kept.model, objective.name)
    return f"{best}, whose {name} is then {size} {'lower' if question.direction > 0 else 'higher'}"


def of_a_comparison(
    result: CompareResult,
    ends: Sequence[End],
    asked: MetricSet,
    runs: Runs,
) -> CompareResult:
    """The result, with whether the same change is the one to make under each guess."""
    name = _choice(result)
    chosen = result[name]
    metric = main_cost(result.model) if result.model.costs else result.metric
    guesses = []
    for end in ends:
        found = compare(result.model, list(result.requirements), asked, runs, end.applied_to)
        instead = ""
        if _choice(found) != name:
            instead = "no change is shown to be worth making"
            if found.recommended:
                instead = f"{quote(found.recommended.name)} is the one to choose"
        # A single change may not be tried again, if nothing then waits for what it relieves.
        before, after = (
            (chosen, found[name]) if name in found.names else (result.designs[0], found.designs[0])
        )
        metrics = (found.winner or found[_choice(found)]).metrics
        guess = end.guess(before, after, metric)._replace(recommended=_choice(found))
        guesses.append(guess._replace(metrics=metrics, best=found.best, instead=instead))
    *points, bottom_line = result.sentence.splitlines()
    sentence = "\n".join([*points, describe_standing(guesses), bottom_line])
    return replace(result, uncertain=guesses, sentence=sentence)


def _choice(result: CompareResult) -> str:
    return (result.recommended or result.outcomes[0]).name


def _main_metric(line: RunResult) -> str:
    if line.model.costs:
        return main_cost(line.model)
    assert line.tallies
    return gain_metric(line.model, line.tallies, jobs_pile_up(line.warnings))


def _difference(one: RunResult, base: RunResult, names: list[str]) -> dict[str, Interval]:
    if not (one.tallies and base.tallies):
        return {}
    return dict(pair(one.estimates(), base.estimates(), names).difference())


def describe_standing(guesses: Sequence[Guess]) -> str:
    """Says that the recommendation stands, or with which guesses it does not."""
    upsets = [f"With {guess.words}, {guess.instead}." for guess in guesses if guess.instead]
    if not upsets:
        return f"The recommendation stands with {_ranges(guesses)}."
    if more := len(upsets[_MOST_GUESSES_TOLD:]):
        upsets[_MOST_GUESSES_TOLD:] = [f"The table has {more} more."]
    count = sum(not guess.instead for guess in guesses)
    opening = (
        f"The recommendation stands with only {count} of the {len(guesses)} wrong guesses tried."
    )
    return " ".join([opening, *upsets])


def _ranges(guesses: Sequence[Guess]) -> str:
    return ", or ".join(f"{guess.words} or lower" for guess in guesses[1::2])


def describe_spread(guesses: Sequence[Guess]) -> str:
    """Says how far the guess that matters the most moves a line's main figure."""
    failing = (guess for guess in guesses if guess.line.status in CANNOT_COPE)
    told = [f"With {g.words}, the line {CANNOT_COPE[g.line.status or '']}." for g in failing]
    return " ".join([*_widest_spread(guesses), *told[:_MOST_GUESSES_TOLD]])


def _widest_spread(guesses: Sequence[Guess]) -> Iterator[str]:
    # The waits and costs of a line that cannot cope depend on the length of the run.
    usable = [guess for guess in guesses if guess.line.status not in CANNOT_COPE]
    if not usable:
        return
    metric = usable[0].metric
    line = usable[0].before
    widest = max(usable, key=lambda guess: abs(guess.line.mean(metric) - line.mean(metric)))
    unit = fitting_unit(line.model, metric, [line.metrics[metric]])
    ends = (
        f"{amount(g.line, metric, unit)} with {g.words}" for g in usable if g.path == widest.path
    )
    words = in_a_sentence(line.model, metric)
    yield f"If the guesses are off, the {words} is {' and '.join(ends)}."
