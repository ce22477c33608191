"""What the two tree ensembles share."""

import math


def features_per_split(sqrt_factor: float, n_features: int) -> int:
    """Table 3's `max_features_sqrt_factor` as a number of columns."""
    return min(max(round(sqrt_factor * math.sqrt(n_features)), 1), n_features)
