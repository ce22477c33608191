"""Survival stacking (Craig et al.): TabICL classifies who fails at each event time among those at risk."""

from typing import Self

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from sklearn.base import BaseEstimator
from tabicl import TabICLClassifier

from baselines import Unavailable
from sic.cox import grid_steps
from sic.curves import GridCurves
from sic.data import Outcome
from sic.preprocessing import training_outcome

REPOSITORY, RELEASED = "jingang/TabICL", "tabicl-classifier-v1.1-20250506.ckpt"
QUERY_TIMES = 32


def stack(
    outcome: Outcome, times: np.ndarray, max_rows: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Sample the stacked table, which has a row per patient and event time at risk, without building it.

    Returns each sampled row's patient, position in `times` and label, and the factor that restores the
    odds. Failures are rare, so they may fill up to half the sample.
    """
    lasted = grid_steps(outcome, times) - outcome.event
    events, total = np.flatnonzero(outcome.event), lasted.sum()
    if not total:
        raise ValueError("No row outlives an event time, so the stacked table has only one class.")
    failures = rng.choice(events, min(len(events), max_rows // 2), replace=False)
    drawn = rng.choice(total, min(total, max_rows - len(failures)), replace=False)
    survivors = np.searchsorted(lasted.cumsum(), drawn, "right")
    steps = np.r_[lasted[failures], lasted.cumsum()[survivors] - 1 - drawn]
    labels = np.repeat([1, 0], [len(failures), len(drawn)])
    return np.r_[failures, survivors], steps, labels, len(drawn) / total * len(events) / len(failures)


class SurvivalStacking(BaseEstimator):
    """`TabICLClassifier` on at most `max_rows` stacked rows, with the event time's rank as one more column.

    Raises `baselines.Unavailable` from `fit` if there are no weights.
    """

    def __init__(
        self,
        model_path: str | None = None,
        download: bool = False,
        max_rows: int = 10_000,
        device: str = "cpu",
        random_state: int | None = None,
    ) -> None:
        self.model_path = model_path
        self.download = download
        self.max_rows = max_rows
        self.device = device
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        outcome = training_outcome(X, y)
        self.times_, self.follow_up_ = np.unique(outcome.time[outcome.event]), outcome.time.max()
        rng = np.random.default_rng(self.random_state)
        rows, steps, labels, self.odds_factor_ = stack(outcome, self.times_, self.max_rows, rng)
        self.classifier_ = TabICLClassifier(
            model_path=self.model_path or self._released_weights(),
            allow_auto_download=False,
            softmax_temperature=1.0,  # any other would distort the odds that are rescaled later
            device=self.device,
            random_state=self.random_state,
        ).fit(np.c_[X[rows], steps], labels)
        return self

    def _released_weights(self) -> str:
        # Even with `local_files_only`, hf_hub_download contacts the hub.
        if isinstance(cached := try_to_load_from_cache(REPOSITORY, RELEASED), str):
            return cached
        problem = "is not cached"
        if self.download:
            try:
                return hf_hub_download(REPOSITORY, RELEASED)
            except OSError as error:
                problem = f"could not be fetched ({type(error).__name__})"
        raise Unavailable(
            f"TabICL's released checkpoint {RELEASED} {problem}. Pass baseline.estimator.download=true "
            "where the Hugging Face hub can be reached, or baseline.estimator.model_path=FILE."
        )

    def predict_curves(self, X: np.ndarray) -> GridCurves:
        """The hazard is predicted at up to 32 event times, and interpolated for those between."""
        steps = np.unique(np.linspace(0, len(self.times_) - 1, QUERY_TIMES).round())
        queries = np.c_[X.repeat(len(steps), axis=0), np.tile(steps, len(X))]
        lasts, fails = self.classifier_.predict_proba(queries).astype(float).clip(1e-12).T
        hazard = np.log1p(self.odds_factor_ * fails / lasts).reshape(len(X), len(steps))
        gaps = np.diff(steps)
        gathered = np.c_[hazard[:, 0], (hazard[:, :-1] * (gaps - 1) + hazard[:, 1:] * (gaps + 1)) / 2]
        grid = self.times_[steps.astype(int)]
        times = np.union1d(grid, self.follow_up_)
        survival = np.exp(-gathered.cumsum(axis=1))
        return GridCurves(times, survival[:, np.searchsorted(grid, times, "right") - 1], "linear")
