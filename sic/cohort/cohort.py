"""A cohort ready for analysis, with an account of how it came from the user's file."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class ColumnNote:
    """What became of one column: its role if it was `used`, or else why it was left out.

    `gaps` counts its missing values exactly, so it is for the user and stays out of the report.
    """

    name: str
    used: bool
    role_or_reason: str
    gaps: str = ""


@dataclass(frozen=True)
class Cohort:
    """Predictors and outcomes of the patients who can be analysed.

    Attributes
    ----------
    X : DataFrame
        Predictors: floats, or text or pandas categories, with NaN where missing. The index is 0, 1, ...
    y : ndarray
        Fields `event` and `time`, as `sic.make_outcome` builds them.
    entry : ndarray or None
        When each patient came under observation, on the scale of `time`.
    source : str
        The file's name, without its folder.
    time_column, event_column : str
        Where the outcome came from. With dates, `time_column` names both columns.
    unit : str or None
        The unit of time, in the plural, if it is known.
    causes : dict
        Event code in `y` to label. There is one item, for code 1, unless risks compete.
    columns : list of ColumnNote
        Every column of the file, in order.
    flow : list of (str, int)
        Numbers of rows: those in the file, those left out for each reason, and those analysed.
    extras : DataFrame
        The columns asked for as subgroups or fold groups, row for row with `X`.
    """

    X: pd.DataFrame
    y: np.ndarray
    entry: np.ndarray | None = None
    source: str = "cohort"
    time_column: str = "time"
    event_column: str = "event"
    unit: str | None = None
    causes: dict[int, str] = field(default_factory=lambda: {1: "event"})
    columns: list[ColumnNote] = field(default_factory=list)
    flow: list[tuple[str, int]] = field(default_factory=list)
    extras: pd.DataFrame = field(default_factory=pd.DataFrame)
