from exports import COPIES, DOMAIN, MARK, START_END, global_id
from harness import accelkit, kernel_counts, rows, table


def test_kernel_summary_has_nsys_columns_and_definitions(export):
    for start, duration in enumerate([1, 3, 4, 9]):
        export.kernel("a", start * 100, start * 100 + duration)
    export.kernel("b", 500, 503)
    assert accelkit("report", "-f", "csv", "-r", "cuda_gpu_kern_sum", export).stdout == (
        "Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name\n"
        "85.0,17,4,4.3,3.5,1,9,3.4,a\n"
        "15.0,3,1,3.0,3.0,3,3,0.0,b\n"
    )


def test_ties_go_by_count_and_then_name(export):
    for name, duration in [("twice", 5), ("twice", 5), ("z", 10), ("y", 10)]:
        export.kernel(name, 0, duration)
    assert list(kernel_counts(export)) == ["y", "z", "twice"]


def test_kernel_spellings(export):
    export.kernel("f<int>(int)", 0, 9, base="f", mangled="_Z1fIiEvi")
    export.kernel("f<char>(char)", 0, 5, base="f")
    assert table("kernels:base", ["Name", "Instances"], export) == [("f", 2)]
    assert table("gpukernsum:mangled", ["Name"], export) == [("_Z1fIiEvi",), ("f<char>(char)",)]


def test_kernels_by_launch_size(export):
    for grid, duration in [(1, 1), (20000, 5), (1, 2)]:
        export.kernel("k", 0, duration, grid=grid)
    assert table("kernel_shapes", ["GridXYZ", "BlockXYZ", "Total Time (ns)"], export) == [
        ("20000    1    1", "  32    1    1", 5),
        ("   1    1    1", "  32    1    1", 3),
    ]


def test_unknown_copy_kinds_and_small_copies_stay_visible(export):
    export.copy(0, 1, 64, kind=42)
    export.fill(0, 1, 4)
    lines = accelkit("report", "-f", "csv", "-r", "transfer_sizes", export).stdout.splitlines()
    assert lines[1].startswith("0.000064,1,") and lines[1].endswith("[CUDA memcpy kind 42]")
    assert lines[2].startswith("0.000004,1,") and lines[2].endswith("[CUDA memset]")


def test_a_missing_size_is_said_and_is_not_zero(export):
    export.copy(0, 1, 100)
    export.copy(0, 1, None)
    assert table("transfer_sizes", ["Count", "Min (B)"], export) == [(1, 100)]
    assert "1 transfer whose size" in accelkit("report", "-r", "transfer_sizes", export).stderr


def test_api_names_lose_every_release_suffix(export):
    for name in ["cudaLaunchKernel_v7000", "cudaLaunchKernel_v11060", "cuMemAlloc_v2"]:
        export.call(0, 5, name)
    assert table("calls", ["Name", "Num Calls"], export) == [
        ("cudaLaunchKernel", 2),
        ("cuMemAlloc_v2", 1),
    ]


def test_os_calls_leave_out_the_tracers_markers(export):
    for event_class in (31, 27, 27, 32):
        export.add("OSRT_API", start=0, end=4, eventClass=event_class, nameId=export.string("poll"))
    assert table("os_calls", ["Name", "Num Calls"], export) == [("poll", 2)]


def test_combined_summary_has_categories(export):
    export.call(0, 40)
    export.kernel("k", 0, 30)
    export.copy(0, 20, 8)
    export.graph(0, 10)
    assert table("calls_and_work", ["Category", "Time (%)"], export) == [
        ("CUDA_API", 40),
        ("CUDA_KERNEL", 30),
        ("MEMORY_OPER", 20),
        ("CUDA_GRAPH", 10),
    ]


def test_ranges_have_domains_and_styles_and_open_ones_end_last(export):
    export.range("read", 10, 20, domain=1, registered=True)
    export.range("io", 0, None, kind=DOMAIN, domain=1, tid=2)
    export.range("net", 0, None, kind=DOMAIN, domain=1, pid=9)
    export.range("job", 0, 50, kind=START_END, end_tid=2)
    export.range("open", 30, None)
    export.range("mark", 100, None, kind=MARK)
    assert table("ranges", ["Range", "Style", "Total Time (ns)"], export) == [
        (":open", "PushPop", 70),
        (":job", "StartEnd", 50),
        ("io:read", "PushPop", 10),
    ]
    assert table("nvtx_pushpop_sum", ["Range"], export) == [(":open",), ("io:read",)]
    assert table("nvtx_startend_sum", ["Range", "Time (%)"], export) == [(":job", 100)]


