"""`python -m experiments.truth`: bands, competing risks and delayed entry against a known truth."""

import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any, Literal

import hydra
import numpy as np
import pandas as pd
from hydra.utils import instantiate
from omegaconf import DictConfig
from sklearn.model_selection import RepeatedStratifiedKFold

from experiments import simulations
from experiments.datasets import dataset_config
from experiments.store import write_measurements
from sic import CompetingRisksInContext, SurvivalInContext, make_outcome
from sic.metrics import cause_brier_scores
from sic.one_hot import OneHot
from sic.reference import CauseSpecific, RidgeCox

TIMES = np.array([0.25, 0.5, 1.0, 1.5, 2.0])
PBC_YEARS = np.arange(1.0, 11)
Row = dict[str, Any]


def coverage(n_rows: int, hazards: Literal["proportional", "crossing"], repeats: int, seed: int) -> Row:
    """The share of new patients and times at which the 90% band holds the true survival."""
    covered, widths, n_new = [], [], 200
    for repeat in range(repeats):
        cohort = simulations.trial(np.random.default_rng([seed, n_rows, repeat]), n_new + n_rows, hazards)
        model = SurvivalInContext().fit(cohort.X[n_new:], cohort.y[n_new:])
        (low, high), truth = model.predict_interval(cohort.X[:n_new], TIMES), cohort.truth(TIMES)[:n_new]
        covered.append(((low <= truth) & (truth <= high)).mean())
        widths.append((high - low).mean())
    return {"hazards": hazards, "rows": n_rows, "coverage": np.mean(covered), "width": np.mean(widths)}


def entry_errors(n_rows: int, seed: int) -> Row:
    """The mean absolute error of survival, with the entry times and without them."""
    cohort = simulations.delayed_entry(np.random.default_rng(seed), 2 * n_rows)
    assert cohort.entry is not None
    errors = {}
    for name, entry in (("with_entry", cohort.entry[:n_rows]), ("ignoring_entry", None)):
        curves = (
            SurvivalInContext()
            .fit(cohort.X[:n_rows], cohort.y[:n_rows], entry)
            .predict_curves(cohort.X[n_rows:])
        )
        errors[name] = np.abs(curves.at(TIMES) - cohort.truth(TIMES)[n_rows:]).mean()
    return errors


class _SurvivalBoost:
    """hazardous' model behind the little of our interface that the scores need."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "_SurvivalBoost":
        from hazardous import SurvivalBoost

        self.encoder, outcome = OneHot(), pd.DataFrame({"event": y["event"], "duration": y["time"]})
        self.model = SurvivalBoost(show_progressbar=False, random_state=0).fit(
            self.encoder.fit_transform(X), outcome
        )
        return self

    def predict_incidence(self, X: pd.DataFrame) -> "_BoostedIncidence":
        return _BoostedIncidence(self.model, self.encoder.transform(X))


class _BoostedIncidence:
    def __init__(self, model: Any, x: np.ndarray) -> None:
        self.model, self.x, self.causes = model, x, np.array([1, 2])

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice) -> "_BoostedIncidence":
        return _BoostedIncidence(self.model, self.x[rows])

    def at(self, times: np.ndarray) -> np.ndarray:
        return self.model.predict_cumulative_incidence(self.x, times)[:, 1:]


def _competing_scores(
    X: pd.DataFrame, y: np.ndarray, seen: Any, new: Any, times: np.ndarray
) -> Iterator[Row]:
    models: dict[str, Callable[[], Any]] = {
        "sic": CompetingRisksInContext,
        "cox": lambda: CauseSpecific(RidgeCox()),
    }
    if find_spec("hazardous"):
        models["survival_boost"] = _SurvivalBoost
    for name, model in models.items():
        start = time.process_time()
        incidence = model().fit(X.iloc[seen], y[seen]).predict_incidence(X.iloc[new])
        predicted, seconds = incidence.at(times), time.process_time() - start
        first, second = cause_brier_scores(incidence, y[new], y[seen], times).mean(1)
        yield {
            "method": name,
            "brier_1": first,
            "brier_2": second,
            "seconds": seconds,
            "predicted": predicted,
        }


def competing_scores(n_rows: int, effects: Literal["linear", "nonlinear"], seed: int) -> Iterator[Row]:
    """Each method's Brier score for both causes, its processor time, and its error in the incidence."""
    cohort = simulations.competing(np.random.default_rng(seed), 2 * n_rows, effects)
    for row in _competing_scores(cohort.X, cohort.y, slice(n_rows), slice(n_rows, None), TIMES):
        error = np.abs(row.pop("predicted") - cohort.truth(TIMES)[n_rows:]).mean()
        yield {"cohort": effects, **row, "error": error}


def pbc_scores(seed: int) -> Iterator[Row]:
    """Death is cause 1 and transplant cause 2, over three repeats of five folds."""
    loader = dataset_config("pbc").loader
    X, y = instantiate(loader, _convert_="all")
    transplanted = instantiate(loader.table).query(loader.rows).status.to_numpy() == "transplanted"
    y = make_outcome(y["time"], y["event"] + 2 * transplanted)
    for seen, new in RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=seed).split(X, y["event"]):
        for row in _competing_scores(X, y, seen, new, PBC_YEARS):
            del row["predicted"]
            yield {"cohort": "pbc", **row}


@hydra.main(config_path="../conf", config_name="truth", version_base="1.3")
def main(cfg: DictConfig) -> None:
    if not find_spec("hazardous"):
        print("SurvivalBoost is not run: install hazardous to compare with it.")
    seeds, sizes = range(cfg.seed, cfg.seed + cfg.repeats), cfg.coverage_repeats.items()
    bands = [coverage(n, "proportional", repeats, cfg.seed) for n, repeats in sizes]
    bands += [coverage(n, "crossing", repeats, cfg.seed) for n, repeats in sizes]
    causes = [row for seed in seeds for row in competing_scores(cfg.rows, "linear", seed)]
    causes += [row for seed in seeds for row in competing_scores(cfg.rows, "nonlinear", seed)]
    tables = {
        "coverage": pd.DataFrame(bands),
        "delayed_entry": pd.DataFrame([entry_errors(cfg.rows, seed) for seed in seeds]).mean().to_frame().T,
        "competing_risks": pd.DataFrame([*causes, *pbc_scores(cfg.seed)])
        .groupby(["cohort", "method"], as_index=False, sort=False)
        .mean(),
    }
    write_measurements(cfg.suite, "truth", tables)


if __name__ == "__main__":
    main()
