"""The decorator for every inner loop: compiled by numba on first use, and cached between runs."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba import njit

_DIGEST = sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()[:8]


def compiled(inner: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit`` with a cache. An ``inner`` loop can be called only from other loops.

    A loop cannot allocate or return an array, so its caller passes them in. That, and few calls between
    loops, keeps the first use from compiling for long. Dividing by zero gives infinity or NaN, as in NumPy.
    """
    options = {"_nrt": False, "no_cfunc_wrapper": True, "no_cpython_wrapper": inner, "forceinline": inner}

    def decorate(function: Callable[..., Any]) -> Any:
        # numba watches only a function's own file, so an update to a loop that it calls would go unnoticed.
        function.__qualname__ += f"_{_DIGEST}"
        jit = partial(njit, function, error_model="numpy", fastmath={"reassoc", "contract"}, **options)
        try:
            return jit(cache=True)
        except RuntimeError as error:
            if "no locator available" not in str(error):
                raise
        _warn_of_no_cache()
        return jit()

    return decorate


@cache  # once, not for each loop
def _warn_of_no_cache() -> None:
    warnings.warn(
        "Neither the package's folder nor your home can be written to, so every run compiles the inner loops "
        "again. To keep them, set NUMBA_CACHE_DIR to a folder of your own.",
        stacklevel=1,
    )
