"""The names that a model has for a log's phases and types, and for the delays before them."""

import re
import unicodedata

from simmodels.model.fields import name_key

BEFORE = "before {}"  # a delay that is part of the wait at a phase
ON_THE_WAY = "way to {}"  # a delay that ends as the job arrives there

_LONGEST_NAME = 80
# These mean something else in a route, a mix or a path.
_TAKEN_WORDS = (
    *("run", "arrivals", "costs", "resources", "stocks", "types", "parameters", "line"),
    *("exit", "lost", "scrap", "continue", "shortest", "all", "if", "then", "dist", "null"),
)


class Names:
    """Gives phases and types names that a model accepts, no two of them alike."""

    def __init__(self) -> None:
        self.taken = set(_TAKEN_WORDS)
        self.changed: dict[str, str] = {}  # the log's spelling, by the new name

    def give(self, spelled: str, kind: str) -> str:
        """The nearest name to the log's that is still free. `kind` is phase or type."""
        bare = re.sub(r"\.(?=\d)", "_", printable(spelled)).replace(".", "")
        name = bare = " ".join(bare[:_LONGEST_NAME].split()) or "unnamed"
        count = 0
        while name_key(name) in self.taken:
            count += 1
            name = f"{bare} {kind}" if count == 1 else f"{bare} {kind} {count}"
        self.taken.add(name_key(name))
        if name != spelled:
            self.changed[name] = spelled
        return name


def printable(text: str) -> str:
    """The text with a space for each character that YAML or a terminal would not show."""
    kept = (" " if unicodedata.category(c) in ("Cc", "Cs", "Cn", "Zl", "Zp") else c for c in text)
    return "".join(kept)
