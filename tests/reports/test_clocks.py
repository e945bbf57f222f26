"""Planted offsets and drift of clocks are found again, and the page and exports use them."""

import random
import re
import sqlite3
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from exports import Export
from harness import accelkit, profile, program, rows, table
from vendors import EPOCH, Kineto

US, MS, SECOND = 10**3, 10**6, 10**9
TOLERANCE = 20 * US
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"


class Clock(NamedTuple):
    offset: int = 0
    ppm: float = 0

    def __call__(self, true_time):
        return round(true_time + self.offset + true_time * self.ppm / 1e6)


CLOCKS = [Clock(), Clock(3_217 * US, 40), Clock(-2_500_400 * US, -25), Clock(170 * US)]


def schedule(count=200, variation=0.1, seed=0):
    """The true ends of collectives, about 100 ms apart."""
    chance = random.Random(seed)
    ends = [0]
    for _ in range(count):
        ends.append(ends[-1] + round(100 * MS * (1 + variation * chance.uniform(-1, 1))))
    return ends[1:]


def as_seen(ends, clock, rank):
    """Starts and ends on one rank. Each end jitters, and one in ten is late by up to 2 ms."""
    chance = random.Random(f"{rank} {ends[0]}")
    for end in ends:
        late = chance.uniform(0, 2 * MS) if chance.random() < 0.1 else 0
        yield clock(end - chance.uniform(1, 5) * MS), clock(end + chance.gauss(0, 8 * US) + late)


def write_kineto(
    rank, clock, groups, host=None, name=ALL_REDUCE, first_number=None, names_groups=True
):
    """`groups` maps each communicator to its true ends. The recording begins at true time 0."""
    trace = Kineto(rank, world_size=4)
    if host:
        trace.members["host_name"] = host
    trace.kernel("first", EPOCH + clock(0), MS)
    for group, ends in groups.items():
        for i, (start, end) in enumerate(as_seen(ends, clock, rank)):
            args = {"Collective name": "allreduce", "Process Group Name": str(group)}
            args |= {} if first_number is None else {"Seq": first_number + i}
            args = args if names_groups else {}
            trace.kernel(name, EPOCH + start, end - start, len(trace.events), group, args)
    last = max(ends[-1] for ends in groups.values())
    trace.operator("outer", EPOCH + clock(0), clock(last) - clock(0))
    trace.kernel("last", EPOCH + clock(last + 10 * MS), MS)
    trace.write(f"job/rank{rank}.json")


def write_job(clocks=CLOCKS):
    for rank, clock in enumerate(clocks):
        write_kineto(rank, clock, {1: schedule()}, host=f"node{rank}")


def assert_recovered(clocks, *traces, length=20 * SECOND):
    found = rows("clocks", *traces)
    assert [row["Reference"] for row in found] == [0] * len(clocks)
    for row, clock in zip(found, clocks, strict=True):
        at_start = row["Offset (ns)"] - clock.offset
        at_end = at_start + (row["Drift (ppm)"] - clock.ppm) * length / 1e6
        assert max(abs(at_start), abs(at_end)) <= min(TOLERANCE, row["Error (ns)"] + 2 * US), row
    return found


def exported_starts(name, *arguments):
    accelkit("export", "--force-overwrite", "-o", "out.sqlite", *arguments)
    query = """SELECT start FROM CUPTI_ACTIVITY_KIND_KERNEL
               JOIN ACCELKIT_PROCESSES USING (globalPid)
               JOIN StringIds ON id = demangledName WHERE value = ? ORDER BY rank"""
    return [start for (start,) in sqlite3.connect("out.sqlite").execute(query, [name])]


def spread(times):
    return max(times) - min(times)


def test_kineto_files():
    write_job()
    found = assert_recovered(CLOCKS, "job")
    assert [row["Host"] for row in found] == ["node0", "node1", "node2", "node3"]
    assert all(row["Collectives"] > 140 and row["Error (ns)"] < 40 * US for row in found[1:])
    assert found[3]["Drift (ppm)"] == 0


def test_a_trace_with_only_device_work_keeps_its_host():
    for rank in range(2):
        trace = Kineto(rank)
        trace.members["host_name"] = f"node{rank}"
        trace.kernel("work", EPOCH, MS)
        trace.write(f"job/rank{rank}.json")
    assert table("clocks", ["Host"], "job") == [("node0",), ("node1",)]


