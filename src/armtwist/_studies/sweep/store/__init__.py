"""A folder of results: its format, and writing and reading it."""
