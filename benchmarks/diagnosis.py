"""Time and peak memory of inspecting and diagnosing a large log, against DuckDB's own group-by of arm and hour.

    python benchmarks/diagnosis.py [--rows 10000000] [--repeats 1] [CASE ...]

The log has times, users, a day's outage of one arm and a bot. A case is `clicks`, `anonymous` (with no users), `ids`
(with an id for each event) or `revenue`, and then `.csv` or `.parquet`.
Each measurement runs in a fresh process, and leaves out the time to import. Times are those of the CPU, summed
over its cores. Needs Linux or macOS.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import scipy.special  # noqa: F401 (the checks would import it while it is timed)
from logs import connect, in_fresh_process
from timing import print_header, print_ratio, print_row

from armtwist import diagnose, rewards

SECONDS = 14 * 86_400


def write(path, rows):
    bot = f"i BETWEEN {rows // 4} AND {rows // 4 + 20_000} AND i % 10 = 0 AND {'anonymous' not in path.name}"
    dead = "number = 0 AND second BETWEEN 540000 AND 626399"
    amount = " * (1 + hash(i, 'amount') % 10000 / 100)" * ("revenue" in path.name)
    columns = f"""
        'e' || hash(i, 'event') AS event_id,
        TIMESTAMP '2026-03-02' + to_seconds(second) AS time,
        CASE WHEN {bot} THEN 'bot' ELSE 'u' || hash(i, 'user') % {rows // 3} END AS user,
        'arm-' || number AS arm,
        ({bot} OR NOT ({dead}) AND hash(i, 'click') % 1000 < 50 - 3 * number)::INT{amount} AS reward
    """
    events = f"SELECT i, i * {SECONDS} // {rows} AS second, (hash(i) % 8)::INT AS number FROM range({rows}) AS t(i)"
    kept = "time, arm, reward" if "anonymous" in path.name else "*" if "ids" in path.name else "* EXCLUDE event_id"
    with connect() as database:
        database.execute(f"COPY (SELECT {kept} FROM (SELECT {columns} FROM ({events}))) TO '{path}'")


def group_by(path):
    with connect() as database:
        database.execute(
            f"SELECT arm, date_trunc('hour', time), count(*), sum(reward) FROM '{path}' GROUP BY ALL"
        ).fetchall()


def inspect(path):
    assert "contaminated" in rewards.Log(path).inspect()["warnings"][0]


def run(path):
    diagnosis = diagnose(path, workers=1, progress=False)
    expected = ["drop"] if "anonymous" in path.name else ["drop", "heavy_user"]
    assert [each["kind"] for each in diagnosis.incidents] == expected and diagnosis.recommended


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=["clicks.csv", "clicks.parquet", "anonymous.parquet"])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    print_header()
    for case in options.cases:
        with TemporaryDirectory() as folder:
            whole, tenth = Path(folder, case), Path(folder, f"tenth-{case}")
            in_fresh_process(write, whole, options.rows)
            in_fresh_process(write, tenth, options.rows // 10)
            in_fresh_process(run, tenth)  # Compiles the forecast's engine.

            def measure(job, path):
                runs = [in_fresh_process(job, path, clock=time.process_time) for _ in range(options.repeats)]
                return min(seconds for seconds, _ in runs), max(peak for _, peak in runs)

            theirs, _ = measure(group_by, whole)
            for name, job in (("inspect", inspect), ("diagnose", run)):
                (ours, peak), (small, _) = measure(job, whole), measure(job, tenth)
                print_ratio(f"{case}: {name} / group-by", ours, theirs, at_most=5)
                print_ratio(f"{case}: {name}, all rows / a tenth of them", ours, small, at_most=10)
                print_row(f"{case}: {name}, peak memory", f"{peak:.0f} MB", "under 500 MB", peak < 500)


if __name__ == "__main__":
    main()
