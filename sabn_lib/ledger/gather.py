"""Gather the ledger from executed chapters, and check it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sabn_lib.display import OTHER_PARAMETERS
from sabn_lib.errors import InputError
from sabn_lib.ledger.record import COLUMNS, MIME_TYPE, judge_rows
from sabn_lib.ledger.stored import keeps_a_ledger, stored_chapters, stored_outputs
from sabn_lib.ledger.values import values_to_compare
from sabn_lib.ledger.verdicts import MATCHES, NOT_COMPARABLE

CHANGED = (
    "This value matched when the book was stored. This run's parameters or software differ from that one's."
)
SET_ASIDE = (
    "The chapter that computes this ran at other parameters, or is from an earlier version of the book."
)
MOST_FAULTS = 20  # that a message lists
Entries = list[dict[str, Any]]


@dataclass(frozen=True)
class Gathered:
    """What the chapters recorded. Each row and entry names its ``chapter``.

    ``set_aside`` names the chapters that cannot be expected to record everything: those that ran at other
    parameters, and those stored by an earlier version.
    """

    rows: pd.DataFrame
    claims: Entries
    causes: Entries
    disagreements: Entries
    set_aside: list[str]

    def faults(self) -> list[str]:
        """Every gap in the ledger, in words."""
        rows = self.rows
        gaps = {
            "no chapter computes it": (rows.chapter == "") & (rows.note == ""),
            "more than one chapter records it": rows.duplicated(["item", "key"]),
            "it does not match, and no note says why": (
                (rows.chapter != "") & (rows.verdict != MATCHES) & (rows.note == "")
            ),
        }
        names = rows["item"] + ", " + rows.key
        faults = [f"{name}: {gap}" for gap, at in gaps.items() for name in names[at]]
        for kind, entries in {"Claim": self.claims, "Disagreement": self.disagreements}.items():
            numbers = [entry["number"] for entry in entries]
            for number in range(1, max(numbers, default=0) + 1):
                if numbers.count(number) > 1:
                    faults.append(f"{kind} {number}: more than one chapter shows it")
                elif number not in numbers and not self.set_aside:
                    faults.append(f"{kind} {number}: no chapter shows it")
        return faults


def gather(root: Path) -> Gathered:
    """Read what ``Ledger.close`` left in ``book/chapters``, and judge the rows afresh."""
    found: dict[str, Entries] = {"rows": [], "claims": [], "causes": [], "disagreements": []}
    reproducing = [name for name, cells in stored_chapters(root).items() if keeps_a_ledger(cells)]
    set_aside = []
    for chapter, _, output in stored_outputs(root):
        if (record := output["data"].get(MIME_TYPE)) is not None:
            for part, entries in found.items():
                entries += [entry | {"chapter": chapter} for entry in record.get(part, [])]
        is_earlier = record is not None and "claims" not in record
        at_other_parameters = output.get("metadata", {}).get("sentence") == OTHER_PARAMETERS
        if chapter in reproducing and (is_earlier or at_other_parameters):
            set_aside.append(chapter)

    values = values_to_compare(root)
    values = values.sort_values("item", key=lambda items: items.map(_paper_order), kind="stable")
    rows = values.merge(judge_rows(found["rows"], values), how="left")
    # A reader whose software gives other numbers gets a book that says so, not a failure.
    before = _beside_stored(rows, root)
    used_to_match = (before.verdict_stored == MATCHES) | (before.note_stored == CHANGED)
    rows.loc[used_to_match & (rows.verdict != MATCHES) & (rows.note == ""), "note"] = CHANGED
    unrecorded = {"verdict": NOT_COMPARABLE, "note": SET_ASIDE if set_aside else ""}
    rows = rows.fillna(unrecorded).fillna("")
    for numbered in found["claims"], found["disagreements"]:
        numbered.sort(key=lambda entry: entry["number"])
    return Gathered(rows, found["claims"], found["causes"], found["disagreements"], set_aside)


def check_verdicts(root: Path) -> None:
    """Fail if the chapters change a verdict in ``book/ledger.csv``. Call it before ``write_ledger``."""
    if not (root / "book" / "ledger.csv").exists():
        raise InputError("There is no book/ledger.csv to compare with. Build once without --strict.")
    gathered = gather(root)
    refuse("--strict needs these chapters to be executed at the book's parameters.", gathered.set_aside)
    rows = _beside_stored(gathered.rows, root).fillna({"verdict_stored": "absent"})
    changed = rows[(rows.verdict != rows.verdict_stored) | (rows.note == CHANGED)]
    refuse(
        "This run changes the stored ledger. If that is intended, give each new difference its note, "
        "build without --strict and commit book/.",
        [
            f"{row.item}, {row.key}: was {MATCHES if row.note == CHANGED else row.verdict_stored!r}, "
            f"now {row.verdict!r} (published {row.published}, computed {row.computed})"
            for row in changed.itertuples()
        ],
    )


def refuse(heading: str, faults: list[str]) -> None:
    """Raise if there are any faults, listing the first few."""
    if faults:
        more = [f"and {len(faults) - MOST_FAULTS} more"] if len(faults) > MOST_FAULTS else []
        raise InputError("\n  ".join([heading, *faults[:MOST_FAULTS], *more]))


def _beside_stored(rows: pd.DataFrame, root: Path) -> pd.DataFrame:
    path = root / "book" / "ledger.csv"
    stored = pd.DataFrame(columns=COLUMNS)
    if path.exists():
        stored = pd.read_csv(path, dtype=str, keep_default_na=False)
    return rows.merge(stored, how="left", on=["item", "key"], suffixes=("", "_stored"))


def _paper_order(item: str) -> tuple[int, str]:
    """Tables, figures, sections and then appendices, each by number."""
    kind, _, number = item.partition(" ")
    order = {"Table": 0, "Figure": 1, "Section": 3, "Appendix": 4}.get(kind, 2)
    return order, number.zfill(2) if order < 2 else number
