"""Which chapters are executed, skipped, or taken from their stored copies."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sabn_lib.book import build, chapters, records
from sabn_lib.book.build import update_chapters
from sabn_lib.book.records import Record, write_record
from sabn_lib.cohorts import files
from sabn_lib.errors import InputError

CONTENT = b"months,died\n"
FILES = [files.CohortFile("", name, hashlib.sha256(CONTENT).hexdigest()) for name in ("one.csv", "two.csv")]
READ_FILE = f"from sabn_lib.cohorts.files import *\nprint(fetch_file({FILES[1]!r}).read_text())"


def logged(name):
    return f"print({name!r}, file=open('../runs.txt', 'a'), flush=True)"


def runs(book):
    return (book.root / "runs.txt").read_text().split()


@pytest.fixture(autouse=True)
def tiny_cohort_files(monkeypatch, tmp_path):
    monkeypatch.setattr(build, "FILES", FILES)
    monkeypatch.setattr(files, "FILES", FILES)
    monkeypatch.setattr(files, "cache_folder", lambda: tmp_path / "files")


@pytest.fixture
def mirror(book, monkeypatch):
    """A loopback server. ``replies`` has a status by file; it hangs up on any other."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(name := self.path.lstrip("/"))
            if name in server.replies:
                self.send_response(server.replies[name])
                self.send_header("Content-Length", str(len(CONTENT)))
                self.end_headers()
                self.wfile.write(CONTENT)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.replies = [], {}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("SABN_DATA_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("SABN_OFFLINE")
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", ["calculator.py", "calculator.html", "__init__.pyi"])
def test_any_source_of_the_library_is_among_what_a_chapter_depends_on(name, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "LIBRARY", tmp_path)
    (tmp_path / name).write_text("before")
    before = records.shared_fingerprint(tmp_path, [])
    (tmp_path / name).write_text("after")
    assert records.shared_fingerprint(tmp_path, []) != before


def test_only_what_changed_is_executed_again(book):
    source = book.write("01_a", logged("a")).read_bytes()
    book.write("02_b", logged("b"))
    update_chapters(book.root)
    update_chapters(book.root)
    assert sorted(runs(book)) == ["a", "b"]
    assert book.source("01_a").read_bytes() == source

    book.write("02_b", logged("edited"))
    update_chapters(book.root)
    assert runs(book)[2:] == ["edited"]

    book.stored("01_a").write_bytes(source)
    update_chapters(book.root)
    assert runs(book)[3:] == ["a"]

    (book.root / "data" / "published").mkdir(parents=True)
    (book.root / "data" / "published" / "new.csv").write_text("item")
    update_chapters(book.root, only=["2"])
    assert runs(book)[4:] == ["edited"]


def test_a_run_saved_by_jupyterlab_reaches_neither_the_book_nor_the_kernel(book):
    source = book.write("01_a", logged("a"))
    update_chapters(book.root)
    stored = book.stored("01_a").read_bytes()
    book.run_in_jupyterlab(source)
    book.source("01_a-Copy1").write_bytes(source.read_bytes())
    update_chapters(book.root)
    assert runs(book) == ["a"]
    book.stored("01_a").unlink()
    update_chapters(book.root)
    assert book.stored("01_a").read_bytes() == stored


def test_the_longest_chapter_starts_first(book, monkeypatch):
    monkeypatch.setattr(chapters, "cpu_count", lambda: 1)
    for name, seconds in [("01_a", 1), ("02_b", 9)]:
        book.write(name, logged(name))
        write_record(book.root, name, Record(seconds=seconds))
    update_chapters(book.root)
    assert runs(book) == ["02_b", "01_a"]


def test_failed_chapters_keep_their_last_good_copies_and_the_others_finish(book):
    faults = {
        "01_raises": ("1 / 0", "cell 2 raised ZeroDivisionError"),
        "02_warns": ("import warnings; warnings.warn('hm')", "cell 2 wrote to stderr"),
        "05_refuses": ("from sabn_lib import InputError\nraise InputError('Too late.')", "Too late."),
        "06_namesake": ("class CohortFileError(Exception): pass\nraise CohortFileError", "cell 2 raised"),
        "03_dies": ("import os; os._exit(1)", "The kernel was stopped from outside"),
    }
    book.stored("any").parent.mkdir(parents=True)
    for name, (code, _) in faults.items():
        book.write(name, code)
        book.stored(name).write_text("last good")
    book.write("04_fine", "1")
    with pytest.raises(InputError) as error:
        update_chapters(book.root)
    for name, (_, reason) in faults.items():
        assert f"{name}: {reason}" in str(error.value)
        assert book.stored(name).read_text() == "last good"
    assert book.stored("04_fine").exists()


def test_without_a_cohort_file_the_stored_copy_serves_unless_strict(book, tmp_path, capsys):
    book.write("01_needs", logged("needs"), READ_FILE)
    with pytest.raises(InputError, match="01_needs: there is no stored copy"):
        update_chapters(book.root)

    (tmp_path / "files" / "two.csv").write_bytes(CONTENT)
    update_chapters(book.root, strict=True)
    stored = book.stored("01_needs").read_bytes()
    capsys.readouterr()

    (tmp_path / "files" / "two.csv").unlink()
    book.write("01_needs", logged("edited"), READ_FILE)
    update_chapters(book.root)
    said = capsys.readouterr().out
    assert "uses stored copies: 01_needs\nCohort files are missing, and downloads are off" in said
    assert "does not show your edits to these notebooks, as they did not run: 01_needs" in said
    with pytest.raises(InputError, match=r"(?s)--strict.*01_needs.*/two\.csv"):
        update_chapters(book.root, strict=True)
    assert book.stored("01_needs").read_bytes() == stored
    assert runs(book) == ["needs", "needs", "edited"]


def test_an_unreachable_server_is_asked_once(book, mirror):
    book.write("01_a", READ_FILE)
    book.write("02_b", READ_FILE)
    with pytest.raises(
        InputError, match=r"01_a, 02_b\n.* the server cannot be reached.*\n.*/one\.csv\n.*/two\.csv$"
    ):
        update_chapters(book.root, strict=True)
    assert mirror.asked == ["one.csv"]


def test_one_file_gone_from_the_server_does_not_stop_the_others(book, mirror):
    mirror.replies = {"one.csv": 404, "two.csv": 200}
    book.write("01_a", READ_FILE)
    update_chapters(book.root, strict=True)
    assert "months,died" in book.stored("01_a").read_text()


def test_an_unexecuted_stored_copy_is_not_published(book):
    book.write("01_a", "1")
    book.stored("02_b").parent.mkdir(parents=True)
    book.stored("02_b").write_bytes(book.write("02_b", "2").read_bytes())
    with pytest.raises(InputError, match="02_b: in the stored copy, cell 2 was not executed"):
        update_chapters(book.root, only=["01_a"])


def test_an_unknown_chapter_is_named(book):
    book.write("01_a", "1")
    with pytest.raises(InputError, match=r"There is no chapter 07\. Choose from 01\."):
        update_chapters(book.root, only=["7"])
