#!/usr/bin/env python3
"""Measures what recording costs a tiny PyTorch operator, beside torch.profiler.

Run it with a Python that has PyTorch.
"""

import contextlib
import statistics
import sys
import time

from measure import ACCELKIT, BUILD, Command, print_header, print_row, run

CALLS = 5000
ROUNDS = 5


def time_operator(under_torch_profiler: bool) -> None:
    """Prints one call's CPU time in nanoseconds, without and with a profiler's stop."""
    import torch

    tensor = torch.ones(1)
    cpu = [torch.profiler.ProfilerActivity.CPU]
    running, with_stop = [], []
    for _ in range(20):
        with (
            torch.profiler.profile(activities=cpu)
            if under_torch_profiler
            else contextlib.nullcontext()
        ):
            start = time.thread_time_ns()
            for _ in range(CALLS):
                tensor.neg_()
            running.append(time.thread_time_ns() - start)
        with_stop.append(time.thread_time_ns() - start)
    print(min(running) / CALLS, min(with_stop) / CALLS)


def main() -> None:
    loop: Command = [sys.executable, __file__]
    profile: Command = [ACCELKIT, "profile", "-q", "--force", "-o", BUILD / "bench/torch.accelkit"]
    ways: dict[str, Command] = {
        "Bare": [*loop, "plain"],
        "`profile --no-operators`": [*profile, "--no-operators", "--", *loop, "plain"],
        "`profile`": [*profile, "--", *loop, "plain"],
        "torch.profiler": [*loop, "torch.profiler"],
    }
    rounds = [
        {way: run(command).output.split() for way, command in ways.items()} for _ in range(ROUNDS)
    ]
    bare = statistics.median(float(each["Bare"][0]) for each in rounds)
    print_header("`tensor.neg_()` on one element", "While it runs", "With the profiler's stop")
    for way in ways:
        times = (statistics.median(float(each[way][i]) for each in rounds) for i in (0, 1))
        print_row(way, *(f"{ns / 1000:.2f} us, {ns / bare:.2f}x" for ns in times))


if __name__ == "__main__":
    if sys.argv[1:]:
        time_operator(sys.argv[1] == "torch.profiler")
    else:
        main()
