"""The answer to a comparison of designs, in words, and what could overturn it."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from simmodels.errors import ModelError
from simmodels.goals.costs import cost_items
from simmodels.loading.designs import Settings, write_value
from simmodels.loading.settings import load
from simmodels.measure.metrics.catalog import COSTS
from simmodels.statistics.estimate import Interval
from simmodels.studies.decisions.question import Question
from simmodels.studies.diagnosis.bottleneck import FASTER
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.estimates.wording import (
    describe_design,
    figure,
    listing,
    number,
    shown,
    shown_unit,
)
from simmodels.studies.results import RunResult, mean_of
from simmodels.text.documents import keyword
from simmodels.text.quantities import SECONDS

NOT_SHOWN = "It seems to meet the requirements, but that is not shown."
_UNIT_WORDS = dict(
    zip(SECONDS, ("millisecond", "second", "minute", "hour", "day", "year"), strict=True)
)
_MOST_BOTTLENECKS_NAMED = 4
_FATES = ("served", "throughput", "lost", "loss_share", "abandoned", "abandon_share")
_WAITS = ("wait_", "no_wait", "on_time_share", "queue_", "time_in_system_")
_MOST_DESIGNS_NAMED = 3


def amount(result: RunResult, metric: str) -> str:
    unit = shown_unit(result.model, metric)[0]
    words = f" per {_UNIT_WORDS[unit[1:]]}" if unit.startswith("/") else f" {unit}".rstrip()
    return shown(result.model, metric, result.metrics[metric]) + words.replace(" %", "%")


def recommend(
    question: Question, winner: RunResult, rival: RunResult | None, lead: Interval | None
) -> str:
    """The answer in words. `lead` is the rival's objective less the winner's, paired."""
    return " ".join([_verdict(question, winner, rival, lead), *_never_started(question, winner)])


def _never_started(question: Question, winner: RunResult) -> list[str]:
    """Waits are those of the jobs that start, and a design may look cheap by dropping jobs."""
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
        own = f"{owner}." if owner else ""
        dropped = (tallies[own + "lost"] + tallies[own + "abandoned"]).sum()
        if own + "started" in tallies.names:
            wanted = dropped + tallies[own + "started"].sum()
            if not winner.model.run.warmup_time:  # those left waiting have no like at the start
                dropped += tallies[own + "offered"].sum() - wanted
                wanted = tallies[own + "offered"].sum()
            fate = f"of the jobs that came to {owner} never started there"
        else:
            wanted = dropped + tallies[own + "served"].sum()
            fate = f"of {owner or 'all'} jobs were lost or gave up"
        if dropped:
            sentences.append(f"{number(100 * dropped / wanted, 3)}% {fate}.")
    return sentences


def _verdict(
    question: Question, winner: RunResult, rival: RunResult | None, lead: Interval | None
) -> str:
    objective, design = question.objective, describe_design(winner.settings)
    design = (
        design.replace("a population", "A population", 1)
        if design.startswith("a population")
        else design
    )
    assert objective
    if not objective.metric:
        most = "lowest" if question.direction > 0 else "highest"
        met = listing([f"{name} is {amount(winner, name)}" for name in question.watched])
        return f"{design}: the {most} {objective.name} that meets the requirements" + (
            f"; {met}." if met else "."
        )
    named = "" if objective.name == "cost_rate" and winner.model.time_unit else f"{objective.name} "
    answer = f"{design}: {named}{amount(winner, objective.name)}"
    if rival is None or lead is None or lead.mean is None:
        return f"{answer}."
    changed = {p: v for p, v in rival.settings.items() if v != winner.settings[p]}
    other = write_value(*changed.values()) if len(rival.settings) == 1 else describe_design(changed)
    lead = lead.scaled(shown_unit(winner.model, objective.name)[1])
    mean, low, high = lead.mean or 0, lead.low, lead.high
    has_error = winner.model.is_random and winner.replication_count > 1
    if not mean or (has_error and (low is None or low <= 0) and (high is None or high >= 0)):
        return f"{answer}, with no clear difference from {other}."
    size = lead if mean > 0 else Interval(-mean, high and -high, low and -low)
    return f"{answer}, {figure(size)} {'less' if mean > 0 else 'more'} than with {other}."


def describe_outcome(result: RunResult) -> str:
    """One design's result in a sentence or two."""
    served, lost = mean_of(result, "served"), mean_of(result, "loss_share")
    text = f"The line serves {number(served, 3)} jobs in a run"
    gave_up = mean_of(result, "abandon_share")
    fates = [f"{lost:.1%} of arrivals are lost"] * bool(lost) + [
        f"{gave_up:.1%} give up waiting"
    ] * bool(gave_up)
    text += f"; {listing(fates)}." if fates else ", and loses none."
    first, *others = result.model.phases
    if others or first.needs:
        return f"{text} {describe_bottleneck(result)}"
    if first.is_delay:
        return text
    return f"{text} It works {mean_of(result, f'{first.name}.busy_share'):.0%} of the time."


