"""The resource that jobs take and keep, and of which one more unit gains the most.

The work that such a resource waits through is that of the phases, so the bottleneck experiment
names those. Yet another berth or pallet is often the easier cure.
"""

from contextlib import suppress
from dataclasses import dataclass

from simmodels.errors import ModelError
from simmodels.loading.settings import load
from simmodels.measure.tallies import Tallies
from simmodels.model.line.amounts import usual_most
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.studies.diagnosis import trials
from simmodels.studies.running import effort

_EFFORT = 0.5  # times that of a side experiment
_MOST_TRIED = 3
_MOST_REPLICATIONS = 20
_NOTABLE_GAIN = 0.01


@dataclass(frozen=True)
class Shortage:
    """What more units of a resource gain."""

    name: str
    added: int  # as many as a job takes at once
    metric: str  # throughput, or time_in_system_mean
    gain: Interval  # as a share of the metric


def find_shortage(model: Model, tallies: Tallies, is_overloaded: bool) -> Shortage | None:
    """Finds the shortage by experiment; None if no gain shows, or the run is too long to repeat."""
    lots = _awaited_lots(model, tallies)
    if not lots:
        return None
    underestimated = effort.underestimate(model, tallies)
    budget = _EFFORT * effort.side_work(model, underestimated) / (len(lots) + 1)
    limit = effort.most_side_work(model, underestimated) / (len(lots) + 1)
    fewest = trials.fewest_replications(model)
    run_model = model
    model, metric = trials.prepare(model, tallies, is_overloaded, budget / fewest)
    each = effort.work_of_a_trial(model)
    if fewest * each > limit:
        return None
    count = max(fewest, min(int(budget / each), _MOST_REPLICATIONS)) if model.is_random else 1
    base = trials.base_trial(model, "simpy", run_model, tallies)
    larger = {}
    for name, lot in lots.items():
        with suppress(ModelError):  # it has the most units that a model may have
            more = load(model, {f"resources.{name}.units": model.resources[name].units + lot})
            larger[name] = trials.Trial(more, "simpy")
    for name, gain in trials.find_gains(base, larger, metric, count).items():
        if gain.value > max(trials.margin(model, gain), _NOTABLE_GAIN):
            return Shortage(name, lots[name], metric, trials.interval(model, gain))
    return None


def _awaited_lots(model: Model, tallies: Tallies) -> dict[str, int]:
    """The taken resources that were waited for the longest, with the most that a step takes."""
    steps = [step for phase in model.phases for step in phase.all_steps.values()]
    lots = {
        name: max((usual_most(step.takes.get(name, 0)) for step in steps), default=0)
        for name in model.resources
    }
    waits = {name: tallies[f"{name}.queue_time"].sum() for name, lot in lots.items() if lot}
    longest = sorted(waits, key=waits.__getitem__, reverse=True)[:_MOST_TRIED]
    return {name: lots[name] for name in longest if waits[name]}
