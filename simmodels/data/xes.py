"""Reads an XES event log as the rows of a table."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from simmodels import limits
from simmodels.data.cells import Row

_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!--|!DOCTYPE|log\b)|(\xff\xfe<\0|\xfe\xff\0<)")


def is_xes(content: bytes) -> bool:
    """Whether a file is XML. The only XML that holds a table here is XES."""
    return bool(_START.match(content))


def xes_rows(content: bytes) -> Iterator[Row]:
    """A header, and a row for each event with the number of its line.

    A heading is an attribute's key. That of a trace begins with `case:`, as in `case:concept:name`.
    """
    reader = _Reader()
    try:
        reader.parser.Parse(content, True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"this cannot be read as XES: {error}") from None
    if not reader.events:
        raise ValueError("this XML has no events in traces, so it is no XES log; save it as CSV")
    yield 1, list(reader.columns)
    for line, of_event, of_trace in reader.events:
        cells = [""] * len(reader.columns)
        for column, value in (*of_trace, *of_event):
            cells[column] = value
        yield line, cells


_Values = list[tuple[int, str]]  # each with the number of its column


class _Reader:
    """Collects the attributes of events and of traces, but not those nested in other attributes."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = {}
        self.events: list[tuple[int, _Values, _Values]] = []
        self._path: list[str] = []
        self._of_trace: _Values = []
        self._known: dict[tuple[int, str], tuple[int, str]] = {}  # so that repeats share memory
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = lambda _: self._path.pop()
        self.parser.StartDoctypeDeclHandler = self._refuse_entities

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._path.append(tag.rpartition(":")[2])
        match self._path:
            case ["log", "trace"]:
                self._of_trace = []
            case ["log", "trace", "event"]:
                self.events.append((self.parser.CurrentLineNumber, [], self._of_trace))
            case ["log", "trace", _]:
                self._add(self._of_trace, "case:", attributes)
            case ["log", "trace", "event", _]:
                self._add(self.events[-1][1], "", attributes)

    def _add(self, values: _Values, prefix: str, attribute: dict[str, str]) -> None:
        column = self.columns.setdefault(prefix + attribute.get("key", ""), len(self.columns))
        if column >= limits.XES_KEYS:
            raise ValueError(f"it has more kinds of attribute than the limit of {column:,}")
        value = column, attribute.get("value", "")
        values.append(self._known.setdefault(value, value))

    def _refuse_entities(self, *_: object) -> None:
        raise ValueError("XES needs no DOCTYPE, and entities are not expanded; remove the DOCTYPE")
