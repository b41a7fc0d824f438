"""Estimates of how fast the jobs of each stream can come and go."""

import math

from simmodels.model.flow import means
from simmodels.model.flow.thresholds import clock_changes, largest_count
from simmodels.model.line.amounts import mean_amount
from simmodels.model.model import Model, once_per_model
from simmodels.model.routing.network import network, reach
from simmodels.model.routing.visits import passages


class Flow:
    """The jobs of one stream, as if they had the channels and resources to themselves."""

    def __init__(self, model: Model, first_type: int) -> None:
        self.model = model
        self.source = source = model.arrivals[first_type]
        self.entry = network(model).entries[first_type]
        shares = enumerate(source.mix.shares if source.mix else (1.0,), first_type)
        self.types = {index: share for index, share in shares if share}
        each = [(passages(model)[index], share) for index, share in self.types.items()]
        phases = range(len(model.phases))
        self.visits = [sum(flow.visits[k] * share for flow, share in each) for k in phases]
        self._passages = dict(zip(self.types, each, strict=True))
        self.served = sum(flow.served * share for flow, share in each)  # for each job that comes
        demands = means.demands(model)
        self.passage = sum(sum(demands[index]) * share for index, share in self.types.items())
        self.by_phase = [self._phase_capacity(k) for k in phases]
        self.by_resource = {name: self._resource_capacity(name) for name in model.resources}
        self.capacity = min([*self.by_phase, *self.by_resource.values()])
        self.inflow = sum(model.arrivals[index].mean_rate for index in self.types)
        self.gates: list[tuple[str, str]] = []  # the takes and gives that hold up a saturated start
        if source.population:
            self.inflow = min(_per(source.population, self.passage), self.capacity)
        elif source.saturated:
            self.inflow = self._saturated_inflow()
            if self.inflow == math.inf and self._is_gated():
                self.inflow = self._gated_inflow()
        self.throughput = min(self.inflow, self.capacity)
        # For each stock that it takes from or fills: the jobs it allows at once, and their rate.
        self.by_stock: dict[tuple[str, str], tuple[float, float]] = {}

    def _phase_capacity(self, k: int) -> float:
        model = self.model
        work = sum(
            share * passage.visits[k] * means.channel_time(model, k, index)
            for index, (passage, share) in self._passages.items()
            if passage.visits[k]
        )
        phase = model.phases[k]
        stages = (s for i in self.types for s in passages(model)[i].stages if s.phase == k)
        names = (model.job_types[stage.type].name for stage in stages)
        skilled = (
            {c for name in names for c in phase.channels_for(name)} if phase.has_skills else ()
        )
        share = len(skilled) / len(phase.by_channel) if skilled else 1
        return _per(share * means.channels_at_work(phase), work)

    def _resource_capacity(self, name: str) -> float:
        model = self.model
        work = sum(share * sum(means.unit_times(model, name, i)) for i, share in self.types.items())
        return _per(means.units_at_work(model.resources[name]), work)

    def _saturated_inflow(self) -> float:
        """The pace of all that can keep a new job from starting."""
        model = self.model
        net = network(model)
        first = model.phases[self.entry]
        ahead = [net.shares[index] for index in self.types]

        def blockers(k: int) -> list[int]:
            return [target for shares in ahead for target in shares[k] if net.holds_back(target)]

        held = reach([self.entry], blockers)
        # Unlimited channels let jobs in for as long as there is something for them to take.
        starts = (next(iter(net.stage_visits[index])) for index in self.types)
        firsts = [net.ways.treatment(stage).work[0] for stage in starts]
        takes = [(self.entry, n) for s in firsts for n, a in s.takes.items() if mean_amount(a)]
        if not first.is_delay:
            takes = [(k, name) for k in held for name in model.phases[k].pools("takes")]
        holding = (means.holding_phases(model, k, n) for k, n in takes if n in model.resources)
        held = reach(held.union(*holding), blockers)
        if first.is_delay and not takes:
            return math.inf
        phases = [model.phases[k] for k in held]
        self.gates = [(v, name) for p in phases for v in ("takes", "gives") for name in p.pools(v)]
        asked = {name for phase in phases for name in phase.pools("takes", "needs")}
        limits = [limit for name, limit in self.by_resource.items() if name in asked]
        return min([self.by_phase[k] for k in held] + limits)

    def _is_gated(self) -> bool:
        first = self.model.phases[self.entry]
        verbs = ("takes",) if first.is_delay else ("takes", "needs")
        pools = (self.model.resources.get(name) for name in first.pools(*verbs))
        return first.has_gates or any(pool and pool.gate for pool in pools)

    def _gated_inflow(self) -> float:
        """A guess at the pace of a start that only a condition holds up."""
        others = sum(source.mean_rate for source in self.model.arrivals if source.is_open)
        return min(self.capacity, _per(1, self.passage), others or math.inf)

    def amount(self, verb: str, name: str) -> float:
        """How much of a stock one job takes or gives on its way."""
        return sum(
            share * count * means.amount_per_visit(self.model, stage, verb, name)
            for index, share in self.types.items()
            for stage, count in passages(self.model)[index].stages.items()
        )

    @property
    def steady_rate(self) -> float:
        """The jobs that pass per unit of time, once the stocks' starting levels are gone."""
        return min([self.throughput, *(rate for _, rate in self.by_stock.values())])

    def jobs_by(self, time: float) -> float:
        """About how many jobs have arrived by this time."""
        if self.source.until is not None:
            time = min(time, float(self.source.until))
        bounds = [self.source.most_jobs, _over(self.inflow, time) + (self.source.population or 0)]
        for gate, (at_once, rate) in self.by_stock.items():
            if gate in self.gates:
                bounds.append(at_once + 1 + _over(rate, time))
        return min(bounds)

    @property
    def jobs_at_once(self) -> float:
        """How many jobs of a saturated start enter unlimited channels in its first instant."""
        is_unbridled = self.source.saturated and self.model.phases[self.entry].is_delay
        if not (is_unbridled and self.inflow == math.inf):
            return 0
        ready = (at_once for gate, (at_once, _) in self.by_stock.items() if gate in self.gates)
        return min([self.source.most_jobs, *ready])

    def time_to_pass(self, jobs: float) -> float:
        """About when this many jobs have gone through the line, or as many as ever will."""
        busy = [_time_for(jobs, self.throughput)]
        for at_once, rate in self.by_stock.values():
            if 0 < rate < math.inf:
                busy.append((jobs - at_once) / rate)
        return float(self.source.first or 0) + max(busy) + self.passage


