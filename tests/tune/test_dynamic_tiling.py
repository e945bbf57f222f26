"""The dynamic-tiling drop-in, with the example and with programs of a user's."""

import csv
import re
import shutil
from pathlib import Path

import pytest

from harness import ACCELKIT, BUILD, DROP_INS, ROOT, run
from launchers import use_this_host_only

MATMUL = BUILD / "examples/matmul"
SHAPE_HEADER = "M,K,N,Transpose A,Transpose B"
HEADER = (
    f"Op,{SHAPE_HEADER},M0,commInterval,commTileM,commBlockM,commNpuSplit,commDataSplit,Time(us)"
)

# Stands for an Ascend program. It copies the baseline, which is as right as a 16-bit library is,
# and prints a time whose least is at m0=256, commInterval=4, commTileM=32 and commDataSplit=20.
PROGRAM = """#!/bin/bash
data=${14}
answers=$data/../../data
echo "$*" >> calls
((${FAULT:-0})) && eval "$ACTION"
[[ -s $data/pe_$4_a.bin && -s $data/pe_$4_b.bin ]] || exit 9
if (($4 == 0)); then
  [[ -e $data/output.bin ]] || cp "$answers/baseline.bin" "$data/output.bin"
fi
echo "us=$((100 + $4 + (TILING_M0 != 256) + (TILING_COMM_INTERVAL - 4) ** 2 +
  (TILING_COMM_TILE_M - 32) ** 2 + 20 - TILING_COMM_DATA_SPLIT))"
"""
OWN = ("--program", "./app", "--pattern", r"us=(\d+)")


@pytest.fixture(autouse=True)
def folder(own_folder, monkeypatch):
    use_this_host_only(monkeypatch)
    set_shapes("8,300,16,0,1")
    set_program(PROGRAM)


def set_shapes(*rows):
    Path("test_shapes.csv").write_text("\n".join([SHAPE_HEADER, *rows]))


def set_program(text):
    Path("app").write_text(text)
    Path("app").chmod(0o755)


def tiling(*arguments, **options):
    return run(DROP_INS / "dynamic-tiling", *arguments, timeout=600, **options)


def fault(condition, action):
    return {"FAULT": condition, "ACTION": action}


def lines(path):
    header, *rest = Path(path).read_text().splitlines()
    assert header == HEADER
    return rest


def calls():
    return [line.split() for line in Path("calls").read_text().splitlines()]


def test_three_arguments_check_the_example():
    set_shapes("130,20,30,1,0")
    assert tiling(4, 27, "0,1").stdout == "M=130, K=20, N=30, TransA=1, TransB=0: PASS\n"
    assert not Path("best_result.csv").exists()


@pytest.mark.slow
def test_five_arguments_tune_the_example():
    set_shapes("300,20,30,0,1")
    tiling("--budget", 2, 3, 27, 0, 10, "0,1")
    times = [
        float(row["Time(us)"]) for row in csv.DictReader([HEADER, *lines("output/result.csv")])
    ]
    assert len(times) == 2 and min(times) > 0
    assert len(lines("best_result.csv")) == 1


def test_a_program_gets_the_scripts_arguments_and_variables(tmp_path):
    save = 'env > env$4; cp "${12}" shape; ls "$data" > files'
    tiling("--program", "./app", 2, 27, "4,5", env=fault("1", save))
    first, second = sorted(calls(), key=lambda words: words[3])
    address = first[4].removeprefix("tcp://")
    assert re.fullmatch(r"127\.0\.0\.1:\d+", address)
    assert first[:11] == f"2 27 2 0 tcp://{address} 8 16 300 0 1 {tmp_path}/".split()
    assert first[12] == "4,5" and second == [*first[:3], "1", *first[4:]]
    assert Path("shape").read_text() == f"{SHAPE_HEADER}\n8,300,16,0,1\n"
    assert Path("output/tiling").is_dir() and "golden" not in Path("files").read_text()
    expected = f"""SHMEM_UID_SESSION_ID={address} WARM_UP_TIMES=10 PERF_TEST_CYCLE_TIMES=3
        SEARCH_PARAMS=0 TILING_M0=128 TILING_N0=256 TILING_K0=256 TILING_COMM_INTERVAL=3
        TILING_COMM_TILE_M=64 TILING_COMM_BLOCK_M=64 TILING_COMM_NPU_SPLIT=1
        TILING_COMM_DATA_SPLIT=16"""
    assert set(expected.split()) <= set(Path("env1").read_text().splitlines())


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("exit 3", "FAIL, crashed: rank 0 exited with status 3"),
        ("exec sleep 1000", "FAIL, timed out"),
        ("exit 0", "output.bin: No such file"),
        ('head -c 256 /dev/zero > "$data/output.bin"', "of 128 elements are off by more than"),
        ("head -c 256 /dev/zero | tr '\\0' '\\377' > \"$data/output.bin\"", "NaN or Inf in 128"),
    ],
)
def test_a_failing_shape_fails_the_run_and_the_others_are_still_checked(action, message):
    set_shapes("8,300,16,0,1", "4,4,4,0,0")
    env = fault("1", f"if (($4 == 0 && $6 == 8)); then {action}; fi")
    flags = ["--timeout", 2] if "sleep" in action else []
    bad, good = tiling(*OWN, *flags, 0, 1, "0,1", env=env, status=1).stdout.splitlines()
    assert message in bad and good.endswith("PASS")


