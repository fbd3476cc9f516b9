"""A book of tiny notebooks, which can reach no cohort file and no server."""

import nbformat
import pytest

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


class TinyBook:
    def __init__(self, root):
        self.root = root
        (root / "notebooks").mkdir(parents=True)

    def write(self, name, *cells):
        cells = [nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(f"# {name}"), *cells])
        notebook.metadata.update(KERNEL)
        nbformat.write(notebook, self.source(name))
        return self.source(name)

    @staticmethod
    def run_in_jupyterlab(path):
        """Leave in a notebook what the autosave does after a run."""
        notebook = nbformat.read(path, 4)
        notebook.metadata.update(language_info={"name": "python", "version": "3.13.1"}, widgets={})
        notebook.metadata.update(kernelspec=KERNEL["kernelspec"] | {"display_name": "Python 3 (ipykernel)"})
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.update(execution_count=7, outputs=[nbformat.v4.new_output("stream", text="a trial")])
                cell.metadata.update(scrolled=True, editable=True, jupyter={"outputs_hidden": True})
                cell.metadata.update(slideshow={"slide_type": ""})
        notebook.cells.append(nbformat.v4.new_code_cell(""))
        nbformat.write(notebook, path)

    def source(self, name):
        return self.root / "notebooks" / f"{name}.ipynb"

    def stored(self, name):
        return self.root / "book" / "chapters" / f"{name}.ipynb"


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.setenv("SABN_OFFLINE", "1")
    monkeypatch.setenv("SABN_DATA", str(tmp_path / "files"))
    (tmp_path / "files").mkdir()
    return TinyBook(tmp_path / "a {tiny} book")
