"""Which metrics a study counts the first time.

Counting can take longer than simulating, so a large study counts only what it will show. A result
that is asked for more has `Runs.recount` simulate the same replications again. The figures are the
same either way, so these rules bear only on speed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from simmodels.measure.metrics.choosing import Breadth, MetricSet
from simmodels.model.model import Model
from simmodels.runs import effort
from simmodels.runs.replicate import Recording

MOST_DESIGNS_IN_DETAIL = 50  # with more, the distributions behind the charts are not kept

_VISITS_THAT_MAKE_DETAILS_DEAR = 500_000  # in the compiled engine; beside SimPy they never are
_VISITS_OF_A_SHORT_DESIGN = 200_000  # with more, a second run costs more than its intervals


def can_repeat(model: Model) -> bool:
    """Whether a second run would go as the first did. A user's own code may remember the first."""
    return not model.has_users_code


def for_a_run(model: Model, engine: str, asked: Recording) -> Recording:
    """What to record of one design, given the least that is needed."""
    breadth = Breadth.USUAL
    if engine == "simpy" or effort.visits_of_a_run(model) < _VISITS_THAT_MAKE_DETAILS_DEAR:
        breadth = Breadth.ALL
    elif _names_usual_ones(model, asked.metrics) and not (asked.every or asked.histograms):
        breadth = Breadth.NAMED
    return replace(asked, metrics=asked.metrics.widened(breadth), trace="queues", fates=True)


def in_full(model: Model, asked: MetricSet) -> Recording:
    """What to record of a design that a report may show, with its charts."""
    breadth = Breadth.USUAL if can_repeat(model) else Breadth.ALL
    return Recording(asked.widened(breadth), trace="queues", fates=True)


def for_a_sweep(models: Sequence[Model], asked: MetricSet, shown: Iterable[str]) -> Recording:
    """What to record of each design, given the metrics that the sweep's own table shows."""
    if len(models) <= MOST_DESIGNS_IN_DETAIL:
        return in_full(models[0], asked)
    is_short = max(map(effort.visits_of_a_run, models)) < _VISITS_OF_A_SHORT_DESIGN
    needs_few = asked.breadth == Breadth.NAMED and (is_short or _names_usual_ones(models[0], asked))
    are_plain = not any(model.run.precision or model.simpy_features for model in models)
    # Otherwise their differences are worked out from their tallies, which would not be kept.
    are_as_many = len({model.run.replications for model in models}) == 1
    if needs_few and are_plain and are_as_many:
        return Recording(MetricSet().plus(shown).plus(asked.named))
    return replace(in_full(models[0], asked), trace=None, fates=not can_repeat(models[0]))


def _names_usual_ones(model: Model, asked: MetricSet) -> bool:
    """A user who names only details is taken to want them beside the usual metrics."""
    return len(asked.named_details(model)) < len(asked.named)
