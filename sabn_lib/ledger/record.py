"""Record, inside a chapter, what it computed for each published value, and what follows from it."""

import re
from collections.abc import Hashable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, Literal

import numpy as np
import pandas as pd
from IPython.display import display

from sabn_lib.display import say, show_table
from sabn_lib.errors import InputError
from sabn_lib.ledger.beside import Formats, Labels, blankets_beside, values_beside
from sabn_lib.ledger.values import key_text, printed, published_blanket, values_to_compare
from sabn_lib.ledger.verdicts import DIFFERS, MATCHES, NOT_COMPARABLE, Computed, judge, judge_claim

MIME_TYPE = "application/vnd.sabn.ledger+json"
COLUMNS = ["item", "key", "published", "computed", "verdict", "note", "uses"]
Uses = Literal["", "paper's lists", "our search"]
USES = {"paper's lists": "the paper's feature lists", "our search": "our own search, end to end"}
VALUE_KEY = "Each cell has our value, then the paper's in parentheses if it prints one."
BLANKET_KEY = 'Selected by us and by the paper ("both"), by one of us, or by neither (–).'
OWN_BLANKET_KEY = "A dot (●) marks a selected feature."


class Ledger:
    """A chapter's comparison with the paper: its values, the causes of differences, and verdicts on claims.

    Nothing is written to disk: ``close`` leaves the rows in the notebook's output for the build to find.

    Parameters
    ----------
    as_in_book : bool
        What ``check_parameters`` returned. If false, nothing is compared: tables show our values alone,
        and nothing is recorded.
    """

    def __init__(self, as_in_book: bool = True) -> None:
        self._compares = bool(as_in_book)
        self._values = values_to_compare()
        self._rows: dict[tuple[str, str], dict[str, Any]] = {}
        self._causes: dict[str, dict[str, Any]] = {}
        self._claims: dict[int, dict[str, Any]] = {}
        self._disagreements: dict[int, dict[str, Any]] = {}

    def show(
        self,
        item: str,
        table: pd.DataFrame,
        caption: str,
        name: str,
        formats: Formats = "{:.3f}",
        prefix: Hashable = (),
        labels: Labels | None = None,
        uses: Uses = "",
    ) -> None:
        """Show our values beside those of the paper's ``item``. The caption gains the item and a key.

        A cell's key is ``prefix`` / row / column. It holds a value, an ``Interval`` or a pair (mean, sd).
        ``formats`` is a format or a function, or one by column. ``labels`` renames rows and columns.
        """
        paper = printed(item).to_dict() if self._compares else {}
        shown = values_beside(table, paper, prefix, formats, labels or {})
        if self._compares and shown.equals(values_beside(table, {}, prefix, formats, labels or {})):
            raise self._unknown(item, key_text((prefix, table.index[0], table.columns[0])))
        keys = [VALUE_KEY if self._compares else "", _describe(uses, "Computed from")]
        show_table(shown, self._caption(item, caption, *keys), name)

    def show_blankets(
        self,
        item: str,
        blankets: Mapping[str, list],
        features: Iterable[Hashable],
        caption: str,
        name: str,
        prefix: str,
        labels: Labels | None = None,
    ) -> None:
        """Show who selects each feature, we or the paper. A blanket's key is ``prefix`` / its name."""
        theirs = {kind: published_blanket(item, prefix, kind) for kind in blankets if self._compares}
        key = BLANKET_KEY if self._compares else OWN_BLANKET_KEY
        shown = blankets_beside(blankets, theirs, features, labels or {})
        show_table(shown, self._caption(item, caption, key), name)

    def record(self, item: str, key: Hashable, computed: Any, note: str = "", uses: Uses = "") -> None:
        """Record one value, or a blanket as a list. A tuple key is joined with " / ".

        ``note`` comes from ``cause`` or ``disagreement``, and is kept only if the value does not match.
        ``uses`` says whose feature lists gave the value: "paper's lists" or "our search".
        """
        _describe(uses)
        text = key_text(key)
        if not self._compares:
            return
        if text not in self._keys(item):
            raise self._unknown(item, text)
        if isinstance(computed, list | set | frozenset):
            computed, uses = "; ".join(sorted(computed)), "our search"
        row = {"item": item, "key": text, "computed": _plain(computed), "note": note, "uses": uses}
        self._rows[item, text] = row

    def record_many(
        self,
        item: str,
        computed: Mapping[Any, Any] | pd.Series | pd.DataFrame,
        note: str | Mapping[Any, str] = "",
        prefix: Hashable = (),
        uses: Uses = "",
    ) -> None:
        """Record values by key, each key after ``prefix``. A table's keys are "row / column".

        ``note`` is one cause for every difference, or causes by key (without the prefix).
        """
        cells: Iterable[tuple[Any, Any]] = computed.items()
        if isinstance(computed, pd.DataFrame):
            cells = [((row, name), value) for name, column in cells for row, value in column.items()]
        notes = {} if isinstance(note, str) else {key_text(key): cause for key, cause in note.items()}
        for key, value in cells:
            cause = note if isinstance(note, str) else notes.get(key_text(key), "")
            self.record(item, (prefix, key), value, cause, uses)

    def cause(self, title: str, text: str, known: bool = True) -> str:
        """Show why some values differ from the paper's, and return the note to record them with.

        The scorecard repeats ``text``, which is Markdown, and links to this place. Pass ``known=False`` if
        it only says what was ruled out.
        """
        anchor = "cause-" + re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
        if any(cause["anchor"] == anchor and cause["text"] != text for cause in self._causes.values()):
            anchor += f"-{len(self._causes)}"
        title = title.rstrip(".")
        self._box(anchor, f"**{'Why it differs' if known else 'Cause not known'}. {title}.** {text}")
        self._causes[text] = {"anchor": anchor, "title": title, "text": text, "known": bool(known)}
        return text

    def disagreement(self, number: int, title: str, text: str) -> str:
        """Show a point on which the paper and its data disagree, and return it as a note.

        The scorecard lists it by ``number``. ``text`` is Markdown: what we find, and what still holds.
        """
        self._box(f"disagreement-{number}", f"**{title.rstrip('.')}.** {text}")
        self._disagreements[number] = {"number": number, "title": title.rstrip("."), "text": text}
        return text

    def claim(
        self, number: int, claim: str, where: str, checks: Mapping[str, bool], evidence: str, uses: Uses = ""
    ) -> None:
        """Show one of the paper's main claims with its verdict. The scorecard opens with them, by ``number``.

        ``where`` is its place in the paper. It holds if all the named ``checks`` are true, and in part if
        some are. ``evidence`` is Markdown that gives the numbers.
        """
        if not checks or not all(map(pd.api.types.is_bool, checks.values())):
            raise InputError(f"Claim {number} needs one or more checks, each true or false.")
        checks = {check: bool(passed) for check, passed in checks.items()}
        claim, evidence = claim.rstrip("."), f"{evidence} {_describe(uses, 'The checks use')}".strip()
        lines = [f"- **{'Yes' if passed else 'No'}:** {check}" for check, passed in checks.items()]
        heading = f"**The paper's claim ({where}): {claim}.** Verdict: **{judge_claim(checks.values())}**."
        self._box(f"claim-{number}", "\n".join([heading, "", *lines, "", evidence]))
        self._claims[number] = {
            "number": number,
            "claim": claim,
            "where": where,
            "checks": [*checks.items()],  # a notebook sorts the keys of a mapping
            "evidence": evidence,
        }

    def table(self) -> pd.DataFrame:
        """The rows so far, with their verdicts."""
        return judge_rows(list(self._rows.values()), self._values)[COLUMNS]

    def close(self) -> None:
        """Show how many values match, and leave the record in this cell's output."""
        if not self._compares:
            return
        table = self.table()
        verdicts = table.verdict.value_counts()
        comparable = len(table) - verdicts.get(NOT_COMPARABLE, 0)
        summary = f"**Ledger.** This chapter matches {verdicts.get(MATCHES, 0)} of the {comparable} "
        summary += "published values that it can be compared with."
        if unexplained := ((table.verdict != MATCHES) & (table.note == "")).sum():
            summary += f" No cause is recorded for {unexplained} of the others; `ledger.table()` lists them."
        elif DIFFERS in verdicts:
            summary += " The book's scorecard goes through the differences."
        stored = {
            "rows": [self._rows[pair] for pair in zip(table["item"], table.key, strict=True)],
            "causes": list(self._causes.values()),
            "claims": list(self._claims.values()),
            "disagreements": list(self._disagreements.values()),
        }
        display({"text/markdown": summary, MIME_TYPE: stored}, raw=True)

    def _box(self, anchor: str, markdown: str) -> None:
        if self._compares:
            say("\n".join(f"> {line}" for line in f'<span id="{anchor}"></span>{markdown}'.splitlines()))

    def _caption(self, item: str, caption: str, *keys: str) -> str:
        start = f"The paper's {item}{'' if self._compares else ', at other parameters'}:"
        return " ".join(filter(None, [start, caption, *keys]))

    def _keys(self, item: str) -> list[str]:
        return self._values.key[self._values["item"] == item].tolist()

    def _unknown(self, item: str, key: str) -> InputError:
        close = get_close_matches(key, self._keys(item), 1)
        nearest = f" The nearest is {close[0]!r}." if close else ""
        return InputError(f"data/published has no value {key!r} to compare for {item}.{nearest}")


def _describe(uses: str, opening: str = "") -> str:
    if uses not in ("", *USES):
        raise InputError(f"""uses must be "paper's lists" or "our search", not {uses!r}.""")
    return f"{opening} {USES[uses]}." if uses else ""


def judge_rows(rows: list[dict[str, Any]], values: pd.DataFrame) -> pd.DataFrame:
    """Recorded rows beside the published ``values``, in their order, with verdicts. All cells are text."""
    columns = ["item", "key", "computed", "note", "uses", "chapter"]
    recorded = pd.DataFrame([[row.get(name, "") for name in columns] for row in rows], None, columns, object)
    table = values.merge(recorded, on=["item", "key"])
    table["verdict"] = list(map(judge, table.kind, table.published, table.computed))
    table["note"] = table.note.where(table.verdict != MATCHES, "")
    table["computed"] = list(map(_computed_text, table.computed))
    return table


def _plain(value: Any) -> Computed:
    """A value that JSON can hold. Six digits keep floating-point noise out of the stored chapter."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return float(f"{value:.6g}") if np.isfinite(value) else None
    return None if pd.isna(value) else value


def _computed_text(value: Computed) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    return "none" if value is None else str(value)
