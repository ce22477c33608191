"""A cohort from a file, and other files read in the same way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sic.cohort import screening
from sic.cohort.cohort import Cohort, ColumnNote
from sic.cohort.events import Events
from sic.cohort.labels import match_labels, read_labels
from sic.cohort.numbers import only_numbers, read_numbers, without_bounds
from sic.cohort.opening import open_sheet
from sic.cohort.options import Options
from sic.cohort.outcome import FollowUp, read_follow_up
from sic.cohort.predictors import Judge, Verdict
from sic.cohort.sheet import Column, Sheet, among, missing_remark
from sic.cohort.spelling import MISSING_VALUES
from sic.data import listing
from sic.preprocessing import FEW_LEVELS, Schema


@dataclass(frozen=True)
class Template:
    """What it takes to read another file as the cohort was read."""

    schema: Schema
    options: Options
    separator: str | None = None
    decimal: str | None = None

    def open(self, location: str | Path, also: Sequence[str] = ()) -> Sheet:
        """The table that has the predictors, and `also` some other columns."""
        sheet = open_sheet(location, [*self.schema.names, *also], self.options.encoding, self.options.decimal)
        # A few rows may not show their decimal mark; a file of the cohort's kind shares the cohort's.
        return (
            replace(sheet, decimal=sheet.decimal or self.decimal)
            if sheet.separator == self.separator
            else sheet
        )

    def predictors(self, sheet: Sheet) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
        """The cohort's predictors in another file, and by column a mask of labels that the cohort lacks."""
        values, unseen, gaps = {}, {}, []
        for position, name in enumerate(self.schema.names):
            column = sheet.column(name)
            if position in self.schema.levels:
                labels, new = match_labels(column, self.schema.levels[position], self.options.missing)
                values[name], missing = labels.values, (labels.codes < 0) & ~new
                if new.any():
                    unseen[name] = new
                    sheet.remarks.append(
                        f"{column.holding(new)} The cohort has only {listing(map(repr, labels.levels))}, "
                        "so that counts as missing."
                    )
            else:
                column = without_bounds(column, self.options.missing) if self.options.read_bounds else column
                advice = (
                    "The cohort has numbers there. Correct those cells, or see --missing and --read-bounds."
                )
                values[name] = only_numbers(column, advice, self.options.missing)
                missing = np.isnan(values[name])
            if missing.any():
                gaps.append((column, missing))
        if gaps:
            shown = [f"{column.name} ({missing_remark(column, missing)})" for column, missing in gaps[:10]]
            more = f" and {len(gaps) - 10:,} more columns" if len(gaps) > 10 else ""
            sheet.remarks.append(f"{sheet.source} has gaps in {', '.join(shown)}{more}.")
        return pd.DataFrame(values), unseen


@dataclass(frozen=True)
class Reading:
    """A cohort, and what reading it has shown.

    Attributes
    ----------
    remarks : list of str
        What the user should be told, besides the fate of each column.
    repeated_id : str or None
        An identifier that several rows share. It is in `cohort.extras`.
    """

    cohort: Cohort
    template: Template
    events: Events
    remarks: list[str]
    repeated_id: str | None = None


def read_cohort(
    location: str | Path,
    options: Options,
    subgroups: Sequence[str] = (),
    group_by: str | None = None,
    needs_id: bool = True,
) -> Reading:
    """Read a cohort from a CSV, TSV, Excel or Parquet file.

    Parameters
    ----------
    location : str or Path
        The file. `book.xlsx#name` means one sheet of a workbook.
    options : Options
        The outcome's columns, and anything else that the file does not show.
    subgroups, group_by : sequence of str, str
        Columns to keep in `cohort.extras`, under these names. `group_by` is no predictor unless chosen.
    needs_id : bool
        Whether the column `options.id` must be in this file, rather than only among the new patients.

    Raises
    ------
    ValueError
        If the file is wrong or ambiguous. The message names the file, the column and the rows.
    """
    options.check_outcome_is_named()
    whole = open_sheet(location, options.outcome_columns, options.encoding, options.decimal)
    if options.id and needs_id:
        whole.column(options.id)
    follow_up = read_follow_up(whole, options)
    sheet = follow_up.sheet
    verdicts = _verdicts(follow_up, options, group_by)
    used = {name: verdict.values for name, verdict in verdicts.items() if verdict.values is not None}
    if not used:
        reasons = listing(f"{name!r} is {verdict.text}" for name, verdict in verdicts.items())
        raise ValueError(f"{sheet.source} has no column to predict from{f': {reasons}' if reasons else ''}.")
    X = pd.DataFrame({name: _as_predictor(values) for name, values in used.items()})
    schema = Schema.infer(X, forget_lone_labels=True)  # as the estimator will
    template = Template(schema, options, sheet.separator, sheet.decimal)

    extras = _subgroups(sheet, subgroups, verdicts, options)
    if group_by:
        extras[group_by] = _groups(sheet.column(group_by))
    repeated_id = None
    identifiers = [name for name, verdict in verdicts.items() if verdict.text == screening.IDENTIFIER]
    for name in (*sheet.matches(options.id), *identifiers) if options.id else identifiers:
        if (patients := _shared_ids(sheet.column(name))) is not None:
            repeated_id = name
            extras.setdefault(name, patients)
            break
    cohort = _cohort(X, follow_up, len(whole), verdicts, extras, options)
    return Reading(cohort, template, follow_up.events, sheet.remarks, repeated_id)


