"""Recognise a column that gives the outcome away.

Each rule looks for a pattern that a feature known at baseline cannot have, however strong its effect.
"""

import re
from collections.abc import Hashable
from math import atanh, lgamma, log, sqrt, tanh
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

SLIPS = 0.02  # the share of patients on whom a leak may be wrong, as typed data is
LEAST_SURPRISE = log(1e6)  # a perfect pattern counts only if chance gives it under once in a million
SMALLEST_GROUP = 5
SMALLEST_SIDE = 40  # with fewer patients on one side of a cut, a strong effect can make it perfect
OUTCOME_WORDS = re.compile(
    r"\b(death|dead|died|deceased|alive|vital status|surv(ival|ived)?|mortality|censor(ed|ing)?|follow ?up|fu"
    r"|last (contact|seen|information)|recur\w*|relaps\w*|progress\w*|event|outcome|tumou?r status"
    r"|to metastas[ie]s"
    r"|os|dfs|pfs|dss|rfs|efs|dmfs|dfi|pfi)\b"
)
BASELINE_WORDS = re.compile(r"\b(prior|previous|history|family|baseline|predicted|risk|score|index)\b")


def name_words(name: Hashable) -> str:
    """A column's name as lower-case words: "daysTo_Death" gives "days to death"."""
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()))


def _log_choose(n: float, k: float) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def _midranks(codes: np.ndarray) -> np.ndarray:
    """Twice the ranks, less their mean."""
    counts = np.bincount(codes)
    return (2 * counts.cumsum() - counts - len(codes)).take(codes).astype(float)


