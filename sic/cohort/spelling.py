"""When two pieces of text mean the same, and which texts mean that a value is missing."""

import re
import unicodedata

_SPREADSHEET_ERRORS = {"#div/0!", "#n/a", "#name?", "#null!", "#num!", "#ref!", "#value!"}
MISSING_LABELS = {"", ".", "na", "n/a", "n.a", "nan", "nat", "null", "<na>", "\\n", *_SPREADSHEET_ERRORS}
# These say that there is a value and nobody has it; the others may say that there is none.
UNKNOWN = {"?", "nk", "unk", "missing", "unknown", "not known", "not recorded"}
# Among labels these can be answers: "none" for complications, "-" for a negative test.
MISSING_VALUES = MISSING_LABELS | {
    *UNKNOWN,
    *("-", "--", "–", "—", "n.a.", "n.d.", "n/d", "nd", "none"),
    *("not applicable", "not available", "not done", "not measured"),
}
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff]")
_QUOTED = re.compile(r'"[^"]*"')  # CSV parsers keep the marks if padding comes before them
_NUMBER = re.compile(r"(-?)0*(\d+?)(?:[.,](\d*?)0*)?")


def tidy(text: str) -> str:
    """The text as it looks on screen: no padding, line breaks or invisible characters."""
    text = unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))
    return text[1:-1] if _QUOTED.fullmatch(text) else text


def name_key(name: str) -> str:
    """Equal for column names that differ only in case, padding, or spaces for underscores."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold().replace("_", " ")


def label_key(label: str) -> str:
    """Equal for `Male`, ` male` and `MALE.`, and for `2`, `02` and `2.0`."""
    key = unicodedata.normalize("NFKC", tidy(label)).casefold()
    if number := _NUMBER.fullmatch(key):
        key = "{}{}.{}".format(*number.groups(""))
    return key.removesuffix(".")


def words(name: str) -> list[str]:
    """`PatientID` and `patient_id` both give `["patient", "id"]`."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def counted(number: int, noun: str) -> str:
    """`1 row` or `2,000 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
