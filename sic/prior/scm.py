"""Covariates and targets from TabICL's structural causal models (paper Section 3.1).

The only importer of tabicl's generators, which are private and tied to its pinned version.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from tabicl.prior._hp_sampling import HpSamplerList
from tabicl.prior._mlp_scm import MLPSCM
from tabicl.prior._prior_config import DEFAULT_SAMPLED_HP
from tabicl.prior._reg2cls import MulticlassAssigner, outlier_removing
from tabicl.prior._tree_scm import TreeLayer, TreeSCM

from sic.prior.base import Covariates, Rng, standardised

LEAKED = 0.999  # a target this correlated with a feature is a copy of it


@dataclass
class StructuralCausalModels:
    """MLP and tree SCMs with TabICL's hyperparameters.

    Parameters
    ----------
    tree_share : share of draws from the tree SCM.
    causal_share : share of MLP draws whose features are nodes of the graph, and so depend on each other.
    category_share : share of tables in which some columns are cut into categories.
    tasks_per_draw : tables served by one SCM, each with its own targets and column order.
    largest_mean_width, largest_mean_depth : upper ends of the ranges of the graph's typical size.
    least_signal : share of a target's variance that a linear fit on the features must explain. Most raw
        targets are nearly noise to a small network.
    """

    tree_share: float
    causal_share: float
    category_share: float
    tasks_per_draw: int
    largest_mean_width: float
    largest_mean_depth: float
    least_signal: float
    widest: float = 100  # as in the paper; a graph's memory grows with the square of the features

    def __post_init__(self) -> None:
        limits = {"hidden_dim": self.largest_mean_width, "num_layers": self.largest_mean_depth}
        sizes = {name: DEFAULT_SAMPLED_HP[name] | {"max_mean": limit} for name, limit in limits.items()}
        self._hyperparameters = HpSamplerList(DEFAULT_SAMPLED_HP | sizes, device="cpu")

    def draws(self, rng: Rng, n_rows: int, n_features: int) -> Iterator[Covariates]:
        while True:
            x, targets = self._run_graph(rng, n_rows, n_features)
            for _ in range(self.tasks_per_draw if targets.shape[1] > 1 else 0):
                pair = targets[:, rng.choice(targets.shape[1], 2, replace=False)] * rng.choice([-1, 1], 2)
                columns = self._with_categories(rng, x[:, rng.permutation(n_features)])
                # As in TabICL, a category is a column of shuffled codes that the model is not told about.
                yield Covariates(columns, np.zeros(n_features, bool), pair)

    def _run_graph(self, rng: Rng, n_rows: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
        """Features and usable z-scored targets; no targets if the draw is degenerate."""
        with _global_seeds(rng), torch.no_grad():
            sampled = self._hyperparameters.sample()
            settings = {name: value() if callable(value) else value for name, value in sampled.items()}
            graph = (TreeSCM if rng.random() < self.tree_share else MLPSCM)(
                seq_len=n_rows,
                num_features=n_features,
                num_outputs=2 * self.tasks_per_draw,
                is_causal=rng.random() < self.causal_share,
                **settings,
            )
            for layer in graph.modules():
                if isinstance(layer, TreeLayer):
                    layer.model.set_params(n_jobs=1)  # upstream takes every core
            nodes = torch.cat(graph(), 1).double()
        if not nodes.isfinite().all():
            return np.empty((n_rows, n_features)), np.empty((n_rows, 0))
        values = standardised(outlier_removing(nodes / (nodes.abs().amax(0) + 1e-30)).numpy())
        x, targets = values[:, :n_features], values[:, n_features:]
        likeness = np.abs(x.T @ targets).max(0) / n_rows
        usable = (targets.std(0) > 0.99) & (likeness < LEAKED) & (x.std(0).max() > 0.99)
        if self.least_signal > 0:
            errors = targets - x @ np.linalg.solve(x.T @ x + np.eye(n_features), x.T @ targets)
            usable &= 1 - (errors**2).sum(0) / max(n_rows - n_features, 1) > self.least_signal
        return x, targets[:, usable]

    def _with_categories(self, rng: Rng, x: np.ndarray) -> np.ndarray:
        if rng.random() < self.category_share:
            with _global_seeds(rng):
                for column in np.flatnonzero(rng.random(x.shape[1]) < rng.random()):
                    assign = MulticlassAssigner(max(2, round(rng.exponential(10))), ordered_prob=0.3)
                    x[:, column] = assign(torch.from_numpy(x[:, column])).numpy()
        return x


@contextmanager
def _global_seeds(rng: Rng) -> Iterator[None]:
    """tabicl draws from the three global generators: seed them from ours, and put them back."""
    seed = int(rng.integers(2**32))
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]):
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
