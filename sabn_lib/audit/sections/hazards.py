"""The fitted Cox model's hazard ratios: lines, curves and periods."""

from collections.abc import Hashable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from sabn_lib.audit.privacy import is_rare
from sabn_lib.audit.sections.text import number, show_and_save
from sabn_lib.audit.study import Study
from sabn_lib.display import draw_forest, draw_hazard_curve, escape, format_ratio, name_ratios, say
from sabn_lib.encoding import competing_events
from sabn_lib.errors import InputError
from sabn_lib.intake import FEWEST_NAMED
from sabn_lib.models import RiskModel, proportional_hazards

MOST_CURVES = 6
N_POINTS = 60


def _references(study: Study, model: RiskModel) -> dict[Hashable, Any]:
    return {name: study.reference_level(name, most_values=2) for name in model.features_}


def _round_step(column: pd.Series) -> float:
    """A power of ten near a number's spread: a ratio per ten years says more than one per year."""
    return max(10.0 ** np.round(np.log10(column.std())), float((column.dropna() % 1 == 0).all()))


def _forms(model: Any) -> dict[Hashable, Any]:
    return model.forms_


def _curved(model: RiskModel) -> list[Hashable]:
    return [name for name, form in _forms(model).items() if form.shape == "curve"]


def _ratios(study: Study, model: RiskModel) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """The model's table, with each line's ratio ``per`` a round step, and those steps in words."""
    table = model.hazard_ratios(_references(study, model))
    table = table.loc[[not is_rare(study.X[row.feature], row.level) for row in table.itertuples()]]
    is_line = table["level"].isna() & table["hr"].notna()
    steps = {name: _round_step(study.X[name]) for name in table["feature"][is_line]}
    table.insert(3, "per", table["feature"].map(steps).where(is_line).astype(float))
    table = table.assign(**{end: table[end] ** table["per"].fillna(1) for end in ("hr", "low", "high")})
    return table, {name: f"{step:,.10g}" for name, step in steps.items() if step != 1}


def draw_hazard_ratios(study: Study, model: RiskModel) -> None:
    """A forest plot of the effects that are not curves."""
    if model.features_:
        table, steps = _ratios(study, model)
        if len(table := table[~table["feature"].isin(_curved(model))]):
            draw_forest(table, None, study.label, steps, study.unit)


def draw_hazard_curves(study: Study, model: RiskModel) -> None:
    """A panel for each number that acts along a curve, over all but its most extreme values."""
    names = _curved(model)[:MOST_CURVES]
    if not names:
        return
    low, high = (study.X[names].quantile(share) for share in (0.025, 0.975))
    grids = {name: np.linspace(low[name], high[name], N_POINTS) for name in names}
    table = model.hazard_ratios(_references(study, model), at=grids)
    n_rows = int(np.ceil(len(names) / 2))
    figure = plt.figure(figsize=(7.5, 2.8 * n_rows))
    for place, name in enumerate(names, start=1):
        ax = figure.add_subplot(n_rows, min(len(names), 2), place)
        draw_hazard_curve(table, name, ax, study.label, study.unit)


def _chance(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p)


def show_hazard_ratios(study: Study, model: RiskModel) -> None:
    """Every ratio as a table, how to read it, and the check of proportional hazards."""
    if unused := [name for name in study.reference if name not in model.features_]:
        say(f"You gave a reference for {study.list_features(unused)}, but the model lacks it; see `--force`.")
    if not model.features_:
        say("The survival analysis selects no feature, so there are no hazard ratios or restricted means.")
        return
    table, steps = _ratios(study, model)
    shown = {
        "Comparison": name_ratios(table, study.label, steps, study.unit),
        "Hazard ratio (95% interval)": list(map(format_ratio, table["hr"], table["low"], table["high"])),
        "p": list(map(_chance, table["p"])),
    }
    if table["note"].any():
        shown["Note"] = list(table["note"])
    caption = "Hazard ratios, each adjusted for the other features."
    show_and_save(pd.DataFrame(shown), caption, "hazard_ratios", table)

    changing = [name for name, form in _forms(model).items() if form.changes_at is not None]
    notes = ["The features and their forms were chosen on these patients, so the intervals are too narrow."]
    if competing_events(study.y).any():
        notes.append("The ratios are cause-specific: they compare patients who have had neither event yet.")
    if too_rare := [name for name in model.features_ if name not in set(table["feature"])]:
        notes.append(
            f"Under {FEWEST_NAMED} patients differ in {study.list_features(too_rare)}, so it has no row."
        )
    if curved := _curved(model):
        notes.append(f"The effect is a curve for {study.list_features(curved)}.")
    if changing:
        notes.append(f"The effect changes over time for {study.list_features(changing)}.")
    say(" ".join(notes))
    _show_drift(study, model, changing)


def _show_drift(study: Study, model: RiskModel, changing: list[Hashable]) -> None:
    try:
        drift = proportional_hazards(study.X[model.features_], study.y, keep=model.features_)
    except InputError as refusal:
        say(f"This cohort cannot support a check of proportional hazards. {escape(refusal)}")
        return
    shown = pd.DataFrame(
        {
            "Chi-square": drift["statistic"].map(lambda value: number(value, ".1f")),
            "Degrees of freedom": drift["df"],
            "q-value": drift["q"].map(_chance),
        }
    )
    caption = "The check of proportional hazards: in a plain Cox model of these features, does a ratio drift?"
    data = drift[["statistic", "df", "p", "q"]].rename_axis("feature")
    show_and_save(shown.rename(index=study.label).rename_axis("Feature"), caption, "drift", data)
    if drifting := [name for name in drift.index[drift["q"] < 0.05] if name not in changing]:
        say(f"The ratio drifts for {study.list_features(drifting)}, so read it as an average over follow-up.")
    else:
        other = "other " if changing else ""
        say(f"The check finds no {other}clear drift, though it can miss one when events are few.")
