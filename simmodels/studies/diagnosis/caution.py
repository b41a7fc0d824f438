"""A warning about a result. Python has taken the name Warning."""

from typing import NamedTuple


class Caution(NamedTuple):
    """A warning's kind, such as `overload`, and a message that says what to do."""

    kind: str
    message: str
