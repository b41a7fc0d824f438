"""Keys of one phase that have no meaning together."""

from typing import Any

from simmodels import limits
from simmodels.model.fields import name_key
from simmodels.model.line.disciplines import DISCIPLINES
from simmodels.model.line.steps import VERBS
from simmodels.model.sections import Mistake


def refuse_clashes(phase: Any) -> None:
    """Raises a Mistake at the first key of a `Phase` that does not go with the rest."""
    _check_unlimited(phase)
    _check_overrides(phase)
    if "steps" in phase.model_fields_set:
        _check_steps(phase)
    if phase.batch:
        _check_batch(phase)
    if phase.preempt and phase.discipline == "same_type":
        raise Mistake("would undo what 'discipline: same_type' is for; keep one of them", "preempt")
    if phase.split and phase.split.separate and any(route.to_all for route in phase.routes()):
        raise Mistake("makes copies, but 'separate' makes jobs; do one at each phase", "next")


def _check_unlimited(phase: Any) -> None:
    if not phase.is_delay:
        return
    for key in ("by_channel", "breakdowns", "shifts", "preempt", "setup", "cleanup"):
        if getattr(phase, key):
            raise Mistake("has no meaning with unlimited channels; give a number", key)
    if phase.batch and phase.asks_for_units:
        raise Mistake("must be a number where a batch waits for units on a channel", "channels")
    if phase.discipline == "same_type":
        raise Mistake("same_type has no meaning with unlimited channels", "discipline")


def _check_overrides(phase: Any) -> None:
    for key in ("service", "next"):
        by_type = any(getattr(own, key) for own in phase.by_type.values())
        if by_type and any(getattr(own, key) for own in phase.by_channel):
            raise Mistake(f"{key} is given both by type and by channel; keep one", "by_channel")
    if not phase.has_unequal_channels:
        return
    sorts_by_service = DISCIPLINES[phase.discipline].uses_service
    if phase.preempt == "resume" or sorts_by_service:
        key = "discipline" if sorts_by_service else "preempt"
        raise Mistake("needs a job's service time, which unequal channels leave open", key)
    if phase.requeues:
        message = (
            "a requeued job cannot resume on a channel with other times; use resume or restart"
        )
        raise Mistake(message, "by_channel")


def _check_steps(phase: Any) -> None:
    if not 1 <= len(phase.steps) <= limits.STEPS_IN_PHASE:
        raise Mistake(f"list from 1 to the limit of {limits.STEPS_IN_PHASE} steps", "steps")
    for key in ("service", *VERBS):
        if getattr(phase, key):
            raise Mistake("has no meaning beside steps; move it into one of them", key)
    if phase.has_unequal_channels or any(own.service for own in phase.by_type.values()):
        key = "by_channel" if phase.has_unequal_channels else "by_type"
        raise Mistake("gives a service, but does not say of which step; remove it", key)
    seen = set()
    for index, step in enumerate(phase.steps):
        if not (step.service or any(step.amounts())):
            raise Mistake("is missing; add 'service:' (the step's time)", "steps", index, "service")
        if step.name and name_key(step.name) in seen:
            raise Mistake("is used twice in this phase; choose another", "steps", index, "name")
        seen.add(name_key(step.name or ""))


def _check_batch(phase: Any) -> None:
    if phase.preempt:
        raise Mistake("one job cannot take a channel from a batch; remove it", "preempt")
    if phase.discipline == "same_type":
        raise Mistake("for batches of one type, write 'same_type: true' in batch", "discipline")
    if phase.requeues:
        raise Mistake("a batch that has begun cannot be requeued; use resume or pause", "batch")
