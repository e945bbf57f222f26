"""What saves a tuning's time: building ahead, dropping losers, seeds and a time limit."""

import itertools
import os
from collections import Counter
from pathlib import Path

import pytest

from harness import program
from nodes import Node
from specs import QUICK, details, journal, logged, outcomes, results, tune, winner, write_spec

SLOW_BUILD = (
    "echo begin >> log; sleep 0.3; echo end >> log; [ {x} != 3 ] && echo {x} > {build_dir}/x"
)


def searched():
    return [entry["parameters"] for entry in journal() if not entry["final"]]


def has_overlap(events):
    return ("begin", "begin") in itertools.pairwise(events)


def test_builds_run_side_by_side_but_never_beside_a_run():
    script = "echo run >> log; echo ms=$(($(cat {build_dir}/x) + y))"
    build = ["sh", "-c", SLOW_BUILD]
    write_spec(script, {"x": [1, 2, 3, 4], "y": [0, 1]}, build=build, builders=3)
    tune()
    events = logged()
    assert Counter(events[:8]) == {"begin": 4, "end": 4} and set(events[8:]) == {"run"}
    assert has_overlap(events) and outcomes()["3"] == "build failed" and winner()["x"] == "1"


def test_a_script_builds_alone_unless_the_spec_allows_more():
    write_spec("echo ms=$x", {"x": [1, 2, 4]}, build=["sh", "-c", SLOW_BUILD])
    tune()
    assert logged() == ["begin", "end"] * 3


def test_a_compiler_builds_side_by_side_by_default():
    Path("cc").write_text("#!/bin/sh\necho begin >> log; sleep 0.5; echo end >> log\n")
    Path("cc").chmod(0o755)
    write_spec("echo ms=$x", {"x": [1, 2]}, build=["./cc", "-DX={x}", "-o", "{build_dir}/a"])
    tune()
    assert has_overlap(logged()) == (len(os.sched_getaffinity(0)) > 1)


def test_a_build_that_was_killed_beside_others_is_repeated_alone():
    build = ["sh", "-c", "mkdir once-{x} && kill -KILL $$; touch {build_dir}/a"]
    write_spec("echo ms=$x", {"x": [1, 2]}, build=build, builders=2)
    tune()
    assert set(outcomes().values()) == {"ok"}


@pytest.mark.parametrize("maximize", [False, True])
def test_the_further_behind_the_fewer_repeats(maximize):
    script = "echo ms=$((1000000 / x))" if maximize else "echo ms=$x"
    measure = QUICK | {"repeats": 6, "maximize": maximize}
    write_spec(script, {"x": [100, 110, 120, 150, 300]}, measure, default={"x": 100})
    tune()
    assert [row["Runs"] for row in results()] == ["6", "6", "3", "2", "1"]


def test_seeds_are_tried_first():
    space = {"x": list(range(1, 100)), "y": list(range(1, 100))}
    seeds = [{"x": 7, "y": 9}, {"x": 50, "y": 50}, {"y": 3}]
    keys = {"default": {"x": 1, "y": 1}, "seeds": seeds, "constraints": ["x + y < 100"]}
    write_spec("echo ms=$((x + y))", space, **keys)
    tune("--budget", 5)
    assert [(one["x"], one["y"]) for one in searched()[:3]] == [("1", "1"), ("7", "9"), ("1", "3")]


@pytest.mark.parametrize(
    ("seed", "message"),
    [({"z": 1}, "no parameter"), ({"x": 9}, "not among its values"), ({"x": 1}, "must give y")],
)
def test_a_wrong_seed(seed, message):
    write_spec("echo ms=1", {"x": [1, 2], "y": [1, 2]}, seeds=[seed])
    assert message in tune(status=1).stderr


def test_a_time_limit_leaves_every_case_a_winner():
    Path("cases.csv").write_text("n\n1\n2\n")
    space = {"x": list(range(1, 2001))}
    write_spec(
        "sleep 0.05; echo ms=$((x * {n}))", space, QUICK | {"finals": 1000}, cases="cases.csv"
    )
    assert "The time limit ended the search" in tune("--time", "1s").stdout
    assert all(row["x"] for row in results("best_result")) and len(journal()) < 100


def test_with_a_time_limit_the_budget_has_no_default():
    write_spec("echo ms=$x", {"x": list(range(1, 121))})
    assert "Tried 120 configurations, all that there are" in tune("--time", "1h").stdout


@pytest.mark.parametrize(("maximize", "best", "lead"), [(False, "-2", "3"), (True, "5", "4")])
def test_scores_of_zero_and_less(maximize, best, lead):
    measure = QUICK | {"pattern": r"([0-9.]+) points", "maximize": maximize, "name": "Loss"}
    values = [-2, 0, 1, 5] if not maximize else [-2, 1, 5]
    write_spec("echo run-$x: $x points", {"x": values}, measure, default={"x": 1})
    text = tune().stdout
    assert (winner()["x"], winner()["Loss"], winner()["Gain"]) == (best, best, "")
    assert "Loss" in text and f"{lead} better ({lead} to {lead})" in text


def test_the_model_searches_across_zero():
    measure = QUICK | {"pattern": r"loss=(\S+)"}
    write_spec("echo loss=$(((x - 700) * (x - 700) - 2500))", {"x": list(range(1000))}, measure)
    tune("--budget", 40)
    assert float(winner()["Value"]) < -2000


@pytest.fixture
def gpu(monkeypatch):
    """The double of NVML is hot while the file `hot` exists."""
    if not program("nvml").exists():
        pytest.skip("the doubles were not built, for lack of NVIDIA's wheels")
    node = Node("root")
    node.nvidia("0000:c1:00.0", 0, 0)
    monkeypatch.setenv("HWLOC_FSROOT", str(node.root))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(program("nvml") / "new"))


def test_a_throttled_trial_is_repeated(gpu):
    # The GPU cools down once tune has had the time to notice.
    Path("cool").write_text("until [ -s nvml.log ]; do sleep 0.05; done; sleep 1; rm hot")
    write_spec("if mkdir once; then touch hot; echo ms=9; else echo ms=2; fi", {"x": [1]})
    cooler = os.spawnlp(os.P_NOWAIT, "sh", "sh", "cool")
    tune()
    os.waitpid(cooler, 0)
    assert (results()[0]["Value"], results()[0]["Detail"]) == ("2", "")


def test_lasting_throttling_is_noted_and_not_waited_for(gpu):
    Path("hot").touch()
    write_spec("echo $x >> log; echo ms=$x", {"x": [1, 2, 3]})
    tune()
    assert set(details().values()) == {"a GPU was throttled by heat"} and len(logged()) == 9
