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
    largest_mean_width : upper end of the range of the MLP's typical width, which sets the cost of a draw.
    """

    tree_share: float
    causal_share: float
    category_share: float
    tasks_per_draw: int
    largest_mean_width: int

    def __post_init__(self) -> None:
        width = DEFAULT_SAMPLED_HP["hidden_dim"] | {"max_mean": self.largest_mean_width}
        self._hyperparameters = HpSamplerList(DEFAULT_SAMPLED_HP | {"hidden_dim": width}, device="cpu")

    def draws(self, rng: Rng, n_rows: int, n_features: int) -> Iterator[Covariates]:
        while True:
            x, targets = self._run_graph(rng, n_rows, n_features)
            # Pairs are drawn afresh for each task, since a draw may have lost targets to the checks.
            for _ in range(min(self.tasks_per_draw, targets.shape[1]) if targets.shape[1] > 1 else 0):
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
                num_outputs=max(2, self.tasks_per_draw),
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
        return x, targets[:, (targets.std(0) > 0.99) & (likeness < LEAKED) & (x.std(0).max() > 0.99)]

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