@once_per_model
def flows(model: Model) -> list[Flow]:
    """The flow of each stream of arrivals."""
    found = [Flow(model, i) for i, source in enumerate(model.arrivals) if source.leads_its_stream]
    if model.stocks:
        _limit_by_stocks(model, found)
    return found


def _limit_by_stocks(model: Model, found: list[Flow]) -> None:
    """A stream takes no faster than all give. It fills a limited stock no faster than all take."""
    sides = [("takes", name) for name in model.stocks]
    sides += [("gives", name) for name, stock in model.stocks.items() if stock.capacity < math.inf]
    opposite = {"takes": "gives", "gives": "takes"}
    amounts = {(v, n): [f.amount(v, n) for f in found] for v in opposite for n in model.stocks}
    # Where stock only goes round, nothing else sets its pace, so it is taken to be a closed loop.
    in_loop = sum(stock.start for stock in model.stocks.values()) + 1
    loop_rate = _per(in_loop, sum(flow.passage for flow in found))
    for _ in found:  # each round carries a limit at least one stream further
        for verb, name in sides:
            stock = model.stocks[name]
            pairs = zip(amounts[opposite[verb], name], found, strict=True)
            supply = sum(amount * flow.steady_rate for amount, flow in pairs if amount)
            ready = stock.start if verb == "takes" else stock.capacity - stock.start
            for amount, flow in zip(amounts[verb, name], found, strict=True):
                if amount:
                    flow.by_stock[verb, name] = (ready / amount, supply / amount)
    for flow in found:
        if flow.steady_rate == math.inf:
            flow.by_stock = {gate: (limits[0], loop_rate) for gate, limits in flow.by_stock.items()}


def longest_silence(model: Model) -> float:
    """About how long a working line could go without finishing a job."""
    start = max(
        source.times.floats()[-1] if source.times else float(source.first or 0)
        for source in model.arrivals
    )
    passage = max(map(_slow_passage, flows(model)))
    start += max(clock_changes(model), default=0.0)
    return start + passage + means.longest_spell(model) + float(model.period or 0)


def _slow_passage(flow: Flow) -> float:
    """A job's time in the line, with the stops and with its waits for batches and for stock."""
    model = flow.model
    gap = _time_for(1, flow.steady_rate)
    time = gap if flow.by_stock else 0.0
    time += gap * largest_count(model) if model.has_gates else 0.0
    time += sum(_time_for(model.resources[n].units, limit) for n, limit in flow.by_resource.items())
    for phase, visits, limit in zip(model.phases, flow.visits, flow.by_phase, strict=True):
        if not phase.is_delay:
            time += _time_for(phase.channels, limit)
        if phase.batch and visits:
            time += phase.batch.size * len(model.arrivals) * gap / visits
    return time + max(sum(means.demands(model)[index]) for index in flow.types)


def _per(amount: float, time: float) -> float:
    return amount / time if time else math.inf


def _time_for(jobs: float, rate: float) -> float:
    """How long so many jobs take at this rate. If they never pass, nobody waits for that."""
    return jobs / rate if 0 < rate < math.inf else 0.0


def _over(rate: float, time: float) -> float:
    """The jobs that come at this rate in this time, either of which may be 0 or infinite."""
    return rate if rate in (0, math.inf) else rate * time
