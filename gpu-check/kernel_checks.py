"""Checks that `tune` compiles, launches, times and verifies a CUDA kernel with no host program."""

import csv
import shutil
from array import array
from pathlib import Path

from rig import Rig, expect, expect_between, expect_said

LENGTH = 10_000

# The shared memory is more than a kernel gets without asking.
SPEC = f"""
constraints = ["FAULT == 0 or threads == 256"]

[parameters]
FAULT = [0, 1, 2, 3, 4]
threads = [64, 256, 2048]

[measure]
clear_cache = true

[kernel]
file = "tuned_scale.cu"
name = "scale<FAULT>"
grid = ["ceil({LENGTH} / threads)"]
block = ["threads"]
shared_memory = 60000
arguments = [
  {{ name = "y", dtype = "fp32", size = {LENGTH}, role = "output", expected = "y.bin" }},
  {{ name = "x", dtype = "fp32", size = {LENGTH}, fill = "i % 100" }},
  {{ name = "a", dtype = "fp32", value = 3 }},
  {{ name = "n", dtype = "int32", value = {LENGTH} }},
  {{ name = "offset", dtype = "fp32", size = 1, role = "symbol", fill = 0.5 }},
]
"""

# For each fault and number of threads, this has the outcome and a part of its reason.
OUTCOMES = {
    ("0", "64"): ("ok", ""),
    ("0", "256"): ("ok", ""),
    ("0", "2048"): ("build failed", "a block has 2048 threads"),
    ("1", "256"): ("wrong result", "it wrote nothing"),
    ("2", "256"): ("wrong result", "it changed its input x"),
    ("3", "256"): ("crashed", "illegal memory access"),
    ("4", "256"): ("build failed", "a planted error"),
}


def write_spec(folder: Path) -> Path:
    shutil.copy(Path(__file__).with_name("tuned_scale.cu"), folder)
    (folder / "y.bin").write_bytes(array("f", (3 * (i % 100) + 0.5 for i in range(LENGTH))))
    spec = folder / "scale.toml"
    spec.write_text(SPEC)
    return spec


def tuned_kernel(rig: Rig) -> str:
    output = rig.results / "scale.tune"
    summary = rig.run([rig.accelkit, "tune", write_spec(rig.results), "-o", output]).stdout
    expect_said(summary, "; verified")
    with (output / "result.csv").open() as file:
        trials = {(row["FAULT"], row["threads"]): row for row in csv.DictReader(file)}
    for key, (outcome, reason) in OUTCOMES.items():
        expect(f"the outcome of fault {key[0]} with {key[1]}", trials[key]["Outcome"], outcome)
        expect_said(trials[key]["Detail"], reason)
    (milliseconds,) = (float(cell) for title, cell in trials["0", "256"].items() if "(ms)" in title)
    # The kernel that hides the launch takes 0.04 ms or more, and must not be counted.
    expect_between("the kernel's milliseconds", milliseconds, 0.0005, 0.03)
    return f"{len(trials)} outcomes are right, and the kernel takes {milliseconds * 1000:.1f} us"


CHECKS = [tuned_kernel]
