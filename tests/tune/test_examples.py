"""The tuning examples, on real MPI, OpenCL and CLBlast."""

import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from harness import BUILD, accelkit, run
from launchers import use_this_host_only

MATMUL = BUILD / "examples/matmul"
XGER = BUILD / "examples/xger"


@pytest.fixture(autouse=True)
def mpi(monkeypatch):
    use_this_host_only(monkeypatch)


def copy_example(spec, **keys):
    """The shipped spec, here, with the first line that sets each of these keys replaced."""
    for path in spec.parent.iterdir():
        if path.is_file():
            shutil.copy(path, ".")
    text = spec.read_text()
    for key, value in keys.items():
        text, count = re.subn(rf"^{key} = .*", f"{key} = {value}", text, count=1, flags=re.M)
        assert count == 1, key
    Path("spec.toml").write_text(text)


def set_cases(*rows):
    Path("cases.csv").write_text("\n".join(["comm,dtype,M,K,N,transA,transB", *rows]))


def read_csv(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def tune(*flags):
    accelkit("tune", "spec.toml", "-o", "out", *flags, timeout=1200)
    return read_csv("out/result.csv"), read_csv("out/best_result.csv")


def widen(path, dtype):
    bits = np.fromfile(path, "u2")
    values = bits.view("f2") if dtype == "fp16" else (bits.astype("u4") << 16).view("f4")
    return values.astype("f8")


def numpy_answers(comm, dtype, m, k, n, trans_a, trans_b, ranks):
    def load(name, rows, columns, is_transposed):
        values = widen(f"data/{name}.bin", dtype)
        return values.reshape(columns, rows).T if is_transposed else values.reshape(rows, columns)

    inputs = [load(f"pe_{rank}_a", m, k, trans_a) for rank in range(ranks)]
    assert 0.9 < inputs[0].std() < 1.1 and not np.array_equal(inputs[0], inputs[1])
    products = [a @ load(f"pe_{rank}_b", k, n, trans_b) for rank, a in enumerate(inputs)]
    if comm == 0:
        return [sum(products).ravel()] * ranks
    if comm in (2, 3):
        return [sum(products)[m * r // ranks : m * (r + 1) // ranks].ravel() for r in range(ranks)]
    return [np.concatenate(products + (inputs if comm == 4 else []), axis=None)] * ranks


def problems(ranks, *marks):
    """Every type; between them, both dtypes and all transposes meet each collective."""
    flip = ranks % 2
    return [
        pytest.param(comm, ["fp16", "bf16"][(comm + flip) % 2], a ^ flip, b, ranks, marks=marks)
        for comm, (a, b) in enumerate([(0, 0), (0, 1), (1, 0), (0, 1), (1, 1), (1, 0)])
    ]


@pytest.mark.parametrize(
    ("comm", "dtype", "trans_a", "trans_b", "ranks"), problems(2) + problems(3, pytest.mark.slow)
)
def test_the_matmul_and_its_golden_agree_with_numpy(comm, dtype, trans_a, trans_b, ranks):
    m, k, n = 301, 37, 259  # no tile, stripe, message or rank divides them
    problem = f"comm={comm} dtype={dtype} M={m} K={k} N={n} transA={trans_a} transB={trans_b}"
    run(MATMUL / "matmul_data", *problem.split(), f"ranks={ranks}", "data=data")
    tiling = "m0=128 commInterval=2 commTileM=48 device=0 warmup=1 cycles=1 data=data out=."
    run("mpiexec", "-n", ranks, MATMUL / "matmul", *problem.split(), *tiling.split())
    answers = numpy_answers(comm, dtype, m, k, n, trans_a, trans_b, ranks)
    rounding = 2**-11 if dtype == "fp16" else 2**-8
    for rank, answer in enumerate(answers):
        golden = np.fromfile(f"data/golden_{rank}.bin", "f4")
        np.testing.assert_allclose(golden, answer, atol=1e-5)
        output = widen(f"output_{rank}.bin", dtype)
        np.testing.assert_allclose(output, answer, rtol=rounding, atol=1e-4)
        baseline = widen(f"data/baseline_{rank}.bin", dtype)
        np.testing.assert_allclose(baseline, answer, atol=128 * rounding)


def test_the_matmul_names_inputs_that_are_missing():
    words = "comm=0 dtype=fp16 M=4 K=4 N=4 transA=0 transB=0 m0=128 data=nowhere"
    result = run("mpiexec", "-n", 1, MATMUL / "matmul", *words.split(), status=1)
    assert "nowhere/pe_0_b.bin is missing" in result.stderr


@pytest.mark.slow
def test_all_six_types_tune_and_verify_on_two_ranks():
    copy_example(MATMUL / "matmul.toml", finals=2)
    shipped = read_csv("cases.csv")
    set_cases(*(",".join({**case, "K": "24", "N": "40"}.values()) for case in shipped))
    trials, winners = tune("--budget", "3")
    assert [trial["Outcome"] for trial in trials] == ["ok"] * 18
    assert [winner["comm"] for winner in winners] == list("012345")
    assert all(winner["Verdict"].endswith("; verified") for winner in winners)


@pytest.mark.slow
def test_four_ranks():
    copy_example(MATMUL / "matmul.toml", finals=2, ranks=4)
    set_cases("3,bf16,301,64,100,1,1")
    trials, (winner,) = tune("--budget", "3")
    assert [trial["Outcome"] for trial in trials] == ["ok"] * 3
    assert winner["Verdict"].endswith("; verified")


# Each fault is in rank 1 alone, and each faulty configuration claims to be the fastest.
SABOTEUR = """#!/bin/bash
rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}
out=${*: -1}
case "$*:$rank" in
  *commTileM=64*) exec ./real "$@" ;;
  *commTileM=16*:1) kill -SEGV $$ ;;
  *commTileM=32*:1) echo $$ > hung; exec sleep 1000 ;;
esac
./real "$@" > /dev/null || exit
echo time_us=0.001
if ((rank == 1)); then
  printf '\\0\\x70' | dd of="${out#out=}/output_1.bin" bs=2 seek=77 conv=notrunc status=none
fi
"""


@pytest.mark.slow
def test_a_fast_wrong_result_a_crash_and_a_hang_all_lose():
    spec = MATMUL / "matmul.toml"
    copy_example(spec, m0=[128], commInterval=[1], commTileM=[8, 16, 32, 64], finals=2, timeout=20)
    set_cases("0,fp16,64,32,32,0,0")
    Path("matmul").rename("real")
    Path("matmul").write_text(SABOTEUR)
    Path("matmul").chmod(0o755)
    trials, (winner,) = tune()
    outcomes = {trial["commTileM"]: trial["Outcome"] for trial in trials}
    assert outcomes == {"8": "wrong result", "16": "crashed", "32": "timed out", "64": "ok"}
    assert any(trial["Detail"].startswith("rank 1: 1 of 2048 elements") for trial in trials)
    assert winner["commTileM"] == "64"
    assert not Path("/proc", Path("hung").read_text().strip()).exists()


@pytest.mark.slow
def test_xger_tunes_and_verifies():
    copy_example(XGER / "xger.toml", warmup="0\nrepeats = 1\nfinals = 2")
    trials, (winner,) = tune("--budget", "4")
    assert len(trials) == 4 and trials[0]["Outcome"] == "ok"
    assert "wrong result" not in [trial["Outcome"] for trial in trials]
    assert winner["Verdict"].endswith("; verified") and float(winner["Value"]) > 0
