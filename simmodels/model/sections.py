"""The base of every section of a model file, and the words for mistakes in one."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, wraps
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from frozendict import frozendict
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from simmodels.data.grids import Grid, read_grid
from simmodels.data.observations import Observations, naming_the_file, read_observations
from simmodels.data.routings import Routings
from simmodels.data.source import Source
from simmodels.data.tables import read_content, read_rows
from simmodels.errors import quote, suggest
from simmodels.model.calendar import Calendar
from simmodels.model.keys import Key, Role
from simmodels.text.documents import Location, keyword, missing_space

_OTHER_WORDS = {
    "channels": "servers server machines workers channel units count capacity",
    "queue": "buffer buffers buffer_size capacity queue_size queue_capacity queue_length places",
    "phases": "stations stages nodes steps sections",
    "service": "service_time processing_time process_time cycle_time time delay duration",
    "arrivals": "arrival source sources",
    "interval": "interarrival interarrival_time inter_arrival gap",
    "rate": "lambda arrival_rate mu",
    "duration": "horizon until time length sim_time run_length",
    "warmup": "warm_up warmup_time",
    "replications": "reps runs trials iterations",
    "units": "count capacity number size",
    "start": "initial init level",
    "setup": "changeover setup_time",
    "batch": "batch_size lot lot_size",
    "run": "simulation experiment",
    "shifts": "shift calendar schedule timetable hours",
    "time_unit": "unit units",
    "sd": "std stdev stddev sigma",
    "mean": "average avg mu value",
    "min": "low a",
    "max": "high b",
    "weights": "probabilities probs p",
    "k": "shape stages",
    "uptime": "mtbf mttf time_to_failure",
    "repair": "mttr downtime repair_time",
    "needs": "crew requires uses",
    "size": "max batch_size",
    "wait": "timeout max_wait",
    "route": "routing sequence path next",
    "parameters": "params variables constants",
    "measures": "metrics",
}

_Owner = TypeVar("_Owner")
_Result = TypeVar("_Result")


@dataclass
class Settings:
    """What formulas need from a first reading of the model, after which it is read again."""

    value: Callable[[str], float | None] | None = None  # of the setting with this path
    attribute_means: Mapping[str, float] = field(default_factory=dict)
    are_needed: bool = False  # a formula has asked for one


class Cache(dict[str, Any]):
    """Results by name. It is pickled empty, and what shared it still shares it afterwards."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Cache, ()


@dataclass(frozen=True)
class DataFiles:
    """Where a model's data files are, and what it has read from them.

    A changed model starts with a copy of its original's, so no file is ever read twice. A worker
    is sent the times, but not the files' contents.
    """

    folder: Path = Path()
    held: dict[tuple[Source, str | None], Observations] = field(default_factory=dict, compare=False)

    grids: dict[tuple[str | None, ...], Grid | None] = field(default_factory=dict, compare=False)
    tables: dict[tuple[Any, ...], Any] = field(default_factory=dict, compare=False, repr=False)
    contents: Cache = field(default_factory=Cache, compare=False, repr=False)  # by path
    is_confined: bool = False  # to its folder, as on the live page

    def copy(self) -> "DataFiles":
        """One that can read more without changing this one."""
        kept = dict(self.held), dict(self.grids), dict(self.tables)
        return DataFiles(self.folder, *kept, Cache(self.contents), self.is_confined)

    def path_of(self, file: str) -> Path:
        """Where a file is. A model that was written on Windows should find its data anywhere."""
        return self.folder / file.replace("\\", "/")

    def read(self, source: Source, time_unit: str | None) -> Observations:
        """The times that a source points to."""
        if (source, time_unit) not in self.held:
            whole = source._replace(content=self._content(source.file))
            self.held[source, time_unit] = read_observations(whole, time_unit)
        return self.held[source, time_unit]

    def grid(
        self, file: str, sheet: str | None, encoding: str | None, count: str | None, day: str | None
    ) -> Grid | None:
        """The week in a file, as `read_grid` gives it."""
        key = file, sheet, encoding, count, day
        if key not in self.grids:
            path = self.path_of(file)
            with naming_the_file(path):
                rows = read_rows(path, self._content(path), sheet, encoding, columns=2)
                self.grids[key] = read_grid(rows, count, day)
        return self.grids[key]

    def table(self, read: Callable[..., _Result], source: Source, *options: Any) -> _Result:
        """What a reader of whole tables gives for a source and these options."""
        key = read, source, *options
        if key not in self.tables:
            with naming_the_file(source.file):
                whole = source._replace(content=self._content(source.file))
                self.tables[key] = _read_once(read, whole, *options)
        return self.tables[key]

    def _content(self, path: Path) -> bytes:
        if str(path) not in self.contents:
            inside = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.folder))
            if self.is_confined and not inside:
                raise ValueError("the page reads only in the model's folder; copy the file there")
            self.contents[str(path)] = read_content(path)
        return self.contents[str(path)]


