"""What `fit` finds for a changing rate, and for groups of rows."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simmodels.calibration.fitting.fit import FitResult
from simmodels.cautions import Caution
from simmodels.data.rates import Rates
from simmodels.data.selection import plain_label
from simmodels.studies.frames import frame, notebook_view
from simmodels.text.days import write_clock
from simmodels.text.quantities import SECONDS

if TYPE_CHECKING:
    import pandas as pd

_FEW = 10  # arrivals in a step: its rate is then uncertain by a third


@dataclass(frozen=True, eq=False, repr=False)
class _Table:
    """A result that is shown as one table."""

    name: str
    time_unit: str | None
    files: list[Path]

    @property
    def warnings(self) -> list[Caution]:
        raise NotImplementedError

    def rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """The rows as a frame."""
        return frame(self.rows())

    def __repr__(self) -> str:
        return f"{self.name}\n{self.summary.to_string()}"

    def _repr_html_(self) -> str:
        return notebook_view(self.name, self.warnings, self.summary)


@dataclass(frozen=True, eq=False, repr=False)
class RateFit(_Table):
    """A rate for each step of a period. `best` is the schedule, as a model file has it."""

    rates: Rates

    @property
    def count(self) -> int:
        return int(self.rates.counts.sum())

    @property
    def mean(self) -> float:
        """The mean rate over the period, per `time_unit`."""
        return float(self.rates.per_time().mean())

    @property
    def warnings(self) -> list[Caution]:
        cautions = [Caution("data", note) for note in self.rates.notes]
        if (usual := self.count / (self.rates.counts > 0).sum()) < _FEW:
            message = f"A step has only {usual:.2g} arrivals on average, so its rate is rough."
            cautions.append(Caution("few", f"{message} Make 'every' longer, or observe more."))
        return cautions

    @property
    def best(self) -> dict[str, Any]:
        per = f"/{self.time_unit}" if self.time_unit else ""
        changes = {}
        before = None
        for step, rate in enumerate(self.rates.per_time()):
            if (typed := f"{rate:.5g}{per}" if rate else "0") != before:
                changes[self.start_of(step)] = typed
            before = typed
        return {"period": self._length(self.rates.period), "from": changes}

    def start_of(self, step: int) -> str:
        """When a step begins, as a model file has it: a time of day if that is exact."""
        time = step * self.rates.every
        if not self.time_unit or self.rates.every * SECONDS[self.time_unit] % 60:
            return self._length(time)
        return write_clock(int(time * SECONDS[self.time_unit]))

    def _length(self, time: Fraction) -> str:
        if not self.time_unit:
            return f"{float(time):.12g}"
        seconds = time * SECONDS[self.time_unit]
        unit = next((u for u in ("h", "min") if not seconds % SECONDS[u]), "s")
        return f"{float(seconds / SECONDS[unit]):.12g} {unit}"

    def rows(self) -> list[dict[str, Any]]:
        """A record for each step: its arrivals, the time observed, and the rate."""
        figures = zip(self.rates.counts, self.rates.observed, self.rates.per_time(), strict=True)
        return [
            {
                "from": self.start_of(step),
                "arrivals": int(n),
                "observed": float(t),
                "rate": float(r),
            }
            for step, (n, t, r) in enumerate(figures)
        ]

    def facts(self) -> dict[str, Any]:
        """The result as plain data."""
        facts = {key: getattr(self, key) for key in ("count", "mean", "time_unit", "best")}
        return facts | {"steps": self.rows()}


@dataclass(frozen=True, eq=False, repr=False)
class GroupedFit(_Table):
    """A fit for each value of a column. `result["weld"]` is that of one group."""

    by: str
    groups: dict[str, FitResult | RateFit]
    notes: tuple[str, ...]  # on the file as a whole

    def __getitem__(self, name: object) -> FitResult | RateFit:
        known = {plain_label(label): group for label, group in self.groups.items()}
        return known[plain_label(str(name))]

    @property
    def best(self) -> dict[str, dict[str, Any]]:
        """What to put in a model file for each group."""
        return {name: group.best for name, group in self.groups.items()}

    @property
    def warnings(self) -> list[Caution]:
        cautions = [Caution("data", note) for note in self.notes]
        for name, group in self.groups.items():
            cautions += (Caution(w.kind, f"{name}: {w.message}") for w in group.warnings)
        return cautions

    def rows(self) -> list[dict[str, Any]]:
        """A record for each group with its best law or, of rates, for each step of each group."""
        table = []
        for name, group in self.groups.items():
            if isinstance(group, RateFit):
                table += [{"group": name, **row} for row in group.rows()]
            else:
                law = {f"best_{k}": v for k, v in group.best.items() if isinstance(v, int | float)}
                facts = {"count": group.count, "mean": group.mean, "sd": group.sd}
                table.append({"group": name, **facts, "dist": group.best["dist"], **law})
        return table

    def facts(self) -> dict[str, Any]:
        """The result as plain data."""
        groups = {name: group.facts() for name, group in self.groups.items()}
        return {"by": self.by, "time_unit": self.time_unit, "groups": groups}


@dataclass(frozen=True, eq=False, repr=False)
class StopsFit(GroupedFit):
    """The fits to a list of stops: `result["uptime"]` and `result["repair"]`.

    With `by`, each name begins with its machine's, as in `result["saw uptime"]`.
    """

    @property
    def best(self) -> dict[str, Any]:
        """A `breakdowns` as a model file has it; with `by`, one for each machine."""
        machines: dict[str, Any] = {}
        for name, group in self.groups.items():
            machine, _, key = name.rpartition(" ")
            # A list of stops does not tell whether the machine was at work between them.
            machines.setdefault(machine, {"clock": "calendar"})[key] = group.best
        return machines.get("", machines)


AnyFit = FitResult | RateFit | GroupedFit
