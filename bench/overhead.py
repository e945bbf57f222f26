#!/usr/bin/env python3
"""Measures what `accelkit profile` costs a program, and prints a Markdown table."""

import argparse
import statistics

from measure import ACCELKIT, BUILD, Command, print_header, print_row, run

PROGRAMS = BUILD / "tests/programs"


def cpu_ns_per_launch(command: Command) -> float:
    """The programs time their own loops, with every thread's CPU time."""
    words = run(command).output.split()
    return float(words[words.index("cpu_ns_per_launch") + 1])


def compare(title: str, command: Command, rounds: int) -> None:
    capture = BUILD / "bench/overhead.accelkit"
    profiled = [ACCELKIT, "profile", "-q", "--force", "-o", capture, "--", *command]
    cpu_ns_per_launch(command)  # compiles the kernels
    pairs = [(cpu_ns_per_launch(command), cpu_ns_per_launch(profiled)) for _ in range(rounds)]
    bare, recorded = (min(times) for times in zip(*pairs, strict=True))
    typical = statistics.median(with_us / without for without, with_us in pairs)
    print_row(
        title,
        f"{bare / 1000:.2f} us",
        f"{recorded / 1000:.2f} us",
        f"{recorded / bare:.3f}x",
        f"{typical:.3f}x",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=31)
    rounds = parser.parse_args().rounds
    print_header("Loop", "Bare", "Profiled", "Ratio of the minima", "Median ratio")
    launches: Command = [PROGRAMS / "launches", "100000"]
    compare("Tiny kernels", launches, rounds)
    compare("Tiny kernels, on one core", ["taskset", "-c", "0", *launches], rounds)
    compare(
        "CLBlast SGEMM, 256 x 256, on one core",
        ["taskset", "-c", "0", PROGRAMS / "gemm", "256", "100"],
        rounds,
    )


if __name__ == "__main__":
    main()