@lru_cache(maxsize=8)  # each path that is set looks for the names in a table
def _read_once(read: Callable[..., Any], *given: Any) -> Any:
    return read(*given)


@dataclass(frozen=True)
class Scope:
    """What a value needs to know about the rest of the model in order to be read."""

    time_unit: str | None = None
    data: DataFiles = field(default_factory=DataFiles)
    phases: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()
    stocks: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    calendar: Calendar = field(default_factory=Calendar)
    routings: Routings | None = None  # the table that its types come from
    settings: Settings = field(default_factory=Settings, compare=False)

    @cached_property
    def owners(self) -> tuple[str, ...]:
        """The names that a path or a metric may begin with. They may hold dots."""
        return (*self.phases, *self.types, *self.resources, *self.stocks)


class Mistake(ValueError):
    """A mistake at a place inside the section that is being checked."""

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location


@contextmanager
def located(*steps: str | int) -> Iterator[None]:
    """Places a mistake so many steps further inside the value that is being read."""
    try:
        yield
    except ValidationError as error:
        location, message = mistakes_in(error)[0]
        raise Mistake(message, *steps, *location) from None
    except ValueError as error:
        raise Mistake(str(error), *steps, *getattr(error, "location", ())) from None


class _Entries(dict[str, Any]):
    """A section's entries. An error about a missing key finds the section's class here."""

    section: type["Section"]
    unknown: set[str]


