"""Stored captures must open, whole, in every later release. Never rewrite the fixture."""

import shutil
import struct
from pathlib import Path

import pytest

from harness import ROOT, accelkit, kernel_counts, overview, range_counts, rows, table

STORED = ROOT / "tests/fixtures/capture-format-1"


@pytest.fixture
def capture():
    return Path(shutil.copytree(STORED, "cap"))


def test_format_1_opens_whole():
    assert accelkit("report", STORED).stderr == ""
    assert kernel_counts(STORED) == {"vadd": 3, "strided": 1, "tick": 6}
    assert sum(row["Total (B)"] for row in rows("transfer_sizes", STORED)) == 212992
    assert table("range_work", ["Range", "Total GPU Ops"], STORED) == [(":step", 6)]
    assert range_counts(STORED)["io:read"] == 1
    assert overview("devices", STORED)[0]["Peak memory (B)"] == 262144


def test_ranks_merge_in_summaries_and_are_named_in_listings(capture):
    shutil.copytree(capture / "rank-0", capture / "rank-10")
    shutil.copytree(capture / "rank-0", capture / "rank-2")
    assert kernel_counts(capture)["vadd"] == 9
    assert table("gpu_breakdown", ["Rank"], capture) == [(0,), (2,), (10,)]
    assert {row["Rank"] for row in rows("work_list", capture)} == {0, 2, 10}


def test_a_later_format_is_refused(capture):
    (capture / "capture.txt").write_text("accelkit capture\nformat 999\n")
    assert "upgrade" in accelkit("report", capture, status=1).stderr


def test_later_record_types_are_skipped(capture):
    file = next(capture.glob("rank-0/profile-*"))
    chunk = struct.pack("<4sIqqHHI", b"CHNK", 4096, 0, 0, 999, 8, 3) + b"12345678abc"
    file.write_bytes(file.read_bytes() + chunk.ljust(4096, b"\0"))
    assert rows("work_list", capture) == rows("work_list", STORED)


@pytest.mark.parametrize("keep", [50, 4096, 5000])
def test_a_truncated_file_is_named(capture, keep):
    file = next(capture.glob("rank-0/opencl-*"))
    file.write_bytes(file.read_bytes()[:keep])
    message = accelkit("report", capture, status=1).stderr
    assert file.name in message and "truncated" in message


def test_a_part_points_to_the_whole(capture):
    for part in [capture / "rank-0", capture / "capture.txt", next(capture.glob("*/*.rec"))]:
        assert f"name its folder, {capture.resolve()}" in accelkit("report", part, status=1).stderr


def test_a_capture_is_never_an_output(capture):
    accelkit("report", "-o", capture / "capture.txt", "--force-overwrite", capture, status=2)
    assert kernel_counts(capture)["vadd"] == 3


def test_format_1_with_accesses_opens_whole():
    stored = ROOT / "tests/fixtures/capture-format-1-accesses"
    columns = ["Kernel", "Allocation", "Loads", "Stores", "Sectors Fetched", "Line"]
    assert table("mem_access_sum", columns, stored)[-1] == (
        "strided",
        3,
        4096,
        0,
        4096,
        "input.cl:7",
    )
    assert len(rows("mem_block_trace", stored)) == 11
    assert table("mem_trace", ["Kind", "Bytes"], stored)[:3] == [("load", 4)] * 2 + [("store", 4)]
    assert len(rows("findings", stored)) == 4


def test_format_1_with_ranks_opens_whole():
    """The tutorial's `plate --pack --halo 16` on two ranks: five exchanges of two edges."""
    stored = ROOT / "tests/fixtures/capture-format-1-ranks"
    edge = 16 * 1024 * 4
    assert accelkit("report", stored).stderr == ""
    assert table("gpu_breakdown", ["Rank"], stored) == [(0,), (1,)]
    assert kernel_counts(stored) == {"diffuse": 2 * 65, "move_edges": 2 * 10}
    assert table("transfer_sizes", ["Count", "Max (B)"], stored) == [(10, 2 * edge)] * 2
    calls = dict(table("comms", ["Name", "Instances"], stored))
    assert calls == {"MPI_Init": 2, "MPI_Finalize": 2, "MPI_Sendrecv": 20, "MPI_Barrier": 4}
    assert table("comm_sizes", ["Min", "Max"], stored) == [(edge, edge)]
    assert rows("blocking_copies", stored) == []
