"""Read how each patient's follow-up ended, and refuse codes whose meaning is not plain."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from sabn_lib.encoding import name_words
from sabn_lib.intake.cells import UNKNOWN, plain, read_labels
from sabn_lib.intake.columns import never_holds, quote
from sabn_lib.intake.findings import Findings, option

CENSORED, EVENT, COMPETING = 0, 1, 2
SUBJECTS = {EVENT: "The event", COMPETING: "A competing event", CENSORED: "Censoring"}
FEWEST_NAMED = 5  # patients behind a label that a report may name
MOST_CODES = 6  # that are each tried as the event, while its code is unknown
BLANK = "blank"
DEATH = {"dead", "deceased", "died", "death"}
YES_NO = dict.fromkeys(["true", "t", "yes", "y"], EVENT) | dict.fromkeys(["false", "f", "no", "n"], CENSORED)
WORDS = dict.fromkeys([*DEATH, "event"], EVENT)
WORDS |= dict.fromkeys(["alive", "living", "survived", "censored", "censor", "no event"], CENSORED)
# Beside these words, 1 or "yes" may well mean that there was no event.
EVENT_FREE = re.compile(r"\b(cens\w*|cnsr|alive|living|survived|survivors?|free|no|not|non|none|without)\b")
SURVIVAL = re.compile(r"\b(surv|survi\w*|vital|life|lost|remission)\b|leb(t|en)|viv(ant|o|en)|生存|存活")
ENDPOINT = re.compile(r"\b(os|dfs|pfs|dss|rfs|efs)\b")


def read_status(
    column: pd.Series, named: Mapping[int, Sequence[str]], findings: Findings, optional: bool = False
) -> list[pd.Series]:
    """Each row's ending, NaN if unknown. ``named`` holds the user's codes for each ending.

    There is one reading or, after a problem, each that could be meant. With ``optional``, the file may lack
    a named code, other than the event's.
    """
    name, labels = str(column.name), read_labels(column)[0].astype(object)
    if BLANK in map(plain, named[CENSORED]):
        labels = labels.fillna(BLANK)
    counts = labels.value_counts().sort_index()
    endings = _named_endings(list(counts.index), named, name, findings, optional)
    rest = [label for label in counts.index if label not in endings and not UNKNOWN.fullmatch(plain(label))]
    meant = {label: _plain_ending(label, name) for label in rest}
    held = f"Column {name!r} holds {quote([*endings, *rest], 12)}"
    if named[EVENT]:
        if len(rest) > (0 if named[CENSORED] else 1) and set(meant.values()) != {CENSORED}:
            findings.problem(
                f"{held}. Say what each of {quote(rest)} means: {option('censored_value')} if the patient "
                f"could still have the event, {option('competing_value')} if something ruled it out, or "
                f"{option('missing', [f'{name}=CODE'])} if it is not known.",
                censored_value=...,
                competing_value=None if named[COMPETING] else ...,
            )
        meant = dict.fromkeys(rest, CENSORED)
    elif named[CENSORED] and len(rest) == 1:
        meant = dict.fromkeys(rest, EVENT)
    # Beside "event" or 1, "death" may be a competing event.
    elif None in meant.values() or len({plain(label) in DEATH for label in rest if meant[label]}) > 1:
        others = ", ".join(map(option, ["censored_value", "competing_value", "missing"]))
        findings.problem(
            f"{held}, and it is not plain which means that the event happened. Say so with "
            f"{option('event_value')}."
            + (f" Name each other code with one of: {others}" if len(rest) > 2 else ""),
            event_value=...,
        )
        likeliest = counts[rest].nlargest(MOST_CODES).index
        return [labels.map(endings | {label: int(label == each) for label in rest}) for each in likeliest]
    endings |= meant
    for ending, subject in SUBJECTS.items():
        if found := counts[[label for label in endings if endings[label] == ending]].to_dict():
            shown = [repr(label) if n >= FEWEST_NAMED else "a rare code" for label, n in found.items()]
            findings.notes.append(f"{subject} is {' or '.join(dict.fromkeys(shown))} in column {name!r}.")
    return [labels.map(endings)]


def _named_endings(
    labels: list[str], named: Mapping[int, Sequence[str]], name: str, findings: Findings, optional: bool
) -> dict[str, int | None]:
    """The labels that the user's codes point to. "1:Dead" answers to "1" and to "dead"."""
    spellings = {label: {plain(label), *re.split(r" ?[:=] ?", plain(label), maxsplit=1)} for label in labels}
    known = set().union(*spellings.values())
    endings: dict[str, int | None] = {}
    for ending, values in named.items():
        parts = [[value] if plain(value) in known else value.split(",") for value in values]
        codes = {plain(code) for part in parts for code in part}
        if (absent := sorted(codes - known)) and (ending == EVENT or not optional):
            findings.problem(never_holds(name, labels, absent))
        for label in labels:
            if codes & spellings[label] and endings.setdefault(label, ending) != ending:
                findings.problem(f"The code {label!r} of {name!r} is given two meanings.")
    return endings


def _plain_ending(label: str, column: str) -> int | None:
    """What a label means in a column of this name, if nobody could mean the opposite by it."""
    numbered = re.fullmatch(r"(\d+) ?[:=] ?(.+)", label)
    number, text = numbered.groups() if numbered else (plain(label), label)
    if plain(text) in WORDS:
        return WORDS[plain(text)]
    name = name_words(column)
    names_the_event = EVENT in map(WORDS.get, name.split())
    if EVENT_FREE.search(name) or (SURVIVAL.search(f"{name} {column}") and not names_the_event):
        return None
    if plain(text) in YES_NO:
        return None if ENDPOINT.search(name) and not names_the_event else YES_NO[plain(text)]
    ending = {"0": CENSORED, "1": EVENT}.get(number)
    agrees = not numbered or bool(EVENT_FREE.search(name_words(text))) == (ending == CENSORED)
    return ending if agrees else None
