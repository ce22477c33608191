"""`python -m experiments.pretrain stage=1`: pretrain on synthetic tables. The same command resumes."""

import hydra
from omegaconf import DictConfig

from experiments.launch import launch
from experiments.pretraining import pretrain


@hydra.main(config_path="../conf", config_name="pretrain", version_base="1.3")
def main(cfg: DictConfig) -> None:
    pretrain(cfg)


if __name__ == "__main__":
    launch(main)
