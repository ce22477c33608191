"""The paper's own figures, as transcribed in `results/paper.csv`."""

from pathlib import Path

import numpy as np
import pandas as pd

PAPER_SIC = "sic_paper"
LABELS = {
    PAPER_SIC: "SIC of the paper",
    "coxph": "CoxPH",
    "deepsurv": "DeepSurv",
    "deephit": "DeepHit",
    "xgb": "XGB",
    "rsf": "RSF",
    "stacking": "TabICL + Stacking",
    "consurv": "ConSurv",
}
RESTRICTED = ["unos", "seer"]
NOTE = (
    "Published figures are copied from Seletkov et al. (arXiv:2603.29475). They come from other folds, "
    "baselines tuned for up to 100 trials, and a full-size SIC pretrained for 147 GPU hours."
)
COLUMNS = ["table", "dataset", "method", "quantity", "value", "sd", "starred"]


class Published:
    """Empty where the file is absent, as it is outside a checkout."""

    def __init__(self, path: Path | None = None) -> None:
        self.rows = pd.read_csv(path) if path and path.exists() else pd.DataFrame(columns=COLUMNS)
        self._cells = {
            (row.table, row.dataset, row.method if row.table != 2 else None, row.quantity): row
            for row in self.rows.itertuples()
        }

    def datasets(self, table: int) -> list[str]:
        return self.rows.loc[self.rows["table"] == table, "dataset"].unique().tolist()

    def value(self, table: int, dataset: str, method: str | None, quantity: str = "ctd") -> float:
        row = self._cells.get((table, dataset, method, quantity))
        return np.nan if row is None else row.value

    def ctd(self, table: int, dataset: str, method: str) -> tuple[float, float, bool]:
        """Mean, standard deviation, and whether the paper marks it as differing from its SIC."""
        row = self._cells.get((table, dataset, method, "ctd"))
        return (np.nan, np.nan, False) if row is None else (row.value, row.sd, row.starred == 1)

    def means(self, datasets: list[str]) -> pd.DataFrame:
        """Table 4 for these cohorts; empty unless the paper has them all."""
        if not datasets or not set(datasets) <= set(self.datasets(4)):
            return pd.DataFrame()
        return pd.DataFrame({m: [self.value(4, d, m) for d in datasets] for m in LABELS}, datasets)
