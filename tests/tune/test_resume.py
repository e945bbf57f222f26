"""A tuning that is killed loses nothing and repeats nothing."""

import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import ACCELKIT, ROOT
from specs import QUICK, journal, logged, outcomes, results, tune, winner, write_spec

SCRIPT = "echo $x >> log; echo ms=$x"


def start():
    command = [ACCELKIT, "tune", "spec.toml", "--budget", "40"]
    return subprocess.Popen(
        command, start_new_session=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def wait_for_runs(count, job):
    while (not Path("log").exists() or len(logged()) < count) and job.poll() is None:
        time.sleep(0.002)


def test_killed_at_random_moments():
    write_spec(
        "echo $x >> log; sleep 0.01; echo ms=$x", {"x": list(range(1, 100))}, QUICK | {"finals": 5}
    )
    Path("log").touch()
    chance = random.Random(1)
    before = []
    kills = 0
    while kills < 100:
        kills += 1
        runs = len(logged())
        job = start()
        wait_for_runs(runs + chance.randrange(6), job)
        time.sleep(chance.random() * 0.02)
        if job.poll() is None:
            chance.choice([os.kill, os.killpg])(
                job.pid, chance.choice([signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
            )
        job.communicate()
        entries = journal() if Path("spec.tune/journal.jsonl").exists() else []
        assert entries[: len(before)] == before
        # Only the run that was under way may be missing.
        assert 0 <= len(logged()) - runs - (len(entries) - len(before)) <= 1
        before = entries
        if job.returncode == 0:
            break
    searched = Counter(entry["parameters"]["x"] for entry in before if not entry["final"])
    assert (
        kills > 5
        and len(searched) == 40
        and set(searched.values()) == {1}
        and len(before) == 40 + 15
    )
    assert set(outcomes().values()) == {"ok"} and winner()["x"] == min(searched, key=int)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_trial_is_ended_and_not_counted(number):
    write_spec(
        "[ $x = 1 ] || { setsid sleep 600 & echo $! >> log; wait; }; echo ms=1",
        {"x": [1, 2]},
        default={"x": 1},
    )
    job = start()
    wait_for_runs(1, job)
    job.send_signal(number)
    message = job.communicate()[1].decode()
    assert job.returncode == -number and "same command goes on" in message
    assert not Path("/proc", logged()[0]).exists() and outcomes() == {"1": "ok"}
    assert winner()["Verdict"] == "not finished"


def test_more_values_add_only_their_trials():
    write_spec(SCRIPT, {"x": [2, 3]})
    first = tune().stdout
    note = "0 trials ran now: these results come from the journal.\n"
    second = tune().stdout
    assert note in second and second.replace(note, "") == first and len(logged()) == 6
    assert note in tune("-f", "csv").stderr
    write_spec(SCRIPT, {"x": [1, 2]})
    assert "1 trial ran now, and 1 came from the journal." in tune().stdout
    assert sorted(logged()[6:]) == ["1", "1", "1", "2", "2"] and list(outcomes()) == ["1", "2"]


def test_a_changed_spec_or_program_is_noticed():
    Path("app.sh").write_text(SCRIPT)
    write_spec("", {"x": [1]}, command=["sh", "app.sh"])
    tune()
    stored = journal()
    write_spec("", {"x": [1]}, command=["sh", "app.sh"], ranks=2)
    assert "ranks changed" in tune(status=1).stderr
    write_spec("", {"x": [1]}, command=["sh", "app.sh"])
    Path("app.sh").write_text("echo ms=7")
    assert "the file app.sh changed" in tune(status=1).stderr and journal() == stored
    tune("--restart")
    assert winner()["Value"] == "7" and Path("spec.tune/earlier-1/journal.jsonl").exists()


def test_failures_are_run_again_only_on_request():
    write_spec("[ $x = 2 ] || [ -e mended ] && echo ms=$x", {"x": [1, 2]})
    tune()
    Path("mended").touch()
    tune()
    assert winner()["x"] == "2"
    tune("--retry")
    assert winner()["x"] == "1"


def test_a_torn_line_is_dropped_and_a_damaged_one_named():
    write_spec(SCRIPT, {"x": [1]})
    tune()
    path = Path("spec.tune/journal.jsonl")
    path.write_text(path.read_text()[:-9])
    tune()
    assert len(logged()) == 4 and len(journal()) == 3
    path.write_text(path.read_text().replace('"ok"', '"?"', 1))
    assert "line 2: damaged" in tune(status=1).stderr


def test_a_journal_of_a_later_format_is_not_called_damaged():
    write_spec(SCRIPT, {"x": [1]})
    Path("spec.tune").mkdir()
    text = '{"accelkit_journal":3}\n{"outcome":"out of memory"}\n'
    Path("spec.tune/journal.jsonl").write_text(text)
    assert "a later accelkit wrote it" in tune(status=1).stderr
    assert Path("spec.tune/journal.jsonl").read_text() == text


def test_another_folder_is_never_taken_over():
    write_spec(SCRIPT, {"x": [1]})
    assert "has other files" in tune("-o", ".", status=1).stderr


def test_a_journal_of_format_1_opens():
    shutil.copytree(ROOT / "tests/fixtures/journal-format-1", ".", dirs_exist_ok=True)
    tune()
    assert not Path("log").exists() and (winner()["x"], winner()["Gain"]) == ("2", "2")
    assert [row["Outcome"] for row in results()] == ["ok", "ok", "crashed"]


def test_a_journal_of_format_1_with_cases_and_checks_opens():
    shutil.copytree(ROOT / "tests/fixtures/journal-format-1-cases", ".", dirs_exist_ok=True)
    stored = journal()
    tune()
    assert not Path("log").exists() and journal() == stored
    best = [(row["n"], row["x"], row["Gain"]) for row in results("best_result")]
    assert best == [("1", "1", "1"), ("4", "2", "2")]
    assert [row["Outcome"] for row in results()] == ["ok", "ok", "wrong result", "crashed"] * 2


def test_a_wrong_result_is_never_retried():
    script = "[ $x = 1 ] && mkdir once || touch $dir/right; echo ms=$x"
    write_spec(script, {"x": [1, 2]}, verify={"command": ["test", "-e", "{dir}/right"]})
    tune()
    tune("--retry")
    assert winner()["x"] == "2"


def test_a_build_that_failed_is_repeated_only_by_the_next_tuning():
    build = ["sh", "-c", "echo {y} >> log; [ {y} = 1 ] || [ -e mended ]", "{build_dir}"]
    write_spec("echo ms=$x", {"x": [1, 2, 3], "y": [1, 2]}, build=build)
    tune()
    assert sorted(logged()) == ["1", "2"]
    assert Counter(row["Outcome"] for row in results()) == {"ok": 3, "build failed": 3}
    Path("mended").touch()
    tune("--retry")
    assert {row["Outcome"] for row in results()} == {"ok"}


def test_a_mended_source_is_built_again():
    Path("app.sh").write_text("exit 3")
    write_spec("sh {build_dir}/app.sh", {}, build=["cp", "app.sh", "{build_dir}"])
    tune(status=1)
    Path("app.sh").write_text("echo ms=1")
    tune("--retry")


@pytest.mark.parametrize("name", ["app_1", "golden_1", "in"])
def test_files_behind_placeholders_are_watched(name):
    for file in ("golden_1", "in"):
        Path(file).write_text("1")
    Path("app_1").write_text("#!/bin/sh\necho ms=1")
    Path("app_1").chmod(0o755)
    verify = {"output": "{dir}/in", "golden": "golden_{x}", "dtype": "uint8"}
    write_spec("", {"x": [1]}, command=["./app_{x}"], inputs=["in"], verify=verify)
    tune()
    Path(name).write_text("2")
    assert f"{name} changed" in tune(status=1).stderr


def test_a_file_with_brackets_in_its_name_is_watched():
    Path("in[1]").write_text("1")
    write_spec("echo ms=1", {"x": [1]}, inputs=["in[{x}]"])
    tune()
    Path("in[1]").write_text("2")
    assert "in[1] changed" in tune(status=1).stderr


def test_a_hangup_under_nohup_and_a_suspension_cost_nothing():
    write_spec("echo >> log; until [ -e go ]; do sleep 0.01; done; echo ms=1", {})
    job = subprocess.Popen(["nohup", ACCELKIT, "tune", "spec.toml"], start_new_session=True)
    wait_for_runs(1, job)
    for number in (signal.SIGHUP, signal.SIGSTOP, signal.SIGCONT):
        os.killpg(job.pid, number)
    Path("go").touch()
    assert job.wait(60) == 0 and len(logged()) == len(journal()) + 1
