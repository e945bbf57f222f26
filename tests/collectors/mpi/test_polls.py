"""Runs of empty polls are merged. Their counts stay exact, and their times true."""

from itertools import pairwise
from pathlib import Path

import pytest

from harness import accelkit, overview, profile, program, rows, table
from launchers import use_this_host_only


@pytest.fixture(autouse=True)
def this_host_only(monkeypatch):
    use_this_host_only(monkeypatch)
    # A poll that yields would really hold the time that other tests take on its core.
    monkeypatch.setenv("OMPI_MCA_mpi_yield_when_idle", "0")


@pytest.fixture(params=["openmpi", "mpich"])
def mpi(request):
    return request.param


def poll(mpi, *arguments, **options):
    return profile(f"mpirun.{mpi}", "-n", 1, program(f"polls_{mpi}"), *arguments, **options)


def counts():
    return dict(table("comms", ["Name", "Instances"], "cap"))


def share_in_polls():
    calls = {row["Event"]: row for row in rows("comm_list", "cap")}
    loop = calls["MPI_Send"]["Start (ns)"] - calls["MPI_Irecv"]["Start (ns)"]
    return dict(table("comms", ["Name", "Total Time (ns)"], "cap"))["MPI_Test"] / loop


def test_every_poll_is_counted_and_few_are_stored(mpi):
    rounds = 100_000
    poll(mpi, "every-function", rounds)
    others = ["Testall", "Testany", "Testsome", "Request_get_status", "Win_test"]
    expected = {f"MPI_{name}": rounds for name in [*others, "Iprobe", "Improbe"]}
    assert counts().items() >= {**expected, "MPI_Test": 2 * rounds + 1}.items()
    assert dict(table("comm_sizes", ["Name", "Instances"], "cap"))["MPI_Iprobe"] == rounds
    listed = rows("comm_list", "cap")
    assert sum(row["Calls"] for row in listed) == sum(counts().values())
    assert len(listed) < rounds / 4
    assert sum(row["Calls"] for row in overview("calls", "cap")) >= sum(counts().values())


def test_merged_rows_do_not_overlap_and_end_in_the_poll_that_succeeded(mpi):
    poll(mpi, "every-function", 20_000)
    listed = table("comm_list", ["Start (ns)", "Duration (ns)", "Event", "Calls"], "cap")
    for (start, duration, *_), (next_start, *_) in pairwise(listed):
        assert 0 <= duration <= next_start - start
    assert [row[2:] for row in listed[-3:-1]] == [("MPI_Send", 1), ("MPI_Test", 1)]


@pytest.mark.parametrize("binding", ["mpif_h", "use_mpi", "mpi_f08"])
def test_fortran(mpi, binding):
    profile(f"mpirun.{mpi}", "-n", 2, program(f"{binding}_{mpi}"), "polls")
    assert (counts()["MPI_Test"], counts()["MPI_Iprobe"]) == (100_000, 100_000)
    assert len(rows("comm_list", "cap")) < 20_000


def test_a_spin_counts_as_waiting(mpi):
    poll(mpi, "work", 1, 8_000_000, 0)
    assert counts()["MPI_Test"] == 8_000_001 and share_in_polls() > 0.5


@pytest.mark.parametrize(
    "rounds, polls, nanoseconds",
    [(200_000, 1, 1_500), (10_000, 1, 20_000), (40, 3_000, 5_000_000)],
    ids=["sampled", "timed", "bursts"],
)
def test_computation_between_polls_is_not_time_in_mpi(rounds, polls, nanoseconds):
    poll("openmpi", "work", rounds, polls, nanoseconds)
    assert counts()["MPI_Test"] == rounds * polls + 1 and 0 < share_in_polls() < 0.35


def test_threads_that_end_or_sleep_keep_their_last_polls(mpi):
    poll(mpi, "threads", 5_000)
    by_thread = {}
    for thread, event, calls in table("comm_list", ["TID", "Event", "Calls"], "cap"):
        by_thread[thread] = by_thread.get(thread, 0) + (calls if event == "MPI_Test" else 0)
    assert sorted(by_thread.values()) == [1, 5_000, 5_000]


def test_an_exit_without_finalize_keeps_the_last_polls():
    poll("mpich", "exits", 1, 5_000, 0, status=None)
    assert counts()["MPI_Test"] == 5_000


def test_a_kill_loses_only_the_last_moment_of_a_run():
    poll("mpich", "killed", 1, 5_000_000, 0, status=None)
    assert 4_000_000 < counts()["MPI_Test"] <= 5_000_000
    assert sum(file.stat().st_size for file in Path("cap").glob("*/*")) < 2_000_000


def test_polls_outside_the_window_are_left_out():
    poll("mpich", "work", 1, 100_000, 0, flags=["--delay", 1000])
    assert accelkit("report", "-r", "comm_list", "-f", "csv:nohdr", "cap").stdout == ""
