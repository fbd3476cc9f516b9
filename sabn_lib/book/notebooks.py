"""The chapters' sources, apart from whatever JupyterLab saves into them. Run this module to tidy them."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from sabn_lib.errors import InputError
from sabn_lib.sources import book_sources

# The cell metadata in which editors keep a run's details and the state of the view.
EDITORS_KEYS = "collapsed deletable editable execution jupyter papermill scrolled trusted vscode"
LANGUAGE = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def find_notebooks(root: Path) -> list[Path]:
    """The numbered notebooks of the book in ``root``, but not JupyterLab's copies ("05_rmst-Copy1")."""
    return sorted(path for path in root.glob("notebooks/[0-9][0-9]_*.ipynb") if "-Copy" not in path.stem)


def read_source(path: Path) -> NotebookNode:
    """A notebook as its author wrote it, whether or not it has been run and saved since."""
    try:
        return parse_source(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} cannot be read as a notebook. {error}") from error


def parse_source(content: bytes) -> NotebookNode:
    notebook = nbformat.reads(content.decode(), as_version=4)
    notebook.metadata.update(nbformat.from_dict(LANGUAGE))
    for key in ("papermill", "widgets"):
        notebook.metadata.pop(key, None)
    notebook.cells = [cell for cell in notebook.cells if cell.source.strip()]
    for cell in notebook.cells:
        written = cell.metadata.keys() - EDITORS_KEYS.split()
        if cell.metadata.get("slideshow") == {"slide_type": ""}:  # JupyterLab's mark, and no choice
            written.remove("slideshow")
        cell.metadata = nbformat.from_dict({key: cell.metadata[key] for key in written if cell.metadata[key]})
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
        if is_folded(cell):
            cell.metadata.update(jupyter={"source_hidden": True})
    return notebook


def is_folded(cell: dict) -> bool:
    """Whether a cell's code starts out hidden, on the site and in JupyterLab alike."""
    code, tags = "".join(cell["source"]), cell["metadata"].get("tags")
    if cell["cell_type"] != "code":
        return False
    if tags:
        return bool({"hide-input", "hide-cell"} & set(tags))
    # A sentence that its output repeats, or a block of imports.
    return code.startswith("say(") or len(re.findall(r"^(?:import|from) ", code, re.MULTILINE)) >= 5


if __name__ == "__main__":
    for source in find_notebooks(book_sources()):
        nbformat.write(read_source(source), source)
