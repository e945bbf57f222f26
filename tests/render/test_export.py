"""What both exports do alike, and the SQLite one."""

import csv
import io
import os
import resource
import shutil
import signal
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

from exports import DOMAIN, START_END, Export
from harness import ROOT, accelkit, overview, profile, program, rows, run, table
from vendors import EPOCH

MPIRUN = ["mpirun.mpich", "-n", "3"]


def exported(*traces, output="out.sqlite"):
    accelkit("export", "-o", output, *traces)
    return sqlite3.connect(output)


def without_cuda(report, trace):
    """Nsight's schema calls every copy CUDA's."""
    return str(rows(report, trace)).replace("[CUDA ", "[")


@pytest.fixture
def nsys():
    if not os.environ.get("NSYS"):
        pytest.skip("NSYS does not name the real nsys; see scripts/get-nsys")
    return os.environ["NSYS"]


@pytest.fixture
def varied(export):
    export.range("mine", 0, None, kind=DOMAIN, domain=4)
    export.range("outer", 5, 900, domain=4)
    export.range("handed over", 7, 80, kind=START_END, end_tid=2)
    export.range("'); DROP TABLE StringIds; --", 9, 70, kind=START_END)
    export.kernel("void n::k<int>(float*)", 30, 60, base="k", correlation=export.call(10, 20))
    export.kernel(
        "no C++: other", 24, 29, pid=2, device=1, correlation=export.call(11, 21, pid=2, tid=2)
    )
    export.copy(100, 200, 4096, correlation=export.call(90, 95))
    export.copy(210, 220, 7, kind=77)
    export.fill(300, 310, 64)
    export.graph(400, 500, graph=9, correlation=export.call(390, 395))
    return export


def test_an_export_reads_back_as_its_source_does(varied):
    exported(varied)
    for report in [
        "cuda_gpu_trace",
        "cuda_api_trace",
        "cuda_gpu_kern_sum:base",
        "nvtx_sum",
        "nvtx_gpu_proj_sum",
        "cuda_kern_exec_sum",
        "gpu_breakdown",
    ]:
        assert rows(report, "out.sqlite") == rows(report, varied) != []


def test_a_capture_keeps_its_numbers_and_its_leak():
    profile(program("known"))
    database = exported("cap")
    for report in ["kernels", "cuda_gpu_mem_size_sum", "cuda_api_sum", "cuda_kern_exec_sum"]:
        assert without_cuda(report, "out.sqlite") == without_cuda(report, "cap")
    changes = "SELECT count(*), sum(bytes) FROM CUDA_GPU_MEMORY_USAGE_EVENTS GROUP BY "
    assert database.execute(changes + "memoryOperationType").fetchall() == [
        (6, 262144),
        (5, 262144 - 16384),
    ]


def test_ranks_keep_their_own_processes_and_devices():
    profile(*MPIRUN, program("known"))
    by_rank = """SELECT rank, count(*), count(DISTINCT k.globalPid), min(deviceId)
        FROM CUPTI_ACTIVITY_KIND_KERNEL k JOIN ACCELKIT_PROCESSES USING (globalPid) GROUP BY 1"""
    assert exported("cap").execute(by_rank).fetchall() == [(r, 4, 1, r) for r in range(3)]


def test_ranks_read_back_apart_with_their_warnings():
    capture = ROOT / "tests/fixtures/capture-format-1-ranks"
    database = exported(capture)
    for report in ["ranks", "waits", "collectives", "comm_sizes", "blocking_copies"]:
        assert rows(report, "out.sqlite") == rows(report, capture)
    columns = ["Rank", "Event", "Peer", "Tag", "Communicator", "Sequence"]
    assert table("comm_list", columns, "out.sqlite") == table("comm_list", columns, capture)
    peaks = [row["Peak memory (B)"] for row in overview("devices", capture)]
    assert [row["Peak memory (B)"] for row in overview("devices", "out.sqlite")] == peaks

    # A script may have changed the file, so that the ranks' rows are no longer in turn.
    database.executescript("""
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL LIMIT 1;
        CREATE TABLE ACCELKIT_WARNINGS AS SELECT 1 AS rank, 'Some was lost.' AS text""")
    database.close()
    assert Counter(table("launch_list", ["Rank"], "out.sqlite")) == {(0,): 76, (1,): 75}
    assert "Some was lost." in accelkit("report", "out.sqlite").stderr


def test_a_receive_keeps_its_size():
    profile("mpirun.mpich", "-n", 2, program("ring_mpich"))
    sizes = "SELECT DISTINCT value, size FROM MPI_P2P_EVENTS JOIN StringIds ON id = textId"
    assert dict(exported("cap").execute(sizes)) == {"MPI_Isend": 20, "MPI_Recv": 20}
    assert rows("comm_sizes", "out.sqlite") == rows("comm_sizes", "cap")


def test_a_main_thread_stays_one_though_its_pid_is_replaced():
    traces = [Export(f"rank{rank}") for rank in (0, 1)]
    for rank, trace in enumerate(traces):
        trace.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=1)
        trace.add("MPI_RANKS", rank=rank)
        trace.range("step", 0, 100)
        trace.call(10, 20, tid=2)
    exported(*traces)
    assert table("calls", ["Num Calls"], "--filter-nvtx", "step", "out.sqlite") == [(2,)]


def test_an_export_says_that_ranks_are_missing():
    shutil.copytree(ROOT / "tests/fixtures/capture-format-1-ranks", "cap")
    shutil.rmtree("cap/rank-0")
    exported("cap")
    assert accelkit("report", "out.sqlite").stderr.startswith("accelkit: Missing ranks, of 2: 0.")
    assert table("ranks", ["Rank"], "out.sqlite") == [(1,)]


