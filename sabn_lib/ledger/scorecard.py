"""Write the ledger as a CSV file and as a page of the book."""

import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sabn_lib.display import escape, join_words, label, list_labels
from sabn_lib.ledger.gather import Entries, Gathered, gather, refuse
from sabn_lib.ledger.record import COLUMNS
from sabn_lib.ledger.stored import find_exhibits
from sabn_lib.ledger.verdicts import DIFFERS, KINDS, MATCHES, NOT_COMPARABLE, PLURALS, judge_claim, members


def write_ledger(root: Path) -> None:
    """Write ``book/ledger.csv`` and ``book/scorecard.md`` from the executed chapters under ``root``.

    Raises ``InputError`` and writes nothing if a published value has no row, or a difference no note.
    """
    gathered = gather(root)
    refuse("The ledger is incomplete.", gathered.faults())
    for name, text in {
        "ledger.csv": gathered.rows[COLUMNS].to_csv(index=False, lineterminator="\n"),
        "scorecard.md": _scorecard(gathered, root),
    }.items():
        path = root / "book" / name
        if not path.exists() or path.read_bytes() != text.encode():  # an untouched page is not rebuilt
            path.write_bytes(text.encode())


def ledger_counts(root: Path) -> dict[str, str]:
    """The scorecard's headline, as text for other pages to quote.

    ``summary`` is a sentence on the paper's claims. ``matches``, ``differs`` and ``comparable`` count the
    rows of the ledger, in which a blanket is one row.
    """
    return _counts(gather(root))


def _counts(gathered: Gathered) -> dict[str, str]:
    rows, claims = Counter(gathered.rows.verdict), Counter(map(_verdict, gathered.claims))
    tallies = [f"{n} {one if n == 1 else many}" for one, many in PLURALS.items() if (n := claims[one])]
    summary = f"Of the paper's {claims.total()} main claims, {join_words(tallies)}."
    if gathered.set_aside or not claims:
        summary = f"This build judges only some of the paper's main claims: {join_words(tallies)}."
    return {
        "summary": summary if claims else "This build judges none of the paper's main claims.",
        "matches": f"{rows[MATCHES]:,}",
        "differs": f"{rows[DIFFERS]:,}",
        "comparable": f"{rows[MATCHES] + rows[DIFFERS]:,}",
    }


def _scorecard(gathered: Gathered, root: Path) -> str:
    pages = Environment(
        loader=PackageLoader("sabn_lib.ledger", ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters |= {
        "score": _score,
        "verdict": _verdict,
        "readable": _readable,
        "ours": _ours,
        "theirs": _theirs,
        "relink": _relink,
    }
    rows, notes = gathered.rows.to_dict("records"), _notes(gathered)
    targets = {row["item"]: f"chapters/{row['chapter']}.ipynb" for row in rows[::-1] if row["chapter"]}
    targets |= {exhibit.item: f"#{exhibit.name}" for exhibit in find_exhibits(root)[::-1]}
    subjects = tomllib.loads((root / "data" / "published" / "subjects.toml").read_text(encoding="utf-8"))
    items = [
        {
            "name": item,
            "is_exhibit": item.startswith(("Table", "Figure")),
            "target": targets.get(item),
            "subject": subjects.get(item, ""),
            "rows": of_item.to_dict("records"),
            "notes": [note for note in notes if any(row["item"] == item for row in note["rows"])],
        }
        for item, of_item in gathered.rows.groupby("item", sort=False)
    ]
    return pages.get_template("scorecard.md.jinja").render(
        gathered=gathered, counts=_counts(gathered), rows=rows, items=items, notes=notes, kinds=KINDS
    )


def _notes(gathered: Gathered) -> Entries:
    """Every disagreement and every note in use, each with its place and the rows that it accounts for."""
    others = gathered.rows[gathered.rows.verdict != MATCHES]
    notes = {
        each["text"]: each | {"kind": "disagreement", "anchor": f"disagreement-{each['number']}"}
        for each in gathered.disagreements
    }
    shown = {each["text"]: each for each in gathered.causes}
    for row in others.drop_duplicates("note").itertuples():
        unplaced = {"title": f"A note on {row.item}", "chapter": row.chapter, "anchor": "", "known": True}
        cause = shown.get(row.note, unplaced)
        kind = "known" if cause["known"] else "unknown"
        notes.setdefault(row.note, cause | {"text": row.note, "kind": kind})
    return [
        note | {"label": f"why-{number}", "rows": others[others.note == text].to_dict("records")}
        for number, (text, note) in enumerate(notes.items(), start=1)
    ]


def _verdict(claim: dict[str, Any]) -> str:
    return judge_claim([passed for _, passed in claim["checks"]])


def _score(rows: Entries) -> str:
    verdicts = Counter(row["verdict"] for row in rows)
    comparable = verdicts[MATCHES] + verdicts[DIFFERS]
    return f"{verdicts[MATCHES]}&nbsp;of&nbsp;{comparable}" if comparable else NOT_COMPARABLE


def _readable(key: str) -> str:
    return escape(", ".join(map(label, key.split(" / "))))


def _theirs(row: dict[str, Any]) -> str:
    return escape(list_labels(members(row["published"])) if row["kind"] == "blanket" else row["published"])


def _ours(row: dict[str, Any]) -> str:
    """Our value; for a blanket, how it differs from the paper's."""
    if row["kind"] != "blanket" or row["verdict"] == NOT_COMPARABLE:
        return escape(row["computed"])
    ours, theirs = set(members(row["computed"])), set(members(row["published"]))
    changes = {"adds": ours - theirs, "lacks": theirs - ours}
    words = [f"{verb} {list_labels(sorted(features))}" for verb, features in changes.items() if features]
    return escape("; ".join(words) or "the same")


def _relink(markdown: str) -> str:
    """A chapter's Markdown with its links, which start from notebooks/, made to start from book/."""
    return re.sub(r"\]\((?=\w+\.ipynb)", "](chapters/", markdown).replace("](../book/", "](")
