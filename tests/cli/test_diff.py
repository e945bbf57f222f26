import json
import shutil
from pathlib import Path

import pytest

from exports import Export
from harness import ACCELKIT, ROOT, accelkit, profile, program
from machine import MS, US, Machine
from vendors import EPOCH, Kernel, Kineto, write_ascend_csv, write_text

HOUR = 3600 * 10**9


def record(name, gemm=10 * MS, steps=5, step_range="step", small=10 * US, small_name="small"):
    gpu = Machine(Export(name))
    for step in range(steps):
        with gpu.range(f"{step_range} {step}"):
            with gpu.range("forward"):
                gpu.kernel(gemm * (20 if step == 0 else 1), "gemm")
            gpu.kernel(small, small_name)
            gpu.sync()
    return name


def runs(prefix, *times):
    return [record(f"{prefix}{i}", round(time * MS)) for i, time in enumerate(times)]


def diff(*arguments):
    found = json.loads(accelkit("diff", "-f", "json", *arguments).stdout)
    return {(row["Kind"], row["Name"]): row for row in found}


def test_runs_of_different_lengths_are_compared_per_steady_step():
    found = diff(record("a"), record("b", 12 * MS, steps=9, small_name="other"))
    for subject in [("kernel", "gemm"), ("range work", "forward")]:
        row = found[subject]
        assert (row["Before (ns)"], row["After (ns)"], row["Change (%)"]) == (10 * MS, 12 * MS, 20)
        assert (row["Count After"], row["Noise (%)"], row["Verdict"]) == (1, None, "noise unknown")
    assert found["kernel", "small"]["Verdict"] == "gone"
    assert found["kernel", "other"]["Verdict"] == "new"
    assert found["range", "forward"]["Verdict"] == "same"
    text = accelkit("diff", "a", "b").stdout
    assert text.startswith("A step ('step') took 10.0 ms before and 12.0 ms after: +20.0%.")
    assert "the noise is unknown" in text


def test_runs_without_like_steps_are_compared_whole():
    record("a"), record("b", step_range="iteration", steps=6)
    row = diff("a", "b")["kernel", "gemm"]
    assert (row["Before (ns)"], row["After (ns)"]) == (240 * MS, 250 * MS)
    assert "whole runs are compared" in accelkit("diff", "a", "b").stdout


@pytest.mark.parametrize(
    ("before", "after", "verdict", "status"),
    [
        ((9.9, 10, 10.1), (10.9, 11, 11.1), "slower", 1),
        ((8, 10, 12), (9, 11, 13), "within noise", 3),
        ((10.9, 11, 11.1), (9.9, 10, 10.1), "faster", 0),
        ((8, 10, 12), (2, 3, 4), "faster", 0),
        ((9.9, 10, 10.1), (10, 10.1, 10.2), "within noise", 0),
        ((9.9, 10, 10.1), (11,), "slower", 1),
    ],
)
def test_several_runs_tell_change_from_noise(before, after, verdict, status):
    before, after = runs("a", *before), runs("b", *after)
    assert diff(*before, "--vs", *after)["kernel", "gemm"]["Verdict"] == verdict
    accelkit("diff", ",".join(before), ",".join(after), "--fail-above", 5, status=status)


def test_the_noise_is_welchs_interval():
    # 2.776 * sqrt(1/3 + 1/3) ms, with four degrees of freedom.
    row = diff(*runs("a", 9, 10, 11), "--vs", *runs("b", 19, 20, 21))["kernel", "gemm"]
    assert row["Noise (%)"] == 22.7


def test_only_what_matters_fails_a_job():
    record("a"), record("b", 11 * MS), record("c", small=30 * US)
    assert (
        "kernel gemm: 10.0 ms to 11.0 ms"
        in accelkit("diff", "a", "b", "--fail-above=5%", status=1).stderr
    )
    accelkit("diff", "a", "b")
    accelkit("diff", "a", "b", "--fail-above=15")
    accelkit("diff", "a", "c", "--fail-above=5")


