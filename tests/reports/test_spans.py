"""OpenMP, OpenACC, system calls and the other reports that come from spans."""

from exports import add_network, add_spans, global_id
from harness import DROP_INS, accelkit, rows, run, table

TIMES = ["Name", "Total Time (ns)"]


def test_each_api_has_its_own_summary(export):
    add_spans(export)
    assert table("openmp_sum", [*TIMES, "Count"], export) == [
        ("Parallel Region", 1900, 2),
        ("Implicit Barrier", 70, 1),
    ]
    assert table("openacc_sum", [*TIMES, "Num Calls"], export) == [
        ("Wait@a.c:12", 30, 2),
        ("Wait@a.c:40", 7, 1),
        ("Wait", 3, 1),
    ]
    assert table("syscall_sum", TIMES, export) == [("futex", 400), ("read", 5)]
    assert table("spans", ["Category", "Name"], export)[:4] == [
        ("OpenMP", "Parallel Region"),
        ("System call", "futex"),
        ("cuBLAS", "cublasSgemm_v2"),
        ("cuDNN", "cudnnConvolutionForward"),
    ]
    assert ("UCX", "ucp_tag_send_nbx") in table("spans", ["Category", "Name"], export)
    assert table("syscalls", TIMES, "--filter-time=550/", export) == [("read", 5)]


def test_page_faults_are_counted_by_their_place(export):
    add_spans(export)
    assert [tuple(row.values()) for row in rows("um_cpu_page_faults_sum", export)] == [
        (3, "ns::fill(int)", "/ws@2/look at/a:b.cu", 7),
        (2, "memcpy@@GLIBC_2.14", None, None),
        (1, "ns::fill(int)", "/ws@2/look at/a:b.cu", 9),
    ]


def test_congestion_lists_the_send_waits_above_the_threshold(export):
    add_network(export)
    assert [tuple(row.values()) for row in rows("network_congestion", export)] == [
        (100, 200, 100, 10_001, "b8cef60300a1b2c4", "ConnectX-6 Dx"),
        (150, 250, 100, 50_000, "abc", None),
    ]
    assert len(rows("congestion:ticks_threshold=0", export)) == 3
    assert rows("spans", export) == []


def test_mpi_calls_of_one_file_keep_their_ranks_and_their_order(export):
    for pid, rank, start in [(1, 1, 10), (2, 0, 20), (1, 1, 30)]:
        call = {"start": start, "end": start + 5, "globalTid": global_id(pid, pid), "size": 8}
        export.add("MPI_RANKS", globalTid=call["globalTid"], rank=rank)
        name = export.string("MPI_Send" if rank else "MPI_Recv")
        export.add("MPI_P2P_EVENTS", **call, textId=name, tag=4, remoteRank=1 - rank)
    assert table("mpi_event_trace", ["Event", "Rank", "PeerRank", "Size (B)"], export) == [
        ("MPI_Send", 1, 0, 8),
        ("MPI_Recv", 0, 1, 8),
        ("MPI_Send", 1, 0, 8),
    ]


def test_an_export_keeps_them_all(export):
    add_spans(export)
    add_network(export)
    accelkit("export", "-o", "out.sqlite", export)
    for report in ["spans", "openacc", "host_faults", "congestion:ticks_threshold=0"]:
        assert rows(report, "out.sqlite") == rows(report, export) != []


def test_they_are_among_the_default_reports_of_the_drop_in(export):
    assert "does not contain OpenMP event data" in run(DROP_INS / "nsys", "stats", export).stdout
    add_spans(export)
    result = run(DROP_INS / "nsys", "stats", export)
    for name in ["openmp_sum", "openacc_sum", "syscall_sum", "um_cpu_page_faults_sum"]:
        assert f"({name}):" in result.stdout
    assert result.stderr == ""
