from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import sic

OUTCOME = "--time years --event died"
PREDICT = f"predict cohort.csv new.csv {OUTCOME} --at 1 5"
PREDICTORS = ["age", "sex", "stage", "bmi", "albumin"]


@pytest.fixture
def competing(cohort):
    return cohort.assign(died=cohort.died * np.resize([1, 1, 2], len(cohort)))


def fitted(cohort, kind="SurvivalInContext", entry=None, **settings):
    y = sic.make_outcome(cohort.years, cohort.died)
    return getattr(sic, kind)(**settings).fit(cohort[PREDICTORS], y, entry=entry)


def test_risks_intervals_and_explanations_are_the_estimators(run, cohort, new):
    result = run(f"{PREDICT} --id id --interval 0.8 --explain --unshrunk SEX")
    table, model = result.table, fitted(cohort, unshrunk=["sex"])
    low, high = model.predict_interval(new, [5], 0.8)
    assert_allclose(table[["risk_at_1", "risk_at_5"]], 1 - model.predict_curves(new).at([1, 5]), atol=1e-4)
    assert_allclose(table[["low_at_5", "high_at_5"]], 1 - np.c_[high, low], atol=1e-4)
    assert_allclose(table[[f"contribution_{name}" for name in PREDICTORS]], model.explain(new), atol=1e-4)
    assert [line[:4] for line in result.out.splitlines()] == ["id,r", "001,", "002,", "003,"]
    assert "Used as number: age, bmi, albumin" in result.err and "Left out (an identifier): id" in result.err


def test_a_hospital_export_gives_the_clean_files_output(run, cohort, new):
    messy = cohort.assign(sex=cohort.sex.where(cohort.index % 7 > 0, " " + cohort.sex.str.upper()))
    text = messy.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n", na_rep="n/a")
    Path("export.csv").write_bytes(f"\ufeffRegistry export\r\n\r\n{text};;;\r\n".encode())
    new.assign(years="not yet", died=7).rename(columns=str.upper).to_excel("new.xlsx", index=False)
    assert run(f"predict export.csv new.xlsx {OUTCOME} --at 1 5").out == run(PREDICT).out != ""


def test_a_prediction_does_not_depend_on_the_other_new_patients(run, new):
    together = run(PREDICT).table.risk_at_5
    assert_allclose(run(PREDICT, new=new[1:2]).table.risk_at_5, together[1:2], atol=1e-5)
    beside_outlier = pd.concat([new[::-1], new[:1].assign(age=10_000)])
    assert_allclose(run(PREDICT, new=beside_outlier).table.risk_at_5[:3], together[::-1], atol=1e-5)


def test_a_new_category_counts_as_missing_and_is_named_and_flagged(run, new):
    result = run(PREDICT, new=pd.concat([new[:1].assign(stage=stage) for stage in ("Z", None, "I")]))
    unseen, missing, reference = result.table.risk_at_5
    assert unseen == pytest.approx(missing) and unseen != pytest.approx(reference)
    assert result.table.extrapolation_reason[0] == "stage has a value that the cohort lacks"
    assert "new.csv: column 'stage' has 'Z' in row 2" in result.err


def test_a_label_that_the_model_forgets_is_flagged_too(run, cohort, new):
    wards = cohort.assign(ward=["lone", *(f"w{row % 25}" for row in range(len(cohort) - 1))])
    result = run(PREDICT, cohort=wards, new=new.assign(ward=["lone", "w1", "w2"]))
    assert result.table.extrapolation.tolist() == [1, 0, 0] and "Warning" not in result.err


def test_a_blank_is_flagged_only_where_the_cohort_had_none(run, cohort, new):
    fitted(cohort).save("model.sic")
    blanks = pd.concat([new.assign(age=[None, 65, 78], sex=["male", "male", None]), new[["id"]][:1]])
    for line in (PREDICT, "predict model.sic new.csv --at 5"):
        table = run(line, new=blanks).table
        assert table.extrapolation.tolist() == [1, 0, 1, 1]
        assert table.extrapolation_reason.tolist() == [
            "age is missing but never is in the cohort",
            "",  # lacks albumin, as some in the cohort do
            "sex is missing but never is in the cohort",
            "no predictor is known",
        ]


def test_an_empty_row_cannot_shift_risks_to_other_patients(run, new):
    gapped = new.reindex([0, 9, 1, 2])
    assert "new.csv is empty in row 3" in run(PREDICT, new=gapped).refusal
    assert run(f"{PREDICT} --id id", new=gapped).out == run(f"{PREDICT} --id id").out != ""
    assert run(PREDICT, new=new.reindex([0, 1, 2, 9])).out == run(PREDICT).out


def test_a_risk_from_before_the_first_entry_or_to_a_past_horizon_is_flagged(run, cohort, new):
    tables = {"cohort": cohort.assign(seen=60, years=cohort.years + 61), "new": new.assign(now=[50, 60, 66])}
    run(f"fit cohort.csv {OUTCOME} --entry seen -o model.sic", **tables)
    table = run("predict model.sic new.csv --at 65 --survived now", **tables).table
    early, past = "nobody in the cohort was observed before 60", "horizon 65 has already passed"
    assert table.extrapolation_reason.tolist() == [early, "", past]
    assert set(run("predict model.sic new.csv --at 65", **tables).table.extrapolation_reason) == {early}


