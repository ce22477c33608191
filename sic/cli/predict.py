"""`sic predict`."""

from argparse import Namespace

import numpy as np
import pandas as pd

from sic.cli.account import abridged, account
from sic.cli.extrapolation import reasons_of
from sic.cli.model import Model, options_from, unshrunk_columns
from sic.cli.output import as_text, check_output, say, starts_with, write
from sic.cli.patients import Patients, read_patients
from sic.cohort import read_cohort
from sic.cohort.opening import file_of
from sic.cohort.spelling import counted
from sic.data import listing
from sic.storage import is_saved_model

_HEADER = rb".*,extrapolation,extrapolation_reason"


def run(arguments: Namespace) -> None:
    """Predict for new patients from a cohort or a saved model."""
    source, options = file_of(arguments.cohort), options_from(arguments)
    inputs, output = [source, file_of(arguments.new)], None
    if arguments.output:
        output = check_output(arguments.output, inputs, "CSV", lambda path: starts_with(path, _HEADER))
    if arguments.survived and arguments.interval:
        raise ValueError("--interval is for risks from time 0, so it cannot be combined with --survived.")
    horizons = {text: float(text) for text in arguments.at}
    if source.suffix == ".sic" or is_saved_model(source):
        model = Model.load(source, options, arguments.unshrunk)
        patients = read_patients(model.template, arguments)
        say(_model_account(source.name, model))
    else:  # both files are read first, so that a mistake in either is the only message
        reading = read_cohort(arguments.cohort, options, needs_id=False)
        unshrunk = unshrunk_columns(reading, arguments.unshrunk)
        patients = read_patients(reading.template, arguments)
        say(account(reading))
        model = Model.fit(reading, unshrunk)

    columns = _risks(model, patients, horizons, arguments.interval)
    reasons = reasons_of(model, patients, horizons)
    columns |= {
        "extrapolation": (reasons != "").astype(int),
        "extrapolation_reason": list(map(as_text, reasons)),
    }
    if arguments.explain:
        cause = list(model.causes)[:1] if len(model.causes) > 1 else []
        parts = model.estimator.explain(patients.X, *cause)
        columns |= {f"contribution_{name}": parts[name].to_numpy() for name in parts}
    table = pd.concat([pd.DataFrame(patients.ids), pd.DataFrame(columns)], axis=1)
    header = list(map(as_text, table.columns))
    for remark in (*abridged(patients.remarks), *_cautions(model, patients, horizons, reasons)):
        say(remark)
    write(table.to_csv(index=False, header=header, float_format="%.6g", lineterminator="\n"), output)


def _model_account(name: str, model: Model) -> str:
    options = model.template.options
    unit = options.unit or (f"the unit of {options.time!r}" if options.time else "the unit it was fitted in")
    return (
        f"{name}: a fitted model, with follow-up to {model.estimator.follow_up_:,.6g} in {unit}.\n"
        f"  Predictors: {listing(model.template.schema.names, most=30)}"
    )


def _risks(
    model: Model, patients: Patients, horizons: dict[str, float], level: float | None
) -> dict[str, np.ndarray | list[str]]:
    """The event of interest first, and then each competing cause."""
    estimator, times, competing = model.estimator, list(horizons.values()), len(model.causes) > 1
    curves = estimator.predict_incidence(patients.X) if competing else estimator.predict_curves(patients.X)
    if patients.survived is not None:
        curves = curves.conditional(patients.survived)
    risks = curves.at(times) if competing else 1 - curves.at(times)[:, None]
    columns: dict[str, np.ndarray | list[str]] = {}
    for position, (code, label) in enumerate(model.causes.items()):
        figures = {"risk": risks[:, position]}
        if level and competing:
            figures["low"], figures["high"] = estimator.predict_interval(patients.X, times, level, cause=code)
        elif level:
            figures["high"], figures["low"] = 1 - np.array(
                estimator.predict_interval(patients.X, times, level)
            )
        cause = f"_of_{label.replace(' ', '_')}" if position else ""
        for at, horizon in enumerate(horizons):
            columns |= {
                f"{name}{cause}_at_{horizon}": figures[name][:, at]
                for name in ("risk", "low", "high")
                if name in figures
            }
    return columns


def _cautions(model: Model, patients: Patients, horizons: dict[str, float], reasons: np.ndarray) -> list[str]:
    follow_up, cautions = model.estimator.follow_up_, []
    if len(model.causes) > 1:
        event, *others = model.causes.values()
        cautions.append(
            f"risk_at_T is the cumulative incidence of {event}, with {listing(others)} competing."
        )
    if model.template.options.entry and patients.survived is None:
        cautions.append(
            "Risks run from time 0. For patients known to be event-free at a later time, such as their "
            "age at entry, name that column of NEW with --survived."
        )
    if late := [text for text, time in horizons.items() if time > follow_up]:
        cautions.append(
            f"--at {' '.join(late)} is beyond follow-up, which ends at {follow_up:,.6g}. No data support "
            "it: each curve is continued at its own average hazard. Is the horizon in the unit of time?"
        )
    elif flagged := int((reasons != "").sum()):
        cautions.append(f"{counted(flagged, 'prediction')} of {len(reasons):,} flagged as extrapolation.")
    return cautions
