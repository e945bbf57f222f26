"""Trials, their outcomes, and the winner."""

import os
import struct
import textwrap
from pathlib import Path

import pytest

from harness import ACCELKIT, ROOT, accelkit, program, run
from specs import QUICK, journal, logged, outcomes, results, tune, winner, write_spec


def test_the_winner_its_interval_and_its_gain():
    write_spec("echo ms=$((x * x - 6 * x + 11))", {"x": [1, 2, 3, 4, 5, 6]}, default={"x": 6})
    text = tune().stdout
    assert "Tried 6 configurations, all that there are: 6 ok." in text and "5.50x" in text
    assert list(winner().values()) == ["3", "2", "2", "2", "5.5", "5.5", "5.5", "best; unverified"]
    assert [row["Value"] for row in results()] == ["2", "3", "3", "6", "6", "11"]
    finals = [entry["parameters"]["x"] for entry in journal() if entry["final"]]
    assert sorted(finals[:4]) == sorted(finals[4:]) == ["2", "3", "4", "6"]


def test_maximizing_never_crowns_a_failure():
    write_spec("[ $x != 9 ] && echo ms=$x", {"x": [1, 5, 9]}, QUICK | {"maximize": True})
    tune()
    assert winner()["x"] == "5"


def test_a_lucky_first_run_is_measured_again():
    write_spec("[ $x = 2 ] && mkdir once && echo ms=1 || echo ms=$((x * 10))", {"x": [1, 2]})
    tune()
    assert results()[0]["x"] == "2" and winner()["x"] == "1"


def test_what_noise_could_explain_is_a_tie():
    script = "echo >> $x; echo ms=$((100 + x + 30 * (($(wc -l < $x) + x) % 2)))"
    write_spec(script, {"x": [1, 2]}, QUICK | {"finals": 6}, default={"x": 2})
    tune()
    assert (
        winner()["Verdict"].startswith("tie with the default") and float(winner()["Gain Low"]) < 1
    )


def test_each_failure_is_an_outcome_and_leaves_no_process(two_ranks):
    script = """
        setsid sleep 600 > /dev/null 2>&1 & echo $! >> log
        printf '\\0\\0\\200\\77' > $dir/out$rank
        case $x$rank in
            crash1) echo out of bounds; kill -SEGV $$ ;;
            crash0 | hang1) exec sleep 600 ;;
            wrong1) printf '\\0\\0\\300\\177' > $dir/out1 ;;
            absent0) rm $dir/out0 ;;
            zero1) echo ms=0; exit ;;
            mute?) exit ;;
            good?) echo ms=50; exit ;;
        esac
        echo ms=1
    """
    Path("golden").write_bytes(struct.pack("f", 1))
    verify = {"output": "{dir}/out{rank}", "golden": "golden", "dtype": "fp32"}
    wanted = {"good": "ok", "crash": "crashed", "wrong": "wrong result", "absent": "wrong result"}
    wanted |= {"zero": "no time", "mute": "no time"}
    write_spec(script, {"x": list(wanted)}, verify=verify, **two_ranks)
    message = tune().stderr
    assert outcomes() == wanted and winner()["Verdict"] == "best; verified"
    assert "x=crash: crashed: rank 1 was killed by signal 11" in message
    assert "out of bounds" in message
    write_spec(script, {"x": ["hang"]}, timeout="500ms", **two_ranks)
    assert "all failed" in tune("--restart", status=1).stdout and outcomes() == {
        "hang": "timed out"
    }
    assert not any(Path("/proc", pid).exists() for pid in logged())
    assert not Path("spec.tune/runs").exists()


def test_ranks_are_placed_and_the_slowest_counts(two_ranks):
    script = r"""
        echo "$rank $d $n $p $(taskset -cp $$ | cut -d: -f2)" >> log
        printf "ms=99\nms=$((rank + 1))\rms=$((rank + 3))"
    """
    env = {"d": "{device}", "n": "{ranks}", "p": "{port}"}
    write_spec(script, {}, QUICK | {"skip": 1}, devices=[7, 4], env=env, **two_ranks)
    tune()
    first, second = sorted(line.split() for line in logged()[:2])
    assert first[:3] == ["0", "7", "2"] and second[:3] == ["1", "4", "2"] and first[3] == second[3]
    assert first[4] != second[4] and winner()["Value"] == "3"


