import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.metrics import (
    as_concordance_index_ipcw_scorer,
    as_cumulative_dynamic_auc_scorer,
    as_integrated_brier_score_scorer,
    concordance_index_censored,
)
from sksurv.util import Surv

import sic
from experiments import simulations
from sic import SurvivalInContext, make_outcome

TIMES = np.array([0.3, 1.0, 2.0])


@pytest.fixture(scope="module")
def cohort():
    return simulations.trial(np.random.default_rng(0), 600, "proportional")


@pytest.fixture(scope="module")
def model(cohort):
    return SurvivalInContext().fit(cohort.X, cohort.y)


def test_higher_predictions_are_riskier_and_score_is_harrells(model, cohort):
    risk = model.predict(cohort.X)
    assert np.corrcoef(risk, cohort.truth(TIMES)[:, 1])[0, 1] < -0.9
    theirs = concordance_index_censored(cohort.y["event"], cohort.y["time"], risk)[0]
    assert model.score(cohort.X, cohort.y) == pytest.approx(theirs)


def test_functions_and_arrays_agree_with_the_curves(model, cohort):
    X = cohort.X[:3]
    curves = model.predict_curves(X)
    assert_allclose([function(TIMES) for function in model.predict_survival_function(X)], curves.at(TIMES))
    hazard = model.predict_cumulative_hazard_function(X)[2]
    assert hazard(1.0) == pytest.approx(-np.log(curves.at([1.0])[2, 0]))
    assert_allclose(hazard.y, model.predict_cumulative_hazard_function(X, return_array=True)[2])
    assert_allclose(model.predict_survival_function(X, return_array=True), curves.at(model.unique_times_))


def test_scikit_learn_tools(cohort):
    X, y = cohort.X, cohort.y
    assert cross_val_score(make_pipeline(StandardScaler(), SurvivalInContext()), X, y, cv=3).min() > 0.6
    search = GridSearchCV(SurvivalInContext(), {"unshrunk": [(), ("treated",)]}, cv=2).fit(X, y)
    assert search.best_score_ > 0.6
    importance = permutation_importance(search.best_estimator_, X, y, n_repeats=2, random_state=0)
    assert X.columns[importance.importances_mean.argmax()] == "age"


def test_scikit_survival_scorers(cohort):
    y = Surv.from_arrays(cohort.y["event"], cohort.y["time"], "dead", "years")
    for scorer, low, high in (
        (as_concordance_index_ipcw_scorer(SurvivalInContext(), tau=2), 0.62, 0.75),
        (as_cumulative_dynamic_auc_scorer(SurvivalInContext(), TIMES), 0.68, 0.85),
        (as_integrated_brier_score_scorer(SurvivalInContext(), TIMES), -0.22, -0.12),
    ):
        assert low < scorer.fit(cohort.X, y).score(cohort.X, y) < high


def test_any_column_type_is_taken_and_left_unchanged(cohort):
    X = cohort.X.assign(
        treated=cohort.X.treated.astype("boolean").mask(cohort.X.noise0 > 2),
        age=(cohort.X.age * 10).round().astype("Int64").mask(cohort.X.noise1 > 1.5),
        marker=pd.cut(cohort.X.marker, 4),
        site=pd.array(np.where(cohort.X.noise2 > 0, "north", None), dtype="string"),
        empty=np.nan,
        constant="k",
    )
    before, y = X.copy(), cohort.y.copy()
    assert SurvivalInContext().fit(X, y).score(X, y) > 0.63
    pd.testing.assert_frame_equal(X, before)
    np.testing.assert_array_equal(y, cohort.y)


def test_an_array_is_left_unchanged_and_equals_its_frame(model, cohort):
    x = np.asfortranarray(cohort.X.to_numpy(copy=True))
    x.flags.writeable = False
    assert_allclose(SurvivalInContext().fit(x, cohort.y).predict(x), model.predict(cohort.X), atol=1e-6)


def test_columns_match_by_name_and_a_new_level_counts_as_missing(cohort):
    X = cohort.X.assign(age=pd.qcut(cohort.X.age, 3, labels=list("ABC")).astype(object))
    model = SurvivalInContext().fit(X, cohort.y)
    only_b = X[X.age == "B"]
    assert_allclose(model.predict(only_b.iloc[:, ::-1]), model.predict(X)[X.age == "B"], atol=1e-6)
    with pytest.warns(UserWarning, match="'age'.*'Z'"):
        unseen = model.predict(X.assign(age="Z"))
    assert_allclose(unseen, model.predict(X.assign(age=None)))
    assert model.predict(X.assign(age="A")).mean() < unseen.mean() < model.predict(X.assign(age="C")).mean()


@pytest.mark.parametrize("checkpoint", ["compact", "tabicl_small"])
@pytest.mark.parametrize(
    ("time", "event"),
    [([0, 1, 2, 3], [1, 1, 0, 1]), ([0, 0, 0], [1, 1, 1]), ([5], [1]), ([1, 2, 3], [0, 0, 1])],
)
def test_tiny_cohorts_give_finite_curves(checkpoint, time, event):
    X = pd.DataFrame({"x": np.arange(len(time)), "k": "same"})
    for table in (X, X[["k"]]):
        model = SurvivalInContext(checkpoint).fit(table, make_outcome(time, event))
        survival = model.predict_curves(table).at([0, 0.5, 3, 100])
        assert ((survival >= 0) & (survival <= 1)).all()
        assert (survival[:, -1] < 1).all()
        assert model.predict_curves(table[:0]).at([1]).shape == (0, 1)


