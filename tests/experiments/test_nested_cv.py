import numpy as np
import pandas as pd
import pytest

from baselines import Unavailable
from experiments.datasets import Dataset
from experiments.errors import BenchmarkError
from experiments.methods import Method
from experiments.nested_cv import outer_splits, run_fold
from experiments.tuning import TuningBudget
from sic.curves import HazardCurves
from sic.data import make_outcome

ROWS = np.arange(200)
DATASET = Dataset("ordered", pd.DataFrame({"row": ROWS}), make_outcome(ROWS + 1, ROWS % 4 > 0))
SPACE = {"sign": {"type": "categorical", "choices": [1, -1], "default": 1}}


class Spy:
    """Orders the patients perfectly if `sign` is -1, and notes what it is shown."""

    def __init__(self, seen, sign=-1):
        self.seen, self.sign = seen, sign

    def fit(self, X, y):
        self.fitted = np.asarray(X)[:, 0]
        return self

    def predict_curves(self, X):
        x = np.asarray(X)[:, 0]
        self.seen.append((self.fitted, x))
        return HazardCurves([1, 200], [0.1, 1], np.exp(self.sign * x / 100))


def run(build, tmp_path, dataset=DATASET, fold=0, **settings):
    method = Method("spy", "Spy", build, TuningBudget(8, 8, 0, 8, "wall"), {}, **settings)
    return run_fold(method, dataset, fold, tmp_path / "study", seed=0)


def test_folds_partition_the_rows_and_share_out_the_events():
    tests = [test for _, test in outer_splits(DATASET.y)]
    assert sorted(np.concatenate(tests)) == list(ROWS)
    assert [DATASET.y["event"][test].sum() for test in tests] == [30] * 5
    with pytest.raises(BenchmarkError, match="has 4"):
        outer_splits(make_outcome(ROWS, ROWS < 4))


def test_tuning_never_sees_test_rows_and_the_best_trial_is_refitted_on_all_the_others(tmp_path):
    seen = []
    result = run(lambda **params: Spy(seen, **params), tmp_path, space=SPACE)
    train, test = map(set, outer_splits(DATASET.y)[0])
    *trials, final = [tuple(map(set, rows)) for rows in seen]
    assert len(trials) == 8 and final == (train, test)
    assert all(fit | tune == train and (len(fit), len(tune)) == (144, 16) for fit, tune in trials)
    assert (result.params, result.scores["ctd"]) == ({"sign": -1}, 1.0)


def test_the_encoding_is_fitted_inside_each_split(tmp_path):
    seen = []
    run(lambda **params: Spy(seen, **params), tmp_path, space=SPACE, encoding="one_hot")
    assert np.allclose([(fitted.mean(), fitted.std()) for fitted, _ in seen], (0, 1))


def test_a_trial_that_diverges_on_refitting_gives_way_to_the_next_best(tmp_path):
    class Fragile(Spy):
        def fit(self, X, y):
            if self.sign == -1 and len(X) == 160:
                raise FloatingPointError
            return super().fit(X, y)

    assert run(lambda **params: Fragile([], **params), tmp_path, space=SPACE).params == {"sign": 1}


@pytest.mark.parametrize("space", [{}, SPACE])
@pytest.mark.parametrize(("error", "status"), [(Unavailable, "not_run"), (MemoryError, "failed")])
def test_a_method_that_cannot_run_leaves_its_reason(error, status, space, tmp_path):
    def build(**_):
        raise error("the cause")

    result = run(build, tmp_path, space=space)
    assert (result.status, result.scores) == (status, {})
    assert "the cause" in result.reason


def test_a_metric_that_cannot_be_estimated_is_missing_with_a_reason(tmp_path):
    events_come_last = Dataset("late", DATASET.X, make_outcome(np.where(ROWS < 5, 999, ROWS + 1), ROWS < 5))
    result = run(lambda: Spy([]), tmp_path, events_come_last)
    assert (result.status, result.scores["ctd"]) == ("scored", None)
    assert result.reason and result.scores["d_calibration_p"] is not None
