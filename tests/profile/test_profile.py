import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ACCELKIT, accelkit, kernel_counts, profile, program, run

COUNTS_SIGNALS = """
import os, signal, sys, time
reader, writer = os.pipe2(os.O_NONBLOCK)
signal.set_wakeup_fd(writer)
signal.signal(int(sys.argv[1]), lambda *_: None)
print(os.getpid(), flush=True)
time.sleep(0.7)
print(len(os.read(reader, 100)))
"""


def start(*command):
    return subprocess.Popen(
        [ACCELKIT, "profile", "-o", "cap", "--", *map(str, command)],
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def test_arguments_input_output_and_status_pass_through():
    words = ["", "-o", "--", "[a,b]", "a b", "$HOME", "--help"]
    script = "import sys; print(sys.argv[1:], sys.stdin.read()); sys.exit(42)"
    assert (
        profile(sys.executable, "-c", script, *words, input="in", status=42).stdout
        == f"{words} in\n"
    )


def test_options_after_the_program_are_its_own():
    assert accelkit("profile", "-q", "echo", "-o", "x").stdout == "-o x\n"


def test_the_program_starts_as_it_would_have():
    def ignore_some():
        for number in (signal.SIGHUP, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)

    for command in [
        ["grep", "^Sig[BI]\\|^Cpus_allowed:", "/proc/self/status"],
        ["ls", "/proc/self/fd"],
    ]:
        ours = profile(*command, flags=["--force"], preexec_fn=ignore_some)
        assert ours.stdout == run(*command, preexec_fn=ignore_some).stdout


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGIO])
def test_a_signal_arrives_exactly_once(send, number):
    with start(sys.executable, "-c", COUNTS_SIGNALS, int(number)) as job:
        job.stdout.readline()
        send(job.pid, number)
        assert job.stdout.read() == "1\n" and job.wait() == 0


