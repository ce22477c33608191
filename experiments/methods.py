"""What the benchmark scores. A baseline and a checkpoint both become a `Method`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

import sic
from experiments.errors import BenchmarkError
from experiments.reporting.scores import BASELINE_ORDER
from experiments.tuning import Space, TuningBudget
from sic.one_hot import OneHot

SHIPPED = {"sic": "compact", "sic_tabicl": "tabicl_small"}
ENCODERS = {"one_hot": OneHot, "raw": None}
CALIBRATIONS = ("none", "cipot")


@dataclass(frozen=True)
class Method:
    """A model, how to tune it, and what its scores depend on.

    Attributes
    ----------
    build : makes an unfitted `SurvivalModel` from values of the `space`.
    identity : the settings and weights that enter a fold's fingerprint.
    about : further fields for the fold files.
    """

    name: str
    label: str
    build: Callable[..., sic.SurvivalModel]
    budget: TuningBudget
    identity: dict[str, Any]
    space: Space = field(default_factory=dict)
    encoding: str = "raw"
    about: dict[str, Any] = field(default_factory=dict)


def baseline_method(cfg: DictConfig) -> Method:
    """The method that `cfg.baseline` describes, tuned within `cfg.budget`."""
    baseline: Any = OmegaConf.to_container(cfg.baseline, resolve=True)
    space, encoding, estimator = baseline.get("space") or {}, baseline["encoding"], baseline["estimator"]
    _check_choice("baseline.encoding", encoding, tuple(ENCODERS))
    budget = TuningBudget(**cfg.budget.tuning)
    if "min_trials" in baseline:
        budget = replace(budget, min_trials=min(budget.min_trials, baseline["min_trials"]))
    settings = {key: value for key, value in estimator.items() if key != "device"}
    identity = {"estimator": settings, "encoding": encoding}
    if space:
        identity |= {"space": space, "tuning": asdict(budget), "seed": cfg.seed}
    build = instantiate(estimator, _partial_=True, _convert_="all")
    about = {"budget": cfg.budget.name if space else None, "device": estimator.get("device", "cpu")}
    return Method(baseline["name"], baseline["label"], build, budget, identity, space, encoding, about)


def checkpoint_method(cfg: DictConfig, checkpoint: str, name: str | None = None) -> Method:
    """SIC with these weights, under `cfg.calibration`. Unnamed, it is named after its model and checksum."""
    from sic.checkpoint import describe

    calibration, device = cfg.get("calibration", "none"), cfg.get("device", "cpu")
    _check_choice("calibration", calibration, CALIBRATIONS)
    try:
        weights = describe(checkpoint)
    except (OSError, ValueError) as error:
        raise BenchmarkError(f"Cannot score {checkpoint}. {error}") from error
    name = name.removesuffix("_cipot") if name else f"{weights['model']}_{weights['sha256'][:8]}"
    label = f"SIC {weights['model']}" if SHIPPED.get(name) == checkpoint else name
    build = partial(sic.SurvivalInContext, checkpoint=checkpoint, device=device)
    identity = {"weights": weights["sha256"], "calibration": calibration}
    about = {"checkpoint": weights, "calibration": calibration, "device": device}
    method = Method(name, label, build, TuningBudget(**cfg.budget.tuning), identity, about=about)
    if calibration == "none":
        return method
    return replace(
        method,
        name=f"{name}_cipot",
        label=f"{label} + CiPOT",
        build=lambda: sic.CiPOT(build()),
    )


def chosen_methods(cfg: DictConfig) -> list[Method]:
    """The shipped `models`, the user's `checkpoint` and the `baseline`, in that order."""
    names = [cfg.models] if isinstance(cfg.models, str) else cfg.models
    for name in names:
        _check_choice("models", name, tuple(SHIPPED))
    methods = [checkpoint_method(cfg, SHIPPED[name], name) for name in names]
    if cfg.checkpoint is not None:
        if cfg.label in (*SHIPPED, *BASELINE_ORDER):
            raise BenchmarkError(f"label={cfg.label} is the name of another method. Choose a new one.")
        methods.append(checkpoint_method(cfg, str(cfg.checkpoint), cfg.label and str(cfg.label)))
    return [*methods, baseline_method(cfg)] if "baseline" in cfg else methods


def _check_choice(setting: str, value: Any, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise BenchmarkError(f"{setting}={value} is unknown. Choose from: {', '.join(choices)}.")
