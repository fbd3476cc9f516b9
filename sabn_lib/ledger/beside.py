"""Tables that set our values beside the paper's."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from sabn_lib.display import label, with_minus
from sabn_lib.evaluation import Interval
from sabn_lib.ledger.values import key_text

Format = str | Callable[[Any], str]
Formats = Format | Mapping[Any, Format]
Labels = Mapping[Any, str]


def values_beside(
    table: pd.DataFrame, paper: Mapping[str, str], prefix: Hashable, formats: Formats, labels: Labels
) -> pd.DataFrame:
    """``table`` as text, with the ``paper``'s printed value after each of ours that has one."""

    def cell(row: Hashable, column: Hashable, value: Any) -> str:
        form = formats.get(column, "{:.3f}") if isinstance(formats, Mapping) else formats
        named = isinstance(formats, Mapping) and column in formats
        key = key_text((prefix, row, column))
        if isinstance(value, Interval):
            layout, keys = "{} [{}, {}]", [key, *(key_text((prefix, row, end)) for end in ("low", "high"))]
        elif isinstance(value, tuple):
            layout, keys = "{} ± {}", [f"{key} / mean", f"{key} / sd"]
        else:
            layout, keys, value = "{}", [key], [value]
        layout = layout.replace(" ", "\N{NO-BREAK SPACE}")  # so a cell breaks only before the paper's value
        ours = layout.format(*(_text(part, form, named) for part in value))
        theirs = [paper[key].replace("-", "−") for key in keys if key in paper]
        if not theirs:
            return ours
        return f"{ours or '–'} ({layout.format(*theirs) if len(theirs) == len(keys) else theirs[0]})"

    cells = [[cell(row, column, value) for row, value in values.items()] for column, values in table.items()]
    shown = pd.DataFrame(dict(enumerate(cells)), table.index).rename(index=lambda key: _name(key, labels))
    return shown.set_axis([_name(column, labels) for column in table.columns], axis=1)


def blankets_beside(
    ours: Mapping[str, list], theirs: Mapping[str, list], features: Iterable[Hashable], labels: Labels
) -> pd.DataFrame:
    """A row for each feature and a column for each of our blankets, saying who selects it."""

    def cell(feature: Hashable, name: str) -> str:
        if name not in theirs:
            return "●" if feature in ours[name] else "–"
        if feature in ours[name]:
            return "both" if feature in theirs[name] else "ours only"
        return "paper only" if feature in theirs[name] else "–"

    rows = {label(feature): [cell(feature, name) for name in ours] for feature in features}
    return pd.DataFrame(rows, [_name(name, labels) for name in ours]).T.rename_axis("Feature")


def _text(value: Any, form: Format, is_named: bool) -> str:
    """One format for a whole table is meant for its fractions, and leaves counts whole."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.api.types.is_integer(value) and not is_named:
        return str(value)
    return with_minus(form.format(value) if isinstance(form, str) else form(value))


def _name(key: Hashable, labels: Labels) -> str:
    if key in labels:
        return labels[key]
    if isinstance(key, tuple):
        return ", ".join(_name(part, labels) for part in key)
    name = label(key)
    return name[:1].upper() + name[1:] if len(name) > 1 else name  # p and q stay small
