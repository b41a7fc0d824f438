"""One model with every kind of metric, for tests of what is shown and documented."""

_FAILURES = {"uptime": 50, "repair": 5, "needs": {"fitter": 1}, "job": "scrap"}

EVERYTHING = {
    "time_unit": "min",
    "resources": {"fitter": 1, "pallet": 8},
    "stocks": {"bolts": {"start": 500}},
    "arrivals": {"interval": 20, "type": {"gear": "60%", "shaft": "40%"}},
    "phases": [
        {
            "name": "release",
            "channels": "unlimited",
            "service": 1,
            "takes": {"pallet": 1},
            "next": {"all": ["lathe", "paint"]},
        },
        {
            "name": "lathe",
            "setup": 4,
            "steps": [{"name": "load", "service": 1}, {"service": 6}],
            "breakdowns": _FAILURES,
            "next": "fit",
        },
        {"name": "paint", "batch": {"size": 4, "wait": 20}, "service": 15, "cleanup": 3},
        {
            "name": "fit",
            "join": True,
            "service": 6,
            "takes": {"bolts": 4},
            "gives": {"pallet": 1},
            "split": {"into": 2, "separate": True},
        },
        {"name": "box", "batch": {"size": 6, "combine": True}, "service": 5},
    ],
    "run": {"duration": 200, "replications": 1},
}
