"""Give each column of the header its part, as the options say."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sabn_lib.encoding import MOST_FEATURES, says_what_rows_are
from sabn_lib.errors import InputError
from sabn_lib.intake.columns import find_columns, name_key, quote
from sabn_lib.intake.findings import Findings, option


class Roles:
    """The options that name columns, with each name as the header spells it.

    ``fixed`` lists the features of a first file. Options may then name columns that only that file has.
    """

    def __init__(
        self, header: list[str], asked: Mapping[str, Any], fixed: Sequence[str], findings: Findings
    ) -> None:
        self.header, self.findings = header, findings
        self.keys = set(map(name_key, header)) if fixed else None
        self.event, self.start = self._find(asked["event"]), self._find(asked["start"])
        self.prediction = self._find(asked["prediction"], optional=True)
        if asked["prediction"] and not self.prediction:
            findings.notes.append(f"This file has no column {quote(asked['prediction'])} of predictions.")
        self.ends = self._find(asked["time"] + asked["end"])
        self.outcome = self.event + self.start + self.ends
        chosen = self._find(fixed or asked["features"])
        self.keep, self.as_labels, self.as_numbers, excluded = (
            self._find(asked[key], optional=True) for key in ("keep", "categorical", "numeric", "exclude")
        )
        self.where, self.missing, self.not_missing = (
            self._by_column(asked[key], key != "where") for key in ("where", "missing", "not_missing")
        )
        self.keep = chosen + self.keep
        available = set(self.keep if chosen else header) - {*self.outcome, *self.prediction, *excluded}
        self.features = chosen if fixed else [name for name in header if name in available]
        self._check()

    def _find(self, wanted: Sequence[str], optional: bool = False) -> list[str]:
        if optional and self.keys is not None:
            names = [name for entry in wanted for name in (entry, *entry.split(","))]
            wanted = [name for name in names if name_key(name) in self.keys]
        try:
            return find_columns(self.header, wanted) if wanted else []
        except InputError as error:
            self.findings.problem(str(error))
            return []

    def _by_column(self, entries: list[str], optional: bool) -> defaultdict[str | None, list[str]]:
        """Entries such as "age=999" by column, and those such as "999" under ``None``."""
        values: defaultdict[str | None, list[str]] = defaultdict(list)
        for entry in entries:
            name, _, value = entry.partition("=") if re.match(r"[^=]*\w[^=]*=", entry) else ("", "", entry)
            for column in self._find([name], optional) if name else [None]:
                values[column].append(value)
        return values

    def _check(self) -> None:
        problem = self.findings.problem
        if len(set(self.outcome)) < len(self.outcome):
            problem("The event and the follow-up must be in different columns.")
        if clash := [name for name in [*self.keep, *self.where, *self.prediction] if name in self.outcome]:
            problem(f"{quote(clash)} is part of the outcome, so it cannot be a feature or choose the rows.")
        if clash := [name for name in self.as_labels if name in self.as_numbers]:
            problem(f"{quote(clash)} cannot be both categorical and numeric.")
        if None in self.where:
            problem(f"Name a column and its value, as in {option('where', ['PARAMCD=OS'])}")
        if len(self.features) > MOST_FEATURES:
            problem(
                f"There are {len(self.features):,} features, and the limit is {MOST_FEATURES}. Choose fewer "
                f"with {option('features')}"
            )

    def to_read(self) -> list[str]:
        """The columns in use, and those that may show what a row is, whether they are used or not."""
        used = {*self.outcome, *self.prediction, *self.features, *self.where, *self.header[:100]}
        used |= {f"{name} (2)" for name in self.outcome}
        return [name for name in self.header if name in used or says_what_rows_are(name)]
