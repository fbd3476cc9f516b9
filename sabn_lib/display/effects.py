"""Hazard ratios and restricted means, each as a point with its 95% interval."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import NullLocator

from sabn_lib.display.labels import label
from sabn_lib.display.style import BLUE, GREY, INK, RED
from sabn_lib.errors import InputError

Labeller = Callable[[Hashable], str]
WIDEST_RATIO = 100  # one wild interval must not squeeze all the others into a dot
LONGEST_LABEL = 56
PERIOD_STYLES: list[dict[str, Any]] = [{"color": BLUE}, {"color": RED, "linestyle": "--"}]


def name_ratios(
    table: pd.DataFrame,
    label: Labeller = label,
    units: Mapping[Hashable, str] | None = None,
    time_unit: str = "months",
) -> list[str]:
    """What each row of ``hazard_ratios``' table compares: "Grade: II vs I", or "Age, per year".

    A ratio that changes over time adds its period: "Grade: II vs I, after 24 months".
    """

    def comparison(row: Any) -> str:
        if row.level is not None:
            return f"{label(row.feature)}: {_value(row.level)} vs {_value(row.reference)}"
        return label(row.feature) + (f", per {(units or {}).get(row.feature, 'unit')}" if row.hr > 0 else "")

    names = zip(map(comparison, table.itertuples()), _name_periods(table, time_unit), strict=True)
    return [f"{name}, {period}" if period else name for name, period in names]


def _name_periods(table: pd.DataFrame, unit: str) -> list[str]:
    """Each row's period in words, or nothing if it covers all of follow-up."""
    if "start" not in table:
        return [""] * len(table)

    def name(start: float, end: float) -> str:
        if start > 0:
            return f"after {_value(start)} {unit}".strip()
        return f"up to {_value(end)} {unit}".strip() if end < table.end.max() else ""

    return list(map(name, table.start, table.end))


def _value(value: Any) -> str:
    """A level as it is, or a number to four digits."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"


def format_ratio(hr: float, low: float, high: float) -> str:
    """A ratio and its interval, with enough digits that a narrow interval keeps its width."""
    if np.isnan(hr):
        return "no estimate"
    decimals = int(np.clip(np.ceil(-np.log10(max(high - low, 1e-9))) + 1, 2, 8))
    hr_text, *ends = (f"{x:.{decimals}f}" if 0.01 <= x < 1000 else f"{x:.2g}" for x in (hr, low, high))
    return f"{hr_text} ({' to '.join(ends)})"


def draw_forest(
    table: pd.DataFrame,
    ax: Axes | None = None,
    label: Labeller = label,
    units: Mapping[Hashable, str] | None = None,
    time_unit: str = "months",
) -> Axes:
    """Draw the table from ``hazard_ratios`` on a log scale. ``units`` names what a number's ratio is per."""
    ax = ax or plt.subplots(figsize=(7.5, 0.9 + 0.28 * len(table)))[1]
    shown = table[["hr", "low", "high"]].clip(1 / WIDEST_RATIO, WIDEST_RATIO)
    ax.set(xscale="log", xlabel="Hazard ratio, with 95% interval")
    ax.axvline(1, color=GREY, linewidth=1)
    _draw_rows(ax, name_ratios(table, label, units, time_unit), shown.low, shown.high)
    ax.plot(table.hr.where(table.hr == shown.hr), range(len(table)), "o", color=BLUE, markersize=5)
    for row, text in enumerate(map(format_ratio, table.hr, table.low, table.high)):
        ax.annotate(text, (1.02, row), xycoords=ax.get_yaxis_transform(), va="center", size=9)
    ax.set_xlim(_mark_ratios(ax.xaxis, shown))
    return ax


