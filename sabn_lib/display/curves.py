"""Kaplan-Meier curves, or cumulative incidence under competing events, with the numbers at risk beneath."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
from lifelines import KaplanMeierFitter
from lifelines.plotting import add_at_risk_counts
from matplotlib.axes import Axes
from matplotlib.ticker import MultipleLocator

from sabn_lib.display.style import GREY, PALETTE
from sabn_lib.encoding import check_survival, competing_events

BAND_OPACITY = 0.15
STYLE = {"ci_alpha": BAND_OPACITY, "ci_no_lines": True, "legend": False}


def kaplan_meier(y: np.ndarray) -> KaplanMeierFitter:
    """lifelines' fitted estimate; ``.predict(months)`` is the share still free of the event.

    It treats a competing event as censoring, so one minus it is then not a risk.
    """
    event, time = check_survival(y, min_events=0)
    return KaplanMeierFitter().fit(time, event)


def draw_survival(
    groups: Mapping[str, np.ndarray],
    ax: Axes | None = None,
    horizon: float | None = None,
    until: float | None = None,
    colours: Sequence[str] = PALETTE,
    xlabel: str = "Months",
    ylabel: str = "Alive",
    incidence_label: str = "Cumulative incidence",
) -> Axes:
    """Draw a curve with its 95% band for each named outcome array, up to the time ``until``.

    A curve stops where its follow-up does. ``horizon`` is marked with a dashed line. If any group has
    competing events, the curves are Aalen-Johansen estimates, on an axis named ``incidence_label``.
    """
    ax = ax or plt.subplots()[1]
    times = [check_survival(y, min_events=0)[1] for y in groups.values()]
    competing = any(competing_events(y).any() for y in groups.values())
    curves = []
    for y, colour in zip(groups.values(), cycle(colours)):
        if competing:
            _draw_incidence(y, ax, colour)
        else:
            kaplan_meier(y).plot_survival_function(ax=ax, color=colour, **STYLE)
        curves.append(ax.lines[-1])
    if horizon is not None:
        ax.axvline(horizon, color=GREY, linestyle="--", linewidth=1)
    until = until or max(time.max() for time in times)
    if xlabel.startswith("Months") and until >= 36:
        ax.xaxis.set_major_locator(MultipleLocator(12 * np.ceil(until / 72)))  # whole years
    ax.set(xlim=(0, until), xlabel=xlabel, ylabel=incidence_label if competing else ylabel)
    ax.set_ylim(0, None if competing else 1.02)
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    ax.legend(curves, list(groups), loc="upper left" if competing else "lower left")
    # lifelines leaves out a patient whose follow-up ends on a tick, who is still at risk there.
    followed = [KaplanMeierFitter().fit(np.nextafter(time, np.inf)) for time in times]
    names = [str(name) for name in groups]
    return add_at_risk_counts(
        *followed, labels=names, rows_to_show=["At risk"], ax=ax, fig=ax.figure, ypos=-0.45, size=8.5
    )


def _draw_incidence(y: np.ndarray, ax: Axes, colour: str) -> None:
    from sksurv.nonparametric import cumulative_incidence_competing_risks  # slow to import

    event, time = check_survival(y, min_events=0)
    competing = competing_events(y)
    if event.any() and competing.any():
        # scikit-survival's estimate, as lifelines' breaks tied times at random.
        causes = np.where(competing, 2, event)
        at, risks, bands = cumulative_incidence_competing_risks(causes, time, conf_type="log-log")
        low, high = bands[1]
        ax.fill_between(at, low, high, step="post", color=colour, alpha=BAND_OPACITY, linewidth=0)
        ax.step([0, *at], [0, *risks[1]], where="post", color=colour)
    else:
        kaplan_meier(y).plot_cumulative_density(ax=ax, color=colour, **STYLE)
