"""`sic fit`."""

from argparse import Namespace

from sic.cli.account import account
from sic.cli.model import Model, options_from, unshrunk_columns
from sic.cli.output import check_output, say
from sic.cohort import read_cohort
from sic.cohort.opening import file_of
from sic.storage import is_saved_model


def run(arguments: Namespace) -> None:
    """Fit a cohort and save the model."""
    output = check_output(arguments.output, [file_of(arguments.cohort)], "a model", is_saved_model)
    reading = read_cohort(arguments.cohort, options_from(arguments))
    unshrunk = unshrunk_columns(reading, arguments.unshrunk)
    say(account(reading))
    Model.fit(reading, unshrunk).save(output)
    say(f"Saved {arguments.output}. Use it with: sic predict {arguments.output} NEW --at T")
