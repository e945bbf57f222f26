"""What a diff names as the cause, and its checks on counts and findings."""

import json
from pathlib import Path

import pytest

from exports import Export
from harness import accelkit
from machine import MS, US, Machine
from scripts import Script


def diff(*arguments):
    found = json.loads(accelkit("diff", "-f", "json", *arguments).stdout)
    return {(row["Kind"], row["Name"]): row for row in found}


def changes(kind, *arguments):
    return {
        name: (round(row["Before (ns)"] / MS), round(row["After (ns)"] / MS))
        for (its_kind, name), row in diff(*arguments).items()
        if its_kind == kind
    }


def script(path, lines, has_device=True):
    """Each step runs the lines: a frame, an operator and its milliseconds."""
    job = Script(has_device=has_device)
    for _ in range(6):
        with job.range("step"):
            for frame, operator, time in lines:
                job.op(time * MS, frame, name=f"aten::{operator}")
            if has_device:
                job.sync()
    return job.write(path)


@pytest.mark.parametrize("has_device", [True, False])
def test_lines_are_followed_through_a_shift_and_a_new_file_name(has_device):
    old = [("a.py(10): f", "mm", 2), ("a.py(11): f", "mm", 3), ("a.py(12): f", "relu", 4)]
    new = [("b.py(10): f", "sort", 5), ("b.py(11): f", "mm", 2), ("b.py(12): f", "mm", 9)]
    found = changes("line", script("a.json", old, has_device), script("b.json", new, has_device))
    assert {name: times for name, times in found.items() if ".py" in name} == {
        "b.py:10 (f)": (0, 5),
        "b.py:11 (f), was a.py:10": (2, 2),
        "b.py:12 (f), was a.py:11": (3, 9),
        "a.py:12 (f)": (4, 0),
    }


def test_a_line_that_has_gone_is_not_the_one_that_took_its_number():
    old = [("a.py(10): f", "sort", 5), ("a.py(11): f", "mm", 2)]
    runs = script("a.json", old), script("b.json", [("a.py(10): f", "mm", 2)])
    assert changes("line", *runs) == {"a.py:10 (f)": (5, 0), "a.py:10 (f), was a.py:11": (2, 2)}


@pytest.mark.parametrize("old", ["a.json", "--baseline=saved.toml"])
def test_one_common_operator_does_not_pair_unlike_lines(old):
    def model(line, time):
        operators = ["add_", "addmm", "gelu", "mm", "mul", "sum", "t", "view"]
        return [(f"a.py({line}): f", operator, time) for operator in operators]

    script("a.json", [*model(6, 1), ("a.py(7): f", "add_", 40)])
    accelkit("diff", "--save", "saved.toml", "a.json")
    script("b.json", [("a.py(6): f", "sort", 3), *model(7, 5), ("a.py(8): f", "add_", 1)])
    assert changes("line", old, "b.json") == {
        "a.py:6 (f)": (0, 3),
        "a.py:7 (f), was a.py:6": (8, 40),
        "a.py:8 (f), was a.py:7": (40, 1),
    }


def test_a_renamed_function_is_known_by_its_work():
    old = [("a.py(10): f", "mm", 2), ("a.py(20): g", "sort", 3)]
    new = [("a.py(5): ordered", "sort", 6), ("a.py(30): f", "mm", 2)]
    assert changes("line", script("a.json", old), script("b.json", new)) == {
        "a.py:5 (ordered), was a.py:20 (g)": (3, 6),
        "a.py:30 (f), was a.py:10": (2, 2),
    }


def test_the_explanation_names_only_what_changed():
    for name, time in [("a.json", 2), ("b.json", 8)]:
        job = Script()
        for _ in range(6):
            with job.range("step"):
                job.op(time * MS, "Attention_0", "model.py(7): forward")
                job.op(3 * MS, "Mlp_0", "model.py(19): forward")
                job.sync("train.py(4): main")
        job.write(name)
    explanation = accelkit("diff", "a.json", "b.json").stdout.split("\n\n")[1]
    rows = {row.split("  ")[1]: row.split("  ")[-1] for row in explanation.splitlines()[1:]}
    assert rows == {
        "line": "model.py:7 (forward)",
        "host line": "train.py:4 (main)",
        "module": "Attention_0",
        "kernel": "work",
    }
    assert explanation.count("+6.00 ms") == 4
    assert "What explains it" not in accelkit("diff", "a.json", "a.json").stdout


