"""`accelkit verify` beside cksum, on the same files in the page cache, for every type."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from measure import ACCELKIT, Command, print_header, print_row

ROUNDS = 5
FLOATS = {"fp16": "f2", "bf16": "f4", "fp32": "f4", "fp64": "f8"}
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]

# A title, verify's options, its exit status, and the output, golden and perhaps baseline.
Case = tuple[str, list[str], int, list[Any]]


def stored(values: Any, dtype: str) -> Any:
    values = values.astype(FLOATS[dtype])
    return ((values.view("u4") + 0x8000) >> 16).astype("u2") if dtype == "bf16" else values


def cases(output_bytes: int) -> Iterator[Case]:
    random = np.random.default_rng(1)
    for dtype in FLOATS:
        golden = random.standard_normal(output_bytes * 8 // int(dtype[2:]), "f4")
        error = 2**-32 if dtype == "fp64" else 2**-16
        output = stored(golden.astype("f8" if dtype == "fp64" else "f4") * (1 + error), dtype)
        flags = ["--dtype", dtype]
        yield dtype, flags, 0, [output, stored(golden, dtype)]
        if dtype == "fp16":
            yield (
                "fp16, rtol",
                [*flags, "--rtol", "1e-2", "--atol", "1e-3"],
                0,
                [output, stored(golden, dtype)],
            )
            yield "fp16, fp32 golden", flags, 0, [output, golden]
            yield "fp16, fp16 golden, baseline", flags, 0, [output, stored(golden, dtype), output]
            yield "fp16, all wrong", flags, 1, [-output, output]
            yield "fp16, all NaN", flags, 1, [output * np.nan, output]
    for dtype in INTEGERS:
        golden = np.frombuffer(random.bytes(output_bytes), dtype)
        yield dtype, ["--dtype", dtype], 0, [golden, golden]
        if dtype in ("int8", "int64", "uint64"):
            yield f"{dtype}, atol 1", ["--dtype", dtype, "--atol", "1"], 0, [golden ^ 1, golden]


def seconds_for(command: Command, status: int, cpus: set[int]) -> float:
    os.sched_setaffinity(0, cpus)
    start = time.perf_counter()
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode != status:
        raise SystemExit(f"{command} did not exit with {status}")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=256, help="of each output")
    output_bytes = parser.parse_args().megabytes << 20
    cpus = os.sched_getaffinity(0)
    one = {min(cpus)}
    print_header("Case", "cksum", "verify, 1 core", f"verify, {len(cpus)} cores")
    for title, flags, status, tensors in cases(output_bytes):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{index}.bin") for index in range(len(tensors))]
            for tensor, path in zip(tensors, paths, strict=True):
                tensor.tofile(path)
            baseline = [f"--baseline={path}" for path in paths[2:]]
            verify: Command = [ACCELKIT, "verify", *paths[:2], *flags, *baseline]
            rounds = [
                (
                    seconds_for(["cksum", *paths], 0, one),
                    seconds_for(verify, status, one),
                    seconds_for(verify, status, cpus),
                )
                for _ in range(ROUNDS)
            ]
        # The best of each, since other work on the machine only ever adds.
        cksum, *ours = (min(times) for times in zip(*rounds, strict=True))
        print_row(title, f"{cksum * 1e3:.0f} ms", *(f"{time / cksum:.1f}x" for time in ours))


if __name__ == "__main__":
    main()