def read_external(location: str | Path, like: Reading) -> Reading:
    """Read a validation cohort with the outcome coding and the predictors of another."""
    options = like.template.options
    whole = like.template.open(location, options.outcome_columns)
    follow_up = read_follow_up(whole, options, like.events)
    sheet = follow_up.sheet
    X, _ = like.template.predictors(sheet)
    verdicts = dict.fromkeys(sheet.cells, Verdict("not a predictor in the cohort"))
    verdicts |= {sheet.column(name).name: Verdict("as in the cohort", X[name].to_numpy()) for name in X}
    extras = _subgroups(sheet, filter(sheet.matches, like.cohort.extras), verdicts, options)
    cohort = replace(_cohort(X, follow_up, len(whole), verdicts, extras, options), causes=like.cohort.causes)
    return Reading(cohort, like.template, follow_up.events, sheet.remarks)


def _verdicts(follow_up: FollowUp, options: Options, group_by: str | None) -> dict[str, Verdict]:
    sheet = follow_up.sheet
    chosen, categorical = set(sheet.names(options.columns)), set(sheet.names(options.categorical))
    if outcomes := (chosen | categorical) & follow_up.roles.keys():
        raise ValueError(
            sheet.column(outcomes.pop()).about("is part of the outcome, so it cannot be a predictor")
        )
    reasons = {name: "not in --columns" for name in sheet.cells if chosen and name not in chosen}
    reasons |= dict.fromkeys(sheet.names(options.exclude), "excluded")
    wanted = (chosen | categorical) - reasons.keys()
    # An identifier that is left out anyway still shows which rows are one patient's.
    reasons |= {
        name: screening.IDENTIFIER
        for name in sheet.cells
        if name not in wanted and screening.identifies_patients(Column(sheet, name))
    }
    if group_by and (name := sheet.column(group_by).name) not in chosen:
        reasons[name] = "it groups the folds"
    reasons |= dict.fromkeys(sheet.matches(options.id) if options.id else [], screening.IDENTIFIER)
    judge = Judge(screening.LeakScreen(follow_up.y, len(sheet.cells)), options.missing, options.read_bounds)
    return {
        name: Verdict(reasons[name])
        if name in reasons
        else judge.verdict(Column(sheet, name), name in wanted, name in categorical)
        for name in sheet.cells
        if name not in follow_up.roles
    }


def _as_predictor(values: np.ndarray) -> np.ndarray | pd.Categorical:
    """As plain text, many numeric codes would be refused by the estimator as measurements."""
    many_labels = values.dtype == object and len(pd.unique(values)) > FEW_LEVELS
    return pd.Categorical(values) if many_labels else values


def _cohort(
    X: pd.DataFrame,
    follow_up: FollowUp,
    n_rows: int,
    verdicts: dict[str, Verdict],
    extras: dict[str, np.ndarray],
    options: Options,
) -> Cohort:
    sheet, roles = follow_up.sheet, follow_up.roles
    dropped = [("Left out: outcome unknown", n_rows - len(X))] if len(X) < n_rows else []
    return Cohort(
        X,
        follow_up.y,
        follow_up.entry,
        source=sheet.source,
        time_column=follow_up.time_column,
        event_column=sheet.column(options.event).name,
        unit=options.unit,
        causes=follow_up.events.names,
        columns=[
            ColumnNote(name, True, roles[name])
            if name in roles
            else ColumnNote(name, verdicts[name].values is not None, verdicts[name].text, verdicts[name].gaps)
            for name in sheet.cells
        ],
        flow=[("Rows in the file", n_rows), *dropped, ("Analysed", len(X))],
        extras=pd.DataFrame(extras, index=X.index),
    )


def _subgroups(
    sheet: Sheet, names: Iterable[str], verdicts: dict[str, Verdict], options: Options
) -> dict[str, np.ndarray]:
    """A predictor's own values, so that the groups are spelled as everywhere else."""
    groups = {}
    for name in names:
        column = sheet.column(name)
        if (values := verdicts.get(column.name, Verdict("")).values) is None:
            numbers, stray = read_numbers(column, options.missing)
            values = read_labels(column, options.missing).values if stray.any() else numbers
        groups[name] = values
    return groups


def _groups(column: Column) -> np.ndarray:
    labels = read_labels(column)
    if (labels.codes < 0).any():
        raise ValueError(
            f"{column.about('is missing', labels.codes < 0)} --group-by needs a group for every row."
        )
    return labels.values


def _shared_ids(column: Column) -> np.ndarray | None:
    """A number for each patient, if some patient has several rows. A row with no identifier stands alone."""
    codes, texts = column.distinct
    patients = np.where(among(texts, MISSING_VALUES)[codes], -1 - np.arange(len(codes)), codes)
    repeats = pd.Series(patients).duplicated().to_numpy()
    if not repeats.any():
        return None
    column.sheet.remarks.append(
        f"{column.about('repeats an earlier value', repeats)} Each row counts as a patient of its own."
    )
    return patients
