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
def _group_rows(stratum: np.ndarray, rows: np.ndarray, starts: np.ndarray) -> None:
    for s in stratum:
        starts[s + np.uint32(2)] += 1
    for s in range(2, len(starts)):
        starts[s] += starts[s - 1]
    for i in range(len(stratum)):
        after = stratum[i] + np.uint32(1)
        rows[starts[after]] = i
        starts[after] += 1


def group_rows(stratum: np.ndarray, n_strata: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows by stratum, each keeping its order, and where each stratum starts."""
    rows, starts = np.empty(len(stratum), np.uint32), np.zeros(n_strata + 2, np.uint32)
    _group_rows(stratum, rows, starts)
    return rows, starts[:-1]