def draw_hazard_curve(
    table: pd.DataFrame,
    feature: Hashable,
    ax: Axes | None = None,
    label: Labeller = label,
    time_unit: str = "months",
) -> Axes:
    """Draw how the hazard changes along a number, with a 95% band, and a dot at the reference value.

    ``table`` is from ``hazard_ratios``, with a grid of the feature's values in ``at``. An effect that changes
    over time gets a curve for each period.
    """
    rows = table.assign(period=_name_periods(table, time_unit))[table.feature == feature]
    if rows.empty or not all(map(pd.api.types.is_number, rows.level)):
        raise InputError(
            f"The table has no curve for {feature!r}. Ask for one with at={{{feature!r}: values}}."
        )
    ax = ax or plt.subplots()[1]
    rows = rows.astype({"level": float})
    for (period, curve), style in zip(rows.groupby("period", sort=False), cycle(PERIOD_STYLES)):
        curve = curve.sort_values("level")
        ax.plot(curve.level, curve.hr, label=str(period).capitalize(), **style)
        ax.fill_between(curve.level, curve.low, curve.high, color=style["color"], alpha=0.15, linewidth=0)
    if rows.period.any():
        ax.legend()
    ax.axhline(1, color=GREY, linewidth=1)
    ax.plot(rows.reference.iloc[0], 1, "o", color=INK, markersize=5)
    ax.set(yscale="log", ylabel=f"Hazard ratio against {_value(rows.reference.iloc[0])}")
    ax.set_xlabel(label(feature), parse_math=False)
    ax.set_ylim(_mark_ratios(ax.yaxis, rows[["low", "high"]].clip(1 / WIDEST_RATIO, WIDEST_RATIO)))
    return ax


def _mark_ratios(axis: Axis, shown: pd.DataFrame) -> tuple[float, float]:
    """Put round ticks on a logarithmic axis, and return the limits that hold the intervals."""
    least, most = np.nanmin([0.8, *shown.low]) / 1.1, np.nanmax([1.25, *shown.high]) * 1.1
    span = most / least
    ticks = 10.0 ** np.arange(-2, 3) if span > 150 else 2.0 ** np.arange(-6, 7)
    ticks = np.array([0.5, 0.8, 1, 1.25, 2]) if span < 4 else ticks
    axis.set_ticks(ticks, [f"{tick:.3g}" for tick in ticks])
    axis.set_minor_locator(NullLocator())
    return least, most


def draw_rmst(
    table: pd.DataFrame, ax: Axes | None = None, label: Labeller = label, unit: str = "months"
) -> Axes:
    """Draw the table from ``rmst``. A hollow point has a note, such as that it is extrapolated."""
    ax = ax or plt.subplots(figsize=(7.5, 1.1 + 0.36 * len(table)))[1]
    _draw_rows(ax, map(_value, table.index), table.low, table.high)
    tau = table.attrs["tau"]
    for row, (estimate, note) in enumerate(zip(table.rmst, table.note, strict=True)):
        if np.isnan(estimate):
            ax.text(0.02, row, "no estimate", transform=ax.get_yaxis_transform(), va="center", size=9)
            continue
        ax.plot(estimate, row, "o", color=BLUE, markerfacecolor="white" if note else BLUE, markersize=5)
        text = f"{estimate:,.{max(0, 2 - int(np.floor(np.log10(tau))))}f}"
        ax.annotate(text, (estimate, row), (0, 4), textcoords="offset points", ha="center", size=8, color=INK)
    ax.set_ylim(len(table) - 0.6, -0.75)
    ax.set_title(label(table.index.name), parse_math=False)
    ax.set_xlabel(f"Mean {table.attrs['measure']} out of {tau:g} {unit}", parse_math=False)
    return ax


def _draw_rows(ax: Axes, names: Iterable[str], low: pd.Series, high: pd.Series) -> None:
    rows = np.arange(len(low))
    ax.hlines(rows, low, high, color=BLUE, linewidth=1.5)
    short = [name if len(name) <= LONGEST_LABEL else f"{name[:22]}…{name[-33:]}" for name in names]
    ax.set_yticks(rows, short, parse_math=False)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x")
