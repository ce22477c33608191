"""The rows that a baseline sets aside to decide when to stop."""

import numpy as np

from sic.data import Outcome


def stopping_split(outcome: Outcome, share: float, seed: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Rows to fit and rows to watch. Both get their share of the events, spread evenly over time."""
    if outcome.event.sum() < 2:
        raise ValueError("Early stopping needs at least 2 events: one to fit and one to watch.")
    rng, watched = np.random.default_rng(seed), np.zeros(len(outcome), bool)
    for rows in (np.flatnonzero(outcome.event), np.flatnonzero(~outcome.event)):
        count = int(np.ceil(share * len(rows)))
        places = (np.arange(count) + rng.random(count)) * len(rows) / max(count, 1)
        watched[rows[np.argsort(outcome.time[rows], kind="stable")][places.astype(int)]] = True
    return np.flatnonzero(~watched), np.flatnonzero(watched)
