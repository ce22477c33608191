"""The paper's backbone: TabICL's column, row and in-context transformers (Section 3.2).

The only importer of tabicl's model classes, which are private and tied to its pinned version.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from sic.model.backbones.base import Backbone, Encoding
from sic.model.columns import Columns
from sic.model.embedding import TimeEventEmbedding
from sic.model.task import Context

try:
    from tabicl._model.kv_cache import KVCache, KVCacheEntry
    from tabicl._model.tabicl import TabICL
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "The paper's architecture needs tabicl: install survival-in-context with its `train` extra."
    ) from error

# tabicl's defaults are those of its second version, whose column stage expects class labels.
FIRST_VERSION: dict[str, Any] = {
    "col_affine": True,
    "col_feature_group": False,
    "col_target_aware": False,
    "col_ssmax": False,
    "icl_ssmax": False,
    "row_rope_interleaved": True,
    "row_rope_base": 100000,
    "col_nhead": 4,
    "row_nhead": 8,
    "icl_nhead": 4,
}
ENCODER = ("col_embedder", "row_interactor")  # the stages that see covariates and no outcome
RARE = 0.05
MOST_CELLS = 5_000_000  # every cell becomes a vector, and every pair of rows an attention weight
MOST_ROWS, MOST_FEATURES = 50_000, 500


@dataclass(frozen=True)
class Attended:
    """The keys and values, block by block, through which query rows see the context."""

    n_features: int
    of_columns: list[list[Tensor]]
    of_rows: list[list[Tensor]]


class TabICLBackbone(Backbone):
    """`sizes` are arguments of tabicl's `TabICL`.

    Its stages are called directly: its own evaluation path changes the precision and stops gradients.
    """

    keeps_context = True

    def __init__(self, **sizes: Any) -> None:
        super().__init__()
        self.layout = FIRST_VERSION | sizes
        upstream = TabICL(**self.layout)
        self.col_embedder, self.row_interactor = upstream.col_embedder, upstream.row_interactor
        self.in_context, self.norm = upstream.icl_predictor.tf_icl, upstream.icl_predictor.ln
        self.width = upstream.embed_dim * upstream.row_num_cls
        self.embedding = TimeEventEmbedding(self.width)

    def load_encoder(self, checkpoint: dict[str, Any]) -> None:
        """Take the column and row stages from a checkpoint in TabICL's format."""
        theirs = FIRST_VERSION | checkpoint["config"]
        # A wrong number of heads or rotary setting changes no shape, so loading alone would not notice.
        encoder = [key for key in self.layout if key.startswith(("col_", "row_", "embed_")) and key in theirs]
        if differing := [f"{key}={theirs[key]}" for key in encoder if theirs[key] != self.layout[key]]:
            raise ValueError(f"The encoder's layout differs from the model's. It has {', '.join(differing)}.")
        for name in ENCODER:
            weights = {
                key.removeprefix(f"{name}."): value
                for key, value in checkpoint["state_dict"].items()
                if key.startswith(f"{name}.")
            }
            getattr(self, name).load_state_dict(weights)

    def freeze_encoder(self) -> None:
        for name in ENCODER:
            getattr(self, name).requires_grad_(False)

    def encode(self, contexts: Sequence[Context], columns: Sequence[Columns]) -> Encoding:
        n_rows, n_features = len(contexts[0].x), max(1, *(len(_common(each)) for each in columns))
        if any(context.outcome.entry is not None or context.unshrunk for context in contexts):
            raise ValueError("Delayed entry and unshrunk columns need the compact model.")
        if n_rows > MOST_ROWS or n_features > MOST_FEATURES or n_rows * n_features > MOST_CELLS:
            raise ValueError(
                f"The paper's architecture takes {MOST_ROWS:,} rows, {MOST_FEATURES} features and "
                f"{MOST_CELLS:,} cells at most, not {n_rows:,} by {n_features:,}. Use the compact model."
            )
        features = [_features(each, context.x, within_range=True) for context, each in zip(contexts, columns)]
        of_columns, of_rows = KVCache(), KVCache()
        with _mixed_precision(features[0]):
            rows = self._embed_rows(features, n_features, of_columns, n_rows) + self.embedding(contexts)
            self.in_context.forward_with_cache(rows, of_rows, n_rows)
        return Encoding(Attended(n_features, _unpacked(of_columns), _unpacked(of_rows)))

    def decode(self, state: Attended, columns: Sequence[Columns], queries: Sequence[np.ndarray]) -> Tensor:
        features = [_features(each, x) for x, each in zip(queries, columns)]
        with _mixed_precision(features[0]):
            rows = self._embed_rows(features, state.n_features, _packed(state.of_columns), None)
            h = self.in_context.forward_with_cache(rows, _packed(state.of_rows), None, True, False)
        return self.norm(h.float())

    def _embed_rows(
        self, features: Sequence[Tensor], n_features: int, cache: KVCache, n_context: int | None
    ) -> Tensor:
        """(batch, n_rows, width). Context rows fill the cache, and query rows read it."""
        embedder, is_query = self.col_embedder, n_context is None
        cells = torch.stack([pad(table, (0, n_features - table.shape[1])).T for table in features])[..., None]
        seen = embedder.tf_col.forward_with_cache(
            embedder.in_linear(cells), cache, n_context, use_cache=is_query, store_cache=not is_query
        )
        cells = cells * embedder.ln_w(embedder.out_w(seen)) + embedder.ln_b(embedder.out_b(seen))
        cells = cells.transpose(1, 2)  # (batch, n_rows, n_features, embed_dim)
        tokens = self.row_interactor.cls_tokens.expand(*cells.shape[:2], -1, -1)
        return self.row_interactor._aggregate_embeddings(torch.cat([tokens, cells], 2))


def _common(columns: Columns) -> Tensor:
    """The features to use. Rare indicators would crowd the others out of a row's fixed width."""
    share = columns.indicators.share
    common = np.append(np.ones(len(columns.numeric), bool), np.minimum(share, 1 - share) >= RARE)
    return torch.as_tensor(np.flatnonzero(common))


def _features(columns: Columns, x: np.ndarray, within_range: bool = False) -> Tensor:
    return columns.read(x, within_range)[0][:, _common(columns)]


def _mixed_precision(like: Tensor) -> torch.autocast:
    """Only while training on CUDA; bfloat16 needs no loss scaling."""
    return torch.autocast(like.device.type, torch.bfloat16, enabled=like.is_cuda and torch.is_grad_enabled())


def _unpacked(cache: KVCache) -> list[list[Tensor]]:
    return [[entry.key, entry.value] for entry in cache.kv.values()]


def _packed(blocks: list[list[Tensor]]) -> KVCache:
    return KVCache({number: KVCacheEntry(*pair) for number, pair in enumerate(blocks)})
