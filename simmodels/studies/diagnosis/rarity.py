"""The warning that an answer rests on an event that was seen rarely or never."""

from collections.abc import Iterator, Sequence

from simmodels.cautions import Caution
from simmodels.estimates.summary import Summary
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.measure.metrics.catalog import COSTS, find_metric
from simmodels.wording.figures import plural

_NEGLIGIBLE = 0.01  # of a cost


def rare_warning(
    summary: Summary, objective: Term | None, requirements: Sequence[Requirement]
) -> Caution | None:
    """A warning about the first metric at stake whose event is rare, if there is one."""
    count = len(summary.tallies)
    name = next(filter(summary.is_rare, _at_stake(summary, objective, requirements)), None)
    if name is None or count < 2:
        return None
    seen = summary.rare_sightings(name)
    runs = plural(count, "replication")
    if seen:
        finding = f"only {seen} of {runs} saw, so its interval is wide"
    else:
        finding = f"none of {runs} saw, which does not prove that it cannot happen"
    message = f"{name} rests on an event that {finding}. If it matters, lengthen the run."
    return Caution("rare", message)


def _at_stake(
    summary: Summary, objective: Term | None, requirements: Sequence[Requirement]
) -> Iterator[str]:
    """The metrics whose rarity could change the answer. With no question, that is the losses."""
    model = summary.model
    if objective and objective.metric not in COSTS:
        if objective.metric:
            yield objective.name
    elif model.costs:
        negligible = _NEGLIGIBLE * abs(summary.estimate("cost").value)
        yield from (
            name for name, reach in summary.unseen_in_items.items() if max(reach) > negligible
        )
    for requirement in requirements:
        over, unseen = summary.excess(requirement)
        if abs(over.value) < unseen.toward_zero(over.value):
            yield from requirement.metrics
    yield from (find_metric(model, name).name for name in model.run.precision)
    if not (objective or requirements):
        yield from ("lost", "abandoned")
