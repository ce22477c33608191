"""The learnt part: terms compare their evidence with one another, and each revises its prior."""

import numpy as np
import torch
from torch import Tensor, nn

from sic.model.backbones.compact.terms import START_SD, Kind, Terms
from sic.model.tensors import mlp, soft_clip, tensor

N_EVIDENCE = 7
LARGEST_REVISION = 4.0  # of the log of a prior standard deviation


class Neighbours:
    """For each term, averages over the terms related to it. No order of terms or columns is implied."""

    def __init__(self, terms: Terms, n_groups: int) -> None:
        left, right = terms.parents.T
        groups = np.arange(n_groups + 1)[:, None]
        of_group = (left == groups) & (right == groups)
        main_of_group = (of_group | (groups == n_groups)) & terms.is_main  # the risk score's are all mains
        members = np.concatenate([main_of_group, of_group, terms.kind == np.arange(len(Kind))[:, None]])
        self.averages = tensor(members / np.maximum(members.sum(1, keepdims=True), 1))
        offset = n_groups + 1
        self.lookup = torch.as_tensor(
            np.stack([left, right, left + offset, right + offset, terms.kind + 2 * offset])
        )
        self.value, self.of_risk = torch.as_tensor(terms.value), [n_groups, n_groups + offset]
        self.start_log_sd = torch.as_tensor(np.log(START_SD[terms.kind]))

    def __call__(self, h: Tensor) -> Tensor:
        """(n_terms, 7 * width): itself, its value's constant term, its parents, its kind and the table."""
        pooled = self.averages @ h
        left, right, left_group, right_group, kind = nn.functional.embedding(self.lookup, pooled)
        table = pooled[-len(Kind) :].mean(0).expand_as(h)
        constant = h.index_select(0, self.value)
        return torch.cat([h, constant, left + right, left * right, left_group + right_group, kind, table], 1)

    def overall(self, h: Tensor) -> Tensor:
        """(2 * width,): the main terms, and the terms of the risk score."""
        return (self.averages[self.of_risk] @ h).flatten()


class Round(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.read, self.norm = mlp(width + N_EVIDENCE, width, 2 * width), nn.LayerNorm(width)
        self.mix, self.revise = mlp(7 * width, width, 2 * width), mlp(width, 1, width, starts_at_zero=True)

    def forward(self, h: Tensor, evidence: Tensor, neighbours: Neighbours) -> tuple[Tensor, Tensor]:
        """The terms' new states, and the logs of their prior standard deviations."""
        h = h + self.read(torch.cat([h, evidence], 1))
        h = h + self.mix(neighbours(self.norm(h)))
        return h, neighbours.start_log_sd + soft_clip(self.revise(h)[:, 0], LARGEST_REVISION)
