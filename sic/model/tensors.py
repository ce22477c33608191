"""Small tensor helpers shared by the backbones and heads."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn


def tensor(values: ArrayLike) -> Tensor:
    return torch.as_tensor(np.asarray(values, dtype=np.float32))


def array(values: Tensor) -> np.ndarray:
    return values.detach().cpu().numpy().astype(float, copy=False)


def on_device(device: torch.device) -> AbstractContextManager:
    """Make new tensors on `device`. The context slows every call, so the CPU goes without."""
    return nullcontext() if device.type == "cpu" else device


def soft_clip(values: Tensor, limit: float) -> Tensor:
    return (values / limit).tanh() * limit


def mlp(inputs: int, outputs: int, hidden: int, starts_at_zero: bool = False) -> nn.Sequential:
    last = nn.Linear(hidden, outputs)
    if starts_at_zero:
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), last)


def best(merit: Tensor, most: int) -> Tensor:
    """Positions of the highest merits, in their original order.

    A tie at the cut is left out whole, so that the order of the candidates cannot matter.
    """
    if len(merit) <= most:
        return torch.arange(len(merit))
    first_out = merit.topk(most + 1).values[-1]
    return torch.nonzero(merit > first_out + 1e-4 * first_out.abs())[:, 0]


def indices(positions: Tensor) -> np.ndarray:
    return positions.cpu().numpy()


def take(matrix: Tensor, columns: Tensor) -> Tensor:
    """Some columns. `gather` uses every thread, which `index_select` does not."""
    return matrix.gather(1, columns.expand(len(matrix), -1))


def in_parts(matrix: Tensor) -> Tensor:
    """Rows as a batch of equal parts: threads share a batch, but not one thin product."""
    n_parts = 8 if len(matrix) % 1024 == 0 else 1
    return matrix.unflatten(0, (n_parts, len(matrix) // n_parts))


def thin_product(weights: Tensor, values: Tensor) -> Tensor:
    """`weights @ values.T`, for a few rows of weights and many of values."""
    parts = in_parts(values)
    return torch.bmm(weights.expand(len(parts), -1, -1), parts.mT).transpose(0, 1).flatten(1)
