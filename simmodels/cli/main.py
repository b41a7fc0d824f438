"""The entry point: runs a command, and turns what goes wrong into a message and a status."""

import gc
import io
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import NoReturn

from simmodels.cli.arguments import parse_arguments
from simmodels.cli.commands import COMMANDS
from simmodels.cli.outlets import Outlets
from simmodels.errors import ModelError, NoAnswer, SearchStopped
from simmodels.output.text_layout import paragraph

_NO_ANSWER = 1
_BAD_INPUT = 2
_NOT_WRITTEN = 3
_INTERRUPTED = 130
_REQUESTS_TO_STOP = ("SIGTERM", "SIGHUP", "SIGBREAK")


def program() -> int:
    """Runs the command line as a whole process."""
    gc.freeze()  # going over what the imports made, again and again, took a tenth of a small run
    return main()


def main(words: Sequence[str] | None = None) -> int:
    """Runs the command that the words ask for, and returns its exit status."""
    outlets = Outlets()
    with _stopping_as_for_ctrl_c():
        status = _run(sys.argv[1:] if words is None else words, outlets)
    outlets.finish()
    if not outlets.failures or status not in (0, _NO_ANSWER):
        return status
    if outlets.written:
        outlets.tell(f"Still {outlets.files_written()}.")
    return _NOT_WRITTEN


def _run(words: Sequence[str], outlets: Outlets) -> int:
    help_text = io.StringIO()
    try:
        with redirect_stdout(help_text):  # argparse would hide a failure to print it
            arguments = parse_arguments(words)
        return COMMANDS[arguments.command](arguments, outlets)
    except SystemExit as stop:  # from argparse, after help or a mistake
        outlets.show(help_text.getvalue())
        return int(stop.code or 0)
    except ModelError as error:
        for problem in error.problems:
            outlets.tell(f"error: {problem}")
        return _BAD_INPUT
    except NoAnswer as error:
        outlets.tell(str(error))
        return _NO_ANSWER
    except MemoryError:
        outlets.tell("error: out of memory; if the line is overloaded, limit its queue")
        return _BAD_INPUT
    except KeyboardInterrupt as stop:
        outlets.tell(f"Interrupted; {outlets.files_written()}.")
        if isinstance(stop, SearchStopped):
            outlets.tell("\n".join(map(paragraph, str(stop).splitlines())))
        return _INTERRUPTED


@contextmanager
def _stopping_as_for_ctrl_c() -> Iterator[None]:
    """Treats requests to stop like Ctrl-C, so that drafts are removed.

    A signal that is ignored, as under nohup, stays ignored.
    """
    with ExitStack() as stack:
        for number in signal.Signals:
            if number.name in _REQUESTS_TO_STOP and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _interrupt)
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


def _interrupt(number: int, frame: object) -> NoReturn:
    if signal.Signals(number).name == "SIGHUP":
        signal.signal(number, signal.SIG_IGN)  # a closing terminal and its shell each send one
    raise KeyboardInterrupt
