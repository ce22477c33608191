import numpy as np
import pytest
from numpy.testing import assert_allclose

from sic import make_outcome
from sic.curves import GridCurves
from sic.metrics import NotEstimableWarning, d_calibration

EXTREMES = GridCurves([1], [[0], [0.5], [1], [1]])


def test_it_equals_survivaleval(recorded):
    assert d_calibration(*recorded)[:2] == pytest.approx(
        (0.141802798, 25.5974133), rel=1e-6
    )  # SurvivalEVAL 0.9.0


def test_probabilities_of_0_and_1_stay_in_the_bins():
    assert_allclose(d_calibration(EXTREMES, make_outcome([1] * 4, [1] * 4), bins=4).counts, [1, 0, 1, 2])
    result = d_calibration(EXTREMES, make_outcome([1] * 4, [0, 0, 0, 1]), bins=4)
    assert_allclose(result.counts, [1.75, 0.75, 0.25, 1.25])
    assert 0 < result.p_value < 1


def test_no_events_is_nan_with_a_reason():
    with pytest.warns(NotEstimableWarning, match="no events"):
        assert np.isnan(d_calibration(EXTREMES, make_outcome([1] * 4, [0] * 4)).p_value)


def test_true_curves_pass_only_when_entry_is_given(late_entrants):
    curves, y, entry = late_entrants
    assert d_calibration(curves, y, entry=entry).p_value > 0.05
    assert d_calibration(curves, y).p_value < 1e-6