def test_a_finalist_must_pass_every_time():
    script = "echo >> $x; [ $x -le 3 ] && [ $(wc -l < $x) = 3 ] || touch $dir/right; echo ms=$x"
    write_spec(script, {"x": [1, 2, 3, 4, 5]}, verify={"command": ["test", "-e", "{dir}/right"]})
    tune()
    assert winner()["x"] == "4" and [outcomes()[x] for x in "123"] == ["wrong result"] * 3


def test_every_run_has_a_fresh_folder_and_its_inputs():
    Path("in").write_text("1\n")
    script = "echo $(ls $dir) $(cat $dir/in) >> log; echo 2 > $dir/in; touch $dir/left; echo ms=$x"
    write_spec(
        script, {"x": [1, 3]}, QUICK | {"warmup": 1, "repeats": 3}, default={"x": 1}, inputs=["in"]
    )
    tune()
    assert set(logged()) == {"in 1"} and [row["Runs"] for row in results()] == ["3", "1"]


def test_values_reach_the_program_as_they_are(two_ranks):
    values = ["a b", "$(touch bad)", "{rank}", "=1+1", "", "é\"'\x1b[2J"]
    write_spec('[ $rank = 1 ] || echo "$x" >> log; echo ms=1', {"x": values}, **two_ranks)
    result = tune("-v")
    assert set(logged()) == set(values) and not Path("bad").exists()
    assert "\x1b" not in result.stdout + result.stderr and "'=1+1" in outcomes()


def test_a_tie_is_named_by_what_differs():
    write_spec("echo ms=$x", {"x": [1, 9], "y": ["a", "b"]})
    tune()
    other = "b" if winner()["y"] == "a" else "a"
    assert winner()["Verdict"] == f"tie with y={other}; unverified"


def test_a_quiet_tuning_says_why_all_failed():
    write_spec("echo no such device >&2; exit 3", {"x": [1, 2]})
    for _ in ("first", "resumed"):
        assert "no such device" in tune("-q", status=1).stdout


def test_verbose_lines_give_each_trials_own_result():
    write_spec("[ $x != 3 ] && echo ms=$((10 * x))", {"x": [1, 2, 3]})
    lines = tune("-v").stderr
    assert "x=1: 10\n" in lines and "x=2: 20\n" in lines and "x=3: crashed" in lines


def test_numbers_and_options_stay_plain_in_the_result_files():
    plain = ["-0.5", "-1e-3", "-O3", "--unroll=4", "-O2 -ffast-math"]
    formulas = ["-2+3", "-cmd|' /C calc'!A0", "-SUM(A1)", "+1", "@x"]
    write_spec("echo ms=1", {"x": plain + formulas})
    tune()
    assert set(outcomes()) == {*plain, *(f"'{formula}" for formula in formulas)}
    tune("-f", "csv:noguard")
    assert set(outcomes()) == {*plain, *formulas}


@pytest.mark.parametrize(
    ("pattern", "line", "value"),
    [
        (r"ms=(\S+)", "ms=1 ms=9", "5"),
        (r"tps: ([0-9,]+)", "tps: 12,100", "12100"),
        (r"tps: (\S+)", "tps: 1_204.5", "1204.5"),
        (r"tps: ([0-9.]+)", "tps: 1,204.5, loss 3", "1204.5"),
        (r"([0-9.]+) tps", "12,100 tps", "12100"),
        (r"([0-9.]+) s", "2.5e-03 s", "0.0025"),
        (r"s=([0-9.]+)", "s=2.5e-03", "0.0025"),
        (r"(\d+)", "1,204", "1204"),
        (r"gemm,(\d+)", "gemm,5,128", "5"),
        (r"ms=([0-9.]+)", "ms=1.5,128", "1.5"),
        (r"ms=(\S+)", "ms=1,5", ""),
    ],
)
def test_numbers_as_programs_print_them(pattern, line, value):
    write_spec(f"echo '{line}'", {}, QUICK | {"pattern": pattern})
    tune(status=0 if value else 1)
    assert winner()["Value"] == value


def test_a_number_is_found_in_a_long_line_that_is_not_utf8():
    Path("line").write_bytes(b"\xff\xb5" * 100_000 + b" 7 ms\n")
    write_spec("cat line", {}, QUICK | {"pattern": r"(\S+) ms"})
    tune()
    assert winner()["Value"] == "7"


