from dataclasses import replace
from itertools import count

import pytest

from experiments import tuning
from experiments.tuning import TuningBudget, tune

SPACE = {
    "rate": {"type": "float", "low": 1e-4, "high": 1.0, "log": True, "default": 0.5},
    "depth": {"type": "int", "low": 1, "high": 6, "default": 2},
    "kind": {"type": "categorical", "choices": ["a", "b"], "default": "b"},
}
DEFAULTS = {"rate": 0.5, "depth": 2, "kind": "b"}
BUDGET = TuningBudget(min_trials=3, max_trials=8, seconds=1000, startup_trials=5, clock="processor")


def rate(params):
    return params["rate"]


def test_the_defaults_come_first_and_the_rest_lie_in_the_space(tmp_path):
    first, *rest = (trial.params for trial in tune(rate, SPACE, BUDGET, tmp_path / "study", seed=0))
    assert first == DEFAULTS
    assert all(1e-4 <= p["rate"] <= 1 and p["depth"] in range(1, 7) and p["kind"] in "ab" for p in rest)
    assert min(p["rate"] for p in rest) < 0.01  # a log scale


@pytest.mark.parametrize(("seconds", "expected"), [(1, 3), (5, 5), (100, 8)])
def test_the_budget_is_a_minimum_then_a_time_then_a_maximum(seconds, expected, tmp_path, monkeypatch):
    monkeypatch.setitem(tuning.CLOCKS, "processor", count().__next__)  # each trial takes one second
    assert len(tune(rate, SPACE, replace(BUDGET, seconds=seconds), tmp_path / "study", seed=0)) == expected


def test_failed_trials_are_counted_and_the_study_goes_on(tmp_path):
    outcomes = iter([lambda: 1 / 0, lambda: float("nan"), *[lambda: 0.7] * 6])
    trials = tune(lambda _: next(outcomes)(), SPACE, BUDGET, tmp_path / "study", seed=0)
    assert [trial.score for trial in trials] == [None, None, *[0.7] * 6]
    assert trials[0].error.startswith("ZeroDivisionError") and trials[1].error


@pytest.mark.parametrize("killed_at", [0, 4])
def test_an_interrupted_study_keeps_its_trials_and_repeats_none(killed_at, tmp_path):
    before, after = [], []

    def interrupted(params):
        if len(before) == killed_at:
            raise KeyboardInterrupt
        before.append(params)
        return 0.5

    with pytest.raises(KeyboardInterrupt):
        tune(interrupted, SPACE, BUDGET, tmp_path / "study", seed=0)
    trials = tune(lambda params: after.append(params) or 0.5, SPACE, BUDGET, tmp_path / "study", seed=0)
    assert [trial.params for trial in trials] == before + after
    assert trials[0].params == DEFAULTS
    assert len({trial.params["rate"] for trial in trials}) == 8


def test_the_search_moves_towards_higher_scores(tmp_path):
    space = {"rate": {"type": "float", "low": 0.0, "high": 1.0}}
    trials = tune(rate, space, replace(BUDGET, max_trials=25), tmp_path / "study", seed=0)
    assert sum(trial.score for trial in trials[-10:]) / 10 > 0.7
