"""`run -n` starts ranks, and leaves none behind."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import ACCELKIT, accelkit
from nodes import CPUS, PROBE, probed

# Each rank leaves a daemon in a session of its own, and notes both processes.
WITH_DAEMON = "setsid sleep 600 & echo $$ $! > t$RANK; mv t$RANK pids$RANK; "


@pytest.fixture
def node(node, monkeypatch):
    monkeypatch.setenv("HWLOC_FSROOT", str(node.root))
    return node


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def survivors():
    pids = [pid for file in Path().glob("pids*") for pid in file.read_text().split()]
    assert len(pids) == 4
    return [pid for pid in pids if Path("/proc", pid).exists()]


def start(script, *options):
    job = subprocess.Popen(
        [ACCELKIT, "run", "-n", "2", *options, "sh", "-c", script], start_new_session=True
    )
    wait_until(lambda: len(list(Path().glob("pids*"))) == 2)
    return job


def test_ranks_have_torchruns_variables_and_sit_beside_their_gpu(crossed):
    lines = accelkit("run", "-n", 2, *PROBE).stdout.splitlines()
    ranks = sorted(map(probed, lines), key=lambda rank: rank[1]["RANK"])
    assert [cpus for cpus, _ in ranks] == [CPUS[1:], CPUS[:1]]
    for number, (_, env) in enumerate(ranks):
        assert (
            env["LOCAL_RANK"] == str(number) and env["WORLD_SIZE"] == env["LOCAL_WORLD_SIZE"] == "2"
        )
        assert env["OMP_NUM_THREADS"] == "1" and "CUDA_VISIBLE_DEVICES" not in env
        assert (
            env["MASTER_ADDR"] == "127.0.0.1" and env["MASTER_PORT"] == ranks[0][1]["MASTER_PORT"]
        )
    masked = accelkit("run", "-n", 2, "--gpu-mask", "on", "printenv", "CUDA_VISIBLE_DEVICES")
    assert sorted(masked.stdout.split()) == ["0", "1"]


def test_only_the_first_rank_reads_our_input():
    result = accelkit("run", "-n", 3, "sh", "-c", 'echo "$RANK:$(cat)"', input="text")
    assert sorted(result.stdout.split()) == ["0:text", "1:", "2:"]


@pytest.mark.parametrize(("failure", "status"), [("exit 3", 3), ("kill -KILL $$", -9)])
def test_a_failure_ends_all(failure, status):
    script = (
        WITH_DAEMON + f"[ $RANK = 0 ] && wait; until [ -e pids0 ]; do sleep 0.01; done; {failure}"
    )
    result = accelkit("run", "-n", 2, "sh", "-c", script, status=status)
    assert "rank 1 " in result.stderr and result.stderr.count("\n") == 1 and survivors() == []


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_ends_all(send, number):
    # Nothing outlives a SIGKILL to the whole group but what has left the group.
    job = start(
        WITH_DAEMON.replace(
            "setsid", "" if number == signal.SIGKILL and send == os.killpg else "setsid"
        )
        + "wait"
    )
    send(job.pid, number)
    assert job.wait(30) == -number
    if number == signal.SIGKILL:
        wait_until(lambda: survivors() == [])
    assert survivors() == []


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ranks_get_a_signal_once_and_may_finish(send):
    script = (
        "trap 'echo usr1 >> log$RANK' USR1; trap 'echo term >> log$RANK; left=5' TERM; left=-1; "
    )
    job = start(
        script + WITH_DAEMON + "while [ $left != 0 ]; do sleep 0.1; left=$((left - 1)); done"
    )
    send(job.pid, signal.SIGUSR1)
    wait_until(lambda: len(list(Path().glob("log*"))) == 2)
    send(job.pid, signal.SIGTERM)
    assert job.wait(30) == 0 and survivors() == []
    assert [Path(f"log{rank}").read_text() for rank in (0, 1)] == ["usr1\nterm\n"] * 2


def test_ranks_that_will_not_end_are_killed():
    job = start("trap '' TERM; " + WITH_DAEMON + "wait", "--grace", "100ms")
    job.terminate()
    assert job.wait(30) == -signal.SIGKILL and survivors() == []


def test_not_inside_a_launcher():
    env = {"PALS_LOCAL_RANKID": "0", "PALS_LOCAL_SIZE": "2"}
    assert "leave out -n" in accelkit("run", "-n", 2, "true", env=env, status=2).stderr
    env = {"PALS_LOCAL_RANKID": "0", "PALS_LOCAL_SIZE": "1", "PALS_RANKID": "2", "PMI_SIZE": "4"}
    assert "one of 4 ranks" in accelkit("run", "-n", 2, "true", env=env, status=2).stderr
