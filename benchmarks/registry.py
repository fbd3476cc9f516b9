"""A synthetic registry of any size, for timing."""

import numpy as np
import pandas as pd

from sabn_lib import make_outcome
from sabn_lib.evaluation import simulate


def registry(n_patients: int, n_features: int, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Features in a correlated chain, a third of them categories. Every other one matters, up to 15."""

    def design(random: np.random.Generator, n: int) -> tuple[dict, dict]:
        features, effects, latent = {}, {}, random.normal(size=n)
        for number in range(n_features):
            latent = 0.5 * latent + np.sqrt(0.75) * random.normal(size=n)
            shape = features[f"x{number}"] = latent
            if number % 3 == 2:
                shape = np.digitize(latent, np.linspace(-1.2, 1.2, 2 + number % 5))
                features[f"x{number}"] = pd.Categorical(shape)
            elif number % 4 == 0:
                shape = latent**2
            if number % 2 == 0 and number < 30:
                effects[f"x{number}"] = random.uniform(0.1, 0.4) * (shape - shape.mean()) / shape.std()
        return features, effects

    return simulate(design, n_patients, 0.6, seed)[:2]


def with_blanks(X: pd.DataFrame, n_columns: int = 5, share: float = 0.15) -> pd.DataFrame:
    """The first columns, each blank at random for this share of the patients."""
    random = np.random.default_rng(0)
    return X.assign(**{name: X[name].mask(random.random(len(X)) < share) for name in X.columns[:n_columns]})


def with_competing(y: np.ndarray) -> np.ndarray:
    """A quarter of the censored patients have a competing event instead."""
    return make_outcome(y["time"], y["event"], ~y["event"] & (np.arange(len(y)) % 4 == 0))


def with_sites(X: pd.DataFrame, n_levels: int = 150) -> pd.DataFrame:
    """Three more categories, each with many levels of unequal size."""
    random, shares = np.random.default_rng(0), 1 / np.arange(10, 10 + n_levels)
    draws = random.choice(n_levels, (3, len(X)), p=shares / shares.sum())
    return X.assign(**{f"site{at}": pd.Categorical(codes) for at, codes in enumerate(draws)})
