"""Linear algebra on chosen rows of a design. It steps over dependent columns instead of failing on them.

A symmetric matrix is held as its lower triangle. If only blocks on its diagonal matter, each row starts at
its own block's first column, and ``depth`` gives every row's place in its block.
"""

import numpy as np

from sabn_lib.scores.compiling import compiled

BLOCK_ROWS = 512  # keeps the rows being multiplied in the processor's cache
Four = tuple[float, float, float, float]


@compiled(inner=True)
def four_rows(design: np.ndarray, columns: np.ndarray, at: int) -> tuple[np.ndarray, ...]:
    """The columns from ``at`` on, with the last repeated as padding. Reading memory limits these loops."""
    last = len(columns) - 1
    second, third, fourth = min(at + 1, last), min(at + 2, last), min(at + 3, last)
    return design[columns[at]], design[columns[second]], design[columns[third]], design[columns[fourth]]


@compiled(inner=True)
def _add(sums: Four, factor: float, x: Four) -> Four:
    return sums[0] + factor * x[0], sums[1] + factor * x[1], sums[2] + factor * x[2], sums[3] + factor * x[3]


@compiled()
def add_columns(design: np.ndarray, columns: np.ndarray, coefficients: np.ndarray, total: np.ndarray) -> None:
    """Add each column times its coefficient to ``total``."""
    size = len(columns)
    for j in range(0, size, 4):
        x0, x1, x2, x3 = four_rows(design, columns, j)
        b0, b1 = coefficients[j], coefficients[j + 1] if j + 1 < size else 0.0
        b2, b3 = coefficients[j + 2] if j + 2 < size else 0.0, coefficients[j + 3] if j + 3 < size else 0.0
        for i in range(len(total)):
            total[i] += b0 * x0[i] + b1 * x1[i] + b2 * x2[i] + b3 * x3[i]


@compiled()
def fill_products(design: np.ndarray, columns: np.ndarray, values: np.ndarray, found: np.ndarray) -> None:
    """Dot products of ``values`` with each column. Unlike BLAS's, they ignore the number of threads."""
    for j in range(0, len(columns), 4):
        (x0, x1, x2, x3), sums = four_rows(design, columns, j), (0.0, 0.0, 0.0, 0.0)
        for i in range(len(values)):
            sums = _add(sums, values[i], (x0[i], x1[i], x2[i], x3[i]))
        for k in range(min(4, len(columns) - j)):
            found[j + k] = sums[k]


def linear_predictor(design: np.ndarray, columns: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Each patient's log hazard ratio, or log odds ratio, against the average patient."""
    add_columns(design, columns, coefficients, total := np.zeros(design.shape[1]))
    return total


def products(design: np.ndarray, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The dot product of ``values`` with each of these columns."""
    fill_products(design, columns, values, found := np.empty(len(columns)))
    return found


@compiled()
def _add_gram(
    design: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    weight: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    product: np.ndarray,
    scratch: np.ndarray,
) -> None:
    w0, w1, w2, w3 = scratch[0], scratch[1], scratch[2], scratch[3]
    for start in range(0, len(weight), BLOCK_ROWS):
        weights = weight[start : start + BLOCK_ROWS]
        for a in range(0, len(left), 4):
            count = min(4, len(left) - a)
            for k in range(4):
                x, weighted = design[left[min(a + k, len(left) - 1)], start:], scratch[k]
                for i in range(len(weights)):
                    weighted[i] = weights[i] * x[i]
            for b in range(low[a], high[a + count - 1], 4):
                x0, x1, x2, x3 = four_rows(design, right, b)
                x0, x1, x2, x3 = x0[start:], x1[start:], x2[start:], x3[start:]
                s0 = s1 = s2 = s3 = 0.0, 0.0, 0.0, 0.0
                for i in range(len(weights)):
                    xs = x0[i], x1[i], x2[i], x3[i]
                    s0, s1 = _add(s0, w0[i], xs), _add(s1, w1[i], xs)
                    s2, s3 = _add(s2, w2[i], xs), _add(s3, w3[i], xs)
                for k in range(count):
                    for partner in range(max(b, low[a + k]), min(b + 4, high[a + k])):
                        product[a + k, partner - low[a + k]] += (s0, s1, s2, s3)[k][partner - b]


def add_gram(
    design: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    weight: np.ndarray,
    product: np.ndarray,
    low: np.ndarray | None = None,
    high: np.ndarray | None = None,
) -> None:
    """Add to ``product[a]`` the weighted products of column ``left[a]`` with ``right[low[a]:high[a]]``."""
    low = np.zeros(len(left), int) if low is None else low
    high = low + len(right) if high is None else high
    _add_gram(design, left, right, weight, low, high, product, np.empty((4, BLOCK_ROWS)))


@compiled()
def whiten(matrix: np.ndarray, depth: np.ndarray, tolerance: float, scores: np.ndarray) -> None:
    """Turn each row of ``scores`` into z-values given the rows above it in its block.

    ``matrix`` is their covariance, and becomes its Cholesky factor. A row whose pivot is within
    ``tolerance`` depends on the earlier ones, and gets zeros in both.
    """
    for i in range(len(depth)):
        row, own, top = matrix[i], scores[i], i - depth[i]
        for j in range(depth[i] + 1):
            above, rest = matrix[top + j], row[j]
            for k in range(j):
                rest -= row[k] * above[k]
            if j == depth[i]:
                row[j] = np.sqrt(rest) if rest > tolerance else 0.0
            else:
                row[j] = factor = rest / above[j] if above[j] > 0 else 0.0
                earlier = scores[top + j]
                for k in range(len(own)):
                    own[k] -= factor * earlier[k]
        scale = 1 / row[depth[i]] if row[depth[i]] > 0 else 0.0
        for k in range(len(own)):
            own[k] *= scale


def whitener(lower: np.ndarray, ridge: float = 0.0, tolerance: float = 0.0) -> np.ndarray:
    """The W for which W'W inverts a matrix plus a ridge. ``W @ score`` gives z-values."""
    inverse = np.zeros(lower.shape)
    inverse.flat[:: len(lower) + 1] = 1
    whiten(lower + ridge * inverse, np.arange(len(lower)), tolerance, inverse)
    return inverse


def symmetric(lower: np.ndarray) -> np.ndarray:
    """The whole matrix, from a lower triangle with zeros above it."""
    whole = lower + lower.T
    whole.flat[:: len(lower) + 1] = lower.diagonal()
    return whole
