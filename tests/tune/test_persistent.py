"""A program stays alive between trials, and a failure costs only its own trial."""

import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import ACCELKIT, ROOT, run
from launchers import use_this_host_only
from specs import details, journal, logged, outcomes, results, tune, winner, write_persistent

SCORE = "trial.score(lambda: x)"


def test_one_process_searches_and_a_fresh_one_confirms():
    write_persistent(f"log(os.getpid()); {SCORE}", {"x": list(range(1, 21))}, default={"x": 20})
    text = tune().stdout
    assert (winner()["x"], winner()["Score"], winner()["Gain"]) == ("1", "1", "20")
    assert "best; unverified" in text
    log = logged()
    assert log.count("start") == 2 and log.index("start", 1) == 21 and len(set(log[1:21])) == 1


def test_values_keep_their_types_and_their_text():
    hostile = "a b\t'\"$(x) {x} é "
    Path("cases.csv").write_text(
        "Shapes of one layer\n\nM,Transpose A,scale,version,note\n"
        "8,0.5,1,1.1,\n16,no,2.5,1.10,big\n"
    )
    write_persistent(
        "log(ascii((trial.parameters, trial.case))); trial.score(lambda: 1)",
        {"n": [3], "rate": [0.5], "flag": [True], "digits": ["16"], "text": [hostile]},
        cases="cases.csv",
        derived={"twice": "2 * n"},
    )
    tune()
    parameters = {"n": 3, "rate": 0.5, "flag": True, "digits": "16", "text": hostile, "twice": 6}
    cases = [
        {"M": 8, "Transpose_A": "0.5", "scale": 1.0, "version": "1.1", "note": ""},
        {"M": 16, "Transpose_A": "no", "scale": 2.5, "version": "1.10", "note": "big"},
    ]
    assert set(logged()) == {"start", *(ascii((parameters, case)) for case in cases)}


def test_a_time_is_that_of_one_call():
    write_persistent(
        "trial.measure(lambda: time.sleep(x / 1000))", {"x": [1, 200]}, measure={"repeats": 1}
    )
    assert "Host time of a call" in tune().stdout
    times = {row["x"]: float(row["Host time (ms)"]) for row in results()}
    assert 1 <= times["1"] < 200 <= times["200"]


def test_each_failure_costs_one_trial_and_leaves_no_process(two_ranks):
    setup = "import subprocess; log('child', subprocess.Popen(['setsid', 'sleep', '600']).pid)"
    body = """
        def call():
            if trial.rank == 1 and x == "crash": print("out of bounds"); os.abort()
            if trial.rank == 1 and x == "raise": raise ValueError("too\\nlarge")
            if trial.rank == 1 and x == "leave": os._exit(0)
            if (trial.rank, x) in [(0, "raise"), (0, "crash"), (1, "hang")]: time.sleep(600)
            return float("nan") if x == "nan" else len(x) + trial.rank
        if x == "refuse": trial.fail("no such tile")
        elif x != "skip": trial.score(call)
    """
    wanted = {"ok": "ok", "good": "ok", "hang": "timed out", "nan": "no time"}
    wanted |= dict.fromkeys(["crash", "raise", "leave"], "crashed")
    wanted |= dict.fromkeys(["refuse", "skip"], "build failed")
    write_persistent(
        body, {"x": list(wanted)}, setup, timeout=4, env={"PYTHONUNBUFFERED": 1}, **two_ranks
    )
    tune()
    assert outcomes() == wanted and (winner()["x"], winner()["Score"]) == ("ok", "3")
    assert details()["crash"].startswith("rank 1 was killed by signal 6 (Aborted): out of bounds")
    assert details()["raise"].startswith("rank 1 failed: ValueError: too large (see failed/")
    assert details()["hang"] == "rank 1 had not ended after 4.00 s"
    children = [line.split()[1] for line in logged() if line.startswith("child")]
    assert children and not any(Path("/proc", child).exists() for child in children)


def test_an_exception_costs_no_restart():
    body = "trial.score(lambda: x / (x % 2))"
    write_persistent(body, {"x": list(range(1, 11))}, default={"x": 1})
    tune()
    assert list(outcomes().values()).count("crashed") == 5 and logged().count("start") == 2


@pytest.mark.parametrize("symptom", ["raise RuntimeError('illegal address')", "os.abort()"])
@pytest.mark.parametrize("fails_itself", [True, False])
def test_a_broken_context_is_not_blamed_on_later_trials(symptom, fails_itself):
    body = f"""
        def call():
            global broken_by
            if x == 1 and {fails_itself}: broken_by = 0
            if broken_by not in (None, x): {symptom}
            if x == 1: broken_by = 1
            return x
        trial.score(call)
    """
    seeds = [{"x": 1}]
    write_persistent(
        body, {"x": [1, 2, 3, 4, 5]}, "broken_by = None", default={"x": 5}, seeds=seeds
    )
    tune()
    culprit = "crashed" if fails_itself else "wrong result"
    assert outcomes() == {"1": culprit} | dict.fromkeys("2345", "ok") and winner()["x"] == "2"


def test_collectives_stay_matched(monkeypatch):
    use_this_host_only(monkeypatch)
    setup = "from mpi4py import MPI; import numpy; world = MPI.COMM_WORLD"
    body = """
        own, total = numpy.full(x, 1.0 + trial.rank), numpy.empty(x)
        trial.measure(lambda: world.Allreduce(own, total), before=world.Barrier,
                      output=total, expected=numpy.full(x, 3.0))
    """
    write_persistent(body, {"x": [8, 4_000_000]}, setup, launcher=["mpirun.openmpi", "-n", "2"])
    tune()
    assert winner()["x"] == "8" and winner()["Verdict"].endswith("; verified")
    assert {entry["ranks"] for entry in journal()} == {2}


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="a throw-away Slurm needs root")
def test_under_slurm():
    body = "os.abort() if x == 2 else trial.score(lambda: x + trial.rank)"
    write_persistent(body, {"x": [1, 2, 3]}, launcher=["srun", "-n", "2"])
    run(ROOT / "scripts/one-node-slurm", "salloc", "-n", 2, ACCELKIT, "tune", "spec.toml")
    assert outcomes() == {"1": "ok", "2": "crashed", "3": "ok"} and winner()["Score"] == "2"


