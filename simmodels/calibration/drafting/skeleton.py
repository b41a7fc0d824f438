"""The skeleton of a shop's model, from its routing table and perhaps its table of orders."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from simmodels.calibration.drafting.writing import comment, flow, setting
from simmodels.data.cells import has_value
from simmodels.data.logs.options import LogOptions
from simmodels.data.observations import naming_the_file
from simmodels.data.routings import TIMES, read_routings
from simmodels.data.source import Source
from simmodels.data.tables import read_content, read_rows
from simmodels.errors import ModelError, listing
from simmodels.text.quantities import last_unit
from simmodels.wording.figures import plural

# For each key, what its column's heading may say, the likeliest first. No column gets two keys.
_PART = (
    r"^(material|part|item|product|article|sku)( (no|nr|number|id|code))?$",
    r"material|part\b|item|product|article",
)
_OF_ROUTINGS = {
    "type": _PART,
    "at": (r"work ?cent|^wc$|work ?station", r"machine|station|resource|department|^at$|phase"),
    "setup": (r"set ?up|change ?over",),
    "each": (
        r"(/|\bper ).*(pc|piece|unit|part|item|ea|\d)|p(cs|ieces|arts) ?(/|per)",
        r"\brun|cycle|each",
    ),
    "lot": (r"\blot\b|batch",),
    "order": (r"^(op|oper|operation|step|seq|sequence)( (no|nr|number|seq))?$", r"\bop\b|\bseq"),
    "service": (r"time|duration|service|hours|minutes",),
}
_OF_ORDERS = {
    "type": _PART,
    "due": (r"due", r"deliver|promis|required|finish"),
    "time": (r"release", r"start|created|order date|arriv"),
    "size": (r"qty|quantity|pieces|pcs|size|amount",),
    "id": (r"order|\bwo\b|job|^id$",),
}
_ROWS_SEARCHED = 30


def _columns(source: Source, patterns: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    """The heading for each key, from the row near the top that has the most of them."""
    assert source.content is not None
    rows = read_rows(source.file, source.content, source.sheet, source.encoding, 2)
    best: dict[str, str] = {}
    for _, cells in islice(rows, _ROWS_SEARCHED):
        free = {re.sub(r"[\s_.#-]+", " ", c).strip().casefold(): c.strip() for c in cells[:200]}
        found = {}
        for key, choices in patterns.items() if not has_value(*cells) else ():
            fitting = (text for choice in choices for text in free if re.search(choice, text[:100]))
            if text := next(fitting, None):
                found[key] = free.pop(text)
        best = max(best, found, key=len)
    return best


def skeleton_if_routings(file: Path, orders: Path | None, given: Mapping[str, Any]) -> str | None:
    """The text of a model, if the file is a routing table. `given` are the options of a log."""
    options = LogOptions.of(given)
    if options.start or options.end or options.time:
        return None
    source = Source(file, options.sheet, options.encoding, unit=options.unit, where=options.where)
    source = source._replace(content=read_content(file))
    with naming_the_file(file):
        columns = _columns(source, _OF_ROUTINGS)
    columns |= {
        key: named for key, named in (("type", options.type), ("at", options.phase)) if named
    }
    if {"type", "at"} <= columns.keys() and (orders or columns.keys() & {"setup", "each", "order"}):
        return _skeleton(source, columns, orders)
    if orders:
        raise ModelError(
            f"{file}: name the columns of the part with --type and of the work centre with --phase"
        )
    return None


def _skeleton(source: Source, columns: dict[str, str], orders: Path | None) -> str:
    """A model that names the tables' columns, and has a phase for each work centre."""
    with naming_the_file(source.file):
        routings = read_routings(source, {k: v for k, v in columns.items() if k != "lot"})
    options = {key: getattr(source, key) for key in ("sheet", "encoding", "unit")}
    types: dict[str, Any] = {
        "file": source.file.as_posix(),
        **{k: v for k, v in options.items() if v},
    }
    types |= (
        {"where": {name: list(values) for name, values in source.where}} if source.where else {}
    )
    types |= {key: columns[key] for key in ("type", "order", "at", *TIMES) if key in columns}
    steps = [operation for route in routings.routes.values() for operation in route]
    units = Counter(last_unit(each.get("each") or each.get("service") or "") for each in steps)
    unit = max(filter(None, units), key=units.__getitem__, default=None)

    counts = f"{plural(len(routings.routes), 'part')} and {plural(len(steps), 'operation')}"
    lines = comment(f"Made from {source.file.name}: {counts}. Check that each key has its column.")
    lines += [line for note in routings.notes for line in comment(note)]
    lines += setting(
        "time_unit", unit or "min", 0, "" if unit else "no heading names a unit: is it this?"
    )
    lines += ["", "types:"]
    lines += (line for key, value in types.items() for line in setting(key, value, 2))
    lines.append("  spread: 20%  # a guess at how far real times are from the table's")
    if "lot" in columns:
        lines.append(
            f"  # lot: {flow(columns['lot'])}  # if orders go through in lots of this size"
        )
    lines += ["", *_arrivals(orders, columns["type"]), ""]
    lines += comment("The tables do not tell the working hours, or the machines of each centre.")
    lines += ["shifts: {Mon-Fri: 6:00-22:00, at_end: pause}", "phases:"]
    rule = (
        {"discipline": "earliest_due"} if any(line.startswith("  due:") for line in lines) else {}
    )
    lines += (f"  - {flow({'name': name, 'channels': 1, **rule})}" for name in routings.centres)
    return "\n".join(lines) + "\n"


def _arrivals(orders: Path | None, part: str) -> list[str]:
    keys = {"file": "orders.csv", "id": "Order", "type": part}
    keys |= {"time": "Release", "due": "Due", "size": "Qty"}
    lines = comment("Name your table of orders and its columns here, or add --orders FILE.")
    if orders:
        with naming_the_file(orders):
            found = _columns(Source(orders, content=read_content(orders)), _OF_ORDERS)
            if "type" not in found:
                raise ValueError("no heading seems to name the part; leave out --orders")
        lacking = [key for key in _OF_ORDERS if key not in found]
        lines = comment(f"No column was found for {listing(lacking)}.") if lacking else []
        keys = {"file": orders.as_posix()} | {key: found[key] for key in keys if key in found}
    return [*lines, "arrivals:", *(line for k, v in keys.items() for line in setting(k, v, 2))]
