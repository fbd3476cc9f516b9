"""The options of ``sabn book``."""

import argparse
import os
from pathlib import Path

from sabn_lib.errors import InputError, require_extra

NEEDED = ("altair", "jupyter_book", "pgmpy", "SurvSet", "vl_convert")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "directory",
        nargs="?",
        type=Path,
        metavar="DIR",
        help="the book's folder; the package's sources are laid or updated there (default: the current book)",
    )
    parser.add_argument(
        "--only",
        action="extend",
        nargs="+",
        default=[],
        metavar="NN",
        help="execute only these chapters, by number, and use the stored copies of the others",
    )
    parser.add_argument("--offline", action="store_true", help="never download anything")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="fail if a chapter cannot be executed, or if the run changes a verdict in book/ledger.csv",
    )
    parser.add_argument(
        "--restore",
        nargs="*",
        metavar="NN|FILE",
        help="first put back the originals of the sources that you changed; your versions move to my-edits/",
    )


def run(args: argparse.Namespace) -> None:
    require_extra("book", "Building the book", *NEEDED)
    from sabn_lib.book.build import build_book
    from sabn_lib.book.edits import Edits
    from sabn_lib.book.layout import prepare_folder

    if args.offline:
        os.environ["SABN_OFFLINE"] = "1"
    if folder := os.environ.get("SABN_DATA"):  # in full, because the chapters run in another folder
        os.environ["SABN_DATA"] = str(Path(folder).expanduser().resolve())
    root = prepare_folder(args.directory)
    if args.restore is not None:
        Edits(root).restore(args.restore)
        prepare_folder(args.directory)  # to put the restored files on record
    edits = Edits(root)
    try:
        build_book(root, args.only, args.strict)
    except InputError as error:
        raise InputError(f"{error}\n{edits.advice()}".rstrip()) from error
    except Exception as error:
        if not edits.behind:
            raise
        # Another release's published values or settings can fail in any way, and the remedy is the same.
        raise InputError(f"The build failed with {error!r}.\n{edits.advice()}") from error
    if notice := edits.notice():
        print(notice)
