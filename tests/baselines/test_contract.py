"""What every YAML in conf/baseline must satisfy."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hydra.utils import instantiate
from numpy.testing import assert_allclose
from omegaconf import OmegaConf
from sklearn.base import clone

import conf
from sic import make_outcome
from sic.metrics import concordance, integrated_brier_score
from sic.one_hot import OneHot
from sic.reference import KaplanMeier

FILES = sorted((Path(conf.__file__).parent / "baseline").glob("*.yaml"))
TIMES = [0, 0.1, 0.5, 1, 2, 100]


@pytest.fixture(params=FILES, ids=lambda path: path.stem)
def baseline(request, tiny_tabicl):
    cfg = OmegaConf.create({"seed": 0, "device": "cpu", "baseline": OmegaConf.load(request.param)}).baseline
    assert cfg.name == request.param.stem
    assert cfg.label
    if "model_path" in cfg.estimator:
        cfg.estimator.update(model_path=tiny_tabicl, max_rows=200)
    return cfg


def cohort(baseline, n_rows):
    """Training and test rows with gaps, categories, a constant column, ties, and both outcomes at time 0."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": rng.normal(size=2 * n_rows), "site": rng.choice(list("ABC"), 2 * n_rows), "k": 0}
    )
    latent = rng.exponential(np.exp(-X["age"] - (X["site"] == "B")))
    censored = rng.uniform(0, 4, 2 * n_rows)
    y = make_outcome(np.minimum(latent, censored).round(2), latent < censored)
    y[:2] = [(True, 0), (False, 0)]
    X.loc[::17, "age"] = np.nan
    train, test = X[:n_rows], X[n_rows:]
    if baseline.encoding == "one_hot":
        encoder = OneHot().fit(train)
        train, test = encoder.transform(train), encoder.transform(test)
    return train, y[:n_rows], test, y[n_rows:]


def assert_valid(survival):
    assert ((survival >= 0) & (survival <= 1)).all()
    assert np.diff(survival).max() < 1e-12


def test_the_first_trial_learns_and_repeats(baseline):
    X, y, X_new, y_new = cohort(baseline, 257)
    model = instantiate(baseline.estimator, **{name: entry.default for name, entry in baseline.space.items()})
    curves = model.fit(X, y).predict_curves(X_new)
    survival = curves.at(TIMES)
    assert_valid(survival)
    assert curves.follow_up == pytest.approx(y["time"].max())
    assert_allclose(clone(model).fit(X, y).predict_curves(X_new[8::-1]).at(TIMES), survival[8::-1], atol=1e-4)
    assert_allclose(model.predict_curves(X_new[:1]).at(TIMES), survival[:1], atol=1e-4)
    if baseline.name == "km":
        assert concordance(curves, y_new) == 0.5
    elif baseline.name != "stacking":  # its weights are random here
        assert concordance(curves, y_new) > 0.65
        marginal = KaplanMeier().fit(X, y).predict_curves(X_new)
        assert integrated_brier_score(curves, y_new, y) < integrated_brier_score(marginal, y_new, y)


@pytest.mark.parametrize(("bound", "choice"), [("low", 0), ("high", -1)])
def test_the_corners_of_the_space_fit_a_small_cohort(baseline, bound, choice):
    X, y, X_new, _ = cohort(baseline, 33)
    corner = {}
    for name, entry in baseline.space.items():
        categorical = entry.type == "categorical"
        assert entry.default in entry.choices if categorical else entry.low <= entry.default <= entry.high
        corner[name] = entry.choices[choice] if categorical else entry[bound]
    brief = {"max_steps": 10} if "max_steps" in baseline.estimator else {}
    assert_valid(
        instantiate(baseline.estimator, **corner, **brief).fit(X, y).predict_curves(X_new[:9]).at(TIMES)
    )


def test_a_cohort_without_events_is_refused(baseline):
    X, y, _, _ = cohort(baseline, 20)
    with pytest.raises(ValueError, match="no events"):
        instantiate(baseline.estimator).fit(X, make_outcome(y["time"], np.zeros(20)))
