#!/usr/bin/env python3
"""Times SQL beside the sqlite3 command, and the Python module. Run it with scripts/get-dataframes's
Python."""

import argparse
import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from measure import ACCELKIT, BUILD, Command, print_header, print_row, run
from reports import KERNELS_SAMPLE, RANGES_SAMPLE, grown, interleaved

if not TYPE_CHECKING:
    sys.path.insert(0, str(BUILD / "lib/python3/dist-packages"))
import accelkit

BY_NAME = "select name, count(*), sum(duration) from work group by name"
NSIGHT_BY_NAME = """select value, n, ns from StringIds join (
    select demangledName as id, count(*) as n, sum(end - start) as ns
    from CUPTI_ACTIVITY_KIND_KERNEL group by demangledName) using (id)"""

QUERIES = {
    "Count": "select count(*) from work",
    "First rows": "select * from work limit 10",
    "Longest kernels": "select name, duration from kernels order by duration desc limit 10",
    "One millisecond": "select count(*) from work where start between 1e9 and 1.001e9",
    "LIKE": "select sum(duration) from work where name like '%gemm%'",
    "Medians by name": "select name, median(duration) from kernels group by name",
    "By operator": "select step, operator, sum(duration) from work group by step, operator",
    "Join to launches": """select avg(k.start - c.end)
        from kernels k join calls c using (rank, pid, correlation)""",
    "Join on time": """select count(*) from ranges r
        join calls c on c.tid = r.tid and c.start between r.start and r.end""",
    "Window": """select max(gap) from (
        select start - lag(end) over (partition by stream order by start) as gap from work)""",
}


def ours(sql: str, trace: Path) -> Command:
    return [ACCELKIT, "query", "-q", "-f", "csv", sql, trace]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def compare_with_sqlite3(trace: Path, rounds: int) -> None:
    only_kernels = BY_NAME.replace("group", "where kind = 'kernel' group")
    theirs: Command = ["sqlite3", trace, NSIGHT_BY_NAME]
    runs = interleaved([ours(BY_NAME, trace), ours(only_kernels, trace), theirs], rounds)
    print_header("Group by name", "Time", "Memory", "Faster by")
    for title, own in zip(["All work", "Kernels", "Kernels, in sqlite3"], runs, strict=True):
        ratio = runs[-1].seconds / own.seconds
        print_row(title, f"{own.seconds:.2f} s", f"{own.peak_mb:.0f} MB", f"{ratio:.1f}x")


def time_polars(traces: list[Path], rounds: int) -> None:
    def from_file(path: Path) -> None:
        pl.DataFrame(accelkit.load(path).table("work"))

    print_header("`work` into Polars", "Rows", "From the file", "From a Trace that has read it")
    for path in traces:
        trace = accelkit.load(path)
        rows = trace.table("work").num_rows
        cold = min(seconds(from_file, path) for _ in range(rounds))
        warm = min(seconds(lambda t: pl.DataFrame(t.table("work")), trace) for _ in range(rounds))
        print_row(path.stem, f"{rows:,}", *(f"{rows / s / 1e6:.1f}M rows/s" for s in (cold, warm)))


def time_queries(traces: list[Path]) -> None:
    print_header("Query", *(trace.stem for trace in traces))
    for title, sql in QUERIES.items():
        runs = [run(ours(sql, trace)) for trace in traces]
        print_row(title, *(f"{own.seconds:.2f} s, {own.peak_mb:.0f} MB" for own in runs))


def time_reports(traces: list[Path]) -> None:
    def report(name: str, path: Path) -> None:
        pl.DataFrame(accelkit.load(path).report(name))

    print_header("Report into Polars", *(trace.stem for trace in traces))
    for listed in json.loads(run([ACCELKIT, "report", "--list", "-f", "json"]).output):
        name = listed["Short name"]
        print_row(name, *(f"{seconds(report, name, trace):.2f} s" for trace in traces))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="the folder of Nsight exports to grow")
    parser.add_argument("--kernels", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore", accelkit.TraceWarning)
    traces = [
        grown(options.samples, KERNELS_SAMPLE, options.kernels),
        grown(options.samples, RANGES_SAMPLE, options.kernels // 50),
        options.samples / f"{RANGES_SAMPLE}.sqlite",
    ]
    compare_with_sqlite3(traces[0], options.rounds)
    time_polars(traces[:2], options.rounds)
    time_queries(traces)
    time_reports(traces)


if __name__ == "__main__":
    main()
