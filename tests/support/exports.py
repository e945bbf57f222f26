"""Writes small Nsight Systems exports."""

import sqlite3

MACHINE = 1 << 48
KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"
COPIES = "CUPTI_ACTIVITY_KIND_MEMCPY"
CALLS = "CUPTI_ACTIVITY_KIND_RUNTIME"
PUSH_POP, START_END, MARK, DOMAIN = 59, 60, 34, 75


def global_id(pid, tid=0):
    return MACHINE | pid << 24 | tid


class Export:
    """As in real exports, a table exists only once it has a row."""

    def __init__(self, path):
        self.path = path
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
        self.db.execute("CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT)")
        self.strings = {}
        self.last_correlation = 0

    def __str__(self):
        return self.path

    def add(self, table, **row):
        names = ", ".join(f'"{name}"' for name in row)
        self.db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({names})")
        marks = ", ".join("?" * len(row))
        self.db.execute(f"INSERT INTO {table} ({names}) VALUES ({marks})", list(row.values()))

    def string(self, text):
        if text is not None and text not in self.strings:
            sql = "INSERT INTO StringIds (value) VALUES (CAST(? AS TEXT))"
            self.strings[text] = self.db.execute(sql, [text]).lastrowid
        return self.strings.get(text)

    def session(self, start, rank=None, pid=1):
        """Says when the recording began, in Unix time, and which MPI rank a process is."""
        self.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=start)
        if rank is not None:
            self.add("MPI_RANKS", globalTid=global_id(pid, pid), rank=rank)

    def work(self, table, start, end, correlation=None, pid=1, device=0, stream=7, **more):
        self.add(
            table,
            start=start,
            end=end,
            deviceId=device,
            contextId=1,
            greenContextId=None,
            streamId=stream,
            correlationId=correlation,
            globalPid=global_id(pid),
            **more,
        )

    def kernel(self, name, start, end, base=None, mangled=None, grid=1, **place):
        self.work(
            KERNELS,
            start,
            end,
            **place,
            demangledName=self.string(name),
            shortName=self.string(base or name),
            mangledName=self.string(mangled),
            gridX=grid,
            gridY=1,
            gridZ=1,
            blockX=32,
            blockY=1,
            blockZ=1,
            registersPerThread=16,
            staticSharedMemory=0,
            dynamicSharedMemory=0,
        )

    def copy(self, start, end, size, kind=1, **place):
        self.work(COPIES, start, end, **place, bytes=size, copyKind=kind, srcKind=0, dstKind=2)

    def fill(self, start, end, size, **place):
        self.work("CUPTI_ACTIVITY_KIND_MEMSET", start, end, **place, bytes=size, value=0, memKind=2)

    def graph(self, start, end, graph=1, **place):
        self.work(
            "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", start, end, **place, graphId=graph, graphExecId=2
        )

    def call(self, start, end, name="cudaLaunchKernel_v7000", pid=1, tid=1, correlation=None):
        """Returns its correlation id."""
        self.last_correlation += 1
        correlation = correlation or self.last_correlation
        self.add(
            CALLS,
            start=start,
            end=end,
            eventClass=0,
            globalTid=global_id(pid, tid),
            correlationId=correlation,
            nameId=self.string(name),
            returnValue=0,
        )
        return correlation

    def range(
        self,
        text,
        start,
        end,
        kind=PUSH_POP,
        pid=1,
        tid=1,
        domain=0,
        end_tid=None,
        registered=False,
    ):
        self.add(
            "NVTX_EVENTS",
            start=start,
            end=end,
            eventType=kind,
            text=None if registered else text,
            globalTid=global_id(pid, tid),
            endGlobalTid=end_tid and global_id(pid, end_tid),
            textId=self.string(text) if registered else None,
            domainId=domain,
        )

    def span(self, table, name, start, end, tid=1, **more):
        place = {"globalTid": global_id(1, tid)}
        self.add(table, start=start, end=end, nameId=self.string(name), **place, **more)


def add_spans(export):
    """Adds events of every API that becomes spans, and page faults with their places."""
    export.span("OPENMP_EVENT_KIND_PARALLEL", "Parallel Region", 0, 1000)
    export.span("OPENMP_EVENT_KIND_PARALLEL", "Parallel Region", 50, 950, tid=2)
    export.span("OPENMP_EVENT_KIND_SYNC_REGION", "Implicit Barrier", 900, 970)
    for table, length, file, line in [
        ("DATA", 10, "a.c", 12),
        ("OTHER", 20, "a.c", 12),
        ("OTHER", 7, "a.c", 40),
        ("LAUNCH", 3, None, 0),
    ]:
        directive = {"eventKind": 1, "srcFile": export.string(file), "lineNo": line}
        export.span(f"CUPTI_ACTIVITY_KIND_OPENACC_{table}", "Wait", 0, length, **directive)
    export.span("SYSCALL", "futex", 100, 500, eventClass=107)
    export.span("SYSCALL", "read", 600, 605, eventClass=107)
    export.span("SYSCALL", "start of tracing", 0, 9000, eventClass=108)
    export.add("SYSCALL_CALLCHAINS", id=1)
    export.span("CUBLAS_EVENTS", "cublasSgemm_v2", 0, 300, eventClass=29)
    export.span("CUDNN_EVENTS", "cudnnConvolutionForward", 300, 500, eventClass=28)
    name = export.string("ucp_tag_send_nbx")
    export.add("UCP_SUBMIT_EVENTS", start=0, end=9, globalTid=global_id(1, 1), textId=name)
    file = "/ws@2/look at/a:b.cu"
    places = 3 * [("ns::fill(int)", file, 7)] + 2 * [("memcpy@@GLIBC_2.14", None, None)]
    for function, source, line in [*places, ("ns::fill(int)", file, 9)]:
        export.add(
            "CUDA_UM_CPU_PAGE_FAULT_EVENTS",
            start=5,
            globalPid=global_id(1),
            address=4096,
            CpuInstruction=export.string(function),
            sourceFile=export.string(source),
            sourceLine=line,
        )


def add_network(export):
    """Adds the counters of an InfiniBand adapter and a switch."""
    for index, name in enumerate(["IB: Bytes sent", "IB: Send waits"]):
        export.add("TARGET_INFO_NETWORK_METRICS", metricsListId=2, metricsIdx=index, name=name)
    export.add("ENUM_NET_DEVICE_ID", id=4125, label="ConnectX-6 Dx")
    export.add("TARGET_INFO_NIC_INFO", GUID=0xB8CEF60300A1B2C4 - 2**64, nicId=3, deviceId=4125)
    export.add("NIC_ID_MAP", nicId=3, globalId=77)
    for table, device, start, index, value in [
        ("NET_NIC_METRIC", 77, 0, 1, 10_000),
        ("NET_NIC_METRIC", 77, 100, 1, 10_001),
        ("NET_NIC_METRIC", 77, 100, 0, 10**9),
        ("NET_NIC_METRIC", 77, 200, 1, 0),
        ("NET_IB_SWITCH_METRIC", 0xABC, 150, 1, 50_000),
    ]:
        counter = {"metricsListId": 2, "metricsIdx": index, "value": value}
        export.add(table, start=start, end=start + 100, globalId=device, **counter)