def test_death_by_a_signal_is_passed_on():
    profile("sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)


def test_killing_accelkit_leaves_no_orphan():
    with start("sh", "-c", "echo up; exec sleep 100") as job:
        job.stdout.readline()
        job.kill()
        assert job.communicate(timeout=10)[0] == ""


def test_a_program_that_cannot_run_costs_no_capture():
    profile(program("known"))
    Path("text").touch()
    assert "not found" in profile("no-such-program", flags=["--force"], status=127).stderr
    assert "not an executable" in profile("./text", flags=["--force"], status=126).stderr
    assert kernel_counts("cap")["vadd"] == 3


def test_nothing_attached_is_explained():
    message = profile("true").stderr
    assert "nothing was recorded" in message and "loader" in message and "busy" not in message
    assert "OpenCL, its memory accesses need -d oclgrind" in message


def test_a_program_that_failed_at_once_needs_no_other_explanation():
    message = profile("false", status=1).stderr
    assert "false exited with status 1 before" in message and "loader" not in message


@pytest.mark.parametrize("flags", [["-d", "cuda"], ["-d", "nvc", "-t", "memory"]])
def test_a_back_end_for_an_absent_driver_runs_nothing(flags):
    has_driver = Path("/dev/nvidiactl").exists()
    message = profile("touch", "ran", flags=flags, status=0 if has_driver else 1).stderr
    assert ("no NVIDIA driver" in message) != has_driver == bool(os.listdir())


def test_a_launcher_may_start_its_ranks_where_the_driver_is():
    message = profile("mpirun.mpich", "-n", 1, "touch", "ran", flags=["-d", "cuda"]).stderr
    assert Path("ran").exists()
    assert ("on other machines" in message) != Path("/dev/nvidiactl").exists()


@pytest.mark.parametrize("script", ["exit 3", "kill -SEGV $$"])
def test_a_failed_programs_empty_capture_does_not_take_the_name(script):
    profile("sh", "-c", script, status=None)
    accelkit("profile", "sh", "-c", script, status=None)
    assert not list(Path().glob("*.accelkit")) and not Path("cap").exists()


def test_a_failed_launchs_empty_capture_is_replaced():
    launch = ["mpirun.mpich", "-n", 2, ACCELKIT, "profile", "-o", "cap", "--"]
    # One rank dies along with its `profile`, so no rank is the last to finish.
    script = "[ $PMI_RANK = 0 ] && exit 3; until [ -e cap/finished/0 ]; do sleep 0.01; done; "
    run(*launch, "sh", "-c", script + "kill -KILL $PPID", status=None)
    assert Path("cap/rank-1").exists()
    run(*launch, program("known"))
    assert kernel_counts("cap")["vadd"] == 6


def test_a_failed_programs_records_keep_their_name():
    profile("sh", "-c", '"$0"; exit 3', program("known"), status=3)
    assert "--force" in profile("true", status=1).stderr
    assert "The program exited with status 3." in accelkit("report", "cap").stderr


@pytest.mark.parametrize(
    "wrapper",
    [
        [ACCELKIT, "run", "--"],
        [ACCELKIT, "run", "-n", 1],
        [ACCELKIT, "run", "-n", 2, "--"],
        ["env", "A=1", "timeout", 60, "prlimit", "--core=0"],
    ],
)
def test_the_capture_is_named_for_the_program_under_a_wrapper(wrapper):
    result = accelkit("profile", "--", *wrapper, program("known"), "true")
    assert os.listdir() == ["known-1.accelkit"] and "known ran for" in result.stderr


def test_a_capture_is_replaced_only_when_asked_and_only_its_own_files():
    profile(program("known"))
    Path("cap/notes.txt").write_text("mine")
    assert "--force" in profile("touch", "ran", status=1).stderr
    assert not Path("ran").exists() and kernel_counts("cap")["vadd"] == 3
    profile(program("launches"), 1, flags=["--force"])
    assert kernel_counts("cap") == {"tick": 2} and Path("cap/notes.txt").read_text() == "mine"


def test_force_spares_other_folders_and_running_jobs():
    Path("work").mkdir()
    Path("work/capture.txt").write_text("mine")
    assert "not a capture" in accelkit("profile", "--force", "-o", "work", "true", status=1).stderr
    with start("sh", "-c", "echo up; exec sleep 100") as job:
        job.stdout.readline()
        assert "running job" in profile("true", flags=["--force"], status=1).stderr
        job.kill()


def test_default_names_are_numbered():
    for _ in range(2):
        accelkit("profile", "true")
    assert sorted(os.listdir()) == ["true-1.accelkit", "true-2.accelkit"]


def test_a_capture_holds_no_arguments_and_only_listed_variables():
    profile(
        program("known"), "--token=hunter2", env={"API_TOKEN": "hunter2", "OMP_PLACES": "cores"}
    )
    stored = b"".join(file.read_bytes() for file in Path("cap").rglob("*") if file.is_file())
    assert b"hunter2" not in stored and b"cores" in stored and os.getcwdb() not in stored


def test_the_users_layers_stay():
    assert profile("printenv", "OPENCL_LAYERS", env={"OPENCL_LAYERS": "x.so"}).stdout.endswith(
        ".so:x.so\n"
    )


@pytest.mark.parametrize("flags", [["-d", "nope"], ["--max-size", "lots"], ["--max-size", "5"]])
def test_bad_usage_runs_nothing(flags):
    profile("touch", "ran", flags=flags, status=2)
    assert os.listdir() == []


def test_a_missing_interpreter_leaves_no_capture():
    Path("script").write_text("#!/nope\n")
    Path("script").chmod(0o755)
    assert "interpreter" in profile("./script", status=127).stderr
    assert os.listdir() == ["script"]


def test_closing_stdout_is_seen_at_once():
    with start("sh", "-c", "exec >&-; exec sleep 100") as job:
        assert job.stdout.read() == "" and job.poll() is None
        job.kill()


def test_a_signal_for_the_parent_reaches_the_parent():
    script = (
        """trap 'echo ready' USR1; "$0" profile -- sh -c 'kill -USR1 $PPID; sleep 0.5; echo on'"""
    )
    assert run("sh", "-c", script, ACCELKIT).stdout == "on\nready\n"


def test_children_that_outlive_the_program_are_said_and_protected():
    script = '"$0" pauses-then-dies 1 >/dev/null 2>&1 & sleep 0.2'
    assert "still being recorded" in profile("sh", "-c", script, program("ranges")).stderr
    assert "running job" in profile("true", flags=["--force"], status=1).stderr


def test_a_sanitized_program_with_options_of_its_own_still_starts():
    run("cc", "-fsanitize=address", "-xc", "-", "-o", "app", input="int main(void) { return 5; }")
    profile("env", "ASAN_OPTIONS=detect_leaks=0", "./app", status=5)


def test_without_mpi_nothing_is_preloaded():
    profile("printenv", "LD_PRELOAD", "ASAN_OPTIONS", flags=["--no-mpi"], status=1)
    assert "libaccelkit_mpi" not in profile("env", flags=["--no-mpi", "--force"]).stdout
