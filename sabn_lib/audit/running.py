"""Execute the audit's notebook, and write what it found."""

import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from joblib import cpu_count
from nbformat import NotebookNode

from sabn_lib.audit.folder import check_folder, write_files
from sabn_lib.audit.report import heading_of, plain_answer, render_report, saved_tables
from sabn_lib.book import execute_notebook, read_source
from sabn_lib.sources import book_sources

NOTEBOOK = book_sources() / "notebooks" / "14_your_cohort.ipynb"
REPORT, EXECUTED = "report.html", "report.ipynb"
TABLES = [
    f"{name}.csv"
    for name in (
        *("blankets", "ranking", "risks", "differences", "calibration", "decisions", "prediction"),
        *("validation", "validation_calibration", "hazard_ratios", "drift", "restricted_means", "columns"),
    )
]
INTRODUCTION = (
    "# Your cohort\n\nThis notebook computed `report.html`. To rerun or extend it, copy it into a folder "
    "with the files that the next cell names."
)
MOST_JOBS = 8  # each one pays for its own imports and its own copy of the cohort


def run_audit(parameters: dict[str, Any], out: Path) -> None:
    """Run the notebook with a value for each of its parameters, and write its results to ``out``."""
    check_folder(out, [REPORT, EXECUTED, *TABLES])
    paths = {key: value for key, value in parameters.items() if isinstance(value, Path)}
    notebook = _without_lessons(read_source(NOTEBOOK))
    template = _parameters_cell(notebook).source
    parameters = parameters | {"n_jobs": parameters["n_jobs"] or min(cpu_count(), MOST_JOBS)}
    full_paths = {key: str(path.absolute()) for key, path in paths.items()}
    _parameters_cell(notebook).source = _fill_in(template, parameters | full_paths)
    notebook = _execute(notebook, 1 if parameters["scheduler"] else parameters["n_jobs"])

    names = {key: path.name for key, path in paths.items()}  # a folder's name can say whose data these are
    if len(set(names.values())) < len(names):
        names["validation"] = f"second/{names['validation']}"
    _parameters_cell(notebook).source = _fill_in(template, parameters | names)
    _move_warnings_to_terminal(notebook)
    files = {
        REPORT: render_report(notebook, names.get("file", "a bundled cohort")).encode(),
        EXECUTED: nbformat.writes(notebook).encode(),
        **saved_tables(notebook),
    }
    write_files(out, files, obsolete=[name for name in TABLES if name not in files])
    answer = plain_answer(notebook).encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)
    print(f"\n{answer}\n\nThe full report is {out / REPORT}")


def _tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def _without_lessons(notebook: NotebookNode) -> NotebookNode:
    first_exercise = next(at for at, cell in enumerate(notebook.cells) if "exercise" in _tags(cell))
    notebook.cells = [cell for cell in notebook.cells[:first_exercise] if "book-only" not in _tags(cell)]
    notebook.cells[0].source = INTRODUCTION
    return notebook


def _parameters_cell(notebook: NotebookNode) -> NotebookNode:
    return next(cell for cell in notebook.cells if "parameters" in _tags(cell))


def _fill_in(template: str, values: dict[str, Any]) -> str:
    """The parameters cell with these values. Papermill would add a second cell, which overrides any edit."""
    comments = dict(re.findall(r"^(\w+) = .*(  # .*)", template, flags=re.MULTILINE))
    return "\n".join(f"{name} = {value!r}{comments.get(name, '')}" for name, value in values.items())


def _execute(notebook: NotebookNode, n_jobs: int) -> NotebookNode:
    steps = [heading for cell in notebook.cells if (heading := heading_of(cell))]
    started = time.monotonic()

    def show_progress(cell: NotebookNode) -> None:
        if (heading := heading_of(cell)) in steps:
            step = f"{steps.index(heading) + 1:>2}/{len(steps)}"
            print(f"[{step}] {time.monotonic() - started:4.0f} s  {heading}", file=sys.stderr, flush=True)

    startup = f"from sabn_lib.audit.workload import start_workers; start_workers({n_jobs})"
    # In an empty folder, so that no script of the user's is imported in place of a library.
    with TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        return execute_notebook(notebook, Path(empty), on_cell=show_progress, startup=startup)


def _move_warnings_to_terminal(notebook: NotebookNode) -> None:
    """A warning can quote a path or a patient's value, so it is shown but not stored."""
    for cell in notebook.cells:
        for output in [output for output in cell.get("outputs", []) if output.output_type == "stream"]:
            print(output.text, end="", file=sys.stderr)
            cell.outputs.remove(output)
