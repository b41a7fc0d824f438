"""Variants of a model for the test of overload, above all the one whose arrivals never end."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from simmodels import limits
from simmodels.data.series import Series
from simmodels.errors import ModelError
from simmodels.loading.building import build_model
from simmodels.model.flow.pace import flows
from simmodels.model.flow.size import expected_size
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.model import Model
from simmodels.model.parameters import written_out
from simmodels.model.routing.network import network
from simmodels.model.typed_tree import entry, with_keywords

_NEARLY = 0.05  # of the run


def endless(model: Model) -> Model | None:
    """The model with its arrivals going on for ever; None if all stop before the run does.

    Arrivals that last the run lose their end. Any that stop earlier bring next to no jobs.
    """
    unending = _with_endless_arrivals(model)
    return unending and _with_lasting_stocks(unending, _stocks_that_last(model))


def _with_endless_arrivals(model: Model) -> Model | None:
    lasting = [_lasts_the_run(model, index) for index in range(len(model.streams))]
    if all(lasting) and all(source.is_endless for source in model.streams):
        return model
    # Uncounted jobs only serve the others, so it is no fault if they pile up once those have ended.
    awaited = network(model).awaited
    pairs = zip(lasting, flows(model), strict=True)
    if not any(lasts and awaited.intersection(flow.types) for lasts, flow in pairs):
        return None
    typed = entry(_typed(model), "arrivals")
    sections = typed if isinstance(typed, list) else [typed]
    sources = [
        (_without_end if lasts else _cut_short)(model, index, keys)
        for index, (keys, lasts) in enumerate(zip(sections, lasting, strict=True))
    ]
    return _with_sections(model, arrivals=sources)


def _cut_short(model: Model, index: int, typed: dict[str, Any]) -> dict[str, Any]:
    """The keys of arrivals that stop early, changed so that they bring as few jobs as will do."""
    source = model.streams[index]
    flow = flows(model)[index]
    if not source.is_endless and any(flow.amount("gives", name) for name in model.stocks):
        return typed  # what they bring may go round for ever
    # A model is refused if it has too few jobs for its batches.
    fewest = math.prod(phase.batch.fewest for phase in model.phases if phase.batch)
    return with_keywords(typed) | {"count": str(min(fewest, source.count or limits.BATCH))}


def _stocks_that_last(model: Model) -> set[str]:
    """The stocks that are expected to be neither empty nor full before the run ends."""
    pairs = list(zip(flows(model), expected_size(model).jobs_by_stream, strict=True))
    found = set()
    for name, stock in model.stocks.items():
        gain = sum(jobs * (f.amount("gives", name) - f.amount("takes", name)) for f, jobs in pairs)
        if 0 <= stock.start + gain <= stock.capacity:
            found.add(name)
    return found


def _with_lasting_stocks(model: Model, names: set[str]) -> Model:
    """The model in which these stocks hold up no job, if nothing keeps feeding or emptying them.

    Such a stock is meant for one run, so it is no fault that it would not last a longer one.
    """
    if model.processes or not names:
        return model
    net = network(model)
    running = [p for k, p in enumerate(model.phases) if any(s.is_endless for s in net.visitors(k))]
    given, taken = ({n for p in running for n in p.pools(verb)} for verb in ("gives", "takes"))
    changes = {}
    for name, stock in model.stocks.items():
        if name in names & (taken - given):
            changes[name] = {"start": str(limits.LEVEL)}
        elif name in names & (given - taken) and stock.capacity < math.inf:
            changes[name] = {"start": str(stock.start)}
    if not changes:
        return model
    typed = entry(_typed(model), "stocks").values()
    try:
        return _with_sections(model, stocks=dict(zip(model.stocks, typed, strict=True)) | changes)
    except ModelError:  # only the stock kept saturated arrivals from all coming at once
        return model


def without_breakdowns(model: Model, causes: Collection[Breakdowns]) -> Model:
    """The model without these causes of stops, which are its own objects."""
    unwanted = set(map(id, causes))

    def without(typed: Any, causes: tuple[Breakdowns, ...]) -> Any:
        if not causes:
            return typed
        keys = with_keywords(typed)
        listed = keys.pop("breakdowns")
        pairs = zip(causes, listed if isinstance(listed, list) else [listed], strict=True)
        kept = [each for cause, each in pairs if id(cause) not in unwanted]
        return keys | ({"breakdowns": kept} if kept else {})

    phases = []
    for phase, typed in zip(model.phases, entry(_typed(model), "phases"), strict=True):
        keys = with_keywords(without(typed, phase.breakdowns))
        if any(channel.breakdowns for channel in phase.by_channel):
            # Each channel lists its causes, or one left with none would take on the phase's.
            shared = {"breakdowns": keys.pop("breakdowns")} if "breakdowns" in keys else {}
            keys["by_channel"] = [
                without(each, channel.breakdowns) if channel.breakdowns else (each or {}) | shared
                for channel, each in zip(phase.by_channel, keys["by_channel"], strict=True)
            ]
        phases.append(keys)
    if not model.resources:
        return _with_sections(model, phases=phases)
    pools = zip(model.resources.items(), entry(_typed(model), "resources").values(), strict=True)
    resources = {name: without(typed, pool.breakdowns) for (name, pool), typed in pools}
    return _with_sections(model, phases=phases, resources=resources)


def without_measures(model: Model) -> Model:
    """The model without the user's measures, which take time to read and only watch the line."""
    return _with_sections(model, measures={}) if model.measures and not model.processes else model


