"""The commands and their options."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simmodels.errors import quote, suggest
from simmodels.model.fields import whole
from simmodels.runs.runs import ENGINES
from simmodels.version import __version__

FIT_OPTIONS = {
    "column": "lengths of time: a heading, or a number from 1",
    "start": "a column of clock times or dates",
    "end": "the column to subtract the start from",
    "gaps": "a column of stamps: fit the times between them",
    "within": "with --gaps, a column such as session: no gap spans two of its values",
    "rate": "a column of arrivals: estimate their rate by time of day",
    "every": "with --rate, the length of a step; default 1h",
    "period": "with --rate, after which it repeats; default 24h",
    "where": "COLUMN=VALUE: keep only these rows; may be repeated",
    "by": "a column: fit each of its values apart",
    "date": "the column with the day of clock times, or none",
    "stamp_format": "a strptime pattern of the stamps, such as %%H%%M",
    "unit": "of bare numbers in the file",
    "time_unit": "of the results",
    "sheet": "of a workbook, or all",
    "encoding": "of the text; default UTF-8",
}

LOG_OPTIONS = {
    "job": "the column that names the job or case",
    "phase": "the column that names the station or activity",
    "start": "the column of the time when work starts",
    "end": "the column of the time when work ends",
    "duration": "the column of the length of the work, in place of --start or --end",
    "arrived": "the column of the time when the job joins the queue",
    "type": "the column of the job's type",
    "channel": "the column of the machine or person",
    "time": "the column of stamps, if each row has one",
    "event": "the column that then says start or complete, if any does",
    "job_names": "daily if jobs' numbers are used again each day, or unique",
    "where": FIT_OPTIONS["where"],
    **{key: FIT_OPTIONS[key] for key in ("date", "stamp_format", "sheet", "unit", "encoding")},
}

_RUN_SETTINGS = ("seed", "replications", "duration", "warmup", "jobs", "confidence")
_DESIGN_OPTIONS = ("--vary", "--require", "--minimize", "--maximize")
_ADVICE = {  # for options that a command does not have
    **{f"--{key}": f"write --set run.{key}=VALUE" for key in _RUN_SETTINGS},
    **dict.fromkeys(_DESIGN_OPTIONS, "use the command sweep or optimize"),
    **dict.fromkeys(("--log", "--events", "--every", "--histogram"), "use the command run"),
    **dict.fromkeys(("--for", "--shifts"), "use the command staff"),
    "--uncertain": "use the command run, compare or optimize",
}


class _Store(argparse.Action):
    """Keeps an option's value. A second file or objective would silently displace the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        is_single = self.type is Path or self.dest in ("minimize", "maximize")
        if option_string and is_single and getattr(namespace, self.dest) != self.default:
            parser.error(f"{option_string} is given twice; give it once")
        setattr(namespace, self.dest, values)


def _text(word: str) -> str:
    """Takes what the locale could not decode as UTF-8. Paths are better left as they came."""
    return word.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def _assignment(text: str) -> tuple[str, str]:
    path, equals, value = _text(text).partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {quote(text)} as PATH=VALUE: main.channels=3")
    return path.strip(), value.strip()


def _count(text: str) -> int:
    try:
        return whole(1, 10**18)(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _model_and_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a YAML file")
    parser.add_argument(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="PATH=VALUE",
        help="change a setting, such as auxiliary.channels=3 (repeatable)",
    )


def _model_options(parser: argparse.ArgumentParser) -> None:
    _model_and_settings(parser)
    parser.add_argument(
        "--metrics",
        action="append",
        default=[],
        metavar="NAMES",
        help="show these metrics: all, or a list such as served,*.wait_p95",
    )
    _output_options(parser)


def _output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", type=str.lower, choices=("table", "json", "csv"), default="table"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="write .csv, .json, .xlsx, or the main chart as .png or .svg",
    )
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="write a page with charts")


