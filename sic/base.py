"""What the two estimators share: one pass of a pretrained network for each cause."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from tqdm import tqdm

from sic import checkpoint
from sic.curves import HazardCurves, SurvivalCurves, blocks, check_times
from sic.data import Outcome, listing
from sic.model.backbones.compact.regression import Regression
from sic.model.heads.hazard import Baseline
from sic.model.network import Fitted, Network
from sic.model.task import Context
from sic.model.tensors import array, on_device
from sic.model.uncertainty import hazard_variance
from sic.preprocessing import Schema, UnseenLevelWarning

CELLS_FOR_A_PROGRESS_BAR = 1_000_000


@lru_cache(maxsize=4)
def _network(path: Path, modified: int, device: str) -> Network:
    """Loading takes longer than a fit. `modified` makes a rewritten file load afresh."""
    content = checkpoint.read(path)
    return checkpoint.build(content["architecture"], content["weights"]).requires_grad_(False).to(device)


def normal_quantile(level: float) -> float:
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.9, not {level}.")
    return float(ndtri((1 + level) / 2))


def from_first_event(times: np.ndarray, curves: SurvivalCurves) -> np.ndarray:
    """Where a band's limit of risk is read. Before the first event the estimate is 0 and the truth is not."""
    return np.where(times > 0, np.maximum(times, curves.times[0]), 0)


class InContextEstimator(BaseEstimator):
    """Base of `SurvivalInContext` and `CompetingRisksInContext`, which document the parameters."""

    def __init__(
        self,
        checkpoint: str | Path | None = None,
        device: str = "cpu",
        unshrunk: Sequence[str | int] = (),
        progress: bool = True,
    ) -> None:
        self.checkpoint, self.device, self.unshrunk, self.progress = checkpoint, device, unshrunk, progress

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags

    def _fit(self, X: Any, outcome: Outcome) -> None:
        path = checkpoint.resolve(self.checkpoint).absolute()
        network = _network(path, path.stat().st_mtime_ns, self.device)
        schema = Schema.infer(X, forget_lone_labels=True)
        with warnings.catch_warnings(action="ignore", category=UnseenLevelWarning):
            x, unshrunk = schema.encode(X), self._unshrunk_positions(schema)
        causes, fits = np.flatnonzero(np.bincount(outcome.cause)[1:]) + 1, list[Fitted]()
        with self._progress_bar(x.size, len(causes)) as show:
            for cause in causes:
                own = Outcome(outcome.time, (outcome.cause == cause).astype(int), outcome.entry)
                context = Context(x, schema.categorical, own, unshrunk, lambda share: show(len(fits) + share))
                fits.append(network.fit(context))
        self.network_, self.schema_, self.fits_, self.causes_ = network, schema, fits, causes
        self.follow_up_ = float(outcome.time.max())

    @contextmanager
    def _progress_bar(self, n_cells: int, n_causes: int) -> Iterator[Callable[[float], object]]:
        if not self.progress or n_cells < CELLS_FOR_A_PROGRESS_BAR:
            yield lambda done: None
            return
        with tqdm(
            total=n_causes, delay=2, leave=False, bar_format="Fitting {percentage:3.0f}%|{bar}|"
        ) as bar:
            yield lambda done: bar.update(done - bar.n)

    def _unshrunk_positions(self, schema: Schema) -> tuple[int, ...]:
        wanted = np.array(self.unshrunk, object, ndmin=1).tolist()
        if not wanted:
            return ()
        positions = {key: number for number, name in enumerate(schema.names) for key in (number, name)}
        if absent := [repr(column) for column in wanted if column not in positions]:
            raise ValueError(f"unshrunk names columns that X does not have: {listing(absent)}.")
        return tuple(positions[column] for column in wanted)

    @property
    def n_features_in_(self) -> int:
        return len(self.schema_.names)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.schema_.named:
            raise AttributeError("The model was fitted on an array, which has no column names.")
        return np.array(self.schema_.names, dtype=object)

    def _require_fit(self) -> None:
        if not hasattr(self, "fits_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit(X, y) first.")

    def _encode(self, X: Any) -> np.ndarray:
        self._require_fit()
        return self.schema_.encode(X)

    def _frame(self, values: np.ndarray, X: Any) -> pd.DataFrame:
        return pd.DataFrame(values, X.index if isinstance(X, pd.DataFrame) else None, self.schema_.names)

    def outside_range(self, X: Any) -> pd.DataFrame:
        """Which numbers lie outside the range seen in `fit`, where a prediction is an extrapolation.

        Returns
        -------
        DataFrame of booleans, with a row per patient and a column per input column.
        """
        x = self._encode(X)
        return self._frame(self.fits_[0].columns.outside_range(x), X)

    def save(self, path: str | Path, notes: dict[str, Any] | None = None) -> None:
        """Write the fitted model, its weights included, to a file that `sic.load` reads without pickle.

        Parameters
        ----------
        path : str or Path
        notes : dict, optional
            Any JSON values; they come back as `notes_`.
        """
        from sic.storage import save

        self._require_fit()
        save(self, Path(path), notes or {})

    def _regression(self, fitted: Fitted, purpose: str) -> Regression:
        if not (isinstance(fitted.summary, Baseline) and isinstance(fitted.state, list)):
            raise ValueError(
                f"{purpose} need the compact model with its hazard head, the default checkpoint."
            )
        return fitted.state[0]

    @torch.inference_mode()
    def _explain(self, X: Any, position: int) -> pd.DataFrame:
        x = self._encode(X)
        fitted, parts = self.fits_[position], np.empty(x.shape)
        regression = self._regression(fitted, "Explanations")
        with on_device(self.network_.device):
            for rows in blocks(len(x), x.shape[1] + len(regression.value)):
                parts[rows] = array(
                    regression.contributions(fitted.columns, x[rows], fitted.summary.shape_weights)
                )
        return self._frame(parts, X)

    @torch.inference_mode()
    def _hazard_spread(
        self, x: np.ndarray, times: ArrayLike, fitted: Fitted, curves: SurvivalCurves
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One cause's cumulative hazard; and, for its upper limit, a hazard and that hazard's variance."""
        regression, times = self._regression(fitted, "Intervals"), check_times(times)
        assert isinstance(curves, HazardCurves)
        later = from_first_event(times, curves)
        with on_device(self.network_.device):
            variance = hazard_variance(regression, fitted.columns, fitted.summary, x, curves, later)
        return curves.cumulative_hazard(times), curves.cumulative_hazard(later), variance

    def _survival_interval(self, X: Any, times: ArrayLike, level: float) -> tuple[np.ndarray, np.ndarray]:
        """A band that is symmetric in the log of the cumulative hazard of all causes."""
        z, x = normal_quantile(level), self._encode(X)
        spreads = [self._hazard_spread(x, times, fit, self.network_.curves(fit, x)) for fit in self.fits_]
        hazard, ceiling, variance = (sum(parts) for parts in zip(*spreads))
        factor = np.exp(np.minimum(z * np.sqrt(variance) / np.maximum(ceiling, 1e-300), 50))
        return np.exp(-ceiling * factor), np.exp(-hazard / factor)
