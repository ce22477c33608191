"""From a Hydra config to a finished checkpoint."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
import torch.distributed as distributed
from filelock import FileLock
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from experiments.store import fingerprint
from experiments.tracking import open_tracker
from sic import checkpoint
from sic.files import atomic_path
from sic.model.network import Network
from sic.prior.base import Prior
from sic.training.schedule import Schedule
from sic.training.stream import Curriculum, Shapes, Stream
from sic.training.trainer import Recipe, Trainer

log = logging.getLogger(__name__)
FROM_SCRATCH = "Pass encoder=PATH to a copy of the file, or encoder=null to train from scratch."


def _plain(node: Any) -> Any:
    return OmegaConf.to_container(node, resolve=True)


def _unnamed(group: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in group.items() if key != "name"}


def run_settings(cfg: DictConfig) -> dict[str, Any]:
    """All that decides a run's weights, apart from its stage."""
    return {
        "prior": _plain(cfg.prior),
        "architecture": {"backbone": _plain(cfg.model.backbone), "head": _unnamed(_plain(cfg.head))},
        "encoder": cfg.encoder,
        "seed": cfg.seed,
    }


def build_prior(cfg: DictConfig) -> Prior:
    return instantiate(_unnamed(_plain(cfg.prior)), _convert_="all")


def _run_folder(cfg: DictConfig) -> Path:
    name = f"{cfg.model.name}-{cfg.head.name}-{cfg.prior.name}-{fingerprint(run_settings(cfg))}"
    return Path(cfg.output_dir, cfg.budget.name, name)


def checkpoint_path(cfg: DictConfig) -> Path:
    """Named from the config and the starting weights, so that a command finds its own run and no other."""
    start = _starting_checkpoint(cfg)
    digest = fingerprint(_plain(cfg.stage.recipe), start and checkpoint.describe(start)["sha256"])
    return _run_folder(cfg) / f"stage{cfg.stage.number}-{digest}.pt"


def _starting_checkpoint(cfg: DictConfig) -> Path | None:
    if cfg.init is not None:
        return checkpoint.resolve(cfg.init)
    if cfg.stage.number == 1:
        return None
    runs = sorted(_run_folder(cfg).glob("stage1-*.pt"))
    finished = [path for path in runs if checkpoint.read(path)["optimizer"] is None]
    if len(finished) != 1:
        raise SystemExit(
            f"Stage 2 starts from one finished stage 1, and {_run_folder(cfg)} holds {len(finished)}. "
            "Run the same command with stage=1 first, or pass init=PATH."
        )
    return finished[0]


def _read_encoder(name: str) -> dict[str, Any]:
    """In TabICL's format, from a shipped model, a local file, or `owner/repository/file` on the hub."""
    from huggingface_hub import hf_hub_download

    if name in checkpoint.shipped():
        saved = checkpoint.read(name)
        weights = {key.removeprefix("backbone."): value for key, value in saved["weights"].items()}
        return {"config": saved["architecture"]["backbone"], "state_dict": weights}
    repository, _, file = name.rpartition("/")
    try:
        path = name if Path(name).is_file() else hf_hub_download(repository, file)
    except (OSError, ValueError) as error:
        raise SystemExit(f"TabICL's encoder {name} could not be fetched: {error}\n{FROM_SCRATCH}") from error
    return torch.load(path, map_location="cpu", weights_only=True)


def _starting_network(cfg: DictConfig, path: Path) -> tuple[Network, dict[str, Any]]:
    """The network before this stage's first step, and the training that it has had."""
    torch.manual_seed(cfg.seed)
    network = Network(run_settings(cfg)["architecture"])
    if path.exists():
        return network, checkpoint.read(path)["training"]["earlier"]
    if start := _starting_checkpoint(cfg):
        saved, totals = checkpoint.read(start), checkpoint.describe(start)
        network.load_state_dict(saved["weights"])
        return network, {"steps": totals["steps"], "seconds": totals["seconds"], "record": saved["training"]}
    if cfg.encoder is not None:
        network.backbone.load_encoder(_read_encoder(cfg.encoder))  # type: ignore[operator]
    return network, {"steps": 0, "seconds": 0.0}


def chosen_device(device: str) -> str:
    if device != "auto":
        return device
    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def _process(device: str) -> Iterator[torch.device]:
    """This process's device, inside its group if `torchrun` started it."""
    if "LOCAL_RANK" not in os.environ:
        yield torch.device(device)
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device == "cuda" else "gloo")
    try:
        yield torch.device(device)
    finally:
        distributed.destroy_process_group()


def _trainer(cfg: DictConfig, path: Path, device: torch.device) -> Trainer:
    settings = _plain(cfg.stage.recipe)
    network, earlier = _starting_network(cfg, path)
    record = {
        "names": {group: cfg[group].name for group in ("model", "head", "prior", "budget")}
        | {"stage": cfg.stage.number},
        "config": run_settings(cfg) | {"recipe": _plain(cfg.stage.recipe)},
        "earlier": earlier,
    }
    if settings.pop("frozen_encoder", False) and cfg.encoder is not None:
        network.backbone.freeze_encoder()  # type: ignore[operator]
    growth = settings.pop("curriculum", None)
    stream = Stream(
        build_prior(cfg),
        [Shapes(**shapes) for shapes in settings.pop("shapes").values()],
        settings.pop("batch_size"),
        growth and Curriculum(Shapes(**growth["start"]), growth["until"]),
    )
    recipe = Recipe(**settings | {"schedule": Schedule(**settings["schedule"])})
    return Trainer(network.to(device), stream, recipe, path, (cfg.seed, cfg.stage.number), record)


def pretrain(cfg: DictConfig) -> Path:
    """Run or resume one stage, and return its checkpoint."""
    path = checkpoint_path(cfg)
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(cfg.threads)
    with _process(chosen_device(cfg.device)) as device, ExitStack() as stack:
        torch.set_flush_denormal(True)  # the causal models make many, and they are slow
        stack.callback(torch.set_flush_denormal, False)  # the metrics tell 0 from the next number
        if int(os.environ.get("RANK", 0)) > 0:
            _trainer(cfg, path, device).run(lambda values, step: None)
            return path
        stack.enter_context(FileLock(path.with_suffix(".lock")))  # two arms of a sweep may share a run
        trainer = _trainer(cfg, path, device)
        steps = trainer.recipe.steps - trainer.record["steps"]
        log.info("%d steps to go, about %.1f minutes on %s.", steps, trainer.seconds_left() / 60, device)
        name = f"{path.parent.name}-{path.stem}"
        tracker = open_tracker(cfg.tracking, path.with_suffix(""), name, trainer.record["config"])
        trainer.run(stack.enter_context(tracker).log)
    if cfg.export is not None:
        with atomic_path(cfg.export) as temporary:
            shutil.copyfile(path, temporary)
    log.info("Checkpoint: %s", cfg.export or path)
    return path
