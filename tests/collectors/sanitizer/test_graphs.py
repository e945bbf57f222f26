import pytest

from harness import kernel_counts, table
from observed import accesses_by_launch, sums, warnings

GRAPH = """
    init("sm_90")
    allocate(A, 4096)
    graph = [kernel(name, access(READ, A, count))
             for count, name in enumerate(["plain", "async_copy", "plain"], 1)]
"""


@pytest.mark.parametrize("release", ["13.0", "13.4"])
def test_each_node_is_a_launch_and_an_upload_is_none(record):
    record(f"""{GRAPH}
    graph += [transfer(WITHIN_DEVICE, A, A + 64, 16), transfer(0, 0, A, 3, element_bytes=4)]
    launch_graph(*graph, is_upload=True)
    launch_graph(*graph)
    launch("plain", access(READ, A, 9), stream=1)
    launch_graph(*graph)
    """)
    assert accesses_by_launch() == [1, 2, 3, 9, 1, 2, 3]
    assert kernel_counts("cap") == {"plain": 5, "async_copy": 2}
    assert sorted(table("transfer_sizes", ["Total (B)"], "cap")) == [(24,), (32,)]
    assert warnings() == ""


def test_a_filter_chooses_among_nodes(record):
    record(f"{GRAPH}\n    launch_graph(*graph)", flags=["--kernel", "async"])
    assert accesses_by_launch() == [None, 2, None]


def test_a_replay_that_is_sampled_out_adds_to_no_other(record):
    record(f"{GRAPH}\n    for _ in range(4): launch_graph(graph[1])", flags=["--sample", "2"])
    assert accesses_by_launch() == [2, None, 2, None]


def test_nodes_are_told_apart_by_code_if_the_device_numbers_them_otherwise(record):
    record(f"{GRAPH}\n    launch_graph(*graph, grid_shift=1)")
    assert sums(["Loads"]) == {("plain", 0): (4,), ("async_copy", 0): (2,)}
    assert "only by their code" in warnings() and "3 launches may have" in warnings()


def test_replays_are_read_though_the_program_never_waits(record):
    record(f"{GRAPH}\n    for _ in range(12): launch_graph(*graph)")
    assert accesses_by_launch() == [1, 2, 3] * 12


def test_memory_that_a_graph_allocates(record):
    record(f"""{GRAPH}
    launch_graph(graph[0], B, kernel("async_copy", access(WRITE, B)))
    launch("bulk_load", access(READ, B))
    """)
    assert set(sums()) == {("plain", 0), ("async_copy", None), ("bulk_load", 1)}
    assert "2 launches may have" in warnings() and "a graph itself allocates" in warnings()


def test_a_graph_over_two_devices_is_left_alone(record):
    record(f"""{GRAPH}
    load_module(2, device=1)
    launch_graph(graph[0], kernel("plain", access(READ, A), module=2, device=1), graph[1])
    """)
    assert set(sums(["Line"]).values()) == {("(not observed)",)}
    assert "several contexts" in warnings()
