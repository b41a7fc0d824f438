"""Standard output, standard error and files, any of which may fail without stopping the others."""

import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TextIO

_CHARACTERS_AT_ONCE = 1 << 20  # a long text would be copied whole to be encoded


class Outlets:
    """Prints for a command, and records what was and was not written."""

    def __init__(self) -> None:
        self.written: list[Path] = []
        self.failures: list[str] = []
        self.has_saved_result = False
        sys.stdout = _prepared(sys.stdout)
        sys.stderr = _prepared(sys.stderr)

    def show(self, text: str) -> None:
        """Prints on standard output or, if that fails and no file has the result, on the other."""
        if not self._send(text, sys.stdout, "standard output") and not self.has_saved_result:
            self.tell(text)

    def tell(self, text: str) -> None:
        """Prints on standard error."""
        self._send(text, sys.stderr, "standard error")

    def finish(self) -> None:
        """Sends what libraries have printed, then says what could not be written."""
        self._send("", sys.stdout, "standard output")
        self._send("", sys.stderr, "standard error")
        for failure in list(self.failures):
            self.tell(f"error: {failure}")

    def files_written(self) -> str:
        """The files that are complete, as words for a message."""
        if not self.written:
            return "no file was written"
        return "wrote " + " and ".join(map(str, self.written))

    def _send(self, text: str, stream: TextIO, name: str) -> bool:
        if stream.closed:
            return False
        try:
            if text:
                # The line's end goes separately: an unbuffered stream hides a write cut short.
                text = text.removesuffix("\n")
                for start in range(0, len(text), _CHARACTERS_AT_ONCE):
                    stream.write(text[start : start + _CHARACTERS_AT_ONCE])
                stream.write("\n")
            stream.flush()
        except OSError as error:
            with suppress(OSError):
                stream.close()  # or Python would try again as it exits, and print the error
            if isinstance(error, BrokenPipeError):  # the reader, such as `head`, has seen enough
                return True
            self.failures.append(f"{name}: cannot be written: {(error.strerror or '').lower()}")
            return False
        return True


def _prepared(stream: TextIO | None) -> TextIO:
    if stream is None:
        # It was closed from the start. Libraries need a stream, and writing to this one fails.
        descriptor = os.open(os.devnull, os.O_RDONLY)
        os.set_inheritable(descriptor, True)
        stream = os.fdopen(descriptor, "w", closefd=False)
    if isinstance(stream, io.TextIOWrapper):
        # What is redirected may be read back as a model or a result, so it is always UTF-8.
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    return stream
