"""Which files are ranks of one job."""

import os
import shutil
from pathlib import Path

import pytest

from exports import Export
from harness import ROOT, accelkit, kernel_counts, rows, table
from vendors import (
    EPOCH,
    Chrome,
    Kernel,
    Kineto,
    Unitrace,
    write_ascend_csv,
    write_ascend_db,
    write_text,
)

SECOND = 10**9
WEEK = 7 * 86400 * SECOND
BUSY = ["Rank", "Busy (ns)"]


def write_rank(path, rank, start=0, busy=100, **options):
    return Kineto(rank, **options).kernel("k", EPOCH + start, busy).write(path)


def test_ranks_share_time_zero_and_come_in_order():
    for rank, name in [(10, "a.json"), (2, "b.json.gz"), (1, "deeper/c.json")]:
        write_rank(f"logs/{name}", rank, start=rank, world_size=16)
    for paths in (["logs"], ["logs/a.json", "logs/b.json.gz", "logs/deeper"]):
        assert table("work_list", ["Rank", "Start (ns)"], *paths) == [(1, 0), (2, 1), (10, 9)]
        assert "3 of the job's 16 ranks" in accelkit("report", *paths).stderr


def test_ranks_with_different_base_times():
    for rank, base in enumerate([EPOCH - 5 * SECOND, EPOCH - 2 * SECOND]):
        trace = Kineto(rank).kernel("k", EPOCH + 7 * rank - base, 5)
        write_text(f"logs/{rank}.json", f'{trace.text()[:-1]}, "baseTimeNanoseconds": {base}}}')
    assert table("work_list", ["Start (ns)"], "logs") == [(0,), (7,)]


def test_a_rank_may_be_named_after_the_events_or_in_the_path():
    late = Kineto().kernel("k", EPOCH, 5).text()[:-1] + ', "distributedInfo": {"rank": 3}}'
    write_text("logs/a.json", late)
    write_rank("logs/rank-6.json", None, start=SECOND)
    assert table("breakdown", BUSY, "logs") == [(3, 5), (6, 100)]


def test_unitrace_ranks():
    for rank in (1, 0):
        trace = Unitrace(rank, pid=50 - rank).command("k", EPOCH, 5 + rank, 1)
        trace.write(f"logs/app.{50 - rank}.json")
    assert table("breakdown", BUSY, "logs") == [(0, 5), (1, 6)]


def test_each_window_of_a_schedule_is_a_job():
    for window in (1, 2):
        for rank in (0, 1):
            write_rank(
                f"logs/w{rank}.{window}.json", rank, window * SECOND - rank, 10 * window + rank
            )
    first, second = (f"logs/w0.{window}.json and 1 more rank" for window in (1, 2))
    assert table("breakdown", ["Source", *BUSY], "logs") == [
        (first, 0, 10),
        (first, 1, 11),
        (second, 0, 20),
        (second, 1, 21),
    ]


def test_two_folders_of_ranks_stay_apart():
    for name, starts in [("before", (0, 3)), ("after", (2, 1))]:
        for rank, start in enumerate(starts):
            write_rank(f"{name}/{rank}.json", rank, start * SECOND, len(name))
    assert table("kernels", ["Source", "Total Time (ns)"], "before", "after") == [
        ("before", 12),
        ("after", 10),
    ]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"rank": 0}, {"rank": 0, "start": 5}),
        ({"rank": 0}, {"rank": 1, "world_size": 4}),
        ({"rank": 0}, {"rank": 1, "start": 3600 * SECOND}),
        ({"rank": 0}, {"rank": None, "start": 5}),
        ({"rank": None}, {"rank": None, "start": SECOND}),
        ({"rank": None}, {"rank": None, "busy": 200}),
    ],
)
def test_files_of_different_runs_are_not_merged(first, second):
    paths = write_rank("a/t.json", **first), write_rank("b/t.json", **second)
    assert table("kernels", ["Source", "Instances"], *paths) == [("a/t.json", 1), ("b/t.json", 1)]


def test_a_rank_in_a_folders_name_counts_only_for_processes_that_ran_together():
    for name, start in [
        ("lora_rank8", 0),
        ("lora_rank16", SECOND),
        ("job/rank0", 0),
        ("job/rank1", 5),
    ]:
        write_rank(f"{name}/t.json", None, start)
    assert table("kernels", ["Instances"], "lora_rank8", "lora_rank16") == [(1,), (1,)]
    assert table("kernels", ["Instances"], "job") == [(2,)]


def test_what_else_lies_in_a_folder():
    for name in ("0.json", "0.json.gz", ".ipynb_checkpoints/0.json"):
        write_rank(f"logs/{name}", 0)
    Chrome().span("app", "other tool", 0, 5).write("logs/other.json")
    write_text("logs/config.json", '{"learning rate": 0.1}')
    write_text("logs/train.log", "[rank 0] loss, 1.5")
    write_text("logs/1.json", "")
    Path("logs/loop").symlink_to(".")
    assert [row.get("Source", row["Instances"]) for row in rows("kernels", "logs")] == [1]
    assert (
        accelkit("report", "logs").stderr == "accelkit: Left out: logs/1.json: the file is empty.\n"
    )


def test_a_folder_without_traces():
    write_text("logs/notes.txt", "nothing")
    assert "holds no trace" in accelkit("report", "logs", status=1).stderr


def write_nsight(path, rank, start=0, busy=100, pid=1):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    export = Export(path)
    export.session(EPOCH + start, rank, pid)
    export.kernel("k", 0, busy, pid=pid)


def write_ascend(path, rank, start=0, busy=100, pid=1):
    write_ascend_db(path, [Kernel("k", EPOCH + start, busy)], rank=rank, pid=pid)


