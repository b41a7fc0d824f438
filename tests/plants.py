"""Shorthands for hand cases with held units, steps and groups."""

from lines import logged


def at(*times, **keys):
    return {"times": list(times), **keys}


def plant(arrivals, *phases, run=None, **sections):
    named = [{"name": name} | phase for name, phase in zip("abcdefgh", phases, strict=False)]
    run = {"replications": 1} | (run or {})
    return {"arrivals": arrivals, "phases": named, "run": run, **sections}


def delay(service, **keys):
    return {"channels": "unlimited", "service": service, **keys}


class Outcome:
    """The means of one run by name, its log, and the kinds of its warnings."""

    def __init__(self, model, **options):
        self.result, self.rows = logged(model, **options)
        self.warnings = [warning.kind for warning in self.result.warnings]

    def __getitem__(self, names):
        if isinstance(names, tuple):
            return tuple(self[name] for name in names)
        return self.result[names].mean

    def times(self, column, phase="a"):
        return [getattr(row, column) for row in self.rows if row.phase == phase]
