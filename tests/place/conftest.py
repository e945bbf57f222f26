import os

import pytest

from nodes import CPUS, Node


@pytest.fixture(autouse=True)
def nothing_inherited(monkeypatch):
    """Tests start on two CPUs, with none of the user's settings."""
    if len(CPUS) < 2:
        pytest.skip("placing two ranks takes two CPUs")
    for name in list(os.environ):
        if name.endswith(("_VISIBLE_DEVICES", "_NUM_THREADS")) or name.startswith(
            ("OMP_", "KMP_", "ZE_", "SLURM_", "LD_PRELOAD", "CONDA_", "VIRTUAL_ENV", "GLIBC_")
        ):
            monkeypatch.delenv(name)
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CPUS)
    yield
    os.sched_setaffinity(0, before)


@pytest.fixture
def node():
    return Node("root")


@pytest.fixture
def crossed(node):
    """GPU 0 is beside the second CPU, and GPU 1 beside the first."""
    node.nvidia("0000:03:00.0", package=1, minor=0)
    node.nvidia("0000:83:00.0", package=0, minor=1)
    return node
