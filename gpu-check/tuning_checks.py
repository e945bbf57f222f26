"""Tunes the example of a Triton matmul, and uses its results."""

import csv
import json
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from rig import CannotCheckError, CheckError, Rig, expect, expect_between, expect_said

EXAMPLE = Path(__file__).with_name("triton-matmul")
SHAPES = "M,N,K\n16,4096,4096\n1000,3000,777\n4096,4096,4096\n"
LARGEST_FLOPS = 2 * 4096**3


def tune_example(rig: Rig, shapes: str) -> Path:
    """Returns a copy of the example, in which these shapes have been tuned and verified."""
    folder = Path(shutil.copytree(EXAMPLE, rig.results / EXAMPLE.name))
    (folder / "shapes.csv").write_text(shapes)
    spec = folder / "matmul.toml"
    spec.write_text(spec.read_text().replace('"python3"', json.dumps(sys.executable)))
    output = folder / "matmul.tune"
    rig.run([rig.accelkit, "tune", "-b", "8", "--cover", "2", "-o", output, spec], seconds=240)
    with (output / "result.csv").open() as file:
        if wrong := [row for row in csv.DictReader(file) if row["Outcome"] == "wrong result"]:
            raise CheckError(f"a right kernel was called wrong: {wrong[0]}")
    expect("verified", json.loads((output / "best.json").read_text())["verified"], True)
    return folder


def triton_matmul(rig: Rig) -> str:
    if find_spec("triton") is None:
        raise CannotCheckError(f"{sys.executable} has no Triton")
    folder = tune_example(rig, SHAPES)
    expect_said((folder / "matmul.tune/result.html").read_text(), "Device time")
    best = json.loads((folder / "matmul.tune/best.json").read_text())
    teraflops = LARGEST_FLOPS / best["cases"][-1]["value"] / 1e9
    # Timing only the launch, and not the kernel, would give over 3,000.
    expect_between("TFLOP/s", teraflops, 1, 2500)
    used = rig.run([sys.executable, folder / "use_best.py", "300", "500", "700"])
    expect_said(used.stdout, "The rule chose", "Triton chose")
    loss = best["cover"]["losses"][-1]
    return f"{teraflops:.0f} TFLOP/s, verified; {loss['configurations']} lose {loss['mean']:.1%}"


TORCH_CHECKS = [triton_matmul]
