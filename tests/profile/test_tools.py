"""What each -t prints when the program ends, against the answers in known.c's header."""

import os
import re
from collections import Counter

import pytest

from harness import kernel_counts, profile, program, table

LIVE_SIZES = ["16.4 kB", "32.8 kB", "49.2 kB", "180 kB", "197 kB", "262 kB"]
WORKING_SETS = [
    *[f"{launch} 12288 3 49.2 kB 262 kB vadd" for launch in range(3)],
    "3 12288 2 147 kB 262 kB strided",
]
# Lines, or their beginnings, with single spaces.
PRINTED = {
    "memory": ["vadd 3 36,864", "strided 1 12,288"],
    "app_metric": ["Peak bytes 262,144", "Accesses 49,152", "vadd 3 3 36,864"],
    "code_check": ["kernel 4", "release 5 246 kB", "[memcpy Host-to-Device] 3 49.2 kB"],
    "hot_analysis": ["#0 16.4 kB 256 B 12,288", "#3 131 kB 2.05 kB 4,096", "#4 0 16.4 kB 64 128"],
    "time_hotness_cpu": ["#0 16.4 kB 12,288 ███·", "#3 131 kB 4,096 ···█", "#4 3 3 8,192"],
    "app_analysis": WORKING_SETS,
    "app_analysis_cpu": WORKING_SETS,
    "uvm_advisor": ["2 vadd allocation 2", "3 strided allocation 3", "3 strided allocation 4"],
}


def printed(tool, *flags, command=None):
    result = profile(*(command or [program("known")]), flags=["-t", tool, *flags])
    assert result.stdout == ("" if command else "ok\n") and "no overview" not in result.stderr
    return [" ".join(line.split()) for line in result.stderr.splitlines()]


def live_column(lines):
    return [
        " ".join(line.split()[-2:])
        for line in lines
        if re.match(r"[\d,. s]+ (allocation|release) ", line)
    ]


@pytest.mark.parametrize("tool", PRINTED)
def test_known_answers(tool):
    lines = printed(tool)
    for wanted in PRINTED[tool]:
        assert any(f"{line} ".startswith(f"{wanted} ") for line in lines), (wanted, lines)


@pytest.mark.parametrize("tool", ["event_trace", "event_trace_mgpu"])
def test_event_trace_runs_on_the_real_device(tool):
    live = live_column(printed(tool))
    assert live[:6] == LIVE_SIZES and len(live) == 11
    assert all(time > 0 for (time,) in table("kernels", ["Total Time (ns)"], "cap"))


def test_mem_trace():
    assert "report -r mem_trace cap" in printed("mem_trace")[-1]
    assert Counter(table("mem_trace", ["Kind"], "cap")) == {("load",): 32768, ("store",): 16384}


def test_none_is_the_bare_program():
    result = profile(
        "sh", "-c", "echo $PPID $OPENCL_LAYERS; exit 3", flags=["-t", "none"], status=3
    )
    assert result.stdout == f"{os.getpid()}\n" and os.listdir() == []


def test_the_tools_that_need_no_accesses_on_rocm(vendor_job):
    def on_rocm(tool):
        return printed(tool, "-d", "rocm", "--force", command=[*vendor_job, 2])

    assert {"kernel 2", "allocation 2 1.02 kB", "release 2 1.02 kB"} < set(on_rocm("code_check"))
    for tool in ["event_trace", "event_trace_mgpu"]:
        assert live_column(on_rocm(tool)) == ["1.00 kB", "1.02 kB", "24 B", "0 B"]
    assert on_rocm("none") == []


def test_filters_and_sampling_reach_the_collector():
    printed("app_analysis", "--kernel", "nothing", "--kernel", "add", "--sample", "2")
    assert table("app_analysis", ["Accesses"], "cap") == [(12288,), (None,), (12288,), (None,)]


def test_a_long_table_is_cut_and_says_so():
    lines = profile(program("launches"), 99, flags=["-t", "app_analysis"]).stderr.splitlines()
    assert sum(line.endswith("tick") for line in lines) == 40
    assert "all rows: accelkit report -r app_analysis" in lines[-1]
    assert kernel_counts("cap") == {"tick": 100}


def test_settings_of_an_outer_profile_do_not_leak_in():
    outer = {"ACCELKIT_ACCESSES": "trace", "ACCELKIT_TENSORS": "1", "ACCELKIT_ACCESS_EVERY": "9"}
    assert profile("printenv", *outer, env=outer, status=1).stdout == ""


@pytest.mark.parametrize(
    "flags",
    [
        ["-t", "nope"],
        ["-t", "memory", "-d", "opencl"],
        ["--sample", "2"],
        ["-t", "memory", "--sample", "0"],
        ["-t", "memory", "--kernel", ""],
        ["-t", "memory", "--max-accesses", "5"],
    ],
)
def test_bad_usage_runs_nothing(flags):
    profile("touch", "ran", flags=flags, status=2)
    assert os.listdir() == []


def test_without_oclgrind_nothing_runs():
    flags = ["-t", "memory", "-d", "oclgrind"]
    result = profile("/bin/touch", "ran", flags=flags, env={"PATH": "/nowhere"}, status=1)
    assert "install oclgrind" in result.stderr and os.listdir() == []
