"""The skeleton of a shop's model, from its routing table and perhaps its table of orders."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from simmodels.calibration.drafting.writing import comment, flow, setting
from simmodels.data.cells import has_value
from simmodels.data.logs.options import LogOptions
from simmodels.data.observations import naming_the_file
from simmodels.data.routings import TIMES, read_routings
from simmodels.data.source import Source
from simmodels.data.tables import read_content, read_rows, read_sheets
from simmodels.data.xes import is_xes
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
    "time": (r"release", r"start", r"created|order date|arriv"),
    "size": (r"(open|remaining|balance).*(qty|quantity)", r"qty|quantity|pieces|pcs|size|amount"),
    "id": (r"order|\bwo\b|job|^id$",),
}
_NO_WORK = re.compile(r"cost|price|[$€£]|queue|move|wait|transit|lead|scrap|complete")
_ROWS_SEARCHED = 30


class _Columns(NamedTuple):
    """The heading for each key, and the headings that are left over."""

    named: dict[str, str]
    others: list[str]

    def remark(self) -> list[str]:
        return comment(f"Columns that are not used: {listing(self.others)}.") if self.others else []


def _columns(source: Source, patterns: Mapping[str, tuple[str, ...]]) -> _Columns:
    """From the row near the top that has the most of the keys."""
    assert source.content is not None
    rows = read_rows(source.file, source.content, source.sheet, source.encoding, 2)
    best = _Columns({}, [])
    for _, cells in islice(rows, _ROWS_SEARCHED):
        free = {re.sub(r"[\s_.#-]+", " ", c).strip().casefold(): c.strip() for c in cells[:200]}
        found = {}
        for key, choices in patterns.items() if not has_value(*cells) else ():
            usable = [text for text in free if key == "due" or not _NO_WORK.search(text)]
            fitting = (t for choice in choices for t in usable if re.search(choice, t[:100]))
            if text := next(fitting, None):
                found[key] = free.pop(text)
        if len(found) > len(best.named):
            best = _Columns(found, list(filter(None, free.values())))
    return best


def _best_sheet(source: Source, patterns: Mapping[str, tuple[str, ...]]) -> Source:
    """One workbook may hold both tables."""
    assert source.content is not None
    sheets: list[str] = []
    with suppress(ValueError):  # it is no workbook
        sheets = [] if source.sheet else list(read_sheets(source.file, source.content))
    each = (source._replace(sheet=name) for name in sheets if len(sheets) > 1)
    return max(each, key=lambda sheet: len(_columns(sheet, patterns).named), default=source)


def skeleton_if_routings(file: Path, orders: Path | None, given: Mapping[str, Any]) -> str | None:
    """The text of a model, if the file is a routing table. `given` are the options of a log."""
    options = LogOptions.of(given)
    if options.start or options.end or options.time or options.duration:
        return None
    if not (orders or file.is_file()):
        return None  # a model cannot name a pipe, and a look into one would use it up
    source = Source(file, options.sheet, options.encoding, unit=options.unit, where=options.where)
    content = read_content(file)
    if is_xes(content):
        return None
    source = source._replace(content=content)
    with naming_the_file(file):
        source = _best_sheet(source, _OF_ROUTINGS) if orders else source
        found = _columns(source, _OF_ROUTINGS)
    columns = found.named
    columns |= {
        key: named for key, named in (("type", options.type), ("at", options.phase)) if named
    }
    if {"type", "at"} <= columns.keys() and (orders or columns.keys() & {"setup", "each", "order"}):
        others = [heading for heading in found.others if heading not in columns.values()]
        return _skeleton(source, _Columns(columns, others), orders)
    if orders:
        raise ModelError(
            f"{file}: name the columns of the part with --type and of the work centre with --phase"
        )
    return None


def _skeleton(source: Source, found: _Columns, orders: Path | None) -> str:
    """A model that names the tables' columns, and has a phase for each work centre."""
    columns = found.named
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
    question = "" if unit else "the heading of the run time names no unit: is it this?"
    lines += setting("time_unit", unit or "min", 0, question)
    lines += ["", *found.remark(), "types:"]
    remarks = {"service": "for the whole order; write 'each' if it is for each piece"}
    for key, value in types.items():
        lines += setting(key, value, 2, remarks.get(key, ""))
    lines.append("  spread: 20%  # a guess at how far real times are from the table's")
    if "lot" in columns:
        lines.append(
            f"  # lot: {flow(columns['lot'])}  # if orders go through in lots of this size"
        )
    of_orders, remark = _arrivals(orders, columns["type"])
    lines += ["", *remark, "arrivals:"]
    for key, value in of_orders.items():
        lines += setting(key, value, 2)
    lines.append("")
    lines += comment("The tables do not tell the working hours, or the machines of each centre.")
    lines += ["shifts: {Mon-Fri: 6:00-22:00, at_end: pause}", "phases:"]
    rule = {"discipline": "earliest_due"} if "due" in of_orders else {}
    lines += (f"  - {flow({'name': name, 'channels': 1, **rule})}" for name in routings.centres)
    return "\n".join(lines) + "\n"


def _arrivals(orders: Path | None, part: str) -> tuple[dict[str, str], list[str]]:
    """The keys of the arrivals, and the comment that goes above them."""
    keys = {"file": "orders.csv", "id": "Order", "type": part}
    keys |= {"time": "Release", "due": "Due", "size": "Qty"}
    lines = comment("Name your table of orders and its columns here, or add --orders FILE.")
    if orders:
        with naming_the_file(orders):
            source = _best_sheet(Source(orders, content=read_content(orders)), _OF_ORDERS)
            columns = _columns(source, _OF_ORDERS)
            found = columns.named
            if "type" not in found:
                raise ValueError("no heading seems to name the part; leave out --orders")
        lacking = [key for key in _OF_ORDERS if key not in found]
        lines = comment(f"No column was found for {listing(lacking)}.") if lacking else []
        lines += columns.remark()
        place = {"file": orders.as_posix()} | ({"sheet": source.sheet} if source.sheet else {})
        keys = place | {key: found[key] for key in keys if key in found}
    return keys, lines
