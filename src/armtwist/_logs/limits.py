"""How large a log may be. The number of rows has no limit."""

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
MAX_FILES = 10_000
# An archive may unpack to this many times its size, but always to the least and never past the most.
MAX_UNPACKED_RATIO = 200
LEAST_UNPACKED_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 20_000_000_000
# A workbook is held in memory whole.
MAX_WORKBOOK_BYTES = 1_000_000_000