def test_mistakes_are_named(cohort, model):
    X, y = cohort.X, cohort.y
    for call, message in (
        (lambda: SurvivalInContext().fit(X[:3], make_outcome([1, 2, 3], [0, 0, 0])), "no events in the 3"),
        (
            lambda: SurvivalInContext().fit(X[:4], make_outcome([1, 2, 3, 4], [1, 2, 1, 2])),
            r"1 \(2 rows\), 2 \(2 rows",
        ),
        (lambda: make_outcome([1, np.nan, 3], [1, 1, 1]), "'time' is missing or infinite in rows 1"),
        (lambda: make_outcome([-1, 2, 3], [1, 1, 1]), "'time' is negative in rows 0"),
        (lambda: SurvivalInContext().fit(X[:5], y), "5 rows, but y has 600"),
        (lambda: SurvivalInContext().fit(X, y["time"]), "make_outcome"),
        (lambda: SurvivalInContext().fit(X.assign(dose=np.inf), y), "'dose' is infinite"),
        (lambda: SurvivalInContext().fit(X.assign(seen=pd.Timestamp(0)), y), "'seen' holds datetime"),
        (lambda: SurvivalInContext(unshrunk=["arm"]).fit(X, y), "'arm'"),
        (lambda: SurvivalInContext().fit(np.zeros((1, 50_001)), y[:1]), "50,000 columns"),
        (lambda: SurvivalInContext("tabicl_small").fit(X, y, y["time"] / 2), "compact model"),
        (lambda: SurvivalInContext("tabicl_small").fit(X, y).explain(X), "compact model"),
        (lambda: model.predict(X.drop(columns="age")), "lacks.*'age'"),
        (lambda: model.predict(X.assign(age="old")), "'age' held numbers"),
        (lambda: model.predict_curves(X).at([-1]), "not negative"),
        (lambda: model.predict_interval(X, TIMES, level=90), "between 0 and 1"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(NotFittedError):
        SurvivalInContext().predict(X)


def test_a_saved_model_predicts_the_same_in_a_process_without_the_extras(model, cohort, tmp_path):
    model.save(tmp_path / "model.sic", notes={"unit": "years"})
    np.save(tmp_path / "x.npy", cohort.X.to_numpy())
    script = """
import sys, numpy as np, sic
model, x = sic.load("model.sic"), np.load("x.npy")
np.save("out.npy", [model.predict_curves(x).at([1.0]), *model.predict_interval(x, [1.0])])
assert model.notes_ == {"unit": "years"}
assert not set("hydra omegaconf optuna pycox sksurv tabicl wandb xgboost".split()) & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    expected = [model.predict_curves(cohort.X).at([1.0]), *model.predict_interval(cohort.X, [1.0])]
    assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-7)


def test_only_the_papers_architecture_saves_something_for_each_row(cohort, tmp_path):
    def has_a_row_axis(checkpoint):
        model = SurvivalInContext(checkpoint).fit(cohort.X[:587], cohort.y[:587])
        model.save(tmp_path / "model")
        assert_allclose(sic.load(tmp_path / "model").predict(cohort.X), model.predict(cohort.X), atol=1e-6)
        with np.load(tmp_path / "model", allow_pickle=False) as arrays:
            return any(587 in array.shape for array in arrays.values())

    assert not has_a_row_axis("compact")
    with pytest.warns(UserWarning, match="keeps its context"):
        assert has_a_row_axis("tabicl_small")


def test_files_that_are_no_model_get_a_clear_error(model, tmp_path, monkeypatch):
    (tmp_path / "text").write_text("time,event")
    with zipfile.ZipFile(tmp_path / "book", "w") as archive:
        archive.writestr("sheet.xml", "")
    for name in ("text", "book"):
        with pytest.raises(ValueError, match="not a saved SIC model"):
            sic.load(tmp_path / name)
    model.save(tmp_path / "newer")
    monkeypatch.setattr("sic.storage.FORMAT", 0)
    with pytest.raises(ValueError, match="Upgrade"):
        sic.load(tmp_path / "newer")


def test_names_in_the_cohort_do_not_reach_the_model(cohort):
    X = cohort.X.assign(name=[f"Patient {number}" for number in range(600)])
    assert b"Patient" not in pickle.dumps(SurvivalInContext().fit(X, cohort.y))


def test_text_that_is_empty_in_training_is_ignored(model, cohort):
    with_empty = SurvivalInContext(unshrunk=8).fit(cohort.X.assign(note=None), cohort.y)
    with pytest.warns(UserWarning, match="'yes'"):
        assert_allclose(with_empty.predict(cohort.X.assign(note="yes")), model.predict(cohort.X), atol=1e-5)


def test_measurements_held_as_text_are_refused_unless_declared_categories(cohort):
    score = pd.Series([*np.arange(599) % 30, "n/a"], cohort.X.index).astype(str)
    with pytest.raises(ValueError, match=r"'score' looks numeric.*'n/a'"):
        SurvivalInContext().fit(cohort.X.assign(score=score), cohort.y)
    coded = SurvivalInContext().fit(cohort.X.assign(score=score.astype("category")), cohort.y)
    assert coded.schema_.categorical[-1]
