import json
import tomllib

import numpy as np
import pandas as pd
import pytest

from sabn_lib.display import OTHER_PARAMETERS
from sabn_lib.errors import InputError
from sabn_lib.ledger.gather import check_verdicts
from sabn_lib.ledger.record import MIME_TYPE, Ledger
from sabn_lib.ledger.scorecard import write_ledger
from sabn_lib.ledger.values import printed, published, read_published
from sabn_lib.sources import book_sources

VALUES = """item,key,published,kind
# A comment.
Table 10,a / ratio,1.50,value
Table 10,a / p,<0.001,value
Table 2,age,yes,statement
Table 2,binary,age; ecog,blanket
Table 2,patients,763,count
Appendix K,pass,137,time
Table 3,binary,age; ecog,reprint
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / "book" / "chapters").mkdir(parents=True)
    (tmp_path / "data" / "published").mkdir(parents=True)
    (tmp_path / "data" / "published" / "values.csv").write_text(VALUES)
    (tmp_path / "data" / "published" / "subjects.toml").write_text('"Table 2" = "Blankets"')
    monkeypatch.setattr("sabn_lib.ledger.values.book_sources", lambda: tmp_path)
    return tmp_path


@pytest.fixture
def store(root, monkeypatch):
    """Close a ledger as a chapter would, store the output, and return the summary."""

    def close(ledger, chapter="01_first"):
        outputs = []
        monkeypatch.setattr(
            "sabn_lib.ledger.record.display", lambda data, raw: outputs.append({"data": data})
        )
        ledger.close()
        notebook = json.dumps({"cells": [{"source": "Ledger()", "outputs": outputs}]}, allow_nan=False)
        (root / "book" / "chapters" / f"{chapter}.ipynb").write_text(notebook)
        return outputs[0]["data"]["text/markdown"]

    return close


def complete(hr=1.503, note="", blanket=("ecog", "age")):
    ledger = Ledger()
    ledger.record_many("Table 10", pd.DataFrame({"ratio": [hr], "p": [1e-9]}, index=["a"]), note=note)
    ledger.record_many("Table 2", {"age": np.True_, "patients": np.int64(763)})
    ledger.record("Table 2", "binary", list(blanket), note if isinstance(note, str) else "")
    ledger.record("Appendix K", "pass", 0.1, note="Another machine.")
    return ledger


def test_published_values_are_typed_and_keep_their_printed_form(root):
    assert published("Table 10").to_dict() == {"a / ratio": 1.5, "a / p": "<0.001"}
    assert published("Table 2").to_dict() == {"age": True, "binary": "age; ecog", "patients": 763}
    assert printed("Table 10")["a / ratio"] == "1.50"


def test_a_published_blanket_may_be_empty(root):
    (root / "data" / "published" / "more.csv").write_text("item,key,published,kind\nTable 3,none,,blanket\n")
    assert published("Table 3")["none"] == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Table 2,age,no,statement", "typed twice"),
        ("Table 2,x,1,roughly", "kind other than"),
        ("Table 2,x,about 3,count", "a number or a bound"),
        ("Table 2,x,1,statement", "yes or no"),
    ],
)
def test_a_mistyped_value_is_named(root, line, message):
    (root / "data" / "published" / "more.csv").write_text(f"item,key,published,kind\n{line}\n")
    with pytest.raises(InputError, match=message):
        read_published()


def test_the_ledger_is_written_in_the_papers_order(root, store):
    assert "matches 5 of the 5" in store(complete(note="Unused, since the value matches."))
    write_ledger(root)
    assert (root / "book" / "ledger.csv").read_text().splitlines() == [
        "item,key,published,computed,verdict,note,uses",
        "Table 2,age,yes,yes,matches,,",
        "Table 2,binary,age; ecog,age; ecog,matches,,our search",
        "Table 2,patients,763,763,matches,,",
        "Table 10,a / ratio,1.50,1.503,matches,,",
        "Table 10,a / p,<0.001,1e-09,matches,,",
        "Appendix K,pass,137,0.1,not comparable,Another machine.,",
    ]
    check_verdicts(root)


def write_chapter(root, name, *outputs):
    cells = [{"source": "Ledger()", "outputs": list(outputs)}]
    (root / "book" / "chapters" / f"{name}.ipynb").write_text(json.dumps({"cells": cells}))


def test_the_scorecard_opens_with_claims_and_links_each_cause(root, store):
    ledger = complete()
    penalty = ledger.cause("A penalty", "See [this](02_second.ipynb).")
    ledger.record("Table 10", "a / ratio", 2.0, penalty, uses="paper's lists")
    ledger.record("Table 2", "binary", ["age", "hpv"], ledger.cause("Ties", "Not ties.", known=np.False_))
    ledger.record("Table 2", "patients", 700, ledger.disagreement(1, "A point", "What we find."))
    ledger.claim(1, "It helps", "Section 5", {"here": True, "there": False}, "By 0.01.")
    ledger.claim(2, "It is stable", "Section 6", {"here": True}, "Always.")
    store(ledger)
    table = "```{table} The paper's Table 10: ratios.\n:name: tab-hazards\n"
    write_chapter(root, "02_second", {"data": {"text/markdown": table}})
    write_ledger(root)
    page = (root / "book" / "scorecard.md").read_text().replace("&nbsp;", " ")
    in_order = [
        "**Of the paper's 2 main claims, 1 holds and 1 holds in part.**",
        "0 of 1 published blankets",
        "2 of 5 published values",
        "holds in part</span> | 1 of 2 |",
        "- **Yes:** here\n- **No:** there",
        'href="chapters/01_first.html#claim-1"',
        "| age and ECOG status | [adds HPV status; lacks ECOG status](#why-2) |",
        "| Our search, end to end | Table 2 | 0 of 1 |\n| The paper's feature lists | Table 10 | 0 of 1 |",
        "[Table 2](chapters/01_first.ipynb) | Blankets | 1 of 3 |",
        "[A point](#why-1); [Ties](#why-2) (not known) |",
        "[Table 10](#tab-hazards) |  | 1 of 2 | [A penalty](#why-3) |",
        'href="chapters/01_first.html#disagreement-1"',
        "## Why values differ\n\n(why-3)=\n### A penalty\n\nSee [this](chapters/02_second.ipynb).",
        'href="chapters/01_first.html#cause-a-penalty"',
        "| Table 10 | a, ratio | 1.50 | 2 |",
        "## Differences that we could not explain\n\n(why-2)=\n### Ties",
    ]
    assert sorted(in_order, key=page.index) == in_order


def test_an_unknown_key_is_refused(root):
    with pytest.raises(
        InputError, match=r"no value 'a / ration' to compare for Table 10\. The nearest is 'a / ratio'"
    ):
        Ledger().record("Table 10", ("a", "ration"), 1.5)


@pytest.mark.parametrize(
    "output",
    [
        {"data": {}, "metadata": {"sentence": OTHER_PARAMETERS}},
        {"data": {MIME_TYPE: {"rows": [{"item": "Table 2", "key": "binary / age", "computed": True}]}}},
    ],
    ids=["at other parameters", "from an earlier version"],
)
def test_a_chapter_that_cannot_be_compared_is_set_aside_except_by_a_strict_build(root, store, output):
    store(complete())
    write_ledger(root)
    write_chapter(root, "01_first", output)
    write_ledger(root)
    page = (root / "book" / "scorecard.md").read_text()
    assert "This is not the published scorecard" in page and "published blankets" not in page
    assert set(pd.read_csv(root / "book" / "ledger.csv").verdict) == {"not comparable"}
    with pytest.raises(InputError, match="at the book's parameters\\.\n  01_first"):
        check_verdicts(root)


@pytest.mark.parametrize("hr", [2.0, np.nan, np.inf])
def test_an_unexplained_difference_fails_the_build_but_not_the_notebook(root, store, hr):
    assert "No cause is recorded for 1" in store(complete(hr))
    with pytest.raises(InputError, match="Table 10, a / ratio: it does not match"):
        write_ledger(root)
    assert not (root / "book" / "ledger.csv").exists()


def test_a_value_must_be_recorded_exactly_once(root, store):
    store(Ledger())
    with pytest.raises(InputError, match="Table 2, age: no chapter computes it"):
        write_ledger(root)
    store(complete())
    store(complete(), "02_second")
    with pytest.raises(InputError, match="more than one chapter"):
        write_ledger(root)


def test_a_gap_in_the_disagreements_fails_the_build(root, store):
    ledger = complete()
    ledger.disagreement(2, "A point", "What we find.")
    store(ledger)
    with pytest.raises(InputError, match="Disagreement 1"):
        write_ledger(root)


def test_a_changed_verdict_fails_only_the_strict_build(root, store):
    store(complete())
    write_ledger(root)
    store(complete(hr=2.0))
    for _ in range(2):  # also after a lenient build has stored the change
        with pytest.raises(InputError, match="a / ratio: was 'matches', now 'differs'"):
            check_verdicts(root)
        write_ledger(root)
    assert "parameters or software differ" in (root / "book" / "scorecard.md").read_text()


def test_a_ledger_stored_by_the_first_release_still_opens(root, store):
    stored = (
        "item,key,published,computed,verdict,note\n"
        "Table 10,a / ratio,1.50,1.5,matches,\nTable 2,binary / age,no,no,matches,\n"
    )
    (root / "book" / "ledger.csv").write_text(stored)
    store(complete(hr=2.0))
    write_ledger(root)
    assert "matched when the book was stored" in (root / "book" / "ledger.csv").read_text()


def test_a_difference_that_disappears_is_a_changed_verdict_too(root, store):
    store(complete(hr=2.0, note="A different penalty."))
    write_ledger(root)
    store(complete())
    with pytest.raises(InputError, match="was 'differs', now 'matches'"):
        check_verdicts(root)


def test_the_published_values_cover_every_table_and_figure():
    items = set(read_published()["item"])
    subjects = tomllib.loads((book_sources() / "data" / "published" / "subjects.toml").read_text())
    assert items >= {f"Table {n}" for n in range(1, 14)} | {f"Figure {n}" for n in range(1, 8)}
    assert items <= set(subjects)
