"""The book's one visual style. Colours are from Okabe and Ito's colour-blind-safe palette."""

import matplotlib.pyplot as plt
import seaborn as sns
from IPython import get_ipython

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, INK = "#CC79A7", "#56B4E9", "#8C8C8C", "#222222"
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY]
SURVIVAL, BINARY = BLUE, ORANGE


def use_style() -> None:
    """Style every later figure. The background is opaque, so that a figure stays legible on a dark page."""
    sns.set_theme(
        context="paper",
        style="ticks",
        palette=PALETTE,
        font="DejaVu Sans",  # comes with Matplotlib, so that figures are the same on every machine
        font_scale=1.1,
        color_codes=False,
        rc={
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlelocation": "left",
            "axes.titlesize": 11,
            "axes.titleweight": "bold",
            "figure.constrained_layout.use": True,
            "figure.dpi": 110,
            "figure.facecolor": "white",
            "figure.figsize": (7.5, 3.8),
            "font.size": 10,
            "lines.linewidth": 1.5,
            "lines.markersize": 6,
            "grid.color": "#E6E6E6",
            "legend.frameon": False,
            "text.parse_math": False,  # a "$" in a user's label is a dollar sign
        },
    )
    if shell := get_ipython():  # twice the pixels, for a projector or an enlarged figure
        shell.run_line_magic("config", "InlineBackend.figure_formats = ['retina']")
        if "inline" in plt.get_backend():
            plt.close(plt.figure())  # the first figure installs the hook
            plt.uninstall_repl_displayhook()  # which draws each figure once more, for nobody
