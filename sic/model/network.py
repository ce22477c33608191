"""A backbone and a head, joined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sic.curves import SurvivalCurves
from sic.model.backbones.base import Backbone, Encoding
from sic.model.columns import Columns
from sic.model.heads.base import Head
from sic.model.task import Context, Task
from sic.model.tensors import on_device

DRAFT_WEIGHT = 0.2
ROWS_AT_ONCE = 4096


def model_class(name: str) -> type:
    """The class with this dotted name. Files name classes, so only our own are allowed."""
    module, _, attribute = name.rpartition(".")
    found = getattr(import_module(module), attribute, None) if module.startswith("sic.model.") else None
    if not (isinstance(found, type) and found.__module__ == module):
        raise ValueError(f"{name!r} is not a class defined under sic.model.")
    return found


def _build(settings: Mapping[str, Any], *arguments: int) -> Any:
    options = {key: value for key, value in settings.items() if key != "_target_"}
    return model_class(settings["_target_"])(*arguments, **options)


@dataclass(frozen=True)
class Fitted:
    """All that remains of one context."""

    columns: Columns
    state: Any
    summary: Any


class Network(nn.Module):
    """`architecture` has a `backbone` and a `head`, each a class name under `_target_` and its arguments."""

    def __init__(self, architecture: Mapping[str, Mapping[str, Any]]) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone: Backbone = _build(architecture["backbone"])
        self.head: Head = _build(architecture["head"], self.backbone.width)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def loss(self, tasks: Sequence[Task]) -> Tensor:
        """The mean loss on the query rows of tables that have one shape."""
        with on_device(self.device):
            columns = [Columns.fit(task.context.x, task.context.categorical) for task in tasks]
            encoding = self.backbone.encode([task.context for task in tasks], columns)
            loss = self._loss(encoding, columns, tasks)
            if encoding.draft is not None:
                loss = loss + DRAFT_WEIGHT * self._loss(encoding.draft, columns, tasks)
            return loss

    def _loss(self, encoding: Encoding, columns: Sequence[Columns], tasks: Sequence[Task]) -> Tensor:
        summaries = self._summaries(encoding, columns, [task.context for task in tasks])
        h = self.backbone.decode(encoding.state, columns, [task.query_x for task in tasks])
        losses = [self.head.loss(*each) for each in zip(h, [task.query for task in tasks], summaries)]
        return torch.stack(losses).mean()

    def _summaries(self, encoding: Encoding, columns: Sequence[Columns], contexts: Sequence[Context]) -> list:
        wanted = self.head.context_channels
        h_context: Any = encoding.scores or torch.empty(len(contexts), 0, 0)
        if h_context[0].shape[-1] < wanted:
            h_context = self._decode(encoding.state, columns, [context.x for context in contexts])
        return [self.head.summarise(context, h[:, :wanted]) for context, h in zip(contexts, h_context)]

    def _decode(self, state: Any, columns: Sequence[Columns], queries: Sequence[np.ndarray]) -> Tensor:
        h = torch.empty(len(queries), len(queries[0]), self.backbone.width)
        for start in range(0, len(queries[0]), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            h[:, rows] = self.backbone.decode(state, columns, [x[rows] for x in queries])
        return h

    @torch.inference_mode()
    def fit(self, context: Context) -> Fitted:
        """Read one context."""
        with on_device(self.device):
            columns = Columns.fit(context.x, context.categorical)
            encoding = self.backbone.encode([context], [columns])
            return Fitted(columns, encoding.state, self._summaries(encoding, [columns], [context])[0])

    @torch.inference_mode()
    def curves(self, fitted: Fitted, x: np.ndarray) -> SurvivalCurves:
        with on_device(self.device):
            return self.head.curves(self._decode(fitted.state, [fitted.columns], [x])[0], fitted.summary)

    @torch.inference_mode()
    def risk(self, fitted: Fitted, x: np.ndarray) -> np.ndarray:
        with on_device(self.device):
            return self.head.risk(self._decode(fitted.state, [fitted.columns], [x])[0], fitted.summary)
