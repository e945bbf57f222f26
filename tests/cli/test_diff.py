import json
from pathlib import Path

import pytest

from exports import Export
from harness import accelkit, profile, program
from machine import MS, US, Machine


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
        ((8, 10, 12), (9, 11, 13), "within noise", 0),
        ((10.9, 11, 11.1), (9.9, 10, 10.1), "faster", 0),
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
