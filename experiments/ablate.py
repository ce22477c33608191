"""`python -m experiments.ablate -m prior=continuous,discrete,mixed`: each arm pretrains, then is scored."""

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from experiments.benchmark import score_checkpoint
from experiments.datasets import public_datasets
from experiments.launch import launch
from experiments.methods import SHIPPED
from experiments.pretraining import chosen_device, pretrain

SMOKE_DATASETS = ["veteran", "lung"]


def name_arm(cfg: DictConfig, overridden: set[str]) -> tuple[str, str]:
    """The ablation that the command line varies, and this arm's name within it."""
    if "calibration" in overridden:
        shipped = {checkpoint: method for method, checkpoint in SHIPPED.items()}
        return "ablation_calibration", cfg.model.name if cfg.checkpoint else shipped.get(cfg.model.name, "")
    if "head.bins" in overridden:
        varied, arm = "bins", f"bins{cfg.head.bins}"
    elif "head" in overridden and "prior" not in overridden:
        varied, arm = "heads", cfg.head.name
    else:
        varied, arm = "priors", cfg.prior.name
    family = "" if cfg.model.family == "transformer" else f"{cfg.model.family}_"
    arm = "untrained" if cfg.stage.recipe.steps == 0 else arm
    return f"ablation_{family}{varied}", f"{arm}_seed{cfg.seed}" if cfg.seed else arm


@hydra.main(config_path="../conf", config_name="ablate", version_base="1.3")
def main(cfg: DictConfig) -> None:
    overridden = {override.partition("=")[0] for override in HydraConfig.get().overrides.task}
    ablation, arm = name_arm(cfg, overridden)
    checkpoint = (cfg.checkpoint or cfg.model.name) if "calibration" in overridden else pretrain(cfg)
    suite = f"{cfg.suite}/{ablation}" if cfg.suite else ablation
    scoring = OmegaConf.merge(cfg, {"suite": suite, "device": chosen_device(cfg.device)})
    datasets = cfg.datasets or (SMOKE_DATASETS if cfg.budget.name == "smoke" else public_datasets())
    score_checkpoint(DictConfig(scoring), checkpoint, arm, datasets)


if __name__ == "__main__":
    launch(main)