def test_extrapolation_is_flagged_with_its_reason(run, new):
    table = run(PREDICT, new=new.assign(age=[50, 140, 60])).table
    assert table.extrapolation_reason.tolist() == ["", "age is outside the cohort's range", ""]
    result = run(f"{PREDICT} 100")
    assert result.table.extrapolation.all() and "--at 100 is beyond follow-up" in result.err
    assert (
        result.table.risk_at_100.between(0, 1) & (result.table.risk_at_100 > result.table.risk_at_5)
    ).all()


def test_time_zero_and_a_constant_column_are_harmless(run, cohort):
    assert run(PREDICT, cohort=cohort.assign(k=0)).out == run(PREDICT).out
    tiny = pd.DataFrame({"age": [80, 70, 60, 65], "years": [0, 1, 2, 3], "died": [1, 1, 0, 1]})
    result = run(f"{PREDICT} 0", cohort=tiny)
    assert "4 patients, 3 events" in result.err
    assert ((result.table.filter(like="risk") > 0) & (result.table.filter(like="risk") <= 1)).all(axis=None)


def test_competing_risks_give_each_causes_incidence(run, competing, new):
    assert "--event-value 2 --competing 1" in run(PREDICT, cohort=competing).refusal
    table = run(f"{PREDICT} --event-value 2 --competing 1 --interval --explain", cohort=competing).table
    model = fitted(competing, "CompetingRisksInContext")
    assert_allclose(
        table[["risk_of_died_1_at_5", "risk_at_5"]], model.predict_incidence(new).at(5)[..., 0], atol=2e-3
    )
    assert_allclose(table.filter(like="contribution").sum(axis=1), model.predict(new, 2), atol=2e-3)
    for cause, name in ((2, "at_5"), (1, "of_died_1_at_5")):
        limits = np.hstack(model.predict_interval(new, [5], cause=cause))
        assert_allclose(table[[f"low_{name}", f"high_{name}"]], limits, atol=5e-3)


def test_delayed_entry_and_time_already_survived(run, cohort, new):
    late = cohort.assign(seen=(cohort.years * np.resize([0, 0.3, 0.6], len(cohort))).round(3))
    survival = fitted(cohort, entry=late.seen).predict_curves(new).at([2, 5])
    assert_allclose(
        run(f"{PREDICT} --entry seen", cohort=late).table.risk_at_5, 1 - survival[:, 1], atol=1e-4
    )
    table = run(f"{PREDICT} --entry seen --survived now", cohort=late, new=new.assign(now=2)).table
    assert_allclose(table.risk_at_5, 1 - survival[:, 1] / survival[:, 0], atol=1e-4)


@pytest.mark.parametrize("coding", ["--event-value 1 2", "--event-value 2 --competing 1"])
def test_a_saved_model_stands_in_for_the_cohort(run, competing, new, coding):
    options, asked = (
        f"{OUTCOME} {coding} --id id --missing 999 --read-bounds --unshrunk sex",
        "--at 5 --interval --explain",
    )
    tables = {"cohort": competing, "new": new.assign(albumin=[999, "<40", 35])}
    assert run(f"fit cohort.csv {options} -o model.sic", **tables).status == 0
    direct = run(f"predict cohort.csv new.csv {options} {asked}", **tables)
    assert not direct.table.extrapolation.any()
    assert run(f"predict model.sic new.csv {asked}", **tables).out == direct.out
    assert run(f"predict model.sic new.csv {options} {asked}", **tables).out == direct.out
    assert "--exclude cannot change" in run("predict model.sic new.csv --at 5 --exclude age").refusal


def test_a_model_saved_from_python_is_accepted(run, cohort):
    fitted(cohort).save("model.sic")
    assert_allclose(
        run("predict model.sic new.csv --at 5").table.risk_at_5, run(PREDICT).table.risk_at_5, atol=1e-4
    )


def test_text_cannot_become_a_formula_in_a_spreadsheet(run, cohort, new):
    names = {"age": "=age", "id": "@id"}
    tables = {"cohort": cohort, "new": new.assign(id=["=1+1", "a;+b;-c", "-7"], age=140)}
    table = run(f"{PREDICT} --id @id", **{name: t.rename(columns=names) for name, t in tables.items()}).table
    assert table["'@id"].tolist() == ["'=1+1", "a;'+b;'-c", "-7"]
    assert table.extrapolation_reason.str.startswith("'=age").all()


def test_a_mistake_in_the_new_patients_is_the_only_message(run, new):
    assert (
        "new.csv: column 'bmi' has '<20' in row 3"
        in run(PREDICT, new=new.assign(bmi=[22, "<20", 30])).refusal
    )
    unknown = run(f"{PREDICT} --survived now", new=new.assign(now=[0, None, -1]))
    assert "in rows 3, 4. --survived needs" in unknown.refusal
    assert "new.csv has no column 'stage'" in run(PREDICT, new=new.drop(columns="stage")).refusal
