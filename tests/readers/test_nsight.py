import os
import sqlite3
import statistics
from pathlib import Path

import pytest

from exports import KERNELS, Export, global_id
from harness import accelkit, kernel_counts, overview, range_counts, rows, table


def error_for(path, *options):
    result = accelkit("report", "-r", "kernels", *options, path, status=1)
    assert result.stdout == "" and str(path) in result.stderr
    return result.stderr


def add_many_kernels(export, count, rowid="i"):
    """Kernel i lasts i % 1000 ns."""
    export.kernel("k", 0, 0)
    export.db.execute(
        f"""WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
        INSERT INTO {KERNELS} (rowid, start, end, demangledName)
        SELECT {rowid}, i * 1000, i * 1000 + i % 1000, 1 FROM n"""
    )
    return [0] + [i % 1000 for i in range(2, count + 1)]


@pytest.mark.parametrize(
    "rowid", ["i", "i + i / 3", "i * 1000000000000", "-i", "i + (i > 9) * 200000"]
)
def test_every_row_is_read_once_whatever_the_rowids(export, rowid):
    durations = add_many_kernels(export, 150_000, rowid)
    assert table("kernels", ["Instances", "Total Time (ns)", "Med (ns)"], export) == [
        (len(durations), sum(durations), statistics.median(durations))
    ]


def test_the_least_that_an_export_can_hold(export):
    export.add(KERNELS, demangledName=export.string("k"), end=9, start=2)
    export.add("CUPTI_ACTIVITY_KIND_MEMCPY", start=0, end=1, bytes=5, copyKind=2)
    assert table("kernels:base", ["Name", "Total Time (ns)"], export) == [("k", 7)]
    assert table("work_list", ["Name", "GrdX", "Device"], export) == [
        ("[CUDA memcpy Device-to-Host]", None, None),
        ("k", None, None),
    ]


def test_rows_without_times_are_counted_not_summed(export):
    export.kernel("k", 0, 10)
    export.kernel("k", 5, None)
    assert kernel_counts(export) == {"k": 1}
    assert "1 row" in accelkit("report", "-r", "kernels", export).stderr


@pytest.mark.parametrize("name", ["a b.db", "größe?#%41.sqlite", "-dash", "file:x", "$(touch x)"])
def test_any_file_name(name):
    Export(f"./{name}").kernel("k", 0, 1)
    assert kernel_counts("--", name) == {"k": 1}


def test_inputs_are_untouched_and_get_no_side_files(export):
    export.kernel("k", 0, 1)
    export.db.execute("PRAGMA journal_mode = WAL")
    export.db.close()
    before = Path(export.path).read_bytes(), os.stat(".").st_mtime_ns
    assert kernel_counts(export) == {"k": 1}
    assert (Path(export.path).read_bytes(), os.stat(".").st_mtime_ns) == before


def test_changes_waiting_in_a_journal_are_not_ignored(export):
    export.db.execute("PRAGMA journal_mode = WAL")
    export.kernel("k", 0, 1)
    assert "t.sqlite-wal holds changes" in error_for(export)


def test_the_environment_never_reaches_the_output(export):
    export.string("TOKEN=hunter2")
    export.add("META_DATA_CAPTURE", name="ENVIRONMENT_VARIABLE", value="TOKEN=hunter2")
    export.kernel("k", 0, 1, correlation=export.call(0, 1))
    names = ",".join(row["Name"] for row in rows("overview", "--list"))
    result = accelkit("report", "-r", names, export)
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize("keep", [5, 50, 4096, -4096, -1])
def test_truncated(export, keep):
    add_many_kernels(export, 2000)
    Path("cut").write_bytes(Path(export.path).read_bytes()[:keep])
    assert "truncated" in error_for("cut")


def test_damaged_page(export):
    add_many_kernels(export, 2000)
    with open(export.path, "r+b") as file:
        file.seek(-4096, os.SEEK_END)
        file.write(bytes(4096))
    assert "damaged" in error_for(export)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (bytes(9000), "interrupted export"),
        (b"a,b\n", "not a trace"),
        (b"\x1f\x8b\x08", "compressed"),
    ],
)
def test_foreign_files(content, cause):
    Path("f.sqlite").write_bytes(content)
    assert cause in error_for("f.sqlite")


