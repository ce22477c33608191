"""Files in released formats must keep opening. Add a file for each new format, and never rewrite one."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import sic
from experiments import simulations

FORMATS = Path(__file__).parent / "formats"


def test_a_fitted_model_of_format_1_predicts_what_it_did():
    model, expected = sic.load(FORMATS / "model_format1.sic"), pd.read_csv(FORMATS / "model_format1.csv")
    low, high = model.predict_interval(expected, [1])
    assert_allclose(model.predict_curves(expected).at([1])[:, 0], expected.survival, atol=1e-4)
    assert_allclose(np.hstack([low, high]), expected[["low", "high"]], atol=1e-4)
    assert model.notes_ == {"cohort": "simulated"}


def test_a_checkpoint_of_format_1_still_predicts_well():
    cohort = simulations.trial(np.random.default_rng(0), 1000, "proportional")
    model = sic.SurvivalInContext(FORMATS / "checkpoint_format1.pt").fit(cohort.X, cohort.y)
    times = np.array([0.5, 1.5])
    assert np.abs(model.predict_curves(cohort.X).at(times) - cohort.truth(times)).mean() < 0.05


def test_a_rewritten_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "private.sic").touch(0o600)
    sic.load(FORMATS / "model_format1.sic").save(path)
    assert path.stat().st_size and path.stat().st_mode & 0o777 == 0o600
