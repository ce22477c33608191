"""Hyperparameter search: one Optuna study that continues where it was interrupted."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, TrialState

from baselines import Unavailable

CLOCKS = {"processor": time.process_time, "wall": time.perf_counter}
Space = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class TuningBudget:
    """At least `min_trials`, then on to `max_trials` or `seconds`. A trial that has started is finished.

    The first trial is the space's defaults, and the next `startup_trials` are random.
    """

    min_trials: int
    max_trials: int
    seconds: float
    startup_trials: int
    clock: str

    def is_spent(self, trials: list["Trial"]) -> bool:
        out_of_time = sum(trial.seconds for trial in trials) >= self.seconds
        return len(trials) >= self.max_trials or (out_of_time and len(trials) >= self.min_trials)


@dataclass(frozen=True)
class Trial:
    """One finished trial: a `score`, or else the `error` that it ended in."""

    params: dict[str, Any]
    score: float | None
    error: str | None
    seconds: float


def tune(
    objective: Callable[[dict[str, Any]], float], space: Space, budget: TuningBudget, journal: Path, seed: int
) -> list[Trial]:
    """Maximise `objective` by TPE, and return every finished trial in order, those in `journal` included."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    journal.parent.mkdir(parents=True, exist_ok=True)
    storage = JournalStorage(JournalFileBackend(str(journal)))
    study = optuna.create_study(storage=storage, study_name="fold", direction="maximize", load_if_exists=True)
    study.sampler = optuna.samplers.TPESampler(
        seed=seed + len(study.trials),  # with the first seed, a resumed study would repeat its random trials
        n_startup_trials=1 + budget.startup_trials,
        multivariate=True,
        constant_liar=False,
    )
    trials = [_summary(trial) for trial in study.trials if trial.state.is_finished()]
    if not trials and not study.get_trials(states=[TrialState.WAITING]):
        study.enqueue_trial({name: entry["default"] for name, entry in space.items() if "default" in entry})
    clock = CLOCKS[budget.clock]
    while not budget.is_spent(trials):
        start, trial = clock(), study.ask()
        params = {name: _suggest(trial, name, entry) for name, entry in space.items()}
        score, error = _attempt(objective, params)
        trial.set_user_attr("error", error)
        trial.set_user_attr("seconds", clock() - start)
        trials.append(_summary(study.tell(trial, score, TrialState.FAIL if error else TrialState.COMPLETE)))
    return trials


def describe_error(error: Exception) -> str:
    """The error's type and first line."""
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])


def _attempt(
    objective: Callable[[dict[str, Any]], float], params: dict[str, Any]
) -> tuple[float | None, str | None]:
    try:
        score = objective(params)
    except Unavailable:
        raise
    except Exception as error:  # each library diverges in its own way
        return None, describe_error(error)
    return (score, None) if math.isfinite(score) else (None, "The tuning rows gave no score.")


def _suggest(trial: optuna.Trial, name: str, entry: dict[str, Any]) -> Any:
    match entry["type"]:
        case "categorical":
            return trial.suggest_categorical(name, entry["choices"])
        case "int":
            return trial.suggest_int(name, entry["low"], entry["high"], log=entry.get("log", False))
        case "float":
            return trial.suggest_float(name, entry["low"], entry["high"], log=entry.get("log", False))
    raise ValueError(f"space.{name}.type is {entry['type']!r}. Choose from: categorical, int, float.")


def _summary(trial: FrozenTrial) -> Trial:
    return Trial(trial.params, trial.value, trial.user_attrs["error"], trial.user_attrs["seconds"])
