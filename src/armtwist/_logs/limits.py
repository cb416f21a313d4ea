"""The limits on the size of a log. The number of rows has none."""

from .._base.errors import BadInput

MAX_ARMS = 100_000
MAX_COLUMNS = 10_000
# Rows that differ in the cells that are read. Plain numbers in a column of rewards are not counted.
MAX_DISTINCT_ROWS = 1_000_000
# Up to here a float holds every whole number exactly.
MAX_TRIALS = 10**15
# Sums of squares must stay finite.
LARGEST_NUMBER = 1e100
MAX_LINES_ABOVE_HEADER = 50
MAX_ROW_BYTES = 2_000_000
# The first rows, which are looked at to choose the quickest way to read the rest.
ROWS_PROBED = 2048
RECORDS_SEARCHED_FOR_KEYS = 20_000
# A linear learner holds a matrix of features by features for each model.
MAX_FEATURES = 500
MAX_FILES = 10_000
# An archive may unpack to this many times its size, but always to the least and never past the most.
MAX_UNPACKED_RATIO = 200
LEAST_UNPACKED_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 20_000_000_000
# A workbook is held in memory whole.
MAX_WORKBOOK_BYTES = 1_000_000_000


def check_arm_count(count: int) -> None:
    if count > MAX_ARMS:
        raise BadInput(
            f"The log has more than {MAX_ARMS:,} arms, which is the limit. Check that --arm names "
            "the arms and not the users or events, or keep part of the log with --where."
        )
