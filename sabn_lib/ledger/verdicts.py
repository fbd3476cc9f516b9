"""Decide whether a computed value matches a printed one."""

from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple

MATCHES, DIFFERS, NOT_COMPARABLE = "matches", "differs", "not comparable"
HOLDS, HOLDS_IN_PART, DOES_NOT_HOLD = "holds", "holds in part", "does not hold"
PLURALS = {HOLDS: "hold", HOLDS_IN_PART: "hold in part", DOES_NOT_HOLD: "do not hold"}
Computed = bool | int | float | str | None


class Kind(NamedTuple):
    """A kind of published value, and how far a computed one may lie from it."""

    covers: str
    tolerance: float
    rule: str


KINDS = {
    "count": Kind("Counts and years", 0, "exactly"),
    "blanket": Kind("Blankets, each counted once", 0, "in every feature"),
    "statement": Kind("Statements in words, such as those about a figure", 0, "exactly"),
    "value": Kind("Hazard ratios, test statistics, p-values and shares", 0, "to the printed precision"),
    "metric": Kind("C-index, AUC and Brier score of a deterministic model", 0.003, "within 0.003"),
    "forest": Kind("Results of a forest, and all of Table 4", 0.02, "within 0.02"),
    "interval": Kind("Ends of a confidence interval", 0.02, "within 0.02"),
    "months": Kind("RMST in months", 0.5, "within 0.5 month"),
    "years": Kind("RMST in years", 0.5 / 12, "within 0.5 month"),
    "frequency": Kind("Selection frequencies, in percent", 15, "within 15 points"),
    "time": Kind("Run times, in seconds", 0, "no: the machines differ"),
}
LARGEST_SHARE = Decimal("0.25")  # of the published value: or a small one would match anything near zero
FLAGS = {"yes": True, "no": False}


def judge(kind: str, printed: str, computed: Computed) -> str:
    """The verdict on one value. ``printed`` is as the paper has it: "0.80", "7.2e-5", "<0.001" or "yes"."""
    if kind == "time":
        return NOT_COMPARABLE
    return MATCHES if _agrees(kind, printed, computed) else DIFFERS


def judge_claim(checks: Collection[bool]) -> str:
    """The verdict on a claim, from whether each of its checks passed."""
    if all(checks):
        return HOLDS
    return HOLDS_IN_PART if any(checks) else DOES_NOT_HOLD


def members(blanket: str) -> list[str]:
    """The features of a blanket that is written as "age; ecog"."""
    return blanket.split("; ") if blanket else []


def _agrees(kind: str, printed: str, computed: Computed) -> bool:
    if kind == "blanket":
        return isinstance(computed, str) and set(members(printed)) == set(members(computed))
    if printed in FLAGS:
        return computed is FLAGS[printed]
    if computed is None or isinstance(computed, bool | str):
        return computed == printed
    # Decimals, so that a value exactly on a tolerance is judged as it would be by hand.
    ours, theirs = Decimal(str(computed)), Decimal(printed.lstrip("<>="))
    if printed[0] in "<>":
        return (ours < theirs if printed[0] == "<" else ours > theirs) or ("=" in printed and ours == theirs)
    rounding = Decimal(0) if kind == "count" else Decimal(5).scaleb(int(theirs.as_tuple().exponent) - 1)
    tolerance = min(Decimal(str(KINDS[kind].tolerance)), abs(theirs) * LARGEST_SHARE)
    return abs(ours - theirs) <= max(rounding, tolerance)