def test_the_page_has_the_last_lines_of_a_failure():
    script = "echo 'k.c:3: error: no <tile>'; echo '  int a[TILE];'; echo make: Error 1; exit 2"
    write_spec("echo ms=1", {}, build=["sh", "-c", script])
    tune(status=1)
    assert "status 2: k.c:3: error: no <tile>" in results()[0]["Detail"]
    page = Path("spec.tune/result.html").read_text()
    assert "int a[TILE];" in page and "make: Error 1" in page and "<tile>" not in page


def test_a_sparse_space_is_tried_whole():
    sizes = list(range(1, 513))
    write_spec("echo ms=$x", dict.fromkeys("xyz", sizes), constraints=["x * y * z == 512"])
    assert "Tried 55 configurations, all that there are" in tune("--seed", 2).stdout
    assert winner()["x"] == "1"


def test_wall_time():
    write_spec("sleep $x", {"x": [0.2]}, {"warmup": 0, "repeats": 1, "finals": 2})
    tune()
    assert float(winner()["Time (ms)"]) >= 200


@pytest.mark.parametrize("measure", [{"kernel": "^ti"}, {"range": "step"}])
def test_device_time_after_the_warm_up(measure):
    # One step has three launches, and so nothing is left of it.
    measure = measure | {"skip": 3, "warmup": 0, "repeats": 1, "finals": 2}
    write_spec(f"exec {program('steps')} $x", {"x": [0, 1, 4]}, measure)
    assert ("Time (sum of all launches)" in tune().stdout) == ("kernel" in measure)
    assert outcomes() == {"4": "ok", "1": "no time", "0": "no time"}


def test_steps_are_not_repeated_needlessly():
    Path("cases.csv").write_text("n\n1\n2\n1\n")
    steps = {
        "prepare": ["sh", "-c", "echo prepare {n} >> log; echo {n} > {case_dir}/data"],
        "build": ["sh", "-c", "echo build {x} >> log; [ {x} != 3 ] && echo {x} > {build_dir}/app"],
    }
    script = "echo ms=$(($(cat {build_dir}/app) * $(cat {case_dir}/data) + y))"
    write_spec(script, {"x": [1, 2], "y": [0, 5]}, cases="cases.csv", **steps)
    tune()
    assert sorted(logged()) == ["build 1", "build 2", "prepare 1", "prepare 2"]
    assert [(row["n"], row["Value"]) for row in results("best_result")] == [
        ("1", "1"),
        ("2", "2"),
        ("1", "1"),
    ]
    write_spec(script, {"x": [1, 2, 3], "y": [0]}, cases="cases.csv", **steps)
    tune()
    # The best configuration is built once more, to see that the build produces the same.
    assert logged()[4:] == ["build 1", "build 3"] and outcomes()["3"] == "build failed"


def test_a_build_in_place_is_redone_for_each_configuration():
    write_spec("cat app", {"x": [2, 1]}, build=["sh", "-c", "echo ms={x} > app"])
    tune()
    assert all(entry["values"] == [int(entry["parameters"]["x"])] for entry in journal())


def test_a_case_starts_from_the_winner_of_the_most_similar():
    Path("cases.csv").write_text("n\n10\n1000\n900\n")
    write_spec(
        "echo ms=$((n > 100 ? 100 - x : x))",
        {"x": list(range(1, 60))},
        cases="cases.csv",
        env={"n": "{n}"},
    )
    tune("--budget", 5)
    first = next(entry for entry in journal() if entry["case"] == {"n": "900"})
    assert first["parameters"]["x"] == results("best_result")[1]["x"]


def test_constraints_derived_values_and_series():
    Path("cases.csv").write_text("M\n48\n7\n")
    Path("spec.toml").write_text(
        textwrap.dedent("""
        command = ["echo", "ms={blocks}", "{pad}"]
        cases = "cases.csv"
        constraints = ["M % tile == 0", "not pad or tile == 4"]
        [parameters]
        tile = { from = 2, to = 64, times = 2 }
        pad = [false, true]
        [derived]
        blocks = "M // tile + pad"
        [measure]
        pattern = 'ms=(\\d+)'
    """)
    )
    tune(status=1)
    assert [(row["tile"], row["pad"], row["Value"]) for row in results()] == [
        ("16", "false", "3"),
        ("8", "false", "6"),
        ("4", "false", "12"),
        ("4", "true", "13"),
        ("2", "false", "24"),
    ]
    assert results("best_result")[1]["Verdict"] == "the constraints allow nothing"


