"""What the overview says first of real Python jobs that die."""

import re
import signal
import sys
from pathlib import Path

import pytest

from harness import accelkit, profile
from lines import line_with

OPENCL = "import pyopencl\npyopencl.get_platforms()\n"

TRAINING = """
import os, signal, sys, time
import torch
import torch.distributed as dist

def misbehave(way):
    if way == "raise":
        raise ValueError("a secret")
    time.sleep(1), os.kill(os.getpid(), signal.SIGKILL)

torch.set_num_threads(1)
dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 8))
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for step in range(10):
    if step == 5 and dist.get_rank() == 1:
        misbehave(sys.argv[1])
    model(torch.ones(8)).sum().backward()
    optimizer.step()
"""

LOADING = """
import ctypes
import torch

class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        sample = torch.ones(4)
        if index == 5:
            ctypes.CDLL(None).abort()
        return sample

for batch in torch.utils.data.DataLoader(Samples(), num_workers=1):
    batch.sum()
"""


def first_line():
    return accelkit("report", "cap").stdout.splitlines()[0]


def run_script(source, *arguments, python=(sys.executable,), status):
    Path("job.py").write_text(source)
    return profile(*python, "job.py", *arguments, status=status)


def test_an_exception_is_named_with_its_line_and_without_its_message():
    source = OPENCL + "def load():\n    raise KeyError('a secret')\nload()\n"
    run_script(source, status=1)
    assert first_line() == "The program died: it raised KeyError at job.py:4 (load)."
    assert all(b"a secret" not in file.read_bytes() for file in Path("cap").glob("*/*.rec"))


def test_an_exception_that_was_caught_and_kept_is_no_death():
    source = OPENCL + (
        "import sys\n"
        "def run_test():\n"
        "    try: 1 / 0\n"
        "    except Exception: _, sys.last_value, sys.last_traceback = sys.exc_info()\n"
        "run_test()\n"
        "sys.exit(2)\n"
    )
    run_script(source, status=2)
    assert first_line().startswith("The program died: it exited with status 2")


@pytest.mark.parametrize("options", [[], ["-X", "faulthandler"]])
def test_a_fault_in_an_extension_has_its_line_of_python(options):
    source = OPENCL + "import ctypes\nctypes.string_at(0)\n"
    result = run_script(source, python=[sys.executable, *options], status=-signal.SIGSEGV)
    assert first_line().startswith("The program died: it was killed by signal 11")
    assert first_line().endswith(" at job.py:4 (<module>).")
    assert not options or "Fatal Python error: Segmentation fault" in result.stderr


def test_ctrl_c_is_a_stop():
    run_script(OPENCL + "raise KeyboardInterrupt\n", status=-signal.SIGINT)
    assert first_line().startswith("The job was stopped from outside, by signal 2")


@pytest.mark.parametrize(
    ("way", "account", "text"),
    [("raise", "raised ValueError", "raise ValueError"), ("kill", "was killed", "os.kill")],
)
def test_the_rank_whose_connection_broke_is_not_blamed(torch_python, way, account, text):
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    run_script(TRAINING, way, python=[torch_python, *launcher, "--nproc_per_node=2"], status=1)
    line = first_line()
    assert re.match(f"Rank 1 died first, in step 4: it {account}", line), line
    assert f"job.py:{line_with(text, 'job.py')} (misbehave)" in line
    assert line.endswith("Rank 0 ended after it.")
    statuses = [text for text in accelkit("report", "cap").stderr.splitlines() if "status" in text]
    assert statuses == ["accelkit: The launcher exited with status 1."]


def test_a_loaders_worker_is_blamed_and_not_the_loop(torch_python):
    run_script(LOADING, python=[torch_python], status=1)
    line = line_with("abort", "job.py")
    expected = rf"its child process \d+ was killed by signal 6 .* at job.py:{line} "
    assert re.match("The program died: " + expected, first_line()), first_line()
