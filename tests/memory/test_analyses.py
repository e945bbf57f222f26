"""Each analysis, on real kernels whose answers are known."""

from collections import Counter

import pytest

from harness import accelkit, overview, profile, program, rows, table

A, B, C, WIDE, OUT = range(5)
N, SIZE, PEAK = 4096, 16384, 262144


def part(report, name, columns, capture):
    chosen = [row for row in rows(report, capture) if row["Table"] == f"{report}.{name}"]
    return [tuple(row[title] for title in columns) for row in chosen]


def test_accesses_by_kernel_and_allocation(known):
    columns = ["Kernel", "Allocation", "Launches", "Loads", "Stores", "Bytes (B)", "Coalescing (%)"]
    assert table("mem_access_sum", [*columns, "Line"], known) == [
        ("vadd", A, 3, 3 * N, 0, 3 * SIZE, 100, "input.cl:3"),
        ("vadd", B, 3, 3 * N, 0, 3 * SIZE, 100, "input.cl:3"),
        ("vadd", C, 3, 0, 3 * N, 3 * SIZE, 100, "input.cl:3"),
        ("strided", OUT, 1, N, N, 2 * SIZE, 100, "input.cl:7"),
        ("strided", WIDE, 1, N, 0, SIZE, 12.5, "input.cl:7"),
    ]
    worst = table("mem_line_sum", ["Line", "Allocation", "Sectors Fetched"], known)[0]
    assert worst == ("input.cl:7", WIDE, N)


def test_the_overview_tells_of_accesses(known):
    kernels = overview("kernel_accesses", known)
    assert [(row["Launches"], row["Accesses"]) for row in kernels] == [(3, 9 * N), (1, 3 * N)]
    assert "largest working set was 147 kB" in accelkit("report", known).stdout


def test_mem_trace(known):
    accesses = table("mem_trace", ["Launch", "Allocation", "Kind", "Warp", "Lane", "Offset"], known)
    arrays = [(launch, A, "load", 4) for launch in range(3)]
    arrays += [(launch, B, "load", 4) for launch in range(3)]
    arrays += [(launch, C, "store", 4) for launch in range(3)]
    arrays += [(3, WIDE, "load", 32), (3, OUT, "load", 4), (3, OUT, "store", 4)]
    assert Counter(accesses) == Counter(
        (launch, array, kind, i // 32, i % 32, i * step)
        for launch, array, kind, step in arrays
        for i in range(N)
    )


def test_app_metric(known):
    assert dict(part("app_metric", "totals", ["Total", "Value"], known)) == {
        "Allocations": 6,
        "Peak bytes": PEAK,
        "Launches": 4,
        "Launches observed": 4,
        "Accesses": 12 * N,
        "Accesses per 4 KiB of the peak": 12 * N / 64,
    }
    assert part("app_metric", "per_launch", ["Mean", "Most", "In launch"], known) == [
        (3 * N, 3 * N, 0),
        (2.8, 3, 0),
        (4.5 * SIZE, 9 * SIZE, 3),
    ]
    kernels = part("app_metric", "kernels", ["Kernel", "Launches", "Accesses"], known)
    assert kernels == [("vadd", 3, 9 * N), ("strided", 1, 3 * N)]


@pytest.mark.parametrize("report", ["app_analysis", "app_analysis_cpu"])
def test_working_sets(known, report):
    columns = ["Kernel", "Accesses", "Allocations", "Working Set (B)", "Footprint (B)", "Tensors"]
    assert table(report, columns, known) == [
        *[("vadd", 3 * N, 3, 3 * SIZE, PEAK, None)] * 3,
        ("strided", 3 * N, 2, 9 * SIZE, PEAK, None),
    ]


@pytest.fixture(scope="module")
def moving_heat(simulate_script):
    """Reads the first quarter of #0 three times, then its first half, then all of #1."""
    return simulate_script(
        """
        small, large = d.buffer(8192), d.buffer(1 << 20)
        for items in [512, 512, 512, 1024]:
            d.launch("load", items, small, 1)
        d.launch("load", 64, large, 4096)
        """,
        tool="hot_analysis",
    )


def test_hot_analysis(moving_heat):
    columns = ["Allocation", "Block (B)", "Accesses", "From start to end"]
    assert part("hot_analysis", "allocations", columns, moving_heat) == [
        ("#0", 128, 2560, "█" * 8 + "▂" * 8 + "·" * 16),
        ("#1", 16384, 64, "█" * 32),
    ]
    columns = ["Hottest blocks", "Offset", "Size (B)", "Accesses each"]
    assert part("hot_analysis", "blocks", columns, moving_heat) == [
        ("#0", 0, 2048, 128),
        ("#0", 2048, 2048, 32),
        ("#1", 0, 1 << 20, 1),
    ]
    assert table("mem_access_sum", ["Blocks Touched (%)"], moving_heat) == [(50,), (100,)]


def test_time_hotness(moving_heat):
    strips = part("time_hotness_cpu", "allocations", ["From first launch to last"], moving_heat)
    assert strips == [("▄▄▄█·",), ("····█",)]
    columns = ["Allocation", "From launch", "To launch", "Accesses", "From start to end"]
    assert part("time_hotness_cpu:windows=2", "windows", columns, moving_heat) == [
        ("#0", 0, 1, 1024, "█" * 8 + "·" * 24),
        ("#0", 2, 4, 1536, "█" * 8 + "▄" * 8 + "·" * 16),
        ("#1", 2, 4, 64, "█" * 32),
    ]


def test_uvm_advisor(known):
    assert table("uvm_advisor", ["Launch", "Before", "Prefetch", "Number"], known) == [
        *[(launch, "vadd", "allocation", array) for launch in range(3) for array in [A, B, C]],
        (3, "strided", "allocation", WIDE),
        (3, "strided", "allocation", OUT),
    ]
    assert (
        "262 kB, which fits the device's" in accelkit("report", "-r", "uvm_advisor", known).stdout
    )


@pytest.fixture(params=["oclgrind", "timeline"])
def any_source(request, known):
    if request.param == "oclgrind":
        return known
    profile(program("known"))
    return "cap"


def test_the_reports_that_need_no_accesses(any_source):
    assert set(table("code_check", ["Event", "Count", "Bytes (B)"], any_source)) == {
        ("kernel", 4, None),
        ("allocation", 6, PEAK),
        ("release", 5, PEAK - SIZE),
        ("[memcpy Host-to-Device]", 3, 3 * SIZE),
        ("[memcpy Device-to-Host]", 1, SIZE),
        ("[memcpy Device-to-Device]", 1, SIZE),
        ("[memset]", 1, 8 * SIZE),
    }
    for report in ["event_trace", "event_trace_mgpu"]:
        live = [size // SIZE for (size,) in table(report, ["Live (B)"], any_source)]
        # PoCL may free a buffer later than it is released, and so in another order.
        assert live[:6] == [1, 2, 3, 11, 12, 16] and len(live) == 11 and live[-1] == 1
        assert set(table(report, ["Device"], any_source)) == {(0,)}


def test_a_capture_without_accesses_says_how_to_get_them(simulate):
    result = accelkit("report", "-r", "mem_access_sum", simulate(program("known"), tool="timeline"))
    assert "No memory accesses were recorded; `accelkit profile -t memory`" in result.stderr
