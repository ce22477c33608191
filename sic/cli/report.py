"""`sic report`."""

from argparse import Namespace

from sic.cli.account import account
from sic.cli.model import options_from, unshrunk_columns
from sic.cli.output import check_output, say, starts_with, write
from sic.cohort import read_cohort, read_external
from sic.cohort.opening import file_of

_PAGE = rb"(?s)\s*<!DOCTYPE html>.*<title>Validation report: "


def run(arguments: Namespace) -> None:
    """Validate the model on a cohort and write the page."""
    inputs = [file_of(name) for name in (arguments.cohort, arguments.external) if name]
    output = check_output(arguments.output, inputs, "HTML", lambda path: starts_with(path, _PAGE))
    reading = read_cohort(arguments.cohort, options_from(arguments), arguments.subgroups, arguments.group_by)
    external = read_external(arguments.external, reading) if arguments.external else None
    unshrunk = unshrunk_columns(reading, arguments.unshrunk)
    say(account(reading))
    if reading.repeated_id and not arguments.group_by:
        say(f"Rows with the same {reading.repeated_id!r} stay within one fold.")
    if external:
        say(account(external))

    from sic.report import render_report

    page = render_report(
        reading.cohort,
        horizons=sorted(set(map(float, arguments.at))) or None,
        external=external.cohort if external else None,
        subgroups=list(dict.fromkeys(arguments.subgroups)),
        group_by=arguments.group_by or reading.repeated_id,
        cause=1 if len(reading.cohort.causes) > 1 else None,
        unshrunk=unshrunk,
        seed=arguments.seed,
        progress=True,
    )
    write(page, output)
    say(f"Wrote {arguments.output}.")
