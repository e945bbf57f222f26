"""Finding a libsanitizer-public.so that will do."""

import sys
from pathlib import Path

import pytest

from harness import ROOT, profile
from installed import collector_in, place
from observed import warnings

FILE = "libsanitizer-public.so"
REAL = {
    "13.0": ROOT / "build/deps/sanitizer-13/nvidia/cu13/lib" / FILE,
    "13.4": ROOT / "build/deps/sanitizer-13.4/nvidia/cu13/compute-sanitizer" / FILE,
}
INJECT = """
import ctypes, os, sys
ctypes.CDLL(sys.argv[1] or os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
print(*{line.split()[-1] for line in open("/proc/self/maps") if "sanitizer-public" in line})
"""


def library_found(collector="", **env):
    flags = ["--force", "-d", "nvc", "-t", "memory"]
    return profile(sys.executable, "-c", INJECT, collector, flags=flags, env=env).stdout.strip()


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("CUDA_HOME", "compute-sanitizer"),
        ("CUDA_HOME", "lib/nvidia-cuda-toolkit/compute-sanitizer"),
        ("CONDA_PREFIX", "compute-sanitizer"),
        ("CONDA_PREFIX", "lib/python3.9/site-packages/nvidia/cuda_sanitizer_api/lib"),
        ("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cu13/lib"),
        ("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cu13/compute-sanitizer"),
    ],
)
def test_toolkits_and_environments(double, variable, folder):
    expected = place(double, f"root/{folder}/{FILE}")
    assert library_found(PATH="", **{variable: str(Path("root").absolute())}) == str(expected)


def test_the_wheel_beside_accelkits_own(double):
    collector = collector_in("venv", "sanitizer")
    expected = place(double, f"venv/lib/python3.12/site-packages/nvidia/cu13/lib/{FILE}")
    assert library_found(collector, PATH="") == str(expected)


def test_with_none_it_says_how_to_get_one(double):
    place(double, f"toolkit/compute-sanitizer/{FILE}")
    assert library_found(ACCELKIT_SANITIZER="missing.so", CUDA_HOME="toolkit") == ""
    assert f"{FILE} was not found" in warnings("work")
    assert "pip install nvidia-cuda-sanitizer-api" in warnings("work")


def test_one_that_is_too_old_is_passed_over(record):
    newer = place(REAL["13.0"], f"toolkit/compute-sanitizer/{FILE}")
    result = record(
        f"""
        double.double_grow_old()
        init()
        for library in (double, ctypes.CDLL("{newer}")):
            print(library.sanitizerSubscribe(ctypes.byref(ctypes.c_void_p()), None, None))
        """,
        env={"CUDA_HOME": str(newer.parents[1])},
    )
    assert result.stdout.split() == ["0", "10"]  # free, and taken


@pytest.mark.parametrize(
    ("before", "warning"),
    [
        ("double.double_grow_old()", "older than CUDA 12.4"),
        ("fail('sanitizerSubscribe')", "did not start (SANITIZER_ERROR_UNKNOWN)"),
        ("fail('sanitizerEnableCallback')", "could not be enabled"),
    ],
)
def test_one_that_will_not_do_is_explained(record, before, warning):
    record(f"{before}; init(); launch('plain')", env={"ACCELKIT_SANITIZER": FILE})
    assert warning in warnings("work")


@pytest.mark.parametrize("release", REAL)
def test_nvidias_own_has_every_function_and_callback_that_is_used(double, release):
    assert library_found(ACCELKIT_SANITIZER=str(REAL[release])) == str(REAL[release].resolve())
    assert "reported nothing" in warnings("work")  # there is no driver
    assert "could not be enabled" not in warnings("work")


def test_a_build_from_source_needs_none_installed(double):
    assert library_found() != ""