def write_kineto(path, rank, start=0, busy=100, pid=1):
    trace = Kineto(rank, pid=pid).operator("op", EPOCH + start, 1)
    trace.kernel("k", EPOCH + start, busy).write(path)


def jobs_in(*paths):
    """The busy times of each job's ranks."""
    jobs = {}
    for row in rows("breakdown", *paths):
        jobs.setdefault(row.get("Source"), []).append(row["Busy (ns)"])
    return sorted(jobs.values())


every_profiler = pytest.mark.parametrize("write", [write_kineto, write_nsight, write_ascend])


@every_profiler
@pytest.mark.parametrize("age", [WEEK, 20 * SECOND])
def test_a_rank_of_an_old_run_joins_no_new_one(write, age):
    write("logs/a", 0, 0, busy=900)
    write("logs/b", 1, age, busy=101)
    write("logs/c", 0, age + 50, busy=100)
    assert jobs_in("logs") == [[100, 101], [900]]


@every_profiler
def test_ranks_a_week_apart_are_no_job(write):
    write("logs/a", 0, 0)
    write("logs/b", 1, WEEK)
    assert jobs_in("logs") == [[100], [100]]


def test_a_rank_that_stands_alone_says_why():
    write_rank("logs/a.json", 0)
    write_rank("logs/b.json", 1, WEEK)
    assert "only rank 1 of 2" in accelkit("report", "logs").stderr


def write_replicas(write, name):
    """Two replicas, in each of which another rank starts first."""
    for pid, (replica, rank) in enumerate([(0, 0), (1, 1), (1, 0), (0, 1)]):
        path = "logs/" + name.format(replica=replica, rank=rank, pid=pid, host="ab"[replica])
        write(path, rank, start=pid, busy=100 * (replica + 1) + rank, pid=pid + 1)


@every_profiler
@pytest.mark.parametrize(
    "name", ["dp{replica}_tp{rank}_{pid}", "node{host}_{pid}", "{replica}/{pid}/trace"]
)
def test_replicas_are_told_apart_by_their_names(write, name):
    write_replicas(write, name)
    assert jobs_in("logs") == [[100, 101], [200, 201]]


@every_profiler
def test_replicas_that_nothing_tells_apart_are_not_guessed(write):
    write_replicas(write, "{pid}")
    assert jobs_in("logs") == [[100], [101], [200], [201]]
    assert accelkit("report", "logs").stderr.count("Name the files of one job") == 1


@pytest.mark.parametrize("worker_rank", [0, None])
@pytest.mark.parametrize("front_end_rank", [0, None])
def test_a_front_end_is_no_rank(worker_rank, front_end_rank):
    write_kineto("logs/worker.json", worker_rank, start=10)
    Kineto(front_end_rank, pid=50).operator("parse", EPOCH, 500).write("logs/front.json")
    assert table("ranks", ["Rank"], "logs") == [(0,)]
    assert "Source" not in rows("kernels", "logs")[0]
    assert "logs/front.json. Name it alone" in accelkit("report", "logs").stderr


def test_a_run_on_the_cpu_at_another_time_is_no_front_end():
    write_kineto("logs/gpu.json", None)
    Kineto(pid=50).operator("mm", EPOCH + 30 * SECOND, 500).write("logs/cpu.json")
    assert {source for (source,) in table("ranges", ["Source"], "logs")} == {
        "logs/cpu.json",
        "logs/gpu.json",
    }


def test_nsight_files_without_mpi_are_ranks_if_they_ran_together():
    for pid, start in [(1, 0), (2, 10), (3, SECOND)]:
        write_nsight(f"logs/report{pid}.sqlite", None, start, busy=100 + pid, pid=pid)
    assert jobs_in("logs") == [[101, 102], [103]]


def test_a_merged_file_beside_its_parts_is_no_further_run():
    for name, rank in [("tp0", 0), ("tp1", 1), ("merged-1", None)]:
        write_rank(f"logs/{name}.json", rank)
    assert jobs_in("logs") == [[100, 100]]
    assert "logs/merged-1.json. Name it" in accelkit("report", "logs").stderr


def test_links_are_followed_and_each_file_counts_once():
    for place, start in [("all/job/rank0", 0), ("elsewhere", 5), ("all/other", WEEK)]:
        write_ascend_csv(f"{place}/kernel_details.csv", [Kernel("k", EPOCH + start, 100)])
    for link, target in [
        ("rank1", "../../elsewhere"),
        ("latest", "rank0"),
        ("rank0/loop", ".."),
        ("up", ".."),
        ("rank2", "absent"),
    ]:
        os.symlink(target, f"all/job/{link}")
    assert table("breakdown", BUSY, "all/job") == [(0, 100), (1, 100)]
    assert kernel_counts("all/job", "elsewhere", "all/job/rank0/kernel_details.csv") == {"k": 2}
    assert "rank2: the link leads nowhere" in accelkit("report", "all/job").stderr


def test_every_profilers_traces_in_a_folder_are_read():
    write_rank("logs/torch.json", 0)
    write_nsight("logs/run.sqlite", None)
    Path("logs/run.nsys-rep").write_text("NVIDIA Tegra Profiler Report")
    os.utime("logs/run.nsys-rep", (0, 0))
    shutil.copytree(ROOT / "tests/fixtures/capture-format-1", "logs/cap")
    accelkit("export", "-o", "logs/cap.sqlite", "logs/cap")
    sources = {source for (source,) in table("kernels", ["Source"], "logs")}
    assert sources == {"logs/torch.json", "logs/run.nsys-rep", "logs/cap"}
    assert (
        "export of another trace in the folder: logs/cap.sqlite"
        in accelkit("report", "logs").stderr
    )
