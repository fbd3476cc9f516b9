"""The feature that is set, the values that it is set to, and the checks on both."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sabn_lib.errors import InputError
from sabn_lib.models.inference import Overlaps
from sabn_lib.models.plain import level_code
from sabn_lib.search import Sample

EXPOSURE = 0  # its number among a sample's features: first, so that of two duplicates it is the one kept
PERCENTILES = [10, 25, 50, 75, 90]
FEW_VALUES = len(PERCENTILES)  # a number with no more than this, such as a 0/1 arm, stands for groups


class Settings(NamedTuple):
    """The rows of the table, the reference first."""

    labels: list[Any]
    values: np.ndarray  # as the sample holds them: a code for a level
    are_groups: bool  # whether each is a level, or a value that a group of patients share


def choose_settings(sample: Sample, at: Iterable[Any] | None, reference: Any) -> Settings:
    """The levels or values asked for, or the usual ones."""
    name, levels, values = sample.names[EXPOSURE], sample.levels[EXPOSURE], sample.values[EXPOSURE]
    distinct = np.unique(values)
    present = [] if levels is None else [levels[code] for code in distinct]
    if at is not None:
        wanted = np.atleast_1d(at).tolist() if np.isscalar(at) else list(at)
    else:
        wanted = present or _usual_values(values, distinct)
    if not wanted:
        raise InputError("at must name at least one level.")
    if reference is not None:
        wanted = [reference, *wanted]
    if levels is not None:
        places = list(dict.fromkeys(level_code(name, present, level) for level in wanted))
        return Settings([present[place] for place in places], distinct[places], True)
    low, high = distinct[[0, -1]]
    if outside := [value for value in wanted if not isinstance(value, Real) or not low <= value <= high]:
        raise InputError(f"{name!r} runs from {low:g} to {high:g}, so it cannot be set to {outside[0]!r}.")
    wanted = list(dict.fromkeys(wanted))
    are_groups = len(distinct) <= FEW_VALUES and bool(np.isin(wanted, distinct).all())
    return Settings(wanted, np.array(wanted, float), are_groups)


def _usual_values(values: np.ndarray, distinct: np.ndarray) -> list[float]:
    usual = np.unique(np.percentile(values, PERCENTILES, method="nearest"))
    shown = distinct if len(distinct) <= FEW_VALUES else usual if len(usual) > 1 else distinct[[0, -1]]
    return [int(value) if value.is_integer() else value for value in shown.tolist()]


def check_usable(exposure: Hashable, left_out: dict[Hashable, str]) -> None:
    """Refuse an exposure that was left out of the model."""
    if exposure in left_out:
        raise InputError(f"The exposure {exposure!r} cannot be used: {left_out[exposure]}.")


def check_free(exposure: Hashable, rows: Iterable[int], overlaps: Overlaps) -> None:
    """Refuse an exposure, with these rows of the design, that the adjustment set partly determines."""
    if tied := [name for row in rows for name in overlaps.partners.get(row, [])]:
        raise InputError(
            f"The exposure {exposure!r} cannot change while {list(dict.fromkeys(tied))} stay fixed: some of "
            "their levels always go together. Merge those levels, or choose other columns with adjust=."
        )
