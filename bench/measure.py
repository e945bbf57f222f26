"""What the benchmarks share: running a command under caps, and printing results."""

import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
ACCELKIT = BUILD / "bin/accelkit"
TIME_CAP_SECONDS = 300
MEMORY_CAP_BYTES = 8 << 30

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    output: str


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))


def run(command: Command, cap_seconds: int = TIME_CAP_SECONDS) -> Run:
    # GNU time gives the peak: a child forked from Python would start with Python's.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        result = subprocess.run(
            ["timeout", str(cap_seconds), "time", "-f", "%M", "-o", peak.name, *command],
            stdout=subprocess.PIPE,
            text=True,
            check=True,
            preexec_fn=cap_memory,
        )
        return Run(time.perf_counter() - start, int(peak.read()) * 1024 / 1e6, result.stdout)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))
