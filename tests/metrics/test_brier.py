import numpy as np
import pytest
from numpy.testing import assert_allclose
from sksurv import metrics as sksurv

from sic import make_outcome
from sic.curves import GridCurves, HazardCurves
from sic.incidence import IncidenceCurves
from sic.metrics import (
    NotEstimableWarning,
    brier_scores,
    cause_brier_scores,
    horizon_auc,
    horizon_weights,
    integrated_brier_score,
)

TIMES = np.array([0.5, 1, 1.5])


def flat(n_rows, survival=0.5):
    return GridCurves([0, 100], np.full((n_rows, 2), survival))


def test_scores_equal_scikit_survival(recorded):
    curves, y = recorded
    train, test, curves = y, y[:80], curves[:80]
    survival = curves.at(TIMES)
    assert_allclose(
        brier_scores(curves, test, train, TIMES), sksurv.brier_score(train, test, survival, TIMES)[1]
    )
    assert integrated_brier_score(curves, test, train, TIMES) == pytest.approx(
        sksurv.integrated_brier_score(train, test, survival, TIMES)
    )
    risk = (1 - survival[:, 1]).round(1)
    assert horizon_auc(risk, test, train, 1) == pytest.approx(
        sksurv.cumulative_dynamic_auc(train, test, risk, 1)[1]
    )


def test_cause_scores_equal_hazardous(recorded):
    curves, y = recorded
    y = make_outcome(y["time"], y["event"] * (1 + np.arange(200) % 2))
    scores = cause_brier_scores(IncidenceCurves([curves, curves[::-1]], [1, 2]), y, y, TIMES)
    assert_allclose(
        scores, [[0.1726911, 0.2366950, 0.2598109], [0.2191629, 0.2759997, 0.2985131]], atol=1e-6
    )  # hazardous 0.2.0


@pytest.mark.parametrize("horizon", [0, 1, 2.5, 4, 5])
def test_weights_stand_for_every_row_despite_ties(horizon):
    rng = np.random.default_rng(0)
    latent, censored = rng.integers(0, 9, 300), rng.integers(0, 9, 300).clip(max=5)
    y = make_outcome(np.minimum(latent, censored), latent <= censored)
    assert horizon_weights(y, y, horizon).sum() == pytest.approx(300)


def test_a_horizon_outside_the_test_rows_is_scored():
    train = make_outcome([1, 3, 5, 7, 9], [1, 0, 1, 1, 0])
    assert brier_scores(flat(3, 0.9), make_outcome([2, 4, 6], [1, 1, 0]), train, 1) == pytest.approx(0.01)
    score = brier_scores(flat(3), make_outcome([2, 4, 5], [1, 0, 0]), train, 5)
    assert score == pytest.approx(0.25 * (1 + 4 / 3) / 3)


def test_a_test_row_may_outlive_the_training_rows():
    train, test = make_outcome([1, 2, 3, 4], [1, 0, 1, 1]), make_outcome([1, 3, 9], [1, 0, 1])
    assert brier_scores(flat(3), test, train, 2) == pytest.approx(0.25)


def test_a_time_past_all_censoring_is_nan_with_a_reason():
    y = make_outcome([1, 2, 3], [1, 1, 0])
    with pytest.warns(NotEstimableWarning, match="censored at 3, before 4"):
        assert_allclose(brier_scores(flat(3), y, y, [3, 4]), [0.25, np.nan])
    with pytest.warns(NotEstimableWarning, match="censored at 3, before 4"):
        assert np.isnan(horizon_auc([3, 2, 1], y, y, 4))
    with pytest.warns(NotEstimableWarning, match="no row is seen with the event"):
        assert np.isnan(horizon_auc([3, 2, 1], y, y, 0.5))


def test_the_default_range_survives_time_zero_and_a_common_closing_date():
    y = make_outcome([0, 1, 2, 3, 3, 3], [1, 1, 0, 0, 0, 0])
    assert integrated_brier_score(flat(6), y, y) == pytest.approx(0.25)


def test_another_cause_counts_as_no_event_in_the_auc():
    y = make_outcome([1, 1, 2, 5], [1, 2, 1, 0])
    assert horizon_auc([3, 2, 1, 0], y, y, 3, cause=1) == 0.75
    with pytest.raises(ValueError, match="Which is the event"):
        horizon_auc([3, 2, 1, 0], y, y, 3)


def test_delayed_entry_recovers_the_uncensored_score(late_entrants):
    curves, y, entry = late_entrants
    entries = {"entry": entry, "entry_train": entry}
    scored = (entry < 3) & (entry > 3 - 2.85)  # censoring is uniform over 3 units since entry
    survival = np.exp(-curves.rates[scored, 0] * (3 - entry[scored]))
    score = brier_scores(curves, y, y, 3, **entries)
    assert score == pytest.approx(np.mean(survival * (1 - survival)), abs=0.005)
    assert_allclose(cause_brier_scores(IncidenceCurves([curves], [1]), y, y, 3, **entries)[0], score)
    wrong = [HazardCurves(curves.times, curves.baseline, curves.rates * factor) for factor in (0.8, 1.25)]
    best, *others = (integrated_brier_score(each, y, y, **entries) for each in (curves, *wrong))
    assert best < min(others)
    assert not horizon_weights(y, y, 1, **entries)[entry >= 1].any()
    with pytest.raises(ValueError, match="entry_train"):
        brier_scores(curves, y, y, 3, entry=entry)
