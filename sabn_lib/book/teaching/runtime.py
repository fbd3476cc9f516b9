"""The page's Python: fetched through npm and pip as the user has them set up, checked, and cached."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from sabn_lib.cohorts import is_offline

PATIENCE = 300  # seconds for one download


class UnavailableError(Exception):
    """A package cannot be had. The message says why."""


@dataclass(frozen=True)
class Package:
    command: str  # downloads ``file`` into the current folder
    file: str
    sha256: str


PYODIDE = Package(
    "npm pack pyodide@314.0.7 --ignore-scripts --fetch-retries=0 --loglevel=error",
    "pyodide-314.0.7.tgz",
    "66b7949e5a0cba2250b586d7e368bf12fb482800748d182c4618254b685ffaa0",
)
NUMPY = Package(
    "pip download numpy==2.6.0 --no-deps --only-binary=:all: --retries=1 --disable-pip-version-check"
    " --platform=pyemscripten_2026_0_wasm32 --python-version=3.14",
    "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
    "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
)
PYODIDE_FILES = [
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
]


def install_runtime(folder: Path) -> None:
    """Put Pyodide, NumPy with its licences, and the exercises' checker in a folder of the site."""
    pyodide, numpy = fetch(PYODIDE), fetch(NUMPY)
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(pyodide) as archive:
        for name in PYODIDE_FILES:
            (folder / name).write_bytes(archive.extractfile(f"package/{name}").read())  # type: ignore[union-attr]
    with zipfile.ZipFile(numpy) as wheel:
        texts = [wheel.read(name) for name in wheel.namelist() if "/licenses/" in name]
    (folder / "numpy-licences.txt").write_bytes(b"\n\n".join(texts))
    shutil.copyfile(numpy, folder / NUMPY.file)
    shutil.copyfile(Path(__file__).parents[2] / "display" / "exercises.py", folder / "exercises.py")


def fetch(package: Package) -> Path:
    """The package's file in the user's cache, downloaded if it is missing or damaged."""
    cached = Path(pooch.os_cache("sabn")) / "runtime" / package.file
    if _is_intact(cached, package):
        return cached
    if is_offline():
        raise UnavailableError(f"{package.file} is not in the cache, and downloads are off.")
    client, *arguments = package.command.split()
    program = [sys.executable, "-m", "pip"] if client == "pip" else [shutil.which(client) or ""]
    if not program[0]:
        raise UnavailableError(f"{client} is not installed. It comes with Node.js.")
    print(f"Fetching {package.file} with {client}...", flush=True)
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cached.parent) as scratch:
            subprocess.run(
                [*program, *arguments], cwd=scratch, capture_output=True, check=True, timeout=PATIENCE
            )
            if not _is_intact(Path(scratch) / package.file, package):
                raise UnavailableError(f"the {package.file} that {client} fetched has the wrong checksum.")
            return (Path(scratch) / package.file).replace(cached)
    except subprocess.SubprocessError as error:
        raise UnavailableError(
            f"{client} could not fetch {package.file}. To see why, run: {package.command}"
        ) from error
    except OSError as error:
        raise UnavailableError(f"{package.file} could not be stored: {error}") from error


def _is_intact(file: Path, package: Package) -> bool:
    return os.access(file, os.R_OK) and pooch.file_hash(str(file)) == package.sha256
