"""Specs with a CUDA kernel. NVRTC is real, and the driver is a double."""

import importlib
import time
from pathlib import Path

import pytest

from harness import ACCELKIT, BUILD, ROOT
from kernels import milliseconds, verdicts
from specs import results, tune, winner

DOUBLE = BUILD / "tests/programs/kernel"
WHEELS = ROOT / "build/deps"


@pytest.fixture(autouse=True)
def checks(monkeypatch):
    """The GPU pack's module, whose kernel and spec these tests use."""
    if not DOUBLE.exists():
        pytest.skip("the driver's double was not built: run `scripts/get-cuda-headers test`")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(DOUBLE))
    monkeypatch.setenv("ACCELKIT_NVRTC", str(WHEELS / "nvrtc-13/nvidia/cu13/lib/libnvrtc.so.13"))
    monkeypatch.syspath_prepend(ROOT / "gpu-check")
    module = importlib.import_module("kernel_checks")
    # pip would have put both wheels into one folder.
    options = f'[kernel]\noptions = ["-I{WHEELS}/cuda-13/nvidia/cu13/include"]'
    monkeypatch.setattr(module, "SPEC", module.SPEC.replace("[kernel]", options))
    return module


def write_spec(checks, *edits):
    text = checks.write_spec(Path()).read_text()
    for old, new in [("[0, 1, 2, 3, 4]", "[0]"), ("[64, 256, 2048]", "[64, 256]"), *edits]:
        assert old in text
        text = text.replace(old, new)
    Path("spec.toml").write_text("builders = 2\n" + text)


def driver_log():
    return [line.split(" ", 1)[1] for line in Path("driver.log").read_text().splitlines()]


def test_the_gpu_packs_check_passes(checks, tmp_path):
    rig = importlib.import_module("rig").Rig(ACCELKIT, tmp_path, time.monotonic() + 100)
    assert checks.tuned_kernel(rig) == "7 outcomes are right, and the kernel takes 2.5 us"


def test_events_time_only_the_kernel_and_builders_make_no_context(checks):
    write_spec(checks)
    tune()
    times = {row["threads"]: milliseconds(row) for row in results()}
    assert times == pytest.approx({"64": 0.01, "256": 0.0025})
    assert winner()["threads"] == "256"
    log = driver_log()
    assert log.count("context 0") == 2  # One process searches, and one holds the finals.
    assert "load PTX" not in log
    launch = log.index("launch scale")
    assert log[launch - 3 : launch] == ["fill 40000", f"fill {2 << 20}", "launch accelkit_delay"]


def test_a_gpu_that_is_newer_than_nvrtc_gets_ptx(checks):
    write_spec(checks, ("[kernel]", '[kernel]\ndevice = "future"'))
    tune()
    assert {"context 1", "load PTX"} <= set(driver_log()) and "load cubin" not in driver_log()


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"int32"', '"int64"', "n has 8 bytes, but the kernel takes 4 there"),
        ('role = "symbol", ', "", "the kernel takes 4 arguments, but is given 5"),
        ("size = 1,", "size = 2,", "the symbol offset has 4 bytes, but is given 8"),
        ("60000", "600000", "it needs 600000 bytes of shared memory"),
        ("scale<FAULT>", "shift<FAULT>", 'identifier "shift" is undefined'),
        ('options = ["', 'options = ["--no-such", "', "unrecognized option --no-such"),
    ],
)
def test_a_spec_that_does_not_fit_its_kernel_fails_with_the_reason(checks, old, new, reason):
    write_spec(checks, (old, new))
    tune(status=1)
    assert reason in verdicts("threads")["64"]


def test_an_nvrtc_that_is_newer_than_the_driver_is_not_used(checks):
    write_spec(checks)
    errors = tune(status=1, env={"DOUBLE_DRIVER_VERSION": "12080"}).stderr
    assert "found no NVRTC for this driver's CUDA 12" in errors
    assert "nvidia-cuda-nvrtc-cu12" in errors
