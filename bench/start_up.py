"""What `run` and `plan` add to a rank's start, beside taskset and hwloc-bind."""

import argparse
import os
import shutil
import statistics
import time
from pathlib import Path

from measure import ACCELKIT, print_header, print_row

ROUNDS = 300


def seconds_for(command: list[str]) -> float:
    # subprocess would add as much as taskset takes.
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    program = shutil.which(command[0]) or command[0]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(program, command, os.environ, file_actions=quiet), 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{command[0]} failed")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topologies", nargs="*", type=Path, help="the largest is planned")
    topologies = parser.parse_args().topologies
    cpu = str(min(os.sched_getaffinity(0)))
    commands = {
        "`taskset -c 0 true`": ["taskset", "-c", cpu, "true"],
        "`accelkit run -- true`": [str(ACCELKIT), "run", "--", "true"],
        "`hwloc-bind core:0 -- true`": ["hwloc-bind", "core:0", "--", "true"],
    }
    if topologies:
        largest = max(topologies, key=lambda path: path.stat().st_size)
        name = f"`accelkit plan -n 256`, on a topology of {largest.stat().st_size // 1000} kB"
        commands[name] = [str(ACCELKIT), "plan", "-n", "256", "--topology", str(largest)]
    rounds = [[seconds_for(command) for command in commands.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print_header("Command", "Time", "Against taskset")
    for name, median in zip(commands, medians, strict=True):
        print_row(name, f"{median * 1e3:.2f} ms", f"{median / medians[0]:.1f}x")


if __name__ == "__main__":
    main()
