"""Puts the answer to a comparison of designs into words."""

from collections.abc import Iterable

from simmodels.errors import listing
from simmodels.goals.costs import cost_items
from simmodels.goals.requirements import Requirement
from simmodels.loading.designs import Settings
from simmodels.measure.metrics.catalog import COSTS
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions.question import Question
from simmodels.studies.decisions.today import changes_from, describe_move
from simmodels.studies.effects import CANNOT_COPE, amount, describe_change
from simmodels.studies.results import RunResult
from simmodels.text.quantities import last_unit
from simmodels.wording.figures import (
    describe_design,
    figure,
    fitting_unit,
    number,
    shown_unit,
)
from simmodels.wording.glossary import in_a_sentence

NOT_SHOWN = "It seems to meet the requirements, but that is not shown."
LOCAL = "There were too many designs to try them all, so a quite different one could be better."
LOCAL_MISS = "There were too many designs to try them all, so one that was not tried may do."
_FAULTS = CANNOT_COPE | {"misses": "misses the requirements"}
_FATES = ("served", "throughput", "lost", "loss_share", "abandoned", "abandon_share")
_WAITS = ("wait_", "no_wait", "on_time_share", "queue_", "time_in_system_")


def recommend(
    question: Question,
    winner: RunResult,
    today: RunResult | None,
    rival: RunResult | None,
    lead: Interval | None,
) -> str:
    """The answer in words: what to change, what that does, and how it stands to the next best.

    `lead` is the rival's objective less the winner's, on the same jobs.
    """
    sentences = [_against_today(question, winner, today), _verdict(question, winner, rival, lead)]
    sentences += _dropped_jobs(question, winner)
    if today and (fault := _FAULTS.get(today.status or "")):
        sentences.append(f"As it is, the line {fault}.")
    return " ".join(sentences)


def _against_today(question: Question, winner: RunResult, today: RunResult | None) -> str:
    move = describe_move(question.model, winner)
    if today and today.difference and changes_from(question.model, winner):
        return f"{move}: {describe_change(winner, today, today.difference)}"
    return f"{move}."


def best_so_far(settings: Settings) -> str:
    """What a search that was interrupted has found."""
    return f"The best design so far, with no promise: {describe_design(settings)}."


def _dropped_jobs(question: Question, winner: RunResult) -> list[str]:
    """Sentences on the jobs that the winner drops, where the question overlooks them.

    Waits are those of the jobs that start, and a design may look cheap by dropping jobs.
    """
    tallies = winner.tallies
    names = list(question.watched)
    if question.objective and question.objective.metric in COSTS:
        names += (item.term.name for item in cost_items(winner.model))
    waits = [name for name in names if name.rpartition(".")[2].startswith(_WAITS)]
    owners = [name.rpartition(".")[0] for name in waits]
    if not owners and not any(name.rpartition(".")[2] in _FATES for name in names):
        owners = [""]
    sentences = []
    for owner in dict.fromkeys(owners):
        assert tallies
        prefix = f"{owner}." if owner else ""
        fates = {prefix + "lost", prefix + "abandoned"} & tallies.names.keys()
        dropped = sum(tallies[name].sum() for name in fates)
        if prefix + "started" in tallies.names:
            wanted = dropped + tallies[prefix + "started"].sum()
            # Jobs that still wait at the end never started either. After a warm-up they are left
            # out, since about as many from before the window did start in it.
            if not winner.model.run.warmup_time:
                dropped += tallies[prefix + "offered"].sum() - wanted
                wanted = tallies[prefix + "offered"].sum()
            fate = f"of the jobs that came to {owner} never started there"
        else:
            wanted = dropped + tallies[prefix + "served"].sum()
            fate = f"of {owner or 'all'} jobs were lost or gave up"
        if dropped:
            sentences.append(f"{number(100 * dropped / wanted, 3)}% {fate}.")
    return sentences


def _verdict(
    question: Question, winner: RunResult, rival: RunResult | None, lead: Interval | None
) -> str:
    objective = question.objective
    assert objective
    if not objective.metric:
        most = "lowest" if question.direction > 0 else "highest"
        total = f", {number(objective.setting_in(winner.model))}," if objective.parts else ""
        found = " found" if question.space else ""
        answer = f"That is the {most} {objective.name}{found}{total} that meets the requirements"
        met = _amounts(winner, question.watched)
        return f"{answer}; {met}." if met else f"{answer}."
    subject = f"Its {in_a_sentence(winner.model, objective.name)}"
    unit = fitting_unit(winner.model, objective.name, [winner.metrics[objective.name]])
    answer = f"{subject} is {amount(winner, objective.name, unit)}"
    if rival is None or lead is None or lead.mean is None:
        return f"{answer}."
    changed = {p: v for p, v in rival.settings.items() if v != winner.settings[p]}
    other = f"the next best, {describe_design(changed)}"
    lead = lead.scaled(unit.factor)
    mean, low, high = lead
    has_error = winner.model.is_random and winner.replication_count > 1
    if not mean or (has_error and (low is None or low <= 0) and (high is None or high >= 0)):
        return f"{answer}, with no clear difference from {other}."
    if mean > 0:
        return f"{answer}, {figure(lead)} less than with {other}."
    return f"{answer}, {figure(lead.scaled(-1))} more than with {other}."


def _amounts(result: RunResult, metrics: Iterable[str]) -> str:
    names = {name: in_a_sentence(result.model, name) for name in metrics}
    return listing([f"its {words} is {amount(result, name)}" for name, words in names.items()])


def _against(result: RunResult, requirement: Requirement) -> str:
    """The figures beside a requirement. A bare bound is in the model's unit, so they are too."""
    facts = []
    for name in dict.fromkeys(requirement.metrics):
        unit = None if last_unit(requirement.text) else shown_unit(result.model, name)
        facts.append(f"{name} is {amount(result, name, unit)}")
    return f"{listing(facts)} against {requirement.text}"


def explain_miss(question: Question, nearest: RunResult | None) -> str:
    """Says why no design will do, and how near the nearest one comes."""
    if not question.designs:
        buildable = " that can be built" if question.unbuilt else ""
        return f"No design{buildable} meets the requirements on settings."
    tried = " that was tried" if question.space else ""
    if nearest is None:
        reasons = "is overloaded or deadlocks, or has no value for what was asked"
        if any(m.stocks or any(phase.batch for phase in m.phases) for m in question.models):
            reasons = f"strands jobs, {reasons}"
        return f"No design{tried} will do: each {reasons}."
    facts = [_against(nearest, requirement) for requirement in question.on_metrics]
    return (
        f"No design{tried} {'meets' if nearest.status == 'misses' else 'is shown to meet'} the "
        f"requirements. The nearest is {describe_design(nearest.settings)}: {'; '.join(facts)}."
    )
