"""Each rule finds its planted fault, and nothing in its healthy twin."""

import re

import pytest

from harness import accelkit, table

SIZE = 8192
# Each case has buffers of its own, which it releases: `a` is its first and `b` its second.
PRELUDE = f"""
import os
SIZE = {SIZE}
ALL, ONE, TWO = SIZE // 4, b"1" * SIZE, b"2" * SIZE
def load(buffer, items=ALL, step=1): d.launch("load", items, buffer, step)
def store(buffer, items=ALL, step=1): d.launch("store", items, buffer, step)
"""
CASES = {
    "never touched": ("pass", "unused-allocation", SIZE),
    "touched by a kernel": ("load(a)",),
    "touched by a map": ("d.map_and_unmap(a, SIZE, MAP_READ)",),
    "touched by a copy": ("d.copy(a, b, SIZE); d.read(b, SIZE)",),
    "a quarter read": ("d.write(a, ONE); load(a, ALL // 4)", "mostly-untouched", SIZE * 3 // 4),
    "only uploaded": ("d.write(a, ONE)", "mostly-untouched", SIZE),
    "half read": ("load(a, ALL // 2)",),
    "the rest downloaded": ("load(a, ALL // 4); d.read(a, SIZE)",),
    "same upload": ("for _ in range(3): d.write(a, ONE); load(a)", "redundant-copy", 2 * SIZE),
    "same rows": (
        "for _ in range(2): d.write_rows(a, ONE[:2048], 64, 256); load(a)",
        "redundant-copy",
        2048,
    ),
    "same half": (
        "d.write(a, ONE[:4096], 4096); store(a, ALL // 2); d.write(a, ONE[:4096], 4096); load(a)",
        "redundant-copy",
        4096,
    ),
    "other bytes": ("d.write(a, ONE); load(a); d.write(a, ONE[:-1] + b'2'); load(a)",),
    "kernel between": ("d.write(a, ONE); store(a, 64); load(a); d.write(a, ONE); load(a)",),
    "fill between": ("d.write(a, ONE); d.fill(a, 4); d.write(a, ONE); load(a)",),
    "copy between": ("d.write(a, ONE); d.copy(b, a, SIZE); d.write(a, ONE); load(a)",),
    "map between": ("d.write(a, ONE); d.map_and_unmap(a, SIZE, MAP_WRITE); d.write(a, ONE)",),
    "half of each sector": ("load(a, ALL // 2, 2)",),
    "stride of four": ("load(a, ALL // 4, 4)", "strided-access", SIZE * 3 // 4),
    "one address": ("load(a, ALL, 0); load(a)",),
    "never read": ("store(a)", "unread-store", SIZE),
    "half downloaded": ("store(a); d.read(a, SIZE // 2)", "unread-store", SIZE // 2),
    "overwritten": ("store(a); d.fill(a, SIZE); load(a)", "unread-store", SIZE),
    "half overwritten": ("store(a); d.fill(a, SIZE // 2); load(a)", "unread-store", SIZE // 2),
    "read only before": ("load(a); store(a)", "unread-store", SIZE),
    "read by a kernel": ("store(a); load(a)",),
    "read by a copy": ("store(a); d.copy(a, b, SIZE); load(b)",),
    "read between rows": ("store(a); d.write_rows(a, TWO[:2048], 64, 256); load(a)",),
}


def findings(capture, *options):
    """(rule, allocation, cost) of each."""
    found = table("findings", ["Rule", "Where", "Cost"], *options, capture)
    return sorted((rule, int(re.search(r"#(\d+)", where)[1]), cost) for rule, where, cost in found)


@pytest.fixture(scope="module")
def found_by_case(simulate_script):
    script, owners = PRELUDE, []
    for name, (code, *_) in CASES.items():
        buffers = ["a", "b"] if re.search(r"\bb\b[,)]", code) else ["a"]
        script += "".join(f"{buffer} = d.buffer(SIZE)\n" for buffer in buffers)
        script += f"{code}\nd.release({', '.join(buffers)})\n"
        owners += [name] * len(buffers)
    found = {name: [] for name in CASES}
    for rule, allocation, cost in findings(simulate_script(script)):
        found[owners[allocation]] += [rule, cost]
    return found


@pytest.mark.parametrize("name", CASES)
def test_a_case_has_its_finding_and_no_other(found_by_case, name):
    assert found_by_case[name] == list(CASES[name][1:])


def test_the_known_program_has_its_four_faults(known):
    assert findings(known) == [
        ("leak", 4, 16384),
        ("redundant-copy", 0, 16384),
        ("strided-access", 3, 4096 * 28),
        ("unused-allocation", 5, 65536),
    ]


def test_lifetimes_matter_only_where_they_raise_the_peak(simulate_script):
    def run(steps):
        phases = "def phase(buffer):\n  for _ in range(4): load(buffer, 512)\n"
        return findings(simulate_script(PRELUDE + phases + steps.replace("new", "d.buffer(2048)")))

    assert run("a = new; b = new; phase(a); phase(b); d.release(a, b)") == [
        ("early-allocation", 1, 2048),
        ("late-release", 0, 2048),
    ]
    assert run("a = new; phase(a); d.release(a); b = new; phase(b); d.release(b)") == []
    needed_together = "a = new; b = new; load(a, 512); phase(b); load(a, 512); phase(a)"
    assert run(needed_together + "; d.release(a, b)") == []


def test_a_staging_buffer_is_the_hosts_to_use(simulate_script):
    steps = """
a, staging = d.buffer(SIZE), d.buffer(SIZE, ALLOC_HOST_PTR)
d.map_and_unmap(staging, SIZE, MAP_WRITE_INVALIDATE)
for _ in range(8): load(a)
b = d.buffer(SIZE); load(b); load(a); d.release(a, b, staging)
"""
    assert findings(simulate_script(PRELUDE + steps)) == []


# With every launch seen, this has an unused buffer, a leak, a redundant copy and an unread store.
FAULTS = """
unused, a, b = d.buffer(SIZE), d.buffer(SIZE), d.buffer(SIZE)
d.write(a, ONE); load(a); store(b); load(a); d.write(a, ONE); load(a)
d.release(a, b)
"""


@pytest.mark.parametrize(
    ("options", "ending", "rules"),
    [
        ({}, "", ["leak", "redundant-copy", "unread-store", "unused-allocation"]),
        ({"flags": ["--sample", 2]}, "", ["leak"]),
        ({"flags": ["--kernel", "store"]}, "", ["leak"]),
        ({"env": {"OCLGRIND_QUICK": "1"}}, "", ["leak"]),
        ({"status": -9}, "os.kill(os.getpid(), 9)", ["redundant-copy"]),
    ],
    ids=["observed", "sampled", "filtered", "groups skipped", "killed"],
)
def test_what_was_not_observed_is_never_called_unused(simulate_script, options, ending, rules):
    capture = simulate_script(PRELUDE + FAULTS + ending, **options)
    assert [rule for rule, _, _ in findings(capture)] == rules
    message = accelkit("report", "-r", "findings", capture).stderr
    assert ("was not observed" in message) == bool(options) and "unused" not in message


def test_part_of_a_run_shows_nothing_unused(known):
    assert "unused-allocation" not in [
        rule for rule, _, _ in findings(known, "--filter-time", "1/")
    ]


def test_many_cases_fold_into_one_finding(simulate_script):
    capture = simulate_script("for i in range(20): d.release(d.buffer(2000 + i))")
    found = table("findings", ["Where", "Cost"], capture)
    assert found[0] == ("other allocations", sum(range(2000, 2016))) and len(found) == 5
