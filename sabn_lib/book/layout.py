"""Lay the book's sources in a folder, and keep them up to date with the package without losing an edit."""

import hashlib
import json
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path

from sabn_lib.book.notebooks import find_notebooks, parse_source
from sabn_lib.book.records import replace_file
from sabn_lib.errors import InputError
from sabn_lib.sources import book_sources, find_book, is_book

# The configuration comes first: it marks the folder as ours, so an interrupted copy can be resumed.
SOURCES = ["_config.yml", "_toc.yml", "notebooks/*.ipynb", "book/**/*", "data/README.md", "data/published/*"]
BUILT = ["book/chapters/*", "book/ledger.csv", "book/scorecard.md", "book/_static/*.png"]
RECORD = ".sabn-book"  # the digest of each file, as it was laid
FIRST_RECORD = Path(__file__).with_name("first_release.json")  # that release left none in its folders
HASH_LENGTH = 16


def prepare_folder(directory: Path | None) -> Path:
    """The folder to build, with this release's sources wherever the user has not made them their own."""
    root = directory or find_book()
    if root is None:
        raise InputError(
            "This folder does not hold the book. Name one to lay it in, as in: sabn book my-book"
        )
    if not is_checkout(root) and (directory or read_laid(root)):
        _update(root)
    return root.resolve()


def is_checkout(root: Path) -> bool:
    """Whether the book comes with the library's source, as in a clone. Its files are then Git's to update."""
    return is_book(root) and (root / "sabn_lib").is_dir()


def read_shipped() -> dict[str, bytes]:
    """This release's sources, by their paths in the book."""
    origin = book_sources()
    paths = (path for pattern in SOURCES for path in sorted(origin.glob(pattern)))
    files = (path for path in paths if path.is_file() and ".ipynb_checkpoints" not in path.parts)
    return {path.relative_to(origin).as_posix(): path.read_bytes() for path in files}


def read_laid(root: Path) -> dict[str, str]:
    """The digest that each source had when it was laid in ``root``."""
    if (root / RECORD).exists():
        try:
            return json.loads((root / RECORD).read_bytes())
        except ValueError as error:
            raise InputError(f"{root / RECORD} is damaged. Delete it; no edit will be lost.") from error
    first = json.loads(FIRST_RECORD.read_bytes())
    is_first = is_book(root) and any(f"notebooks/{path.name}" in first for path in find_notebooks(root))
    return first if is_first else {}


def digest(name: str, content: bytes) -> str:
    """Equal for two copies of a source unless one was edited. Running and saving a notebook is no edit."""
    if not name.startswith("notebooks/"):
        return _short_hash(content.replace(b"\r\n", b"\n"))
    try:
        cells = parse_source(content).cells
    except ValueError:
        return "not a notebook"
    # These digests outlive a release, so these lists must stay as they are.
    written = [(cell.source, cell.metadata.get("tags"), cell.metadata.get("mystnb")) for cell in cells]
    teaching = [
        cell.metadata[key] for cell in cells for key in ("needs", "slideshow") if key in cell.metadata
    ]
    parts = [written, teaching] if teaching else [written]
    return "".join(_short_hash(json.dumps(part, sort_keys=True).encode()) for part in parts)


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:HASH_LENGTH]


def _unedited_digests(laid: str, new: str) -> tuple[str, ...]:
    """An older record has only the first of a notebook's two hashes. This release's second stands in."""
    return laid, new, laid + new[HASH_LENGTH:]


def digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: digest(name, content) for name, content in files.items()}


def stored_copy(name: str) -> str:
    return name.replace("notebooks/", "book/chapters/", 1)


def _update(root: Path) -> None:
    shipped, laid = read_shipped(), read_laid(root)
    new = digests(shipped)
    names = list(new | laid)
    found = digests({name: (root / name).read_bytes() for name in names if (root / name).is_file()})
    if not is_book(root):
        _refuse_clashes(root, new, found)
    edited = {
        name
        for name in found
        if found[name] not in _unedited_digests(laid.get(name, ""), new.get(name, "")) and not is_built(name)
    }
    kept = edited | ({stored_copy(name) for name in edited} & found.keys())
    # What the user has built stays until a release brings something newer.
    built_here = {name for name in found if is_built(name) and laid.get(name) == new.get(name)}
    due = [name for name in names if found.get(name) != new.get(name) and name not in kept | built_here]
    for name in due:
        if name in shipped:
            replace_file(root / name, shipped[name])
        else:
            (root / name).unlink()
    # A kept file stays on record as it was laid, which is how a later run knows that it is behind.
    record = new | {name: laid.get(name, "") for name in kept}
    replace_file(root / RECORD, json.dumps(record, indent=0, sort_keys=True).encode())
    if due:
        added, removed = (sum(name not in files for name in due) for files in (found, shipped))
        updated = len(due) - added - removed
        print(f"The book's files in {root}: {added} added, {updated} updated, {removed} removed.")


def is_built(name: str) -> bool:
    """Whether a build may rewrite this file, so that a change in it is no edit."""
    return any(fnmatch(name, pattern) for pattern in BUILT)


def _refuse_clashes(root: Path, new: Mapping[str, str], found: Mapping[str, str]) -> None:
    """In someone else's folder, the build would take their files for its own, and replace some."""
    for name in [*new, "_build"]:
        if (root / name).exists() and found.get(name, "") != new.get(name):
            raise InputError(f"{root / name} is not this book's, and is in its way. Choose another folder.")
