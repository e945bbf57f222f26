"""The tuning examples in Python, on real PyTorch and in Triton's interpreter."""

import csv
import importlib
import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from harness import ACCELKIT, ROOT, accelkit, run


def test_the_torch_setting_is_verified_and_bfloat16_loses(torch_python):
    shutil.copytree(ROOT / "examples/torch-setting", ".", dirs_exist_ok=True)
    path = f"{Path(torch_python).parent}:{os.environ['PATH']}"
    accelkit("tune", "convnet.toml", env={"PATH": path, "OMP_NUM_THREADS": "1"}, timeout=600)
    trials = list(csv.DictReader(Path("convnet.tune/result.csv").read_text().splitlines()))
    outcomes = [(trial["precision"], trial["Outcome"]) for trial in trials]
    assert outcomes == [("float32", "ok")] * 6 + [("bfloat16", "wrong result")] * 6
    code = "import best; print(best.VERIFIED, best.winner()['precision'])"
    assert run(sys.executable, "-c", code, cwd="convnet.tune").stdout == "True float32\n"


@pytest.mark.slow
def test_the_triton_matmul_tunes_as_the_gpu_check_does(monkeypatch, tmp_path):
    python = run(ROOT / "scripts/get-triton", timeout=1200).stdout.strip()
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    monkeypatch.syspath_prepend(ROOT / "gpu-check")
    monkeypatch.setattr(sys, "executable", python)
    checks = importlib.import_module("tuning_checks")
    monkeypatch.setattr(checks, "EXAMPLE", ROOT / "examples/triton-matmul")
    rig = importlib.import_module("rig").Rig(ACCELKIT, tmp_path, time.monotonic() + 600)
    folder = checks.tune_example(rig, "M,N,K\n16,64,64\n70,50,33\n")
    assert "The rule chose" in run(python, folder / "use_best.py", 30, 40, 50).stdout
    code = """if True:
        import best
        for config, given in zip(best.triton_configs(), best.CONFIGURATIONS, strict=True):
            assert config.all_kwargs() == given | {"num_ctas": 1}
            print(*config.kwargs)
    """
    assert (
        "TILE_M TILE_N TILE_K BAND\n" in run(python, "-c", code, cwd=folder / "matmul.tune").stdout
    )
