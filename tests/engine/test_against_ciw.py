"""Job by job against Ciw, on replayed times without ties, since it breaks those at random."""

import numpy as np
import pytest
from features import SIMPY, jobs
from lines import line, logged, phase, sequence

ciw = pytest.importorskip("ciw")

COUNT = 300
pytestmark = pytest.mark.parametrize("seed", range(3))


def draw(random, mean):
    return (random.exponential(mean, COUNT).round(6) + 1e-6).round(6).tolist()


def arrival_times(gaps):
    return np.cumsum(gaps).round(6).tolist()


def replay(gaps):
    return ciw.dists.Sequential([*gaps, 1e9])


class ByJob(ciw.dists.Distribution):
    """Gives each job its own time, in whatever order the jobs are served."""

    def __init__(self, gaps, values):
        self.times, self.values = np.cumsum(gaps), values

    def sample(self, t=None, ind=None):
        arrived = ind.data_records[0].arrival_date if ind.data_records else ind.arrival_date
        return self.values[abs(self.times - arrived).argmin()]


def assert_same(model, network):
    simulation = ciw.Simulation(network)
    simulation.simulate_until_max_time(1e6)
    outcomes = {"service": "done", "renege": "abandoned", "rejection": "lost"}
    theirs = {
        (record.id_number, "abc"[record.node - 1]): record
        for record in simulation.get_all_records(only=list(outcomes))
    }
    rows = logged(model, **SIMPY)[1]
    assert len(rows) == len(theirs) >= COUNT
    for row in rows:
        record = theirs[row.job, row.phase]
        assert row.outcome == outcomes[record.record_type]
        if row.outcome != "lost":
            assert row.left == pytest.approx(record.exit_date, abs=1e-7)
        if row.outcome == "done":
            assert row.finished == pytest.approx(record.service_end_date, abs=1e-7)
    return {row.outcome for row in rows}


def test_a_line_with_blocking(seed):
    random = np.random.default_rng(seed)
    gaps, services = draw(random, 1), [draw(random, mean) for mean in (1.5, 0.8, 1.6)]
    channels, places = [2, 1, 2], [3, 0, 1]
    phases = map(phase, (sequence(*times) for times in services), channels, places)
    network = ciw.create_network(
        arrival_distributions=[replay(gaps), None, None],
        service_distributions=[ByJob(gaps, times) for times in services],
        number_of_servers=channels,
        queue_capacities=places,
        routing=[[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 0.0]],
    )
    assert "lost" in assert_same(line({"times": arrival_times(gaps)}, *phases), network)


@pytest.mark.parametrize("preempt", [None, "resume", "restart"])
def test_priorities(seed, preempt):
    random = np.random.default_rng(seed)
    gaps, services = ({name: draw(random, mean) for name in "xy"} for mean in (2.5, 1))
    sources = [jobs(name, *arrival_times(gaps[name]), priority=k) for k, name in enumerate("xy")]
    served = {"by_type": {name: {"service": sequence(*services[name])} for name in "xy"}}
    levels = {"x": 0, "y": 1}
    network = ciw.create_network(
        arrival_distributions={name: [replay(gaps[name])] for name in "xy"},
        service_distributions={name: [ByJob(gaps[name], services[name])] for name in "xy"},
        number_of_servers=[1],
        priority_classes=(levels, [preempt]) if preempt else levels,
    )
    assert_same(line(sources, served | ({"preempt": preempt} if preempt else {})), network)


def test_routes_by_type(seed):
    random = np.random.default_rng(seed)
    gaps = {name: draw(random, 2) for name in "xy"}
    services = {name: [draw(random, 0.7) for _ in "abc"] for name in "xy"}
    phases = [
        {"by_type": {name: {"service": sequence(*services[name][k])} for name in "xy"}}
        for k in range(3)
    ]
    phases[0]["by_type"]["y"]["next"] = "c"
    phases[2]["queue"] = 1
    onward = {"x": [0.0, 1.0, 0.0], "y": [0.0, 0.0, 1.0]}
    network = ciw.create_network(
        arrival_distributions={name: [replay(gaps[name]), None, None] for name in "xy"},
        service_distributions={n: [ByJob(gaps[n], times) for times in services[n]] for n in "xy"},
        number_of_servers=[1, 1, 1],
        queue_capacities=[float("inf"), float("inf"), 1],
        routing={name: [onward[name], [0.0, 0.0, 1.0], [0.0] * 3] for name in "xy"},
    )
    assert_same(line([jobs(name, *arrival_times(gaps[name])) for name in "xy"], *phases), network)


def test_patience(seed):
    random = np.random.default_rng(seed)
    gaps, services, patience = (draw(random, mean) for mean in (1, 2.2, 3))
    network = ciw.create_network(
        arrival_distributions=[replay(gaps)],
        service_distributions=[ByJob(gaps, services)],
        number_of_servers=[2],
        reneging_time_distributions=[ByJob(gaps, patience)],
    )
    agents = phase(sequence(*services), 2, patience=sequence(*patience))
    assert "abandoned" in assert_same(line({"times": arrival_times(gaps)}, agents), network)
