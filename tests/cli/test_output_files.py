"""What commands do to a file that has their output's name, and to the folder around it."""

import os
import signal
import stat
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import ACCELKIT, accelkit

WRITERS = {
    "out.csv": ["report", "t.json"],
    "out.html": ["report", "t.json"],
    "out.md": ["diff", "t.json", "t.json"],
    "out.sqlite": ["export", "t.json"],
    "out.pftrace": ["export", "t.json"],
}
ACL = "system.posix_acl_access"


def write_trace(events):
    event = '{"ph":"X","name":"a","pid":1,"tid":1,"ts":%d,"dur":5}'
    Path("t.json").write_text("[" + ",".join(event % (10 * i) for i in range(events)) + "]")


@pytest.fixture(autouse=True)
def trace():
    write_trace(1)


def replace(name, **options):
    return accelkit(*WRITERS[name], "--force-overwrite", "-o", name, **options)


def drafts():
    return sorted(Path().glob(".*.part"))


@contextmanager
def stopped_while_writing(*arguments):
    """Runs accelkit until its draft exists, and stops it there."""
    write_trace(100_000)
    for _ in range(20):
        command = [ACCELKIT, *arguments, "t.json"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                while process.poll() is None and not drafts():
                    pass
                process.send_signal(signal.SIGSTOP)
                if process.returncode is None:
                    os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                if drafts() and not any(Path().glob("out*")):
                    yield process
                    return
            finally:
                process.kill()
        for path in [*drafts(), *Path().glob("out*")]:
            path.unlink()
    pytest.fail("it was never seen writing")


@pytest.mark.parametrize(
    "arguments",
    [
        ["export", "-o", "out.sqlite"],
        ["export", "-o", "out.pftrace"],
        ["report", "-r", "range_list", "-o", "out.csv"],
    ],
)
def test_a_file_that_appears_meanwhile_is_not_replaced(arguments):
    with stopped_while_writing(*arguments) as process:
        Path(arguments[-1]).write_text("the other job's")
        process.send_signal(signal.SIGCONT)
        assert "--force-overwrite" in process.communicate()[1] and process.returncode == 1
    assert Path(arguments[-1]).read_text() == "the other job's" and not drafts()


def test_a_killed_commands_draft_is_removed_and_a_running_ones_is_not():
    with stopped_while_writing("export", "-o", "out.sqlite"):
        accelkit("report", "-r", "ranges", "-o", "first.csv", "t.json")
        assert len(drafts()) == 1
    assert len(drafts()) == 1
    accelkit("report", "-r", "ranges", "-o", "second.csv", "t.json")
    assert not drafts()


def test_another_hosts_draft_is_removed_only_when_it_is_old():
    fresh, old = (Path(f".accelkit-0123456789abcdef-999999999-{n}.part") for n in (1, 2))
    for path in (fresh, old, Path(".other.part")):
        path.touch()
        if path != fresh:
            os.utime(path, (0, 0))
    replace("out.csv")
    assert drafts() == [fresh, Path(".other.part")]


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_owner(name, mode):
    replace(name, umask=0o022)
    assert stat.S_IMODE(os.stat(name).st_mode) == 0o644
    os.chmod(name, mode)
    if os.geteuid() == 0:
        os.chown(name, 1234, 5678)
    before = os.stat(name)
    replace(name, umask=0o022)
    after = os.stat(name)
    assert after.st_ino != before.st_ino and stat.S_IMODE(after.st_mode) == mode
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)


def test_a_replaced_file_keeps_its_access_control_list():
    # The owner may write, user 1234 may read, and the file's group may do nothing.
    entries = [(0x01, 6, -1), (0x02, 4, 1234), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    Path("out.csv").touch()
    try:
        os.setxattr("out.csv", ACL, acl)
    except OSError:
        pytest.skip("this file system has no access control lists")
    replace("out.csv")
    assert os.getxattr("out.csv", ACL) == acl and os.path.getsize("out.csv") > 0


@pytest.mark.parametrize("name", WRITERS)
def test_a_symbolic_link_is_written_through_and_stays(name):
    Path("far").mkdir()
    Path("far/link").symlink_to("real")
    Path(name).symlink_to("far/link")
    assert "exists" in accelkit(*WRITERS[name], "-o", name, status=1).stderr
    replace(name)
    Path("far/real").chmod(0o600)
    replace(name)
    assert Path(name).is_symlink() and Path("far/link").is_symlink()
    assert stat.S_IMODE(os.stat("far/real").st_mode) == 0o600 and os.path.getsize("far/real") > 0


@pytest.mark.parametrize("name", ["out.csv", "out.sqlite"])
@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda name: os.symlink(name, name)])
def test_only_a_regular_file_is_replaced(name, make):
    make(name)
    before = os.lstat(name)
    result = replace(name, status=None)
    assert result.returncode in (1, 2) and name in result.stderr
    assert os.lstat(name).st_ino == before.st_ino and not drafts()


@pytest.mark.parametrize(
    ("arguments", "written"),
    [
        ("-o lr=1,bs=8.html", ["lr=1,bs=8.html"]),
        ("-r ranges -o a,b", ["a,b_ranges.csv"]),
        ("-r ranges,steps -o a,b,c.md", ["a,b,c.md"]),
        ("-r ranges,steps -o a,b.csv -o c,d.csv", ["a,b.csv", "c,d.csv"]),
        ("-r ranges,steps -o x,y/out.md", ["x,y/out.md"]),
        ("-r ranges,steps -o a.csv,b.json", ["a.csv", "b.json"]),
        ("-r ranges,steps -o a,b", ["a_ranges.csv", "b_steps.csv"]),
    ],
)
def test_a_comma_in_a_name_is_told_from_a_list(arguments, written):
    Path("x,y").mkdir()
    accelkit("report", *arguments.split(), "t.json")
    assert sorted(str(path) for path in Path().rglob("*.*")) == sorted([*written, "t.json"])


def test_a_list_of_outputs_still_needs_as_many_reports():
    assert "more entries" in accelkit("report", "-o", "a.csv,b.csv", "t.json", status=2).stderr
    assert accelkit("report", "-r", "ranges", "-o", "@echo a,b", "t.json").stdout == "a,b\n"
