from .cells import read_labels as read_labels
from .columns import find_columns as find_columns
from .events import FEWEST_NAMED as FEWEST_NAMED
from .findings import as_command as as_command
from .reading import FileCohort as FileCohort, read_cohort as read_cohort
