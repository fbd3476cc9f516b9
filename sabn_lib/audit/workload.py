"""How much resampling an audit does, and where."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from threading import Thread
from typing import TYPE_CHECKING

import joblib
import numpy as np

from sabn_lib.book import collect_seldom
from sabn_lib.errors import InputError, require_extra

if TYPE_CHECKING:
    import pandas as pd

USUAL_RESAMPLES, USUAL_SPLITS = 100, 50
FEWEST_RESAMPLES, FEWEST_SPLITS = 10, 5
USUAL_CELLS = 60_000  # the largest table, in patients times features, that gets the usual counts
MOST_COPIES = 10
CONNECT_SECONDS = 5


def plan_resampling(X: "pd.DataFrame", n_resamples: int | None, n_splits: int | None) -> tuple[int, int]:
    """The counts asked for. Any that is ``None`` falls with the square root of a large table's size."""
    # A table with blanks is analysed once for each imputation: about one for each percent of patients.
    copies = np.clip(100 * X.isna().any(axis=1).mean(), 1, MOST_COPIES)
    share = min(1.0, float(np.sqrt(USUAL_CELLS / (copies * X.size))))
    return (
        n_resamples or max(FEWEST_RESAMPLES, 10 * round(share * USUAL_RESAMPLES / 10)),
        n_splits or max(FEWEST_SPLITS, 5 * round(share * USUAL_SPLITS / 5)),
    )


def _prepare_worker() -> None:
    collect_seldom()
    import_module("sabn_lib.evaluation.model_comparison")
    # numba loads the rest of itself at the first call.
    import_module("sabn_lib.scores").concordance([True, False], [1, 2], [1, 0])


def start_workers(n_jobs: int) -> None:
    """Have joblib's workers do their imports while this process does its own."""
    if n_jobs == 1:
        return
    run = joblib.Parallel(n_jobs, return_as="generator", batch_size=1)
    Thread(target=list, args=[run([joblib.delayed(_prepare_worker)()] * n_jobs)], daemon=True).start()


@contextmanager
def workers(n_jobs: int, scheduler: str | None) -> Iterator[int]:
    """Send joblib's work to a Dask scheduler, if there is one. Yields the ``n_jobs`` to use meanwhile."""
    if scheduler is None:
        yield n_jobs
        return
    require_extra("dask", "--scheduler", "distributed")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        installed = client.run(find_spec, "sabn_lib")
        if not installed:
            raise InputError(f"The Dask scheduler at {scheduler} has no workers.")
        if lacking := [worker for worker, found in installed.items() if found is None]:
            raise InputError(f"Install this package on the Dask workers that lack it: {', '.join(lacking)}.")
        with joblib.parallel_config(backend="dask"):
            yield -1
