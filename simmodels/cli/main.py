"""The entry point: runs a command, and turns what goes wrong into a message and a status."""

import io
import os
import signal
import sys
from collections.abc import Sequence

from simmodels.cli.arguments import parse_arguments
from simmodels.cli.commands import COMMANDS
from simmodels.errors import ModelError, NoAnswer


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What is redirected may be read back as a model or a result, so it is always UTF-8.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    try:
        arguments = parse_arguments(sys.argv[1:] if words is None else words)
        status = COMMANDS[arguments.command](arguments)
        sys.stdout.flush()
    except ModelError as error:
        for problem in error.problems:
            print(f"error: {problem}", file=sys.stderr)
        return 2
    except NoAnswer as error:
        print(error, file=sys.stderr)
        return 1
    except MemoryError:
        print("error: out of memory; if the line is overloaded, limit its queue", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted; no file was written.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    finally:
        signal.signal(signal.SIGTERM, previous)
    return status
