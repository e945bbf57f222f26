"""The ranks among the processes of one file."""

import sqlite3
from collections import Counter

import pytest

from exports import Export
from harness import accelkit, kernel_counts, profile, range_counts, rows, table
from vendors import BOOT, EPOCH, Call, Kernel, write_rocpd

MS = 10**6
BUSY = ["Rank", "Busy (ns)"]


def add_worker(export, pid, device, compute, start=0):
    """Eight steps of 10 ms, each of which ends in an all-reduce that waits for the slowest rank."""
    for step in range(8):
        time = start + MS + step * 10 * MS
        export.range("step", time, time + 10 * MS, pid=pid, tid=pid)
        ends = [time + 30_000, time + 30_000 + compute, time + 9_930_000]
        for i, name in enumerate(["gemm", "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"]):
            number = 2 * step + i + 1
            export.call(
                time + 9000 * i + 1, time + 9000 * i + 5000, pid=pid, tid=pid, correlation=number
            )
            export.kernel(name, *ends[i : i + 2], pid=pid, device=device, correlation=number)


@pytest.fixture
def torchrun(export):
    export.range("launcher", 0, 90 * MS, pid=5, tid=5)
    add_worker(export, pid=11, device=1, compute=9_700_000)
    add_worker(export, pid=12, device=0, compute=3 * MS)
    return export


def test_one_file_gives_what_a_file_for_each_rank_gives(torchrun):
    for rank, compute in enumerate([3 * MS, 9_700_000]):
        own = Export(f"r{rank}")
        own.session(EPOCH, rank, pid=12 - rank)
        add_worker(own, 12 - rank, rank, compute)
    for report in ["ranks", "waits", "steps", "breakdown", "idle", "findings"]:
        assert rows(report, torchrun) == rows(report, "r0", "r1") != [], report
    assert table("findings", ["Rule"], torchrun) == [("straggler",)]


def test_the_reports_of_nsys_read_the_file_as_one(torchrun):
    listing = rows("cuda_gpu_trace", torchrun)
    starts = [row["Start (ns)"] for row in listing]
    assert "Rank" not in listing[0] and len(starts) == 32 and starts == sorted(starts)
    assert range_counts(torchrun) == {":launcher": 1, ":step": 16}


def test_an_export_keeps_the_ranks_and_the_launchers_events(torchrun):
    accelkit("export", "-o", "out.sqlite", torchrun)
    assert rows("ranks", "out.sqlite") == rows("ranks", torchrun)
    assert range_counts("out.sqlite") == range_counts(torchrun)


def test_processes_that_follow_each_other_are_one_rank(export):
    export.kernel("prepare", 0, 5, pid=1)
    export.kernel("k", 10, 20, pid=2)
    assert table("breakdown", BUSY, export) == [(0, 15)]
    export.kernel("k", 12, 32, pid=3)
    assert table("breakdown", BUSY, export) == [(0, 15), (1, 20)]


def test_a_file_for_each_node_keeps_the_mpi_ranks():
    for node, ranks in enumerate([(2, 0), (3, 1)]):
        export = Export(f"node{node}")
        for pid, rank in enumerate(ranks, 1):
            export.session(EPOCH + node, rank, pid)
            export.kernel("k", 0, 10 + rank, pid=pid)
    assert table("breakdown", BUSY, "node0", "node1") == [(r, 10 + r) for r in range(4)]


def test_a_merged_rocpd_database_has_a_rank_for_each_process():
    for pid in (28, 29):
        kernels = [Kernel("k", BOOT + 20, pid, 1)]
        write_rocpd(f"{pid}.db", kernels, [Call("hipLaunchKernel", BOOT, 5, 1)], pid=pid)
    with sqlite3.connect("28.db") as database:
        database.execute("ATTACH '29.db' AS other")
        for (name,) in database.execute("SELECT name FROM other.sqlite_master").fetchall():
            database.execute(f"CREATE TABLE {name}_2 AS SELECT * FROM other.{name}")
    assert table("breakdown", BUSY, "28.db") == [(0, 28), (1, 29)]
    assert kernel_counts("28.db") == {"k": 2}


SPAWNS_WORKERS = """
import os, torch, torch.distributed as dist
data = torch.utils.data.DataLoader(range(4), num_workers=1)
for rank in range(2):
    if os.fork() == 0:
        dist.init_process_group("gloo", f"file://{os.getcwd()}/store", rank=rank, world_size=2)
        for batch in data:
            dist.all_reduce(batch)
        dist.destroy_process_group()
        raise SystemExit
os.wait(), os.wait()
"""


@pytest.mark.records
def test_the_workers_that_a_program_starts_are_ranks_but_their_loaders_are_not(torch_python):
    profile(torch_python, "-c", SPAWNS_WORKERS)
    calls = Counter(table("comm_list", ["Rank", "Event"], "cap"))
    assert calls == {(0, "gloo:all_reduce"): 4, (1, "gloo:all_reduce"): 4}
