"""Checkpoints: weights with their architecture and the record of their training.

A checkpoint is a dictionary of tensors and plain values, and loads with `weights_only=True`.
"""

import hashlib
import pickle
from pathlib import Path
from typing import Any

import torch

from sic.files import atomic_path
from sic.model.network import Network

FORMAT = 1
SHIPPED = Path(__file__).parent / "weights"
DEFAULT = "compact"


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.pt"))}


def resolve(checkpoint: str | Path | None) -> Path:
    """The file meant by a path, by the name of a shipped checkpoint, or by None for the default."""
    name = DEFAULT if checkpoint is None else checkpoint
    path = shipped().get(name, Path(name)) if isinstance(name, str) else name
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no checkpoint {str(name)!r}. Give a file, or one of {list(shipped())}."
        )
    return path


def save(path: Path, network: Network, training: dict[str, Any], optimizer: dict | None = None) -> None:
    """`training` holds the config, steps, seconds and history; only an unfinished run needs `optimizer`."""
    content = {
        "format": FORMAT,
        "architecture": network.architecture,
        "weights": {name: value.cpu() for name, value in network.state_dict().items()},
        "training": training,
        "optimizer": optimizer,
    }
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        torch.save(content, file)


def read(checkpoint: str | Path | None) -> dict[str, Any]:
    path = resolve(checkpoint)
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
        version = content["format"]
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError) as error:
        raise ValueError(f"{path} is not a SIC checkpoint, or is damaged.") from error
    if version > FORMAT:
        raise ValueError(f"{path} has checkpoint format {version}. Upgrade survival-in-context to read it.")
    return content


def build(architecture: dict[str, Any], weights: dict[str, torch.Tensor]) -> Network:
    """A network on the CPU. The caller's random state is left as it was."""
    with torch.random.fork_rng(devices=[]):
        network = Network(architecture)
    network.load_state_dict(weights)
    return network


def describe(checkpoint: str | Path | None) -> dict[str, Any]:
    """Which model and budget a checkpoint stands for. `sha256` covers its weights alone."""
    content = read(checkpoint)
    training, digest = content["training"], hashlib.sha256()
    for weights in content["weights"].values():
        digest.update(weights.numpy().tobytes())
    return {
        "sha256": digest.hexdigest(),
        **training["names"],
        "encoder": training["config"]["encoder"],
        "steps": training["steps"] + training["earlier"]["steps"],
        "seconds": round(training["seconds"] + training["earlier"]["seconds"]),
        "parameters": sum(weights.numel() for weights in content["weights"].values()),
    }
