"""The drop-in's files, against the answers in known.c's header."""

import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness import DROP_INS, program, run

ACCELPROF = DROP_INS / "accelprof"
DATE = "????-??-??_??-??-??"
SIZES = [16384, 16384, 16384, 131072, 16384, 65536]
LIVE_BYTES = [16384, 32768, 49152, 180224, 196608, 262144]


def accelprof(tool, *command, flags=(), **options):
    return run(ACCELPROF, "-t", tool, *flags, *(command or [program("known")]), **options)


def only(pattern):
    (path,) = Path().glob(pattern)
    return path


def numbers(text):
    return [[int(word) for word in line.split()] for line in text.splitlines()]


def values(label, text):
    return [int(number) for number in re.findall(rf"{re.escape(label)}\s*(\d+)", text)]


def test_mem_trace():
    accelprof("mem_trace")
    folder = only(f"traces_known_{DATE}")
    assert sorted(os.listdir(folder)) == [f"kernel_{number}.txt" for number in range(4)]
    listing, allocations, kernel = re.split(r"\n\n+", (folder / "kernel_3.txt").read_text())
    accesses = numbers(listing)
    live = numbers(allocations.replace("ALLOCATION:", ""))
    assert [size for _, size in live] == SIZES
    assert Counter((size, flags) for _, _, size, _, flags, _ in accesses) == {
        (4, 1): 8192,
        (4, 2): 4096,
    }
    wide = live[3][0]
    offsets = [address - wide for _, address, *_ in accesses if 0 <= address - wide < 131072]
    assert sorted(offsets) == list(range(0, 131072, 32))
    assert all(page == address >> 12 for page, address, *_ in accesses)
    ((start, end),) = numbers(kernel.replace("KERNEL:", ""))
    assert [access[3] for access in accesses] == list(range(start + 1, end))


def test_app_metric():
    accelprof("app_metric")
    text = only(f"known_{DATE}.log").read_text()
    assert [int(size) for size in re.findall(r"Alloc\(0\) \d:\t\d+ (\d+)", text)] == SIZES
    for line in [
        "Kernel 0 (refs=12288, objs=3, obj_size=49152, 48.00 KB):\tvadd",
        "Kernel 3 (refs=12288, objs=2, obj_size=147456, 144.00 KB):\tstrided",
        "InvCount=3\tvadd\nInvCount=1\tstrided",
        "Maximum memory usage: 262144B (256.00 KB)",
        "Total objects per kernel: 11",
        "Average object size per kernel: 73728B (72.00 KB)",
        "Total memory accesses: 49152 (49.15 K)",
        "Average accesses per page: 768",
    ]:
        assert f"\n{line}\n" in text


def test_code_check():
    accelprof("code_check")
    text = Path("known.accelprof.log").read_text()
    assert re.findall(r"\[(\S+)\] +count: (\d+) *(?:, size: (\d+))?", text) == [
        ("Kernel", "4", ""),
        ("MemMalloc", "6", "262144"),
        ("MemFree", "5", "245760"),
        ("Memset", "1", "131072"),
        ("Memcpy-D2D", "1", "16384"),
        ("Memcpy-D2H", "1", "16384"),
        ("Memcpy-H2D", "3", "49152"),
        ("TenMalloc", "0", "0"),
        ("TenFree", "0", "0"),
    ]


def test_hot_analysis():
    accelprof("hot_analysis")
    folder = only(f"hotness_known_{DATE}")
    sums = numbers((folder / "all_kernels.txt").read_text())
    assert [end - start for start, end, _ in sums] == SIZES
    assert [count for *_, count in sums] == [12288, 12288, 12288, 4096, 8192, 0]
    slices, live = (folder / "kernel_3.txt").read_text().split("\n\n")[:2]
    assert [count for *_, count in numbers(slices)] == [0, 0, 0, 4096, 8192, 0]
    assert [size for _, size in numbers(live)] == SIZES


@pytest.mark.parametrize("tool", ["app_analysis", "app_analysis_cpu"])
def test_app_analysis(tool):
    accelprof(tool)
    text = Path("known_app_analysis.log").read_text()
    assert values("Alloc Size:", text) == [0, 262144] and values("Free Count:", text) == [0, 5]
    assert re.findall("Kernel Name: (.*)", text) == ["vadd"] * 3 + ["strided"]
    assert values("Access Count:", text) == [12288] * 4
    assert values("Memory Working Set Size:", text) == [49152] * 3 + [147456]
    assert values("Memory Footprint Size:", text) == [262144] * 4


def test_time_hotness_keeps_the_last_window():
    accelprof("time_hotness_cpu")
    ids, *windows = numbers(Path("known.time_hotness_cpu.log").read_text())
    assert len(ids) == 6 and windows == [[12288, 12288, 12288, 4096, 8192, 0]]


