import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf
from tabicl._model.tabicl import TabICL

from experiments.ablate import name_arm
from experiments.pretraining import checkpoint_path, pretrain, run_settings
from sic import checkpoint
from sic.model.backbones.tabicl import FIRST_VERSION, KVCache
from sic.model.network import Network
from sic.training import trainer
from sic.training.schedule import Schedule

COMPACT = ("model=compact", "head=hazard", "prior=clinical")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def weights(path):
    return torch.cat([values.flatten() for values in checkpoint.read(path)["weights"].values()])


@pytest.mark.parametrize("model", [(), COMPACT])
def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(pretrain_config, monkeypatch, model):
    unbroken, step, taken = (
        pretrain(pretrain_config(*model, "output_dir=unbroken")),
        trainer.Trainer._step,
        [],
    )

    def killed_once(self, number):
        taken.append(number)
        if taken == [0, 1, 2]:
            raise KeyboardInterrupt
        step(self, number)

    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(trainer.Trainer, "_step", killed_once)
    with pytest.raises(KeyboardInterrupt):
        pretrain(pretrain_config(*model))
    assert not torch.equal(weights(checkpoint_path(pretrain_config(*model))), weights(unbroken))
    assert torch.equal(weights(pretrain(pretrain_config(*model))), weights(unbroken))
    pretrain(pretrain_config(*model))
    assert taken == [0, 1, 2, 2, 3]


def test_stage_two_starts_from_stage_one(pretrain_config):
    with pytest.raises(SystemExit, match="stage=1 first"):
        pretrain(pretrain_config("stage=2"))
    first = pretrain(pretrain_config())
    second = pretrain(pretrain_config("stage=2", "budget.tiny_stage.schedule.peak=0.0", "export=out/mine.pt"))
    assert torch.equal(weights(first), weights(second))
    described = checkpoint.describe("out/mine.pt")
    assert (described["stage"], described["steps"], described["budget"]) == (2, 8, "smoke")
    log = [json.loads(line) for line in (first.with_suffix("") / "log.jsonl").read_text().splitlines()]
    assert [line["step"] for line in log[1:]] == [2, 4]


def test_pretraining_leaves_the_arithmetic_of_later_scoring_alone(pretrain_config):
    pretrain(pretrain_config(*COMPACT, "stage.recipe.steps=0"))
    assert np.nextafter(0.0, 1.0) > 0


def test_other_settings_never_share_a_checkpoint(pretrain_config):
    changes = [
        "seed=0",
        "seed=1",
        "head.bins=50",
        "prior=discrete",
        "budget=cpu",
        "init=compact",
        "init=tabicl_small",
        "stage.recipe.steps=9",
    ]
    assert len({checkpoint_path(pretrain_config(change)) for change in changes}) == len(changes)


@pytest.mark.parametrize("model", [(), COMPACT])
def test_two_processes_reach_the_weights_of_one(pretrain_config, model):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    command = [
        *launcher,
        "--local-addr=127.0.0.1",
        "-m",
        "experiments.pretrain",
        "stage=1",
        "budget=smoke",
        *model,
    ]
    subprocess.run(command, check=True, capture_output=True)
    alone = pretrain(pretrain_config(*model, "output_dir=alone"))
    torch.testing.assert_close(
        weights(checkpoint_path(pretrain_config(*model))), weights(alone), atol=1e-5, rtol=0
    )


def test_each_batch_is_clipped_alone_and_one_that_is_not_finite_is_left_out():
    network = torch.nn.Linear(2, 1, bias=False)
    network.loss = lambda gradient: network(torch.tensor(gradient)).sum()
    trainer.Accumulation(network, clip=1)(lambda: [[30.0, 40.0], [0.1, 0.0], [np.inf, 0.0]]).backward()
    assert network.weight.grad[0].tolist() == pytest.approx([0.7, 0.8])


def test_the_paper_budget_has_the_papers_numbers(pretrain_config):
    first, second = (
        pretrain_config("budget=paper", "model=tabicl", f"stage={n}").stage.recipe for n in (1, 2)
    )
    assert (first.steps, second.steps) == (10_000, 1_000)
    assert first.batches_per_step * first.batch_size == second.batches_per_step * second.batch_size == 512
    assert (first.shapes.all.rows, second.shapes.all.rows) == ([1024, 1024], [1000, 10_000])
    cosine, polynomial = (Schedule(**recipe.schedule) for recipe in (first, second))
    assert [cosine.rate(step, 10_000) for step in (99, 200, 5100, 10_000)] == pytest.approx(
        [5e-5, 1e-4, 5e-5, 0]
    )
    assert [polynomial.rate(step, 1000) for step in (0, 500, 1000)] == pytest.approx([2e-5, 8.75e-6, 5e-6])


