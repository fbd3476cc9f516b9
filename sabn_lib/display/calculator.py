"""A calculator of what binarizing costs a design, which runs in the reader's browser."""

from importlib.resources import files
from string import Template

from IPython.display import HTML, display


def show_calculator(risk: float, horizon: float, accrual: float, follow_up: float, lost: float = 0.0) -> None:
    """Show ``design_cost`` as a form that starts at these values, with times in years."""
    page = Template(files("sabn_lib.display").joinpath("calculator.html").read_text(encoding="utf-8"))
    years = {"horizon": horizon, "accrual": accrual, "follow_up": follow_up}
    percentages = {"risk": 100 * risk, "lost": 100 * lost}
    display(HTML(page.substitute({name: f"{value:g}" for name, value in (years | percentages).items()})))