def describe_bottleneck(result: RunResult) -> str:
    """What the experiment found, and what relieving the bottleneck buys."""
    found = result.bottleneck
    faster = f"{float(FASTER):.0%} faster"
    if found is None:
        return f"No one phase was shown to gain anything when made {faster}."
    if not found.names:
        return "The run is too long to repeat for each phase, so the bottleneck was not sought."
    first, *others = found.names
    size = figure(found.gain.scaled(100))
    effect = "raises throughput" if found.metric == "throughput" else "cuts the time in the line"
    text = f"The bottleneck is {first}: making its work {faster} {effect} by {size}%."
    if len(others) >= _MOST_BOTTLENECKS_NAMED:
        kept = _MOST_BOTTLENECKS_NAMED - 2
        others = [*others[:kept], f"{len(others) - kept} others"]
    if others:
        text += f" It cannot be told apart from {listing(others)}."
    if found.untried:
        text += f" The {found.untried:,} least busy phases were not tried."
    return text


def explain_miss(question: Question, nearest: RunResult | None) -> str:
    if not question.designs:
        return "No design meets the requirements on settings."
    if nearest is None:
        reasons = "is overloaded or deadlocks, or has no value for what was asked"
        return f"No design will do: each {reasons}."
    facts = [
        f"{listing([f'{name} is {amount(nearest, name)}' for name in r.metrics])} against {r.text}"
        for r in question.on_metrics
    ]
    return (
        f"No design {'meets' if nearest.status == 'misses' else 'is shown to meet'} the "
        f"requirements. The nearest is {describe_design(nearest.settings)}: {'; '.join(facts)}."
    )


def gather_warnings(designs: Sequence[RunResult]) -> list[Caution]:
    """One warning of each kind, naming the designs that it is about."""
    by_kind: dict[str, list[tuple[RunResult, Caution]]] = {}
    for design in designs:
        for caution in design.warnings:
            by_kind.setdefault(caution.kind, []).append((design, caution))
    gathered = []
    for kind, ((design, caution), *others) in by_kind.items():
        message = f"With {describe_design(design.settings)}: {caution.message}"
        if 0 < len(others) < _MOST_DESIGNS_NAMED:
            message += (
                f" Likewise with {'; '.join(describe_design(d.settings) for d, _ in others)}."
            )
        elif others:
            message += f" Likewise with {len(others):,} other designs."
        gathered.append(Caution(kind, message))
    return gathered


def edge_warning(question: Question, winner: RunResult) -> list[Caution]:
    edges = []
    for path, beyond in _steps_past_the_range(question, dict(winner.settings)):
        # A requirement such as a.queue + b.queue = 6 needs another setting to give way.
        others = ({p: v} for p, values in question.grid.items() if p != path for v in values[:50])
        moves = chain([{}], others if len(question.on_metrics) < len(question.requirements) else ())
        if any(_is_promising(question, winner, {path: beyond, **move}) for move in moves):
            edges.append(path)
    if not edges:
        return []
    message = (
        f"The best design is at the end of the range of {listing(edges)}; "
        "a wider range could hold a better one."
    )
    return [Caution("edge", message)]


def _steps_past_the_range(question: Question, best: Settings) -> Iterator[tuple[str, Any]]:
    for path, values in question.grid.items():
        by_size = sorted((size, i) for i, v in enumerate(values) if (size := _size(v)) is not None)
        is_design = not keyword(path).startswith(("run.", "costs."))
        if not is_design or len(by_size) < max(len(values), 2):
            continue
        for outward in (-1, 1):
            (end, index), (inner, _) = by_size[::-outward][:2]
            if values[index] == best[path] and math.isfinite(end):
                counted = isinstance(values[index], int) and not path.endswith(("mean", "rate"))
                step = 1 if counted else min(abs(end - inner), end / 2 or math.inf)
                unit = str(values[index]).lstrip("0123456789.")
                yield path, f"{end + outward * step:g}{unit}"


def _size(value: Any) -> float | None:
    text = str(value).replace("unlimited", "inf")
    try:
        return float(text.replace("%", " ").replace("/", " ").split()[0])
    except (ValueError, IndexError):
        return None


def _is_promising(question: Question, winner: RunResult, changes: Settings) -> bool:
    try:
        model = load(winner.model, changes)
    except ModelError:
        return False
    objective = question.objective
    if objective and not objective.metric:
        gain = objective.setting_in(winner.model) - objective.setting_in(model)
        if gain * question.direction <= 0:
            return False
    return all(r.metrics or r.holds_for_settings(model) for r in question.requirements)
