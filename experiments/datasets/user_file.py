"""A cohort from the user's own file, read as the `sic` command reads it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.errors import BenchmarkError
from sic.cohort import Options, read_cohort

LISTS = ("end", "event_value", "columns", "exclude", "categorical", "missing")


def read(path: str, **options: Any) -> tuple[pd.DataFrame, np.ndarray]:
    """Return `(X, y)`, and print what was left out. `options` are the fields of `sic.cohort.Options`."""
    for name, value in options.items():  # YAML reads `2` as a number, and one item needs no brackets
        if name in LISTS:
            options[name] = [str(item) for item in (value if isinstance(value, list) else [value])]
    try:
        reading = read_cohort(Path(path).expanduser(), Options(**options))
    except ValueError as error:
        hint = " Here an option such as --event-value is written dataset.loader.event_value=VALUE."
        raise BenchmarkError(f"{error}{hint if ' --' in str(error) else ''}") from error
    cohort = reading.cohort
    if cohort.entry is not None or len(cohort.causes) > 1:
        raise BenchmarkError("The benchmark takes one kind of event and no delayed entry. Use `sic report`.")
    if reading.repeated_id:
        raise BenchmarkError(
            f"Rows share a value of {reading.repeated_id!r}, so one patient could be in both the training "
            "and the test rows. Keep one row a patient."
        )
    left_out = [f"Left out {note.name!r}: {note.role_or_reason}." for note in cohort.columns if not note.used]
    for remark in [*reading.remarks, *left_out]:
        print(remark)
    return cohort.X, cohort.y
