"""From a table and an outcome to samples."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from sabn_lib.encoding import (
    MIN_EVENTS,
    CutRule,
    Encoder,
    Missing,
    check_survival,
    competing_events,
    screen_features,
)
from sabn_lib.errors import InputError
from sabn_lib.scores import risk_order
from sabn_lib.search.imputation import impute
from sabn_lib.search.sample import Sample

Binary = tuple[np.ndarray, np.ndarray]  # who had the event, and each patient's weight
SEARCH_COMPLETIONS = 10  # each multiplies the cost of a search


def usable_features(
    X: pd.DataFrame, y: np.ndarray, keep: Collection[Hashable], min_events: int = MIN_EVENTS
) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """Check a cohort. Returns the columns to use, and why each of the others is left out."""
    check_survival(y, len(X), min_events, tie=False)
    left_out = screen_features(X, y, keep)
    usable = X.drop(columns=list(left_out)) if left_out else X
    if usable.columns.empty:
        raise InputError(f"X has no column that can serve as a feature. Left out: {left_out}.")
    return usable, left_out


class TrainingSet:
    """Screened patients to learn from. Searches and models that share one code, impute and bin only once.

    Features are sorted by name, so that the order of the columns cannot matter.
    """

    def __init__(self, X: pd.DataFrame, y: np.ndarray, most_completions: int = SEARCH_COMPLETIONS) -> None:
        self.X, self.y, self._most_completions = X, y, most_completions
        self._encoders: dict[bool, Encoder] = {}
        self._samples: dict[Hashable, Sample] = {}
        self._cuts: dict[Hashable, dict[Hashable, np.ndarray]] = {}
        self._read: dict[bool, tuple[Sample, dict[Hashable, np.ndarray]]] = {}

    def encoder(self, missing: Missing) -> Encoder:
        """The levels and fill values behind the samples."""
        if missing not in get_args(Missing):
            raise InputError(f'missing must be "impute", "drop", "level" or "fill", not {missing!r}.')
        if (as_level := missing == "level") not in self._encoders:
            encoder = Encoder("level" if as_level else "fill", unseen="fill")
            self._encoders[as_level] = encoder.fit(self.X, self.y)
        return self._encoders[as_level]

    def _filled(self, missing: Missing) -> tuple[Sample, dict[Hashable, np.ndarray]]:
        """Everyone, unsorted and with the encoder's fill values, and the rows that each column lacks."""
        encoder = self.encoder(missing)
        if (as_level := missing == "level") not in self._read:
            event, time = check_survival(self.y, len(self.X))
            read = {name: encoder.read(name, self.X[name]) for name in sorted(self.X.columns, key=str)}
            values, levels = [column for column, _ in read.values()], list(map(encoder.levels_.get, read))
            everyone = Sample(list(read), values, levels, event, competing_events(self.y), time)
            self._read[as_level] = everyone, {name: rows for name, (_, rows) in read.items() if rows.size}
        return self._read[as_level]

    def cuts(self, cut_rule: CutRule, missing: Missing) -> dict[Hashable, np.ndarray]:
        """Where to bin each number. As in the paper, values filled by the median count."""
        everyone, blanks = self._filled(missing)
        unknown = {} if missing in ("fill", "level") else blanks
        if (key := (cut_rule, bool(unknown))) not in self._cuts:
            self._cuts[key] = {
                name: cut_rule(_known(values, unknown[name]) if name in unknown else values)
                for name, values, levels in zip(everyone.names, everyone.values, everyone.levels, strict=True)
                if levels is None
            }
        return self._cuts[key]

    def sample(self, missing: Missing, seed: int | None = 0, binary: Binary | None = None) -> Sample:
        """The patients to analyse: all of them, or those to whom a binary outcome gives weight."""
        everyone, blanks = self._filled(missing)
        key = missing, seed, binary and (binary[0].tobytes(), binary[1].tobytes())
        if key in self._samples:
            return self._samples[key]
        used = np.ones(len(everyone.time), bool) if binary is None else binary[1] > 0
        if binary is not None:
            everyone = replace(everyone, event=binary[0], weight=binary[1])
        if missing == "drop":
            _drop_incomplete(used, blanks, everyone)
        rows = _sorted_rows(everyone, by_features=missing == "impute" and bool(blanks))
        sample = everyone.take(rows := rows[used[rows]])
        if missing == "impute":
            gaps = {name: np.flatnonzero(np.isin(rows, blank)) for name, blank in blanks.items()}
            sample = impute(sample, gaps, self._most_completions, seed)
        self._samples[key] = sample
        return sample


def _known(values: np.ndarray, blank: np.ndarray) -> np.ndarray:
    return np.delete(values, blank) if len(blank) < len(values) else values


def _drop_incomplete(used: np.ndarray, blanks: dict[Hashable, np.ndarray], everyone: Sample) -> None:
    for rows in blanks.values():
        used[rows] = False
    n_events = int(everyone.event[used].sum())
    one_class = everyone.weight is not None and n_events == used.sum()
    if blanks and (n_events < min(MIN_EVENTS, everyone.event.sum()) or one_class):
        raise InputError(
            f"Only {used.sum():,} patients have every feature, and {n_events} of them the event. "
            f'Use missing="impute", or leave out {max(blanks, key=lambda name: len(blanks[name]))!r}.'
        )


def _sorted_rows(sample: Sample, by_features: bool) -> np.ndarray:
    """Risk order; for a binary outcome, survivors first."""
    if not by_features:
        timed = sample.weight is None
        return risk_order(sample.event, sample.time) if timed else np.lexsort((-sample.time, sample.event))
    # Random draws follow the order of the rows, so the features, and not the file, settle its ties.
    mixes = np.zeros((2, len(sample.time)))
    for at, (values, levels) in enumerate(zip(sample.values, sample.levels, strict=True)):
        mixes[int(levels is None)] += np.cos(at) * (values - values.mean()) / (values.std() or 1)
    outcome = (sample.competing, sample.event, -sample.time) if sample.weight is None else (sample.event,)
    return np.lexsort((*mixes, *outcome))
