"""Records that wait on a local disk reach the capture, and nothing of them is left behind."""

import os
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

from harness import ACCELKIT, accelkit, kernel_counts, profile, program, range_counts, run


@pytest.fixture(autouse=True)
def local(monkeypatch):
    folder = Path("local").absolute()
    folder.mkdir()
    monkeypatch.setenv("ACCELKIT_STAGING_DIR", str(folder))
    return folder


def wait_until(is_met):
    deadline = time.monotonic() + 60
    while not is_met():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_empty(folder):
    return not any(folder.iterdir())


def start(script, *flags):
    """Starts a job in which $0 is ranges.c, and waits for its first line."""
    command = [
        ACCELKIT,
        "profile",
        "-o",
        "cap",
        *flags,
        "--",
        "sh",
        "-c",
        script,
        program("ranges"),
    ]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    job = subprocess.Popen(command, **pipes, text=True, start_new_session=True)
    job.stdout.readline()
    return job


def copier_of(local):
    """The process that holds this test's staging folder open, and is named as the copier is."""
    (folder,) = local.iterdir()
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "comm").read_text() == "capture-copier\n" and any(
                link.readlink() == folder for link in (process / "fd").iterdir()
            ):
                return int(process.name)
        except OSError:
            continue
    raise AssertionError("there is no copier")


def ticks():
    return range_counts("cap").get(":tick", 0)


def test_records_are_staged_in_private_and_copied_while_the_job_runs(local):
    with start('"$0" plain 200000; read line; "$0" plain 7') as job:
        (folder,) = local.iterdir()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        (staged,) = folder.glob("rank-0/nvtx-*.rec")
        wait_until(lambda: ticks() == 200000)
        wait_until(lambda: staged.stat().st_blocks * 512 < staged.stat().st_size / 3)
        assert "running job" in profile("true", flags=["--force"], status=1).stderr
        _, errors = job.communicate("\n")
    assert ticks() == 200007 and is_empty(local) and "still being recorded" not in errors
    assert accelkit("report", "cap").stderr == ""
    assert len(Path("cap/rank-0/file-list").read_text().split()) == len(
        list(Path().glob("cap/*/*.rec"))
    )


def test_a_killed_program_loses_nothing(local):
    result = profile(program("steps"), 200, "kill", status=-signal.SIGKILL)
    assert kernel_counts("cap") == {"tick": 600} and is_empty(local)
    assert "last 50 ms" not in result.stderr


def test_a_killed_process_group_loses_nothing(local):
    with start('exec "$0" endless') as job:
        os.killpg(job.pid, signal.SIGKILL)
        done = int(("0 " + job.stdout.read()).split()[-1])
    wait_until(lambda: is_empty(local))
    assert ticks() >= max(done, 1)
    assert "has no end" in accelkit("report", "cap").stderr


def test_a_lost_node_leaves_what_was_copied_and_the_next_run_clears_up(local):
    with start('"$0" plain 5000; read line; "$0" plain 7; read line') as job:
        wait_until(lambda: ticks() == 5000)
        os.kill(copier_of(local), signal.SIGKILL)
        print(file=job.stdin, flush=True)
        job.stdout.readline()
        os.killpg(job.pid, signal.SIGKILL)
    warnings = accelkit("report", "cap").stderr
    assert ticks() == 5000 and "has no end" in warnings and "damaged" not in warnings
    (left,) = local.iterdir()
    os.utime(left, (0, 0))
    accelkit("profile", "-o", "next", "--", program("ranges"), "plain", 1)
    assert is_empty(local)


def test_the_folder_of_a_running_job_is_not_cleared_up(local):
    with start('"$0" plain 5; read line; "$0" plain 7') as job:
        os.utime(next(local.iterdir()), (0, 0))
        accelkit("profile", "-o", "next", "--", program("ranges"), "plain", 1)
        job.communicate("\n")
    assert ticks() == 12


def test_a_killed_copier_is_a_loss(local):
    with start('echo; read line; "$0" plain 7') as job:
        os.kill(copier_of(local), signal.SIGKILL)
        _, errors = job.communicate("\n")
    assert job.returncode == 0 and "later ones are missing" in errors and is_empty(local)


def test_processes_that_outlive_the_program_go_on_recording(local):
    os.mkfifo("progress")
    script = """{ "$0" endless >progress & echo $! >pid; wait; "$0" forks 1; touch ended; } \
                >/dev/null 2>&1 & until [ -e go ]; do sleep 0.02; done"""
    command = [ACCELKIT, "profile", "-o", "cap", "--", "sh", "-c", script, program("ranges")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as job, open("progress") as progress:
        progress.readline()
        Path("go").touch()
        job.wait()
        assert not is_empty(local)
        later = ticks() + 20000
        while int(progress.readline()) < later:
            pass
        os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    wait_until(lambda: is_empty(local) and Path("ended").exists())
    assert ticks() >= later and ":around" in range_counts("cap")


def test_a_host_without_the_folder_writes_to_the_capture(local):
    script = """ACCELKIT_CAPTURE_STAGING="$PWD/absent" "$0" plain 9; ls cap/rank-0"""
    assert "nvtx-" in profile("sh", "-c", script, program("ranges")).stdout
    assert ticks() == 9 and not Path("absent").exists()


def test_a_manual_recording(local):
    with start('echo; while read line; do "$0" plain 5; done', "--trigger", "manual") as job:
        for switch in ("--start", "--stop"):
            accelkit("profile", switch, "cap")
            print(file=job.stdin, flush=True)
            job.stdout.readline()
        wait_until(lambda: ticks() == 5)
        job.communicate()
    assert ticks() == 5 and is_empty(local)


def test_each_ranks_stored_result_is_valid(local):
    mpirun = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    run(*mpirun, ACCELKIT, "profile", "-o", "cap", "--", program("steps"), 40)
    expected = accelkit("report", "cap").stdout
    for file in Path("cap").glob("*/opencl-*.rec"):
        before = file.stat()
        with file.open("r+b") as records:
            records.seek(4096)
            records.write(bytes(before.st_size - 4096))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert accelkit("report", "cap").stdout == expected and is_empty(local)
    profile(program("ranges"), "plain", 1, flags=["--force"])
    assert not list(Path("cap").glob("*/overview.cache"))


def test_a_capture_that_is_deleted_is_not_made_again(local):
    with start('"$0" plain 9; read line; exit 4') as job:
        shutil.rmtree("cap")
        job.communicate("\n")
    assert job.returncode == 4 and not Path("cap").exists() and is_empty(local)


def test_a_place_that_cannot_be_used_is_named():
    result = profile(program("ranges"), "plain", 9, env={"ACCELKIT_STAGING_DIR": "absent"})
    assert "ACCELKIT_STAGING_DIR is absent" in result.stderr and ticks() == 9