def test_uvm_advisor():
    accelprof("uvm_advisor")
    text = Path("uvm_advisor_opt.log").read_text()
    assert values("max_size:", text) == [262144, 0]
    plans = [re.findall(r"(\d+):\(\d+, (\d+)\)", one) for one in re.findall("MemAlloc .*", text)]
    vadd = [("0", "16384"), ("1", "16384"), ("2", "16384")]
    assert plans == [vadd] * 3 + [[("3", "131072"), ("4", "16384")]]


@pytest.mark.parametrize(
    ("tool", "name"), [("event_trace", "memory_gpu.txt"), ("event_trace_mgpu", "memory_gpu_0.txt")]
)
def test_event_trace(tool, name):
    accelprof(tool)
    live = [int(line) for line in Path(name).read_text().split()]
    assert live[:6] == LIVE_BYTES and len(live) == 11 and live[-1] == 16384


def test_none_runs_the_bare_program():
    assert "ACCELKIT_CAPTURE" not in accelprof("none", "env").stdout
    assert os.listdir() == ["env.accelprof.log"]


def test_the_log_and_the_result_folder():
    Path("train.py").write_text("import sys; print(sys.argv[1:]); print('e', file=sys.stderr)")
    variables = {"RESULT_DIR": "a b/c", "MGPU_PROFILING": "1"}
    command = [sys.executable, "-u", "./train.py", "x y", "*"]
    result = accelprof("none", *command, flags=["-v"], env=variables)
    assert result.stdout.splitlines() == [
        "Result directory: a b/c",
        " ".join(command),
        "stdout redirect: a b/c/train.accelprof.log",
        "Running the none tool for train...",
    ]
    log = Path("a b/c/train.accelprof.log").read_text()
    assert "\n\n['x y', '*']\ne\n" in log and "OPTIONS      :  -t none -v\n" in log
    fields = re.findall(r"\[ACCELPROF INFO\] ([A-Z ]*[A-Z])", log)
    assert fields == ["VERSION", "OPTIONS", "COMMAND", "START TIME", "END TIME", "ELAPSED TIME"]


@pytest.mark.parametrize("where", ["inside", "outside"])
def test_each_rank_has_files_of_its_own(where):
    ours, launcher = [ACCELPROF, "-t", "event_trace"], ["mpirun.mpich", "-n", "2"]
    command = [*launcher, *ours] if where == "inside" else [*ours, *launcher]
    result = run(*command, program("known"), env={"RESULT_DIR": "out", "MGPU_PROFILING": "1"})
    assert "Missing" not in result.stderr
    for rank in range(2):
        live = Path(f"out/rank-{rank}/memory_gpu.txt").read_text().split()
        assert [int(line) for line in live[:6]] == LIVE_BYTES and len(live) == 11


def test_a_failed_program_gives_status_1_and_what_was_recorded():
    result = accelprof("event_trace", "sh", "-c", '"$0"; exit 7', program("known"), status=1)
    assert "Fail to run" in result.stdout and "status 7" in Path("sh.accelprof.log").read_text()
    assert len(Path("memory_gpu.txt").read_text().split()) == 11


def test_a_run_that_recorded_nothing_leaves_no_zeros():
    assert "nothing was recorded" in accelprof("event_trace", "true", status=1).stderr
    assert not Path("memory_gpu.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-t", "none"], "Specify the executable"),
        (["-t"], "Specify the executable"),
        (["touch", "ran"], "Specify tool"),
        (["-t", "timeline", "touch", "ran"], "Invalid tool name"),
        (["-t", "mem_trace", "-d", "rocm", "touch", "ran"], "cannot see"),
    ],
)
def test_bad_usage_runs_nothing(arguments, message):
    assert message in run(ACCELPROF, *arguments, status=1).stdout
    assert not Path("ran").exists()


def test_the_tools_that_need_no_accesses_on_rocm(vendor_job):
    for tool in ["code_check", "event_trace", "event_trace_mgpu", "none"]:
        accelprof(tool, *vendor_job, 2, flags=["-d", "rocm"], env={"RESULT_DIR": tool})
    log = Path("code_check/job.accelprof.log").read_text()
    assert values("[Kernel]     count:", log) == [2] and values("size:", log)[:4] == [
        1024,
        1024,
        0,
        4096,
    ]
    assert log.count("Op start: step") == log.count("Op end: step") == 2
    for path in ["event_trace/memory_gpu.txt", "event_trace_mgpu/memory_gpu_0.txt"]:
        assert Path(path).read_text().split() == ["1000", "1024", "24", "0"]
    assert os.listdir("none") == ["job.accelprof.log"]
