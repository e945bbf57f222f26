"""Which steps count, and which time is judged."""

import pytest

from exports import Export
from harness import ROOT, accelkit, rows, table
from machine import MS, US, Machine

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"


def loop(export, steps):
    """9 ms between the ranges, and about 1 ms in each."""
    gpu = Machine(export)
    for _ in range(steps):
        gpu.think(9 * MS)
        with gpu.range("step"):
            gpu.kernel(1 * MS)
            gpu.sync()
    return export


def average_step(*arguments):
    return rows("ranks", *arguments)[0]["Avg Step (ns)"]


def test_a_runs_length_does_not_change_its_average_step():
    short, long = loop(Export("short"), 4), loop(Export("long"), 40)
    assert table("steps", ["Phase"], short) == [("warm-up",), *[("steady",)] * 3]
    assert average_step(short) == average_step(long) == pytest.approx(10 * MS, rel=0.01)
    assert "+0.0%" in accelkit("diff", short, long).stdout.splitlines()[0]


def test_a_filter_leaves_out_the_steps_that_it_cuts(export):
    chosen = ["--filter-time", "19.5ms/59.5ms", loop(export, 10)]
    assert len(rows("steps", *chosen)) == 3
    assert average_step(*chosen) == average_step(export)
    assert rows("ranks", *chosen)[0]["Time (ns)"] == 40 * MS


def test_a_filter_past_the_end_leaves_nothing_to_judge():
    chosen = ["--filter-time", "50s/60s", ROOT / "tests/fixtures/capture-format-1-ranks"]
    result = accelkit("report", *chosen)
    assert "after the recording's end" in result.stderr
    assert "Steady state" not in result.stdout
    assert [row["Time (ns)"] for row in rows("ranks", *chosen)] == [0, 0]


@pytest.mark.parametrize(("wait", "found"), [(9, [("slow-input", 9 * 9 * MS)]), (1, [])])
def test_a_loop_without_a_device_that_waits_for_its_input(export, wait, found):
    for start in range(0, 100 * MS, 10 * MS):
        export.range(LOADER, start, start + wait * MS)
        export.range("step", start + wait * MS, start + 10 * MS)
    assert table("findings", ["Rule", "Cost"], export) == found
    # No line is known to be slow, so only workers can be advised.
    for (advice,) in table("findings", ["Advice"], export):
        assert advice == "Give the DataLoader workers (num_workers), and cores for them."


@pytest.mark.parametrize("name", ["MPI_Sendrecv", "MPI_Bcast"])
def test_a_barrier_that_opens_a_loop_is_start_up(name):
    traces = [Export(f"rank{rank}") for rank in (0, 1)]
    for rank, trace in enumerate(traces):
        trace.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=1)
        trace.add("MPI_RANKS", rank=rank)
        calls = [("MPI_Barrier", (9 - 8 * rank) * MS, 10 * MS)]
        calls += [(name, (end - 8 + 7 * rank) * MS, end * MS) for end in range(20, 200, 10)]
        for call, start, end in calls:
            kind = "P2P" if call == "MPI_Sendrecv" else "COLLECTIVES"
            trace.add(f"MPI_{kind}_EVENTS", start=start, end=end, textId=trace.string(call))
    waits = ["Rank", "Collectives", "Waited (ns)", "Kept Others Waiting (ns)"]
    assert table("waits", waits, *traces) == [(0, 0, 18 * 7 * MS, 0), (1, 0, 0, 18 * 7 * MS)]
    assert table("findings", ["Rule", "Where"], *traces)[0] == ("straggler", "rank 1")


def idle_by_cause(export):
    (row,) = rows("idle", export)
    assert row["Idle (ns)"] == sum(step["Idle (ns)"] for step in rows("steps", export))
    return {key[:-5]: round(time / MS) for key, time in row.items() if key[-1] == ")" and time > MS}


@pytest.mark.parametrize(
    ("before", "after", "where"),
    [(200, 0, "the host, before a step's first device work"), (0, 200, "the host in save")],
)
def test_a_step_owns_the_idle_time_at_its_ends(export, before, after, where):
    gpu = Machine(export)
    with gpu.range("ProfilerStep#1"):
        gpu.think(before * MS)
        gpu.kernel(100 * MS)
        with gpu.range("save"):
            gpu.think((after + 100) * MS)
    assert idle_by_cause(export) == {"Idle": 200, "Host Too Slow": 200}
    for chosen in ([], ["--filter-time", "0/"]):
        (found,) = rows("findings", *chosen, export)
        assert (found["Where"], round(found["Cost"] / MS)) == (where, 200)


@pytest.mark.parametrize("edge", ["queued", "waited", "lost"])
def test_nobody_is_blamed_where_the_device_may_have_run_unrecorded_work(export, edge):
    gpu = Machine(export)
    gpu.device = 0 if edge == "lost" else 200 * MS
    with gpu.range("ProfilerStep#1"):
        gpu.think(0 if edge == "lost" else 100 * MS)
        if edge == "waited":
            gpu.sync()
        gpu.kernel(100 * MS)
        if edge == "lost":
            gpu.think(300 * MS)
            gpu.call("cudaLaunchKernel")
    assert idle_by_cause(export) == {"Idle": 200, "Not Known": 200}
    assert rows("findings", export) == []


def test_a_guess_that_leaves_out_most_of_the_work_is_not_used(export):
    gpu = Machine(export)
    for name, count, time in [("bandwidth", 10, 100 * MS), ("latency", 100, 1 * US)]:
        for _ in range(count):
            gpu.kernel(time, name)
            gpu.sync()
            gpu.think(100 * US)
    text = accelkit("report", "-r", "findings", export).stdout
    assert text.startswith("Steady state: 1.01 s") and "all work" in text and "No rule" in text


@pytest.mark.parametrize("name", ["nn.Module: Decoder_{}", "layer {}", "stage{}"])
def test_layers_are_not_steps(export, name):
    gpu = Machine(export)
    for _ in range(2 if name == "stage{}" else 1):
        for layer in range(12):
            with gpu.range(name.format(layer)):
                gpu.kernel(1 * MS)
                gpu.sync()
    assert rows("steps", export) == []


@pytest.mark.parametrize("name", ["nn.Module: Model_0", "frame {}", "solve"])
def test_a_range_that_repeats_or_counts_up_stands_in_for_steps(export, name):
    gpu = Machine(export)
    for step in range(12):
        with gpu.range(name.format(step)):
            gpu.kernel(1 * MS)
            gpu.sync()
    assert len(rows("steps", export)) == 12