def test_bad_input_never_passes_a_job():
    record("a")
    Export("nothing").call(0, 1)
    assert "no device work" in accelkit("diff", "a", "nothing", "--fail-above=5", status=1).stderr
    assert "absent" in accelkit("diff", "a", "absent", status=1).stderr
    for arguments in [
        "a",
        "a a a",
        "a --vs",
        "a a --fail-above=-1",
        "a a --fail-above=x",
        "a a -o a",
    ]:
        accelkit("diff", *arguments.split(), status=2)


def test_an_output_file_is_not_replaced():
    record("a")
    accelkit("diff", "a", "a", "-o", "d.md")
    assert "gemm" in Path("d.md").read_text()
    assert "exists" in accelkit("diff", "a", "a", "-o", "d.md", status=1).stderr


@pytest.mark.records
def test_real_captures_are_compared():
    for name, launches in [("a", 50), ("b", 200)]:
        profile(program("launches"), launches)
        Path("cap").rename(name)
    row = diff("a", "b")["total", "all kernels"]
    assert row["Count After"] - row["Count Before"] == 150


def test_one_rare_kernel_does_not_move_what_is_compared():
    for name in "ab":
        gpu = Machine(Export(name))
        for launch in range(100):
            gpu.kernel(3 * MS)
            if (name, launch) == ("a", 30):
                gpu.kernel(1 * US, "rare")
    accelkit("diff", "a", "b", "--fail-above=1")


def test_work_queued_before_the_recording_is_in_no_step():
    export = Export("a")
    export.kernel("gemm", 10 * US, 5 * MS)
    gpu = Machine(export)
    gpu.device = 5 * MS
    for step in range(5):
        with gpu.range(f"step {step}"):
            gpu.kernel(10 * MS, "gemm")
            gpu.sync()
    assert diff("a", "a")["kernel", "gemm"]["Count Before"] == 1


def test_a_run_without_kernels_fails_the_job():
    Export("b").range("idle", 0, 1 * MS)
    accelkit("diff", record("a"), "b", "--fail-above=5", status=1)


def gate(*arguments, status):
    return accelkit("diff", "--fail-above=5", *arguments, status=status).stderr


def kineto(path, time=100 * US, rank=0, start=0, pid=100, world_size=2):
    trace = Kineto(rank, world_size, pid).operator("op", EPOCH + start, 1)
    for i in range(200):
        trace.kernel("gemm", EPOCH + start + i * (time + US), time)
    return trace.write(path)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    return path


def ascend(path, time=100 * US, count=200):
    write_ascend_csv(path, [Kernel("gemm", EPOCH + i * (time + US), time) for i in range(count)])
    return Path(path)


@pytest.mark.parametrize("name", ["b.json", "b.json.gz", "b.csv"])
def test_a_cut_file_fails_on_either_side_and_after_an_export(name):
    write = ascend if name.endswith("csv") else kineto
    whole, damaged = write("a" + name[1:]), cut(write(name))
    accelkit("export", "-o", "b.sqlite", damaged)
    for runs in [(whole, damaged), (damaged, whole), (whole, "b.sqlite")]:
        assert "is incomplete" in gate(*runs, status=1)
    assert "is incomplete" in accelkit("diff", whole, damaged).stdout


def test_a_table_cut_at_the_end_of_a_line_hides_no_slowdown():
    ascend("a.csv"), ascend("b.csv", 150 * US, count=100), ascend("c.csv", count=100)
    assert "100 launches in place of 200" in gate("a.csv", "b.csv", status=3)
    gate("a.csv", "c.csv", status=0)


@pytest.mark.records
@pytest.mark.parametrize(
    ("flags", "ending", "status"),
    [([], "kill -9 $$", -9), ([], "exit 7", 7), (["--max-size", "1MB"], "true", 0)],
)
def test_a_killed_failed_or_capped_capture_fails(flags, ending, status):
    launches = 40_000 if flags else 10
    profile(
        "sh", "-c", f'"$0" {launches}; {ending}', program("launches"), flags=flags, status=status
    )
    accelkit("export", "-o", "cap.sqlite", "cap")
    for run in ("cap", "cap.sqlite"):
        assert "is incomplete" in gate(run, run, status=1)


