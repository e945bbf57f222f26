"""Samples of Python's threads. A script stays on a line until the capture shows it there."""

import os
import sys
import textwrap
from pathlib import Path

import pytest

from harness import ACCELKIT, run
from lines import select

pytestmark = pytest.mark.records

# The sampler's thread sleeps once for each sample, so this waits for samples and not for a time.
PRELUDE = """\
import ctypes, glob, os, sys, threading, time
from marks import mark
def samples_taken():
    for task in glob.glob("/proc/self/task/*"):
        with open(task + "/comm") as name, open(task + "/status") as status:
            if name.read() == "accelkit\\n":
                return int(status.read().split("\\nvoluntary_ctxt_switches:")[1].split()[0])
    return 0
def be_sampled(count=20, pause=time.sleep):
    until = samples_taken() + count
    while samples_taken() < until:
        pause(0.03)
mark(b"start")
"""


@pytest.fixture
def sample(profile_script):
    return lambda python, source, **options: profile_script(
        python, PRELUDE + textwrap.dedent(source), **options
    )


def time_in(function, columns="sum(duration), sum(cpu_time)"):
    return select(f"select {columns} from samples where stack like '%({function})%'")[0]


def test_threads_that_sleep_and_that_hold_the_gil(python, sample):
    source = """
        def spin(seconds):
            until = time.thread_time() + seconds
            while time.thread_time() < until: pass
        def hold_the_gil(seconds): ctypes.PyDLL(None).usleep(int(seconds * 1e6))
        def wait(): done.wait()
        done = threading.Event()
        thread = threading.Thread(target=wait)
        thread.start()
        for pause in (spin, hold_the_gil):
            be_sampled(pause=pause)
        done.set()
        thread.join()
    """
    sample(python, source)
    spinning, holding, waiting = map(time_in, ("spin", "hold_the_gil", "wait"))
    assert spinning[1] / spinning[0] > 2 * holding[1] / holding[0]
    assert waiting[0] > 0.9 * (spinning[0] + holding[0]) and waiting[1] < 0.1 * waiting[0]
    # Equal samples make one row for each second.
    (rows,) = select("select count(*) from samples where function = 'wait'")[0]
    assert rows <= 4 + waiting[0] / 1e9
    overlaps = """select count(*) from samples a join samples b
        on a.tid = b.tid and a.start < b.start and b.start < a.start + a.duration"""
    assert select(overlaps) == [(0,)]


def test_threads_keep_their_ids_if_the_process_id_is_half_of_a_pointer(profile_script):
    """Without address randomisation, the upper half of x86-64's pointers is 32767."""
    unshare = ["unshare", "--pid", "--fork", "--mount-proc"]
    unshare += ["--map-root-user"] if os.geteuid() else []
    choose_pid = "echo 32766 > /proc/sys/kernel/ns_last_pid"
    if run(*unshare, "sh", "-c", choose_pid, status=None).returncode:
        pytest.skip("this system does not let a test choose a process id")
    Path("python").write_text(f'#!/bin/sh\n{choose_pid}\nsetarch -R {sys.executable} "$@"; true')
    Path("python").chmod(0o755)
    source = """
        def wait(): threading.Event().wait()
        threading.Thread(target=wait, daemon=True).start()
        be_sampled()
    """
    Path("script.py").write_text(PRELUDE + textwrap.dedent(source))
    run(*unshare, ACCELKIT, "profile", "-q", "-o", "cap", "--", "./python", "script.py")
    assert time_in("be_sampled", "distinct tid") == (32767,)
    assert time_in("wait", "max(tid = 32767)") == (0,)


