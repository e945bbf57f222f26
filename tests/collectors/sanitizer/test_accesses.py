"""What the patches count, from the driver's callbacks through to the reports."""

import re
import struct
from pathlib import Path

import pytest

from harness import BUILD, rows, table
from observed import accesses_by_launch, rules, sums, warnings

both_releases = pytest.mark.parametrize("release", ["13.0", "13.4"])


@both_releases
def test_each_kind_of_access(record):
    record("""
        init()
        allocate(A, 4096)
        allocate(B, 1 << 20)
        launch("plain", access(READ, A, 100), access(WRITE, B, 64, size=16),
               access(ATOMIC, A, 5, size=8), access(WRITE | 256, A, 2), access(READ | PREFETCH, A))
        launch("async_copy", access(0, A, 64, size=16, instruction=ASYNC_COPY),
               access(0, 0, size=16, stride=0, instruction=ASYNC_COPY))
        launch("bulk_load", bulk(BULK_LOAD, B, 200_000, mask=3))
        launch("bulk_store", bulk(BULK_STORE, B, 1024, mask=0xFF00), bulk(BULK_REDUCTION, A, 48))
    """)
    assert sums() == {
        ("plain", 0): (100, 0, 7, 448),
        ("plain", 1): (0, 64, 0, 1024),
        ("async_copy", 0): (64, 0, 0, 1024),
        ("bulk_load", 1): (1, 0, 0, 200_000),
        ("bulk_store", 0): (0, 0, 1, 48),
        ("bulk_store", 1): (0, 1, 0, 1024),
    }
    assert warnings() == ""


def test_an_allocation_ends_where_it_ends(record):
    record("""
        init()
        allocate(A, 100)
        allocate(A + 512, 8)
        launch("plain", access(READ, A - 8, 140))
        release(A)
        launch("async_copy", access(READ, A, 1))
    """)
    assert sums(["Loads"]) == {
        ("plain", 0): (25,),
        ("plain", 1): (2,),
        ("plain", None): (113,),
        ("async_copy", None): (1,),
    }


def test_blocks_and_sectors(record):
    record("""
        init()
        allocate(A, 1 << 30)
        launch("plain", access(READ, A + (6 << 20), 64, stride=65536),
               access(WRITE, A + (1 << 30) - 4, 1))
    """)
    columns = ["Offset", "Block Bytes", "Blocks", "Loads Each", "Stores Each"]
    assert table("mem_block_trace", columns, "cap") == [
        (6 << 20, 2 << 20, 2, 32, 0),
        (1022 << 20, 2 << 20, 1, 0, 1),
    ]
    assert sums(["Sectors Needed", "Sectors Fetched"]) == {("plain", 0): (9, 65)}


def test_a_capture_does_not_grow_with_the_accesses(record):
    def stored_bytes(repeats):
        record(f"init(); allocate(A, 4096); launch('plain', access(READ, A) * {repeats})")
        assert accesses_by_launch() == [32 * repeats]
        [path] = Path("cap").glob("*/sanitizer-*")
        return len(path.read_bytes().rstrip(b"\0")) // 64

    assert stored_bytes(1) == stored_bytes(300)


