from pathlib import Path

from harness import profile, program, range_counts, rows, table


def test_every_form_of_range():
    profile(program("ranges"), "every-form")
    found = {row["Range"]: row for row in rows("ranges", "cap")}
    assert {name: (row["Style"], row["Instances"]) for name, row in found.items()} == {
        ":outer": ("PushPop", 1),
        "io:read": ("PushPop", 1),
        ":größe 中 😀": ("PushPop", 1),
        ":never closed": ("PushPop", 1),
        "io:wide": ("StartEnd", 1),
        ":handed over": ("StartEnd", 1),
    }
    assert found[":größe 中 😀"]["Total Time (ns)"] >= 2_000_000
    assert found[":never closed"]["Total Time (ns)"] >= 2_000_000


def test_ranges_own_the_opencl_work_launched_inside_them():
    profile(program("steps"), 5)
    assert table("range_work", ["Range", "Range Instances", "Total GPU Ops"], "cap") == [
        (":step", 5, 15)
    ]
    assert table("kernels:nvtx-name", ["Name", "Instances"], "--filter-nvtx=step/2", "cap") == [
        ("step/tick", 3)
    ]


def test_short_lived_threads_share_room():
    profile(program("ranges"), "threads", 3)
    assert range_counts("cap") == {":thread": 600}
    assert len({row["TID"] for row in rows("range_list", "cap")}) == 200
    assert next(Path("cap").glob("*/nvtx-*")).stat().st_size < 1_000_000


def test_a_signal_handler_may_annotate():
    assert profile(program("ranges"), "signals", 300_000).stdout == "done\n"
    assert range_counts("cap") == {":tick": 300_000}


def test_another_tools_injection_is_left_alone():
    result = profile("printenv", "NVTX_INJECTION64_PATH", env={"NVTX_INJECTION64_PATH": "/x.so"})
    assert result.stdout == "/x.so\n" and "names another tool" in result.stderr
