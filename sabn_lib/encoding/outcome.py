"""The one outcome: who had the event, who had a competing one, and when follow-up ended."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sabn_lib.errors import InputError

MIN_EVENTS = 10
TIED_TIMES = np.sqrt(np.finfo(float).eps)  # as a share of the mean time; R's survival uses the same


def make_outcome(time: ArrayLike, event: ArrayLike, competing: ArrayLike | None = None) -> np.ndarray:
    """The outcome, ``y``, that every function here takes.

    Parameters
    ----------
    time : array of numbers
        When each patient's follow-up ended, in any unit. Zero is valid.
    event : array of bool
        Whether it ended in the event of interest, as in ``status == "dead"``.
    competing : array of bool, optional
        Whether it ended in something that rules that event out, as a transplant does for death on a
        waiting list. A patient with neither flag is censored.

    Returns
    -------
    structured array
        The fields ``event`` and ``time``, which is scikit-survival's array, and then ``competing`` if
        any patient has that flag.

    Examples
    --------
    >>> make_outcome([5, 12, 30], event=[True, False, False], competing=[False, True, False])
    """
    fields = {"event": _flags(event, "event"), "time": _numbers(time)}
    if competing is not None:
        fields["competing"] = _flags(competing, "competing")
    if len({values.shape for values in fields.values()}) > 1 or fields["time"].ndim != 1:
        shapes = ", ".join(f"{name} has shape {values.shape}" for name, values in fields.items())
        raise InputError(f"The outcome needs one value for each patient, but {shapes}.")
    if competing is not None and not fields["competing"].any():
        del fields["competing"]
    y = np.empty(len(fields["time"]), [(name, values.dtype) for name, values in fields.items()])
    for name, values in fields.items():
        y[name] = values
    _read(y)
    return y


def _numbers(time: ArrayLike) -> np.ndarray:
    values = np.asarray(time)
    if values.dtype.kind == "O":
        values = np.array(np.where(pd.isna(values), np.nan, values).tolist())
    if values.dtype.kind not in "iuf":
        raise InputError(
            f"The time must be a number, such as months, but it has the type {values.dtype}. "
            "The order is make_outcome(time, event)."
        )
    return values.astype(float)


def _flags(flags: ArrayLike, name: str) -> np.ndarray:
    values = np.asarray(flags)
    if values.dtype != bool and not set(values.ravel().tolist()) <= {0, 1}:
        raise InputError(
            f"The flag {name!r} must be true/false or 0/1, with nothing missing. Say what each code means, "
            "as in make_outcome(time, status == 1, competing=status == 2)."
        )
    return np.ascontiguousarray(values, bool)


def list_rows(rows: np.ndarray, most: int = 5) -> str:
    """Row numbers for an error message."""
    shown = ", ".join(str(row) for row in rows[:most])
    return shown if len(rows) <= most else f"{shown} and {len(rows) - most:,} more"


def _read(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if y is None:
        raise InputError("This requires y to be passed, but the target y is None. See make_outcome.")
    fields = list(getattr(getattr(y, "dtype", None), "names", None) or ())
    if len(fields) > 2 and fields[2:] != ["competing"]:
        raise InputError(
            f"y has the fields {fields}. Delayed entry and (start, stop) rows are not supported: "
            "follow-up must begin at time zero, with one row for each patient. See make_outcome."
        )
    if len(fields) < 2 or y.dtype[1].kind not in "iuf":
        raise InputError(
            "y must be a structured array of an event flag and then a time, "
            "as from make_outcome(time, event)."
        )
    event, time = _flags(y[fields[0]], fields[0]), np.ascontiguousarray(y[fields[1]], dtype=np.float64)
    for fault, rows in {
        "The time is missing or infinite": ~np.isfinite(time),
        "The time is negative": time < 0,
        "Only the first event counts, but both it and a competing one are set": event & competing_events(y),
    }.items():
        if rows.any():
            raise InputError(f"{fault} in rows {list_rows(np.flatnonzero(rows))} (counted from 0).")
    return event, time


def _tie_near_times(time: np.ndarray) -> np.ndarray:
    """Times that differ only by rounding error, as 0.1 + 0.2 and 0.3 do, all take the smallest."""
    ordered = np.sort(time)
    gaps = np.diff(ordered)
    is_near = gaps <= TIED_TIMES * ordered.sum() / max(len(time), 1)
    if not gaps[is_near].any():
        return time
    tied = np.empty_like(time)
    tied[np.argsort(time)] = np.maximum.accumulate(np.where(np.r_[False, is_near], 0, ordered))
    return tied


def check_survival(
    y: np.ndarray, n_rows: int | None = None, min_events: int = 1, tie: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return ``(event, time)`` from an outcome, or say what is wrong with it.

    This is the view that a hazard needs, in which a competing event only ends follow-up. A risk also needs
    ``competing_events``. Time zero is valid: the patient is at risk at that instant. Times that differ only
    by rounding error are made equal, unless ``tie`` is false.
    """
    event, time = _read(y)
    if n_rows is not None and n_rows != len(time):
        raise InputError(f"X has {n_rows:,} rows but y has {len(time):,}.")
    n_events = int(event.sum())
    if n_events < min_events:
        found = f"Too few events: {n_events}" if n_events else "There are no events"
        raise InputError(f"{found}. This analysis needs at least {min_events}.")
    return event, _tie_near_times(time) if tie else time


def competing_events(y: np.ndarray) -> np.ndarray:
    """Whether each patient's follow-up ended in a competing event."""
    has_field = "competing" in (y.dtype.names or ())[2:]
    return _flags(y["competing"], "competing") if has_field else np.zeros(len(y), bool)
