"""Allocations, copies and fills."""

import pytest

from harness import kernel_counts, table
from observed import rules, sums


def allocations():
    return table("mem_alloc_trace", ["Size (B)", "Kind", "Device", "Freed Before Launch"], "cap")


@pytest.mark.parametrize("release", ["13.0", "13.4"])
def test_kinds_of_memory(record):
    record("""
        init()
        allocate(A, 1, device=1)
        allocate(A + 512, 2, flags=MANAGED)
        allocate(B, 3, PINNED)
        allocate(B + 512, 4, IN_POOL)
        allocate(C, 5, flags=MODULE)
        allocate(C + 512, 0)
        release(B, PINNED)
        release(B + 512, IN_POOL)
    """)
    assert [(size, kind, freed) for size, kind, _, freed in allocations()] == [
        (1, "device", None),
        (2, "shared", None),
        (3, "host", 0),
        (4, "device", 0),
        (5, "module", None),
    ]
    assert [device for _, _, device, _ in allocations()] == [1, 0, None, 0, 0]


def test_a_peers_mapping_is_no_second_allocation(record):
    record("""
        init()
        allocate(A, 4096)
        allocate(A, 4096, flags=PEER, device=1)
        release(A, flags=PEER, device=1)
        launch("plain", access(READ, A))
    """)
    assert allocations() == [(4096, "device", 0, None)]
    assert set(sums()) == {("plain", 0)}


def test_memory_that_is_handed_out_again_was_released(record):
    record("""
        init()
        allocate(A, 512)
        allocate(A + 512, 512)
        allocate(A + 256, 1024)
        launch("plain", access(READ, A + 256))
    """)
    assert [freed for *_, freed in allocations()] == [0, 0, None]
    assert set(sums()) == {("plain", 2)}


UPLOADS = """
    import ctypes
    init()
    data = ctypes.create_string_buffer(1 << 20)
    host = ctypes.addressof(data)
    allocate(A, 1 << 20)
    {before}
    copy(TO_DEVICE, host, A, 1 << 20)
    launch("plain", access(READ, A))
    {between}
    copy(TO_DEVICE, host, A, 1 << 20)
"""


@pytest.mark.parametrize(
    ("before", "between", "is_redundant"),
    [
        ("", "", True),
        ("", "data[-1] = 1", False),
        ("", "fill(A, 4)", False),
        ("", "launch('plain', access(WRITE, A, 1))", False),
        # The bytes that will be sent may not be there yet: a host function is not even seen.
        ("allocate(host, 1 << 20, PINNED)", "", False),
        ("allocate(host, 1 << 20, PINNED)", "launch('plain', access(WRITE, host))", False),
        ("allocate(host, 1 << 20, PINNED)", "copy(TO_HOST, B, host, 4)", False),
        ("allocate(host, 1 << 20, flags=MANAGED)", "", False),
        ("host = 4096", "", False),
    ],
)
def test_uploads_are_compared_only_if_they_can_be_read(record, before, between, is_redundant):
    record(UPLOADS.format(before=before, between=between))
    assert ("redundant-copy" in rules()) == is_redundant


def test_a_tool_that_needs_no_accesses_patches_nothing(record):
    result = record(
        """
        print(init())
        allocate(A, 4096)
        allocate(B, 4096, device=1)
        fill(A, 16, height=4, pitch=512, element_bytes=2)
        copy(WITHIN_DEVICE, A, B, 100, height=2, pitch=512)
        copy(TO_HOST, A, 4096, 7)
        launch("plain", access(READ, A))
        launch_graph(kernel("plain"))
        print(double.double_waits())
        """,
        tool="code_check",
    )
    assert result.stdout == "False\n0\n"
    assert kernel_counts("cap") == {"plain": 2}
    assert dict(table("transfer_sizes", ["Operation", "Total (B)"], "cap")) == {
        "[memset]": 128,
        "[memcpy Peer-to-Peer]": 200,
        "[memcpy Device-to-Host]": 7,
    }
