"""Columns that would mislead a model: identifiers, dates, and facts recorded because of the outcome."""

import numpy as np

from sic.cohort.sheet import Column
from sic.cohort.spelling import words

IDENTIFIER = "an identifier"
DATE = "a date"
_ID_WORDS = {
    *("id", "identifier", "mrn", "nhs", "patid", "pid", "ssn", "subjid", "usubjid", "uuid"),
    *("name", "firstname", "forename", "lastname", "surname"),
}
_PERSON_WORDS = {"case", "participant", "pat", "patient", "record", "row", "subject"}
_NUMBER_WORDS = {"code", "no", "nr", "num", "number"}
_DATE_WORDS = {"date", "datum", "dob", "dod", "dt", "timestamp"}
_OF_A_PERSON = {*_ID_WORDS, *_PERSON_WORDS, *_NUMBER_WORDS, "family", "first", "full", "given", "last"}
_FALSE_ALARM = 1e-4  # roughly, for each rule, however many columns there are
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


def identifies_patients(column: Column) -> bool:
    """By its name. With a few values `site_id` is a category, but `patient_id` still names patients."""
    if not named_as_identifier(column.name):
        return False
    personal = {
        word.removesuffix("id") or word for word in set(words(column.name)) - _ID_WORDS
    } <= _OF_A_PERSON
    return len(column.distinct[1]) > min(5 if personal else 50, len(column.sheet) / 5)


def numbers_are_serial(values: np.ndarray) -> bool:
    """Whole numbers that count the rows, or that nearly all differ and are too long to be measurements."""
    if len(values) < _FEWEST_TO_JUDGE or values[0] % 1 or (values % 1).any():
        return False
    if values.min() >= 1e7:
        return len(np.unique(values)) > 0.9 * len(values)
    dense = np.ptp(values) < (2 * len(values) if len(values) >= 50 else len(values))
    return bool(dense) and len(np.unique(values)) == len(values)


def numbers_are_dates(name: str, values: np.ndarray) -> bool:
    """Spreadsheet day counts, or 20200131, in a column that is named as a date."""
    return bool(_DATE_WORDS & set(words(name))) and np.nanmedian(values) >= 10_000


def least_evidence(n_columns: int) -> float:
    """The squared z score that one of so many columns needs before it is called a leak."""
    return 2 * np.log(max(n_columns, 1) / _FALSE_ALARM)


def confined(
    size: np.ndarray, hits: np.ndarray, cases: np.ndarray, purity: float, cover: float, threshold: float
) -> np.ndarray:
    """Whether `size` patients are nearly all cases (`hits`) and hold many of them, while the rest are not."""
    n, total = len(cases), cases.sum()
    evidence = n * (hits * float(n) - size * float(total)) ** 2
    evidence /= np.maximum(size * (n - size) * float(total * (n - total)), 1)
    unlike_the_rest = total - hits <= 0.7 * (n - size)
    return (hits >= purity * size) & (hits >= cover * total) & unlike_the_rest & (evidence > threshold)


def almost_only(members: np.ndarray, cases: np.ndarray, cover: float, threshold: float) -> np.ndarray:
    """Whether each column of a mask is confined to cases, and not just because the others are so few."""
    size, hits = members.sum(axis=0), members[cases].sum(axis=0)
    few_others = size - hits <= 0.1 * np.count_nonzero(~cases)
    return confined(size, hits, cases, 0.98, cover, threshold) & few_others


class LeakScreen:
    """Finds columns that restate the outcome, which no new patient has yet.

    These are left out unasked, so the rules are stricter than those by which the report names suspects.
    """

    def __init__(self, y: np.ndarray, n_columns: int) -> None:
        self.centred_time, self.threshold = y["time"] - y["time"].mean(), least_evidence(n_columns)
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
            for state, members in (("filled in", ~missing), ("empty", missing)) if missing.any() else ():
                if almost_only(members, event, 0.5, self.threshold):
                    return f"a likely leak: {state} almost only when the event occurred"
            sides = values[event & ~missing], values[~event & ~missing]
            if min(map(len, sides)) >= _FEWEST_TO_JUDGE and (
                _marks(*sides) or _marks(*sides[::-1]) or (categorical and _share_no_level(*sides))
            ):
                return "a likely leak: it repeats the event"
        if not categorical and len(values) - missing.sum() >= 2 * _FEWEST_TO_JUDGE:
            x, t = values[~missing], self.centred_time[~missing]
            x = x / max(np.abs(x).max(), 1e-300)  # so that no square overflows
            x, t = x - x.mean(), t - t.mean()
            if (x @ t) ** 2 > 0.999 * (x @ x) * (t @ t) > 1e-20:
                return "a likely leak: it repeats the follow-up time"
        return None


def _marks(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether one side has a single value that the other never has, give or take a few slips."""
    sample = np.sort(one[:: 1 + len(one) // 100])
    usual = sample[len(sample) // 2]
    slips = np.count_nonzero(one != usual) + np.count_nonzero(other == usual)
    return bool(slips <= 0.04 * min(len(one), len(other)))


def _share_no_level(one: np.ndarray, other: np.ndarray) -> bool:
    return not np.isin(one.astype(int), other.astype(int)).any()
