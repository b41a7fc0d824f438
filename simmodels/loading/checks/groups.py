"""Finds mistakes in batches, splits and joins."""

from simmodels.loading.checks.routes import Mistakes
from simmodels.model.flow.stability import routes_by_state
from simmodels.model.flow.thresholds import steering
from simmodels.model.line.treatments import in_model
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.model.routing.stages import OUTSIDE
from simmodels.model.routing.visits import copies, has_too_many_pieces
from simmodels.text.documents import Location


def check_groups(model: Model) -> Mistakes:
    """Yields the location and the message of each mistake."""
    for k, phase in enumerate(model.phases):
        if phase.batch:
            yield from _check_batch(model, k)
    if model.makes_copies or any(phase.join for phase in model.phases):
        yield from _check_copies(model)


def _check_batch(model: Model, k: int) -> Mistakes:
    phase = model.phases[k]
    assert phase.batch
    fewest = phase.batch.fewest
    if phase.queue < fewest and not model.is_saturated(k):
        message = f"has no room for a batch of {fewest} to form; make it at least {fewest}"
        yield ("phases", k, "queue"), message
    if phase.has_skills and model.is_saturated(k):
        message = "would gather jobs without end for a busy channel; give the arrivals a rate"
        yield ("phases", k, "batch"), message
    if model.makes_copies:
        return
    types = {source.type for source in network(model).visitors(k)}
    streams = [s for s in model.streams if not s.mix or types.intersection(s.mix.names)]
    counts = [stream.population or stream.most_jobs for stream in streams]
    jobs = max(counts, default=0) if phase.batch.same_type and not model.has_stages else sum(counts)
    if 0 < jobs < fewest and not model.processes:
        message = f"a batch of {fewest} can never form, since no more than {jobs} can be here"
        yield ("phases", k, "batch"), f"{message}; make it smaller, or add 'min:' or 'wait:'"


def _where_it_splits(model: Model, k: int) -> Location:
    if k == OUTSIDE:
        copying = (i for i, stream in enumerate(model.streams) if stream.at and stream.at.to_all)
        return next((("arrivals", index, "at") for index in copying), ("arrivals",))
    phase = model.phases[k]
    for treatment in phase.treatments.values():
        if treatment.visit.split or (treatment.next and treatment.next.to_all):
            return in_model(k, (*treatment.where, "split" if treatment.visit.split else "next"))
    return ("phases", k, "next")


def _check_copies(model: Model) -> Mistakes:
    net = network(model)
    found = copies(model)
    for k in sorted(found.endless):
        message = "its pieces can come back and be split again; join them before they return"
        yield _where_it_splits(model, k), message
    if found.endless:
        return
    yield from _check_number_of_pieces(model)
    has_function = any(route.function for phase in model.phases for route in phase.routes())
    for k, ends in found.ends.items():
        if len(ends) > 1 and not has_function:
            places = " and ".join(net.names[end] for end in sorted(ends))
            message = f"its copies end apart, at {places}; route all of them to one join"
            yield _where_it_splits(model, k), message
    for k in sorted(found.combined):
        message = "would swallow copies that a join waits for; join them first"
        yield ("phases", k, "batch", "combine"), message
    for k in sorted(found.retyped):
        message = "would leave the joined job's type to whichever copy comes last; join them first"
        yield ("phases", k, "becomes"), message
    joined = set().union(*found.ends.values())
    for k, phase in enumerate(model.phases):
        if phase.join and k not in joined and all(net.stages):  # its split may be bypassed
            message = "no copies come here; add 'split:' or 'next: {all: [a, b]}' before it"
            yield ("phases", k, "join"), message


def _check_number_of_pieces(model: Model) -> Mistakes:
    splitting = [
        k
        for k, phase in enumerate(model.phases)
        if any(treatment.visit.split for treatment in phase.treatments.values())
    ]
    if not splitting or not has_too_many_pieces(model):
        return
    if in_loops := [k for k in splitting if k in network(model).revisited]:
        if steering(model) and routes_by_state(model):
            return  # a rule may well end the loop
        message = "its pieces come back and multiply without end; send fewer back, or make fewer"
        yield _where_it_splits(model, in_loops[0]), message
    else:
        message = "makes one job into more pieces than the limit of ten million"
        yield _where_it_splits(model, splitting[-1]), message
