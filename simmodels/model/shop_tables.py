"""Puts what a routing table and a table of orders say in the place of the keys that name them.

A table is only another way to write types and arrivals, so later layers know little of it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from frozendict import frozendict
from pydantic import model_validator

from simmodels.data.notes import name_lines
from simmodels.data.order_tables import ATTRIBUTE, OrderTable, read_order_table
from simmodels.data.routings import TIMES, Routings, read_routings
from simmodels.data.series import Series
from simmodels.data.source import Source
from simmodels.errors import listing, quote, suggest
from simmodels.model import fields
from simmodels.model.data_file import Where
from simmodels.model.fields import Text, Unit, find_name, name_key
from simmodels.model.keys import declare
from simmodels.model.line.arrivals import Arrivals, Mix
from simmodels.model.line.orders import Orders
from simmodels.model.line.run import read_day
from simmodels.model.sections import DataFiles, Mistake, Section, located
from simmodels.model.typed_tree import (
    entry,
    names_in,
    owners_in,
    streams_in,
    time_unit_in,
    typed_at,
    with_keywords,
)
from simmodels.text.documents import Document, keyword
from simmodels.text.quantities import read_time

_MOST_NAMED = 20
# A heading is told from a number, a distribution or a formula by this.
_NO_HEADING = re.compile(r"^[\d$(.+-]|\bjob\.|\b(?:min|max|round|ceil|floor)\(", re.IGNORECASE)


class _Table(Section):
    """Where a table is."""

    file: Text = declare(about="CSV, TSV, text or xlsx, found from the model's folder")
    sheet: Text | None = declare(None, "a name, or a number from 1")
    encoding: Text | None = declare(None, "of the text; default UTF-8")
    unit: Unit | None = declare(None, "of the times whose heading names none")
    where: Where = declare((), "the rows to keep, as in {plant: North}")

    def source(self, data: DataFiles) -> Source:
        keys: Any = {
            key: getattr(self, key, None) for key in ("sheet", "encoding", "unit", "format")
        }
        return Source(data.path_of(self.file), where=self.where, **keys)


class RoutingFile(_Table):
    """A table with a row for each operation of each part. Its keys name its columns."""

    type: Text = declare(about="the column of the part")
    at: Text = declare(about="the column of the work centre, which is a phase")
    order: Text | None = declare(None, "the column of the operation's number")
    setup: Text | None = declare(None, "the column of the setup time")
    service: Text | None = declare(None, "the column of the time for the whole job")
    each: Text | None = declare(None, "the column of the time for each piece")
    lot: Text | None = declare(None, "the column of the part's lot size")
    spread: Text | None = declare(None, "makes each time uniform within so much, such as 20%")

    @model_validator(mode="after")
    def _check(self) -> Self:
        with located("spread"):
            share = self.spread and (fields.number(self.spread) if "$" not in self.spread else 0)
            if share and (share > 1 or not str(self.spread).endswith("%")):
                raise ValueError("write a percentage up to 100%, such as 20%")
        return self

    def read(self, data: DataFiles) -> Routings:
        """What the table says, before any spread."""
        columns = {key: getattr(self, key) for key in ("type", "at", "order", "lot", *TIMES)}
        return data.table(read_routings, self.source(data), _given(columns))


class OrderFile(_Table):
    """A table with a row for each order. It may have the other keys of arrivals too."""

    id: Text | None = declare(None, "the column of the order's number")
    time: Text | None = declare(None, "the column of the release; default all at the start")
    format: Text | None = declare(None, "a strptime pattern of the dates: '%d/%m/%Y'")


def _given(columns: Mapping[str, str | None]) -> frozendict[str, str]:
    return frozendict({role: heading for role, heading in columns.items() if heading})


def is_table(section: Any) -> bool:
    """Whether a section as typed names a file. A type that is called `file` does not."""
    file = entry(section, "file")
    return isinstance(file, str) and file not in ("", "null", "~")


def with_tables(document: Document, data: DataFiles) -> tuple[Document, Routings | None]:
    """The document with its tables written out, and its routings. Raises Mistake."""
    tree = document.tree
    streams = streams_in(tree)
    has_routings = is_table(entry(tree, "types"))
    if not (has_routings or any(map(is_table, streams))):
        return document, None
    tree = with_keywords(tree)
    tables: dict[int, OrderTable] = {}
    for index, stream in enumerate(streams := list(streams)):
        with located("arrivals", index):
            if is_table(stream):
                streams[index], tables[index] = _as_arrivals(stream, tree, data)
    if tables:
        tree["arrivals"] = streams if isinstance(tree["arrivals"], list) else streams[0]
    routings = None
    if has_routings:
        with located("types"):
            tree["types"], routings = _as_types(tree, data)
    for index, table in tables.items():
        with located("arrivals", index, "type"):
            _check_parts(table, tree.get("types"), routings)
    if routings and not any(entry(each, "route") for each in tree["types"].values()):
        advice = f"give them a 'type', such as {quote(next(iter(routings.routes)))}"
        raise Mistake(f"no arrivals bring any of its parts; {advice}", "types")
    return replace(document, tree=tree), routings


def named_tree(document: Document) -> Any:
    """The tree with the names that its tables bring, for paths; as it is if they cannot be read."""
    with suppress(ValueError):
        return with_tables(document, data_of(document))[0].tree
    return document.tree


def data_of(document: Document) -> DataFiles:
    """Its data files: those that it has read, and the folder for more."""
    if document.data:
        return document.data.copy()
    return DataFiles(document.file.parent if document.file else Path())


def _as_arrivals(stream: dict[str, Any], tree: Any, data: DataFiles) -> tuple[Any, OrderTable]:
    keys = with_keywords(stream)
    of_arrivals = {key: keys.pop(key) for key in Arrivals.known_keys() if key in keys}
    file = OrderFile.model_validate(keys)
    if clash := of_arrivals.keys() & {"interval", "rate", "times", "saturated", "population"}:
        raise Mistake("has no meaning beside a table of orders, whose 'time' it has", min(clash))
    columns = {"id": file.id, "time": file.time}
    if isinstance(of_arrivals.get("type"), str):
        columns["type"] = of_arrivals.pop("type")
    for key in ("size", "due"):
        columns[key] = of_arrivals.pop(key) if _is_heading(of_arrivals.get(key)) else None
    attributes = of_arrivals.get("attributes", {})
    if not isinstance(attributes, dict):
        raise Mistake("write a line for each column, such as 'weight: Net weight'", "attributes")
    if _is_heading(of_arrivals.get("priority")):
        attributes = attributes | {"priority": of_arrivals["priority"]}
        of_arrivals["priority"] = "job.priority"
    columns |= {ATTRIBUTE + name: typed for name, typed in attributes.items() if _is_heading(typed)}
    if not _given(columns):
        raise ValueError("name the columns of the orders, with id, type, time, due or size")
    time_unit = time_unit_in(tree)
    start = None
    with suppress(ValueError):  # it is reported when the model is read
        start = read_day(typed_at(tree, ("run", "start")))
    table = data.table(read_order_table, file.source(data), _given(columns), time_unit, start)
    orders = _orders(table, time_unit)
    # A formula may name only the attributes above it, and a column needs none.
    laws = {name: {"dist": "sequence", "values": v} for name, v in orders.attributes.items()}
    laws |= {name: typed for name, typed in attributes.items() if name not in laws}
    orders = replace(orders, attributes={name_key(n): v for n, v in orders.attributes.items()})
    of_arrivals |= {"times": orders} | ({"attributes": laws} if laws else {})
    return of_arrivals | ({"type": _mix(table.types)} if table.types else {}), table


def _is_heading(typed: Any) -> bool:
    return isinstance(typed, str) and bool(typed.strip()) and not _NO_HEADING.search(typed.strip())


def _orders(table: OrderTable, time_unit: str | None) -> Orders:
    """The table's numbers in the model's unit."""

    def converted(times: Series, unit: str | None) -> Series:
        return (
            replace(times, step=times.step * read_time(f"1 {unit}", time_unit)) if unit else times
        )

    released = converted(table.released, table.unit)
    attributes = {name: converted(*values) for name, values in table.attributes.items()}
    series = (released.steps, released.step, released.file, released.notes)
    return Orders(*series, table.ids, table.sizes, table.dues, attributes, table.first_day)


def _mix(types: list[str]) -> Mix:
    counts = Counter(types)
    indexes = {name: index for index, name in enumerate(counts)}
    shares = tuple(count / len(types) for count in counts.values())
    return Mix(tuple(map(fields.name, counts)), shares, tuple(map(indexes.__getitem__, types)))


def _as_types(tree: dict[str, Any], data: DataFiles) -> tuple[dict[str, Any], Routings]:
    """A type that is typed beside the file's keys amends the table's. Unordered parts drop out."""
    keys, typed = {}, {}
    for name, value in tree["types"].items():
        if keyword(name) in RoutingFile.known_keys() or (value and isinstance(value, str)):
            keys[name] = value
        else:
            typed[name] = value or {}
    file = RoutingFile.model_validate(keys)
    routings = file.read(data)
    without_table = tree | {"types": typed}
    phases = [name for where, name in names_in(tree) if where[0] == "phases"]
    lacking = {n: lines for n, lines in routings.centres.items() if not find_name(n, phases)}
    if lacking:
        advice = "add each under 'phases:', or correct the table"
        raise Mistake(f"{_listed('phase', lacking, routings.file, phases)}; {advice}", "at")
    wanted = set(map(name_key, owners_in(without_table))) - set(map(name_key, phases))
    types: dict[str, Any] = {}
    for part, route in routings.routes.items():
        if name_key(part) in wanted:
            lot = {"lot": str(routings.lots[part])} if part in routings.lots else {}
            types[part] = {"route": [_with_spread(each, file.spread) for each in route], **lot}
    parts = tuple(types)
    for name, value in typed.items():
        part = find_name(name, parts) or name
        types[part] = (
            types.get(part, {}) | with_keywords(value) if isinstance(value, dict) else value
        )
    return types, routings


def _with_spread(operation: dict[str, str], spread: str | None) -> dict[str, str]:
    if spread in (None, "", "0"):
        return operation
    return {key: text if key == "at" else f"{text} ± {spread}" for key, text in operation.items()}


def _check_parts(table: OrderTable, types: Any, routings: Routings | None) -> None:
    """Where types have routes, an order for a part that has none is a slip."""
    if not (
        isinstance(types, dict) and (routings or any(entry(t, "route") for t in types.values()))
    ):
        return
    known = tuple(types)
    unknown = {part for part in set(table.types) if not find_name(part, known)}
    lacking = defaultdict(list)
    for line, part in sorted(zip(table.lines, table.types, strict=False)) if unknown else ():
        if part in unknown:
            lacking[part].append(line)
    if lacking:
        parts = routings.routes if routings else known
        place = routings.file.name if routings else "'types:'"
        listed = _listed("route for", lacking, table.released.file, parts)
        raise ValueError(f"{listed}; add each to {place}, or correct the order")


def _listed(what: str, lines: Mapping[str, list[int]], file: Any, known: Iterable[str]) -> str:
    """Says which names of a table the model lacks, each with its lines and any likely meaning."""
    parts = []
    for name in list(lines)[:_MOST_NAMED]:
        advice = suggest(name, known)
        guess = f"; {advice}" if advice.endswith("?") else ""
        parts.append(f"{quote(name)} ({name_lines(lines[name])}{guess})")
    if more := len(lines) - len(parts):
        parts.append(f"{more:,} more")
    return f"in {file.name}, there is no {what} {listing(parts)}"
