import csv
import functools
import sqlite3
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


def test_the_tables_of_rocpd_convert():
    timed = ["Correlation_Id", "Start_Timestamp", "End_Timestamp"]
    regions = [["Guid", "Domain", "Function", "Process_Id", "Thread_Id", *timed]]
    kernels = [["Guid", "Agent_Id", "Kernel_Name", *timed]]
    for guid, pid in [("a", 500), ("b", 600)]:
        regions.append([guid, "MARKER_CORE_RANGE_API", guid, pid, pid, 1, BOOT, BOOT + 90])
        regions.append([guid, "HIP_RUNTIME_API_EXT", "hipLaunch", pid, pid, 2, BOOT + 5, BOOT + 9])
        kernels.append([guid, "Agent 2", f"k{pid}", 2, BOOT + 20, BOOT + 50])
    changes = [
        ["Guid", "Operation", "Agent_Id", "Allocation_Size", "Address", *timed],
        ["a", "MEMORY_ALLOCATION_ALLOCATE", "Agent 2", 700, "0x7F00", 3, BOOT + 1, BOOT + 2],
        ["a", "MEMORY_ALLOCATION_FREE", '"', 0, "0x7F00", 4, BOOT + 7, BOOT + 8],
    ]
    for name, lines in {
        "regions": regions,
        "kernel": kernels,
        "memory_allocation": changes,
    }.items():
        write_csv(f"csv/out_{name}_trace.csv", lines, quoting=csv.QUOTE_NONNUMERIC)
    assert sorted(table("range_kernels", ["NVTX Range", "PID", "Kernel Name"], "csv")) == [
        (":a", 500, "k500"),
        (":b", 600, "k600"),
    ]
    assert table("live_memory", ["Live (B)"], "csv") == [(700,), (0,)]


def test_a_later_schema_is_refused_by_its_version():
    database = sqlite3.connect(write_rocpd("t.db", **RUN))
    database.execute("UPDATE rocpd_metadata_00ab_12cd SET value = '4.1.0'")
    database.commit()
    assert "version 4.1.0 of rocpd's schema" in accelkit("report", "t.db", status=1).stderr


@pytest.mark.parametrize("form", FORMS)
def test_a_kernel_without_times_is_left_out(form):
    FORMS[form](kernels=[Kernel("untimed", 0, 0), *RUN["kernels"]], calls=RUN["calls"])
    assert table("work_list", ["Duration (ns)"], "out") == [(53,)]
    assert table("call_list", ["Start (ns)"], "out") == [(0,), (190,)]


def test_a_table_of_unknown_device_events_is_reported():
    text = write_rocprof_json("t.json", **RUN).read_text()
    more = '"page_migration": [{"start_timestamp": 5, "end_timestamp": 12}], "kernel_dispatch":'
    Path("t.json").write_text(text.replace('"kernel_dispatch":', more))
    assert "1 device event that took 7 ns ('page_migration')" in accelkit("report", "t.json").stderr
