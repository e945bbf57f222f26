"""Which files are ranks of one job."""

from pathlib import Path

import pytest

from harness import accelkit, rows, table
from vendors import EPOCH, Chrome, Kineto, Unitrace, write_text

SECOND = 10**9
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
