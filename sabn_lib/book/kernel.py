"""An IPython extension that hands a cell's exception to the runner, which otherwise gets only its text."""

import base64
import gc
import pickle
from typing import Any

from sabn_lib.errors import InputError

MIME_TYPE = "application/vnd.sabn.exception"


def collect_seldom() -> None:
    """In a process of our own, spare the fifth of import time that goes on looking for garbage."""
    gc.set_threshold(100_000)


def load_ipython_extension(shell: Any) -> None:
    def hand_over(result: Any) -> None:
        # The two kinds that a user can mend. Any other is a bug, for which the traceback serves better.
        if isinstance(error := result.error_in_exec, InputError | OSError):
            shell.display_pub.publish({MIME_TYPE: base64.b64encode(pickle.dumps(error)).decode()})

    collect_seldom()
    shell.events.register("post_run_cell", hand_over)


def raise_handed_over(cell: Any, **_: Any) -> None:
    """In the runner's process, raise the exception that ``cell`` raised in the kernel's."""
    for output in cell.outputs:
        if packed := output.get("data", {}).get(MIME_TYPE):
            raise pickle.loads(base64.b64decode(packed))
