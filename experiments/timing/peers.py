"""Each contender goes from a raw data frame to curves for new rows, its encoding included."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import xgboost
from lifelines import CoxPHFitter
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis

from baselines.rsf import SurvivalForest
from sic import SurvivalCurves, SurvivalInContext
from sic.data import check_outcome
from sic.nonparametric import Breslow
from sic.one_hot import OneHot
from sic.reference import RidgeCox

Contender = Callable[[pd.DataFrame, np.ndarray, pd.DataFrame], SurvivalCurves]


def sic(X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame) -> SurvivalCurves:
    return SurvivalInContext(progress=False).fit(X, y).predict_curves(X_new)


def boosting(X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame) -> SurvivalCurves:
    """XGBoost needs no imputation or scaling, so it gets the cheapest encoding: pandas' dummies."""
    dummies = pd.get_dummies(X)
    x, x_new = (
        each.to_numpy(np.float32)
        for each in (dummies, pd.get_dummies(X_new).reindex(columns=dummies.columns, fill_value=0))
    )
    label = np.maximum(y["time"], 1e-6) * np.where(y["event"], 1, -1)
    watched = np.random.default_rng(0).random(len(x)) < 0.1
    booster = xgboost.train(
        {"objective": "survival:cox", "eta": 0.1, "max_depth": 5, "subsample": 0.8},
        xgboost.DMatrix(x[~watched], label[~watched]),
        600,
        evals=[(xgboost.DMatrix(x[watched], label[watched]), "watched")],
        early_stopping_rounds=20,
        verbose_eval=False,
    )
    rounds = (0, booster.best_iteration + 1)
    seen, new = (booster.inplace_predict(each, rounds, "margin") for each in (x, x_new))
    return Breslow(check_outcome(y), seen).curves(new)


def ridge_cox(X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame) -> SurvivalCurves:
    return RidgeCox().fit(X, y).predict_curves(X_new)


def lifelines_cox(X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame) -> SurvivalCurves:
    encoder = OneHot()
    x = encoder.fit_transform(X)
    table = pd.DataFrame(x).assign(time=y["time"], event=y["event"])
    coefficients = CoxPHFitter(penalizer=0.01).fit(table, "time", "event").params_.to_numpy()
    return Breslow(check_outcome(y), x @ coefficients).curves(encoder.transform(X_new) @ coefficients)


def forest(X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame) -> SurvivalCurves:
    encoder = OneHot()
    return (
        SurvivalForest(n_estimators=100)
        .fit(encoder.fit_transform(X), y)
        .predict_curves(encoder.transform(X_new))
    )


def component_cox(X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame) -> SurvivalCurves:
    """scikit-survival's ridge Cox on all principal components, with a five-fold search of the penalty."""
    encoder = make_pipeline(StandardScaler(), PCA())
    x = encoder.fit_transform(pd.get_dummies(X).to_numpy(float))
    model = GridSearchCV(
        CoxPHSurvivalAnalysis(), {"alpha": X.shape[1] * np.array([0.1, 0.5, 2, 8])}, cv=5
    ).fit(x, y)
    new = model.predict(encoder.transform(pd.get_dummies(X_new).to_numpy(float)))
    return Breslow(check_outcome(y), model.predict(x)).curves(new)


CONTENDERS: dict[str, Contender] = {
    "sic": sic,
    "xgboost": boosting,
    "ridge_cox": ridge_cox,
    "lifelines_cox": lifelines_cox,
    "forest": forest,
    "component_cox": component_cox,
}
