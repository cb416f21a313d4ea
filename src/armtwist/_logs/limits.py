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
