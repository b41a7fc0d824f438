"""Names what a phase has beyond the plain line, so that a method can tell if it understands it."""

from collections.abc import Iterator
from typing import Any

from simmodels.model.line.references import LOST, SCRAP

_KEYS_OF_THE_PLAIN_LINE = {"name", "channels", "queue", "service", "speed", "wait_target"}


def features_of(phase: Any) -> list[str]:
    """The keys in use that the plain line does not have, and uses that go further than a key."""
    given = phase.model_fields_set - _KEYS_OF_THE_PLAIN_LINE
    defaults = type(phase).model_fields
    keys = sorted(key for key in given if getattr(phase, key) != defaults[key].default)
    return keys + list(_further_uses(phase))


def _further_uses(phase: Any) -> Iterator[str]:
    if not phase.most_on_shift:
        yield "channels"
    if any(not isinstance(amount, int) for amount in phase.needs.values()):
        yield "needs.table"
    if phase.causes and not (phase.causes == phase.breakdowns[:1] and phase.causes[0].is_simple):
        yield "breakdowns.causes"
    if phase.shifts and phase.shifts.at_end == "requeue":
        yield "shifts.requeue"
    routes = phase.routes()
    if any(route.to_all for route in routes):
        yield "next.all"
    if any({LOST, SCRAP} & route.named for route in routes if not route.function):
        yield "next.ends"
    if phase.formulas:
        yield "formulas"
    if phase.has_skills:
        yield "by_channel.types"
    if any(
        own.model_fields_set - {"service", "next", "patience"} for own in phase.by_type.values()
    ):
        yield "by_type.work"
