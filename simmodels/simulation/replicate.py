"""Runs replications of a model through an engine and the meter."""

from collections.abc import Callable, Sequence

from simmodels.model.model import Model
from simmodels.simulation.meter import Meter
from simmodels.simulation.plan import Plan
from simmodels.simulation.processes import engine
from simmodels.simulation.records import Block
from simmodels.simulation.tallies import Tallies

Observer = Callable[[Plan, Block], None]


def replicate(model: Model, replications: range, observers: Sequence[Observer] = ()) -> Tallies:
    plan = Plan(model)
    meter = Meter(plan, replications)
    for block in engine.run(plan, replications):
        meter.fold(block)
        for observe in observers:
            observe(plan, block)
    return meter.tallies()
