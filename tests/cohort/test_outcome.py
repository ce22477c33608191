import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sic.data import check_outcome
from sic.nonparametric import kaplan_meier

DATES = {"start": "a", "end": ["b"]}


def outcomes(times, events, event="e"):
    return f"x,t,{event}\n" + "".join(f"{x % 2},{t},{e}\n" for x, (t, e) in enumerate(zip(times, events)))


def dated(*pairs):
    return "x,a,b,e\n" + "".join(f'{x},"{a}","{b}",1\n' for x, (a, b) in enumerate(pairs))


def test_codes_1_and_2_are_listed_and_never_guessed(read):
    text = outcomes([1, 2, 3, 4], [1, 2, 1, 2])
    with pytest.raises(ValueError, match=r"'1' \(2\), '2' \(2\).*--event-value 2 or --event-value 1"):
        read(text)
    y = read(text, event_value=["2"]).cohort.y
    assert_allclose(kaplan_meier(check_outcome(y)).at(3), 2 / 3)


def test_codes_0_1_2_get_both_readings_and_each_works(read):
    text = outcomes([1, 2, 3, 4], [0, 1, 2, 2])
    with pytest.raises(ValueError, match=r"(?s)--event-value 2 --competing 1 .*--event-value 2  .*censored"):
        read(text)
    competing = read(text, event_value=["2"], competing=["1"]).cohort
    assert competing.y["event"].tolist() == [0, 2, 1, 1]
    assert competing.causes == {1: "e 2", 2: "e 1"}
    assert read(text, event_value=["2"]).cohort.y["event"].tolist() == [False, False, True, True]
    assert read(text, event_value=["1", "2"]).cohort.y["event"].tolist() == [False, True, True, True]


def test_event_labels_match_in_any_case_and_unknown_is_not_censored(read):
    text = outcomes([1, 2, 3, 4], ["Dead", " DEAD", "alive", "unknown"])
    with pytest.raises(ValueError, match="'e' is missing in row 5"):
        read(text, event_value=["dead"])
    reading = read(text, event_value=["dead"], drop_incomplete=True)
    assert reading.cohort.y.tolist() == [(True, 1), (True, 2), (False, 3)]
    assert [count for _, count in reading.cohort.flow] == [4, 1, 3]
    assert "(row 5)" in reading.remarks[0] and len(reading.cohort.X) == 3


def test_a_column_named_censored_is_not_assumed_to_mark_events(read):
    text = outcomes([1, 2, 3], [1, 0, 0], "CNSR")
    with pytest.raises(ValueError, match="Which is the event"):
        read(text, event="cnsr")
    assert read(text, event="cnsr", event_value=["0"]).cohort.y["event"].tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("times", "events", "options", "message"),
    [
        ([-1, 2, 3], [1, 1, 0], {}, "'t' is negative in row 2"),
        ([1, "NaN", 3], [1, 1, 0], {}, "'t' is missing in row 3"),
        ([1, "inf", ">60"], [1, 1, 0], {}, "'t' has 'inf', '>60' in rows 3, 4"),
        (["2020-01-01"] * 2, [1, 0], {}, "'t' holds dates.*--start"),
        ([1, 2, 3], [0, 0, 0], {}, "'e' has no events"),
        ([1, 2], ["", ""], {}, "'e' is empty"),
        ([1, 2, 3], [0, 1, 1], {"event_value": ["dead"]}, "no code 'dead'"),
        ([1, 2, 3], [0, 1, 2], {"event_value": ["1"], "competing": ["1"]}, "only once"),
        ([1, 1, 3], [0, 1, 1], {"entry": "x"}, "'x' is not before the exit time in row 3"),
    ],
)
def test_an_impossible_outcome_is_refused(read, times, events, options, message):
    with pytest.raises(ValueError, match=message):
        read(outcomes(times, events), **options)


def test_time_spans_are_read_in_days(read, tmp_path):
    table = pd.DataFrame({"x": [1, 2], "t": pd.to_timedelta([30, 400], "D"), "e": 1})
    table.to_parquet(tmp_path / "c.parquet")
    for source in (tmp_path / "c.parquet", table.to_csv(index=False)):
        assert read(source).cohort.y["time"].tolist() == [30, 400]


def test_unit_is_not_mistaken_for_a_conversion(read):
    with pytest.raises(ValueError, match="does not convert"):
        read("x,os_days,e\n1,400,1\n2,900,1\n", time="os_days", unit="years")
    with pytest.raises(ValueError, match="'t' is in days, but --unit is years"):
        read("x,t,e\n1,400 days,1\n2,900 days,1\n", unit="years")


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y"),
        *("%B %d, %Y", "%d-%b-%y", "%d%b%Y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "serial"),
    ],
)
def test_every_spelling_of_dates_gives_the_same_follow_up(read, spelling):
    def spell(day):
        day = pd.Timestamp(day)
        return (day - pd.Timestamp("1899-12-30")).days if spelling == "serial" else day.strftime(spelling)

    pairs = [("2020-02-01", "2020-02-03"), ("2019-09-02", "2020-01-31")]
    reading = read(dated(*(map(spell, pair) for pair in pairs)), **DATES)
    assert reading.cohort.y["time"].tolist() == [2, 151]
    assert list(reading.cohort.X) == ["x"]


