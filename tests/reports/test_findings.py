"""Each rule on a planted fault and on its healthy twin, but for those in test_across_ranks.py."""

from contextlib import nullcontext

import pytest

from exports import COPIES, global_id
from harness import accelkit, overview, profile, program, rows, table
from machine import DEVICE, MS, PAGEABLE, PINNED, US, Machine

STEPS = 10


def syncing(gpu, faulty):
    gpu.kernel(10 * MS)
    if faulty:
        gpu.sync()
    gpu.think(4 * MS)


def copying(memory, call):
    def body(gpu, faulty):
        if faulty:
            gpu.upload(4 * MS, 10**8, memory, call)
        gpu.kernel(10 * MS)
        if not faulty:
            gpu.prefetch(4 * MS, 10**8)

    return body


blocking_copy = copying(PINNED, "cudaMemcpy")
pageable_async = copying(PAGEABLE, "cudaMemcpyAsync")
exposed_copy = copying(PINNED, "cudaMemcpyAsync")


def pageable_blocking(gpu, faulty):
    gpu.upload(4 * MS, 10**8, PAGEABLE if faulty else PINNED, "cudaMemcpy")
    gpu.kernel(10 * MS)


def blocking_fill(gpu, faulty):
    gpu.kernel(10 * MS)
    gpu.fill(10 * US, "cudaMemset" if faulty else "cudaMemsetAsync")
    gpu.think(4 * MS)


def long_gaps(gpu, faulty):
    gpu.kernel(100 * MS)
    gpu.think(700 * MS if faulty else 90 * MS)


def slow_input(gpu, faulty):
    with gpu.range("enumerate(DataLoader)"):
        gpu.think(25 * MS if faulty else 8 * MS)
    gpu.kernel(10 * MS)


def tiny_kernels(gpu, faulty):
    for _ in range(30):
        gpu.kernel(2 * US if faulty else 30 * US, "tiny")
        gpu.think(15 * US)


def tiny_copies(gpu, faulty):
    for _ in range(50 if faulty else 1):
        gpu.upload(4 * US, 64 if faulty else 3200)
    gpu.kernel(1 * MS)


def allocating(gpu, faulty):
    if faulty:
        gpu.call("cudaMalloc", 3 * MS)
    gpu.kernel(10 * MS)
    if faulty:
        gpu.sync("cudaFree")


def shared_device(gpu, faulty):
    gpu.kernel(10 * MS)
    gpu.device += 5 * MS if faulty else 2 * US


def reducing(gpu, faulty):
    gpu.kernel(10 * MS)
    start = gpu.device if faulty else gpu.device - 5 * MS
    gpu.export.kernel("ncclDevKernel_AllReduce", start, start + 5 * MS, stream=9)
    gpu.device = start + 5 * MS


# The loop's body, its rule, what each turn loses, and a part of the place and of the advice.
FAULTS = [
    (syncing, "cuda_api_sync", 4 * MS, "cudaStreamSynchronize", "before waiting"),
    (blocking_copy, "cuda_memcpy_sync", 4 * MS, "Host-to-Device", "without blocking"),
    (pageable_async, "cuda_memcpy_async", 2 * MS, "cudaMemcpyAsync", "pinned"),
    (pageable_blocking, "pageable-copy", 2 * MS, "Host-to-Device", "pinned"),
    (exposed_copy, "exposed-copies", 4 * MS, "Host-to-Device", "second stream"),
    (blocking_fill, "cuda_memset_sync", 4 * MS, "cudaMemset", "Async"),
    (long_gaps, "gpu_gaps", 600 * MS, "the host", "another thread"),
    (slow_input, "gpu_time_util", 15 * MS, "DataLoader", "num_workers"),
    (tiny_kernels, "launch-bound", 540 * US, "tiny", "graph"),
    (tiny_copies, "tiny-copies", 196 * US, "Host-to-Device", "one buffer"),
    (allocating, "allocation-in-loop", 3 * MS, "cudaMalloc", "before the loop"),
    (shared_device, "held-back", 5 * MS, "the device", "another process"),
    (reducing, "exposed-communication", 5 * MS, "AllReduce", "stream"),
]


def play(export, body, faulty=True, has_steps=False):
    gpu = Machine(export)
    for step in range(STEPS):
        start = gpu.host
        body(gpu, faulty)
        if has_steps:
            export.range(f"step {step}", start, gpu.host)
    return gpu


@pytest.mark.parametrize("has_steps", [False, True])
@pytest.mark.parametrize(("body", "rule", "loss", "place", "advice"), FAULTS)
def test_a_planted_fault_is_found(export, has_steps, body, rule, loss, place, advice):
    play(export, body, has_steps=has_steps)
    found = {row["Rule"]: row for row in rows("findings", export)}
    assert set(found) - {"cuda_memcpy_sync"} == {rule} - {"cuda_memcpy_sync"}
    finding = found[rule]
    assert (STEPS - 2.1) * loss <= finding["Cost"] <= (STEPS + 0.3) * loss  # less start-up
    assert place in finding["Where"] and advice in finding["Advice"] and finding["Unit"] == "ns"