def test_accuracy_is_checked_anew_and_keeps_earlier_timings():
    tiling(*OWN, "--budget", 2, 0, 1, 0, 1, 0)
    timings = lines("output/result.csv")
    tiling(*OWN, 0, 1, 0)
    tiling(*OWN, 0, 1, 0, env=fault("1", "exit 1"), status=1)
    assert lines("output/result.csv") == timings


def test_a_restart_keeps_no_result_of_the_old_program():
    set_shapes("8,300,16,0,1", "8,16,16,0,0")
    tiling(*OWN, "--budget", 1, 0, 1, 0, 1, 0)
    set_program(PROGRAM + "# changed")
    tiling(*OWN, "--budget", 1, "--restart", 0, 1, 1, 1, 0)
    assert [line.split(",")[2] for line in lines("best_result.csv")] == ["16"]


@pytest.fixture
def packaged():
    """The drop-in of a copy that has matmul_data, and only the source of matmul."""
    shutil.copytree(ROOT / "examples/matmul", "my tools/share/accelkit/examples/matmul")
    for program, folder in ((ACCELKIT, "bin"), (MATMUL / "matmul_data", "lib/accelkit/matmul")):
        Path("my tools", folder).mkdir(parents=True)
        shutil.copy(program, Path("my tools", folder))
    Path("dynamic-tiling").symlink_to("my tools/bin/accelkit")
    return lambda *arguments, **options: run("./dynamic-tiling", *arguments, 0, 1, 0, **options)


def test_a_package_needs_the_example_built_unless_it_runs_a_program(packaged):
    assert "give --example" in packaged(status=1).stderr
    assert "./matmul" in packaged("--example", "./matmul", status=127).stderr
    packaged("--example", MATMUL / "matmul", *OWN, status=2)
    assert not Path("output").exists()
    assert "PASS" in packaged(*OWN).stdout


@pytest.mark.slow
def test_a_package_says_how_to_build_the_example(packaged):
    run("sh", "-c", packaged(status=1).stderr.split("`")[1], timeout=600)
    assert "PASS" in packaged("--example", "./matmul").stdout


def test_the_gathered_a_and_every_ranks_output_are_checked():
    assert "output_gather_a.bin" in tiling(*OWN, 4, 1, "0,1", status=1).stdout
    gather = 'cat "$answers"/pe_[01]_a.bin > "$data/output_gather_a.bin"'
    tiling(*OWN, 4, 1, "0,1", env=fault("RANK == 0", gather))
    own = 'cp "$answers/baseline_{}.bin" "$data/output_$4.bin"'
    flags = [*OWN, "--rank-outputs", 2, 1, "0,1"]
    tiling(*flags, env=fault("1", own.format("$4")))
    assert "rank 1:" in tiling(*flags, env=fault("1", own.format("0")), status=1).stdout


def test_the_whole_space_is_searched_and_a_wrong_tiling_cannot_win():
    wrong = 'head -c 256 /dev/zero > "$data/output.bin"'
    env = fault("TILING_COMM_INTERVAL == 4 && TILING_COMM_DATA_SPLIT == 20", wrong)
    tiling(*OWN, 0, 1, 0, 1, 0, env=env)
    tried = lines("output/result.csv")
    assert len(set(tried)) == 140
    assert sum(line.endswith(",") for line in tried) == 10
    assert {line.split(",")[-1] for line in lines("best_result.csv")} == {"104.000"}


def test_the_three_files_their_order_and_a_later_start():
    set_shapes("16,256,256,0,0", "8,300,256,0,0", "8,300,256,1,1", "8,300,256,0,0")
    env = {"SEARCH_PARAMS": "0"}
    tail = ",128,3,64,64,1,16,1131.000"  # the slower rank's time
    rows = [
        "MatmulReduceScatter,16,256,256,0,0" + tail,
        "MatmulReduceScatterPaddingA,8,300,256,0,0" + tail,
        "MatmulReduceScatterPaddingAB,8,300,256,1,1" + tail,
    ]
    tiling(*OWN, 3, 1, 2, 5, "0,1", env=env)
    assert lines("best_result_sorted.csv") == rows[1:]
    tiling(*OWN, 3, 1, 0, 5, "0,1", env=env)
    count = len(calls())
    set_shapes("8,300,256,1,1", "16,256,256,0,0", "8,300,256,0,0")
    tiling(*OWN, 3, 1, 2, 1, "0,1", env=env)
    assert len(calls()) == count
    assert lines("best_result.csv") == rows
    assert lines("best_result_sorted.csv") == lines("output/result.csv") == [rows[2], *rows[:2]]


