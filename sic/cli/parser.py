"""The command's options."""

import codecs
import re
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from typing import Any, NoReturn

from sic import __version__

FILE = "a CSV, TSV, Excel or Parquet file with a row per patient"
QUICK_START = """\
try it:
  sic example
  sic predict simulated_cohort.csv simulated_new_patients.csv --time years --event died --id id --at 1 5
  sic report simulated_cohort.csv --time years --event died --unit years --at 1 5 -o report.html

`sic COMMAND --help` lists a command's options. Nothing leaves this computer."""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"sic: error: {message}. See `{self.prog} --help`.\n")


def build_parser() -> ArgumentParser:
    """The parser of `sic` and its commands."""
    parser = _Parser(
        prog="sic",
        description="Survival In-Context: from a cohort's spreadsheet to validated risks.",
        epilog=QUICK_START,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"sic {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, usage: str) -> ArgumentParser:
        description = f"{purpose[0].upper()}{purpose[1:]}."
        return commands.add_parser(
            name,
            help=purpose,
            description=description,
            usage=f"sic {name} {usage}",
            prog=f"sic {name}",
            allow_abbrev=False,
        )

    outcome = "--time COL --event COL"
    predict = command(
        "predict", "write new patients' risks as CSV", f"COHORT NEW {outcome} --at T [T ...] [options]"
    )
    predict.add_argument("cohort", metavar="COHORT", help=f"{FILE}, or a model saved by `sic fit`")
    predict.add_argument("new", metavar="NEW", help="the patients to predict for, with the same predictors")
    _add_list(predict, "--at", "T", "horizons, in the unit of time", type=_horizon, required=True)
    predict.add_argument(
        "--interval",
        nargs="?",
        const=0.9,
        type=_level,
        metavar="LEVEL",
        help="add an interval for each risk (0.9 unless a level follows)",
    )
    predict.add_argument(
        "--explain", action="store_true", help="add each column's part of the log relative hazard"
    )
    predict.add_argument(
        "--survived", metavar="COL", help="column of NEW with the time each patient has already survived"
    )
    predict.add_argument("-o", "--output", metavar="FILE", help="write here instead of to standard output")

    fit = command(
        "fit",
        "save a model that `predict` takes in place of the cohort",
        f"COHORT {outcome} -o FILE [options]",
    )
    fit.add_argument("cohort", metavar="COHORT", help=FILE)
    fit.add_argument("-o", "--output", metavar="FILE", required=True, help="the model, such as model.sic")

    report = command(
        "report", "validate the model on a cohort, in one HTML page", f"COHORT {outcome} -o FILE [options]"
    )
    report.add_argument("cohort", metavar="COHORT", help=FILE)
    report.add_argument("-o", "--output", metavar="FILE", required=True, help="the page, such as report.html")
    _add_list(report, "--at", "T", "horizons (default: chosen from the follow-up)", type=_horizon)
    report.add_argument("--external", metavar="FILE", help="a second cohort, for validation only")
    _add_list(report, "--subgroups", "COL", "columns whose groups are also scored one by one")
    report.add_argument("--group-by", metavar="COL", help="keep each value, such as a site, within one fold")
    report.add_argument("--seed", type=_seed, default=0, metavar="N", help="seed of the folds (default: 0)")

    for reader in (predict, fit, report):
        _add_cohort_options(reader)

    example = command(
        "example", "write a simulated cohort and new patients to try the commands on", "[FOLDER]"
    )
    example.add_argument("folder", nargs="?", default=".", metavar="FOLDER", help="default: the current one")
    return parser


def _add_cohort_options(parser: ArgumentParser) -> None:
    outcome = parser.add_argument_group("outcome")
    outcome.add_argument("--time", metavar="COL", help="length of follow-up")
    outcome.add_argument("--start", metavar="COL", help="date when follow-up starts, instead of --time")
    _add_list(outcome, "--end", "COL", "date when it ends; of several columns, the first that is filled in")
    outcome.add_argument(
        "--unit",
        type=lambda unit: unit.lower().removesuffix("s") + "s",
        choices=["days", "weeks", "months", "years"],
        help="unit of the horizons: needed with dates; with --time it names that column's unit",
    )
    outcome.add_argument(
        "--entry", metavar="COL", help="time or date of coming under observation, if delayed"
    )
    outcome.add_argument("--event", metavar="COL", help="whether follow-up ended in the event: 1 or 0")
    _add_list(outcome, "--event-value", "CODE", "the codes that mean the event; the others are censored")
    _add_list(outcome, "--competing", "CODE", "the codes of competing events, each a cause of its own")
    outcome.add_argument(
        "--drop-incomplete", action="store_true", help="leave out rows with an unknown outcome"
    )

    columns = parser.add_argument_group("predictors (by default, every column that can be one)")
    columns.add_argument("--id", metavar="COL", help="identifier: no predictor, and copied to predictions")
    _add_list(columns, "--columns", "COL", "use only these")
    _add_list(columns, "--exclude", "COL", "leave these out")
    _add_list(
        columns, "--categorical", "COL", "read these as unordered categories, even if they hold numbers"
    )
    _add_list(columns, "--unshrunk", "COL", "do not shrink the effects of these, such as a treatment")
    _add_list(columns, "--missing", "CODE", "further codes for a missing value, such as 999")
    columns.add_argument("--read-bounds", action="store_true", help="read <5 as 5, and >90 as 90")

    spelling = parser.add_argument_group("spelling (only needed when a message asks)")
    spelling.add_argument("--date-format", type=_date_format, metavar="FORMAT", help="such as %%d/%%m/%%Y")
    spelling.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    spelling.add_argument("--encoding", type=_encoding, metavar="NAME", help="of text files (default: UTF-8)")


def _add_list(group: Any, option: str, metavar: str, purpose: str, **more: Any) -> None:
    group.add_argument(option, nargs="+", action="extend", default=[], metavar=metavar, help=purpose, **more)


def _number(text: str, low: float, high: float, expected: str) -> float:
    try:
        if low < (number := float(text)) < high:
            return number
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not {expected}")


def _horizon(text: str) -> str:
    """Kept as typed, since it becomes part of a column's name."""
    _number(text, -1e-300, float("inf"), "a time, such as 5 or 0.5; put spaces between several")
    return text.strip()


def _level(text: str) -> float:
    return _number(text, 0, 1, "a level between 0 and 1, such as 0.95")


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0")
    return int(text)


def _date_format(text: str) -> str:
    parts = re.findall(r"%(.?)", text)
    if len(set(parts)) < max(len(parts), 3) or not set(parts) <= set("aAbBdfHImMpSyYz"):
        raise ArgumentTypeError(f"{text!r} is not a format such as %d/%m/%Y (day, month, year)")
    return text


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ArgumentTypeError(f"{name!r} is not an encoding, such as cp1252 or utf-16") from None
    return codecs.lookup(name).name
