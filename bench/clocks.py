#!/usr/bin/env python3
"""Plants offsets and drift in made-up PyTorch traces, and measures how well they are found."""

import argparse
import json
import random
import tempfile
from itertools import accumulate
from pathlib import Path

from measure import ACCELKIT, print_header, print_row, run

RANKS_ON_A_HOST = 8
UNIX_TIME_US = 1_700_000_000_000_000

Clock = tuple[float, float]  # its offset in microseconds, and its drift in parts per million


def write_rank(
    path: Path, rank: int, ranks: int, clock: Clock, ends: list[float], jitter: float
) -> None:
    """One end in ten is late by up to 2 ms. Times are microseconds."""
    chance = random.Random(rank)
    offset, ppm = clock

    def kernel(name: str, start: float, end: float) -> dict[str, object]:
        times = {"ts": offset + start * (1 + ppm / 1e6), "dur": (end - start) * (1 + ppm / 1e6)}
        place = {"pid": 0, "tid": 7, "args": {"device": 0, "stream": 7}}
        return {"ph": "X", "cat": "kernel", "name": name, **times, **place}

    events = [kernel("gemm", 0, 100)]
    for end in ends:
        late = chance.gauss(0, jitter) + (chance.uniform(0, 2000) if chance.random() < 0.1 else 0)
        events.append(kernel("ncclDevKernel_AllReduce", end - chance.uniform(1e3, 5e3), end + late))
    trace = {
        "schemaVersion": 1,
        "baseTimeNanoseconds": UNIX_TIME_US * 1000,
        "host_name": f"node{rank // RANKS_ON_A_HOST}",
        "distributedInfo": {"rank": rank, "world_size": ranks},
        "traceEvents": events,
    }
    path.write_text(json.dumps(trace))


def measure(ranks: int, collectives: int, jitter: float) -> None:
    chance = random.Random(0)
    ends = list(accumulate(chance.uniform(18e3, 22e3) for _ in range(collectives)))
    clocks = [(0.0, 0.0)]
    clocks += [(chance.uniform(-1e6, 1e6), chance.uniform(-50, 50)) for _ in range(ranks)]
    with tempfile.TemporaryDirectory() as folder:
        for rank in range(ranks):
            clock = clocks[rank // RANKS_ON_A_HOST]
            write_rank(Path(folder, f"rank{rank}.json"), rank, ranks, clock, ends, jitter)
        aligned = run([ACCELKIT, "report", "-f", "json:noconv", "-r", "clocks", folder])
        plain = run([ACCELKIT, "report", "-r", "kernels", folder])
    rows = json.loads(aligned.output)
    misses = []
    for row in rows:
        offset, ppm = clocks[row["Rank"] // RANKS_ON_A_HOST]
        at_start = row["Offset (ns)"] / 1e3 - offset
        misses += [at_start, at_start + (row["Drift (ppm)"] - ppm) * ends[-1] / 1e6]
    print_row(
        f"{ranks:,}",
        f"{collectives:,}",
        f"{jitter:.0f} us",
        f"{max(map(abs, misses)):.1f} us",
        f"{max(row['Error (ns)'] for row in rows) / 1e3:.0f} us",
        f"{aligned.seconds:.2f} s, {aligned.peak_mb:.0f} MB",
        f"{plain.seconds:.2f} s",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=1000, help="of the largest job")
    options = parser.parse_args()
    print_header(
        "Ranks", "Collectives", "Jitter", "Worst miss", "Stated error", "`clocks`", "`kernels`"
    )
    for case in [(32, 30, 10), (32, 1000, 10), (32, 1000, 50), (options.ranks, 1000, 10)]:
        measure(*case)


if __name__ == "__main__":
    main()
