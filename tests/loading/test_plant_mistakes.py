"""Mistakes in held units, steps and groups are found before the run, at their line."""

import pytest

from simmodels import ModelError, load

TOP = """\
resources: {card: 2, fitter: 1}
stocks: {bolts: {capacity: 5}}
run: {duration: 50}
"""
MIX = "{rate: 1, type: {x: 50%, y: 50%}}"
FAILS = "{uptime: 9, repair: 1, job: requeue}"
ONE_OR_TWO = "{dist: table, values: [1, 2]}"


@pytest.fixture
def read(tmp_path):
    """Loads phases a, b and c, with | between them and ; between their keys, one to a line."""

    def read(phases, arrivals=MIX):
        lines = [f"{TOP}arrivals: {arrivals}", "phases:"]
        for name, keys in zip("abc", phases.split(" | "), strict=False):
            service = [] if "steps" in keys else ["service: 1"]
            own = filter(None, (*service, *keys.split("; ")))
            lines += [f"  - name: {name}", *(f"    {key}" for key in own)]
        read.lines = "\n".join(lines).splitlines()
        (path := tmp_path / "plant.yaml").write_text("\n".join(lines), "utf-8")
        return load(path)

    return read


# The line that is at fault ends with a comment.
@pytest.mark.parametrize(
    ("phases", "message"),
    [
        ("takes: {bolts: 1} #", "nothing gives to the stock bolts"),
        ("gives: {bolts: 0} | takes: {bolts: 1} #", "nothing gives to the stock bolts"),
        ("takes: {bolts: 1} # | gives: {bolts: 1}", "only jobs that have taken from it"),
        ("gives: {bolts: 6} #", "holds at most 5"),
        ("needs: {bolts: 1} #", "is a stock"),
        ("takes: {cart: 1} #", "did you mean 'card'"),
        ("takes: {card: 3} #", "takes 3, but there is only 2"),
        ("batch: 3; takes: {card: 1} #", "takes 3 for a full batch"),
        ("takes: {card: 2} | takes: {card: 1} #", "holds 2 already, of only 2"),
        ("gives: {card: 1} #", "no job here can be holding card"),
        ("gives: {card: 1} # | takes: {card: 1}; split: 2", "no job here can be holding card"),
        ("takes: {card: 1}; batch: 2 | gives: {card: 2} #", "holds at most 1"),
        ("takes: {card: 1} | gives: {card: 1} | gives: {card: 1} #", "holds at most 0"),
        ("cleanup: {takes: {card: 1}} #", "has no job to keep a resource"),
        (
            f"breakdowns:; - {FAILS}; - {{uptime: 9, repair: 1, needs: {{fitter: 2}}}} #",
            "fitter has only 1",
        ),
        ("batch: 3; queue: 2 #", "no room for a batch of 3"),
        ("takes: {card: 1} | batch: 3 #", "each job holds 1 of card"),
        ("batch: {size: 2, min: 3} #", "more than the size"),
        ("batch: 2; preempt: resume #", "from a batch"),
        ("batch: 2; discipline: same_type #", "'same_type: true' in batch"),
        (f"batch: 2 #; breakdowns: {FAILS}", "cannot be requeued"),
        ("batch: 2; needs: {card: 1}; channels: unlimited #", "must be a number"),
        ("channels: unlimited; setup: 1 #", "no meaning with unlimited channels"),
        ("discipline: same_type; preempt: resume #", "keep one of them"),
        (f"by_channel: [{{service: 2}}] #; breakdowns: {FAILS}", "cannot resume on a channel"),
        ("steps: [] #", "list from 1"),
        ("steps: [{service: 1}]; takes: {card: 1} #", "beside steps"),
        ("steps: [{service: 1}]; by_type: {x: {service: 2}} #", "of which step"),
        ("steps:; - {service: 1}; - {name: cut} #", "add 'service:'"),
        ("steps:; - {name: cut, service: 1}; - {name: Cut, service: 1} #", "used twice"),
        ("steps:; - {service: 1}; - {name: x, service: 1} #", "also the name of a type"),
        ("setup: {between: {x: {x: 1}}} #", "only between different types"),
        (" | join: true #", "no copies come here"),
        ("split: {into: 2, separate: true} | join: true #", "no copies come here"),
        ("split: 2 # | next: {c: 90%, exit: 10%} | join: true", "end apart, at c and exit"),
        ("split: 2 #; next: {a: 10%, exit: 90%}", "split again"),
        ("split: 2 | batch: {size: 2, combine: true} # | join: true", "join them first"),
        ("split: {into: 2, separate: true}; next: {all: [b, b]} # | ", "do one at each phase"),
        ("next: {all: b} # | ", r"write \{all: \[a, b\]\}"),
    ],
)
def test_a_mistake_is_named_at_its_line(read, phases, message):
    with pytest.raises(ModelError, match=message) as refusal:
        read(phases)
    (problem,) = refusal.value.problems
    assert read.lines[problem.line - 1].endswith("#")


@pytest.mark.parametrize(
    ("arrivals", "batch"),
    [
        ("{times: [0, 1], type: {x: 50%, y: 50%}}", "3"),
        ("[{population: 2, type: x}, {population: 2, type: y}]", "{size: 3, same_type: true}"),
    ],
)
def test_a_batch_needs_enough_jobs(read, arrivals, batch):
    with pytest.raises(ModelError, match="no more than 2 can be here"):
        read(f"batch: {batch}", arrivals)


@pytest.mark.parametrize(
    "phases",
    [
        "takes: {card: 2}; needs: {card: 2}",
        "takes: {card: 2}; gives: {card: 1} | takes: {card: 1} | gives: {card: 2}",
        f"takes: {{card: {ONE_OR_TWO}}} | gives: {{card: 2}}",
        "gives: {card: 0}",
        "takes: {card: 1} | batch: {size: 3, wait: 5}",
        "takes: {card: 1}; batch: {size: 2, combine: true} | gives: {card: 2}",
        "next: {all: [b, c]} | takes: {card: 1}; next: exit | gives: {card: 1}",
        "split: 2 | takes: {card: 1} | join: true; gives: {card: 2}",
        "split: 2 | join: true; next: {a: 10%, exit: 90%}",
        "takes: {bolts: 1}; next: exit | gives: {bolts: 1}",
        "channels: unlimited; queue: 0",
    ],
)
def test_a_plant_that_can_work_is_accepted(read, phases):
    second = "b" if "bolts" in phases else "a"
    assert read(phases, f"[{{rate: 1, type: x}}, {{rate: 1, type: y, at: {second}}}]").phases


def test_jobs_that_hold_nothing_can_fill_a_batch(read):
    arrivals = "[{rate: 1, type: x}, {rate: 1, type: y, at: b}]"
    assert read("takes: {card: 1} | batch: 3", arrivals).phases
