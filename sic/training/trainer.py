"""The training loop: the same for every backbone and head, on one process or under `torchrun`."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from sic import checkpoint
from sic.data import make_outcome
from sic.metrics import concordance
from sic.model.network import Network
from sic.model.task import Task
from sic.training.schedule import Schedule
from sic.training.stream import Stream

SECONDS_BETWEEN_SAVES = 30
VALIDATION_SEED = 2**31  # the same tables for every run, and no run's training tables


@dataclass(frozen=True)
class Recipe:
    """A step accumulates `batches_per_step` batches. `clip_batch` bounds each, and `clip_step` their mean."""

    steps: int
    batches_per_step: int
    schedule: Schedule
    weight_decay: float
    betas: tuple[float, float]
    clip_step: float
    validation_batches: int
    validations: int
    clip_batch: float = float("inf")


class Accumulation(nn.Module):
    """Returns a number whose gradient is the sum of the batches' clipped gradients.

    One backward pass through it lets DistributedDataParallel average over processes once a step.
    """

    def __init__(self, network: Network, clip: float) -> None:
        super().__init__()
        self.network, self.clip = network, clip
        self.losses: list[float] = []

    def forward(self, batches: Callable[[], Iterable[list[Task]]]) -> Tensor:
        parameters = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        flat = nn.utils.parameters_to_vector(parameters)
        total, self.losses = torch.zeros_like(flat), []
        for batch in batches():
            loss = self.network.loss(batch)
            parts = torch.autograd.grad(loss, parameters, materialize_grads=True)
            gradient = torch.cat([part.flatten() for part in parts])
            norm = gradient.norm().item()
            self.losses.append(loss.item() if np.isfinite(norm) else np.nan)
            if np.isfinite(norm):
                total.add_(gradient, alpha=min(1, self.clip / (norm + 1e-12)))
        return flat @ total


class Trainer:
    """Trains `network` into the checkpoint at `path`, and continues from it if it exists.

    `record` is stored with the weights; `seed` names the training tables.
    """

    def __init__(
        self,
        network: Network,
        stream: Stream,
        recipe: Recipe,
        path: Path,
        seed: tuple[int, ...],
        record: dict[str, Any],
    ) -> None:
        self.network, self.stream, self.recipe, self.path, self.seed = network, stream, recipe, path, seed
        self.record: dict[str, Any] = dict(record, steps=0, seconds=0.0, skipped_batches=0, history=[])
        self.optimizer = torch.optim.AdamW(
            network.parameters(), betas=recipe.betas, weight_decay=recipe.weight_decay, fused=True
        )
        if path.exists():
            saved = checkpoint.read(path)
            network.load_state_dict(saved["weights"])
            self.record = saved["training"]
            if saved["optimizer"] is not None:
                self.optimizer.load_state_dict(saved["optimizer"])
        self.accumulation = Accumulation(network, recipe.clip_batch)
        self.parallel: nn.Module = self.accumulation
        self.rank, self.n_processes = 0, 1
        if distributed.is_initialized():
            # tabicl's rotary cache is a buffer whose size follows each process's own tables.
            self.parallel = DistributedDataParallel(self.accumulation, broadcast_buffers=False)
            self.rank, self.n_processes = distributed.get_rank(), distributed.get_world_size()

    def seconds_left(self) -> float:
        """An estimate from a few batches spread over the steps to come. Nothing is learnt from them."""
        done, steps = self.record["steps"], self.recipe.steps
        if done == steps:
            return 0.0
        seconds: list[float] = []
        while len(seconds) < min(24, steps - done) and sum(seconds[1:]) < 5:
            start, share = time.perf_counter(), len(seconds) * 0.618 % 1
            batch = self.stream.batch(
                (*self.seed, steps, len(seconds)), (done + share * (steps - done)) / steps
            )
            self.network.loss(batch).backward()
            seconds.append(time.perf_counter() - start)
        batches = (steps - done) * self.recipe.batches_per_step / self.n_processes
        return float(np.mean(seconds[1:] or seconds)) * batches  # the first also pays for warming up

    def run(self, log: Callable[[dict[str, float], int], object]) -> None:
        """Train to the last step. `log(values, step)` receives each validation."""
        steps, record, leads = self.recipe.steps, self.record, self.rank == 0
        every, saved = max(1, steps // self.recipe.validations), time.monotonic()
        bar = tqdm(
            range(record["steps"], steps), "Pretraining", steps, initial=record["steps"], disable=not leads
        )
        for step in bar:
            clock = time.process_time if self.network.device.type == "cpu" else time.perf_counter
            start = clock()
            self._step(step)
            record["steps"], record["seconds"] = step + 1, record["seconds"] + clock() - start
            if leads and ((step + 1) % every == 0 or step + 1 == steps):
                scores = self.validate() | {"learning_rate": self.optimizer.param_groups[0]["lr"]}
                record["history"].append({"step": step + 1, **scores})
                log(scores, step + 1)
                bar.set_postfix(scores)
            if leads and time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                checkpoint.save(self.path, self.network, record, self.optimizer.state_dict())
                saved = time.monotonic()
        if leads:
            checkpoint.save(self.path, self.network, record)

    def _step(self, step: int) -> None:
        recipe = self.recipe
        mine = range(self.rank, recipe.batches_per_step, self.n_processes)
        self.optimizer.zero_grad()
        total = self.parallel(
            lambda: (self.stream.batch((*self.seed, step, i), step / recipe.steps) for i in mine)
        )
        (total * self.n_processes / recipe.batches_per_step).backward()
        self.record["skipped_batches"] += int(np.isnan(self.accumulation.losses).sum())
        if self.record["skipped_batches"] > 10 + 0.01 * step * len(mine):
            raise FloatingPointError("Training has diverged: many gradients were not finite. Lower the rate.")
        nn.utils.clip_grad_norm_(self.network.parameters(), recipe.clip_step)
        self.optimizer.param_groups[0]["lr"] = recipe.schedule.rate(step, recipe.steps)
        self.optimizer.step()

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """The loss and Ctd on held-out synthetic tables of full size."""
        losses, indices = [], []
        for number in range(self.recipe.validation_batches):
            batch = self.stream.batch((VALIDATION_SEED, number))
            losses.append(self.network.loss(batch).item())
            task = batch[0]
            if task.query.event.sum() >= 5:
                curves = self.network.curves(self.network.fit(task.context), task.query_x)
                indices.append(concordance(curves, make_outcome(task.query.time, task.query.event)))
        return {
            "loss": float(np.mean(losses)),
            "ctd": float(np.nanmean(indices)) if indices else float("nan"),
        }
