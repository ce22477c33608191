"""ConSurv (Lee et al., 2024): a discrete hazard network whose encoder also learns by contrast."""

from typing import Self

import numpy as np
import torch
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MinMaxScaler
from torch import Tensor, nn
from torch.nn import functional

from baselines.neural import WATCHED_SHARE, as_tensor, descend, seeded, train
from baselines.splitting import stopping_split
from sic.curves import GridCurves
from sic.metrics import harrell_concordance
from sic.preprocessing import training_outcome

N_BINS = 100


def gap_threshold(bins: np.ndarray, event: np.ndarray, percentile: float) -> int:
    """That percentile of the gaps from an event to a censoring that is no earlier, counted by bin."""
    censorings, events = (np.bincount(bins[rows], minlength=N_BINS) for rows in (~event, event))
    pairs = np.correlate(censorings, events, "full")[N_BINS - 1 :].cumsum()
    return int(np.searchsorted(pairs, max(pairs[-1] * percentile / 100, 1)))


def pair_weights(bins: Tensor, event: Tensor, sigma: float, threshold: int) -> Tensor:
    """How firmly two rows are known to differ: by their gap, if the earlier one is an event."""
    gap = bins - bins[:, None]
    known = event[:, None] & (gap > torch.where(event, 0, threshold))
    return (known | known.T) * -torch.expm1(-gap.abs() / sigma)


def contrastive_loss(projections: Tensor, weights: Tensor, temperature: float) -> Tensor:
    """`projections` holds every row's first view and then every row's second; `weights` is (rows, rows)."""
    n_rows = len(weights)
    weights = weights * (n_rows - 1) / weights.sum(1, keepdim=True).clamp(min=1e-12)  # mean 1 over the others
    views = functional.normalize(projections)
    own = torch.arange(2 * n_rows).roll(n_rows)
    offsets = weights.log().repeat(2, 2).scatter_(1, own[:, None], 0.0)
    return functional.cross_entropy(torch.addmm(offsets, views, views.T, alpha=1 / temperature), own)


def likelihood_loss(logits: Tensor, bins: Tensor, event: Tensor) -> Tensor:
    """The negative log-likelihood of discrete hazards `sigmoid(logits)`, which are (rows, bins)."""
    spent = functional.softplus(logits).cumsum(1) - logits * event[:, None]
    return spent.gather(1, bins[:, None]).mean()


class _Network(nn.Module):
    def __init__(self, n_features: int, width: int, depth: int, dropout: float) -> None:
        super().__init__()
        self.encoder, self.projection = nn.Sequential(), nn.Sequential()
        for _ in range(depth - 1):
            self.encoder.extend(
                [nn.Linear(n_features, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Dropout(dropout)]
            )
            self.projection.extend([nn.Linear(width, width), nn.ReLU()])
            n_features = width
        self.encoder.append(nn.Linear(n_features, width))
        self.projection.append(nn.Linear(width, width))
        # One linear layer on [encoding, time], in two parts so that a row is encoded once for all bins.
        self.risk, self.clock = nn.Linear(width, 1, bias=False), nn.Linear(1, 1)

    def start_from_average_hazard(self, bins: np.ndarray, event: np.ndarray) -> None:
        failed = np.bincount(bins[event], minlength=N_BINS)
        lasted = np.bincount(bins, minlength=N_BINS)[::-1].cumsum()[::-1] - failed
        clock = np.tile(np.linspace(0, 1, N_BINS), 2)[:, None]
        average = LogisticRegression().fit(clock, np.repeat([1, 0], N_BINS), np.r_[failed, lasted])
        self.clock.load_state_dict(
            {"weight": as_tensor(average.coef_), "bias": as_tensor(average.intercept_)}
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.risk(self.encoder(x)) + self.clock(torch.linspace(0, 1, N_BINS)[:, None]).T


class ConSurv(BaseEstimator):
    """Each batch takes a contrastive step and then a likelihood step; concordance decides when to stop.

    Time is cut into 100 equal bins, and `sigma` is in bins.
    """

    def __init__(
        self,
        hidden_dim: int = 32,
        depth: int = 2,
        dropout: float = 0.2,
        sigma: float = 0.75,
        corruption_rate: float = 0.5,
        quantile: float = 10.0,
        lr_contrastive: float = 1e-4,
        lr_survival: float = 0.005,
        batch_size: int = 64,
        temperature: float = 0.07,
        max_steps: int = 2000,
        random_state: int | None = None,
    ) -> None:
        self.hidden_dim = hidden_dim
        self.depth = depth
        self.dropout = dropout
        self.sigma = sigma
        self.corruption_rate = corruption_rate
        self.quantile = quantile
        self.lr_contrastive = lr_contrastive
        self.lr_survival = lr_survival
        self.batch_size = batch_size
        self.temperature = temperature
        self.max_steps = max_steps
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        outcome = training_outcome(X, y)
        self.scaler_ = MinMaxScaler()
        self.times_ = np.linspace(0, outcome.time.max(), N_BINS + 1)[1:]
        x, event = as_tensor(self.scaler_.fit_transform(X)), torch.from_numpy(outcome.event)
        bins = torch.from_numpy(np.searchsorted(self.times_[:-1], outcome.time, "right"))
        fitted, watched = stopping_split(outcome, WATCHED_SHARE, self.random_state)
        threshold = gap_threshold(bins.numpy()[fitted], outcome.event[fitted], self.quantile)
        donors, n_corrupted = x[fitted], int(self.corruption_rate * x.shape[1])

        def step(rows: Tensor) -> None:
            clean = x[rows]
            columns = torch.rand_like(clean).argsort(1) < n_corrupted
            corrupted = torch.where(columns, donors[torch.randint(len(donors), rows.shape)], clean)
            projections = network.projection(network.encoder(torch.cat([clean, corrupted])))
            weights = pair_weights(bins[rows], event[rows], self.sigma, threshold)
            descend(contrast, contrastive_loss(projections, weights, self.temperature))
            descend(likelihood, likelihood_loss(network(clean), bins[rows], event[rows]))

        def discordance() -> float:
            risk = network.risk(network.encoder(x[watched]))[:, 0]  # curves cannot cross, so this gives Ctd
            return -harrell_concordance(risk.numpy(), y[watched])

        with seeded(self.random_state):
            network = _Network(x.shape[1], self.hidden_dim, self.depth, self.dropout)
            network.start_from_average_hazard(bins.numpy()[fitted], outcome.event[fitted])
            contrast = _adam(self.lr_contrastive, network.encoder, network.projection)
            likelihood = _adam(self.lr_survival, network.encoder, network.risk, network.clock)
            train(network, step, discordance, fitted, self.batch_size, self.max_steps, patience=20)
        self.network_ = network
        return self

    @torch.no_grad()
    def predict_curves(self, X: np.ndarray) -> GridCurves:
        logits = self.network_(as_tensor(self.scaler_.transform(X))).double()
        return GridCurves(self.times_, torch.sigmoid(-logits).cumprod(1).numpy(), "linear")


def _adam(lr: float, *modules: nn.Module) -> torch.optim.Adam:
    return torch.optim.Adam(nn.ModuleList(modules).parameters(), lr, fused=True)