@pytest.mark.records
def test_a_job_that_is_still_running_fails():
    script = '"$0" 10; "$1" diff --fail-above=5 cap cap'
    result = profile("sh", "-c", script, program("launches"), ACCELKIT, status=1)
    assert "cap is incomplete" in result.stderr


def test_a_missing_rank_fails():
    for side in "abc":
        for rank in range(2):
            kineto(f"{side}/{rank}.json", rank=rank)
    gate("a", "b", status=0)
    gate("a/0.json", "b/0.json", status=0)
    Path("b/1.json").unlink()
    assert "a has 2 ranks, and b has 1 rank of 2" in gate("a", "b", status=1)
    write_text("c/1.json", "")
    assert "c is incomplete" in gate("c", "c", status=1)
    gate("a/0.json", kineto("d.json", world_size=4), status=1)

    shutil.copytree(ROOT / "tests/fixtures/capture-format-1-ranks", "cap")
    shutil.rmtree("cap/rank-1")
    assert "cap is incomplete" in gate("cap", "cap", status=1)


def test_a_wrong_path_is_no_regression():
    assert "absent" in gate(record("a"), "absent", status=2)


def record_steps(name, times):
    gpu = Machine(Export(name))
    for time in times:
        with gpu.range("step"):
            gpu.kernel(round(time * MS), "gemm")
            gpu.sync()
    return name


def test_with_one_run_a_side_the_steps_tell_the_least_noise():
    steady = record_steps("steady", [10] * 10)
    noisy = record_steps("noisy", [8, 8, 14, 14, 9, 9, 13, 13, 10, 10])
    assert "between the steps" in gate(steady, noisy, status=3)
    gate(noisy, noisy, status=0)
    gate(steady, record_steps("slower", [11, 11.1] * 5), status=1)


def test_the_ranks_of_repeated_nsight_jobs_are_no_noise():
    for side, factor in [("old", 10), ("new", 13)]:
        Path(side).mkdir()
        for run in range(3):
            for rank in range(2):
                export = Export(f"{side}/{2 * run + rank}.sqlite")
                export.session(EPOCH + run * HOUR + rank, rank)
                export.kernel("gemm", 0, factor * (300 - 200 * rank) * US + run)
    row = diff("old", "new")["kernel", "gemm"]
    assert (row["Change (%)"], row["Noise (%)"], row["Verdict"]) == (30, 0, "slower")
    gate(*Path("old").iterdir(), "--vs", *Path("new").iterdir(), status=1)


def test_replicas_and_front_ends_are_no_repeats():
    for side, factor in [("a", 10), ("b", 12)]:
        Kineto(pid=9).operator("parse", EPOCH, 10 * MS).write(f"{side}/front_end.json")
        for replica in (1, 2):
            kineto(
                f"{side}/dp{replica}.json", factor * replica * 10 * US, pid=replica, world_size=1
            )
    row = diff("a", "b")["kernel", "gemm"]
    assert (row["Before (ns)"], row["Change (%)"], row["Noise (%)"]) == (30 * MS, 20, None)


def test_what_else_a_folder_has_kept_is_no_repeat():
    old, new = kineto("a/old.json"), kineto("a/new.json", start=168 * HOUR)
    assert "a/old.json is 168 hours older than a/new.json" in gate("a", new, status=2)
    gate(old, new, "--vs", new, status=0)
    kineto("b/torch.json"), record("b/nsight.sqlite")
    assert "different profilers" in gate("b", new, status=2)


def test_a_file_that_is_named_twice_is_one_run():
    Path("link").symlink_to(record("a"))
    assert diff("a", "link", "--vs", "a", "a")["kernel", "gemm"]["Noise (%)"] is None
