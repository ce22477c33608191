"""One answer per patient, to 1e-3 in survival probability."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiments import simulations
from sic import SurvivalInContext, make_outcome

TIMES = np.array([0.2, 0.8, 2.0])


def untidy(n_rows, tied):
    rng = np.random.default_rng(n_rows)
    cohort = simulations.registry(rng, n_rows + 50, 14)
    X = cohort.X.mask(rng.random(cohort.X.shape) < 0.05 * (rng.random(14) < 0.4)).assign(copy=cohort.X.x0)
    time = np.ceil(cohort.y["time"] * 10) / 10 if tied else cohort.y["time"]
    return X, make_outcome(time, cohort.y["event"])


def wide():
    cohort = simulations.assay(np.random.default_rng(0), 200, 700)
    return cohort.X, cohort.y


CASES = {
    "small": lambda: untidy(80, tied=False),
    "tied": lambda: untidy(1200, tied=True),
    "sampled": lambda: untidy(9000, tied=True),
    "wide": wide,
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    X, y = CASES[request.param]()
    X, y, new = X[50:], y[50:], X[:50]
    model = SurvivalInContext().fit(X, y)
    expected = model.predict_curves(new).at(TIMES)
    assert expected.std(0).max() > 0.02
    return X, y, new, model, expected


def test_other_query_rows(case):
    _, _, new, model, expected = case
    singly = np.vstack([model.predict_curves(new[row : row + 1]).at(TIMES) for row in range(9)])
    assert_allclose(singly, expected[:9], atol=1e-5)
    beside_outlier = new[::-1].copy()
    beside_outlier.iloc[0, 0] = 1e12
    assert_allclose(model.predict_curves(beside_outlier).at(TIMES)[:0:-1], expected[:-1], atol=1e-5)


def test_order_of_context_rows(case):
    X, y, new, _, expected = case
    order = np.random.default_rng(1).permutation(len(y))
    assert_allclose(
        SurvivalInContext().fit(X.iloc[order], y[order]).predict_curves(new).at(TIMES), expected, atol=1e-3
    )


def test_order_of_columns(case):
    X, y, new, _, expected = case
    shuffled = X.sample(frac=1, axis=1, random_state=0)
    assert_allclose(SurvivalInContext().fit(shuffled, y).predict_curves(new).at(TIMES), expected, atol=1e-3)


def test_names_of_levels_and_units_of_columns(case):
    X, y, new, _, expected = case

    def renamed(table):
        text = table.select_dtypes(object).map(lambda level: 99 - int(level.split()[1]), na_action="ignore")
        return (table.select_dtypes("number") * 1000 + 5).join(text.astype("category"))

    assert_allclose(
        SurvivalInContext().fit(renamed(X), y).predict_curves(renamed(new)).at(TIMES), expected, atol=1e-3
    )


def test_unit_of_time(case):
    X, y, new, _, expected = case
    in_days = SurvivalInContext().fit(X, make_outcome(y["time"] * 365.25, y["event"]))
    assert_allclose(in_days.predict_curves(new).at(TIMES * 365.25), expected, atol=1e-6)


def test_pickle_round_trip(case):
    _, _, new, model, expected = case
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_curves(new).at(TIMES), expected, atol=1e-6)
