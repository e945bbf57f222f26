import ctypes.util
import sys

import pytest

from harness import profile, program, range_counts, table

COLUMNS = ["Event", "Sent (B)", "Received (B)", "Peer", "Communicator", "Sequence"]


def test_calls_are_read_by_their_schemas():
    profile(program("nccl_double"))
    assert table("comm_list", COLUMNS, "cap") == [
        ("ncclAllReduce", 100, 100, None, 11, 1),
        ("ncclAllGather", 100, 400, None, 11, 2),
        ("ncclSend", 100, 0, 3, 11, None),
        ("ncclReduceScatter", 400, 100, None, 11, 3),
        ("ncclBroadcast", 100, 100, 1, 11, 4),
        ("ncclReduce", 100, 0, 0, 11, 5),
        ("ncclGather", 100, 400, 1, 11, 6),
        ("ncclAllGather", 100, 400, None, 11, 7),  # ncclAllGatherConfig
        ("ncclPutSignal", 100, 0, 2, 11, None),
        ("ncclSignal", 0, 0, 2, 11, None),
        ("ncclWaitSignal", 0, 0, None, 11, None),
        ("ncclAllReduce", 100, 100, None, 11, 8),  # ncclAllReduceConfig
        ("ncclAllGather", 100, None, None, 22, 1),  # a split, whose size NCCL does not give
        ("ncclAllGather", 100, 200, None, 33, None),  # two ranks in one process
        ("ncclAllReduce", 7, 7, None, None, None),  # before NCCL 2.25
        ("ncclAllReduce", None, None, None, None, None),  # cut short
        ("ncclAllReduce", None, None, None, None, None),  # of no known schema
    ]
    ranges = range_counts("cap")
    assert (ranges["NCCL:ncclAllReduce"], ranges["another:(payload)"]) == (4, 1)


def test_a_pop_with_a_payload_ends_its_range():
    profile(program("nccl_double"))
    spans = table("range_list", ["Name", "Start (ns)", "Duration (ns)"], "cap")
    starts = {name: start for name, start, _ in spans}
    (end,) = [start + time for name, start, time in spans if name == "NCCL:ncclCommInitRankConfig"]
    assert end <= starts["NCCL:ncclCommSplit"]


def test_collectives_are_numbered_while_not_recorded():
    profile(program("nccl_double"), flags=["--trigger", "range:chosen"])
    assert table("comm_list", COLUMNS, "cap") == [("ncclReduceScatter", 400, 100, None, 11, 3)]


@pytest.mark.hardware
def test_the_payloads_of_the_real_library():
    """NCCL annotates a call before it refuses the null communicator."""
    library = ctypes.util.find_library("nccl")
    if library is None:
        pytest.skip("NCCL is not installed")
    code = f"""
import ctypes
nccl, count, float32, invalid = ctypes.CDLL({library!r}), ctypes.c_size_t(25), 7, 4
assert nccl.ncclAllReduce(None, None, count, float32, 0, None, None) == invalid
assert nccl.ncclReduce(None, None, count, float32, 0, 2, None, None) == invalid
assert nccl.ncclRecv(None, count, float32, 3, None, None) == invalid
"""
    profile(sys.executable, "-c", code)
    assert table("comm_list", COLUMNS, "cap") == [
        ("ncclAllReduce", 100, 100, None, None, None),
        ("ncclReduce", 100, None, 2, None, None),
        ("ncclRecv", 0, 100, 3, None, None),
    ]
