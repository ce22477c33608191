"""The contract of every head in `conf/head/`, on both backbones."""

from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import conf
from experiments import simulations
from experiments.pretraining import run_settings
from sic import SurvivalTable
from sic.model.network import Network, model_class
from sic.model.task import Task

HEADS = sorted(path.stem for path in (Path(conf.__file__).parent / "head").glob("*.yaml"))


@pytest.fixture(
    params=[(model, head) for model in ("tabicl_small", "compact") for head in HEADS], ids="-".join
)
def network(request, pretrain_config):
    model, head = request.param
    torch.manual_seed(0)
    network = Network(run_settings(pretrain_config(f"model={model}", f"head={head}"))["architecture"])
    with torch.no_grad():  # layers that start at zero would let the tests pass vacuously
        for parameter in network.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return network


def task(scale=1.0, query_events=True):
    cohort = simulations.trial(np.random.default_rng(0), 160, "crossing")
    time, event = cohort.y["time"].round(1) * scale, cohort.y["event"].copy()  # ties, and times of zero
    event[120:] &= query_events
    x = cohort.X.to_numpy(copy=True)
    x[::9, 1] = np.nan
    return Task.split(SurvivalTable(x, time, event, np.arange(8) == 2), 120)


@pytest.mark.parametrize("query_events", [True, False])
def test_loss_and_gradient_are_finite(network, query_events):
    loss = network.loss([task(query_events=query_events)])
    loss.backward()
    gradients = [each.grad for each in network.backbone.parameters() if each.grad is not None]
    norm = torch.stack([gradient.norm() for gradient in gradients]).norm()
    assert loss.isfinite()
    assert norm.isfinite()
    assert norm > 0 or not query_events


def test_a_small_step_down_the_gradient_lowers_the_loss(network):
    before = network.loss([task()])
    before.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    torch.optim.SGD(network.parameters(), 0.003).step()
    assert network.loss([task()]) < before


def test_curves_fall_and_ignore_the_unit_of_time_and_other_rows(network):
    times, x = np.array([0.05, 0.45, 1.05, 2.05, 9]), task().query_x
    fitted = network.fit(task().context)
    survival = network.curves(fitted, x).at(times)
    assert ((survival >= 0) & (survival <= 1)).all()
    assert (np.diff(survival) <= 1e-9).all()
    assert survival[:, 2].std() > 1e-4
    assert np.corrcoef(network.risk(fitted, x), survival.mean(1))[0, 1] < 0
    assert_allclose(network.curves(fitted, x[3:4]).at(times), survival[3:4], atol=1e-5)
    assert_allclose(network.curves(network.fit(task(1024).context), x).at(1024 * times), survival, atol=1e-4)


@pytest.mark.parametrize("name", ["os.system", "sic.model.network.import_module", "sic.model.network.Tensor"])
def test_a_file_can_name_only_our_classes(name):
    with pytest.raises(ValueError, match="not a class defined under"):
        model_class(name)
