import os
import sqlite3
import statistics
from pathlib import Path

import pytest

from exports import KERNELS, Export, global_id
from harness import accelkit, kernel_counts, rows, table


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
    assert "not a capture" in error_for(".")
    assert "not a regular file" in error_for("fifo")
    assert "no column 'demangledName'" in error_for(export)


def test_impossible_times_are_refused(export):
    export.kernel("k", -(2**62), 2**62)
    assert "impossible time" in error_for(export)


@pytest.mark.parametrize(
    ("second", "later", "ranks"), [(1, 5, [1, 3]), (3, 5, [0, 0]), (1, 500, [0, 0])]
)
def test_files_of_one_mpi_job_are_its_ranks(second, later, ranks):
    for name, rank, seconds in [("a", 3, 0), ("b", second, later)]:
        file = Export(name)
        file.kernel("k", 0, 10)
        file.add("MPI_RANKS", globalTid=global_id(1, 1), rank=rank)
        file.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=(1_700_000_000 + seconds) * 10**9)
    assert [row["Rank"] for row in rows("gpu_breakdown", "a", "b")] == ranks
