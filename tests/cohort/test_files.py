import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from sic import limits

CLEAN = "id,bili,sex,t,e\nP1,1.5,male,10,1\nP2,1234.25,female,20.5,0\nP3,,male,30,1\nP4,0.125,female,40,0\n"
EXPECTED = pd.DataFrame({"bili": [1.5, 1234.25, np.nan, 0.125], "sex": ["male", "female"] * 2})
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.25", '"1,234.25"'),
    "title": "Registry export; ward 3, 2024\n\nsep=,\nt,days\n" + CLEAN,
    "empty rows": CLEAN.replace("P2", "\n  \n,,,,\n,,\nP2") + ",,,,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",male", ', "male"'),
    "recased outcome names": CLEAN.replace("t,e", "T,E"),
    "recased label": CLEAN.replace(",male,30", ",MALE.,30"),
    "missing as a word": CLEAN.replace(",,", ",N/A,"),
    "true and false": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"),
    "codes with a point": CLEAN.replace(",1\n", ",1.0\n"),
    "line break in a name": CLEAN.replace("id,", '"patient\nid",'),
}


def assert_clean(reading):
    assert_frame_equal(reading.cohort.X, EXPECTED)
    assert reading.cohort.y.tolist() == [(True, 10), (False, 20.5), (True, 30), (False, 40)]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_csv_file_gives_the_same_cohort(read, form):
    assert_clean(read(FORMS[form]))


def test_excel_and_parquet_give_the_same_cohort(read, file, tmp_path):
    table = pd.read_csv(file(CLEAN)).astype({"sex": "category", "e": bool})
    table.to_parquet(tmp_path / "c.parquet")
    assert_clean(read(tmp_path / "c.parquet"))
    with pd.ExcelWriter(tmp_path / "c.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"About": ["a cover sheet"]}).to_excel(book, sheet_name="Notes")
        table.fillna({"bili": "n/a"}).to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    assert_clean(read(tmp_path / "c.XLSX"))


def test_a_sheet_must_be_named_when_several_fit(read, file, tmp_path):
    table = pd.read_csv(file(CLEAN))
    with pd.ExcelWriter(tmp_path / "c.xlsx") as book:
        table.assign(t=[1, 2, -3, 4]).to_excel(book, sheet_name="Old", index=False, startrow=3)
        table.to_excel(book, sheet_name="Current", index=False)
    with pytest.raises(ValueError, match=r"'Old', 'Current' all have.*c\.xlsx#Old"):
        read(tmp_path / "c.xlsx")
    assert_clean(read(tmp_path / "c.xlsx#current"))
    with pytest.raises(ValueError, match="'t' is negative in row 7"):
        read(tmp_path / "c.xlsx#Old")


def test_rows_are_numbered_as_in_a_spreadsheet(read):
    text = 'Title\n\nx,note,t,e\n1,"two\nlines",1,1\n\n \n,,,\n2,,-2,1\n3,,3,0\n'
    with pytest.raises(ValueError, match=r"cohort\.csv: column 't' is negative in row 8\."):
        read(text)


def test_skipped_rows_are_announced(read):
    remarks = " ".join(read("Title\n" + CLEAN.replace("P2", "\nP2")).remarks)
    assert "header is in row 2" in remarks and "1 empty row (row 4)" in remarks


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,t,e\n", "no rows below"),
        ("x,t,e\n1,1,1\n2,2\n", "row 3 has 2 fields, but the header in row 1 has 3"),
        ("x,t,e\n" + "1,5,1,1\n" * 9, "row 2 has 4 fields"),
        ("x,x,t,e\n1,1,1,1\n", "more than one column named 'x'"),
        ("x,tt,e\n1,1,1\n", "no column 't'. Its columns are 'x', 'tt', 'e'"),
        ("a;b\n1;1\n", "no columns 't', 'e'. Its columns are 'a', 'b'"),
        (CLEAN + "Total,1235,,100.5,2\n", "'Total' in row 6"),
        (CLEAN + "Mean,412,,25,0.5\n", "'Mean' in row 6"),
        ('t,e,note\n1,1,"open\n2,1,b\n3,0,c\n', "'note' has a quotation mark in row 2"),
        ('x,note,t,e\n1,"tall,1,1\n2,6",2,1\n3,c,3,0\n', "'note' has a quotation mark in row 2"),
        ("x;t;e\n1.234;1;1\n950;2;1\n", r"'1\.234' in row 2.*--decimal"),
        ('x,t,e\n"1,234",1,1\n950,2,1\n', "'1,234' in row 2.*--decimal"),
        ("x;t;e\n1,5;1;1\n2,5;1;1\n3.5;2;1\n", r"'3\.5' in row 4"),
    ],
)
def test_a_broken_or_ambiguous_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_the_decimal_mark_comes_from_the_option_or_from_another_column(read):
    text = "x;t;e\n1.234;1;1\n950;2;1\n"
    assert read(text, decimal=".").cohort.X.x[0] == 1.234
    assert read(text, decimal=",").cohort.X.x[0] == 1234
    assert read(text.replace(";2;", ";2,5;")).cohort.X.x[0] == 1234
    assert read(text.replace(";", ",")).cohort.X.x[0] == 1.234


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_never_guessed(read, file, encoding):
    path = file(CLEAN.replace("female", "féminin"), encoding=encoding)
    with pytest.raises(ValueError, match=f"not UTF-8.*--encoding {encoding}"):
        read(path)
    assert read(path, encoding=encoding).cohort.X.sex[1] == "féminin"


@pytest.mark.parametrize("name", ["c.xlsx", "c.parquet"])
def test_a_file_that_is_not_what_its_name_says_is_refused(read, file, name):
    with pytest.raises(ValueError, match=f"{name} cannot be read"):
        read(file(CLEAN, name))


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_FILE_BYTES"])
@pytest.mark.parametrize("writer", ["csv", "parquet", "excel"])
def test_a_file_past_a_limit_is_refused(read, tmp_path, monkeypatch, limit, writer):
    path = tmp_path / f"c.{writer.replace('excel', 'xlsx')}"
    getattr(pd.DataFrame({"x": range(120), "t": 1, "e": 1}), f"to_{writer}")(path)
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(ValueError, match=r"more than 2 .* limit"):
        read(path)


def test_a_typeset_minus_sign_is_kept(read):
    assert read("x,t,e\n−1.5,1,1\n+2,2,1\n").cohort.X.x.tolist() == [-1.5, 2]