def test_time_that_was_not_recorded_is_not_idle():
    twice = '"$0" 1; sleep 0.3; "$0" 1'
    profile("sh", "-c", twice, program("steps"), flags=["--trigger", "range:step"])
    assert exported("cap").execute("SELECT count(*) FROM ACCELKIT_PAUSES").fetchone()[0] >= 3
    for report in ["breakdown", "idle", "gpu_gaps:gap=1"]:
        assert rows(report, "out.sqlite") == rows(report, "cap")
    assert overview("time", "out.sqlite") == overview("time", "cap")


def test_each_rank_keeps_its_own_length():
    for rank, length in enumerate([100, 900]):
        trace = Export(f"rank{rank}")
        trace.session(EPOCH, rank)
        trace.add("ANALYSIS_DETAILS", duration=length)
        trace.kernel("k", 0, 90)
    exported("rank0", "rank1")
    assert [row["Share (%)"] for row in overview("devices", "out.sqlite")] == [90, 10]


def test_merged_polls_keep_their_count(export):
    name = export.string("MPI_Test")
    export.add("MPI_START_WAIT_EVENTS", start=0, end=9, textId=name, mergedCalls=500)
    counts = exported(export).execute("SELECT mergedCalls FROM MPI_START_WAIT_EVENTS")
    assert counts.fetchall() == [(500,)]


def test_nothing_of_the_environment_is_copied(export):
    export.kernel("k", 0, 1)
    export.string("API_TOKEN=hunter2")
    for output in ["out.sqlite", "out.pftrace"]:
        accelkit("export", "-o", output, export)
        assert b"hunter2" not in Path(output).read_bytes()


def test_a_filter_keeps_what_overlaps_it(varied):
    exported("--filter-time", "56/150", varied)
    assert table("cuda_gpu_trace", ["Start (ns)"], "out.sqlite") == [(30,), (100,)]


def test_files_are_replaced_only_when_asked_and_inputs_never(varied):
    Path("old.sqlite").write_text("mine")
    assert "--force-overwrite" in accelkit("export", "-o", "old.sqlite", varied, status=1).stderr
    assert Path("old.sqlite").read_text() == "mine"
    os.symlink(str(varied), "link.sqlite")
    for output in [varied, "link.sqlite"]:
        accelkit("export", "--force-overwrite", "-o", output, varied, status=2)
    exported("--force-overwrite", varied, output="old.sqlite")
    assert rows("kernels", "old.sqlite") == rows("kernels", varied)


@pytest.mark.parametrize("target", ["perfetto", "sqlite"])
def test_a_failed_export_leaves_the_old_file_and_no_other(target):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    profile(program("launches"), 2000)
    Path("out").write_text("mine")
    arguments = ["export", "--force-overwrite", "--to", target, "-o", "out", "cap"]
    assert "cannot write out" in accelkit(*arguments, preexec_fn=limit_file_size, status=1).stderr
    assert sorted(os.listdir()) == ["cap", "out"] and Path("out").read_text() == "mine"


@pytest.mark.parametrize(
    "arguments",
    [[], ["-o", "x"], ["--to", "csv", "-o", "x"], ["--to", "sqlite", "-o", "/dev/null"]],
)
def test_bad_usage_writes_nothing(varied, arguments):
    accelkit("export", *arguments, varied, status=2)
    assert os.listdir() == [str(varied)]


def test_a_database_holds_one_run_and_only_real_times(varied):
    profile(program("known"), flags=["-d", "oclgrind", "-q"])
    assert "different runs" in accelkit("export", "-o", "o.sqlite", "cap", varied, status=2).stderr
    assert "instrumented" in accelkit("export", "-o", "o.sqlite", "cap", status=1).stderr
    assert not Path("o.sqlite").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["known", "steps"])
def test_the_real_nsys_gives_our_numbers(nsys, name):
    profile(*MPIRUN, program(name))
    exported("cap")
    reports = ["cuda_gpu_kern_sum", "cuda_api_sum", "cuda_gpu_trace", "cuda_kern_exec_sum"]
    if name == "known":
        reports += ["cuda_gpu_mem_size_sum", "cuda_gpu_mem_time_sum", "cuda_gpu_sum"]
    else:
        reports += ["nvtx_sum", "nvtx_gpu_proj_sum", "nvtx_kern_sum"]
    for report in reports:
        arguments = ["-q", "-f", "csv:mem=B", "-r", report]
        theirs = run(nsys, "stats", *arguments, "out.sqlite").stdout
        ours = accelkit("report", *arguments, "cap").stdout
        assert numbers(theirs) == numbers(ours) != [], report


def numbers(text):
    """The names, counts and exact totals of each row."""
    wanted = ("Name", "Operation", "Range", "Count", "Instances", "Num Calls", "Total", "Duration")
    return sorted(
        [cell.replace("[CUDA ", "[") for title, cell in row.items() if title.startswith(wanted)]
        for row in csv.DictReader(io.StringIO(text))
    )


@pytest.mark.slow
def test_the_real_nsys_runs_every_report_and_rule_that_has_data(nsys, varied):
    profile(*MPIRUN[:2], 2, program("ring_mpich"))
    exported("cap", output="mpi.sqlite")
    for report in ["mpi_event_sum", "mpi_event_trace"]:
        theirs = run(nsys, "stats", "-q", "-f", "csv", "-r", report, "mpi.sqlite").stdout
        assert theirs.count("MPI_Allreduce") == (1 if report == "mpi_event_sum" else 6)
    exported(varied)
    for verb in ["stats", "analyze"]:
        result = run(nsys, verb, "out.sqlite")
        assert "ERROR" not in result.stdout + result.stderr