def test_each_launch_sees_the_allocations_of_its_own_time(record):
    record("""
        init()
        for size in range(1, 81):
            allocate(A, 4 * size)
            launch("plain", access(READ, A, 96), stream=size % 2)
            release(A)
    """)
    assert sums(["Loads"]) == {("plain", None): (80 * 96 - 80 * 81 // 2,)} | {
        ("plain", size - 1): (size,) for size in range(1, 81)
    }


@pytest.mark.parametrize("cubin", ["sm_75", "sm_80", "sm_90", "sm_120"])
def test_source_lines(record, cubin):
    record(f"""
        init("{cubin}")
        allocate(A, 4096)
        at = lambda operation: offset_of(operation, "{cubin}", "plain")
        launch("plain", access(READ, A, 3, offset=at("LDG")), access(READ, A, 9, offset=60_000),
               access(ATOMIC, A, 2, offset=at("RED")), access(WRITE, A, 1, offset=at("STG")))
    """)
    source = Path(__file__).with_name("instructions.cu").read_text()

    def place(name):
        return f"instructions.cu:{len(source.partition(f'// the {name}')[0].splitlines())}"

    assert set(table("mem_line_sum", ["Line", "Loads", "Stores", "Atomics"], "cap")) == {
        (place("load"), 3, 0, 0),
        (place("atomic"), 0, 0, 2),
        (place("store"), 0, 1, 0),
    }
    assert sums() == {("plain", 0): (12, 1, 2, 60)}
    assert all(b"/collectors/" not in path.read_bytes() for path in Path("cap").glob("*/san*"))


@pytest.mark.parametrize("cubin", ["sm_75", "sm_80", "sm_90", "sm_120", "debug"])
def test_kernels_with_accesses_that_cannot_be_patched_are_observed_in_part(record, cubin):
    image = (BUILD / f"tests/programs/sanitizer/{cubin}.cubin").read_bytes().decode("latin-1")
    names = set(re.findall(r"\.nv\.constant0\.([a-z_\d]+)\0", image))
    hidden = {name for name in names if re.match("texture|surface|tensor|multimem", name)}
    assert len(hidden) >= 8 and "plain" in names
    if cubin == "debug":  # its functions are compiled apart, so any kernel may fetch a texture
        hidden = names
    record(f"init('{cubin}')\nfor name in {names}: launch(name)")
    assert {kernel for kernel, _ in sums()} == hidden
    assert "tensor maps (TMA), textures" in warnings()


def test_what_may_have_been_accessed_unseen_is_not_called_unused(record):
    job = "init(); allocate(A, 1 << 20); allocate(B, 128); launch('{}', access(WRITE, B))"
    record(job.format("plain"))
    assert "unused-allocation" in rules()
    record(job.format("tensor_load"))
    assert "unused-allocation" not in rules()


def test_filters_and_sampling(record):
    result = record(
        """
        print(init(), load_module(2, "memory_answers"))
        allocate(A, 4096)
        for count in range(1, 8):
            launch("bulk_load", access(READ, A, count))
            launch("plain", access(READ, A))
        launch("count_up", access(READ, A), module=2)
        """,
        flags=["--kernel", "bulk_l", "--sample", "3"],
    )
    assert result.stdout == "True False\n"
    assert accesses_by_launch()[::2] == [1, None, None, 4, None, None, 7, None]
    assert "12 of 15 launches" in warnings()


def test_a_window(record):
    record(
        """
        init()
        allocate(A, 4096)
        for count in range(1, 5):
            launch("plain", access(READ, A, count))
            set_profiling(count == 2)
        """,
        flags=["--trigger", "api"],
    )
    assert sums(["Launches", "Loads"]) == {("plain", 0): (1, 3)}


def test_there_is_no_cap_on_allocations(record):
    record("""
        init()
        launch("plain", access(READ, A))
        addresses = range(A, A + 512 * 40_000, 512)
        for address in addresses: allocate(address, 4)
        launch("plain", [Request(address, 0, ACCESS, 0, 4, READ, 1, 0) for address in addresses])
    """)
    assert table("app_analysis", ["Accesses", "Allocations"], "cap") == [(32, 0), (40_000, 40_000)]
    assert warnings() == ""


def test_a_full_table_is_reported_and_then_grows(record):
    record("""
        init()
        for index in range(32): allocate(A + 8192 * index, 8192)
        whole = access(READ, A, size=8192)
        for _ in range(2):
            launch("plain", whole, times=260)  # each fills 32 * 65 entries
            synchronize()
    """)
    assert accesses_by_launch()[260:] == [32] * 260
    assert "table of counters was full" in warnings() and "260 launches may have" in warnings()


TRACED = """
    init()
    allocate(A, 4096)
    allocate(B, 1 << 20)
    launch("plain", access(READ, A + 8, 34), access(ATOMIC, B, 1, size=8))
    launch_graph(kernel("bulk_store", bulk(BULK_STORE, B, 100_000)),
                 kernel("plain", access(READ, A, 2)))
    synchronize(stream=0)
"""


def test_the_trace_has_each_access_and_agrees_with_the_counts(record):
    record(TRACED, tool="mem_trace")
    columns = ["Launch", "Warp", "Lane", "Kind", "Allocation", "Offset", "Bytes"]
    assert table("mem_trace", columns, "cap") == [
        *((0, index // 32, index % 32, "load", 0, 8 + 4 * index, 4) for index in range(34)),
        (0, 0, 0, "atomic", 1, 0, 8),
        (1, 0, 0, "store", 1, 0, 100_000),
        (2, 0, 0, "load", 0, 0, 4),
        (2, 0, 1, "load", 0, 4, 4),
    ]
    assert rows("app_analysis_cpu", "cap") == rows("app_analysis", "cap")
    assert warnings("mem_trace") == ""


@pytest.mark.parametrize("limit", [10, 36])
def test_a_trace_is_cut_at_its_limit_and_the_counts_are_not(record, limit):
    record(TRACED, tool="mem_trace", flags=["--max-accesses", limit])
    assert len(rows("mem_trace", "cap")) == limit
    assert f"lacks {38 - limit}." in warnings("mem_trace")
    assert accesses_by_launch() == [35, 1, 2]


def test_the_patches_are_there_for_sm_75_to_sm_120(double):
    image = (BUILD / "src/collectors/sanitizer/patches.fatbin").read_bytes()
    architectures, at = [], 16
    while at < len(image):
        kind, _, header, size, _, _, _, architecture = struct.unpack_from("<HHIQIIII", image, at)
        if kind == 2:  # machine code
            code = image[at + header : at + header + size]
            assert len(set(re.findall(rb"\.text\.(accelkit_\w+)", code))) == 5
            architectures.append(architecture)
        at += header + size
    assert sorted(architectures) == [75, 80, 86, 89, 90, 100, 120]