def _correlation(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    if len(a) < 8 or not (spread := a.dot(a) * b.dot(b)):
        return 0.0, 0.0
    rho = min(max(a.dot(b) / sqrt(spread), -0.999999), 0.999999)
    return rho, tanh(atanh(abs(rho)) - 3.5 / sqrt(len(a) - 3))


def spearman(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The rank correlation of two arrays of ordered codes, and the least size that it can credibly have."""
    return _correlation(_midranks(first), _midranks(second))


class _Tally(NamedTuple):
    """Patients by a column's code or group, and by how follow-up ended."""

    events: np.ndarray
    censored: np.ndarray


class LeakFinder:
    """Holds what the rules need to know about one outcome, so that each column costs a few passes."""

    def __init__(self, event: np.ndarray, time: np.ndarray, competing: np.ndarray | None = None) -> None:
        self.event, self.time = event, time
        # A competing event is part of the outcome too: a date of transplant tells who did not die waiting.
        self.others = {}
        self.ended = event if competing is None else event | competing
        if competing is not None and competing.any():
            self.others["a competing event"] = LeakFinder(competing, time)
            self.others["an event of any kind"] = LeakFinder(self.ended, time)
        self.moment, self._event_rows = np.unique(time, return_inverse=True)[1], np.flatnonzero(event)
        self._n_events, self._n_censored = len(self._event_rows), len(event) - len(self._event_rows)
        self._sides = [
            (rows, _midranks(self.moment[rows])) for rows in map(np.flatnonzero, (self.ended, ~self.ended))
        ]
        at_risk = np.cumsum(np.bincount(self.moment)[::-1])[::-1]
        # Nelson-Aalen: the events and censorings expected of each patient if no feature mattered.
        self.expected_events, self.expected_censorings = (
            np.cumsum(np.bincount(self.moment, ended) / at_risk)[self.moment] for ended in (event, ~event)
        )

    def explain(
        self, name: Hashable, codes: np.ndarray, counts: np.ndarray, numbers: np.ndarray | None
    ) -> str | None:
        """Why a column is a leak, or ``None``.

        ``codes`` numbers its distinct values from 1, with 0 for missing, and ``counts`` has the rows with
        each code. ``numbers`` holds those values in rising order, if it is numeric.
        """
        endings = {"the event": self, **self.others}
        is_common, tallies = counts >= SMALLEST_GROUP, {}
        is_common[0] = True
        common = np.flatnonzero(is_common)
        for ending, finder in endings.items():
            events = np.bincount(codes.take(finder._event_rows), minlength=len(counts))
            tallies[ending] = finder._by_group(events[common], counts[common])
            if finder._tells_events(tallies[ending]) or (
                numbers is not None and finder._cut_tells_events(events[1:], counts[1:])
            ):
                return f"it tells who had {ending}"
        if numbers is not None and self._is_a_time(codes, numbers):
            return "it follows the survival time, as a second survival time does"
        for ending, finder in endings.items():
            if finder._marks_only_events(tallies[ending], codes, common):
                return f"it is filled in or set only for patients who had {ending}"
            if len(counts) == 3 and finder._splits_event_times(codes):
                return f"it tells whether {ending} came before a fixed time"
        words = name_words(name)
        named_as_outcome = OUTCOME_WORDS.search(words) and not BASELINE_WORDS.search(words)
        is_a_forecast = numbers is not None and len(numbers) > 10 and 0 <= numbers[0] <= numbers[-1] <= 1
        if (
            named_as_outcome
            and not is_a_forecast
            and self._is_related(tallies["the event"], None if numbers is None else codes)
        ):
            return "it is named like an outcome, and goes with this one"
        return None

    def _by_group(self, events: np.ndarray, counts: np.ndarray) -> _Tally:
        """The common values' tallies, after one for all the rare values, such as dates."""
        censored = counts - events
        return _Tally(
            np.append(self._n_events - events.sum(), events),
            np.append(self._n_censored - censored.sum(), censored),
        )

    @staticmethod
    def _is_near_perfect(errors: float, events: float, censored: float, n_groups: int) -> bool:
        surprise = _log_choose(events + censored, events) - n_groups * log(2)
        return errors <= SLIPS * min(events, censored) and surprise > LEAST_SURPRISE

    def _tells_events(self, groups: _Tally) -> bool:
        errors, n_groups = np.minimum(*groups).sum(), int(np.count_nonzero(groups.events + groups.censored))
        return self._is_near_perfect(errors, self._n_events, self._n_censored, n_groups)

    def _cut_tells_events(self, events: np.ndarray, counts: np.ndarray) -> bool:
        n_events, lead = events.sum(), (counts - 2 * events).cumsum()  # of the censored, up to each cut
        n_censored = lead[-1] + n_events
        errors = min(n_events + lead.min(), n_censored - lead.max())
        return min(n_events, n_censored) >= SMALLEST_SIDE and self._is_near_perfect(
            errors, n_events, n_censored, 2
        )

    def _marks_only_events(self, groups: _Tally, codes: np.ndarray, common: np.ndarray) -> bool:
        """A cause of death that is known for some deaths only.

        Patients at high risk are still censored as often as their time under follow-up predicts. Patients
        of an early era may never be censored, but their risk is ordinary. A leak has both signs.
        """
        events, censored = groups
        unmarked = censored.argmax()
        marked_events = self._n_events - events[unmarked]
        if (
            marked_events < self._n_events / 4
            or self._n_censored - censored[unmarked] > SLIPS * self._n_censored
        ):
            return False
        marked = codes != common[unmarked - 1] if unmarked else np.isin(codes, common)
        censorings_due = self.expected_censorings[marked].sum()
        if censorings_due < LEAST_SURPRISE or (marked & ~self.event).sum() > 2 * SLIPS * censorings_due:
            return False
        marked_due, unmarked_due = self.expected_events[marked].sum(), self.expected_events[~marked].sum()
        return bool(marked_events * unmarked_due > 3 * events[unmarked] * marked_due)

    def _follows_time(self, codes: np.ndarray, censored: bool) -> tuple[float, float]:
        rows, time_ranks = self._sides[censored]
        if (own := codes.take(rows)).all():
            return _correlation(_midranks(own), time_ranks)
        return spearman(own[own > 0], self.moment[rows[own > 0]])

    def _is_a_time(self, codes: np.ndarray, numbers: np.ndarray) -> bool:
        if len(numbers) < 3:
            return False
        rho_events, least_events = self._follows_time(codes, censored=False)
        if least_events > 0.98:
            return True
        # A year of diagnosis also fixes the censoring time, but a later year means a shorter one.
        if min(rho_events, least_events) > 0:
            rho_censored, least_censored = self._follows_time(codes, censored=True)
            if rho_censored > 0 and least_censored > 0.7:
                return True
        return rho_events > 0.2 and self._often_equals_time(np.r_[np.nan, numbers][codes])

    def _often_equals_time(self, values: np.ndarray) -> bool:
        """Disease-free time equals survival time, in whatever unit, for everyone who never relapsed."""
        usable = (values > 0) & (self.time > 0) & np.isfinite(values)
        pairs = np.unique(np.log(values[usable] / self.time[usable]) + 1j * self.time[usable])
        if len(pairs) < 15:
            return False
        ratios, times = pairs.real, pairs.imag
        ends = np.searchsorted(ratios, ratios + 0.01)
        start = (ends - np.arange(len(ends))).argmax()
        matched = np.unique(times[start : ends[start]])
        low, high = np.quantile(matched, [0.25, 0.75])
        return bool(len(matched) >= max(15, len(pairs) / 5) and high > 1.3 * low)

    def _splits_event_times(self, codes: np.ndarray) -> bool:
        """An outcome that is already binarized, such as "alive at two years"."""
        first, second = (self.time[self.event & (codes == code)] for code in (1, 2))
        smaller, total = min(len(first), len(second)), len(first) + len(second)
        if smaller < max(SMALLEST_SIDE, total / 10):
            return False
        return bool(first.max() <= second.min() or second.max() <= first.min()) and (
            np.ptp(first) + np.ptp(second) > 0
        )

    def _is_related(self, groups: _Tally, ordered_codes: np.ndarray | None) -> bool:
        if ordered_codes is not None:
            known = ordered_codes > 0
            if spearman(ordered_codes[known], self.moment[known])[1] > 0:
                return True
        events, censored = groups
        sizes, share = events + censored, self.event.mean()
        events, sizes = events[sizes > 0], sizes[sizes > 0]
        if len(sizes) < 2 or share in (0, 1):
            return False
        chi_square = ((events - share * sizes) ** 2 / (sizes * share * (1 - share))).sum()
        return bool(chdtrc(len(sizes) - 1, chi_square) < 0.001)
