"""Two array operations that imputation repeats, and that NumPy is slow at."""

import numpy as np

from sabn_lib.scores.compiling import compiled


@compiled()
def _bisect_together(ordered: np.ndarray, values: np.ndarray, places: np.ndarray) -> None:
    left = len(ordered) + 1
    while left > 1:  # every value takes each step before the next, so that none waits on its last
        half = np.uint64(left // 2)
        for i in range(len(values)):
            places[i] += half * np.uint64(ordered[places[i] + half - np.uint64(1)] < values[i])
        left -= left // 2


def count_below(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """``np.searchsorted(ordered, values)``, for finite values."""
    places = np.zeros(values.shape, np.uint64)
    _bisect_together(ordered, values.ravel(), places.ravel())
    return places.view(np.int64)


@compiled()
def put_patients(matrix: np.ndarray, patients: np.ndarray, values: np.ndarray) -> None:
    """``matrix[:, patients] = values``."""
    for j in range(len(matrix)):
        for i in range(len(patients)):
            matrix[j, np.uint64(patients[i])] = values[j, i]
