"""Specs with a [kernel], on PoCL."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import ACCELKIT, ROOT, accelkit, run
from kernels import INPUT, LENGTH, OUTPUT, source, verdicts, write_kernel_spec
from specs import journal, outcomes, results, tune, winner

DOUBLE = source("y[i] = 2 * x[i];")
GROUPS = {"group": [16, 32]}
BY_GROUP = {"local": ["group"]}

# The honest kernel is slow. Each fault saves that time.
PLANTED = """
#if FAULT == 2
global int has_run[256];
#endif
kernel void run(global float* y, global float* x) {
  const int i = get_global_id(0);
#if FAULT == 0
  volatile int delay = 0;
  while (delay < 2000) ++delay;
  y[i] = 2 * x[i];
#elif FAULT == 2
  if (!has_run[i]) y[i] = 2 * x[i];
  has_run[i] = 1;
#elif FAULT == 3
  y[i] = 2 * x[i];
  x[i] = 0;
#elif FAULT == 4
  y[i] += 2 * x[i];
#endif
}
kernel void plain(global float* y, global float* x) {
  y[get_global_id(0)] = 2 * x[get_global_id(0)];
}
"""


@pytest.mark.parametrize("trusted", ["default", "reference", "file"])
def test_wrong_but_fast_kernels_never_win(trusted):
    kernel = {"options": ["-cl-std=CL2.0"]}
    keys = {} if trusted == "default" else {"default": None}
    if trusted == "reference":
        kernel["reference"] = {"name": "plain", "global": [LENGTH]}
    if trusted == "file":
        np.save("y.npy", 2.0 * np.arange(1, LENGTH + 1))
        kernel["arguments"] = [OUTPUT | {"expected": "y.npy"}, INPUT | {"fill": "i + 1"}]
    write_kernel_spec(PLANTED, {"FAULT": [0, 1, 2, 3, 4]}, kernel, **keys)
    tune()
    found = verdicts("FAULT")
    assert found["0"] == "ok: "
    assert found["1"] == found["2"] == "wrong result: it wrote nothing to its output"
    assert found["3"] == "wrong result: it changed its input x"
    assert found["4"].startswith("wrong result")
    assert winner()["FAULT"] == "0" and winner()["Verdict"].endswith("; verified")


def count_starts():
    """Has the worker run through a launcher that notes each of its starts."""
    return {"launcher": ["sh", "-c", 'echo >> starts; exec "$@"', "sh"]}


def test_refusals_give_their_reason_and_cost_no_restart():
    text = source(
        "local float staged[MODE == 2 ? 1 << 26 : 16];\n"
        "#if MODE == 1\n  undeclared = 1;\n#endif\n"
        "staged[get_local_id(0)] = x[i]; barrier(CLK_LOCAL_MEM_FENCE);\n"
        "y[i] = staged[15 - get_local_id(0)];"
    )
    sizes = {"local": ["24 if MODE == 3 else 1 << 20 if MODE == 4 else 16"]}
    sizes["global"] = [f"1 << 20 if MODE == 4 else {LENGTH} / 3 if MODE == 5 else {LENGTH}"]
    write_kernel_spec(text, {"MODE": [0, 1, 2, 3, 4, 5]}, sizes, **count_starts())
    tune()
    found = verdicts("MODE")
    assert re.fullmatch(
        r"build failed: .*k\.cl:5:\d+.*undeclared identifier 'undeclared'.*", found["1"]
    )
    assert found["2"].startswith("build failed: it needs 268435456 bytes of local memory")
    assert found["3"] == "build failed: the global size 256 is no multiple of the local size 24"
    assert found["4"].startswith("build failed: a work-group has 1048576 items")
    assert found["5"].endswith("round it with // or ceil()")
    assert Path("starts").read_text() == "\n\n"  # One process searches, and one holds the finals.


def test_a_launch_that_the_driver_refuses_is_a_failed_trial():
    text = "__attribute__((reqd_work_group_size(16, 1, 1)))\n" + DOUBLE
    write_kernel_spec(text, GROUPS, BY_GROUP, **count_starts())
    tune()
    assert verdicts("group")["32"] == "crashed: the launch failed with CL_INVALID_WORK_GROUP_SIZE"
    assert Path("starts").read_text() == "\n\n"


def test_each_cpu_gets_one_of_pocls_threads():
    write_kernel_spec(DOUBLE, GROUPS, BY_GROUP, builders=1)
    seen = set()
    with subprocess.Popen([ACCELKIT, "tune", "spec.toml"]) as tuner:
        while tuner.poll() is None:
            for process in Path("/proc").glob("[0-9]*"):
                with contextlib.suppress(OSError):
                    if (process / "cwd").readlink() == Path.cwd():
                        threads = map(int, os.listdir(process / "task"))
                        seen |= {frozenset(os.sched_getaffinity(thread)) for thread in threads}
    assert tuner.returncode == 0
    assert {frozenset([cpu]) for cpu in os.sched_getaffinity(0)} <= seen


def test_a_crash_costs_one_trial():
    body = "if (MODE == 1) y[1L << 44] = 0;\n"
    write_kernel_spec(source(body + "y[i] = x[i];"), {"MODE": [0, 1, 3]})
    tune()
    assert outcomes("MODE") == {"0": "ok", "1": "crashed", "3": "ok"}


def builds():
    return [path for path in Path("spec.tune/builds").rglob("*") if len(path.name) == 16]


def test_configurations_share_a_build_unless_the_source_can_tell_them_apart():
    Path("factor.h").write_text("#define TWO (FACTOR / FACTOR * 2)\n")
    text = '#include "factor.h"\n' + source("y[i] = TWO * x[i];")
    write_kernel_spec(text, {"FACTOR": [1, 2], "group": [8, 16, 32]}, BY_GROUP)
    tune()
    assert [row["Outcome"] for row in results()] == ["ok"] * 6
    assert len(builds()) == 2


def test_a_pasted_name_is_defined_too():
    text = "#define OF(axis) step_##axis\n" + source("y[i] = OF(x) * x[i];")
    write_kernel_spec(text, {"step_x": [1, 2]})
    tune()
    assert outcomes("step_x") == {"1": "ok", "2": "wrong result"}


def test_parameters_of_every_kind_reach_the_kernel():
    body = "\n#pragma unroll UNROLL\nfor (int j = 0; j < 4; ++j)\n"
    body += "y[i] = (TYPE)(HALF * x[i]) + (ON ? TWICE : 0) + OPTION + shift;"
    shift = {"name": "shift", "dtype": "int32", "value": "shift"}
    parameters = {"TYPE": ["unsigned int"], "HALF": [0.5], "ON": [True], "UNROLL": [0, 2]}
    parameters |= {"shift": [100], "option": [1000]}
    np.save("y.npy", np.arange(LENGTH) // 2 + 1300.0)
    write_kernel_spec(
        source(body, "global float* y, global float* x, int shift"),
        parameters,
        {
            "options": ["-DOPTION={option}"],
            "arguments": [OUTPUT | {"expected": "y.npy"}, INPUT | {"fill": "i"}, shift],
        },
        derived={"TWICE": "2 * shift"},
    )
    tune()
    assert verdicts("UNROLL") == {"0": "ok: ", "2": "ok: "}


def test_every_role_and_kind_of_contents():
    signature = (
        "global float* sum, global float* rounded, global const half* halves, global long* wide, "
        "global const int* indexes, global int* counter, local float* staged, double factor"
    )
    body = """staged[get_local_id(0)] = vload_half(i, halves);
      barrier(CLK_LOCAL_MEM_FENCE);
      sum[i] += factor * wide[i] + (indexes[i] >= 5 && indexes[i] < 7) + counter[i]++;
      rounded[i] = staged[get_local_id(0)];"""
    wide = np.arange(LENGTH).reshape(16, 16)
    np.save("wide.npy", np.asfortranarray(wide.astype(">i8")))
    (0.25 * wide + 11).astype("f4").tofile("sum.bin")
    np.save("rounded.npy", ((np.arange(LENGTH) - 99.0) ** 5 / 7e6).astype("f2").astype("f4"))
    arguments = [
        OUTPUT | {"name": "sum", "role": "updated", "fill": 10, "expected": "sum.bin"},
        OUTPUT | {"name": "rounded", "expected": "rounded.npy"},
        {"name": "halves", "dtype": "fp16", "size": LENGTH, "fill": "(i - 99) ** 5 / 7e6"},
        {"name": "wide", "dtype": "int64", "file": "wide.npy"},
        {"name": "indexes", "dtype": "int32", "size": LENGTH, "random": [5, 7]},
        {"name": "counter", "dtype": "int32", "size": LENGTH, "role": "scratch"},
        {"name": "staged", "dtype": "fp32", "size": "group", "role": "local"},
        {"name": "factor", "dtype": "fp64", "value": 0.25},
    ]
    kernel = BY_GROUP | {"arguments": arguments}
    write_kernel_spec(source(body, signature), GROUPS, kernel, default=None, verify={"atol": 0})
    tune()
    assert verdicts("group") == {"16": "ok: ", "32": "ok: "}


def test_each_case_gets_its_own_buffers_and_reference_and_notes_are_no_cases():
    Path("cases.csv").write_text("N,Note\n64,small\n128,large\n")
    text = source("y[i] = i < LIMIT ? x[i] : 0;") + source("y[i] = x[i];").replace("run", "plain")
    kernel = {"global": ["N"], "arguments": [OUTPUT | {"size": "N"}, INPUT | {"size": "N"}]}
    kernel["reference"] = {"name": "plain", "grid": ["N // 8"], "block": [8]}
    write_kernel_spec(text, {"LIMIT": [64, 128]}, kernel, cases="cases.csv", default=None)
    tune()
    wrong = [(row["N"], row["LIMIT"]) for row in results() if row["Outcome"] != "ok"]
    assert len(results()) == 4 and wrong == [("128", "64")]
    before = journal()
    Path("cases.csv").write_text("N,Note\n64,tiny\n128,large\n")
    tune()
    assert journal() == before


def test_prepare_may_make_the_data():
    Path("cases.csv").write_text("value\n3\n5\n")
    script = "import numpy as n, sys; x = n.full(256, {value}, 'f4'); x[0] = 0; "
    script += "n.save('{case_dir}/x.npy', x); n.save('{case_dir}/y.npy', 2 * x)"
    arguments = [OUTPUT | {"expected": "{case_dir}/y.npy"}, INPUT | {"file": "{case_dir}/x.npy"}]
    keys = {"cases": "cases.csv", "prepare": [sys.executable, "-c", script], "default": None}
    write_kernel_spec(DOUBLE, GROUPS, BY_GROUP | {"arguments": arguments}, **keys)
    tune()
    assert [row["Outcome"] for row in results()] == ["ok"] * 4


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("k.cl", "TWO *", "1 * TWO *", "the file k.cl"),
        ("headers/two.h", "2", "2.0f", "the file headers/two.h"),
        ("x.bin", "A", "B", "the file x.bin"),
        ("spec.toml", '"-Iheaders"', '"-Iheaders", "-w"', "kernel"),
    ],
)
def test_a_change_outdates_the_journal(file, old, new, named):
    Path("headers").mkdir()
    Path("headers/two.h").write_text("#define TWO 2\n")
    Path("x.bin").write_text("A" * 4 * LENGTH)
    kernel = {"options": ["-Iheaders"], "arguments": [OUTPUT, INPUT | {"file": "x.bin"}]}
    write_kernel_spec("#include <two.h>\n" + source("y[i] = TWO * x[i];"), {"n": [1]}, kernel)
    tune()
    Path(file).write_text(Path(file).read_text().replace(old, new))
    assert f": {named} changed since" in tune(status=1).stderr


def test_a_moved_tuning_resumes_with_a_moved_binary(tmp_path, monkeypatch):
    first = tmp_path / "a {folder}"
    (first / "my kernels").mkdir(parents=True)
    monkeypatch.chdir(first)
    write_kernel_spec("", GROUPS, BY_GROUP | {"file": "my kernels/k.cl"})
    Path("my kernels/body.h").write_text(DOUBLE)
    Path("my kernels/k.cl").write_bytes(b'\xef\xbb\xbf#include "body.h"\r\n')
    tune()
    monkeypatch.chdir(first.rename(tmp_path / "other"))
    shutil.copytree(ACCELKIT.parents[1] / "lib/accelkit/include", "lib/accelkit/include")
    Path("bin").mkdir()
    shutil.copy(ACCELKIT, "bin")
    Path("spec.toml").write_text(Path("spec.toml").read_text().replace("[16, 32]", "[16, 32, 64]"))
    run("bin/accelkit", "tune", "spec.toml")
    assert outcomes("group") == {"16": "ok", "32": "ok", "64": "ok"}
    assert len([entry for entry in journal() if not entry.get("final")]) == 3


def test_builders_leave_pocl_nothing_to_compile_while_measuring():
    """PoCL compiles another function for a grid this large."""
    arguments = [OUTPUT | {"size": 1 << 17}, INPUT | {"size": 1 << 17}]
    kernel = BY_GROUP | {"global": [1 << 17], "arguments": arguments}
    write_kernel_spec(DOUBLE, GROUPS, kernel, builders=2)
    tune(env={"POCL_CACHE_DIR": str(Path("pocl").absolute())})
    functions = sorted(path.parent.name for path in Path("pocl").rglob("run.so"))
    assert functions == ["16-1-1-goffs0", "32-1-1-goffs0"]


def test_another_driver_is_chosen_by_name_and_its_binaries_are_kept(monkeypatch):
    (library,) = Path("/usr/lib").glob("**/oclgrind/liboclgrind-rt-icd.so")
    Path("vendors").mkdir()
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", "vendors")
    Path("vendors/oclgrind.icd").write_text(f"{library}\n")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(Path("vendors").absolute()))
    kernel = {"device": "oclgrind", "global": [32]}
    kernel["arguments"] = [OUTPUT | {"size": 32}, INPUT | {"size": 32}]
    write_kernel_spec(source("y[i] = FACTOR * x[i];"), {"FACTOR": [1, 2]}, kernel, builders=2)
    tune()
    assert outcomes("FACTOR") == {"1": "ok", "2": "wrong result"}
    assert [b"BC\xc0\xde" in path.read_bytes() for path in builds()] == [True, True]


SCALAR = {"name": "a", "dtype": "int32", "value": 2}


@pytest.mark.parametrize(
    ("kernel", "reason"),
    [
        ({"name": "walk"}, "there is no kernel walk, only run"),
        ({"arguments": [OUTPUT, INPUT]}, "the kernel takes 3 arguments, but is given 2"),
        ({}, "a is a scalar of int32, but the kernel takes float there"),
        (
            {"arguments": [OUTPUT, SCALAR, INPUT]},
            "a is a scalar of int32, but the kernel takes float*",
        ),
        ({"arguments": [OUTPUT, INPUT, SCALAR | {"value": 2**31}]}, "a: 2147483648 is no int32"),
        ({"arguments": [OUTPUT | {"size": 2**50}, INPUT, SCALAR]}, "CL_INVALID_BUFFER_SIZE"),
        ({"options": ["--no-such-option"]}, "CL_INVALID_BUILD_OPTIONS"),
    ],
)
def test_a_spec_that_does_not_fit_its_kernel_fails_with_the_reason(kernel, reason):
    text = source("y[i] = a * x[i];", "global float* y, global float* x, float a")
    write_kernel_spec(text, {"n": [1]}, {"arguments": [OUTPUT, INPUT, SCALAR]} | kernel)
    tune(status=1)
    assert reason in verdicts("n")["1"]


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ({"device": "no such"}, "there is no device 'no such', only 0 (Portable Computing"),
        ({"device": 7}, "there is no device '7'"),
        ({"arguments": [OUTPUT, INPUT | {"file": "x.npy"}]}, "x.npy: it holds fp64, not fp32"),
        ({"arguments": [OUTPUT, INPUT | {"file": "x.bin"}]}, "has 2 elements, but the size is 256"),
        ({"arguments": [OUTPUT, INPUT | {"fill": "1 / i"}]}, '"1 / i" is undefined'),
        ({"reference": {"name": "plain", "global": [1]}}, "reference kernel failed: there is no"),
    ],
)
def test_a_fault_of_every_configuration_stops_the_tuning_before_any_trial(kernel, message):
    np.save("x.npy", np.zeros(LENGTH))
    Path("x.bin").write_bytes(bytes(8))
    write_kernel_spec(DOUBLE, GROUPS, BY_GROUP | kernel)
    assert message in tune(status=1).stderr
    assert journal() == []


def test_an_edit_during_the_tuning_stops_it():
    launcher = ["sh", "-c", 'echo >> k.cl; exec "$@"', "sh"]
    write_kernel_spec(DOUBLE, GROUPS, BY_GROUP, launcher=launcher)
    assert "was edited during the tuning" in tune(status=1).stderr


@pytest.mark.parametrize(
    ("kernel", "keys", "message"),
    [
        ({}, {"default": None}, "nothing says what y should hold"),
        ({}, {"command": ["./app"]}, "so it takes no command"),
        ({}, {"ranks": 2}, "so it takes no ranks"),
        ({"local": [16]}, {}, "the parameter group is neither in k.cl nor in a size"),
        ({"file": "missing.cl"}, {}, "missing.cl: No such file"),
        ({"file": "k.txt"}, {}, "give language ="),
        ({"global": None}, {}, "it needs the launch's size"),
        ({"grid": [1]}, {}, "give either global or grid"),
        ({"global": [1, 1, 1, 1]}, {}, "one to three sizes"),
        ({"global": ["N"]}, {}, "N is no parameter"),
        ({"shared_memory": 4}, {}, "shared_memory is for CUDA"),
        ({"arguments": [INPUT]}, {}, "the kernel writes no argument"),
        ({"arguments": [OUTPUT, OUTPUT]}, {}, "argument 2: another argument is named y"),
        ({"arguments": [OUTPUT | {"role": "ouput"}]}, {}, "did you mean output"),
        ({"arguments": [OUTPUT | {"fill": 0}]}, {}, 'write role = "updated"'),
        ({"arguments": [OUTPUT | {"dtype": "real"}]}, {}, "'real' is not a type"),
        ({"arguments": [OUTPUT, {"name": "x", "dtype": "fp32"}]}, {}, "x needs a size"),
        ({"arguments": [OUTPUT, INPUT | {"value": 1}]}, {}, "give either value or size"),
        ({"reference": {"name": "r", "global": 1, "arguments": ["x"]}}, {}, "not get the output y"),
    ],
)
def test_a_bad_table_is_refused_with_its_fault(kernel, keys, message):
    write_kernel_spec(DOUBLE, GROUPS, BY_GROUP | kernel, **keys)
    assert message in tune(status=1).stderr
    assert not Path("spec.tune").exists()


def test_the_example_tunes_and_verifies_both_shapes():
    accelkit("tune", ROOT / "examples/kernel/gemm.toml", "-o", "spec.tune", "--budget", "2")
    assert [row["Outcome"] for row in results()] == ["ok"] * 4
    assert [row["Verdict"].endswith("; verified") for row in results("best_result")] == [True] * 2
