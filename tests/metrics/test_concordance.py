import sys
import tracemalloc

import numpy as np
import pytest
from sksurv.metrics import concordance_index_censored

from sic import make_outcome
from sic.curves import GridCurves, HazardCurves
from sic.incidence import IncidenceCurves
from sic.metrics import NotEstimableWarning, cause_concordance, concordance, harrell_concordance


def pair_by_pair(risk_at, y, entry):
    time, event, credit, pairs = y["time"], y["event"], 0, 0
    for i in np.flatnonzero(event):
        risk = risk_at(time[i])
        later = ((time > time[i]) | ((time == time[i]) & ~event)) & ((entry < time[i]) | (entry == 0))
        tied = np.isclose(risk[later], risk[i], rtol=1e-12, atol=0)
        credit += np.where(tied, 0.5, risk[later] < risk[i]).sum()
        pairs += later.sum()
    return credit / pairs


def awkward_outcomes(rng, n_rows, decimals, delayed):
    time = rng.exponential(1, n_rows).round(decimals)
    entry = np.where(rng.random(n_rows) < 0.5, 0, (time * rng.random(n_rows)).round(decimals)) * delayed
    return make_outcome(time, rng.random(n_rows) < 0.6), np.where(entry < time, entry, 0)


def random_curves(kind, rng, n_rows):
    repeats = rng.integers(0, n_rows // 2, n_rows)
    grid = np.linspace(0.1, 2, 6 if kind in ("step", "linear") else 200)
    if kind in ("step", "linear"):
        return GridCurves(grid, (rng.random((n_rows, 6)) * 1.2).clip(0, 1).round(1).cumprod(1)[repeats], kind)
    if kind == "cox":
        return HazardCurves(grid, grid, rng.lognormal(size=n_rows)[repeats])
    curves = HazardCurves(grid, grid**2, rng.lognormal(size=(n_rows, 3))[repeats], [0, 0.2, 1, np.inf])
    return curves.conditional(0.3) if kind == "other" else curves


@pytest.mark.parametrize("kind", ["step", "linear", "cox", "periods", "other"])
@pytest.mark.parametrize("decimals", [1, 6])
@pytest.mark.parametrize("delayed", [False, True])
def test_ctd_equals_a_count_of_every_pair(kind, decimals, delayed, monkeypatch):
    monkeypatch.setattr(sys.modules["sic.metrics.concordance"], "ROWS_PER_STRETCH", 50)
    monkeypatch.setattr(sys.modules["sic.metrics.concordance"], "CELLS_AT_ONCE", 800)
    rng = np.random.default_rng(decimals)
    (y, entry), curves = awkward_outcomes(rng, 400, decimals, delayed), random_curves(kind, rng, 400)
    expected = pair_by_pair(lambda time: curves.cumulative_hazard(time)[:, 0], y, entry)
    assert concordance(curves, y, entry=entry) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("n_rows", [8, 127, 128, 400])
@pytest.mark.parametrize("delayed", [False, True])
def test_harrell_equals_a_count_of_every_pair(n_rows, delayed):
    rng = np.random.default_rng(n_rows)
    (y, entry), risk = awkward_outcomes(rng, n_rows, 1, delayed), rng.normal(size=n_rows).round(1)
    assert harrell_concordance(risk, y, entry=entry) == pytest.approx(pair_by_pair(lambda _: risk, y, entry))
    assert harrell_concordance(risk, y) == pytest.approx(
        concordance_index_censored(y["event"], y["time"], risk)[0]
    )


def test_ctd_equals_pycox(recorded):
    assert concordance(*recorded) == pytest.approx(0.7256228004, abs=1e-9)  # pycox 0.3.0, "adj_antolini"


def test_rows_inside_one_bin_are_still_ordered():
    y = make_outcome([1, 2, 3, 4], [1, 1, 1, 1])
    assert concordance(GridCurves([0, 10], np.c_[np.ones(4), [0.1, 0.2, 0.3, 0.4]], "linear"), y) == 1
    assert concordance(GridCurves([0, 10], np.tile([1, 0.3], (4, 1)), "linear"), y) == 0.5
    assert harrell_concordance([4, 3, 2, 1], y) == 1


def test_no_comparable_pair_is_nan_with_a_reason():
    y, curves = make_outcome([1, 2, 3], [0, 0, 0]), HazardCurves([3], [1], [1, 2, 3])
    with pytest.warns(NotEstimableWarning, match="outlive"):
        assert np.isnan(concordance(curves, y))
    with pytest.warns(NotEstimableWarning, match="outlive"):
        assert np.isnan(harrell_concordance([1, 2, 3], y))
    with pytest.warns(NotEstimableWarning, match="no event of that cause"):
        assert np.isnan(cause_concordance(IncidenceCurves([curves], [1]), y, y, 2)).all()


def test_bad_input_is_refused():
    y = make_outcome([1, 2, 3, 4], [1, 0, 1, 0])
    with pytest.raises(ValueError, match="3 predictions for 4"):
        harrell_concordance([1, 2, 3], y)
    with pytest.raises(ValueError, match="rows 1 "):
        harrell_concordance([1, np.nan, 3, 4], y)
    with pytest.raises(ValueError, match="Which is the event"):
        harrell_concordance([1, 2, 3, 4], make_outcome([1, 2, 3, 4], [1, 2, 1, 2]))


def test_memory_does_not_grow_with_the_pairs(late_entrants):
    curves, y, entry = late_entrants
    tracemalloc.start()
    ctd = concordance(curves, y, entry=entry)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ctd == pytest.approx(harrell_concordance(curves.rates[:, 0], y, entry=entry))
    assert peak < len(y) * y["event"].sum() / 3


def test_cause_concordance_equals_hazardous(recorded):
    curves, y = recorded
    y = make_outcome(y["time"], y["event"] * (1 + np.arange(200) % 2))
    incidence = IncidenceCurves([curves, curves[::-1]], [1, 2])
    assert cause_concordance(incidence, y, y, 1) == pytest.approx(
        [0.6322036373, 0.4738509581], abs=1e-9
    )  # hazardous 0.2.0


def test_cause_concordance_under_delayed_entry_is_that_of_the_whole_population():
    rng = np.random.default_rng(0)
    rates = rng.lognormal(0, 0.7, (20_000, 2))
    latent, entry = rng.exponential(1 / rates), rng.uniform(-0.2, 1, 20_000).clip(0)
    y, grid = make_outcome(latent.min(1), 1 + latent.argmin(1)), np.linspace(0.1, 2, 20)
    incidence = IncidenceCurves([HazardCurves(grid, grid, rates[:, k]) for k in (0, 0)], [1, 2])
    truth, seen = cause_concordance(incidence, y, y, 1), y["time"] > entry
    sample = incidence[seen], y[seen], y[seen], 1
    assert cause_concordance(*sample, entry=entry[seen], entry_train=entry[seen]) == pytest.approx(
        truth, abs=0.012
    )
    assert abs(cause_concordance(*sample) - truth).max() > 0.02
