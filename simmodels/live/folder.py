"""The model's folder: the only place where the page reads and writes."""

from dataclasses import dataclass, field
from pathlib import Path

from simmodels import limits
from simmodels.errors import ModelError, Problem, quote
from simmodels.output.files import real_path, whole_file
from simmodels.text.documents import read_bytes

MODEL_SUFFIXES = (".yaml", ".yml")
_LONGEST_NAME = 200  # bytes


class Conflict(ModelError):
    """Saving would replace something that the page has not seen."""


@dataclass
class Work:
    """A model as one tab of the browser has it.

    Attributes:
        name: Of its file, which may not exist yet.
        opened: Its text as it was opened.
        saved: Its text in the file, as the page last saw that; None if it has none.
        tables: The data files that came with it, by name, until they are saved beside it.
    """

    name: str
    text: str
    opened: str
    saved: str | None = None
    tables: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Folder:
    """Opens and saves models. `given` is the one named on the command line, which may be a link."""

    path: Path
    given: str | None = None

    def models(self) -> list[str]:
        """The names of the model files in it."""
        found = (each.name for each in self.path.iterdir() if each.suffix.lower() in MODEL_SUFFIXES)
        return sorted(name for name in found if not name.startswith("."))

    def open(self, name: str) -> Work:
        """A model from its file."""
        text = text_of(read_bytes(self._model(name), limits.MODEL_BYTES), name)
        return Work(name, text, text, text)

    def save(self, work: Work) -> None:
        """Writes a model and its tables, each whole or not at all. Raises Conflict."""
        path = self._model(work.name)
        on_disk = read_bytes(path, limits.MODEL_BYTES) if path.exists() else None
        if on_disk is not None and work.saved is None:
            raise Conflict(f"There is a file called {work.name} already.")
        if on_disk is not None and text_of(on_disk, work.name) != work.saved:
            raise Conflict(f"{work.name} has changed on disk since this page read it.")
        new = {self._file(name): content for name, content in work.tables.items()}
        for table in filter(Path.exists, list(new)):
            if read_bytes(table, limits.DATA_BYTES) != new.pop(table):
                raise ModelError(
                    f"This folder has another {table.name}. Move it away, and save again."
                )
        text = work.text.replace("\n", "\r\n") if b"\r\n" in (on_disk or b"") else work.text
        for target, content in (new | {path: text.encode()}).items():
            with whole_file(target) as draft:
                draft.write_bytes(content)

    def _model(self, name: str) -> Path:
        if Path(name).suffix.lower() not in MODEL_SUFFIXES:
            raise ModelError(f"The name of a model must end in .yaml, and {quote(name)} does not.")
        return self._file(name)

    def _file(self, name: str) -> Path:
        path = self.path / plain_name(name)
        if name != self.given and not real_path(path).is_relative_to(real_path(self.path)):
            raise ModelError(f"{name} is a link to a file outside this folder.")
        return path


def plain_name(name: str) -> str:
    """The name, if it is that of a file and leads to no other folder."""
    is_plain = name.isprintable() and not set(name) & set("/\\:") and name.strip(". ")
    if not is_plain or len(name.encode()) > _LONGEST_NAME:
        raise ModelError(f"{quote(name)} is not the name of a file; use no / or \\ or : in it.")
    return name


def text_of(content: bytes, name: str) -> str:
    """The text of a model file, with the line ends that a page uses."""
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeError:
        raise ModelError(
            Problem("is not UTF-8 text; save it as plain text in UTF-8", name)
        ) from None
