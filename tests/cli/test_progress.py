"""Long work shows a status line on a terminal, and only there."""

import os
import pty
import subprocess

import pytest

from harness import ACCELKIT, BUILD

pytestmark = pytest.mark.records  # by LD_PRELOAD, as collectors are

ERASE = "\r\x1b[K"
SLOW = {"LD_PRELOAD": str(BUILD / "tests/programs/libslow_work.so"), "TERM": "xterm"}


@pytest.fixture
def trace(export):
    export.kernel("k", 0, 5)
    return str(export)


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    subprocess.run(
        [ACCELKIT, *arguments], stdout=theirs, stderr=theirs, env=os.environ | SLOW, check=True
    )
    os.write(theirs, b"\0")
    text = b""
    while not text.endswith(b"\0"):
        text += os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return text.decode()


@pytest.mark.parametrize(
    ("command", "result"),
    [(["report"], "The recording lasted"), (["export", "-o", "x.pftrace"], "accelkit: wrote")],
)
def test_the_line_is_erased_before_the_result(trace, command, result):
    nothing, first, *_, last = on_terminal(*command, trace).split(ERASE)
    assert (nothing, first) == ("", "1 s: reading t.sqlite")
    assert last.startswith(result)


def test_quiet_and_pipes_get_none(trace):
    assert ERASE not in on_terminal("report", "-q", trace)
    piped = subprocess.run([ACCELKIT, "report", trace], capture_output=True, env=os.environ | SLOW)
    assert piped.stdout and piped.stderr == b""