@pytest.mark.parametrize(("times", "named"), [((4, 4, 4), "Mlp_*"), ((2, 8, 2), "Mlp_1")])
def test_layers_that_changed_alike_are_named_together(times, named):
    for name, layers in [("a.json", (2, 2, 2)), ("b.json", times)]:
        job = Script()
        for layer, time in enumerate(layers):
            job.op(time * MS, f"Mlp_{layer}", "model.py(7): forward")
        job.write(name)
    lines = accelkit("diff", "a.json", "b.json").stdout.splitlines()
    assert [line.split()[-3:] for line in lines if line.startswith("  module")] == [
        ["+6.00", "ms", named]
    ]


def record(name, launches=2, syncs=1, size=1000, steps=8, think=0, slow_steps=1, kernel="gemm"):
    gpu = Machine(Export(name))
    for step in range(steps):
        with gpu.range("step"):
            gpu.think(think + (100 * MS if step < slow_steps else 0))
            gpu.upload(10 * US, size)
            for _ in range(launches + (step % 4 == 1)):
                gpu.kernel(5 * MS, kernel)
            for _ in range(syncs):
                gpu.sync()
    return name


@pytest.mark.parametrize(
    ("change", "check", "reason"),
    [
        ({"launches": 3}, "launches", "more launches: 2.25 before and 3.25 after"),
        ({"syncs": 2}, "syncs", "more syncs: 1 before and 2 after"),
        ({"size": 1100}, "bytes", "more bytes copied: 1.00 kB before and 1.10 kB after"),
        ({"think": 20 * MS}, "findings", "new finding: "),
    ],
)
def test_each_check_fails_for_its_own_growth_only(change, check, reason):
    record("a"), record("b", **change)
    for checks in (check, "all"):
        assert reason in accelkit("diff", "a", "b", "--fail-on", checks, status=1).stderr
    others = {"launches", "syncs", "bytes", "findings"} - {check}
    accelkit("diff", "a", "b", "--fail-on", ",".join(others))
    accelkit("diff", "b", "a", "--fail-on", "all")


def test_a_check_may_allow_some_growth():
    record("a"), record("b", size=1100)
    accelkit("diff", "a", "b", "--fail-on", "all,bytes=10")
    accelkit("diff", "a", "b", "--fail-on", "all=20,bytes=9%", status=1)


def test_counts_do_not_follow_the_warm_up_or_the_length():
    record("a"), record("b", slow_steps=2), record("c", steps=16)
    for pair in ("ab", "ba", "ac", "ca"):
        accelkit("diff", *pair, "--fail-on", "launches,syncs,bytes")


def test_a_count_that_was_not_recorded_never_passes():
    record("a")
    assert "not record memory" in accelkit("diff", "a", "a", "--fail-on=memory", status=3).stderr
    for name in ("calls", "no_calls"):
        export = Export(name)
        export.kernel("k", 10, 20, correlation=export.call(0, 5) if name == "calls" else None)
    result = accelkit("diff", "calls", "no_calls", "--fail-on=all", status=3)
    assert "syncs: 0 before and not recorded after" in result.stderr


def test_findings_come_and_go_but_do_not_flicker():
    def verdicts(*runs):
        return {row["Verdict"] for (kind, _), row in diff(*runs).items() if kind == "finding"}

    for name, think in [("a1", 0), ("a2", 0), ("b1", 20), ("b2", 25)]:
        record(name, think=think * MS)
    assert (verdicts("a1,a2", "b1,b2"), verdicts("b1", "a1")) == ({"new"}, {"gone"})
    assert verdicts("b1", "b2") == verdicts("a1", "a2,b1") == verdicts("a1,b1", "b2") == set()


def test_a_finding_that_has_just_crossed_its_threshold_fails_no_job():
    record("a"), record("b", think=850 * US)
    assert "  new: " in accelkit("diff", "a", "b", "--fail-on=findings").stdout


def test_markdown_holds_the_verdict_and_keeps_names_as_text():
    name = "<img src=x>|[a](b)*"
    record("a", kernel=name), record("b", launches=4, kernel=name)
    accelkit("diff", "a", "b", "--fail-above=5", "-o", "d.md", status=1)
    text = Path("d.md").read_text()
    escaped = r"\<img src=x\>\|\[a\](b)\*"
    assert f"above 5%: kernel {escaped}" in text and "\nFailed.\n" in text
    assert "img" not in text.replace(escaped, "")
