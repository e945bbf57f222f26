import json
import os
import shutil
from pathlib import Path

import pytest

from harness import ACCELKIT, BUILD, LIBRARIES, accelkit, run
from nodes import Node

pytestmark = pytest.mark.records


def doctor(binary=ACCELKIT, **env):
    found = json.loads(run(binary, "doctor", "-f", "json", env=env).stdout)
    return {row["Name"]: (row["Works"] == "yes", row["Detail"]) for row in found}


def test_it_finds_what_the_tests_use_and_leaves_nothing_behind():
    Path("tmp").mkdir()
    found = doctor(TMPDIR="tmp")
    for name in ("Open MPI", "MPICH, Intel MPI", "opencl", "oclgrind", "mpi", "jemalloc", "llvm"):
        assert found[name][0], found[name]
    assert "Oclgrind Simulator" in found["oclgrind"][1]
    assert Path(found["tcmalloc"][1]).is_file()
    assert os.listdir("tmp") == []


def test_it_says_how_to_get_what_is_missing():
    Path("empty").mkdir()
    found = doctor(PATH="empty", OCL_ICD_VENDORS=str(Path("empty").absolute()), ROCM_PATH="empty")
    for name, advice in {
        "opencl": "pocl-opencl-icd",
        "oclgrind": "install oclgrind",
        "rocm": "ROCM_PATH",
        "Open MPI": "openmpi-bin",
        "torchrun": "pip install torch",
        "nsys": "Nsight Systems",
    }.items():
        assert not found[name][0] and advice in found[name][1], name


def test_it_lists_the_devices_that_run_would_place():
    node = Node("node")
    node.nvidia("0000:01:00.0", 0, 0)
    node.infiniband("0000:02:00.0", 0, "mlx5_0")
    text = accelkit("doctor", env=node.env).stdout
    assert "NVIDIA at 0000:01:00.0" in text and "mlx5_0" in text
    assert max(map(len, text.splitlines())) <= 100


def test_a_collector_that_is_missing_or_does_not_load_is_no_working_back_end():
    Path("bin").mkdir()
    shutil.copy(ACCELKIT, "bin")
    shutil.copytree(LIBRARIES, "lib/accelkit", ignore=shutil.ignore_patterns("nvidia", "*_nvtx.so"))
    Path("lib/accelkit/libaccelkit_opencl.so").write_text("damaged")
    found = doctor("bin/accelkit")
    assert not found["opencl"][0] and "did not load" in found["opencl"][1]
    assert not found["nvtx"][0] and "is missing" in found["nvtx"][1]


@pytest.mark.parametrize("has_cupti", [True, False])
def test_cuda_works_only_if_the_collector_finds_cupti(has_cupti):
    doubles = BUILD / "tests/programs/cuda"
    if not doubles.exists():
        pytest.skip("the doubles were not built, for lack of NVIDIA's wheels")
    cupti = doubles / "13/libcupti.so.13" if has_cupti else "nowhere"
    works, detail = doctor(LD_LIBRARY_PATH=str(doubles), ACCELKIT_CUPTI=str(cupti))["cuda"]
    assert works == has_cupti
    assert ("Double A, Double B" if has_cupti else "libcupti") in detail
