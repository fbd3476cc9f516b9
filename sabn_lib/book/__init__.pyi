from . import command as command
from .execution import execute_notebook as execute_notebook
from .kernel import collect_seldom as collect_seldom
from .notebooks import find_notebooks as find_notebooks, is_folded as is_folded, read_source as read_source
