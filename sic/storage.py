"""Fitted models on disk: a NumPy `.npz` archive of arrays and one JSON description, with no pickle."""

import dataclasses
import json
import warnings
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import sic
from sic.files import atomic_path

if TYPE_CHECKING:
    from sic.base import InContextEstimator

FORMAT = 1
DESCRIPTION = "sic_model"
ESTIMATORS = ("SurvivalInContext", "CompetingRisksInContext")


def is_saved_model(path: str | Path) -> bool:
    """Whether a file was written by `save`. An Excel workbook is a zip archive too."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return f"{DESCRIPTION}.npy" in archive.namelist()


def _packed(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """JSON for a tree of dataclasses and lists. Its arrays and tensors go to `arrays`."""
    if dataclasses.is_dataclass(value):
        fields = {
            field.name: _packed(getattr(value, field.name), arrays) for field in dataclasses.fields(value)
        }
        return {"class": f"{type(value).__module__}.{type(value).__name__}", "fields": fields}
    if isinstance(value, list):
        return [_packed(item, arrays) for item in value]
    if isinstance(value, int | float):
        return value
    name, is_array = f"array{len(arrays)}", isinstance(value, np.ndarray)
    arrays[name] = value if is_array else value.cpu().numpy()
    return {"array" if is_array else "tensor": name}


def _unpacked(value: Any, arrays: Any, device: str) -> Any:
    import torch

    from sic.model.network import model_class

    if isinstance(value, list):
        return [_unpacked(item, arrays, device) for item in value]
    if not isinstance(value, dict):
        return value
    if "class" in value:
        fields = {name: _unpacked(item, arrays, device) for name, item in value["fields"].items()}
        return model_class(value["class"])(**fields)
    return (
        arrays[value["array"]]
        if "array" in value
        else torch.as_tensor(arrays[value["tensor"]], device=device)
    )


def save(estimator: "InContextEstimator", path: Path, notes: dict[str, Any]) -> None:
    """Write a fitted estimator. `InContextEstimator.save` is the public way."""
    network, arrays = estimator.network_, dict[str, Any]()
    if network.backbone.keeps_context:
        warnings.warn(
            f"The paper's architecture keeps its context, so {path} holds an encoding of every patient's "
            "row and outcome. Protect it as you do the cohort.",
            stacklevel=3,
        )
    unshrunk = np.array(estimator.unshrunk, object, ndmin=1)
    description = {
        "format": FORMAT,
        "version": sic.__version__,
        "estimator": next(each.__name__ for each in type(estimator).__mro__ if each.__name__ in ESTIMATORS),
        "checkpoint": estimator.checkpoint and str(estimator.checkpoint),
        "unshrunk": [column if isinstance(column, str) else int(column) for column in unshrunk],
        "schema": dataclasses.asdict(estimator.schema_),
        "causes": estimator.causes_.tolist(),
        "follow_up": estimator.follow_up_,
        "architecture": network.architecture,
        "weights": {name: _packed(weights, arrays) for name, weights in network.state_dict().items()},
        "fits": _packed(estimator.fits_, arrays),
        "notes": notes,
    }
    arrays[DESCRIPTION] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load(path: str | Path, device: str = "cpu") -> Any:
    """Read a model written by an estimator's `save`.

    Parameters
    ----------
    path : str or Path
    device : str, default="cpu"
        Where the model will predict, wherever it was fitted.

    Returns
    -------
    SurvivalInContext or CompetingRisksInContext
        Fitted, with the saved notes as `notes_`.
    """
    Path(path).stat()  # a missing file is not a damaged one
    try:
        with zipfile.ZipFile(path), np.load(path, allow_pickle=False) as arrays:
            description = json.loads(arrays[DESCRIPTION].tobytes())
            if description["format"] > FORMAT:
                raise ValueError(
                    f"{path} was saved by version {description['version']}. Upgrade survival-in-context."
                )
            return _estimator(description, arrays, device)
    except (zipfile.BadZipFile, LookupError, TypeError) as error:
        raise ValueError(f"{path} is not a saved SIC model, or is damaged.") from error


def _estimator(description: dict[str, Any], arrays: Any, device: str) -> Any:
    from sic import checkpoint
    from sic.preprocessing import Schema

    kind = {name: name for name in ESTIMATORS}[description["estimator"]]
    estimator = getattr(sic, kind)(description["checkpoint"], device, tuple(description["unshrunk"]))
    weights = {name: _unpacked(value, arrays, "cpu") for name, value in description["weights"].items()}
    estimator.network_ = (
        checkpoint.build(description["architecture"], weights).requires_grad_(False).to(device)
    )
    schema = description["schema"]
    levels = {int(position): labels for position, labels in schema["levels"].items()}
    estimator.schema_ = Schema(schema["names"], levels, schema["named"])
    estimator.causes_, estimator.follow_up_ = np.array(description["causes"]), description["follow_up"]
    estimator.fits_, estimator.notes_ = _unpacked(description["fits"], arrays, device), description["notes"]
    return estimator
