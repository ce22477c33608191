"""DeepSurv (Katzman et al., 2018): a network in place of Cox's linear score."""

from typing import Self

import numpy as np
import torch
from pycox.models.loss import cox_ph_loss
from torch import Tensor

from baselines.neural import PycoxNetwork
from sic.curves import HazardCurves
from sic.nonparametric import Breslow
from sic.preprocessing import training_outcome


class DeepSurv(PycoxNetwork):
    """pycox's network and partial likelihood, with Breslow's baseline."""

    def __init__(
        self,
        width: int = 64,
        depth: int = 1,
        dropout: float = 0.3,
        optimizer: str = "adam",
        lr: float = 0.003,
        momentum: float = 0.9,
        weight_decay: float = 1e-4,
        batch_size: int = 256,
        max_steps: int = 1000,
        random_state: int | None = None,
    ) -> None:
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
        time, event = torch.from_numpy(outcome.time), torch.from_numpy(outcome.event)

        def loss(log_risk: Tensor, rows: Tensor) -> Tensor:
            if not event[rows].any():  # pycox divides by the number of events
                return log_risk.sum() * 0
            return cox_ph_loss(log_risk, time[rows], event[rows])

        self._fit_network(X, outcome, 1, loss)
        self.baseline_ = Breslow(outcome, self._outputs(X).numpy()[:, 0])
        return self

    def predict_curves(self, X: np.ndarray) -> HazardCurves:
        return self.baseline_.curves(self._outputs(X).numpy()[:, 0])
