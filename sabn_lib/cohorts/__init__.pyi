from .catalogue import load_cohort as load_cohort
from .cohort import DAYS_PER_MONTH as DAYS_PER_MONTH, Cohort as Cohort
from .files import (
    CohortFileError as CohortFileError,
    fetch_file as fetch_file,
    fetch_files as fetch_files,
    is_offline as is_offline,
)
from .sources import FILES as FILES, HANCOCK as HANCOCK, RADCURE as RADCURE
from .survset import (
    REMOVED_COLUMNS as REMOVED_COLUMNS,
    load_survset as load_survset,
    screen_survset as screen_survset,
)