def test_a_long_run_is_sampled_from_start_to_end():
    for rank, clock in enumerate(CLOCKS[:2]):
        write_kineto(rank, clock, {1: schedule(9000)})
    _, row = rows("clocks", "job")
    assert 1000 < row["Collectives"] < 2400
    assert spread(exported_starts("last", "job")) < TOLERANCE


def write_nsight(rank, clock, session_start, ends):
    export = Export(f"rank{rank}.sqlite")
    zero = clock(session_start)
    export.session(EPOCH + zero, rank)
    export.add("TARGET_INFO_SYSTEM_ENV", name="Hostname", value=f"node{rank}")
    export.add("ANALYSIS_DETAILS", duration=21 * SECOND)
    export.kernel("first", clock(0) - zero, clock(MS) - zero)
    for i, (start, end) in enumerate(as_seen(ends, clock, rank) if ends else []):
        export.kernel(ALL_REDUCE, start - zero, end - zero, correlation=i + 1)
    return export


def test_nsight_files_each_have_their_own_time_0():
    files = [write_nsight(i, clock, -i * 30 * MS, schedule()) for i, clock in enumerate(CLOCKS)]
    assert assert_recovered(CLOCKS, *files)[2]["Host"] == "node2"
    assert spread(exported_starts("first", *files)) < TOLERANCE


def test_nsight_files_without_collectives_are_placed_by_their_sessions_starts():
    files = [write_nsight(rank, Clock(), -rank * 700 * MS, []) for rank in range(2)]
    assert table("clocks", ["Offset (ns)", "Moved By (ns)"], *files) == [(0, 0), (None, -700 * MS)]
    assert exported_starts("first", *files) == [0, 0]


def test_the_processes_of_one_file_share_its_clock(export):
    for pid in (1, 2):
        for start, end in as_seen(schedule(), Clock(), pid):
            export.kernel(ALL_REDUCE, start, end, pid=pid, device=pid)
    assert table("clocks", ["Reference", "Moved By (ns)", "Collectives"], export) == [(0, 0, 0)] * 2


def record(clocks, hosts):
    """Rank 1's recording begins five collectives late."""
    base = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)
    script = ""
    for rank, (clock, host) in enumerate(zip(clocks, hosts, strict=True)):
        calls = enumerate(as_seen(schedule(), clock, rank), 1)
        lines = [f"{base + start} {base + end} {i}\n" for i, (start, end) in calls]
        Path(f"calls{rank}").write_text("".join(lines[5 * (rank == 1) :]))
        script += f"OMPI_COMM_WORLD_SIZE={len(hosts)} OMPI_COMM_WORLD_RANK={rank} "
        script += f'"$0" {host} <calls{rank}; '
    profile("sh", "-ec", script, program("listed_collectives"))


@pytest.mark.records
def test_a_capture():
    record(CLOCKS, "abcd")
    accelkit("export", "-o", "out.sqlite", "cap")
    query = "SELECT max(end) - min(end) FROM MPI_COLLECTIVES_EVENTS GROUP BY sequence ORDER BY 1"
    spreads = [each for (each,) in sqlite3.connect("out.sqlite").execute(query)]
    assert len(spreads) == 200 and spreads[100] < 30 * US
    for row, clock in zip(rows("clocks", "cap"), CLOCKS, strict=True):
        assert row["Drift (ppm)"] == pytest.approx(clock.ppm, abs=0.5)


@pytest.mark.records
def test_a_capture_of_one_host_is_left_as_it_is():
    record([Clock(), Clock(300 * US)], "aa")
    assert table("clocks", ["Host", "Moved By (ns)", "Collectives"], "cap") == [("a", 0, 0)] * 2
    assert "aligned" not in accelkit("export", "-o", "out.pftrace", "cap").stderr


@pytest.mark.parametrize("names_groups", [True, False])
def test_ranks_that_share_only_some_communicators_or_a_host(names_groups):
    """Only ranks 0 and 1, and ranks 2 and 3, communicate. Ranks 1 and 2 are on one host."""
    clocks = [CLOCKS[0], CLOCKS[1], CLOCKS[1], CLOCKS[2]]
    for rank, host in enumerate("abbc"):
        group = rank // 2 + 1
        write_kineto(
            rank, clocks[rank], {group: schedule(seed=group)}, host, names_groups=names_groups
        )
    found = assert_recovered(clocks, "job")
    assert found[1]["Error (ns)"] == found[2]["Error (ns)"] < found[3]["Error (ns)"]


