"""The one notebook runner: papermill, on this interpreter, in threads that Ctrl-C can stop."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from threading import Event
from typing import Any

import papermill
import zmq
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from sabn_lib.book import kernel
from sabn_lib.book.notebooks import read_source
from sabn_lib.errors import InputError

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
KERNEL_ENVIRONMENT = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",  # a user's own backend would lose the figures
    "PYTHONHASHSEED": "0",
    **dict.fromkeys(
        ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
    ),
}


@dataclass(frozen=True)
class Run:
    """A notebook to execute in the folder ``cwd``.

    ``on_cell`` is called as each cell starts. The kernel runs the code ``startup`` before the first.
    """

    notebook: NotebookNode
    cwd: Path
    parameters: Mapping[str, Any] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    on_cell: Callable[[NotebookNode], object] = lambda cell: None
    startup: str = "pass"


def execute_notebook(
    source: Path | NotebookNode, cwd: Path, parameters: Mapping[str, Any] | None = None, **options: Any
) -> NotebookNode:
    """Return an executed copy of ``source``, with nothing in it that varies between runs. No file is written.

    A cell's ``InputError`` or ``OSError`` is raised here as itself, and any other failure as
    ``papermill.PapermillExecutionError``. The ``options`` are the other fields of ``Run``.
    """
    notebook = read_source(source) if isinstance(source, Path) else source
    with runner(n_kernels=1) as submit:
        return submit(Run(notebook, cwd, parameters or {}, **options)).result()


@contextmanager
def runner(n_kernels: int) -> Iterator[Callable[[Run], Future[NotebookNode]]]:
    """Yield a function that queues a run. Leaving the block, as Ctrl-C does, ends every kernel."""
    stop, threads = Event(), ThreadPoolExecutor(n_kernels)

    def is_news(record: logging.LogRecord) -> bool:
        return not stop.is_set()  # the death of a kernel that we ended is none

    log = logging.getLogger("papermill")
    log.addFilter(is_news)
    try:
        yield lambda run: threads.submit(_execute, run, stop)
    finally:
        stop.set()
        threads.shutdown(cancel_futures=True)
        log.removeFilter(is_news)


def _execute(run: Run, stop: Event) -> NotebookNode:
    try:
        with closing(ensure_event_loop()):  # Jupyter would leave this thread's loop open
            notebook = papermill.execute_notebook(
                run.notebook,
                None,
                parameters=dict(run.parameters),
                kernel_name=NATIVE_KERNEL_NAME,
                progress_bar=False,
                start_timeout=300,
                kernel_manager_class=_kernel_manager(run, stop),
                extra_arguments=[f"--ext={kernel.__name__}", f"--IPKernelApp.code_to_run={run.startup}"],
                on_cell_start=lambda cell, cell_index: run.on_cell(cell),
                on_cell_error=kernel.raise_handed_over,
                record_timing=False,
                coalesce_streams=True,
            )
    except DeadKernelError:
        raise InputError("The kernel was stopped from outside, most likely for lack of memory.") from None
    return _without_run_details(notebook)


def _kernel_manager(run: Run, stop: Event) -> type[AsyncKernelManager]:
    class Kernel(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # With no folders to search, "python3" is this interpreter, whatever the user has registered.
            specs = KernelSpecManager(kernel_dirs=[])
            encryption = "auto" if zmq.has("curve") else "disabled"
            super().__init__(kernel_spec_manager=specs, transport_encryption=encryption, **options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            variables = {**os.environ, **KERNEL_ENVIRONMENT, **run.environment}
            await super().start_kernel(cwd=str(run.cwd), env=variables, **options)
            self.watch()
            # While the kernel boots. On a new machine this announces a font cache, which no cell may do.
            import_module("matplotlib.font_manager")

        async def shutdown_kernel(self, **_: Any) -> None:  # type: ignore[override]
            # A kernel that is asked to stop waits seconds for joblib's helper, which is waiting for it.
            await self.signal_kernel(signal.SIGTERM)
            await self.finish_shutdown(pollinterval=0.01)

        def watch(self) -> None:
            if not self.has_kernel:
                return
            if stop.is_set():
                self.killing = asyncio.ensure_future(self.signal_kernel(signal.SIGTERM))
            else:
                asyncio.get_running_loop().call_later(0.1, self.watch)

    return Kernel


def _without_run_details(notebook: NotebookNode) -> NotebookNode:
    del notebook.metadata["papermill"]
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info.pop("version", None)
    for cell in notebook.cells:
        del cell.metadata["papermill"]
        if not cell.metadata.get("tags"):
            cell.metadata.pop("tags", None)
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.id = "injected-parameters"
        if cell.cell_type == "code":
            # A widget has a random id, and does nothing without its kernel.
            cell.outputs = [output for output in cell.outputs if WIDGET_VIEW not in output.get("data", {})]
    return notebook


def find_fault(notebook: NotebookNode) -> str | None:
    """Why an executed notebook is unfit to publish: a traceback, text on stderr or a cell that never ran."""
    for number, cell in enumerate(notebook.cells, start=1):
        if cell.cell_type != "code" or not cell.source.strip():
            continue
        if cell.execution_count is None:
            return f"cell {number} was not executed"
        for output in cell.outputs:
            if output.output_type == "error":
                return f"cell {number} holds a traceback: {output.ename}: {output.evalue}"
            if output.get("name") == "stderr":
                return f"cell {number} wrote to stderr: {output.text.strip()}"
    return None
