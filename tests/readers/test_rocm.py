import functools
from pathlib import Path

import pytest

from harness import accelkit, kernel_counts, overview, rows, table
from vendors import (
    BOOT,
    SECRET,
    Block,
    Call,
    Copy,
    Kernel,
    Range,
    write_csv,
    write_rocpd,
    write_rocprof_csv,
    write_rocprof_json,
    write_tables,
)

RUN = {
    "kernels": [Kernel("void scale<int>(int*, int)", BOOT + 101, 53, correlation=1, stream=2)],
    "calls": [Call("hipLaunchKernel", BOOT + 10, 20, 1), Call("hipMemcpy", BOOT + 200, 70, 2)],
    "copies": [Copy("DEVICE_TO_HOST", BOOT + 210, 40, 4096, correlation=2)],
    "ranges": [Range('step "1"', BOOT, 300)],
    "blocks": [Block(0x7F00, BOOT + 1, 5, 700), Block(0x7F00, BOOT + 7, 250, 900)],
}
FORMS = {
    "rocpd": functools.partial(write_rocpd, "out/28_results.db"),
    "json": functools.partial(write_rocprof_json, "out/28_results.json.gz"),
    "sorted json": functools.partial(write_rocprof_json, "out/28_results.json", sort_keys=True),
    "csv": functools.partial(write_rocprof_csv, "out/28"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_tells_the_same(form):
    FORMS[form](**RUN)
    kernel, copy = rows("work_list", "out")
    titles = ["Start (ns)", "Duration (ns)", "GrdX", "BlkX", "Reg/Trd", "Strm", "Device"]
    assert [kernel[title] for title in titles] == [101, 53, 4, 256, 32, 2, "Test GPU (0)"]
    assert (copy["Name"], copy["Device"]) == ("[memcpy Device-to-Host]", "Test GPU (0)")
    assert copy["Bytes (B)"] == (None if form == "csv" else 4096)
    assert table("kernels:base", ["Name"], "out") == [("scale",)]
    assert table("launches", ["PID", "TID", "API Name"], "out") == [(28, 28, "hipLaunchKernel")]
    assert table("range_work", ["Range", "Total Proj Time (ns)"], "out") == [(':step "1"', 149)]
    assert [row["Peak memory (B)"] for row in overview("devices", "out")] == [900]
    result = accelkit("report", "out")
    assert result.stderr == "" and SECRET not in result.stdout


def test_a_folder_with_every_form_counts_the_work_once():
    for write in FORMS.values():
        write(**RUN)
    assert table("transfer_sizes", ["Count", "Total (B)"], "out") == [(1, 4096)]
    assert accelkit("report", "out").stderr == ""

    write_rocprof_csv("out/converted/out", **RUN)
    assert list(kernel_counts("out").values()) == [1]
    assert "such as out/converted/out_agent_info.csv" in accelkit("report", "out").stderr


def test_the_tables_of_a_process_given_together_are_one_trace():
    kernels = write_rocprof_csv("28", **RUN)
    assert table("launches", ["Count"], kernels, "28_hip_api_trace.csv") == [(1,)]
    assert rows("calls", kernels) == []


def test_processes_that_ran_together_are_ranks():
    for pid, start in [(9, 0), (10, 50), (11, 5000)]:
        write_rocpd(f"out/node/{pid}_results.db", [Kernel("k", BOOT + start, 100 + pid)], pid=pid)
    assert table("breakdown", ["Source", "Rank", "Busy (ns)"], "out") == [
        ("out/node/10_results.db and 1 more rank", 0, 109),
        ("out/node/10_results.db and 1 more rank", 1, 110),
        ("out/node/11_results.db", 0, 111),
    ]


def test_files_named_by_rank_are_one_job_whatever_their_hosts_clocks():
    for rank in (0, 1):
        kernels = [Kernel("k", BOOT * (rank + 1), 100)]
        write_rocpd(f"node{rank}/rank_{rank}_results.db", kernels, host=f"node{rank}")
    assert table("work_list", ["Rank", "Start (ns)"], "node0", "node1") == [(0, 0), (1, 0)]


def test_what_is_not_read_is_named():
    write_tables("results.db", {"KERN(KernelName)": [], "OPS(BeginNs)": []})
    write_csv("results.csv", [["Index", "KernelName", "gpu-id", "BeginNs", "EndNs"]])
    write_csv("1_kernel_stats.csv", [["Name", "Calls", "TotalDurationNs"], ["k", 1, 5]])
    for path, cause in [
        ("results.db", "legacy rocprof"),
        ("results.csv", "legacy rocprof"),
        ("1_kernel_stats.csv", "only totals"),
    ]:
        assert cause in accelkit("report", path, status=1).stderr


def test_damage_in_a_table_ends_every_report_alike():
    write_rocprof_json("t.json", **RUN)
    whole, part = Path("t.json").read_text().split('], "buffer_records": {')
    Path("t.json").write_text(whole + "\0" * 9 + '], "buffer_records": {' + part)
    for report in ("kernels", "calls"):
        assert "cut short" in accelkit("report", "-r", report, "t.json").stderr
