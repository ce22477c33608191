"""Tables that ship inside the benchmark's own dependencies."""

import pandas as pd


def scikit_survival(function: str) -> pd.DataFrame:
    """The covariates of a `sksurv.datasets` loader, with its outcome as `time` and `event`."""
    from sksurv import datasets

    X, y = getattr(datasets, function)()
    event, time = y.dtype.names
    return X.assign(time=y[time], event=y[event])


def survset(name: str) -> pd.DataFrame:
    """A SurvSet table. Numbers are prefixed `num_` and categories `fac_`."""
    from SurvSet.data import SurvLoader

    return SurvLoader().load_dataset(name)["df"]