@pytest.mark.parametrize("body", [fault[0] for fault in FAULTS])
def test_its_healthy_twin_is_silent(export, body):
    play(export, body, faulty=False)
    still_blocks = [("cuda_memcpy_sync",)] if body is pageable_blocking else []
    assert table("findings", ["Rule"], export) == still_blocks


def test_a_sync_is_blamed_only_for_what_it_could_have_hidden(export):
    def body(gpu, _):
        gpu.kernel(10 * MS)
        gpu.sync()
        gpu.think(40 * MS)

    play(export, body)
    (first, host), (second, sync) = table("findings", ["Rule", "Cost"], export)
    assert (first, second) == ("gpu_time_util", "cuda_api_sync")
    assert (host, sync) == pytest.approx((8 * 30 * MS, 8 * 10 * MS), rel=0.01)


@pytest.mark.parametrize("has_steps", [False, True])
def test_start_up_is_no_finding_and_the_window_is_printed(export, has_steps):
    gpu = Machine(export)
    for step in range(STEPS):
        start = gpu.host
        for name in "ab":
            if step == 0:
                gpu.call("cuModuleLoadData", 900 * MS)
                gpu.call("cudaMalloc", 100 * MS)
            gpu.kernel(10 * MS, name)
        gpu.sync()
        if has_steps:
            export.range("iteration", start, gpu.host)
    reason = "9 steps 'iteration' after 1 of warm-up" if has_steps else "while kernels repeat"
    assert accelkit("report", "-r", "findings", export).stdout.splitlines() == [
        f"Steady state: 180 ms, starting at 2.01 s ({reason}). Left out: 1.01 s before it, "
        "with 10% of the computation; the host spent 900 ms of that in cuModuleLoadData.",
        "No rule found anything to fix.",
    ]
    assert table("findings", ["Rule"], "--filter-time=0/", export)[0] == ("gpu_gaps",)


def test_the_profilers_own_pause_is_no_finding(export):
    def body(gpu, _):
        gpu.kernel(10 * MS)
        export.add(
            "PROFILER_OVERHEAD",
            start=gpu.device,
            end=gpu.host + 600 * MS,
            globalTid=global_id(1, 2),
            nameId=export.string("CUDA profiling data flush overhead"),
        )
        gpu.think(600 * MS)

    play(export, body)
    assert rows("findings", export) == rows("gpu_gaps", export) == []


def test_the_overview_has_the_three_costliest(export):
    def body(gpu, _):
        gpu.call("cudaMalloc", 3 * MS)
        gpu.upload(4 * MS, 10**8, name="cudaMemcpy")
        gpu.kernel(5 * MS)
        gpu.sync()
        gpu.think(20 * MS)

    play(export, body)
    found = table("findings", ["Rule", "Cost"], export)
    assert len(found) > 3 and found == sorted(found, key=lambda row: -row[1])
    assert [(row["Rule"], row["Cost"]) for row in overview("findings", export)] == found[:3]
    text = accelkit("report", export).stdout
    assert text.count("Fix: ") == 3 and "more: see -r findings" in text and "Steady state" in text
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.records
def test_instrumented_times_are_never_shown():
    profile(program("known"), flags=["-t", "memory", "-d", "oclgrind"])
    for name in ["kernels", "breakdown", "work_list", "idle", "ranks", "calls"]:
        found = rows(name, "cap")
        times = {row[key] for row in found for key in row if key.endswith(("(ns)", "(%)", "/s)"))}
        assert times == {None}, name
    assert "instrumented" in accelkit("report", "-q", "-r", "kernels", "cap").stderr
    assert set(table("findings", ["Unit"], "cap")) == {("B",)}
    assert overview("time", "cap") == overview("kernels", "cap") == []
    assert "instrumented" in accelkit("diff", "cap", "cap", status=1).stderr


def test_a_slow_call_between_launches_is_named(export):
    def body(gpu, _):
        gpu.call("clBuildProgram", 30 * MS)
        gpu.kernel(10 * MS)

    play(export, body)
    (found,) = rows("findings", export)
    assert found["Where"] == "the host in clBuildProgram" and "before the loop" in found["Advice"]


def test_a_stall_that_outlasts_a_gap_is_charged_once(export):
    gpu = Machine(export)
    for step in range(STEPS):
        with gpu.range(f"step {step}"):
            # The host stages the data for 10 ms, and the copy starts just before the call ends.
            start = gpu.host
            call = {"correlation": gpu.call("cudaMemcpyAsync", 10 * MS)}
            copy = {"bytes": 10**8, "copyKind": 1, "srcKind": PAGEABLE, "dstKind": DEVICE}
            export.work(COPIES, start + 9 * MS, start + 9 * MS + 10 * US, **call, **copy)
            gpu.think(20 * MS)
            gpu.kernel(1 * MS)
    costs = dict(table("findings", ["Rule", "Cost"], export))
    assert (STEPS - 1) * 10 * MS < costs["cuda_memcpy_async"] <= STEPS * 10 * MS


def test_two_short_ranges_with_a_likely_name_are_no_steps(export):
    for start in (0, 1 * MS):
        export.range("batch", start, start + 1 * MS)
    play(export, long_gaps)
    assert table("findings", ["Rule"], export) == [("gpu_gaps",)]


