"""An interval for a share that keeps its level near zero and one."""

import numpy as np


def wilson_interval(share: np.ndarray | float, pull: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's limits. ``pull`` is the squared critical value over the effective sample size."""
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)
