"""Find a public cohort file on this machine, or download it, and check that it is the right one."""

import os
from collections.abc import Sequence
from pathlib import Path

import pooch
import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from sabn_lib.cohorts.sources import FILES, CohortFile
from sabn_lib.errors import InputError
from sabn_lib.sources import find_book

TIMEOUT_SECONDS = 15
# A busy server is asked again. One that cannot be reached is not, so that a build offline starts at once.
WHEN_BUSY = Retry(
    total=4,
    connect=0,
    read=0,
    other=0,
    status_forcelist=[429, 500, 502, 503, 504],
    backoff_factor=1,
    retry_after_max=30,
    raise_on_status=False,
)


class CohortFileError(InputError):
    """A cohort file is missing, damaged or cannot be downloaded."""


def cache_folder() -> Path:
    """The user's cache, and the only folder that a download writes to."""
    return Path(pooch.os_cache("sabn"))


def _search_folders() -> list[Path]:
    chosen = [Path(folder).expanduser()] if (folder := os.environ.get("SABN_DATA")) else []
    book = find_book(Path(__file__).parents[2]) or Path.cwd()
    return [*chosen, book / "data" / "raw", cache_folder()]


def find_file(file: CohortFile) -> Path | None:
    """The first copy on this machine, unchecked, or ``None``. Never downloads."""
    return next((path for folder in _search_folders() if (path := folder / file.name).exists()), None)


def fetch_file(file: CohortFile) -> Path:
    """The path of a checked copy, downloaded if there is none. An existing file is never replaced."""
    paths, problems = fetch_files([file])
    if problems:
        raise CohortFileError(problems)
    return paths[0]


def is_offline() -> bool:
    """Whether the user has turned downloads off."""
    return os.environ.get("SABN_OFFLINE", "") not in ("", "0")


def fetch_files(files: Sequence[CohortFile]) -> tuple[list[Path], str]:
    """Checked copies of those that can be had, and one message about the others, if there are any."""
    paths, problems, cause = [], [], ""
    can_ask = not is_offline()
    for file in files:
        if path := find_file(file):
            if fault := _fault(file, path):
                problems.append(f"{path} {fault}. Replace it with the file at {file.address}")
            else:
                paths.append(path)
        elif can_ask:
            try:
                paths.append(_download(file))
            except (requests.ConnectionError, requests.Timeout):
                can_ask, cause = False, "the server cannot be reached"
            except (OSError, ValueError) as error:  # a refusal, a full disk or a wrong checksum
                cause = f"the download failed ({error})"
        else:
            cause = cause or "downloads are off (SABN_OFFLINE)"
    if cause:
        # All that the book lacks, so that nobody fetches one file only to be sent for the next.
        missing = [file.address for file in dict.fromkeys([*files, *FILES]) if find_file(file) is None]
        remedy = f"Cohort files are missing, and {cause}. Save these in {_search_folders()[0]}:"
        problems.append("\n  ".join([remedy, *missing]))
    return paths, "\n".join(problems)


def _fault(file: CohortFile, path: Path) -> str | None:
    try:
        if file.is_intact(path):
            return None
    except OSError as error:
        return f"cannot be read ({error.strerror})"
    return f"is damaged or is another version (its SHA-256 should be {file.sha256}), and was left as it is"


def _download(file: CohortFile) -> Path:
    def save(address: str, partial: str, _: object) -> None:
        with requests.Session() as session:
            session.mount("https://", adapter := HTTPAdapter(max_retries=WHEN_BUSY))
            session.mount("http://", adapter)
            response = session.get(address, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
        Path(partial).write_bytes(response.content)

    return Path(pooch.retrieve(file.address, file.sha256, file.name, cache_folder(), downloader=save))
