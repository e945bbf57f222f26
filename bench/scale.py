#!/usr/bin/env python3
"""Measures the overview of very large ranks, and of very many, and prints Markdown tables.

It needs about 30 GB of disk in the build folder.
"""

import argparse
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import ACCELKIT, BUILD, Command, print_header, print_row, run
from reports import KERNELS_SAMPLE, grown, ours

CAPTURE = BUILD / "bench/synthetic.accelkit"


def record(kernels: int) -> Command:
    options = ["-q", "--no-mpi", "--max-size", "20GB", "-o", str(CAPTURE)]
    return [ACCELKIT, "profile", *options, "--", BUILD / "bench/synthetic_rank", str(kernels)]


def as_rank(rank: int, ranks: int, command: Command) -> Command:
    """Runs the command as one task of a Slurm step."""
    step = ["SLURM_JOB_ID=1", "SLURM_STEP_ID=0", f"SLURM_STEP_NUM_TASKS={ranks}"]
    return ["env", *step, f"SLURM_PROCID={rank}", *command]


def show_large_ranks(samples: Path, sizes: list[int]) -> None:
    print_header("Kernels", "From an Nsight file", "Memory", "From a capture", "Memory")
    for kernels in sizes:
        shutil.rmtree(CAPTURE, ignore_errors=True)
        subprocess.run(record(kernels), check=True)
        cells = []
        for trace in (grown(samples, KERNELS_SAMPLE, kernels), CAPTURE):
            run(ours("kernels", trace))  # fills the page cache
            overview = run(ours("overview", trace))
            cells += [f"{overview.seconds:.1f} s", f"{overview.peak_mb:.0f} MB"]
        print_row(f"{kernels:,}", *cells)


def show_many_ranks(ranks: int, kernels: int) -> None:
    shutil.rmtree(CAPTURE, ignore_errors=True)
    commands = [as_rank(rank, ranks, record(kernels)) for rank in range(ranks)]
    first = run(commands[0])
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda command: subprocess.run(command, check=True), commands[1:-1]))
    last = run(commands[-1])
    stored = run(ours("overview", CAPTURE))
    for cache in CAPTURE.glob("*/overview.cache"):
        cache.unlink()
    read = run(ours("overview", CAPTURE))
    if read.output != stored.output:
        raise SystemExit("The stored results and the records disagree.")
    print_header(f"{ranks:,} ranks of {kernels:,} kernels", "Time", "Memory")
    for label, result in [
        ("`profile` of the first rank", first),
        ("`profile` of the last rank, with the overview", last),
        ("`report`, from the stored results", stored),
        ("`report`, from the records", read),
    ]:
        print_row(label, f"{result.seconds:.2f} s", f"{result.peak_mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help=f"has {KERNELS_SAMPLE}.sqlite")
    parser.add_argument("--millions", type=int, nargs="*", default=[5, 20, 50], help="of kernels")
    parser.add_argument("--ranks", type=int, default=1000)
    options = parser.parse_args()
    show_large_ranks(options.samples, [millions * 10**6 for millions in options.millions])
    if options.ranks > 1:
        show_many_ranks(options.ranks, 100_000)
    shutil.rmtree(CAPTURE, ignore_errors=True)


if __name__ == "__main__":
    main()
