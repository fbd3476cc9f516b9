"""The time that each patient loses to the event before a horizon: as predicted, and as observed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sabn_lib.models.restricted_mean.strata import StratifiedCox
from sabn_lib.search import Sample

N_BLOCKS = 64  # of events, at most. Pairing each patient with each event would take quadratic time.


class _Block(NamedTuple):
    """Some of a group's events, lumped into one jump of its hazards."""

    time: float
    steps: np.ndarray  # by cause
    loss: float  # the mean time lost by an event in it


class TimeLost:
    """Models of the event, of any competing event and of censoring, each with a baseline for every group.

    An event at time t loses ``tau - t``. A competing event loses nothing, nor does reaching ``tau``.
    """

    def __init__(self, sample: Sample, matrix: np.ndarray, groups: Sequence[np.ndarray], tau: float) -> None:
        self._matrix, self._groups, self._tau = matrix, groups, tau
        self._time, early = np.minimum(sample.time, tau), sample.time < tau
        causes = [flag & early for flag in (sample.event, sample.competing) if (flag & early).any()]
        self._loss = sample.event * (tau - self._time)
        self._is_known = sample.event | sample.competing | ~early
        self._causes = [StratifiedCox(matrix, groups, flag, self._time) for flag in causes]
        # Where an event and a censoring tie, the event comes first.
        self._exit = np.where(self._is_known, np.nextafter(self._time, -np.inf), self._time)
        self._censoring = StratifiedCox(matrix, groups, ~self._is_known, self._exit)
        self._blocks = [self._lump(group) for group in range(len(groups))]

    def _lump(self, group: int) -> list[_Block]:
        baselines = [cause.baseline(group) for cause in self._causes]
        times = np.unique(np.concatenate([baseline.times for baseline in baselines]))
        block = np.arange(len(times))
        if len(times) > N_BLOCKS:  # no block has many events, or spans much time
            progress = (block / len(times) + times / self._tau) / 2
            block = np.unique((N_BLOCKS * progress).astype(int), return_inverse=True)[1]
        sizes = np.bincount(block)
        places = [block[np.searchsorted(times, baseline.times)] for baseline in baselines]
        steps = [np.bincount(at, each.steps, len(sizes)) for at, each in zip(places, baselines, strict=True)]
        middles = times[sizes.cumsum() - 1 - sizes // 2]
        return list(map(_Block, middles, np.transpose(steps), self._tau - np.bincount(block, times) / sizes))

    def _changes(self, group: int, matrix: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        """From the last jump back: its time, and how far outliving it lowers the loss that is expected."""
        ratios = np.array([cause.ratios(matrix) for cause in self._causes])
        ahead = np.zeros(matrix.shape[1])
        for time, steps, loss in self._blocks[group][::-1]:
            hazard = steps @ ratios
            change = np.expm1(-hazard) * (ahead - loss * steps[0] * ratios[0] / hazard)
            ahead += change
            yield time, change

    def predicted(self, group: int, matrix: np.ndarray) -> np.ndarray:
        """What these patients would be expected to lose in this group."""
        return sum((change for _, change in self._changes(group, matrix)), np.zeros(matrix.shape[1]))

    def residuals(self) -> np.ndarray:
        """Each patient's loss less its prediction, made unbiased for censoring (augmented weighting).

        It is a sum of surprises, each divided by the chance of still being under follow-up to show it. Right
        models of the outcome give each surprise a mean of zero, and a right one of censoring makes up for
        those that go unseen: either is enough.
        """
        residuals = np.empty(len(self._time))
        for group, rows in enumerate(self._groups):
            matrix, exits = self._matrix[:, rows], self._exit[rows]
            weight = _Weights(self._censoring, group, matrix)
            surprises, foreseen = np.zeros((2, len(rows)))
            for time, change in self._changes(group, matrix):
                outlived = exits >= time
                surprises -= outlived * change * weight(time)
                foreseen += ~outlived * change
            last = self._is_known[rows] * (self._loss[rows] - foreseen)
            residuals[rows] = surprises + last * weight(exits)
        return residuals


class _Weights:
    """One over each patient's chance of being uncensored until a time."""

    def __init__(self, censoring: StratifiedCox, group: int, matrix: np.ndarray) -> None:
        self._times, *steps = censoring.baseline(group)
        self._fitted, self._crude = (np.r_[0, part.cumsum()] for part in steps)
        self._ratios = censoring.ratios(matrix)

    def __call__(self, time: float | np.ndarray) -> np.ndarray:
        passed = np.searchsorted(self._times, time)
        # Nobody may outweigh the group's usual patient by more than the root of its size.
        most = self._crude[passed] + np.log(len(self._ratios)) / 2
        return np.exp(np.minimum(self._ratios * self._fitted[passed], most))
