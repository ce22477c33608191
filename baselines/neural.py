"""The training loop that the three networks share. It indexes tensors directly, with no data loader."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from sklearn.base import BaseEstimator
from torch import Tensor, nn
from torchtuples.practical import MLPVanilla

from baselines.splitting import stopping_split
from sic.data import Outcome

WATCHED_SHARE = 0.15
MAX_EPOCHS = 300
LEAST_GAIN = 1e-3  # within the patience; a rate too low to gain this much would not arrive in time


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Seed torch inside the block, and leave the caller's random state alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(np.random.default_rng(seed).integers(2**63)))
        yield


def as_tensor(values: np.ndarray) -> Tensor:
    return torch.tensor(np.ascontiguousarray(values), dtype=torch.float32)


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def train(
    network: nn.Module,
    step: Callable[[Tensor], None],
    watched_loss: Callable[[], float],
    rows: np.ndarray,
    batch_size: int,
    max_steps: int,
    patience: int = 10,
) -> None:
    """Call `step` on batches of `rows` until `watched_loss` stops falling, and keep the best weights.

    The loss is checked once an epoch, but at least 5 and at most 20 steps apart. `patience` counts checks.
    """
    n_batches = math.ceil(len(rows) / batch_size)  # of equal size, so none is left with a single row
    batches = (
        batch
        for _ in range(MAX_EPOCHS)
        for batch in torch.from_numpy(rows)[torch.randperm(len(rows))].tensor_split(n_batches)
    )
    best_so_far, best_weights = [math.inf], None
    for count, batch in zip(range(max_steps, 0, -1), batches):
        step(batch)
        if (count - 1) % min(max(n_batches, 5), 20):
            continue
        network.eval()
        with torch.no_grad():
            loss = watched_loss()
        network.train()
        if not math.isfinite(loss):
            break
        if loss < best_so_far[-1]:
            best_weights = copy.deepcopy(network.state_dict())
        best_so_far.append(min(loss, best_so_far[-1]))
        if len(best_so_far) > patience and best_so_far[-1 - patience] - best_so_far[-1] < LEAST_GAIN:
            break
    if best_weights is None:
        raise FloatingPointError("Training diverged: the loss is not finite.")
    network.load_state_dict(best_weights)
    network.eval()


class PycoxNetwork(BaseEstimator):
    """pycox's multilayer perceptron (linear, ReLU, batch norm, dropout), trained on one of its losses."""

    width: int
    depth: int
    dropout: float
    optimizer: str
    lr: float
    momentum: float
    weight_decay: float
    batch_size: int
    max_steps: int
    random_state: int | None

    def _fit_network(
        self, X: np.ndarray, outcome: Outcome, n_outputs: int, loss: Callable[[Tensor, Tensor], Tensor]
    ) -> None:
        """`loss(outputs, rows)` is the mean loss of those rows."""
        x, event = as_tensor(X), torch.from_numpy(outcome.event)
        fitted, watched = stopping_split(outcome, WATCHED_SHARE, self.random_state)
        with seeded(self.random_state):
            network = MLPVanilla(x.shape[1], [self.width] * self.depth, n_outputs, dropout=self.dropout)
            optimizer = self._optimizer(network)
            shuffled = torch.from_numpy(watched)[torch.randperm(len(watched))]
            # DeepHit's ranking loss needs memory for every pair.
            parts = [rows for rows in shuffled.tensor_split(1 + len(watched) // 512) if event[rows].any()]
            train(
                network,
                lambda rows: descend(optimizer, loss(network(x[rows]), rows)),
                lambda: sum(loss(network(x[rows]), rows).item() for rows in parts) / len(parts),
                fitted,
                self.batch_size,
                self.max_steps,
            )
        self.network_ = network

    def _optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        settings: dict[str, Any] = {"lr": self.lr, "weight_decay": self.weight_decay, "fused": True}
        match self.optimizer:
            case "adam":
                return torch.optim.Adam(network.parameters(), **settings)
            case "sgd":
                return torch.optim.SGD(network.parameters(), momentum=self.momentum, **settings)
        raise ValueError(f"optimizer={self.optimizer!r} is unknown. Choose adam or sgd.")

    @torch.no_grad()
    def _outputs(self, X: np.ndarray) -> Tensor:
        return torch.cat([self.network_(rows) for rows in as_tensor(X).split(8192)]).double()
