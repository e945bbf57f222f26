"""tune --cover, from the command line to the files that programs load."""

import html
from pathlib import Path

import pytest

from loaded import best_json, best_py, printed_by_c
from specs import QUICK, journal, results, tune, write_spec

SIZES = [1, 2, 3, 10, 11, 12]
# The best x is M, and the time grows with the distance from it.
NEAR = "echo ms=$((100 + (x - {M}) * (x - {M})))"


def write_cases(sizes, script, values=None, **keys):
    Path("cases.csv").write_text("M\n" + "".join(f"{size}\n" for size in sizes))
    write_spec(script, {"x": values or sizes}, cases="cases.csv", **keys)


def chosen(sizes):
    """The x that best.py and best.h give each size, or 0."""
    choose = best_py().choose
    answers = [(choose(M=size) or {"x": 0})["x"] for size in sizes]
    body = "".join(f'printf("%lld ", spec_choose({m}) ? spec_choose({m})->x : 0);' for m in sizes)
    assert printed_by_c(body).split() == [str(answer) for answer in answers]
    return answers


def test_two_configurations_cover_two_groups():
    write_cases(SIZES, NEAR)
    text = " ".join(tune("--cover", "2").stdout.split())
    assert "Tried 36 configurations" in text and "2 configurations cover 6 of 6 cases" in text
    assert "0.7% on average, and 1.0% at worst (M=1)" in text
    assert "M <= 3 2 3 any shape 11 3" in text
    assert chosen([*SIZES, -5, 1000]) == [2, 2, 2, 11, 11, 11, 2, 11]
    assert best_py().CONFIGURATIONS == [{"x": 2}, {"x": 11}]
    assert best_py().winner(M=3) == {"x": 3}
    cover = best_json()["cover"]
    branches = {"then": {"configuration": 0}, "else": {"configuration": 1}}
    assert cover["rule"] == {"column": "M", "at_most": 3, **branches}
    assert [loss["worst"] for loss in cover["losses"]] == pytest.approx([0.81, 0.01])
    assert cover["losses"][1]["mean"] == pytest.approx(1.01 ** (4 / 6) - 1)
    page = Path("spec.tune/result.html").read_text()
    assert "M <= 3" in html.unescape(page) and "The cover, case by case" in page


def test_a_rerun_repeats_nothing_and_the_search_is_untouched():
    write_cases([1, 2, 10], NEAR)
    tune()
    searched = results(), results("best_result")
    tune("--cover", "2")
    assert (results(), results("best_result")) == searched
    entries, cover = journal(), best_json()
    assert {entry["final"] for entry in entries} >= {"", "cover"}
    assert "0 trials ran now" in tune("--cover", "2").stdout
    assert (journal(), best_json()) == (entries, cover)
    tune()
    assert (results(), results("best_result")) == searched and best_json()["cover"] is None


def test_no_case_gets_what_failed_or_is_forbidden_there():
    script = "case {M}:$x in 3:1 | 5:*) exit 1 ;; esac; echo ms=$((10 * x))"
    sizes = [1, 2, 3, 4, 5, 6, 7]
    write_cases(sizes, script, [1, 2], constraints=["not (M == 6 and x == 1)", "M + x != 9"])
    tune("--cover", "2", status=1)
    assert chosen(sizes) == [1, 1, 2, 1, 0, 2, 1]
    assert "1 case gets no configuration" in tune("--cover", "1", status=1).stdout
    assert chosen(sizes) == [2, 2, 2, 2, 0, 2, 0]


def test_a_winner_that_fails_later_is_withdrawn():
    write_cases([1, 2], "[ ! -e broken{M} ] && echo ms=$x", [1])
    tune()
    Path("broken2").touch()
    assert "failed when it was run again in case 2" in tune("--cover", "1", status=1).stdout
    assert chosen([1, 2]) == [1, 0] and best_py().winner(M=2) is None


def test_scores_that_are_maximized_or_negative_lose_differences():
    script = "echo ms=$((0 - (x - {M}) * (x - {M})))"
    write_cases([1, 2, 4], script, measure=QUICK | {"maximize": True})
    assert "1.667 on average, and 4 at worst (M=4)" in tune("--cover", "1").stdout
    assert chosen([1, 2, 4]) == [2, 2, 2] and best_json()["cover"]["loss_kind"] == "difference"


def test_a_cover_needs_cases():
    write_spec("echo ms=$x", {"x": [1, 2]})
    assert "--cover needs" in tune("--cover", "2", status=2).stderr