def add_log_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that say how to read an event log."""
    group = parser.add_argument_group("columns of the log (one from run --log needs none)")
    for option, about in LOG_OPTIONS.items():
        action = "append" if option == "where" else "store"
        group.add_argument(f"--{option.replace('_', '-')}", action=action, help=about)


def _work_options(parser: argparse.ArgumentParser) -> None:
    _model_options(parser)
    _engine_options(parser)


def _engine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine",
        type=str.lower,
        choices=ENGINES,
        default="auto",
        help="the same results, at different speeds",
    )
    parser.add_argument(
        "--workers", type=_count, metavar="N", help="default: all cores, when the work repays it"
    )
    parser.add_argument("--cluster", metavar="ADDRESS", help="send the work to a Dask scheduler")


def _requirement_options(parser: argparse.ArgumentParser) -> None:
    _work_options(parser)
    parser.add_argument(
        "--require",
        action="append",
        default=[],
        metavar="TEXT",
        help='such as "main.wait_p95 <= 10 min" (repeatable)',
    )


def _staff_options(parser: argparse.ArgumentParser) -> None:
    _model_and_settings(parser)
    parser.add_argument("--for", required=True, metavar="NAME", help="a phase or a resource")
    parser.add_argument(
        "--require",
        action="append",
        default=[],
        metavar="TEXT",
        help='what each period must meet, such as "agents.on_time_share >= 80%%" (repeatable)',
    )
    parser.add_argument(
        "--every", default="1 h", metavar="TIME", help="the length of a period; default 1h"
    )
    parser.add_argument(
        "--shifts",
        action="append",
        default=[],
        metavar="SPANS",
        help="the shifts that people can work, such as 8:00-16:00,12:00-20:00",
    )
    _output_options(parser)
    _engine_options(parser)


def _uncertain_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--uncertain",
        type=_assignment,
        action="append",
        default=[],
        metavar="PATH=+-SHARE",
        help='try a guess at both ends, such as "*.service=+-15%%" (repeatable)',
    )


def _design_options(parser: argparse.ArgumentParser) -> None:
    _requirement_options(parser)
    parser.add_argument(
        "--minimize",
        metavar="METRIC",
        help="a metric or a setting; default cost_rate, or cost for a fixed lot",
    )
    parser.add_argument("--maximize", metavar="METRIC", help="a metric or a setting")
    parser.add_argument(
        "--vary",
        type=_assignment,
        action="append",
        required=True,
        metavar="PATH=VALUES",
        help='values to try: 1..6, 2,4,8 or 0.5..2:0.25; "*.queue=0..9" varies all (repeatable)',
    )


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    """Reads a command and its options. After help or a mistake it raises SystemExit."""
    parser = argparse.ArgumentParser(
        prog="simmodels",
        description="How many machines, and how much waiting room, does this line need?",
        epilog="To begin: simmodels open",
    )
    parser.add_argument("--version", action="version", version=f"simmodels {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, about: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        command.register("type", None, _text)  # for every option that names no type
        command.register("action", None, _Store)
        return command

    live = command("open", "change a line and see its answer, on a page in your browser")
    live.add_argument("model", type=Path, nargs="?", metavar="MODEL", help="default: the examples")
    live.add_argument("--no-browser", action="store_true", help="only print the page's address")
    live.add_argument("--port", type=int, default=0, metavar="N", help="default: a free one")

    run = command("run", "simulate a model (the word run may be left out)")
    _work_options(run)
    _uncertain_option(run)
    run.add_argument("--log", type=Path, metavar="FILE.csv", help="write a row for every visit")
    run.add_argument(
        "--every", metavar="TIME", help="the main metrics period by period, such as 1h"
    )
    run.add_argument(
        "--histogram",
        action="append",
        default=[],
        metavar="NAME=RANGE",
        help="a frequency table, such as main.wait=0..60:5 or in_system=0..10 (repeatable)",
    )
    run.add_argument("--events", type=_count, metavar="N", help="list the first N steps")

    _design_options(command("sweep", "simulate every combination of some settings"))

    optimize = command("optimize", "find the best design")
    _design_options(optimize)
    _uncertain_option(optimize)
    optimize.add_argument(
        "--tolerance",
        default="1%",
        help="how far from the best will do: a share (default 1%%) or an amount",
    )
    optimize.add_argument("--max-jobs", type=_count, metavar="N", help="the effort limit")
    optimize.add_argument(
        "--search",
        default="auto",
        metavar="HOW",
        help="exhaustive, local, or auto (default): local where the designs are too many",
    )

    about = "set scenarios against the line as it is, or rank what one more of each thing buys"
    compare = command("compare", about)
    _requirement_options(compare)
    _uncertain_option(compare)

    _staff_options(command("staff", "find how many people each hour of a day or a week needs"))
    _model_options(command("theory", "give exact steady-state values, or say why there are none"))

    fit = command("fit", "fit distributions to observed times")
    fit.add_argument(
        "data", type=Path, metavar="DATA", help="a CSV, TSV, text or xlsx file, packed or not"
    )
    for option, about in FIT_OPTIONS.items():
        action = "append" if option == "where" else "store"
        fit.add_argument(f"--{option.replace('_', '-')}", action=action, help=about)
    fit.add_argument(
        "--uptime",
        action="store_true",
        help="the rows are stops, from --start to --end: fit their breakdowns",
    )
    _output_options(fit)

    check = command("check", "say whether a model behaves like the line in an event log")
    _model_and_settings(check)
    check.add_argument("data", type=Path, metavar="LOG", help="a file with a row for each visit")
    _output_options(check)
    add_log_options(check)

    new = command("new", "print a commented model to start from")
    new.add_argument("example", nargs="?", metavar="EXAMPLE")
    new.add_argument(
        "--from", type=Path, metavar="FILE", help="make it from an event log, or a routing table"
    )
    new.add_argument(
        "--orders", type=Path, metavar="FILE", help="the orders, beside a routing table"
    )
    new.add_argument("--out", type=Path, metavar="FILE.yaml", help="save it in a new file")
    new.add_argument(
        "--open",
        action="append",
        metavar="HOURS",
        help='the hours of work, if the log cannot show them: "Mon-Fri 9:00-17:00"',
    )
    add_log_options(new)
    command("schema", "print the JSON Schema of a model file, for editors")

    if not words or words[0] == "help":
        words = [*words[1:2], "--help"]
    if (first := words[0]) not in (*commands.choices, "-h", "--help", "--version"):
        if first.isalpha() and not Path(first).is_file():
            parser.error(
                f"{quote(first)} is not a command or a file; {suggest(first, commands.choices)}"
            )
        words = ["run", *words]
    arguments, extra = parser.parse_known_args(words)
    if extra:
        parser.error(_unexpected(extra[0], arguments))
    return arguments


def _unexpected(word: str, arguments: argparse.Namespace) -> str:
    option = word.partition("=")[0]
    command = arguments.command
    if not option.startswith("-"):
        return f'{quote(_text(word))} is not expected; put a value with spaces in "double quotes"'
    known = [f"--{key}".replace("_", "-") for key in vars(arguments)]
    known = [key for key in known if key not in ("--command", "--model", "--data", "--example")]
    advice = _ADVICE.get(option) if "model" in arguments else None
    return f"{command} has no option {option}; {advice or suggest(option, [*known, '--help'])}"