def test_the_full_size_model_takes_a_step_under_the_paper_budget(pretrain_config):
    cfg = pretrain_config("budget=paper", "model=tabicl", "encoder=null")
    tiny = {"steps": 1, "batches_per_step": 1, "batch_size": 1, "validation_batches": 1}
    shapes = {"shapes": {"all": {"rows": [40, 40], "features": [3, 3]}}}
    cfg.budget.transformer.stage1 = OmegaConf.merge(cfg.budget.transformer.stage1, tiny, shapes)
    trained = weights(pretrain(cfg))
    torch.manual_seed(0)
    start = torch.cat(
        [each.flatten() for each in Network(run_settings(cfg)["architecture"]).state_dict().values()]
    )
    assert 27e6 < len(trained) < 28e6
    assert 0 < (trained - start).abs().max() <= 1.01e-4


def upstream_checkpoint(cfg, **changes):
    """A small random TabICL in upstream's format, whose config omits the keys of later versions."""
    sizes = {key: value for key, value in cfg.model.backbone.items() if key != "_target_"} | changes
    model = TabICL(**FIRST_VERSION | sizes, zero_init=False)
    torch.save({"config": sizes, "state_dict": model.state_dict()}, "encoder.ckpt")
    return model


def test_the_encoder_is_taken_from_tabicl_and_computes_what_tabicl_does(pretrain_config):
    cfg = pretrain_config("encoder=encoder.ckpt", "stage.recipe.steps=0")
    upstream = upstream_checkpoint(cfg)
    content = checkpoint.read(pretrain(cfg))
    backbone, cache = checkpoint.build(content["architecture"], content["weights"]).backbone, KVCache()
    x = torch.randn(1, 30, 5)
    ours = [backbone._embed_rows(x[:, :20], 5, cache, 20), backbone._embed_rows(x[:, 20:], 5, cache, None)]
    theirs = upstream.row_interactor(upstream.col_embedder(x, torch.zeros(1, 20)))
    assert theirs.std(1).mean() > 0.01
    torch.testing.assert_close(torch.cat(ours, 1), theirs, atol=1e-5, rtol=0)


def test_an_ablation_arm_keeps_the_shipped_encoder_and_trains_the_rest_afresh(pretrain_config):
    arm = pretrain(pretrain_config(name="ablate"))
    trained, shipped = (checkpoint.read(each)["weights"] for each in (arm, "tabicl_small"))
    kept = {name.split(".")[1] for name in shipped if torch.equal(trained[name], shipped[name])}
    changed = {name.split(".")[1] for name in shipped if not torch.equal(trained[name], shipped[name])}
    assert kept == {"col_embedder", "row_interactor"} and not kept & changed
    assert checkpoint.describe(arm)["encoder"] == "tabicl_small"


def test_an_encoder_of_another_layout_is_refused(pretrain_config):
    cfg = pretrain_config("encoder=encoder.ckpt")
    upstream_checkpoint(cfg, col_nhead=2)
    with pytest.raises(ValueError, match="col_nhead=2"):
        pretrain(cfg)


def test_the_paper_budget_asks_the_hub_and_says_how_to_go_without(pretrain_config, monkeypatch):
    def refuse(repository, file):
        raise OSError(f"no {file} in {repository}")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(SystemExit, match=r"(?s)v1\.1-20250506\.ckpt in jingang/TabICL.*encoder=null"):
        pretrain(pretrain_config("budget=paper", "model=tabicl"))


def test_checkpoints_that_cannot_be_read_get_a_clear_error():
    Path("text.pt").write_text("not a checkpoint")
    torch.save({"format": checkpoint.FORMAT + 1}, "newer.pt")
    torch.save({"format": 1, "object": np.random.default_rng()}, "pickled.pt")
    for name, message in (("text.pt", "damaged"), ("newer.pt", "Upgrade"), ("pickled.pt", "not a SIC")):
        with pytest.raises(ValueError, match=message):
            checkpoint.read(name)
    with pytest.raises(FileNotFoundError, match="compact"):
        checkpoint.read("absent")


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["prior=discrete"], ("ablation_priors", "discrete")),
        (["prior=mixed", "seed=1"], ("ablation_priors", "mixed_seed1")),
        (["head.bins=50"], ("ablation_bins", "bins50")),
        (["head=deepeh"], ("ablation_heads", "deepeh")),
        ([*COMPACT, "stage.recipe.steps=0"], ("ablation_compact_priors", "untrained")),
        (["model=compact", "calibration=cipot"], ("ablation_calibration", "sic")),
    ],
)
def test_an_arm_is_named_after_what_it_varies(pretrain_config, overrides, expected):
    keys = {override.partition("=")[0] for override in overrides}
    assert name_arm(pretrain_config(*overrides, name="ablate"), keys) == expected