@pytest.mark.parametrize("env", [{}, {"ACCELKIT_WRITE_IN_BATCHES": "1"}])
def test_forks_see_one_thread_and_both_sides_are_sampled(python, sample, env):
    source = """
        import pickle, warnings
        warnings.simplefilter("error")
        def in_child(): be_sampled()
        def in_parent(): be_sampled()
        be_sampled()
        os.register_at_fork(after_in_parent=lambda: print(len(os.listdir("/proc/self/task"))))
        if os.fork() == 0:
            in_child()
            os._exit(0)
        in_parent()
        os.wait()
        print(os.fork, pickle.loads(pickle.dumps(os._exit)) is os._exit)
    """
    result = sample(python, source, env=env)
    assert result.stdout == "1\n<built-in function fork> True\n"
    assert "last 50 ms" not in result.stderr
    assert time_in("in_child", "count(distinct pid)") == (1,)
    assert time_in("in_child", "min(pid)") != time_in("in_parent", "min(pid)") != (None,)


def test_a_child_that_ends_at_once_makes_no_samples_of_its_parent(sample):
    source = """
        def in_parent(): be_sampled()
        in_parent()
        for _ in range(3):
            if os.fork() == 0:
                os._exit(0)
            os.wait()
    """
    sample(sys.executable, source)
    assert time_in("in_parent", "count(distinct pid)") == (1,)


def test_no_system_call_is_interrupted(sample):
    sample(sys.executable, "be_sampled(pause=lambda _: ctypes.CDLL(None).usleep(30_000) and 1 / 0)")
    assert time_in("<lambda>", "count(*) > 0") == (1,)


def test_a_hang_shows_after_a_kill(sample):
    source = f"""
        import subprocess
        def hang(): threading.Event().wait()
        threading.Thread(target=hang).start()
        sql = "select count(*) as n from samples where function = 'hang' having n > 0"
        command = ["{ACCELKIT}", "query", "-f", "json", sql, "cap"]
        while b'"n"' not in subprocess.run(command, capture_output=True).stdout:
            time.sleep(0.2)
        os.kill(os.getpid(), 9)
    """
    sample(sys.executable, source, status=None)
    assert time_in("hang")[0] >= 1e9


def test_only_the_window_is_sampled(sample):
    source = f"""
        import subprocess
        def switch(option): subprocess.run(["{ACCELKIT}", "profile", option, "cap"], check=True)
        def before(): be_sampled()
        def during(): be_sampled(30)
        def after(): be_sampled()
        before()
        switch("--start")
        during()
        switch("--stop")
        be_sampled(30)
        after()
    """
    sample(sys.executable, source, flags=["--trigger", "manual"])
    counts = [time_in(function, "count(*) > 0") for function in ("before", "during", "after")]
    assert counts == [(0,), (1,), (0,)]


def test_no_stacks_leaves_the_interpreter_alone(profile_script):
    source = "from marks import *; mark(b'x'); print(len(os.listdir('/proc/self/task')))"
    result = profile_script(sys.executable, source, flags=["--no-stacks"])
    assert result.stdout == "1\n" and "not recorded" not in result.stderr
    assert select("select stack from calls") == [(None,)]
    assert list(Path("cap").glob("*/python-*")) == []


def test_a_python_that_calls_no_collector_has_no_sampler():
    script = "import os; print(len(os.listdir('/proc/self/task')))"
    assert run(ACCELKIT, "profile", "--", sys.executable, "-c", script).stdout == "1\n"


def test_a_short_call_is_never_sampled_without_its_callers(python, sample):
    source = """
        def leaf(): return 1
        def call(seconds):
            until = time.thread_time() + seconds
            while time.thread_time() < until:
                for _ in range(1000): sum(n for n in (1, 2)); leaf()
        be_sampled(count=100, pause=call)
    """
    sample(python, source)
    orphans = "function in ('leaf', '<genexpr>') and stack not like '%(call);%'"
    assert select(f"select count(*) from samples where {orphans}") == [(0,)]
    assert time_in("call")[0] > 0


def test_a_generator_is_never_sampled_without_its_callers(python, sample):
    source = """
        def add_up(seconds):
            until = time.thread_time() + seconds
            while time.thread_time() < until: sum(n for n in range(10_000))
        be_sampled(pause=add_up)
    """
    sample(python, source)
    orphans = "select count(*) from samples where function = '<genexpr>' and stack not like '%;%'"
    assert select(orphans) == [(0,)] and time_in("add_up")[0] > 0
