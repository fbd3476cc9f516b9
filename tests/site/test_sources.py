"""What must hold of the notebooks and prose pages, before anything is built."""

import re

import pytest
import yaml

from sabn_lib.book import find_notebooks, read_source
from sabn_lib.sources import book_sources

ROOT = book_sources()
NOTEBOOKS = {path.stem: read_source(path) for path in find_notebooks(ROOT)}
PAGES = {path.stem: path.read_text(encoding="utf-8") for path in ROOT.glob("book/**/*.md")}


def tagged(notebook, tag):
    return [at for at, cell in enumerate(notebook.cells) if tag in cell.metadata.get("tags", [])]


def dois(text):
    return {doi.lower().rstrip(".") for doi in re.findall(r"https://doi\.org/([^\s)>\"]+)", text)}


def test_the_contents_list_every_notebook():
    parts = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))["parts"]
    listed = [entry["file"] for part in parts for entry in part["chapters"] if "chapters/" in entry["file"]]
    assert listed == [f"book/chapters/{name}" for name in NOTEBOOKS]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_reads_well_in_jupyterlab(name):
    notebook = NOTEBOOKS[name]
    assert len(tagged(notebook, "parameters")) == 1
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.findall(r"\{[a-z:]+\}`|^(?:```|:::)\{", prose, re.MULTILINE)


def test_there_are_twenty_exercises_and_the_instructors_page_names_only_real_ones():
    cells = [notebook.cells[at] for notebook in NOTEBOOKS.values() for at in tagged(notebook, "exercise")]
    numbers = {re.match(r"\*\*Exercise (\d+\.\d+)", cell.source)[1] for cell in cells}
    assert len(numbers) == len(cells) >= 20
    assert set(re.findall(r"\b1[5-9]\.\d+", PAGES["teach"])) <= numbers


def test_the_references_page_lists_all_that_is_cited():
    texts = [cell.source for notebook in NOTEBOOKS.values() for cell in notebook.cells]
    texts += [text for name, text in PAGES.items() if name != "references"]
    assert set() < dois("\n".join(texts)) <= dois(PAGES["references"])


def test_the_api_page_covers_every_public_name_and_its_examples_run(capsys):
    import sabn_lib

    assert set(re.findall(r":: sabn_lib\.(\w+)$", PAGES["api"], re.MULTILINE)) == set(sabn_lib.__all__)
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGES["api"], re.DOTALL)), {})
    assert "pnodes" in capsys.readouterr().out


def test_the_helpers_page_covers_every_door():
    doors = {f"sabn_lib.{stub.parent.name}" for stub in ROOT.glob("sabn_lib/*/__init__.pyi")}
    assert set(re.findall(r"\{door\} (\S+)", PAGES["helpers"])) >= doors