def test_a_value_in_the_environment_restarts_the_program():
    setup = "assert os.environ['THREADS'] != '3'; started_with = int(os.environ['THREADS'])"
    body = "trial.score(lambda: x + 10 * abs(started_with - threads) + threads)"
    write_persistent(body, {"x": [1, 2], "threads": [1, 2, 3]}, setup, env={"THREADS": "{threads}"})
    tune()
    assert sorted(row["Score"] for row in results()) == ["", "", "2", "3", "3", "4"]


def test_prepare_and_a_check_command_leave_the_program_alive():
    body = """
        def call():
            open(trial.dir + "/out", "w").write("right" if x != 1 else "wrong") if x != 2 else None
            return x + int(open(trial.case_dir + "/base").read())
        trial.score(call)
    """
    write_persistent(
        body,
        {"x": [1, 2, 3, 4]},
        default={"x": 4},
        prepare=["sh", "-c", "echo 10 > {case_dir}/base"],
        verify={"command": ["grep", "-q", "right", "{dir}/out"]},
    )
    tune()
    assert outcomes() == {"1": "wrong result", "2": "wrong result", "3": "ok", "4": "ok"}
    assert (winner()["Score"], winner()["Verdict"]) == ("13", "best; verified")
    assert logged().count("start") == 2


def test_the_code_after_the_loop_runs():
    write_persistent(SCORE, {"x": [1]})
    with open("program.py", "a") as file:
        file.write("log('end')\n")
    tune()
    assert logged() == ["start", "end"] * 2


def test_builders_never_work_during_a_measurement():
    body = """
        def call():
            path = f"{trial.build_dir}/{x}"
            if not os.path.exists(path):
                log("begin"); time.sleep(0.3); open(path, "w").close(); log("end")
                if x == 4: os.abort()
            else:
                log("measure")
            return x
        trial.score(call)
    """
    write_persistent(body, {"x": [1, 2, 3, 4, 5, 6]}, builders=3)
    tune()
    events = [line for line in logged() if line != "start"]
    assert sorted(events[:12]) == ["begin"] * 6 + ["end"] * 6 and set(events[12:]) == {"measure"}
    assert ("begin", "begin") in itertools.pairwise(events)
    assert set(outcomes().values()) == {"ok"}


def test_times_and_scores_are_not_ranked_together():
    write_persistent("(trial.score if x == 1 else trial.measure)(lambda: 1)", {"x": [1, 2]})
    assert "which cannot be compared" in tune(status=1).stderr
    write_persistent("trial.measure(lambda: 1)", {"x": [1]}, measure={"maximize": True})
    assert (
        "the spec says maximize, but the program gives times" in tune("--restart", status=1).stderr
    )


def test_outside_tune_the_module_says_how_to_run_it():
    write_persistent(SCORE, {"x": [1]})
    path = {"PYTHONPATH": str(ROOT / "src/python")}
    assert "persistent = true" in run(sys.executable, "program.py", env=path, status=1).stderr


def test_100_kills_change_no_result():
    body = """
        time.sleep(0.004)
        if (x * y) % 23 == 0: os.abort()
        trial.score(lambda: (x - 20) ** 2 + abs(y - x / 2) - 3)
    """
    write_persistent(
        body, {"x": list(range(1, 41)), "y": list(range(1, 41))}, measure={"finals": 5}
    )
    options = ["--budget", "150"]
    tune(*options)
    undisturbed = (journal_without_logs(), results("best_result"))
    shutil.rmtree("spec.tune")

    chance = random.Random(1)
    for _ in range(100):
        before = journal_lines()
        command = [ACCELKIT, "tune", "spec.toml", "-q", *options]
        job = subprocess.Popen(command, start_new_session=True, stderr=subprocess.PIPE)
        wanted = len(before) + chance.choice([0, 0, 1])
        while len(journal_lines()) < wanted and job.poll() is None:
            time.sleep(0.001)
        time.sleep(chance.random() * (0.004 if wanted > len(before) else 0.05))
        if job.poll() is None:
            number = chance.choice([signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
            chance.choice([os.kill, os.killpg])(job.pid, number)
        job.communicate()
        assert journal_lines()[: len(before)] == before
    tune(*options)
    assert (journal_without_logs(), results("best_result")) == undisturbed


def journal_lines():
    path = Path("spec.tune/journal.jsonl")
    return path.read_text().split("\n")[1:-1] if path.exists() else []


def journal_without_logs():
    """The finals' order within a round is random, and does not matter."""
    entries = [json.dumps(entry | {"detail": ""}) for entry in journal()]
    return [one for one in entries if '"final": ""' in one], sorted(entries)


def test_a_journal_of_format_2_opens():
    shutil.copytree(ROOT / "tests/fixtures/journal-format-2", ".", dirs_exist_ok=True)
    stored = journal()
    tune()
    assert not Path("log").exists() and journal() == stored
    assert (winner()["x"], winner()["Score"], winner()["Verdict"]) == ("-1", "-1", "best; verified")
    assert outcomes() == {"-1": "ok", "0": "ok", "2": "ok", "3": "crashed"}
