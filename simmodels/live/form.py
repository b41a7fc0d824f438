"""Lays out the text of a model as fields. Their hints and defaults are the declared keys'."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from simmodels.errors import Problem
from simmodels.loading.designs import write_value
from simmodels.model.distributions import KINDS, spell_out
from simmodels.model.fields import UNLIMITED, name_key
from simmodels.model.paths import problem_at, section_at
from simmodels.model.typed_tree import entry, typed_at, with_keywords
from simmodels.text.documents import Document, Location, keyword


class Law(NamedTuple):
    """A distribution that the form offers, with the keys that it starts from."""

    words: str
    keys: tuple[str, ...]


class Way(NamedTuple):
    """A way for jobs to come, with the value that it starts from."""

    words: str
    start: str


LAWS = {
    "constant": Law("always the same", ("mean",)),
    "uniform": Law("a mean, give or take (uniform)", ("mean", "spread")),
    "between": Law("between two times (uniform)", ("min", "max")),
    "exponential": Law("very uneven (exponential)", ("mean",)),
    "normal": Law("bell-shaped (normal)", ("mean", "sd")),
    "triangular": Law("least, likeliest, most", ("min", "mode", "max")),
    "lognormal": Law("with a long tail (lognormal)", ("mean", "sd")),
    "gamma": Law("gamma", ("mean", "sd")),
}
WAYS_TO_ARRIVE = {
    "rate": Way("at random, at a rate (Poisson)", "5/h"),
    "interval": Way("a certain time apart", "12 ± 3"),
    "saturated": Way("whenever a machine is free", "true"),
    "population": Way("round a closed loop", "5"),
    "times": Way("at listed times", "0"),
}
_PARAMETERS = {"mean": "Mean", "spread": "Give or take", "sd": "Standard deviation", "min": "Least"}
_PARAMETERS |= {"mode": "Likeliest", "max": "Most", "cv": "Variation (cv)"}
_NO_TIMES = ("cv", "k", "shape", "rate")
_UNITS = ("s", "min", "h", "d", "week")
# What may have a price: its words, with {} for its owner, and whether it is paid by the hour.
_PRICES = {
    "channel_time": ("Each machine at {}", True),
    "channels": ("Each machine at {}, on duty or not", True),
    "queue": ("Each waiting place at {}", True),
    "queue_mean": ("Each job that waits at {}", True),
    "blocked_time": ("Each blocked machine at {}", True),
    "starved_time": ("Each machine with no job at {}", True),
    "lost": ("Each job that is lost", False),
    "served": ("Each finished job (income is negative)", False),
}
_OF_THE_LINE = ("lost", "served")


@dataclass(frozen=True)
class Field:
    """One control. Its `edit` names what `edits.py` does with a new value.

    With no `edit`, the value is too rich for the form, and it leads to its line in the YAML.
    """

    location: Location
    label: str
    value: str
    edit: str = "set"
    hint: str = ""
    default: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    unit: str = ""  # what follows a number
    units: Mapping[str, str] = field(default_factory=dict)  # the words for each that may
    line: int | None = None

    @property
    def id(self) -> str:
        return re.sub(r"\W", "-", "-".join(map(str, (self.edit, *self.location))))

    @property
    def at(self) -> str:
        return json.dumps(self.location)


class Group(NamedTuple):
    """The fields of one section, in rows, and the lines of its keys that have none."""

    rows: list[list[Field]]
    others: dict[str, int | None]


@dataclass(frozen=True)
class Form:
    """The form for a document. It needs no valid model, so it stays while a mistake is mended."""

    document: Document

    def _typed(self, *location: str | int) -> Any:
        return typed_at(self.document.tree, location)

    def _sections(self, key: str) -> list[Location]:
        typed = self._typed(key)
        if isinstance(typed, list):
            return [(key, k) for k, item in enumerate(typed) if isinstance(item, dict)]
        return [(key,)] if isinstance(typed, dict) and key == "arrivals" else []

    def _field(self, location: Location, label: str, edit: str = "set", kind: str = "") -> Field:
        """`kind` is `time` or `rate` for a value that has a unit."""
        typed = self._typed(*location)
        section = section_at(location[:-1])
        key = section.known_keys().get(str(location[-1])) if section else None
        hint = default = ""
        if section and key:
            hint = section.model_fields[key.name].description or ""
            is_shown = isinstance(key.default, int | float | str) or (kind and key.default == 0)
            default = "unlimited" if key.default == UNLIMITED else str(key.default) * bool(is_shown)
        if isinstance(typed, dict | list):
            line = self.document.line_of(location)
            return Field(location, label, write_value(typed), edit="", line=line)
        return self._with_unit(Field(location, label, typed or "", edit, hint, default), kind)

    def _with_unit(self, plain: Field, kind: str) -> Field:
        own = self._typed("time_unit")
        if not (kind and isinstance(own, str)):
            return plain
        sign = "/" if kind == "rate" else " "
        units = {
            f"{sign}{unit}": f"per {unit}" if kind == "rate" else unit
            for unit in _UNITS[: -1 if kind == "rate" else None]
        }
        units = {"" if unit[1:] == own and kind == "time" else unit: w for unit, w in units.items()}
        typed = re.fullmatch(r"(-?[\d.]*) *(/?) *([a-z]*)", plain.value)
        unit = f"{sign}{typed[3] or own}" if typed else ""
        if typed and (unit in units or unit == f" {own}"):
            return replace(plain, value=typed[1], unit=unit * (unit in units), units=units)
        return plain

    def _law(self, location: Location, label: str) -> list[Field]:
        law = law_in(self._typed(*location))
        if law is None:
            return [self._field(location, label)]
        kinds = {kind: LAWS[kind].words if kind in LAWS else kind for kind in (*LAWS, law["dist"])}
        chosen = "between" if law["dist"] == "uniform" and "min" in law else law["dist"]
        found = [Field(location, label, chosen, "choose_law", choices=kinds)]
        for key, value in list(law.items())[1:]:
            words = "Time" if law["dist"] == "constant" else _PARAMETERS.get(key, key)
            plain = Field((*location, key), words, value, "set_in_law")
            found.append(self._with_unit(plain, "time" * (key not in _NO_TIMES)))
        return found

    def _group(self, location: Location, rows: list[list[Field]], *shown: str) -> Group:
        depth = len(location)
        used = {*shown, *(key for row in rows for each in row for key in each.location[depth:][:1])}
        typed = self._typed(*location)
        keys = [key for key in typed if keyword(key) not in used] if isinstance(typed, dict) else []
        return Group(rows, {key: self.document.line_of((*location, key)) for key in keys})

    @property
    def arrivals(self) -> list[Group]:
        groups = []
        for stream in self._sections("arrivals"):
            way = next((key for key in WAYS_TO_ARRIVE if self._typed(*stream, key)), None)
            kind = self._typed(*stream, "type")
            label = f"Jobs of the type {kind} come" if isinstance(kind, str) else "Jobs come"
            choices = {k: w.words for k, w in WAYS_TO_ARRIVE.items() if k != "times" or k == way}
            rows = [[Field(stream, label, way or "", "choose_arrivals", choices=choices)]]
            if way == "interval":
                rows.append(self._law((*stream, way), "Time between jobs"))
            elif way and way != "saturated":
                words = {"rate": "Jobs", "population": "Jobs in the loop", "times": "Times"}[way]
                words += " per unit of time" * (way == "rate" and not self._typed("time_unit"))
                rows[0].append(self._field((*stream, way), words, kind="rate" * (way == "rate")))
            is_a_table = self._typed(*stream, "file")
            groups.append(self._group(stream, [] if is_a_table else rows, "saturated"))
        return groups

    @property
    def phases(self) -> list[Group]:
        groups = []
        for phase in self._sections("phases"):
            name = replace(self._field((*phase, "name"), "Name", "rename"), hint="")
            rows = [
                [name],
                [self._channels(phase), self._field((*phase, "queue"), "Waiting places")],
            ]
            steps = self._typed(*phase, "steps")
            for k, step in enumerate(steps if isinstance(steps, list) else ()):
                if entry(step, "service"):
                    label = f"Time to {entry(step, 'name') or f'do step {k + 1}'}"
                    rows.append(self._law((*phase, "steps", k, "service"), label))
            if self._typed(*phase, "service") is not None:
                rows.append(self._law((*phase, "service"), "Time for each job"))
            groups.append(self._group(phase, rows))
        return groups

    def _channels(self, phase: Location) -> Field:
        channels = self._field((*phase, "channels"), "Machines (channels)")
        shifts = self._typed(*phase, "shifts")
        days = shifts.values() if isinstance(shifts, dict) else ()
        is_implied = self._typed(*phase, "by_channel") or any(isinstance(day, dict) for day in days)
        return replace(channels, default="see YAML") if is_implied else channels

    @property
    def resources(self) -> list[Field]:
        typed = self._typed("resources")
        found = []
        for name, pool in typed.items() if isinstance(typed, dict) else ():
            units = self._field(("resources", name, "units"), name)
            found.append(replace(units, value=pool) if isinstance(pool, str) else units)
        return found

    @property
    def prices(self) -> list[Field]:
        typed = self._typed("costs")
        found = []
        for name, price in typed.items() if isinstance(typed, dict) else ():
            owner, _, ending = name.rpartition(".")
            words = _PRICES[ending][0].format(owner) if ending in _PRICES else name
            words = f"Each {ending}" if owner == "resources" else words
            typed_price = self._field(("costs", name), words, kind="rate" * ("/" in price))
            found.append(replace(typed_price, default="free"))
        return found

    @property
    def unpriced(self) -> dict[str, str]:
        """The words for what could have a price too, by its name and a price to start from."""
        names = [
            f"{n}.{e}" for n in self._names for e in _PRICES if e not in (*_OF_THE_LINE, "channels")
        ]
        per_hour = "/h" if self._typed("time_unit") else ""
        found = {}
        for name in (*names, *_OF_THE_LINE):
            owner, _, ending = name.rpartition(".")
            words, is_by_the_hour = _PRICES[ending]
            if self._typed("costs", name) is None:
                found[f"{name}=10{per_hour * is_by_the_hour}"] = words.format(owner)
        return found

    @property
    def _names(self) -> list[str]:
        return [str(self._typed(*phase, "name")) for phase in self._sections("phases")]

    @property
    def run(self) -> Group:
        length = self._field(("run", "duration"), "Length of a run", kind="time")
        if self._typed("run", "jobs"):
            length = self._field(("run", "jobs"), "Jobs in a run")
        rows = [[length, self._field(("run", "warmup"), "Warm-up", kind="time")]]
        counts = (("replications", "Runs (replications)"), ("seed", "Seed"))
        return self._group(("run",), [*rows, [self._field(("run", k), w) for k, w in counts]])

    @property
    def rest(self) -> Group:
        shown = ("time_unit", "arrivals", "phases", "resources", "costs", "run")
        return self._group((), [[replace(self._field(("name",), "Title"), hint="")]], *shown)

    @property
    def settings(self) -> Iterator[tuple[str, str, int, int]]:
        """The numbers that a search could vary: each one's path and words, and a range to try."""
        counts: list[tuple[Location, str, str, str]] = [
            (("arrivals", "population"), "arrivals.population", "Jobs in the loop", "")
        ]
        for phase, name in zip(self._sections("phases"), self._names, strict=True):
            counts.append(
                (
                    (*phase, "channels"),
                    f"{name}.channels",
                    f"Machines at {name}",
                    self._channels(phase).default,
                )
            )
        for each in self.resources:
            counts.append((each.location, f"resources.{each.label}", each.label, each.value or "1"))
        for location, path, words, default in counts:
            if (typed := str(self._typed(*location) or default)).isdecimal():
                yield path, words, max(int(typed) // 2, 1), max(2 * int(typed), int(typed) + 4)
        for phase, name in zip(self._sections("phases"), self._names, strict=True):
            is_fed_at_will = phase[1] == 0 and self._typed("arrivals", "saturated")
            if is_fed_at_will or self._typed(*phase, "channels") == "unlimited":
                continue
            typed = str(self._typed(*phase, "queue"))
            most = max(2 * int(typed), 8) if typed.isdecimal() else 8
            yield f"{name}.queue", f"Waiting places at {name}", 0, most

    @property
    def requirements(self) -> Iterator[tuple[str, Field]]:
        """What a search could require: how each begins, and the field for its limit."""

        def limit(metric: str, sign: str, words: str, kind: str) -> tuple[str, Field]:
            plain = Field((metric,), words, "1/h" if kind == "rate" else "", "require")
            return f"{metric} {sign} ", replace(self._with_unit(plain, kind), value="")

        yield limit("throughput", ">=", "Output at least", "rate")
        yield limit("time_in_system_mean", "<=", "Mean lead time at most", "time")
        share = Field(
            ("loss_share",), "Jobs lost at most", "", "require", unit="%", units={"%": "%"}
        )
        yield "loss_share <= ", share
        for name in self._names:
            yield limit(f"{name}.wait_mean", "<=", f"Mean wait at {name} at most", "time")

    def field_of(self, problem: Problem) -> str | None:
        """The id of the field that a mistake is in, if there is one."""
        groups = [*self.arrivals, *self.phases, self.run, self.rest]
        fields = [each for group in groups for row in group.rows for each in row]
        by_path = {
            name_key(problem_at(self.document, each.location, "").setting or ""): each.id
            for each in (*fields, *self.resources, *self.prices)
            if each.edit
        }
        path = name_key(problem.setting or "")
        inner = [id for own, id in by_path.items() if own.startswith(f"{path}.")]
        # A mistake in a law as a whole is shown at its last number.
        return (
            inner[-1] if inner and path in by_path else by_path.get(path) or next(iter(inner), None)
        )


def law_in(typed: Any) -> dict[str, str] | None:
    """The keys of a distribution, its `dist` first; None if the form has no fields for it."""
    if isinstance(typed, str) and not re.search(r"[$*(]|[a-z]\.[a-z]", typed):
        try:
            typed = spell_out(typed)
        except ValueError:
            return None
    if not (isinstance(typed, dict) and all(isinstance(value, str) for value in typed.values())):
        return None
    law = {"dist": ""} | with_keywords(typed)
    law["dist"] = keyword(law["dist"])
    return law if law["dist"] in KINDS.keys() - {"scipy"} and "file" not in law else None