def _typed(model: Model) -> Any:
    return written_out(model.document)[0].tree


def _with_sections(model: Model, **sections: Any) -> Model:
    tree = with_keywords(_typed(model)) | sections
    # Prices and precisions may name metrics that the variant lacks, and it has no use for them.
    tree.pop("costs", None)
    if model.run.precision:
        tree["run"] = {k: v for k, v in with_keywords(tree["run"]).items() if k != "precision"}
    return build_model(replace(model.document, tree=tree))


def _horizon(model: Model) -> float:
    """When the run would end if the line kept up, which is the same for every design."""
    run = model.run
    rate = sum(
        model.arrivals[index].mean_rate * flow.served
        for flow in flows(model)
        for index in network(model).awaited.intersection(flow.types)
    )
    if run.jobs and 0 < rate < math.inf:
        return float(run.warmup_time) + (1 + _NEARLY) * run.jobs / rate
    return expected_size(model).length


def _lasts_the_run(model: Model, index: int) -> bool:
    source = flows(model)[index].source
    if _uses_up_its_stock(model, index) or not source.most_jobs or source.orders:
        return False
    if source.is_endless:
        return True
    if not (model.run.duration or model.run.jobs):
        return False
    horizon = _horizon(model)
    if source.until is not None and source.until < horizon:
        return False
    if source.times is not None:
        # A day's log that is run for that day ends a gap or so before the run does.
        times = source.times.floats()[
            : source.count and math.ceil(source.count / source.list_demand.factor)
        ]
        slack = min(_NEARLY * horizon, 2 * np.diff(times).max(initial=0))
        return bool(times[0] < horizon <= times[-1] + slack)
    if source.is_open:
        rate = flows(model)[index].inflow
        return rate * (horizon - float(source.first or 0)) <= source.most_jobs
    return expected_size(model).jobs_by_stream[index] < source.most_jobs


def _uses_up_its_stock(model: Model, index: int) -> bool:
    """Whether saturated arrivals end within the run, at a stock that nothing feeds or empties."""
    flow = flows(model)[index]
    bounds = (flow.by_stock.get(gate, (0, math.inf)) for gate in flow.gates)
    ends = [at_once for at_once, rate in bounds if not rate and not model.processes]
    return bool(ends) and expected_size(model).jobs_by_stream[index] >= min(ends)


def _without_end(model: Model, index: int, typed: dict[str, Any]) -> dict[str, Any]:
    """The keys of these arrivals as typed, changed so that jobs never stop coming."""
    source = flows(model)[index].source
    keys = with_keywords(typed)
    for key in ("count", "until", "times"):
        keys.pop(key, None)
    if source.times is not None:  # the stretch of the log that the run meets, over and over
        length = _horizon(model)
        if model.period:
            length = float(np.ceil(length / model.period) * model.period)
        times = source.times.floats()
        times = times[times < length]
        demand = source.list_demand
        each = list(islice(demand.times_each_comes(), len(times)))
        times = times.repeat(each) if any(each) else times
        # They are stretched, since the demand will compress an interval.
        gaps = Series.rounded(np.diff(times, append=times[0] + length) * float(demand.factor))
        keys |= {"first": str(times[0]), "interval": {"dist": "sequence", "values": gaps}}
    return keys
