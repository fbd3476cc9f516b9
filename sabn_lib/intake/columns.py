"""Tidy column names, and find the ones that a user means."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from sabn_lib.errors import InputError

INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u00ad\x1a\x00"))


def tidy(cell: object) -> str:
    """A cell as text, with single spaces and none at the ends."""
    return " ".join(unicodedata.normalize("NFC", str(cell)).translate(INVISIBLE).split())


def name_key(name: object) -> str:
    """What two spellings of one name share: "OS Months " and "os_months" have the same key."""
    return tidy(name).casefold().replace("_", " ")


def name_columns(header: Iterable[object]) -> list[str]:
    """Tidy names for a header row. A blank takes its position, and a repeat takes a number."""
    seen: Counter[str] = Counter()
    for position, cell in enumerate(header, 1):
        name = stem = tidy(cell) or f"unnamed {position}"
        while name in seen:
            seen[stem] += 1
            name = f"{stem} ({seen[stem]})"
        seen[name] = 1
    return list(seen)


def find_columns(columns: Iterable[str], wanted: str | Iterable[str]) -> list[str]:
    """The columns meant, whatever their case and spacing. An entry may be several, joined by commas."""
    by_key: dict[str, list[str]] = {}
    for name in columns:
        by_key.setdefault(name_key(name), []).append(name)
    found, faults = [], []
    for entry in as_list(wanted):
        for name in [entry] if name_key(entry) in by_key else entry.strip(",").split(","):
            alike = by_key.get(name_key(name), [])
            if tidy(name) in alike or len(alike) == 1:
                found.append(tidy(name) if tidy(name) in alike else alike[0])
            elif alike:
                faults.append(f"{name!r} could be any of {quote(alike)}. Spell it exactly.")
            else:
                close = [by_key[key][0] for key in get_close_matches(name_key(name), by_key, cutoff=0.7)]
                every = [names[0] for names in by_key.values()]
                hint = f"Did you mean {quote(close)}?" if close else f"The columns are {quote(every, 40)}."
                faults.append(f"There is no column {name!r}. {hint}")
    if faults:
        raise InputError(" ".join(faults))
    return list(dict.fromkeys(found))


def as_list(given: object) -> list[str]:
    """None, one value or several, as a list of text. A dictionary gives entries such as "age=999"."""
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, values in given.items() for value in as_list(values)]
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [str(value) for value in given]
    return [] if given is None else [str(given)]


def quote(values: Sequence[object], most: int = 6) -> str:
    """Values for a message."""
    shown = ", ".join(repr(str(value)[:60]) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def never_holds(name: object, present: Sequence[str], absent: Sequence[str]) -> str:
    """The message for values that an option names and its column lacks."""
    return f"Column {name!r} holds {quote(present, 12)}, but never {quote(absent)}."
