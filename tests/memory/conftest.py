import sys
import textwrap

import pytest

from harness import ROOT, accelkit, program

KERNELS = """\
#define I get_global_id(0)
kernel void load(global int *a, int step) { volatile int kept = a[I * step]; }
kernel void store(global int *a, int step) { a[I * step] = 1; }
"""


@pytest.fixture(scope="session")
def simulate(tmp_path_factory):
    """Profiles a command under Oclgrind, and returns the capture."""

    def run(*command, tool="memory", flags=(), **options):
        capture = tmp_path_factory.mktemp("memory") / "cap"
        choices = ["-q", "-t", tool, "-d", "oclgrind", "-o", capture, *flags]
        accelkit("profile", *choices, "--", *command, **options)
        return capture

    return run


@pytest.fixture(scope="session")
def simulate_script(simulate):
    """The same for Python, in which `d` is a Device with `load`, `store` and more kernels."""

    def run(script, kernels="", env=(), **options):
        source = KERNELS + textwrap.dedent(kernels)
        text = f"from opencl import *\nd = Device({source!r})\n{textwrap.dedent(script)}"
        env = {"PYTHONPATH": str(ROOT / "tests/support"), **dict(env)}
        return simulate(sys.executable, "-S", "-c", text, env=env, **options)

    return run


@pytest.fixture(scope="session")
def known(simulate):
    """tests/programs/known.c, whose header has the answers, with each access traced."""
    return simulate(program("known"), tool="mem_trace")
