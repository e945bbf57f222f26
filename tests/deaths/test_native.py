"""What the overview says first of real C programs that die."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import ACCELKIT, accelkit, profile, program, run
from launchers import use_this_host_only
from lines import line_with

PROFILE = [ACCELKIT, "profile", "-o", "cap", "--"]
HERE = Path(__file__).parent


def first_line():
    return accelkit("report", "cap").stdout.splitlines()[0]


def place(file, text, function):
    return f"{file}:{line_with(text, HERE / file)} ({function})"


@pytest.mark.parametrize(
    ("way", "status", "account", "text", "function"),
    [
        ("fault", -11, "was killed by signal 11 (Segmentation fault)", "*nowhere = 1", "fault"),
        ("threads", -11, "was killed by signal 11 (Segmentation fault)", "*nowhere = 1", "fault"),
        ("abort", -6, "was killed by signal 6 (Aborted)", "abort();", "main"),
        ("exit", 3, "exited with status 3", "exit(3)", "main"),
    ],
)
def test_a_program_dies_at_its_line(way, status, account, text, function):
    profile(program("dying"), way, status=status)
    line = first_line()
    assert line.startswith(f"The program died: it {account} at ")
    assert line.endswith(place("dying.c", text, function) + ".")


def test_a_program_that_aborts_inside_the_allocator_still_ends():
    profile(program("dying"), "heap", status=-signal.SIGABRT)
    assert first_line().startswith("The program died: it was killed by signal 6 (Aborted)")


@pytest.mark.parametrize("way", ["healthy", "recover", "recover_later"])
def test_a_program_that_ends_well_has_not_died(way):
    profile(program("dying"), way)
    assert "died" not in accelkit("report", "cap").stdout


def test_a_script_that_fails_after_its_program_blames_no_line():
    profile("sh", "-c", f"{program('dying')}; exit 4", status=4)
    assert "died" not in accelkit("report", "cap").stdout


def test_a_fault_is_found_behind_a_script_that_hides_it():
    profile("sh", "-c", f"{program('dying')} fault || exit 1", status=1)
    assert "signal 11" in first_line()


def test_a_job_that_is_asked_to_stop_has_no_culprit():
    with subprocess.Popen([*PROFILE, program("dying"), "wait"], stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.terminate()
    assert first_line().startswith("The job was stopped from outside, by signal 15 (Terminated)")


@pytest.mark.parametrize("inside", [True, False], ids=["inside", "outside"])
@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
@pytest.mark.parametrize(
    ("way", "account", "text"),
    [
        ("fault", "was killed by signal 11", "*nowhere = 1"),
        ("abort", "called MPI_Abort with status 5", "MPI_Abort"),
        ("exit", "exited with status 3", "exit(3)"),
        ("kill", "was killed", "MPI_Allreduce"),
    ],
)
def test_the_rank_that_died_first_is_named(monkeypatch, mpi, inside, way, account, text):
    use_this_host_only(monkeypatch)
    launcher = [f"mpirun.{mpi}", "-n", 2]
    command = [*launcher, *PROFILE] if inside else [*PROFILE, *launcher]
    assert run(*command, program(f"dying_rank_{mpi}"), way, status=None).returncode != 0
    warnings = accelkit("report", "cap").stderr
    assert warnings.count("The launcher ") == (0 if inside else 1)
    assert inside or "The program " not in warnings
    line = first_line()
    if way == "kill" and not inside and "the order is not certain" in line:
        return  # On a busy host, the launcher may end the other rank first.
    assert re.match(f"Rank 1 died( first)?: it {account}", line), line
    # A launcher may kill `profile` with the rank, before it has looked up the lines.
    assert f"dying_rank.c:{line_with(text, HERE / 'dying_rank.c')} " in line or (
        inside and "+0x" in line
    )
    assert "straggler" not in accelkit("report", "cap").stdout


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_healthy_ranks_have_not_died(monkeypatch, mpi):
    use_this_host_only(monkeypatch)
    result = profile(f"mpirun.{mpi}", "-n", 2, program(f"dying_rank_{mpi}"), "healthy")
    assert "died" not in result.stderr and "stopped" not in result.stderr


def test_open_mpi_still_prints_its_backtrace(monkeypatch):
    use_this_host_only(monkeypatch)
    result = profile("mpirun.openmpi", "-n", 2, program("dying_rank_openmpi"), "fault", status=139)
    assert "Failing at address: (nil)" in result.stderr


@pytest.fixture
def small_control_group():
    """A control group with 200 MB, inside this process's own. It needs root."""
    groups = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().split())
    is_unified = "memory" not in groups
    parent = (
        f"/sys/fs/cgroup{groups['']}" if is_unified else f"/sys/fs/cgroup/memory{groups['memory']}"
    )
    group = Path(parent, f"accelkit-test-{os.getpid()}")
    try:
        group.mkdir()
    except OSError as error:
        pytest.skip(f"no control group can be made: {error}")
    try:
        limit = group / ("memory.max" if is_unified else "memory.limit_in_bytes")
        if not limit.exists():
            pytest.skip("this process's control group hands no memory controller down")
        limit.write_text("200M")
        yield group
    finally:
        group.rmdir()


@pytest.mark.slow
def test_the_kernels_out_of_memory_killer_is_named(small_control_group):
    script = 'echo $$ >"$0/cgroup.procs" && exec "$1" memory'
    profile("sh", "-c", script, small_control_group, program("dying"), status=-signal.SIGKILL)
    assert first_line().startswith("The program died: it was killed by the kernel's out-of-memory")
