"""The paper's protocol: five outer folds, each tuned on a tenth of its training rows."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold, train_test_split

from baselines import Unavailable
from experiments.datasets import Dataset
from experiments.errors import BenchmarkError
from experiments.methods import ENCODERS, Method
from experiments.store import FOLDS
from experiments.tuning import CLOCKS, Trial, describe_error, tune
from sic.curves import SurvivalCurves
from sic.metrics import concordance, d_calibration, integrated_brier_score

# Constants, so that every method in every suite meets the same folds and comparisons are paired.
TUNING_SHARE = 0.1
SPLIT_SEED = 0
PROTOCOL = {"folds": FOLDS, "tuning_share": TUNING_SHARE, "split_seed": SPLIT_SEED}
Split = tuple[np.ndarray, np.ndarray]  # positions of the rows to fit on, and of the rows to score


@dataclass
class FoldResult:
    """`status` is "scored", "failed" or "not_run". `reason` explains whatever score is missing."""

    status: str = "scored"
    reason: str | None = None
    scores: dict[str, float | None] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)
    final_seconds: float = 0.0  # the last fit and its prediction


def outer_splits(y: np.ndarray) -> list[Split]:
    """Folds stratified by the event."""
    if (events := int(y["event"].sum())) < FOLDS:
        raise BenchmarkError(f"{FOLDS} folds need at least {FOLDS} events, and the cohort has {events}.")
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=SPLIT_SEED).split(y, y["event"]))


def tuning_split(y: np.ndarray, train: np.ndarray) -> Split:
    """A fold's training rows, with a stratified share set aside to score the trials."""
    event = y["event"][train]
    strata = event if (~event).sum() > 1 else None
    return tuple(train_test_split(train, test_size=TUNING_SHARE, stratify=strata, random_state=SPLIT_SEED))


def run_fold(method: Method, dataset: Dataset, fold: int, journal: Path, seed: int) -> FoldResult:
    """Tune, refit on all the fold's training rows, and score its test rows."""
    result, (train, test) = FoldResult(), outer_splits(dataset.y)[fold]
    try:
        with warnings.catch_warnings(action="ignore"):  # a search visits many settings that barely converge
            if method.space:
                result.trials = _search(method, dataset, train, journal, 1000 * (FOLDS * seed + fold))
            start = CLOCKS[method.budget.clock]()
            curves = _refit(_predictor(method, dataset, (train, test)), result)
            result.final_seconds = CLOCKS[method.budget.clock]() - start
        result.scores, result.reason = _scores(curves, dataset.y[test], dataset.y[train])
    except Unavailable as error:
        result.status, result.reason = "not_run", str(error)
    except Exception as error:  # the other folds and methods still run, and the reason is kept
        result.status, result.reason = "failed", describe_error(error)
    return result


def _predictor(method: Method, dataset: Dataset, split: Split) -> Callable[[dict[str, Any]], SurvivalCurves]:
    """Parameters -> curves of the split's second part. The encoding sees only the first."""
    X_fit, X_new = (dataset.X.iloc[rows] for rows in split)
    if make_encoder := ENCODERS[method.encoding]:
        encoder = make_encoder()
        X_fit, X_new = encoder.fit_transform(X_fit), encoder.transform(X_new)
    return lambda params: method.build(**params).fit(X_fit, dataset.y[split[0]]).predict_curves(X_new)


def _search(method: Method, dataset: Dataset, train: np.ndarray, journal: Path, seed: int) -> list[Trial]:
    split = tuning_split(dataset.y, train)
    predict, y = _predictor(method, dataset, split), dataset.y[split[1]]
    return tune(lambda params: concordance(predict(params), y), method.space, method.budget, journal, seed)


def _refit(predict: Callable[[dict[str, Any]], SurvivalCurves], result: FoldResult) -> SurvivalCurves:
    """Use the best trial that does not diverge on all the training rows; among equals, the earliest."""
    if not result.trials:
        return predict({})
    failure = result.trials[-1].error
    for trial in sorted((t for t in result.trials if not t.error), key=lambda t: -(t.score or 0)):
        try:
            curves = predict(trial.params)
        except Exception as error:
            failure = describe_error(error)
        else:
            result.params = trial.params
            return curves
    raise RuntimeError(f"None of {len(result.trials)} trials gave a model. The last ended in: {failure}")


def _scores(
    curves: SurvivalCurves, y: np.ndarray, y_train: np.ndarray
) -> tuple[dict[str, float | None], str | None]:
    """A metric that cannot be estimated is None, and its warning is the reason."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        values = {
            "ctd": concordance(curves, y),
            "ibs": integrated_brier_score(curves, y, y_train),
            "d_calibration_p": d_calibration(curves, y).p_value,
        }
    scores = {name: float(value) if math.isfinite(value) else None for name, value in values.items()}
    return scores, " ".join(str(w.message) for w in caught or []) if None in scores.values() else None
