"""The ``sabn`` command. Each subcommand imports what it needs when it runs, so that help is instant."""

import argparse
import gc
import sys
from collections.abc import Sequence

import sabn_lib.warm_up
from sabn_lib.audit import command as audit
from sabn_lib.book import collect_seldom, command as book
from sabn_lib.errors import InputError

COMMANDS = {
    "book": (book, "Execute the notebooks and build the book."),
    "audit": (audit, "Check what binarizing survival costs in your own cohort."),
    "compile": (sabn_lib.warm_up, "Compile the inner loops now, so that no analysis waits for them."),
}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sabn", description="Survival-aware Bayesian networks, and the cost of binarizing survival."
    )
    commands = parser.add_subparsers(title="commands", dest="command", required=True)
    for name, (module, summary) in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=summary, description=summary))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    typed = ["sabn", *(sys.argv[1:] if argv is None else argv)]
    args = make_parser().parse_args(typed[1:], argparse.Namespace(typed=typed))
    module, _ = COMMANDS[args.command]
    try:
        module.run(args)
    except (InputError, OSError) as error:
        print(f"sabn {args.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"sabn {args.command}: interrupted.", file=sys.stderr)
        return 130
    return 0


def program() -> int:
    """``main`` in a process of its own, which may tune the interpreter."""
    collect_seldom()
    # With JupyterLab installed, nbformat would spend most of a second on this parser, and never use it.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    status = main()
    gc.freeze()  # or Python spends half a second on the libraries' objects as it exits
    return status


if __name__ == "__main__":
    sys.exit(program())
