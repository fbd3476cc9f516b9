"""Gather what is wrong with a file into one message, in the words of a command or of a Python call."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

import pandas as pd

from sabn_lib.encoding import list_rows
from sabn_lib.errors import InputError
from sabn_lib.intake.columns import quote

_COMMAND: ContextVar[Sequence[str]] = ContextVar("command", default=())


@contextmanager
def as_command(words: Sequence[str]) -> Iterator[None]:
    """Within this block, ``read_cohort`` advises flags, and corrects the command typed as ``words``."""
    token = _COMMAND.set(words)
    try:
        yield
    finally:
        _COMMAND.reset(token)


def option(name: str, value: Any = None) -> str:
    """An option as its user would write it. The value ``...`` stands for one that only they know."""
    if not _COMMAND.get():
        return f"{name}={'' if value is None else '...' if value is ... else repr(value)}"
    flag = f"--{name.replace('_', '-')}"
    if value is None or value is True:
        return flag
    values = value if isinstance(value, list) else ["VALUE" if value is ... else value]
    if any(each.startswith("-") for each in values):  # which would pass for a flag
        return shlex.join(f"{flag}={each}" for each in values)
    return shlex.join([flag, *values])


class Findings:
    """The notes on a file, and its problems. Leaving the ``with`` block raises them all as one error."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = given
        self.guessed_encoding: str | None = None
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.remedies: dict[str, Any] = {}

    def problem(self, text: str, **remedy: Any) -> None:
        """Record a problem and any options that settle it. The caller reads on as if they had been given."""
        self.problems.append(text)
        for name, value in remedy.items():
            if isinstance(value, list):
                self.remedies[name] = self.remedies.get(name, []) + value
            elif value is not None:
                self.remedies[name] = value

    def unreadable(self, cells: pd.Series, kind: str) -> None:
        """Record these cells of the follow-up, if there are any, as not being of the ``kind`` expected."""
        if len(cells):
            self.problem(
                f"Column {cells.name!r} is not {kind} in rows {list_rows(cells.index)}: it holds "
                f"{quote(cells.unique(), 3)}. Correct them, or declare the text with {option('missing')}.",
                missing=[f"{cells.name}={cell}" for cell in cells.unique()] if cells.nunique() <= 3 else None,
            )

    def stop_if_any(self) -> None:
        """Read no further after problems that leave nothing to read on with."""
        if self.problems:
            raise InputError(self.problems[-1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not self.problems or not isinstance(error, InputError | None):
            return
        lines = list(dict.fromkeys(self.problems + ([str(error)] if error else [])))
        if len(lines) > 1:
            lines = [f"There are {len(lines)} problems.", *(f"- {line}" for line in lines)]
        if self.guessed_encoding and not "".join(lines).isascii():
            lines.append(
                f"If letters look wrong, the text is not {self.guessed_encoding}: name its encoding, as in "
                f"{option('encoding', 'cp1252')}"
            )
        raise InputError("\n".join(lines + self._correction())) from None

    def _correction(self) -> list[str]:
        if not self.remedies:
            return []
        if command := _COMMAND.get():
            words = [shlex.join(command), *(option(name, value) for name, value in self.remedies.items())]
            fill_in = ", fill in each VALUE and" if ... in self.remedies.values() else ","
            return [f"If you agree{fill_in} run:", f"  {' '.join(words)}"]
        keywords = (
            option(name, self.given[name] + value if isinstance(value, list) else value)
            for name, value in self.remedies.items()
        )
        return ["If you agree, call again with these keywords:", f"  {', '.join(keywords)}"]
