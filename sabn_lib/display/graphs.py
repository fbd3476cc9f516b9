"""Draw a fitted network so that its blanket is seen first.

Each feature has a row of its own, with the blanket on top. Edges between features arc to the left of the rows
and edges at survival run to the right, so no label can cover another and no edge can cross a node.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import combinations
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from sabn_lib.display.labels import label
from sabn_lib.display.network_figure import Edge, NetworkFigure
from sabn_lib.display.style import BLUE, GREY, INK

OUTCOME = "survival"
MOST_ROWS, USUAL_ROWS = 40, 20
ROW_INCHES = 0.33
# Across the axes, from 0 to 1: the left and right sides of the features, and of the outcome.
LEFT, RIGHT, OUTCOME_LEFT, OUTCOME_RIGHT = 0.34, 0.66, 0.86, 0.99
PALE_BLUE, PALE_GREY = "#E3F0F8", "#F2F2F2"
ARC_STYLE: dict[str, Any] = {"color": "#737373", "linewidth": 0.9}


def draw_network(
    model: Any,
    ax: Axes | None = None,
    label: Callable[[Any], str] = label,
    stability: pd.Series | None = None,
) -> Axes:
    """Draw the graph of a fitted ``SABN`` or ``BinaryBN``, on a new figure of a fitting height by default.

    Of a large graph it draws the blanket and its closest neighbours, and says how many features are left out.
    ``label`` turns a column into its name on the page; pass ``str`` to show the columns as they are.
    On the site, a figure of its own lights the edges of the feature that a reader points at. ``stability``,
    the ``edges`` that ``sabn_lib.stability`` returns, adds how often resampled searches draw each.
    """
    features, blanket, edges = list(model.votes_.index), list(model.blanket_), list(model.edges_)
    inside, outside = _choose_rows(features, blanket, edges)
    order = _shorten_arcs(inside, outside, edges)
    # A row's height is 1. A heading stands above each of the two groups.
    y = {name: row + (1 if name in inside else 2.3) for row, name in enumerate(order)}
    height = max(len(order) + 2, 4)
    if ax is None:
        ax = plt.subplots(figsize=(7.5, ROW_INCHES * height + 0.7), FigureClass=NetworkFigure)[1]
    ax.set(xlim=(0, 1), ylim=(height + 1.4, -0.6))
    ax.set_axis_off()
    width_points, height_points = (72 * pixels / ax.figure.dpi for pixels in (ax.bbox.width, ax.bbox.height))
    size = min(10, 0.6 * height_points / (height + 2), width_points / 42)

    ax.add_patch(Rectangle((LEFT - 0.012, -0.5), RIGHT - LEFT + 0.024, len(inside) + 1.1, color=PALE_BLUE))
    headings = [
        (0, BLUE, _heading("Markov blanket", len(inside), len(blanket))),
        (len(inside) + 1.4, INK, _heading("Other features", len(outside), len(features) - len(blanket))),
    ]
    for at, colour, heading in headings:
        ax.text(0.5, at, heading, color=colour, size=0.95 * size, weight="bold", ha="center", va="center")
    boxes = {}
    for name in order:
        text, fitted = _fit(label(name), size, 0.94 * (RIGHT - LEFT) * width_points)
        fill = BLUE if name in inside else PALE_GREY
        boxes[name] = _draw_node(ax, text, LEFT, RIGHT, y[name], 0.76, fill, fitted)
    outcome_y = max((len(inside) + 1) / 2, 1)
    boxes[OUTCOME] = _draw_node(ax, "Survival", OUTCOME_LEFT, OUTCOME_RIGHT, outcome_y, 2, INK, 1.1 * size)
    arrows = _draw_arcs(ax, y, [edge for edge in edges if edge[0] in y and edge[1] in y])
    arrows |= _draw_outcome_edges(ax, y, outcome_y, inside, edges, size)
    if isinstance(ax.figure, NetworkFigure):
        ax.figure.describe(boxes, arrows, edges, stability, label)
    return ax


def _choose_rows(features: list, blanket: list, edges: list[Edge]) -> tuple[list, list]:
    def closeness(name: Hashable) -> tuple[bool, int]:
        neighbours = {end for edge in edges if name in edge for end in edge}
        return OUTCOME in neighbours, len(neighbours.intersection(blanket))

    ranked = sorted(features, key=closeness, reverse=True)
    inside = [name for name in ranked if name in blanket][:MOST_ROWS]
    return inside, [name for name in ranked if name not in blanket][: max(USUAL_ROWS - len(inside), 0)]


def _shorten_arcs(inside: list, outside: list, edges: list[Edge]) -> list:
    """Swap rows within each group for as long as that brings joined features closer."""
    row = {name: position for position, name in enumerate(inside + outside)}
    arcs = [edge for edge in edges if edge[0] in row and edge[1] in row]

    def length(row: dict) -> int:
        return sum((row[parent] - row[child]) ** 2 for parent, child in arcs)

    while True:
        before = row
        for a, b in [*combinations(inside, 2), *combinations(outside, 2)]:
            row = min(row, row | {a: row[b], b: row[a]}, key=length)
        if row is before:
            return sorted(row, key=row.__getitem__)


def _heading(group: str, shown: int, total: int) -> str:
    if not total:
        return f"{group}: none"
    return f"{group} ({total})" if shown == total else f"{group} ({shown} of {total} shown)"


def _fit(text: str, size: float, points: float) -> tuple[str, float]:
    """``text`` and a font size that fit a node: on one line, or else on two smaller ones.

    What still does not fit is cut from the middle, because long names tend to differ at their ends.
    """

    def fits(line: str, size: float) -> bool:
        return text_to_path.get_text_width_height_descent(line, FontProperties(size=size), False)[0] <= points

    text, small = " ".join(text.split()), 0.76 * size
    if fits(text, size):
        return text, size
    middle = len(text) // 2
    breaks = [at + 1 for at, letter in enumerate(text) if letter in " _" and abs(at - middle) < 8]
    split = min(breaks, key=lambda at: abs(at - middle), default=middle)
    start, end = text[:split], text[split:]
    for kept in range(60, 0, -1):
        lines = [start[:kept] + "…" * (len(start) > kept), "…" * (len(end) > kept) + end[-kept:]]
        if all(fits(line, small) for line in lines):
            break
    return "\n".join(lines), small


def _draw_node(
    ax: Axes, text: str, left: float, right: float, y: float, height: float, fill: str, size: float
) -> Artist:
    pale = fill == PALE_GREY
    box = Rectangle((left, y - height / 2), right - left, height, fc=fill, ec=GREY if pale else fill)
    font: dict[str, Any] = {"color": INK if pale else "white", "size": size, "linespacing": 1}
    ax.text((left + right) / 2, y, text, ha="center", va="center", parse_math=False, **font)
    return ax.add_patch(box)


def _draw_arrow(ax: Axes, points: Sequence[tuple[float, float]], head: str, **style: Any) -> Artist:
    curve = Path(points, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
    return ax.add_patch(FancyArrowPatch(path=curve, arrowstyle=head, mutation_scale=10, **style))


def _draw_arcs(ax: Axes, y: dict, arcs: list[Edge]) -> dict[Edge, Artist]:
    def port(name: Hashable, other: Hashable) -> float:
        """An arc's own place on a node's side. Short arcs take the corners, so that none cross there."""
        ends = {end for arc in arcs if name in arc for end in arc} - {name}
        order = sorted(ends, key=lambda end: (y[end] > y[name], -y[end]))
        return y[name] + 0.84 * ((order.index(other) + 0.5) / len(order) - 0.5)

    longest = max([6, *(abs(y[parent] - y[child]) for parent, child in arcs)])
    arrows = {}
    for parent, child in arcs:
        start, end = port(parent, child), port(child, parent)
        reach = LEFT - 0.04 - 0.4 * abs(start - end) / longest
        points = [(LEFT, start), (reach, start), (reach, end), (LEFT, end)]
        arrows[parent, child] = _draw_arrow(ax, points, "-|>", **ARC_STYLE)
    return arrows


def _draw_outcome_edges(
    ax: Axes, y: dict, outcome_y: float, inside: list, edges: list[Edge], size: float
) -> dict[Edge, Artist]:
    heads = dict.fromkeys(inside, "-")
    heads |= {parent: "-|>" for parent, child in edges if child == OUTCOME}
    heads |= {child: "<|-" for parent, child in edges if parent == OUTCOME}
    joined, middle = [name for name in y if name in heads], (RIGHT + OUTCOME_LEFT) / 2
    direct: dict[str, Any] = {"color": INK, "linewidth": 1.4}
    indirect: dict[str, Any] = {"color": BLUE, "linewidth": 1.2, "linestyle": (0, (3, 2))}
    arrows: dict[Edge, Artist] = {}
    for position, name in enumerate(joined):
        port = outcome_y + 1.9 * ((position + 0.5) / len(joined) - 0.5)
        points = [(RIGHT, y[name]), (middle, y[name]), (middle, port), (OUTCOME_LEFT, port)]
        edge = (OUTCOME, name) if heads[name] == "<|-" else (name, OUTCOME)
        arrows[edge] = _draw_arrow(ax, points, heads[name], **(indirect if heads[name] == "-" else direct))
    keys = [Line2D([], [], label="Edge between features", **ARC_STYLE)]
    if any(heads[name] != "-" for name in joined):
        keys.append(Line2D([], [], label="Edge at survival", **direct))
    if "-" in heads.values():
        keys.append(Line2D([], [], label="In the blanket without such an edge", **indirect))
    ax.legend(handles=keys, loc="lower center", ncols=3, fontsize=0.88 * size, borderaxespad=0, frameon=False)
    return arrows
