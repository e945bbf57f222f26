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
