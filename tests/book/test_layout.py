import hashlib
import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from sabn_lib.book import layout
from sabn_lib.book.edits import Edits
from sabn_lib.book.layout import RECORD, prepare_folder
from sabn_lib.errors import InputError


def notebook(code, **metadata):
    return nbformat.writes(new_notebook(cells=[new_code_cell(code, metadata=metadata)]))


SOURCES = {
    "_config.yml": "extra_extensions: [sabn_lib.book.extension]",
    "_toc.yml": "root",
    "notebooks/01_a.ipynb": notebook("first"),
    "book/chapters/01_a.ipynb": "stored",
    "data/published/01_a.csv": "values",
}
PRIVATE = {"data/raw/cohort.csv": "", "notebooks/mine.csv": "", "book/.ipynb_checkpoints/old.md": ""}


def fill(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files if path.name != RECORD}


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    origin = fill(tmp_path / "installed", SOURCES | PRIVATE)
    monkeypatch.setattr(layout, "book_sources", lambda: origin)
    return origin


def test_a_new_folder_gets_the_sources_and_no_cohort_file(tmp_path):
    assert contents(prepare_folder(tmp_path / "new" / "book")) == SOURCES


def test_the_users_files_and_edits_are_kept(tmp_path):
    folder = prepare_folder(fill(tmp_path / "mine", {"notes.txt": "mine"}))
    fill(folder, {"notebooks/01_a.ipynb": "edited"})
    (folder / "_toc.yml").unlink()
    prepare_folder(folder)
    assert contents(folder) == SOURCES | {"notes.txt": "mine", "notebooks/01_a.ipynb": "edited"}


def test_each_release_updates_what_was_never_edited(tmp_path, installed, book):
    fill(installed, {"book/gone.md": "old", "book/gone-but-edited.md": "old", "book/ledger.csv": "old"})
    folder = prepare_folder(tmp_path / "mine")
    book.run_in_jupyterlab(folder / "notebooks/01_a.ipynb")
    mine = {"book/gone-but-edited.md": "mine", "_toc.yml": "mine", "book/new.md": "mine"}
    built = {"book/chapters/01_a.ipynb": "built here", "book/ledger.csv": "built here"}
    assert contents(prepare_folder(fill(folder, mine | built))).items() >= built.items()

    for path in installed.glob("book/gone*"):
        path.unlink()
    for release in ("second", "third"):
        newer = dict.fromkeys([*built, "_toc.yml", "book/new.md", "data/published/01_a.csv"], release)
        newer["notebooks/01_a.ipynb"] = notebook(release)
        fill(installed, newer)
        assert contents(prepare_folder(folder)) == SOURCES | newer | mine
        assert sorted(Edits(folder).behind) == sorted(mine)


def test_an_edited_notebook_keeps_its_stored_copy_until_it_is_restored(tmp_path, installed):
    mine = {"notebooks/01_a.ipynb": notebook("mine"), "book/chapters/01_a.ipynb": "my run"}
    folder = fill(prepare_folder(tmp_path / "mine"), mine)
    assert (Edits(folder).edited, Edits(folder).behind) == (["notebooks/01_a.ipynb"], [])
    newer = {"notebooks/01_a.ipynb": notebook("second"), "book/chapters/01_a.ipynb": "second"}
    fill(installed, newer)
    assert contents(prepare_folder(folder)) == SOURCES | mine

    with pytest.raises(InputError, match="2 is not among the changed files: notebooks/01_a"):
        Edits(folder).restore(["2"])
    Edits(folder).restore(["1"])
    moved = {"my-edits/1/notebooks/01_a.ipynb": mine["notebooks/01_a.ipynb"]}
    assert contents(prepare_folder(folder)) == SOURCES | newer | moved
    assert Edits(folder).notice() == ""


@pytest.mark.parametrize("shipped", [{}, {"needs": ["fig-one"]}])
@pytest.mark.parametrize("change", [{"needs": ["fig-mine"]}, {"slideshow": {"slide_type": "slide"}}])
def test_a_teachers_change_to_cell_metadata_is_an_edit(tmp_path, installed, shipped, change):
    name = "notebooks/01_a.ipynb"
    fill(installed, {name: notebook("first", **shipped)})
    folder = fill(prepare_folder(tmp_path / "mine"), {name: (mine := notebook("first", **shipped | change))})
    fill(installed, {name: notebook("second", **shipped)})
    assert contents(prepare_folder(folder))[name] == mine
    Edits(folder).restore([])
    assert contents(folder)[f"my-edits/1/{name}"] == mine


@pytest.mark.parametrize(("needs", "is_kept"), [("fig-one", False), ("fig-mine", True)])
def test_a_record_from_before_metadata_counted_still_tells_edits(tmp_path, installed, needs, is_kept):
    name = "notebooks/01_a.ipynb"
    folder = fill(prepare_folder(tmp_path / "mine"), {name: (mine := notebook("first", needs=[needs]))})
    old_digest = hashlib.sha256(b'[["first", null, null]]').hexdigest()[:16]
    fill(folder, {RECORD: json.dumps(json.loads((folder / RECORD).read_text()) | {name: old_digest})})
    fill(installed, {name: (newer := notebook("second", needs=["fig-one"]))})
    assert contents(prepare_folder(folder))[name] == (mine if is_kept else newer)


@pytest.mark.parametrize("name", ["_config.yml", "book/chapters/01_a.ipynb", "_build/html/index.html"])
def test_another_projects_folder_is_refused_untouched(tmp_path, name):
    folder = fill(tmp_path / "theirs", {name: "theirs"})
    with pytest.raises(InputError, match="Choose another folder"):
        prepare_folder(folder)
    assert contents(folder) == {name: "theirs"}


def test_the_default_is_the_book_that_we_are_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "installed" / "notebooks")
    assert prepare_folder(None) == (tmp_path / "installed").resolve()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="sabn book my-book"):
        prepare_folder(None)
