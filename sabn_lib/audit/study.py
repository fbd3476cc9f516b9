"""What an audit is about: a cohort, a horizon, and the words in which to speak of them."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.font_manager import FontProperties, findfont, get_font
from scipy.stats import fisher_exact

from sabn_lib.audit.privacy import hide_rare_levels
from sabn_lib.cohorts import load_cohort
from sabn_lib.display import escape, join_words, label, use_style
from sabn_lib.encoding import (
    MIN_CLASS_TO_SPLIT,
    MIN_EVENTS,
    binarize,
    check_horizon,
    is_continuous,
    make_outcome,
)
from sabn_lib.errors import InputError
from sabn_lib.intake import FEWEST_NAMED, FileCohort, find_columns, read_cohort
from sabn_lib.search import SABN

MOST_NAMED = 8
SMALLEST_REFERENCE = 0.05  # as a share of patients
UNITS = ("days", "weeks", "months", "years")


@dataclass(frozen=True)
class Study:
    """A cohort that is ready to audit.

    Attributes
    ----------
    X, y
        The features and the outcome. A level that under five patients hold has lost its name.
    horizon : float
        In the unit of the times.
    keep, force, reference
        For the estimators' keywords of the same names, spelled as in ``X``.
    prediction : DataFrame
        The risks from the user's own model in the column ``own``, or no column.
    second : Study or None
        The cohort to validate on.
    """

    X: pd.DataFrame
    y: np.ndarray
    horizon: float
    prediction: pd.DataFrame
    source: FileCohort
    label: Callable[[Hashable], str] = str
    force: list[str] = field(default_factory=list)
    reference: dict[Hashable, Any] = field(default_factory=dict)
    second: "Study | None" = None

    @property
    def keep(self) -> list[str]:
        return self.source.keep

    @property
    def unit(self) -> str:
        """Such as "days", or nothing if the file does not say."""
        return self.source.unit if self.source.unit in UNITS else ""

    @cached_property
    def censoring_features(self) -> list[Hashable]:
        """The blanket when the event is to be censored before the horizon."""
        dropped = ~binarize(self.y, self.horizon)[0]
        if dropped.sum() < MIN_EVENTS:
            return []
        outcome = make_outcome(np.minimum(self.y["time"], self.horizon), dropped)
        return list(SABN(keep=list(self.X)).fit(self.X, outcome).blanket_)

    def moment(self, time: float | None = None) -> str:
        """The horizon, or another time: "24 months", "1 year" or, with no unit, "time 365"."""
        time = self.horizon if time is None else time
        unit = self.unit.removesuffix("s") if time == 1 else self.unit
        return f"{time:,.6g} {unit}" if unit else f"time {time:,.6g}"

    def reference_level(self, name: Hashable, most_values: int) -> Any:
        """What to compare a category, or a number with at most so many values, with.

        It is the user's choice, or else the first level unless that is small: no comparison is surer than its
        reference.
        """
        column = self.X[name]
        if name in self.reference or (is_continuous(column) and column.nunique() > most_values):
            return self.reference.get(name)
        counts = column.value_counts().sort_index()
        is_solid = counts.iloc[0] >= max(FEWEST_NAMED, SMALLEST_REFERENCE * counts.sum())
        return counts.index[0] if is_solid else counts.idxmax()

    def list_features(self, columns: Iterable[Hashable]) -> str:
        """Names in bold for a sentence, the later ones only counted if there are many."""
        names = [f"**{escape(self.label(column))}**" for column in columns]
        if len(names) > MOST_NAMED + 1:
            names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED} more"]
        return join_words(names, empty="no feature")


def load_study(
    horizon: float,
    file: str | Path | None = None,
    reading: Mapping[str, Any] | None = None,
    validation: str | Path | None = None,
    *,
    cohort_name: str = "gbsg2",
    force: Iterable[str] = (),
    reference: Mapping[str, Any] | None = None,
) -> Study:
    """Read ``file``, or else load one of the book's cohorts, and check that it can be audited at ``horizon``.

    ``reading`` holds the keywords of ``read_cohort``, for ``file`` and ``validation`` alike. This also sets
    the style of later figures.
    """
    if file is None:
        if reading or validation:
            raise InputError("reading and validation go with a file of your own, but file is None.")
        bundled = load_cohort(cohort_name)
        about = f"The cohort is {bundled.title}, and the event is {bundled.outcome}."
        cohort = FileCohort(bundled.X, bundled.y, "months", left_out={}, keep=[], notes=[about])
    elif "event" not in (reading or {}):
        raise InputError("Say how to read the file, as in reading = {'time': 'months', 'event': 'status'}.")
    else:
        cohort = read_cohort(file, **(reading or {}))
    check_horizon(cohort.y, horizon, MIN_CLASS_TO_SPLIT)
    X, second = hide_rare_levels(cohort.X, cohort.X), None
    if validation is not None:
        second = _load_second(validation, reading or {}, cohort, horizon)
    use_style()
    _allow_any_script(X)
    return Study(
        X,
        cohort.y,
        horizon,
        _own_risks(cohort, horizon),
        cohort,
        label if file is None else str,  # a user's columns keep their own names
        _find_features(cohort, force),
        dict(_find_level(cohort, *choice) for choice in (reference or {}).items()),
        second,
    )


def _load_second(path: str | Path, reading: Mapping[str, Any], first: FileCohort, horizon: float) -> Study:
    try:
        cohort = read_cohort(path, **reading, like=first)
        check_horizon(cohort.y, horizon, MIN_CLASS_TO_SPLIT)
        risks = _own_risks(cohort, horizon)
    except InputError as error:
        raise InputError(f"In the second cohort, {Path(path).name}: {error}") from error
    if np.array_equal(cohort.y["time"], first.y["time"]) and cohort.X.equals(first.X):
        raise InputError(f"{Path(path).name} holds the first cohort again. Validation needs other patients.")
    return Study(hide_rare_levels(cohort.X, first.X), cohort.y, horizon, risks, cohort)


def _own_risks(cohort: FileCohort, horizon: float) -> pd.DataFrame:
    if cohort.prediction is None:
        return pd.DataFrame(index=range(len(cohort.y)))
    blank, (evaluable, died) = cohort.prediction.isna().to_numpy(), binarize(cohort.y, horizon)
    for who, group in {"censored before the horizon": ~evaluable, "who had the event": died}.items():
        counts = [[np.sum(blank & side), np.sum(~blank & side)] for side in (group, ~group)]
        if fisher_exact(counts).pvalue < 0.01:
            raise InputError(
                f"{cohort.prediction.name!r} is blank for {blank[group].mean():.0%} of the patients {who}, "
                f"and {blank[~group].mean():.0%} of the others. Judging it on the rest would repeat the bias "
                "that the audit looks for. Compute your model's risk for every patient."
            )
    try:
        check_horizon(cohort.y[~blank], horizon, MIN_CLASS_TO_SPLIT)
    except InputError as error:
        raise InputError(f"Too few patients have a value of {cohort.prediction.name!r}. {error}") from error
    return pd.DataFrame({"own": cohort.prediction.to_numpy()})


def _find_features(cohort: FileCohort, wanted: Iterable[str]) -> list[str]:
    names = find_columns([*cohort.X, *cohort.left_out], wanted)
    if unusable := [f"{name!r} ({cohort.left_out[name]})" for name in names if name in cohort.left_out]:
        raise InputError(f"These were left out, and so cannot be in a model: {join_words(unusable)}.")
    return names


def _find_level(cohort: FileCohort, column: str, wanted: Any) -> tuple[str, Any]:
    """A reference as it was typed, in the cohort's own spelling."""
    (name,) = _find_features(cohort, [column])
    values = cohort.X[name]
    if is_continuous(values):
        if not values.min() <= (number := float(pd.to_numeric(wanted, errors="coerce"))) <= values.max():
            raise InputError(f"The reference for {name!r} must be from {values.min():g} to {values.max():g}.")
        return name, number
    levels = list(values.value_counts(sort=False).loc[lambda count: count >= FEWEST_NAMED].index)
    for spell in (str, lambda level: str(level).casefold()):
        if found := [level for level in levels if spell(level) == spell(wanted)]:
            return name, found[0]
    raise InputError(f"The reference for {name!r} must be one of {levels}, not {wanted!r}.")


def _allow_any_script(X: pd.DataFrame) -> None:
    """If Matplotlib's font lacks a letter of some label, leave the figures' text for the browser to draw."""
    levels = (level for _, column in X.select_dtypes("category").items() for level in column.cat.categories)
    letters = set("".join(map(str, [*X.columns, *levels])))
    if set(map(ord, letters)) <= get_font(findfont(FontProperties())).get_charmap().keys():
        return
    from matplotlib_inline.backend_inline import set_matplotlib_formats

    set_matplotlib_formats("svg")
    mpl.rcParams["svg.fonttype"] = "none"
    warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font|Matplotlib currently does not support")