def test_hosts_that_only_have_one_name():
    for rank, clock in enumerate(CLOCKS[:3]):
        write_kineto(rank, clock, {1: schedule()}, "localhost")
    assert_recovered(CLOCKS[:3], "job")


@pytest.mark.parametrize("first_number", [None, 1])
@pytest.mark.parametrize("kept", [slice(7, None), slice(7, 207), slice(0, 190)])
def test_a_cut_recording_is_matched_by_its_times(kept, first_number):
    ends = schedule(210)
    write_kineto(0, CLOCKS[0], {1: ends[:200]}, first_number=first_number)
    write_kineto(1, CLOCKS[1], {1: ends[kept]}, first_number=first_number)
    assert_recovered(CLOCKS[:2], "job")


def assert_not_moved():
    assert table("clocks", ["Offset (ns)", "Moved By (ns)"], "job") == [(0, 0), (None, 0)]
    result = accelkit("export", "-q", "-o", "out.pftrace", "job")
    assert "clock of rank 1 could not be aligned" in result.stderr


@pytest.mark.parametrize("kept", [slice(3, 200), slice(3, 203)])
def test_a_cut_recording_of_equal_steps_is_not_moved_by_whole_steps(kept):
    ends = schedule(210, variation=0)
    write_kineto(0, Clock(), {1: ends[:200]})
    write_kineto(1, Clock(200 * US), {1: ends[kept]})
    assert_not_moved()


def test_equal_steps_are_matched_in_order_if_nothing_speaks_against_that():
    clocks = [Clock(), Clock(340 * MS, 15)]
    for rank, clock in enumerate(clocks):
        write_kineto(rank, clock, {1: schedule(variation=0)})
    assert_recovered(clocks, "job")


def test_collectives_that_only_have_one_name_move_no_rank():
    for rank in range(2):
        write_kineto(rank, Clock(), {1: schedule(seed=rank)})
    assert_not_moved()


@pytest.mark.parametrize("kind", ["Broadcast", "SendRecv", "Reduce_Sum"])
def test_communication_that_need_not_end_together_is_not_used(kind):
    for rank in range(2):
        write_kineto(rank, CLOCKS[rank], {1: schedule()}, name=f"ncclDevKernel_{kind}")
    assert_not_moved()


def test_a_clock_that_was_stepped_has_a_large_error():
    write_kineto(0, Clock(), {1: schedule()})
    write_kineto(1, lambda true: round(true) + 600 * US * (true > 15 * SECOND), {1: schedule()})
    assert rows("clocks", "job")[1]["Error (ns)"] > 250 * US


def test_exports_are_on_one_clock_and_so_is_their_filter():
    write_job()
    message = accelkit("export", "-o", "out.sqlite", "job").stderr
    assert re.search(r"rank 0's clock, with which 3 ranks are aligned .* about [\d.]+ us", message)
    query = "SELECT max(end) - min(end) FROM ACCELKIT_RANKS"
    assert sqlite3.connect("out.sqlite").execute(query).fetchone()[0] < TOLERANCE
    for name in ("first", "last"):
        assert spread(exported_starts(name, "job")) < TOLERANCE
    assert table("clocks", ["Moved By (ns)"], "out.sqlite") == [(0,)] * 4
    last = exported_starts("last", "job")
    assert exported_starts("last", "--filter-time", f"{last[0]}/{last[0] + MS // 2}", "job") == last


def test_the_page_is_on_one_clock_and_other_reports_are_not():
    write_job()
    page = accelkit("report", "-f", "html", "--filter-time", "0/500us", "job").stdout
    assert "with which 3 ranks are aligned" in page
    assert all(f"Rank {rank}" in page for rank in range(4))
    listed = table("work_list", ["Rank", "Name", "Start (ns)"], "job")
    assert [start for _, name, start in listed if name == "first"] == [c.offset for c in CLOCKS]


def test_sql_is_on_one_clock_and_so_is_its_filter():
    def query(sql, *options):
        text = accelkit("query", "-f", "csv:nohdr", *options, sql, "job").stdout
        return list(map(int, text.split()))

    write_job()
    last = query("select start from work where name = 'last' order by rank")
    assert len(last) == 4 and spread(last) < TOLERANCE
    assert query("select start from work where name = 'last' and rank = 2") == [last[2]]
    assert query("select count(*) from work", "--filter-time", f"{last[0]}/") == [4]
