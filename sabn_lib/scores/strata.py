"""Number the combinations of levels that occur, so that no table is as large as their product."""

import numpy as np

from sabn_lib.scores.compiling import compiled


@compiled()
def split_strata(
    stratum: np.ndarray,
    n_strata: int,
    codes: np.ndarray,
    n_levels: int,
    refined: np.ndarray,
    number: np.ndarray,
) -> int:
    """``refine`` for other loops. ``number`` is working room for every pair of a stratum and a level."""
    for cell in range(n_strata * n_levels):
        number[cell] = 0
    for i in range(len(stratum)):
        refined[i] = stratum[i] * n_levels + codes[i]
        number[refined[i]] = 1
    count = 0
    for cell in range(n_strata * n_levels):
        number[cell], count = count, count + number[cell]
    for i in range(len(stratum)):
        refined[i] = number[refined[i]]
    return count


def refine(stratum: np.ndarray, n_strata: int, codes: np.ndarray, n_levels: int) -> tuple[np.ndarray, int]:
    """Split strata by one more feature. Returns each row's new stratum, and how many there are."""
    refined, room = np.empty(len(stratum), np.uint32), np.empty(n_strata * n_levels, np.uint32)
    return refined, split_strata(stratum, n_strata, codes, n_levels, refined, room)


@compiled()
def _group_rows(stratum: np.ndarray, smallest: int, rows: np.ndarray, spans: np.ndarray) -> int:
    for s in stratum:
        spans[s, 1] += 1
    start = count = 0
    for span in spans:
        span[0], span[1], start = start, start, start + span[1]
    for i in range(len(stratum)):
        rows[spans[stratum[i], 1]] = i
        spans[stratum[i], 1] += 1
    for span in spans:
        if span[1] - span[0] >= smallest:
            spans[count, 0], spans[count, 1], count = span[0], span[1], count + 1
    return count


def group_rows(stratum: np.ndarray, n_strata: int, smallest: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Rows by stratum, each keeping its order; and where those large enough start and end, smallest first."""
    rows, spans = np.empty(len(stratum), np.uint32), np.zeros((n_strata, 2), np.uint32)
    spans = spans[: _group_rows(stratum, smallest, rows, spans)]
    return rows, spans.take((spans[:, 1] - spans[:, 0]).argsort(kind="stable"), axis=0)
