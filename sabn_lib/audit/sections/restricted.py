"""Restricted means for the strongest features."""

from collections.abc import Hashable, Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from sabn_lib.audit.privacy import is_rare, pool_rare_levels
from sabn_lib.audit.sections.text import interval, show_and_save
from sabn_lib.audit.study import Study
from sabn_lib.display import draw_rmst, escape, say
from sabn_lib.errors import InputError
from sabn_lib.models import POOLED, RiskModel, rmst

Means = Mapping[Hashable, pd.DataFrame]
MOST_FEATURES = 4


def restricted_means(study: Study, model: RiskModel) -> Means:
    """``rmst`` for the forced features and the strongest others, each adjusted for the model's rest."""
    if not model.features_:
        return {}
    strongest = model.hazard_ratios().sort_values("feature_p", kind="stable")["feature"]
    names = list(dict.fromkeys([*study.force, *strongest]))[: max(MOST_FEATURES, len(study.force))]
    X, means = study.X[model.features_].apply(pool_rare_levels), {}
    for name in names:
        reference = study.reference_level(name, most_values=5)  # as rmst counts a category
        try:
            table = rmst(X, study.y, name, study.horizon, reference=reference, keep=model.features_)
        except InputError as refusal:
            say(f"There is no restricted mean for {study.list_features([name])}. {escape(refusal)}")
        else:
            means[name] = table[[not is_rare(X[name], level) for level in table.index]]
    return means


def draw_restricted_means(study: Study, means: Means) -> None:
    """A panel for each table from ``restricted_means``."""
    if means:
        heights = [len(table) + 1.5 for table in means.values()]
        size = (7.5, 0.5 + 0.33 * sum(heights))
        _, axes = plt.subplots(len(means), squeeze=False, sharex=True, figsize=size, height_ratios=heights)
        for ax, table in zip(axes.flat, means.values(), strict=True):
            draw_rmst(table, ax, study.label, study.unit).label_outer()


def show_restricted_means(study: Study, means: Means) -> None:
    """The same as a table, and the widest gap in it."""
    if not means:
        return
    data = pd.concat(means, names=["feature", "level"]).reset_index()
    spec = f".{max(0, 2 - int(np.floor(np.log10(study.horizon))))}f"
    shown = {
        "Feature": data["feature"].map(study.label),
        "Level": [f"{level:.4g}" if isinstance(level, float) else str(level) for level in data["level"]],
        "Restricted mean": [interval(row, spec) for row in data[["rmst", "low", "high"]].to_numpy()],
        "Difference from the first": np.where(
            data["feature"].duplicated(),
            [interval(row, f"+{spec}") for row in data[["diff", "diff_low", "diff_high"]].to_numpy()],
            "",
        ),
    }
    if data["note"].any():
        shown["Note"] = data["note"]
    measure = next(iter(means.values())).attrs["measure"]
    caption = f"Mean {measure} up to {study.moment()}, with 95% intervals."
    if "lost" in data:
        caption += " A competing event loses no time here, so this is not time alive."
    show_and_save(pd.DataFrame(shown), caption, "restricted_means", data)

    solid = data[(data["level"] != POOLED) & (data["note"] == "")].groupby("feature")["rmst"]
    if (gaps := solid.max() - solid.min()).max() > 0:
        gap = f"{gaps.max():{spec}} {study.unit}".strip()
        say(
            f"The widest gap between two levels, of those named and with no note, is {gap}, for "
            f"{study.list_features([gaps.idxmax()])}. It would be causal only if the other selected features "
            "held every common cause, and nothing that this one affects."
        )
