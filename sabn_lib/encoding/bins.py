"""Cut continuous features into bins."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from sabn_lib.encoding.frames import is_continuous
from sabn_lib.encoding.threads import one_thread

CutRule = Callable[[np.ndarray], np.ndarray]
MOST_COMPONENTS = 5
PATIENTS_PER_COMPONENT = 15


def mixture_cuts(values: np.ndarray) -> np.ndarray:
    """The paper's cuts: midway between the means of the best Gaussian mixture (AIC, Yeo-Johnson scale)."""
    from sklearn.mixture import GaussianMixture  # slow to import, and the default recipe does without
    from sklearn.preprocessing import PowerTransformer

    distinct = np.unique(values)
    if len(distinct) <= 2:
        return distinct[:-1]
    scale = PowerTransformer().fit(values[:, None])
    scaled = scale.transform(values[:, None])
    most = max(2, min(MOST_COMPONENTS, len(distinct), len(values) // PATIENTS_PER_COMPONENT + 1))
    # In one dimension a diagonal covariance is the full one, and is quicker.
    mixture = partial(GaussianMixture, covariance_type="diag", random_state=42)
    with one_thread():  # threads only slow a problem this small
        mixtures = [mixture(size).fit(scaled) for size in range(2, most + 1)]
    means = np.sort(min(mixtures, key=lambda fitted: fitted.aic(scaled)).means_, axis=0)
    return scale.inverse_transform((means[:-1] + means[1:]) / 2).ravel()


def quantile_cuts(values: np.ndarray, n_bins: int = 3) -> np.ndarray:
    """Cuts at equally spaced quantiles. As in the paper, one at the minimum is dropped."""
    cuts = np.unique(np.quantile(values, np.arange(1, n_bins) / n_bins))
    return cuts[cuts > values.min()]


def rank_cuts(values: np.ndarray, n_bins: int = 4) -> np.ndarray:
    """Observed values that cut the ranks into about equal bins, in any unit and despite heavy ties."""
    distinct, counts = np.unique(values, return_counts=True)
    bin_of = n_bins * (2 * np.cumsum(counts) - counts) // (2 * len(values))
    return distinct[:-1][np.diff(bin_of) > 0]


def bin_codes(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """The bin of each value, counted from 0. A value on a cut belongs to the bin below it."""
    return (values > np.reshape(cuts, (-1, 1))).sum(axis=0)  # for so few cuts, quicker than a search


def learn_cuts(X: pd.DataFrame, rule: CutRule = mixture_cuts) -> dict[Hashable, np.ndarray]:
    """The cuts of every continuous column, from its known values."""
    return {
        name: rule(column.dropna().to_numpy(float)) for name, column in X.items() if is_continuous(column)
    }


def bin_labels(cuts: np.ndarray) -> list[str]:
    """A readable range for each bin, with as many digits as it takes to tell the cuts apart."""
    if not len(cuts):
        return ["all"]
    spell = partial(np.format_float_positional, fractional=False, trim="-")
    spellings = ([spell(cut, digits) for cut in cuts] for digits in range(3, 18))
    edges = next(edges for edges in spellings if len(set(edges)) == len(edges))
    return [f"≤ {edges[0]}", *(f"{low} to {high}" for low, high in pairwise(edges)), f"> {edges[-1]}"]


def apply_cuts(X: pd.DataFrame, cuts: Mapping[Hashable, np.ndarray]) -> pd.DataFrame:
    """``X`` with each column in ``cuts`` as an ordered category of ranges. Missing values stay missing."""
    binned = X.copy()
    for name in X.columns.intersection(list(cuts)):
        values = X[name].to_numpy(dtype=float, na_value=np.nan)
        codes = np.where(np.isnan(values), -1, bin_codes(values, cuts[name]))
        binned[name] = pd.Categorical.from_codes(codes, bin_labels(cuts[name]), ordered=True)
    return binned
