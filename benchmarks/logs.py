"""Time and peak memory of reading a large log, against DuckDB's own group-by of the same file.

    python benchmarks/logs.py [--rows 10000000] [--repeats 1] [CASE ...]

Each measurement runs in a fresh process, and leaves out the time to import. The target is a ratio of at
most 2, in under 1 GB. Needs Linux or macOS.
"""

import argparse
import gzip
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from timing import duration, print_header, print_ratio, print_row

from armtwist import BadInput
from armtwist._logs import read_log

CLICK = "(hash(i, 'click') % 100 < 3)::INT"
AMOUNT = "hash(i, 'amount') % 1000000000 / 1e6"  # Hardly any two are alike.
CASES = {
    "clicks.csv": CLICK,
    "clicks.jsonl": CLICK,
    "clicks.parquet": CLICK,
    "amounts.csv": AMOUNT,
    "amounts.parquet": AMOUNT,
}


def connect():
    return duckdb.connect().execute("SET enable_progress_bar = false")


def write(path, rows):
    columns = f"i AS event, 'arm-' || hash(i) % 34 AS arm, {CASES[path.name]} AS reward"
    with connect() as database:
        database.execute(f"COPY (SELECT {columns} FROM range({rows}) AS t(i)) TO '{path}'")


def group_by(path):
    """DuckDB's way to the same histograms. The result stays in DuckDB, which flatters it."""
    with connect() as database:
        database.execute(f"CREATE TABLE t AS SELECT arm, reward, count(*) FROM '{path}' GROUP BY ALL")


def refuse(path):
    try:
        read_log(path)
    except BadInput as error:
        if "unpacks to more than" in str(error):
            return
    raise AssertionError("The archive was not refused for its size.")


def measure(clock, function, *arguments):
    start = clock()
    function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return clock() - start, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def in_fresh_process(function, *arguments, clock=time.perf_counter):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, clock, function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    print_header()
    with TemporaryDirectory() as folder:
        for case in options.cases:
            path = Path(folder, case)
            in_fresh_process(write, path, options.rows)
            runs = [[in_fresh_process(reader, path) for reader in (read_log, group_by)] for _ in range(options.repeats)]
            ours, theirs = (min(seconds for seconds, _ in each) for each in zip(*runs, strict=True))
            peak = max(run[0][1] for run in runs)
            print_ratio(f"{case}: read / group-by", ours, theirs, at_most=2)
            print_row(f"{case}: peak memory", f"{peak:.0f} MB", "under 1,000 MB", peak < 1000)
            path.unlink()
        path = Path(folder, "endless.csv.gz")
        path.write_bytes(gzip.compress(b"A,1\n" * 2_500_000) * 100)
        seconds, _ = in_fresh_process(refuse, path)
        print_row("Refusing 1 MB of gzip that unpacks to 1 GB", duration(seconds), "under 2 s", seconds < 2)


if __name__ == "__main__":
    main()
