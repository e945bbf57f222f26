"""Recording part of a run."""

import re
import subprocess
import time

import pytest

from harness import (
    ACCELKIT,
    accelkit,
    kernel_counts,
    overview,
    profile,
    program,
    range_counts,
    table,
)


def test_delay_and_duration_bound_the_recording_and_not_the_job():
    script = '"$0" plain 1; sleep 1.5; "$0" plain 20; sleep 1.5; "$0" plain 300'
    result = profile(
        "sh", "-c", script, program("ranges"), flags=["--delay", "1", "--duration", "1500ms"]
    )
    assert result.stdout == "done\n" * 3 and range_counts("cap") == {":tick": 20}
    assert "Only part of the run was recorded: 1.50 s" in result.stderr


def test_a_range_opens_the_window_for_every_collector():
    profile(
        "sh",
        "-c",
        '"$0"; "$1" 4',
        program("known"),
        program("steps"),
        flags=["--trigger", "range:step"],
    )
    assert kernel_counts("cap") == {"tick": 12} and range_counts("cap") == {":step": 4}
    assert dict(table("calls", ["Name", "Num Calls"], "cap")) == {
        "clEnqueueNDRangeKernel": 12,
        "clFinish": 4,
    }
    assert overview("devices", "cap")[0]["Peak memory (B)"] == 262144


def test_the_time_between_windows_is_not_idle():
    profile(
        "sh", "-c", '"$0" 1; sleep 1; "$0" 1', program("steps"), flags=["--trigger", "range:step"]
    )
    ((span,),) = table("gpu_breakdown", ["Span (ns)"], "cap")
    ((in_ranges,),) = table("ranges", ["Total Time (ns)"], "cap")
    first, *_, last = (start for (start,) in table("work_list", ["Start (ns)"], "cap"))
    assert last - first > 1e9 > span - in_ranges
    assert "launches were not recorded" not in str(table("findings", ["Advice"], "cap"))
    assert ("gpu_gaps",) not in table("findings", ["Rule"], "cap")


def test_ranges_that_straddle_a_window_stay_paired():
    profile(program("ranges"), "every-form", flags=["--trigger", "range:read@io"])
    found = dict(table("ranges", ["Range", "Total Time (ns)"], "cap"))
    assert set(found) == {"io:read", ":größe 中 😀"} and found[":größe 中 😀"] >= 2_000_000


def test_start_and_stop_from_outside_repeatedly_and_report_meanwhile():
    server = 'echo up; while read count; do "$0" plain "$count"; done'
    command = [
        ACCELKIT,
        "profile",
        "-q",
        "-o",
        "cap",
        "--trigger",
        "manual",
        "sh",
        "-c",
        server,
        program("ranges"),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:

        def serve(count):
            print(count, file=job.stdin, flush=True)
            assert job.stdout.readline() == "done\n"

        job.stdout.readline()
        serve(1000)
        for count in (1, 20):
            accelkit("profile", "--start", "cap")
            serve(count)
            accelkit("profile", "--stop", "cap")
            serve(1000)
        assert "already off" in accelkit("profile", "--stop", "cap").stderr
        assert range_counts("cap") == {":tick": 21}
        assert "still running" in accelkit("report", "cap").stderr


def test_a_running_process_follows_the_switch():
    command = [
        ACCELKIT,
        "profile",
        "-q",
        "-o",
        "cap",
        "--trigger",
        "manual",
        program("ranges"),
        "heartbeat",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        assert range_counts("cap") == {}
        accelkit("profile", "--start", "cap")
        accelkit("profile", "--stop", "cap")
        time.sleep(0.1)
        recorded = range_counts("cap")
        time.sleep(0.2)
        job.terminate()
    assert recorded[":tick"] > 0 and range_counts("cap") == recorded


@pytest.mark.parametrize(
    "flags",
    [
        "--delay=-1",
        "--duration=0",
        "--trigger=x",
        "--trigger=range:",
        "--ranks=2-1",
        "--ranks=a",
        "--start=cap",
    ],
)
def test_bad_usage(flags):
    profile("true", flags=[flags], status=2)


def test_only_a_manual_job_can_be_switched():
    profile("true")
    assert "--trigger manual" in accelkit("profile", "--start", "cap", status=1).stderr


def test_a_stop_counts_even_if_the_program_does_nothing_after_it():
    script = '"$0" profile --start cap; "$1" plain 1; "$0" profile --stop cap; date +%s%N; sleep 1'
    start = time.time_ns()
    result = profile("sh", "-c", script, ACCELKIT, program("ranges"), flags=["--trigger=manual"])
    (row,) = overview("ranges", "cap")
    recorded = re.search(r"was recorded: ([\d.]+) (m?s)", result.stderr)
    assert row["Count"] == 1
    assert (
        float(recorded[1]) * {"ms": 1e6, "s": 1e9}[recorded[2]]
        < int(result.stdout.split()[1]) - start
    )
    assert "has ended" in accelkit("profile", "--start", "cap", status=1).stderr


def test_a_child_does_not_inherit_the_trigger_range():
    profile(program("ranges"), "forks", 10, flags=["--trigger", "range:around"])
    counts = range_counts("cap")
    assert counts[":parent"] == 10 and ":child" not in counts


def test_a_window_that_never_opens_is_said():
    result = profile(program("ranges"), "every-form", flags=["-q", "--trigger", "range:read"])
    assert "Recording never started" in result.stderr


def test_an_outer_profiles_window_is_not_the_inner_ones():
    profile(ACCELKIT, "profile", "-o", "inner", program("ranges"), "plain", 3, flags=["--delay=99"])
    assert range_counts("inner") == {":tick": 3}
