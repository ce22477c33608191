"""The file of new patients."""

from argparse import Namespace
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sic.cli.output import as_text
from sic.cohort import Template
from sic.cohort.numbers import only_numbers
from sic.cohort.sheet import row_list


@dataclass(frozen=True)
class Patients:
    """The new patients. `unseen` marks, by column, labels that the cohort lacks."""

    X: pd.DataFrame
    unseen: dict[str, np.ndarray]
    ids: dict[str, list[str]]
    survived: np.ndarray | None
    remarks: list[str]


def read_patients(template: Template, arguments: Namespace) -> Patients:
    """Read NEW as the cohort was read."""
    sheet = template.open(arguments.new, [name for name in (arguments.id, arguments.survived) if name])
    X, unseen = template.predictors(sheet)
    ids, survived = {}, None
    if (name := template.options.id) and sheet.matches(name):
        ids[name] = list(map(as_text, sheet.column(name).text.fill_null("").to_pylist()))
    if not ids and len(sheet.skipped):
        raise ValueError(
            f"{sheet.source} is empty in {row_list(sheet.skipped)}, so the output would not line up with "
            "the patients below. Remove empty rows, or name an identifier to copy with --id."
        )
    if arguments.survived:
        column, advice = sheet.column(arguments.survived), "--survived needs a time from 0 in every row."
        survived = only_numbers(column, advice)
        if (wrong := ~(survived >= 0)).any():
            raise ValueError(f"{column.holding(wrong)} {advice}")
    return Patients(X, unseen, ids, survived, sheet.remarks)
