"""Where a user works: a folder with samples in it, an installation, a TMPDIR and a cache."""

import ctypes
import fcntl
import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, ROOT, rows

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1
STAND_INS = ROOT / "tests/profile/stand_ins"
TIMES_AND_HASHES = re.compile(
    r'\d{4}-\d\d-\d\d_[-\d]{8}|TIME +: .*|\b[0-9a-f]{16}\b|"fingerprint".*'
)
# The names in best.h begin with the spec's, whose other letters are spelled as bytes.
PREFIX_IN_C = re.compile(r"\bx_(?:(?:x[0-9a-f]{2})+_)+", re.I)
SHOWN_OF_A_CAPTURE = ("Rank", "Name", "Event", "Instances", "Kernel", "Loads", "Stores", "Bytes")


class Outcome(NamedTuple):
    status: int
    printed: list[str]
    messages: list[str]
    files: dict


def obey_permissions():
    """Takes from root what lets it write anywhere. Other users have nothing to lose."""
    ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)


@contextmanager
def read_only(folder):
    subprocess.run(["chmod", "-R", "a-w", folder.absolute()], check=True)
    try:
        attempt = ["touch", folder.absolute() / "new"]
        assert subprocess.run(attempt, preexec_fn=obey_permissions, capture_output=True).returncode
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder.absolute()], check=True)


@contextmanager
def ctrl_c_on(event, folder):
    """Gives a function that takes a process group. The kernel sends that group SIGINT from within
    the first system call that reads, changes or makes a file in the folder."""
    watch = os.open(folder, os.O_RDONLY)
    try:
        fcntl.fcntl(watch, fcntl.F_SETSIG, signal.SIGINT)
        fcntl.fcntl(watch, fcntl.F_NOTIFY, event)
        yield lambda group: fcntl.fcntl(watch, fcntl.F_SETOWN, -group)
    finally:
        os.close(watch)


def summary_of_capture(path):
    found = rows("kernels,comm_list,mem_access_sum", path.absolute())
    return [{title: row[title] for title in SHOWN_OF_A_CAPTURE if title in row} for row in found]


class Desk:
    """In a command line, ~ stands for the prefix that all of the user's names have."""

    def __init__(self, root, samples, prefix="", installation=BUILD):
        self.prefix = prefix
        self.installation = installation
        self.work, self.temporary, self.cache = (
            root / name for name in (f"{prefix}work", f"{prefix}tmp", "cache")
        )
        self.inputs = self.work / f"{prefix}in"
        shutil.copytree(samples, self.inputs)
        self.temporary.mkdir()
        folders = [installation / "bin", installation / "lib/accelkit/drop-ins"]
        folders += [self.inputs / f"{prefix}bin", STAND_INS, os.environ["PATH"]]
        self.env = os.environ | {
            "PATH": ":".join(map(str, folders)),
            "TMPDIR": str(self.temporary),
            "XDG_CACHE_HOME": str(self.cache),
            "PYTHONDONTWRITEBYTECODE": "1",
            "LC_ALL": "C",
        }

    def start(self, line, **options):
        words = [word.replace("~", self.prefix) for word in shlex.split(line)]
        streams = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        return subprocess.Popen(
            words, cwd=self.work, env=self.env, start_new_session=True, **(streams | options)
        )

    def run(self, line, **options):
        return self.outcome(self.start(line, **options))

    def outcome(self, process):
        printed, told = (self.neutral(text or b"") for text in process.communicate(timeout=120))
        messages = [line for line in told if line.startswith("accelkit: ")]
        return Outcome(process.returncode, sorted(printed), messages, self.files())

    def neutral(self, data):
        """Its lines, without what tells one desk or moment from another."""
        # Doctor wraps its notes, at places that depend on the length of the paths in them.
        text = data.decode(errors="surrogateescape").replace("\n" + " " * 25, " ")
        text = text.replace(str(self.installation), "")
        text = text.replace(str(self.work.parent), "").replace(self.prefix, "")
        text = text.replace(self.prefix.lstrip("-"), "")  # as in a capture's default name
        text = PREFIX_IN_C.sub("", text)
        return TIMES_AND_HASHES.sub("", text).splitlines()

    def files(self):
        """All that is new, and so also what should have been cleared away."""
        found = {}
        for top in (self.work, self.temporary, self.cache / "accelkit/exports"):
            for folder, inner, names in os.walk(top):
                if "capture.txt" in names:
                    inner.clear()
                    found[folder] = summary_of_capture(Path(folder))
                    continue
                inner[:] = [name for name in inner if Path(folder, name) != self.inputs]
                found |= {f"{folder}/{name}/": None for name in inner if Path(folder) == top}
                for path in (Path(folder, name) for name in names):
                    found[str(path)] = self.neutral(path.read_bytes())
        return {self.neutral(os.fsencode(path))[0]: content for path, content in found.items()}
