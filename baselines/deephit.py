"""DeepHit (Lee et al., 2018): a network that predicts the chance of failing in each bin of time."""

import math
import warnings
from typing import Self

import numpy as np
import torch
from pycox.models import DeepHitSingle
from pycox.models.loss import DeepHitSingleLoss
from torch import Tensor

from baselines.neural import PycoxNetwork
from sic.curves import GridCurves
from sic.data import Outcome
from sic.preprocessing import training_outcome

CENSORED_SHARE = 0.05  # of all rows, at most, between two cuts


def _cuts(outcome: Outcome, number: int) -> np.ndarray:
    """pycox's cuts at equal drops of the Kaplan-Meier curve, and more where many rows are censored.

    pycox rounds censorings down, so in a long bin that holds most of them nearly everyone left seems to fail.
    """
    with warnings.catch_warnings(action="ignore"):  # tied times merge some cuts
        cuts = DeepHitSingle.label_transform(number, "quantiles").fit(outcome.time, outcome.event * 1).cuts
    every = math.ceil(CENSORED_SHARE * len(outcome))
    return np.union1d(cuts, np.sort(outcome.time[~outcome.event])[every::every])


class DeepHit(PycoxNetwork):
    """pycox's network, Kaplan-Meier quantile cuts and loss. `alpha` weighs the likelihood against ranking."""

    def __init__(
        self,
        alpha: float = 0.5,
        sigma: float = 0.3,
        num_durations: int = 20,
        width: int = 64,
        depth: int = 2,
        dropout: float = 0.3,
        optimizer: str = "adam",
        lr: float = 0.003,
        momentum: float = 0.9,
        weight_decay: float = 1e-4,
        batch_size: int = 256,
        max_steps: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.sigma = sigma
        self.num_durations = num_durations
        self.width = width
        self.depth = depth
        self.dropout = dropout
        self.optimizer = optimizer
        self.lr = lr
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_steps = max_steps
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        outcome = training_outcome(X, y)
        self.cuts_ = _cuts(outcome, self.num_durations)
        labels = DeepHitSingle.label_transform(self.cuts_).transform(outcome.time, outcome.event.astype(int))
        bins, events = map(torch.as_tensor, labels)
        order = 2 * bins + (events == 0)  # within a bin, events come before censorings
        criterion = DeepHitSingleLoss(self.alpha, self.sigma)

        def loss(logits: Tensor, rows: Tensor) -> Tensor:
            comparable = (order[rows, None] < order[rows]) * events[rows, None]
            return criterion(logits, bins[rows], events[rows], comparable)

        self._fit_network(X, outcome, len(self.cuts_), loss)
        return self

    def predict_curves(self, X: np.ndarray) -> GridCurves:
        chances = torch.nn.functional.pad(self._outputs(X), (0, 1)).softmax(1)  # the last lies past the cuts
        return GridCurves(self.cuts_, 1 - chances.cumsum(1)[:, :-1].numpy(), "linear")