def test_a_changed_program_is_noticed():
    arguments = [*OWN, "--budget", 1, 0, 1, 0, 1, 0]
    tiling(*arguments)
    set_program(PROGRAM.replace("100 +", "100000 +"))
    assert "--restart" in tiling(*arguments, status=1).stderr
    tiling(*arguments, "--restart")
    assert float(lines("best_result.csv")[0].split(",")[-1]) >= 100000


def test_a_shape_that_no_tiling_fits_is_reported():
    set_shapes("8,65536,8,0,0")
    result = tiling(*OWN, 1, 1, 0, 1, "0,1,2,3,4,5,6,7", status=1)
    assert "the constraints allow nothing" in result.stdout
    assert lines("best_result.csv") == []


@pytest.mark.slow
def test_kernels_are_timed_by_the_profiler_after_their_warm_ups():
    set_shapes("128,256,256,0,0")
    set_program(f"""#!/bin/bash
        {BUILD}/examples/matmul/matmul comm=$1 dtype=fp16 M=$6 N=$7 K=$8 transA=0 transB=0 \\
          m0=$TILING_M0 commInterval=$TILING_COMM_INTERVAL commTileM=$TILING_COMM_TILE_M device=0 \\
          warmup=$WARM_UP_TIMES cycles=$PERF_TEST_CYCLE_TIMES data=${{14}} out=${{14}} >> printed
        """)
    tiling("--program", "./app", "--rank-outputs", 0, 1, 0, 1, 0, env={"SEARCH_PARAMS": "0"})
    whole_cycle = float(Path("printed").read_text().split()[0].removeprefix("time_us="))
    kernel = float(lines("output/result.csv")[0].split(",")[-1])
    assert whole_cycle / 100 < kernel < whole_cycle


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffM,K,N,Transpose A,Transpose B\r\n\r\n8,4,2,0,0\r\n3,5,7,0,0\r\n\r\n",
        "M;K;N;Transpose A;Transpose B\n8; 4; 2; 0; 0\n;;;;\n3;5;7;0;0",
        "M,K,N\n8,4,2\n3,5,7",
        "M,K,N,TA,TB\n8,4,2,0,0\n3,5,7,0,0\n",
        "Note,N,M,K,Transpose B,Transpose A\na,2,8,4,0,0\n,7,3,5,0,0\n",
    ],
)
def test_shapes_as_people_save_them(text):
    Path("test_shapes.csv").unlink()
    Path("scripts").mkdir()
    Path("scripts/test_shapes.csv").write_bytes(text.encode())
    assert tiling(*OWN, 0, 1, 0).stdout.splitlines() == [
        "M=8, K=4, N=2, TransA=0, TransB=0: PASS",
        "M=3, K=5, N=7, TransA=0, TransB=0: PASS",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SHAPE_HEADER, "no row below the header"),
        (SHAPE_HEADER + "\n1,1,1,0,0\n8,0,2,0,0\n", "shape 1 (8,0,2,0,0): K must be"),
        (SHAPE_HEADER + "\n8,4,2,0,yes\n", "Transpose B must be a whole number from 0 to 1"),
        ("M,K,N,Transposed\n8,4,2,1\n", "it has no column Transpose A"),
    ],
)
def test_bad_shapes_stop_it_before_anything_runs(text, message):
    Path("other.csv").write_text(text)
    assert message in tiling(*OWN, "--shapes", "other.csv", 0, 1, 0, status=1).stderr
    assert not Path("output").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "usage: dynamic-tiling"),
        ("0 1 0 0,1", 2, "usage: dynamic-tiling"),
        ("6 1 0,1", 2, "COMM_TYPE must be"),
        ("0 2 0,1", 2, "DATA_TYPE must be"),
        ("0 1 0,00", 2, "device 0 is named twice"),
        ("0 1 0,,1", 2, "a device must be"),
        ("0 1 0,1,2,3,4,5,6,7,8", 1, "the most is 8"),
        ("0 1 0 0 0,1", 2, "COLLECT_ROWS must be"),
        ("0 1 1 1 0,1", 2, "test_shapes.csv has 1 shape"),
        ("--kernel k 0 1 0,1", 2, "only with --program"),
        ("--program ./gone 0 1 0,1", 127, "./gone"),
    ],
)
def test_bad_arguments(arguments, status, message):
    assert message in tiling(*arguments.split(), status=status).stderr