def test_day_and_month_are_never_guessed(read):
    text = dated(("01/02/2020", "03/02/2020"), ("01/01/2020", "01/01/2020"))
    with pytest.raises(
        ValueError, match=r"'a' has '01/02/2020' in row 2.*'%d/%m/%Y' or --date-format '%m/%d/%Y'"
    ):
        read(text, **DATES)
    assert read(text, **DATES, date_format="%d/%m/%Y").cohort.y["time"][0] == 2
    assert read(text, **DATES, date_format="%m/%d/%Y").cohort.y["time"][0] == 60


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("2020-03-01", "2020-02-01")], "'b' is before 'a' in row 2"),
        ([("2020-01-01", "2020-02-01"), ("2020-01-01", "2020-02-30")], "'2020-02-30' in row 3"),
        ([("2020-01-01", "13/02/2020"), ("2020-01-01", "02/14/2020")], "'02/14/2020' in row 3"),
        ([("20-01-15", "21-02-16")], "--date-format"),
        ([(2015, 2019)], "A duration goes in --time"),
    ],
)
def test_wrong_dates_are_refused(read, pairs, message):
    with pytest.raises(ValueError, match=message):
        read(dated(*pairs), **DATES)


def test_follow_up_ends_at_death_or_else_at_last_contact(read, file, tmp_path):
    text = (
        "x,born,seen,died,last\n"
        "1,1950-01-01,2010-01-01,2014-01-01,2013-05-05\n"
        "2,1950-01-01,2002-01-01 12:00,,2018-01-01\n"
    )
    pd.read_csv(file(text), parse_dates=[1, 2, 3, 4], date_format="ISO8601").to_excel(tmp_path / "c.xlsx")
    for source in (text, tmp_path / "c.xlsx"):
        cohort = read(
            source, start="born", end=["died", "last"], entry="seen", event="died", unit="years"
        ).cohort
        assert cohort.y.tolist() == [(True, 64), (False, 68)]
        assert_allclose(cohort.entry, np.array([60, 52 + 0.5 / 365.25]))


@pytest.mark.parametrize(
    ("times", "events", "column"), [([1, 2, 3, 4], [1, "", 1, ""], "e"), ([1, "", 3, ""], [1, 0, 1, 0], "t")]
)
def test_the_censored_are_not_dropped_as_incomplete(read, times, events, column):
    with pytest.raises(ValueError, match=f"'{column}' is missing in rows 3, 5. No other patient is censored"):
        read(outcomes(times, events), drop_incomplete=True)


@pytest.mark.parametrize("others", [["Deceased"] * 3, ["daed"]])
def test_another_spelling_of_the_event_is_not_censored(read, others):
    text = outcomes(range(30), [*others, *["dead"] * 12, "alive", "alive", "lost", "not dead"])
    with pytest.raises(ValueError, match=f"'{others[0]}' in rows? 2.*looks like 'dead'"):
        read(text, event_value=["dead"])
    assert read(text, event_value=["dead", others[0]]).cohort.y["event"].sum() == 12 + len(others)


def test_a_date_of_death_is_never_misread(read):
    text = "x,a,died,last\n1,2020-01-01,2020-01-09,2020-01-05\n2,2020-01-01,n/a,2020-01-07\n"
    dates = {"start": "a", "end": ["died", "last"], "event": "died"}
    assert read(text, **dates).cohort.y.tolist() == [(True, 8), (False, 6)]
    with pytest.raises(ValueError, match=r"'died' differs .* in row 2\. Name it first"):
        read(text, **dates | {"end": ["last", "died"]})
    with pytest.raises(ValueError, match="'died' is missing in row 4"):
        read(text + "3,2020-01-01,Unknown,2020-01-03\n", **dates)
    with pytest.raises(ValueError, match="no codes for --event-value"):
        read(text, **dates, event_value=["1"], competing=["2"])


@pytest.mark.parametrize(
    ("unit", "days"), [("days", 1), ("weeks", 7), ("months", 30.4375), ("years", 365.25)]
)
def test_units_and_times_of_day(read, unit, days):
    text = dated(("1/30/2020 12:00 AM", "1/31/2020 6:00 PM"), ("1/30/2020 6:00 AM", "1/30/2020 12:00 PM"))
    assert_allclose(read(text, **DATES, unit=unit).cohort.y["time"] * days, [1.75, 0.25])