class Section(BaseModel):
    """A part of a model file that has fixed keys, declared as `keys.py` tells.

    It accepts them in any spelling. It never changes, so what follows from it can be cached.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, arbitrary_types_allowed=True
    )

    refused_keys: ClassVar[tuple[str, ...]] = ()  # known only so that the refusal can say why

    short_form: ClassVar[str | None] = None  # the key whose value may stand for the whole section

    @classmethod
    @cache
    def known_keys(cls) -> dict[str, Key]:
        """The keys of this section, by their names in a file."""
        fields = cls.model_fields.items()
        return {about.alias or name: Key.of(name, about) for name, about in fields}

    def role_of(self, key: Key) -> Role | None:
        """The role that a key has in this section."""
        return key.role

    def values_of(self, role: Role) -> Iterator[Any]:
        """The values with this role that are given here or in any section within, unless scaled."""
        given = self.model_fields_set
        for key in self.known_keys().values():
            if key.name not in given or key.is_scaled:
                continue
            if self.role_of(key) is role:
                yield from _leaves(getattr(self, key.name), key.depth)
            elif key.section and not key.role:
                values = _leaves(getattr(self, key.name), key.depth)
                for section in (value for value in values if isinstance(value, Section)):
                    yield from section.values_of(role)

    @model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, raw: Any) -> Any:
        if isinstance(raw, cls):
            return raw
        keys = cls.known_keys()
        usable = [key for key in keys if key not in cls.refused_keys]
        if not isinstance(raw, dict):
            advice = f"write this as 'key: value' lines, with the keys {', '.join(usable)}"
            raise ValueError(missing_space(str(raw)) or advice)
        entries = _Entries()
        entries.section = cls
        for typed, value in raw.items():
            # An unknown key holds its own message, which comes back in pydantic's error.
            key = keyword(typed)
            entries[key] = value if key in keys else _explain_unknown_key(key, usable)
        entries.unknown = entries.keys() - keys.keys()
        return entries

    def model_post_init(self, context: Any, /) -> None:
        """Freezes the mappings, since a model caches what it works out from its values."""
        for key, value in self.__dict__.items():
            if type(value) is dict:
                self.__dict__[key] = frozendict(value)

    def changed(self, **values: Any) -> Self:
        """A copy with other values, and without what the original has cached from its own."""
        copy = self.model_copy(update=values)
        for cached in vars(copy).keys() - type(copy).model_fields.keys():
            del vars(copy)[cached]
        return copy

    def one_of(self, *keys: str) -> str:
        """Returns which of these keys was given, and raises unless exactly one was."""
        values = {key: getattr(self, key) for key in keys}
        given = [key for key, value in values.items() if value is not None and value is not False]
        if len(given) > 1:
            raise Mistake(f"give only one of {' and '.join(given)}", given[1])
        if not given:
            raise ValueError(f"give one of {', '.join(keys)}")
        return given[0]


def all_sections(kind: type[Section] = Section) -> Iterator[type[Section]]:
    """Every class of section."""
    for subclass in kind.__subclasses__():
        yield subclass
        yield from all_sections(subclass)


@cache
def keys_with(*roles: Role) -> frozenset[str]:
    """The names of the keys that have one of these roles, in any section."""
    keys = (pair for section in all_sections() for pair in section.known_keys().items())
    return frozenset(name for name, key in keys if key.role in roles)


def _leaves(value: Any, depth: int) -> Iterator[Any]:
    """The values within so many levels of lists or mappings."""
    if not depth:
        yield from () if value is None else (value,)
        return
    for item in value.values() if isinstance(value, Mapping) else value:
        yield from _leaves(item, depth - 1)


def means_key(typed: str, key: str) -> bool:
    """Whether an unknown key is reported as another word for this one."""
    return f"'{key}'" in _explain_unknown_key(typed, [key]).partition(";")[2]


def _explain_unknown_key(key: str, keys: list[str]) -> str:
    ours = [our_key for our_key in keys if key in _OTHER_WORDS.get(our_key, "").split()]
    if ours:
        advice = "write " + " or ".join(f"'{our_key}'" for our_key in ours)
        if "queue" in ours:
            advice += " (the queue is the waiting places, channels not counted)"
    else:
        advice = missing_space(key) or suggest(key, keys)
    return f"unknown key {quote(key)}; {advice}"


def mistakes_in(error: ValidationError) -> list[tuple[Location, str]]:
    """Turns pydantic's errors into locations, each with a message that says how to mend it."""
    found = []
    for detail in error.errors(include_url=False):
        given = detail["input"]
        location = tuple(step for step in detail["loc"] if step != "[key]")
        cause = detail.get("ctx", {}).get("error")
        if cause is not None:
            location += getattr(cause, "location", ())
            message = str(cause)
        elif detail["type"] == "extra_forbidden":
            message = given
        elif detail["type"] == "missing":
            if any(f"'{location[-1]}'" in str(given[key]) for key in given.unknown):
                continue  # it is there under another name, and that is reported
            fields = given.section.model_fields
            about = next(f for n, f in fields.items() if (f.alias or n) == location[-1]).description
            message = f"is missing; add '{location[-1]}:'" + (f" ({about})" if about else "")
        elif detail["type"] in ("tuple_type", "too_short"):
            message = "write this as a list of one or more items, in [...] or each after '- '"
        elif detail["type"] == "dict_type":
            example = ", such as {operator: 1}" if location[-1] in keys_with(Role.AMOUNT) else ""
            message = f"write this as 'key: value' lines{example}"
        else:
            message = detail["msg"].lower()
        found.append((location, message))
    return found


def kept_in(attribute: str, work_out: Callable[[_Owner], _Result]) -> Callable[[_Owner], _Result]:
    """The function, with its result kept in the cache that its argument has under this name."""
    key = f"{work_out.__module__}.{work_out.__name__}"

    @wraps(work_out)
    def cached(owner: _Owner) -> _Result:
        cache = getattr(owner, attribute)
        if key not in cache:
            cache[key] = work_out(owner)
        return cache[key]

    return cached
