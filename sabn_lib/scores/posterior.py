"""Draws from the rough posterior of a regression, and what they imply for each patient."""

import numpy as np

from sabn_lib.scores.likelihood import Likelihood
from sabn_lib.scores.linear import add_gram, linear_predictor, products, whitener
from sabn_lib.scores.solver import Newton


def draw_coefficients(
    design: np.ndarray, likelihood: Likelihood, ridge: float, estimate: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Turn standard normal ``noise`` into a draw, and move ``estimate`` to the maximum for today's data.

    The likelihood is left at the draw.
    """

    def curvature() -> tuple[np.ndarray, np.ndarray]:
        likelihood.evaluate(design, estimate)
        inverse = whitener(likelihood.information(), ridge)
        return inverse, inverse @ (likelihood.gradient() - ridge * estimate)

    inverse, z = curvature()
    if z @ z > 3 * len(estimate) + 10:  # too far for one Newton step, as it seldom is after the first draw
        estimate[:] = Newton(likelihood, ridge).maximize(design, estimate).coefficients
        inverse, z = curvature()
    estimate += z @ inverse
    likelihood.evaluate(design, drawn := estimate + noise @ inverse)
    return drawn


def draw_line(
    design: np.ndarray, columns: np.ndarray, target: np.ndarray, ridge: float, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A linear regression's predictions at its estimate and at a draw, and each residual's expected size.

    The last noise is the intercept's.
    """
    n, ones = len(target), np.ones(len(target))
    means = products(design, columns, ones) / n
    matrix = -n * np.outer(means, means)
    add_gram(design, columns, columns, ones, matrix, high=np.arange(len(columns)) + 1)
    inverse = whitener(matrix, ridge)

    def predict(values: np.ndarray, shift: np.ndarray | float = 0.0) -> np.ndarray:
        mean = values.sum() / n
        slopes = (inverse @ products(design, columns, values - mean) + shift) @ inverse
        return linear_predictor(design, columns, slopes) + (mean - slopes @ means)

    fitted = predict(target)
    residual = target - fitted
    spread = np.sqrt(np.einsum("i,i", residual, residual) / max(n - len(columns) - 1, 1))
    drawn = predict(target, spread * noise[:-1]) + spread * noise[-1] / np.sqrt(n)
    return fitted, drawn, predict(np.abs(residual))
