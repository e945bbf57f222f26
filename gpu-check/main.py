"""Runs the checks and prints their table. `run` starts it.

Every file that is named *_checks.py adds its checks, through any of these:
  PROGRAM_CHECKS  lists of check(rig, program), by the name of the .cu file that they need
  CHECKS          a list of check(rig)
  TORCH_CHECKS    a list of check(rig) that need PyTorch
A check returns what it saw, or raises CheckError or CannotCheckError.
"""

import ctypes
import importlib
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from rig import CannotCheckError, CheckError, Rig

PACK = Path(__file__).resolve().parent
SECONDS_FOR_ALL = 540
CANNOT_RUN = 3
# If time runs out, the checks that matter most have been made.
FIRST = ["program_checks", "hang_checks", "failure_checks", "overhead_checks"]
LAST = ["memory_checks", "tuning_checks", "soak_checks"]

Check = Callable[[], str]


def why_no_gpu() -> str | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "the NVIDIA driver (libcuda.so.1) is not installed"
    count = ctypes.c_int()
    if error := driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return f"the NVIDIA driver finds none that it can use (error {error})"
    return None if count.value > 0 else "the NVIDIA driver finds none"


@cache
def why_not_compiled(rig: Rig, name: str) -> CheckError | CannotCheckError | None:
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if nvcc is None:
        return CannotCheckError("there is no nvcc")
    flags = ["-std=c++17", "-arch=native", "-lineinfo", "-g", "-O2"]
    try:
        rig.run([nvcc, *flags, "-o", rig.results / name, PACK / f"{name}.cu", "-ldl"])
    except CheckError as error:
        return CheckError(f"{name}.cu did not compile: {error}")
    return None


@cache
def why_no_pytorch(rig: Rig) -> str | None:
    try:
        rig.run([sys.executable, "-c", "import torch; print(torch.__version__); torch.cuda.init()"])
    except CheckError as error:
        return f"PyTorch cannot use the GPU in {sys.executable}; set PYTHON ({error})"
    return None


def with_program(rig: Rig, name: str, check: Callable[[Rig, Path], str]) -> str:
    if error := why_not_compiled(rig, name):
        raise error
    return check(rig, rig.results / name)


def with_pytorch(rig: Rig, check: Callable[[Rig], str]) -> str:
    if reason := why_no_pytorch(rig):
        raise CannotCheckError(reason)
    return check(rig)


def all_checks(rig: Rig) -> Iterator[tuple[str, Check]]:
    others = sorted({path.stem for path in PACK.glob("*_checks.py")} - {*FIRST, *LAST})
    for module in map(importlib.import_module, [*FIRST, *others, *LAST]):
        for name, checks in getattr(module, "PROGRAM_CHECKS", {}).items():
            for check in checks:
                yield check.__name__, partial(with_program, rig, name, check)
        for check in getattr(module, "CHECKS", []):
            yield check.__name__, partial(check, rig)
        for check in getattr(module, "TORCH_CHECKS", []):
            yield check.__name__, partial(with_pytorch, rig, check)


def print_row(name: str, result: str, seconds: str, detail: str) -> None:
    print(f"{name:<32}{result:<8}{seconds:>7}  {detail}", flush=True)


def outcome_of(name: str, check: Check) -> str:
    start = time.monotonic()
    try:
        result, detail = "pass", check()
    except CannotCheckError as error:
        result, detail = "skipped", str(error)
    except CheckError as error:
        result, detail = "FAIL", str(error)
    except (OSError, LookupError, TypeError, ValueError) as error:  # the other checks still count
        result, detail = "FAIL", repr(error)
    print_row(name, result, f"{time.monotonic() - start:.1f}", detail)
    return result


def run_checks(rig: Rig, words: list[str]) -> int:
    """Runs the checks whose names hold one of the words, or all if there is none."""
    start = time.monotonic()
    print_row("Check", "Result", "Seconds", "Detail")
    outcomes = {
        name: outcome_of(name, check)
        for name, check in all_checks(rig)
        if not words or any(word in name for word in words)
    }
    counts = Counter(outcomes.values())
    print(
        f"\n{counts['pass']} passed, {counts['FAIL']} failed and {counts['skipped']} were skipped, "
        f"in {time.monotonic() - start:.0f} s.\nThe captures and log.txt are in {rig.results}"
    )
    if rest := [name for name, outcome in outcomes.items() if outcome != "pass"]:
        print("To try those that did not pass again: gpu-check/run", *rest)
    return 0 if outcomes and not rest else 1


def main() -> int:
    deadline = time.monotonic() + SECONDS_FOR_ALL
    if reason := why_no_gpu():
        print(f"There is no GPU here: {reason}. No check was run.", file=sys.stderr)
        return CANNOT_RUN
    results = Path(tempfile.mkdtemp(prefix="gpu-check-results-", dir=Path.cwd()))
    return run_checks(Rig(PACK / "bin/accelkit", results, deadline), sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