def test_the_overview_of_a_healthy_run_says_what_was_judged(export):
    play(export, syncing, faulty=False)
    window, verdict = accelkit("report", export).stdout.splitlines()[1:3]
    assert window.startswith("Steady state:") and verdict == "No rule found anything to fix."


def test_each_kind_of_copy_and_each_call_has_its_own_share(export):
    time = 0
    for _ in range(5):
        for call, kind, length in [("cudaMemcpyToSymbol", 1, 11), ("cudaMemcpyFromSymbol", 2, 10)]:
            for _ in range(40):
                start, time = time, time + length * US
                export.copy(start, time, 4, kind, correlation=export.call(start, time, call))
    places = {row["Rule"]: row["Where"] for row in rows("findings", export)}
    assert places["tiny-copies"] == (
        "[CUDA memcpy Host-to-Device] (2.15 ms) and [CUDA memcpy Device-to-Host] (1.95 ms); "
        "in cudaMemcpyToSymbol (2.15 ms) and cudaMemcpyFromSymbol (1.95 ms)"
    )


def test_each_place_has_its_own_share(export):
    def body(gpu, _):
        with gpu.range("forward"):
            for name, time in [("attention", 50), ("routing", 5), (None, 15)]:
                with gpu.range(name) if name else nullcontext():
                    gpu.think(time * MS)
                gpu.kernel(1 * US)
        with gpu.range("logging"):
            gpu.think(30 * MS)
        gpu.kernel(1 * US)

    play(export, body, has_steps=True)
    (found,) = rows("findings", export)
    assert found["Cost"] == pytest.approx(1000 * MS, rel=0.001)
    assert found["Where"] == "the host in attention (500 ms), logging (300 ms) and forward (200 ms)"


def test_shares_stay_true_beyond_the_gaps_that_are_kept(export):
    gpu = Machine(export)
    export.db.execute("BEGIN")
    with gpu.range("ProfilerStep#1"):
        gpu.kernel(1 * US)
        for name, gaps in [("early", 42_000), ("late", 14_000)]:
            with gpu.range(name):
                for _ in range(gaps):
                    gpu.think(95 * US)
                    gpu.kernel(2 * US)
    export.db.execute("COMMIT")
    (found,) = rows("findings", export)
    assert found["Where"] == "kernels such as work in early (4.12 s) and late (1.37 s)"


def test_the_hosts_lateness_is_not_placed_in_a_stall_beside_it(export):
    def body(gpu, _):
        with gpu.range("setup"):
            gpu.call("cudaMalloc", 90 * MS)
        with gpu.range("parse"):
            gpu.think(10 * MS)
        gpu.kernel(1 * US)

    play(export, body, has_steps=True)
    assert table("findings", ["Where"], export) == [
        ("cudaMalloc in setup",),
        ("the host in parse",),
    ]


def test_copies_on_two_streams_are_exposed_once_and_too_long_to_hide(export):
    for start in range(0, 100 * MS, 10 * MS):
        export.range("step", start, start + 10 * MS)
        for stream, (first, last) in enumerate([(0, 9), (2, 3)]):
            copy = {"bytes": 10**8, "copyKind": 1, "srcKind": PINNED, "dstKind": DEVICE}
            export.work(COPIES, start + first * MS, start + last * MS, stream=stream, **copy)
        export.kernel("k", start + 4 * MS, start + 5 * MS)
        export.kernel("k", start + 9 * MS, start + 10 * MS)
    (found,) = rows("findings", export)
    assert (found["Rule"], found["Cost"]) == ("exposed-copies", 80 * MS)
    assert "Copy less" in found["Advice"]


def test_exposed_communication_names_what_is_exposed_and_not_what_is_longest(export):
    for start in range(0, 100 * MS, 10 * MS):
        export.range("step", start, start + 10 * MS)
        export.kernel("gemm", start, start + 6 * MS)
        for name, first, last in [("AllGather", 0, 6), ("SendRecv", 6, 9), ("AllReduce", 8, 10)]:
            export.kernel(f"ncclDevKernel_{name}", start + first * MS, start + last * MS, stream=9)
    assert table("findings", ["Where"], export) == [
        ("ncclDevKernel_SendRecv (30.0 ms) and ncclDevKernel_AllReduce (10.0 ms)",)
    ]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("MPI_Waitall", "Post it earlier"),
        ("MPI_Recv", "MPI_Irecv"),
        ("MPI_Alltoall", "(MPI_Ialltoall)"),
        ("MPI_Barrier", "Remove the barriers"),
    ],
)
def test_the_advice_suits_the_mpi_call(export, call, advice):
    kind = {"MPI_Waitall": "START_WAIT", "MPI_Recv": "P2P"}.get(call, "COLLECTIVES")
    for start in range(0, 100 * MS, 10 * MS):
        export.add(
            f"MPI_{kind}_EVENTS", start=start, end=start + 5 * MS, textId=export.string(call)
        )
    (found,) = rows("findings", export)
    assert found["Where"] == call and advice in found["Advice"]
