import numpy as np
import pandas as pd
import pytest

from sic import make_outcome
from sic.report.leaks import find_leaks
from sic.report.sample import Sample

LEAKS = {
    "cause of death": lambda event, time, noise: np.where(
        event, np.where(noise > 0, "heart", "cancer"), None
    ),
    "autopsy": lambda event, time, noise: np.where(event & (noise > 0.5), noise, np.nan),
    "last visit's weight": lambda event, time, noise: np.where(event, np.nan, noise),
    "discharge": lambda event, time, noise: np.where(event & (noise > 0), "died", "home"),
    "died in hospital": lambda event, time, noise: (event & (noise > 0)).astype(float),
    "final score": lambda event, time, noise: 4 * event + noise,
    "days of follow-up": lambda event, time, noise: np.round(365 * time),
    "test at two years": lambda event, time, noise: np.where(time > 2, noise, np.nan),
}


def leaks(X, sample, causes=None):
    found = find_leaks(X, sample, causes or {1: "death"}, np.random.default_rng(0))
    return {leak.column: leak.sign for leak in found}


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_named_and_honest_columns_are_not(simulate, name):
    cohort = simulate(400)
    column = LEAKS[name](cohort.y["event"], cohort.y["time"], np.random.default_rng(1).normal(size=400))
    assert list(leaks(cohort.X.assign(**{name: column}), Sample.of(cohort))) == [name]


def test_a_leak_of_one_cause_names_it(simulate):
    cohort = simulate(400, competing=True)
    X = cohort.X.assign(
        flag=(cohort.y["event"] == 2) * 1.0, site=np.where(cohort.y["event"] == 1, "lung", None)
    )
    found = leaks(X, Sample.of(cohort), cohort.causes)
    assert set(found) == {"flag", "site"} and "“death”" in found["flag"] and "“relapse”" in found["site"]


def test_strong_predictors_and_wide_noise_raise_no_alarm(simulate):
    strong, small = simulate(2000, signal=3), simulate(30)
    assert not leaks(strong.X.assign(score=np.log(strong.extras.rate)), Sample.of(strong))
    noise = np.random.default_rng(0).normal(size=(30, 3000))
    assert not leaks(pd.DataFrame(np.where(noise > 1, np.nan, noise.round())), Sample.of(small))


def test_age_at_entry_is_no_leak_on_the_age_scale_but_age_at_exit_is():
    rng = np.random.default_rng(0)
    entry = rng.uniform(30, 90, 500)
    age = entry + rng.uniform(0.1, 8, 500)
    sample = Sample(make_outcome(age, rng.random(500) < 0.4), entry)
    assert list(leaks(pd.DataFrame({"entry": entry, "exit": age}), sample)) == ["exit"]
