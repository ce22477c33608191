"""Columns that would mislead a model: identifiers, dates, and facts recorded because of the outcome."""

import numpy as np

from sic.cohort.spelling import words

IDENTIFIER = "an identifier"
DATE = "a date"
_ID_WORDS = {
    "id",
    "identifier",
    "index",
    "mrn",
    "name",
    "nhs",
    "patid",
    "pid",
    "ssn",
    "subjid",
    "usubjid",
    "uuid",
}
_PERSON_WORDS = {"case", "participant", "pat", "patient", "record", "row", "subject"}
_NUMBER_WORDS = {"code", "no", "nr", "num", "number"}
_DATE_WORDS = {"date", "datum", "dob", "dod", "dt", "timestamp"}
_FEWEST_TO_JUDGE = 10  # with fewer rows on either side, a column can match the outcome by chance


def named_as_identifier(name: str) -> bool:
    """True for `id`, `PatientID`, `patient no` and `MRN`; false for `lipid` and `comorbidity index`."""
    parts = words(name)
    if parts[-1:] == ["index"] or parts[:1] == ["index"]:
        return parts in (["index"], ["index", "level"])
    stem = "".join(parts).removesuffix("id")
    return (
        bool(_ID_WORDS & {*parts[-1:], *parts[:1]})
        or stem in _PERSON_WORDS | {"unnamed"}
        or (
            len(parts) == 2
            and parts[0] in _PERSON_WORDS | {"hospital", "study"}
            and parts[1] in _NUMBER_WORDS
        )
    )


def numbers_are_serial(values: np.ndarray) -> bool:
    """Whole numbers, all different, that run without gaps or are too long to be measurements."""
    if len(values) < _FEWEST_TO_JUDGE or values[0] % 1 or (values % 1).any():
        return False
    dense = np.ptp(values) < (2 * len(values) if len(values) >= 50 else len(values))
    return bool(dense or values.min() >= 1e7) and len(np.unique(values)) == len(values)


def numbers_are_dates(name: str, values: np.ndarray) -> bool:
    """Spreadsheet day counts, or 20200131, in a column that is named as a date."""
    return bool(_DATE_WORDS & set(words(name))) and np.nanmedian(values) >= 10_000


class LeakScreen:
    """Finds columns that restate the outcome, which no new patient has yet."""

    def __init__(self, y: np.ndarray) -> None:
        self.centred_time = y["time"] - y["time"].mean()
        self.events = [
            event
            for event in (y["event"] == 1, *([y["event"] > 0] if y["event"].max() > 1 else []))
            if min(event.sum(), (~event).sum()) >= _FEWEST_TO_JUDGE
        ]

    def reason(self, values: np.ndarray, categorical: bool) -> str | None:
        """Why the column is a leak, if it is one. `values` are numbers or level numbers, NaN if missing."""
        missing = np.isnan(values)
        for event in self.events:
            if (missing == event).all() or (missing != event).all():
                state = "empty" if missing[event][0] else "filled in"
                return f"a likely leak: {state} exactly when the event occurred"
            if _separates(values[event & ~missing], values[~event & ~missing], categorical):
                return "a likely leak: it repeats the event"
        if not categorical and len(values) - missing.sum() >= 2 * _FEWEST_TO_JUDGE:
            x, t = values[~missing], self.centred_time[~missing]
            x = x / max(np.abs(x).max(), 1e-300)  # so that no square overflows
            x, t = x - x.mean(), t - t.mean()
            if (x @ t) ** 2 > 0.999 * (x @ x) * (t @ t) > 1e-20:
                return "a likely leak: it repeats the follow-up time"
        return None


def _separates(with_event: np.ndarray, without: np.ndarray, categorical: bool) -> bool:
    """Whether one side has a single value that the other never has, or no category is on both sides."""
    if min(len(with_event), len(without)) < _FEWEST_TO_JUDGE:
        return False
    if categorical:
        return not np.isin(with_event.astype(int), without.astype(int)).any()
    return any(
        (one == one[0]).all() and not (other == one[0]).any()
        for one, other in ((with_event, without), (without, with_event))
    )
