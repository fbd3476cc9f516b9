"""Remember what each chapter was last executed from, so that an unchanged one can be skipped."""

import hashlib
import json
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from importlib.metadata import distributions
from pathlib import Path

LIBRARY = Path(__file__).parents[1]


@dataclass(frozen=True)
class Record:
    """A chapter's last run. ``lacking`` is why it could not be executed, if a cohort file was the cause."""

    fingerprint: str = ""
    seconds: float = 0.0
    lacking: str = ""


def read_record(root: Path, name: str) -> Record:
    path = _record_path(root, name)
    return Record(**json.loads(path.read_bytes())) if path.exists() else Record()


def write_record(root: Path, name: str, record: Record) -> None:
    replace_file(_record_path(root, name), json.dumps(asdict(record)).encode())


def _record_path(root: Path, name: str) -> Path:
    return root / "_build" / "records" / f"{name}.json"


def replace_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def fingerprint(files: Iterable[Path], *texts: str) -> str:
    """A digest of these files' names and contents, and of the texts. A missing file counts as empty."""
    digest = hashlib.sha256(repr(texts).encode())
    for file in files:
        digest.update(file.name.encode())
        digest.update(hashlib.sha256(file.read_bytes() if file.is_file() else b"").digest())
    return digest.hexdigest()


def shared_fingerprint(root: Path, cohort_files: Iterable[Path]) -> str:
    """What every chapter may depend on: the library, published values, cohort files and packages."""
    library = [path for kind in ("py", "pyi", "html") for path in sorted(LIBRARY.rglob(f"*.{kind}"))]
    published = [*sorted((root / "data" / "published").glob("*")), root / "book" / "run_times.json"]
    packages = sorted({f"{package.name}=={package.version}" for package in distributions()})
    return fingerprint([*library, *published, *cohort_files], sys.version, *packages)
