#!/usr/bin/env python3
"""Measures what counting accesses adds to Oclgrind's own CPU time, and prints a Markdown table."""

import argparse
import statistics
import tempfile

from measure import ACCELKIT, BUILD, Command, print_header, print_row, run

PROGRAMS = BUILD / "tests/programs"
DRIVER = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"


def cpu_seconds(launcher: Command, command: Command) -> float:
    """Of the program's process, with the collectors in it. The report that follows is left out."""
    with tempfile.NamedTemporaryFile("r") as times:
        run([*launcher, "time", "-f", "%U %S", "-o", times.name, *command])
        return sum(map(float, times.read().split()))


def profiler(tool: str) -> Command:
    output: Command = ["-q", "--force", "-o", BUILD / "bench/oclgrind.accelkit"]
    return [ACCELKIT, "profile", "-t", tool, "-d", "oclgrind", *output, "--"]


def compare(title: str, command: Command, rounds: int) -> None:
    bare: Command = ["env", f"OCL_ICD_VENDORS={DRIVER}"]
    launchers = [bare, profiler("memory"), profiler("mem_trace")]
    times = [[cpu_seconds(each, command) for each in launchers] for _ in range(rounds)]
    own, counted, traced = (min(column) for column in zip(*times, strict=True))
    typical = statistics.median(one[1] / one[0] for one in times)
    ratios = [counted / own, typical, traced / own]
    print_row(title, f"{own:.2f} s", *(f"{ratio:.2f}x" for ratio in ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    (BUILD / "bench").mkdir(exist_ok=True)
    print_header(
        "Program", "Oclgrind alone", "Counting, ratio of the minima", "Median ratio", "Tracing"
    )
    compare("Vector addition", [PROGRAMS / "accesses", "add", "500000"], rounds)
    compare("Scattered loads, and little else", [PROGRAMS / "accesses", "gather", "20000"], rounds)
    compare("A fill of 32 MB", [PROGRAMS / "accesses", "fill", "8000000"], rounds)
    compare("Tiny kernels", [PROGRAMS / "launches", "10000"], rounds)
    compare("CLBlast SGEMM, 64 x 64", [PROGRAMS / "gemm", "64", "0"], rounds)


if __name__ == "__main__":
    main()
