#!/usr/bin/env python3
"""Measures what `accelkit profile` costs hpcc, whose RandomAccess polls MPI after each update.

It needs Debian's hpcc, Open MPI and two idle cores, and prints Markdown tables.
"""

import argparse
import os
import re
import statistics
import tempfile
from pathlib import Path

from measure import ACCELKIT, Command, print_header, print_row, run

EXAMPLE_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
RATES = ["MPIRandomAccess", "MPIRandomAccess_LCG", "StarRandomAccess", "SingleRandomAccess"]
LAUNCH: Command = ["mpirun.openmpi", "--allow-run-as-root", "-n", "2", ACCELKIT, "run", "--"]


def write_input(size: int) -> None:
    """Writes the example input, for a grid of 1 x 2 ranks and a matrix of that size."""
    text = re.sub(r"(?m)^\d+(\s+Ps)$", r"1\1", EXAMPLE_INPUT.read_text())
    Path("hpccinf.txt").write_text(re.sub(r"(?m)^\d+(\s+Ns)$", rf"{size}\1", text))


def updates_per_nanosecond(wrapper: Command) -> dict[str, float]:
    results = Path("hpccoutf.txt")
    results.unlink(missing_ok=True)  # hpcc appends
    run([*LAUNCH, *wrapper, "hpcc"])
    found = re.findall(r"(?m)^(\w+)_GUPs=(.+)$", results.read_text())
    return {name: float(rate) for name, rate in found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--size", type=int, default=1000, help="hpcc's N (the example's is 1000)")
    options = parser.parse_args()
    profile: Command = [ACCELKIT, "profile", "-q", "--force", "-o", "capture", "--"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_input(options.size)
        pairs = [
            (updates_per_nanosecond([]), updates_per_nanosecond(profile))
            for _ in range(options.rounds)
        ]
        capture_bytes = sum(file.stat().st_size for file in Path("capture").glob("*/*"))

    print_header("Test", "Bare (GUP/s)", "Profiled", "Ratio of the maxima", "Median ratio")
    for name in RATES:
        bare, recorded = (max(rates[name] for rates in side) for side in zip(*pairs, strict=True))
        typical = statistics.median(with_us[name] / without[name] for without, with_us in pairs)
        print_row(
            name, f"{bare:.4f}", f"{recorded:.4f}", f"{recorded / bare:.2f}", f"{typical:.2f}"
        )
    print(f"\nThe capture takes {capture_bytes / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
