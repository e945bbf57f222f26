"""The counters of real processes and threads."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import accelkit, rows, sql_rows
from launchers import use_this_host_only
from sampled import latest, profiling, script, wait_for, wait_until

pytestmark = pytest.mark.records

RECORDED = "import opencl; opencl.CL.clGetPlatformIDs(0, None, (opencl.c_int * 1)())\n"

WORKER = """
held = b"x" * 100_000_000
ended = threading.Event()
for _ in range(50):
    threading.Thread(target=ended.wait, daemon=True).start()

def work():
    while not os.path.exists("go"):
        time.sleep(0.05)
    while time.thread_time() < 0.4:
        pass
    open("worker", "w").write(f"{threading.get_native_id()} {time.thread_time_ns()}")
    ended.wait()

threading.Thread(target=work, daemon=True).start()
"""


def test_a_thread_has_the_cpu_time_that_it_measures_itself():
    of_worker = "name = 'CPU time' and tid != pid"
    with profiling(*script(RECORDED + WORKER)):
        wait_until("max(value) > 100e6", "name = 'resident memory'")
        Path("go").touch()
        wait_until("max(time) > 0.35e9", table=f"({sum_by_thread(of_worker)})")
        wait_for(lambda: Path("worker").exists() and Path("worker").read_text())
    tid, own = map(int, Path("worker").read_text().split())
    times = dict(sql_rows(sum_by_thread(of_worker), "cap"))
    assert 0.35e9 < times[tid] < own + 10e6
    often = "select tid from counters where name = 'CPU time' group by tid having count(*) > 3"
    assert len(sql_rows(often, "cap")) < 10, "idle threads have rows"
    assert sql_rows("select * from counters where unit = 'ns' and value > duration", "cap") == []
    assert latest("tid is null")["resident memory"][1] == "bytes"

    summary = {(row["Of"].split(" (")[0], row["Counter"]): row for row in rows("counters", "cap")}
    row = summary[f"thread {tid}", "CPU time"]
    assert row["Mean"] / 100 * row["Sampled (ns)"] == pytest.approx(times[tid], rel=0.02)
    assert row["Mean"] <= summary["all threads", "CPU time"]["Mean"]
    assert 100e6 < summary["process", "resident memory"]["Max"] < 1e9
    assert (f"thread {tid}", "run-queue wait") in summary
    shown = accelkit("report", "-r", "counters", "--match", "resident", "cap").stdout
    assert re.search(r"resident memory +bytes( +[\d.]+ [kMG]?B){3} ", shown)


def sum_by_thread(where):
    return f"select tid, sum(value) as time from counters where {where} group by tid"


def test_a_rank_has_only_its_own_processes(monkeypatch):
    use_this_host_only(monkeypatch)
    note = "open('pid-' + os.environ['OMPI_COMM_WORLD_RANK'], 'w').write(str(os.getpid()))"
    with profiling("mpirun.openmpi", "-n", 2, *script(RECORDED + note)):
        notes = [Path(f"pid-{rank}") for rank in range(2)]
        wait_for(lambda: all(note.exists() and note.read_text() for note in notes))
        pids = [int(note.read_text()) for note in notes]
        wait_until("count(distinct pid) = 2", f"name = 'resident memory' and pid in {tuple(pids)}")
    found = set(sql_rows("select rank, pid from counters", "cap"))
    assert {(rank, pid) for rank, pid in found if pid in pids} == set(enumerate(pids))


def test_counters_change_no_other_report():
    job = """
        import opencl
        device = opencl.Device("kernel void tick() {}")
        for _ in range(5):
            device.launch("tick", 64)
        device.finish()
    """
    with profiling(*script(job)):
        wait_until("count(*) > 0", table="kernels")
        wait_until("sum(duration) > 0.3e9", "name = 'resident memory'")
    reports = ["breakdown", "ranks", "idle", "kernels", "calls", "steps"]
    for options in [[], ["--filter-time", "1ms/"]]:
        alone = accelkit("report", "-r", ",".join(reports), *options, "cap").stdout
        beside = accelkit("report", "-r", ",".join([*reports, "counters"]), *options, "cap").stdout
        assert beside.startswith(alone.rstrip()) and "resident memory" in beside

    shutil.copytree("cap", "bare")
    (monitor,) = Path("bare").glob("rank-0/monitor-*")
    monitor.unlink()
    assert sql_rows("select * from counters where name not like 'recording cost %'", "bare") == []
    assert [rows(name, "cap") for name in reports] == [rows(name, "bare") for name in reports]


def test_the_limits_of_a_control_group_are_counters():
    groups = Path("root/sys/fs/cgroup")
    files = {
        "cpu.max": "150000 100000",
        "cpu.stat": "nr_periods 9\nnr_throttled 3\nthrottled_usec 70",
        "memory.max": "4000000000",
        "cpu/cpu.cfs_quota_us": "150000",
        "cpu/cpu.cfs_period_us": "100000",
        "cpu/cpu.stat": "nr_periods 9\nnr_throttled 3\nthrottled_time 70000",
        "memory/memory.limit_in_bytes": "4000000000",
    }
    for name, text in files.items():
        (groups / name).parent.mkdir(parents=True, exist_ok=True)
        (groups / name).write_text(text + "\n")
    command = ["env", "-u", "HWLOC_FSROOT", *script(RECORDED)]
    with profiling(*command, env={"HWLOC_FSROOT": os.path.abspath("root")}):
        wait_until("max(duration) > 0.3e9", "name = 'throttled by quota'")
    found = latest("tid is null")
    assert (found["CPU quota"], found["throttled by quota"]) == ((150, "%"), (0, "%"))
    assert found["memory limit"] == (4_000_000_000, "bytes")
    assert sql_rows("select count(*) from counters where name = 'CPU quota'", "cap") == [(1,)]