def test_paths_start_at_the_specs_folder():
    write_spec("cat time", {})
    Path("time").write_text("ms=4")
    Path("elsewhere").mkdir()
    assert '"Value": "4"' in accelkit(
        "tune", "../spec.toml", "-f", "json", cwd="elsewhere"
    ).stdout.replace('":"', '": "')


def test_a_launcher_that_dies_of_sigpipe_after_its_ranks_fails_only_trials_that_failed():
    launcher = ["sh", "-c", '"$@"; kill -PIPE $$', "sh"]
    write_spec("[ $x != 1 ] && echo ms=$x", {"x": [1, 2, 3]}, launcher=launcher)
    tune()
    assert sorted(row["Outcome"] for row in results()) == ["crashed", "ok", "ok"]


def test_trials_side_by_side():
    # Each waits for another to be running too.
    script = (
        "touch $x; until [ $(ls ? | wc -l) -ge 2 ]; do sleep 0.01; done; [ $x != 1 ] && echo ms=$x"
    )
    write_spec(script, {"x": [1, 2, 3, 4]}, launcher=["mpirun.mpich", "-n", "1"])
    tune("--jobs", 2)
    assert winner()["x"] == "2" and len(results()) == 4
    write_spec(script, {"x": [1, 2]})
    assert "needs a launcher" in tune("--jobs", 2, status=2).stderr


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="a throw-away Slurm needs root")
def test_slurm_gives_each_trial_its_own_core():
    script = """
        cpus=$(taskset -cp $$ | cut -d: -f2); echo $cpus >> log; mkdir "busy$cpus" || exit
        until [ $(wc -l < log) -ge 2 ]; do sleep 0.05; done; rmdir "busy$cpus"; echo ms=$x
    """
    write_spec(script, {"x": [1, 2, 3]}, launcher=["srun", "-n", "1"], timeout=60)
    run(
        ROOT / "scripts/one-node-slurm",
        "salloc",
        "-n",
        2,
        ACCELKIT,
        "tune",
        "spec.toml",
        "--jobs",
        2,
    )
    assert set(outcomes().values()) == {"ok"} and logged()[0] != logged()[1]


def test_runtime_finds_the_setting_that_matters():
    script = "case $LD_PRELOAD in *jemalloc*) echo ms=1;; *) echo ms=2;; esac # {x} {{y}}"
    text = accelkit(
        "tune", "--runtime", "-b", 99, "--pattern", "ms=(.)", "--", "sh", "-c", script
    ).stdout
    assert text.startswith("--allocator=jemalloc is 2.00x better")
    assert accelkit("run", "--preset", "sh.tune/preset.toml", "sh", "-c", script).stdout == "ms=1\n"


def test_runtime_writes_no_preset_without_a_gain():
    command = ["mpirun.mpich", "-n", 1, ACCELKIT, "run", "--", "echo", "ms=1"]
    assert (
        "No gain"
        in accelkit("tune", "--runtime", "-b", 4, "-o", "t", "--pattern", "ms=(.)", *command).stdout
    )
    assert not Path("t/preset.toml").exists()
    assert (
        "inside the launcher"
        in accelkit("tune", "--runtime", "mpirun.mpich", "true", status=2).stderr
    )
    assert (
        "exited with status 1" in accelkit("tune", "--runtime", "-b", 2, "false", status=1).stderr
    )


def test_a_rank_that_fails_quietly_ends_the_others(two_ranks):
    write_spec("echo rank $rank; [ $rank = 1 ] && exit 3; exec sleep 600", {}, **two_ranks)
    assert "crashed: rank 1 exited with status 3: rank 1" in tune(status=1).stderr


def test_a_rank_that_is_silent_only_at_times_has_no_time():
    write_spec("[ $x$rank = 11 ] || echo ms=$((x + 50 * rank))", {"x": [1, 2]}, ranks=2)
    tune()
    assert outcomes() == {"2": "ok", "1": "no time"} and winner()["x"] == "2"


def test_a_tuned_thread_count_holds_for_all_libraries(two_ranks):
    env = {"OMP_NUM_THREADS": "{x}"}
    write_spec("echo ms=$MKL_NUM_THREADS$OPENBLAS_NUM_THREADS", {"x": [7]}, env=env, **two_ranks)
    tune()
    assert winner()["Value"] == "77"