def test_launches_join_on_process_as_well_as_correlation(export):
    export.call(0, 10, pid=1, correlation=5)
    export.call(100, 110, pid=2, tid=2, correlation=5)
    export.kernel("queued", 15, 20, pid=1, correlation=5)
    export.kernel("at once", 105, 108, pid=2, correlation=5)
    export.kernel("no call", 200, 300, pid=3, correlation=5)
    columns = ["Kernel Name", "PID", "QCount", "TMax (ns)", "QMax (ns)"]
    assert table("launches", columns, export) == [
        ("queued", 1, 1, 20, 5),
        ("at once", 2, 0, 10, None),
    ]
    assert table("launch_list", ["Queue Start (ns)", "Total Dur (ns)"], export) == [
        (10, 20),
        (None, 10),
    ]


def test_a_kernel_with_nested_calls_counts_once(export):
    export.call(2, 8, "cuLaunchKernel", correlation=5)
    export.call(0, 10, "cudaLaunchKernel", correlation=5)
    export.kernel("k", 15, 20, correlation=5)
    assert table("launches", ["API Name", "Count"], export) == [("cudaLaunchKernel", 1)]


def test_work_listing_is_in_time_order_with_exact_throughput(export):
    export.add("TARGET_INFO_GPU", id=0, name="A100")
    export.kernel("k", 5, 6)
    export.copy(0, 4_000_000_000, 1000)
    export.fill(9, 9, 4)
    columns = ["Name", "Throughput (B/s)", "GrdX", "SrcMemKd", "Device"]
    assert table("work_list", columns, export) == [
        ("[CUDA memcpy Host-to-Device]", 250, None, "Pageable", "A100 (0)"),
        ("k", None, 1, None, "A100 (0)"),
        ("[CUDA memset]", None, None, "Device", "A100 (0)"),
    ]


def test_call_listing_names_threads(export):
    export.add(
        "ThreadNames", nameId=export.string("worker"), priority=20, globalTid=global_id(7, 8)
    )
    export.call(3, 5, "cudaFree_v3020", pid=7, tid=8)
    assert rows("call_list", export) == [
        {
            "Start (ns)": 3,
            "Duration (ns)": 2,
            "Name": "cudaFree",
            "Result": 0,
            "CorrID": 1,
            "Pid": 7,
            "Tid": 8,
            "T-Pri": 20,
            "Thread Name": "worker",
        }
    ]


def test_unified_memory_by_address_and_in_total(export):
    for kind, address, size in [(11, 4096, 3000), (12, 4096, 1000), (11, 8192, 8000), (1, None, 9)]:
        export.add(COPIES, start=0, end=1000, bytes=size, copyKind=kind, virtualAddress=address)
    for _ in range(2):
        export.add("CUDA_UM_CPU_PAGE_FAULT_EVENTS", start=0, address=4096)
    export.add("CUDA_UM_GPU_PAGE_FAULT_EVENTS", start=0, end=5, address=65536, numberOfPageFaults=7)
    assert [list(row.values()) for row in rows("um_sum", export)] == [
        [8192, 8000, None, None, None, 8e9],
        [4096, 3000, 1000, 2, None, 2e9],
        [65536, None, None, None, 7, None],
    ]
    assert list(rows("um_total_sum", export)[0].values()) == [11000, 1000, 2, 7, 4096, 65536]


def test_mpi_calls_of_an_export(export):
    export.add(
        "MPI_P2P_EVENTS", start=0, end=9, textId=export.string("MPI_Recv"), size=64, remoteRank=1
    )
    for name, size in [("MPI_Gather", 8), ("MPI_Barrier", None)]:
        export.add(
            "MPI_COLLECTIVES_EVENTS",
            start=10,
            end=12,
            textId=export.string(name),
            size=size,
            recvSize=size and 16,
        )
    assert table("mpi_msg_size_sum", ["Name", "Source", "Total Message Volume"], export) == [
        ("MPI_Recv", "p2p", 64),
        ("MPI_Gather", "coll_recv", 16),
        ("MPI_Gather", "coll_send", 8),
    ]
    assert table("comms", ["Name", "Source"], export)[0] == ("MPI_Recv", "p2p")
    assert table("comm_list", ["Sent (B)", "Received (B)", "Peer"], export)[0] == (None, 64, 1)
