"""A level that few patients hold could point to one of them, so it loses its name before any analysis."""

import pandas as pd

from sabn_lib.encoding import is_continuous
from sabn_lib.intake import FEWEST_NAMED
from sabn_lib.models import POOLED

MOST_LEVELS = 12
NAMELESS = "(rare level "


def hide_rare_levels(X: pd.DataFrame, counted_in: pd.DataFrame) -> pd.DataFrame:
    """``X`` with a number in place of each level that is rare in ``counted_in``. No model can tell."""
    columns = dict(X.reset_index(drop=True).items())
    for name in X.select_dtypes("category"):
        counts = counted_in[name].value_counts(sort=False)
        levels = dict.fromkeys([*counts.index, *X[name].cat.categories])
        rare = [level for level in levels if counts.get(level, 0) < FEWEST_NAMED]
        aliases = {level: f"{NAMELESS}{number})" for number, level in enumerate(rare, start=1)}
        columns[name] = columns[name].cat.rename_categories(aliases)
    return pd.DataFrame(columns)


def named_levels(column: pd.Series) -> pd.Series:
    """How many patients hold each level that is shown by name."""
    counts = column.value_counts(sort=False)
    return counts[(counts >= FEWEST_NAMED) & counts.index.isin(counts.nlargest(MOST_LEVELS).index)]


def is_rare(column: pd.Series, level: object) -> bool:
    """Whether a row about this level would describe too few patients. A number with few values has levels."""
    has_levels = not is_continuous(column) or column.nunique() <= MOST_LEVELS
    return has_levels and 0 < (column == level).sum() < FEWEST_NAMED


def pool_rare_levels(column: pd.Series) -> pd.Series:
    """One level in place of the rare ones, and of all but the commonest dozen."""
    if is_continuous(column):
        return column
    levels = [level for level in named_levels(column).index if level != POOLED]
    pooled = column.astype(object).where(column.isin(levels) | column.isna(), POOLED)
    return pooled.astype(pd.CategoricalDtype([*levels, POOLED])).cat.remove_unused_categories()
