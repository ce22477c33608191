import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sic.cohort import Options, read_cohort, read_external

N = 60
rng = np.random.default_rng(0)
BASE = pd.DataFrame(
    {"age": rng.integers(40, 80, N), "t": rng.uniform(1, 90, N).round(1), "e": [0, 1] * (N // 2)}
)


def table(**columns):
    return BASE.assign(**columns).to_csv(index=False)


def note(reading, name):
    return next(note for note in reading.cohort.columns if note.name == name)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("PatientID", rng.permutation(N) * 977, "an identifier"),
        ("k", rng.permutation(N) + 100, "an identifier"),
        ("k", rng.integers(10**9, 10**10, N), "an identifier"),
        ("k", ["", 10**9, *(10**9 + 7919 * np.arange(N - 2))], "an identifier"),
        ("patient_id", [f"P{i % 10}" for i in range(N)], "an identifier"),
        ("Surname", [f"Smith{i % 9}" for i in range(N)], "an identifier"),
        ("k", [f"AB{i}" for i in range(N)], "an identifier"),
        ("k", [f"seen in clinic on day {i}" for i in range(N)], "free text"),
        ("k", 0, "constant"),
        ("k", ["Yes", "yes "] * (N // 2), "constant"),
        ("k", "n/a", "empty"),
        ("k", ["01/02/2020", "", "03/02/2020"] * (N // 3), "a date"),
        ("death_date", rng.integers(43000, 43009, N), "a date"),
        ("", BASE.age, "it has no name"),
        ("chapter", np.where(BASE.e, rng.choice(["heart", "lung"], N), ""), "a likely leak: filled in"),
        ("chapter", np.where(BASE.e & (BASE.index > 12), "heart", ""), "a likely leak: filled in almost"),
        ("vital", ["dead", *np.where(BASE.e, "dead", "alive")[1:]], "a likely leak: it repeats the event"),
        ("manner", np.where(BASE.e, ["a", "a", "b"] * 20, ["c", "d", "d"] * 20), "a likely leak: it repeats"),
        ("vital", np.where(BASE.e, "dead", "alive"), "a likely leak: it repeats the event"),
        ("cause", BASE.e * rng.integers(1, 4, N), "a likely leak: it repeats the event"),
        ("weeks", (BASE.t / 7).round(1), "a likely leak: it repeats the follow-up"),
    ],
)
def test_columns_that_cannot_predict_are_left_out_with_the_reason(read, name, values, reason):
    reading = read(table(**{name: values}))
    assert list(reading.cohort.X) == ["age"]
    assert reading.cohort.columns[-1].role_or_reason.startswith(reason)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("lipid", rng.normal(size=N), "number"),
        ("comorbidity_index", rng.integers(0, 5, N), "number"),
        ("platelets", rng.integers(150_000, 450_000, N), "number"),
        ("smoker", rng.random(N) < 0.5, "number"),
        ("smoker", ["TRUE", "1", "0", "false"] * (N // 4), "number"),
        ("site_id", rng.integers(1, 4, N), "category with 3 levels"),
        ("surgeon_id", np.arange(N) % 11, "category with 11 levels"),
        ("metastasis", BASE.e * (BASE.index < 40), "number"),
        ("complication", ["none", "-", "leak"] * (N // 3), "category with 3 levels"),
        ("genotype", ["AA", "Aa", "aa"] * (N // 3), "category with 3 levels"),
        ("band", ["40-49", "50-59", "60+"] * (N // 3), "category with 3 levels"),
        ("ticked", ["x", "", ""] * (N // 3), "category with 1 level; 40 values missing"),
        ("k", ["n/a", *rng.normal(size=N - 1)], "number; 1 value missing, reading 'n/a' as missing"),
    ],
)
def test_predictors_are_kept_and_described(read, name, values, role):
    found = note(read(table(**{name: values})), name)
    assert "; ".join(filter(None, [found.role_or_reason, found.gaps])) == role


@pytest.mark.parametrize(
    "values",
    [
        ["<5", *range(5, 64)],
        ["<5"] * 45 + list(range(5, 20)),
        [f"${x}.5" for x in range(N)],
        ["3a", 1, 2] * 20,
    ],
)
def test_text_among_numbers_is_refused(read, values):
    with pytest.raises(ValueError, match=r"'k' has .* in rows? 2.*--missing.*--categorical k.*--exclude k"):
        read(table(k=values))


def test_each_remedy_for_text_among_numbers_works(read):
    text = table(k=["<5", 7, 999] * 20)
    assert_array_equal(read(text, missing=["<5", "999"]).cohort.X.k[:3], [np.nan, 7, np.nan])
    assert read(text, categorical=["K"]).cohort.X.k[:3].tolist() == ["<5", "7", "999"]
    assert list(read(text, exclude=["k"]).cohort.X) == ["age"]


def test_bounds_are_read_on_request_in_both_files_but_bands_stay_categories(read, file):
    reading = read(table(k=["<5", 7.5, "> 90", 8] * 15, band=["<50", ">=50", "<50"] * 20), read_bounds=True)
    assert reading.cohort.X.k[:3].tolist() == [5, 7.5, 90] and "'<5', '> 90'" in reading.remarks[0]
    X, _ = reading.template.predictors(reading.template.open(file("age,k,band\n50,<5,<50\n", "new.csv")))
    assert X.iloc[0].tolist() == [50, 5, "<50"]


def test_merged_and_lone_labels_are_announced_but_kept_out_of_the_notes(read):
    reading = read(table(k=["Male", "mael", *["male"] * 58]))
    assert "'Male' as 'male'" in reading.remarks[0] and "'mael' in row 3" in reading.remarks[1]
    assert note(reading, "k").role_or_reason == "category with 2 levels"


def test_a_placeholder_number_is_refused_until_it_is_explained(read):
    text = table(k=[999, *rng.normal(25, 3, N - 1)])
    with pytest.raises(ValueError, match=r"'k' has '999\.0' in row 2.*--missing 999.*--columns"):
        read(text)
    assert read(text, columns=["k"]).cohort.X.k[0] == 999
    assert not read(table(k=[999, *rng.uniform(0, 990, N - 1)])).remarks


def test_chosen_columns_are_used_unless_they_are_the_outcome(read):
    text = table(rank=range(N), other=BASE.age)
    assert list(read(text, columns=["rank,AGE"]).cohort.X) == ["age", "rank"]
    with pytest.raises(ValueError, match="part of the outcome"):
        read(text, columns=["t"])
    with pytest.raises(ValueError, match="Did you mean 'other'"):
        read(text, exclude=["othr"])


def test_groups_and_repeated_patients_reach_the_extras(file):
    path = file(table(patient=np.arange(N) // 2, site=["a", "b", "c"] * 20))
    reading = read_cohort(path, Options(time="t", event="e"), subgroups=["Age"], group_by="site")
    assert list(reading.cohort.X) == ["age"] and reading.repeated_id == "patient"
    assert reading.cohort.extras.nunique().to_dict() == {"Age": BASE.age.nunique(), "site": 3, "patient": 30}


@pytest.mark.parametrize("options", [{"columns": ["age"]}, {"exclude": ["patient"]}])
def test_repeated_patients_are_found_in_a_column_that_is_left_out_anyway(read, options):
    assert read(table(patient=np.arange(N) // 2), **options).repeated_id == "patient"
    assert read(table(patient=["NA", "NA", *range(N - 2)]), **options).repeated_id is None


def test_one_new_patient_is_read_by_the_cohorts_types_and_decimal_mark(read, file):
    cohort = "stage;count;dose;t;e\n1;950;0,5;1;1\n2b;1.234;1,5;2;1\nX;800;2,5;3;0\nX;700;1;4;0\n"
    template = read(cohort, categorical=["stage"]).template
    X, unseen = template.predictors(template.open(file("DOSE;t;Stage;count\n;junk;1;1.234\n", "new.csv")))
    assert X.fillna(-1).to_dict("records") == [{"stage": "1", "count": 1234, "dose": -1}] and not unseen
    X, unseen = template.predictors(template.open(file("dose,stage,count\n1,Z,1.234\n", "new.csv")))
    assert X["count"][0] == 1.234 and X.stage.isna().all() and unseen["stage"].all()


def test_new_patients_labels_may_be_respelled_or_coded_as_missing(read, file):
    template = read(table(sex=["male", "male", "female"] * 20), missing=["refused"]).template
    X, unseen = template.predictors(template.open(file("age,sex\n50, MALE.\n50,Refused\n", "new.csv")))
    assert X.sex.fillna("").tolist() == ["male", ""] and not unseen


def test_a_test_done_in_a_minority_who_all_died_is_kept(read):
    text = pd.concat([BASE] * 5, ignore_index=True)
    text["lactate"] = (text.age / 10).where((text.e == 1) & (text.index < 100))
    assert list(read(text.to_csv(index=False)).cohort.X) == ["age", "lactate"]


def test_an_external_cohort_must_share_the_event_codes(read, file):
    reading = read(table(), event_value=["1"])
    external = read_external(file("E,T,Age,new\n1,5,50,1\n0,6,50,2\n", "other.csv"), reading).cohort
    assert external.X.to_dict("list") == {"age": [50, 50]} and external.y.tolist() == [(True, 5), (False, 6)]
    with pytest.raises(ValueError, match=r"other\.csv: column 'e' has '2' in row 3"):
        read_external(file("e,t,age\n1,5,50\n2,6,50\n", "other.csv"), reading)