def test_other_things_that_are_not_traces(export):
    sqlite3.connect("other.db").execute("CREATE TABLE t (a)")
    os.mkfifo("fifo")
    export.add(KERNELS, start=0, end=1)
    assert "not an Nsight Systems export" in error_for("other.db")
    assert "No such file" in error_for("absent")
    os.mkdir("folder")
    assert "not a capture" in error_for("folder")
    assert "not a regular file" in error_for("fifo")
    assert "no column 'demangledName'" in error_for(export)


def test_impossible_times_are_refused(export):
    export.kernel("k", -(2**62), 2**62)
    assert "impossible time" in error_for(export)


@pytest.mark.parametrize(("second", "later", "jobs"), [(1, 5, 1), (3, 5, 2), (1, 500, 2)])
def test_files_of_one_mpi_job_are_its_ranks(second, later, jobs):
    for name, rank, seconds in [("a", 3, 0), ("b", second, later)]:
        file = Export(name)
        file.kernel("k", 0, 10)
        file.session((1_700_000_000 + seconds) * 10**9, rank)
    found = rows("gpu_breakdown", "a", "b")
    assert sorted(row["Rank"] for row in found) == [second, 3]
    assert len({row.get("Source") for row in found}) == jobs


def test_a_wait_for_many_requests_is_one_call(export):
    def add(table, name, start, end, tid=1, **more):
        thread = global_id(1, tid)
        export.add(
            table, start=start, end=end, globalTid=thread, textId=export.string(name), **more
        )

    for request in range(8):
        for start, tid in [(0, 1), (0, 2), (300, 1)]:
            add("MPI_START_WAIT_EVENTS", "MPI_Waitall", start, start + 200, tid, handle=request)
    for size in (16, 32):
        add("MPI_P2P_EVENTS", "MPI_Sendrecv", 600, 650, size=size)
    assert table("mpi_event_sum", ["Name", "Instances", "Total Time (ns)"], export) == [
        ("MPI_Waitall", 3, 600),
        ("MPI_Sendrecv", 1, 50),
    ]


def test_emit_nvtx_ids_are_dropped_except_under_the_names_of_nsys(export):
    names = ["aten::to, op_id = 7", "aten::to, seq = 3, op_id = 8, sizes = [[4]]"]
    for i, name in enumerate(names):
        export.range(name, 100 * i, 100 * i + 50)
        call = export.call(100 * i + 1, 100 * i + 2)
        export.kernel("k", 100 * i + 10, 100 * i + 20, correlation=call)
    assert range_counts(export) == {":aten::to": 2}
    assert kernel_counts("--filter-nvtx", "aten::to/1", export) == {"k": 1}
    assert kernel_counts("--filter-nvtx", names[0], export) == {"k": 1}
    assert table("kernels:nvtx-name", ["Instances"], export) == [(2,)]
    assert "op_id" not in accelkit("report", export).stdout
    assert sorted(table("nvtx_sum", ["Range"], export)) == [(f":{name}",) for name in names]


def test_a_device_that_the_export_does_not_name_is_a_gpu(export):
    export.kernel("k", 0, 10, device=1)
    assert [row["Device"] for row in overview("devices", export)] == ["1: GPU"]


def test_unknown_device_events_are_counted(export):
    export.kernel("k", 0, 10)
    for name in ["CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS"] * 2 + ["CUPTI_ACTIVITY_KIND_CUDA_EVENT"]:
        export.add(name, start=0, end=5)
    export.add("VULKAN_WORKLOAD", start=0, end=5)
    first, second = accelkit("report", "-r", "kernels", export).stderr.splitlines()
    assert first.endswith("CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS: 2 events.")
    assert second.endswith("VULKAN_WORKLOAD: 1 event.")


@pytest.mark.parametrize(("dropped", "is_loss"), [(3, False), (900, True)])
def test_many_dropped_events_are_a_loss(export, dropped, is_loss):
    add_many_kernels(export, 1000)
    export.add("DIAGNOSTIC_EVENT", text=f"Number of incomplete CUPTI events dropped: {dropped}.")
    result = accelkit("diff", "--fail-above=5", export, export, status=int(is_loss))
    assert (f"dropped {dropped} events" in result.stderr) == is_loss
