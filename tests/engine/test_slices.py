"""A rank that is scanned a few events at a time, from disk, gives the answers of one held whole."""

import csv
import os
import random

import pytest

from exports import Export
from harness import ROOT, accelkit, kernel_counts, overview

TINY = {"ACCELKIT_MEMORY": "16kB"}


def all_reports():
    listed = accelkit("report", "--list", "-f", "csv").stdout
    return ",".join(row["Name"] for row in csv.DictReader(listed.splitlines()))


def training_job(seed):
    """Steps whose launches run far ahead of two devices, with waits, copies and collectives."""
    chance = random.Random(seed)
    export = Export(f"job{seed}.sqlite")
    host, free = 0, {}
    for step in range(6):
        step_start = host
        for _ in range(chance.randrange(20, 40)):
            host += chance.choice([5, 5, 5, 40, 3000]) * 1000
            lane = chance.choice([(0, 7), (0, 7), (0, 8), (1, 7)])
            place = {"device": lane[0], "stream": lane[1]}
            start = max(host + 9000, free.get(lane, 0))
            free[lane] = end = start + chance.choice([2, 50, 900]) * 1000
            what = chance.choice(["gemm", "gemm", "add", "exchange", "copy", "upload", "sync"])
            if what == "sync":
                export.call(host, host := max(free.values()), "cudaDeviceSynchronize")
            elif what in ("copy", "upload"):
                blocks = what == "copy"
                name = "cudaMemcpy" if blocks else "cudaMemcpyAsync"
                call = export.call(host, host := end if blocks else host + 4000, name)
                size = chance.choice([8, 10**7])
                export.copy(start, end, size, correlation=call, **place)
            else:
                operator = "c10d::allreduce_" if what == "exchange" else f"aten::{what}"
                export.range(operator, host - 1000, host + 5000)
                call = export.call(host, host := host + 4000)
                export.kernel(what, start, end, correlation=call, **place)
        export.range(f"step {step}", step_start, host := host + 2000)
    return export


def assert_same_in_slices(*arguments):
    command = ["report", "-f", "csv:noconv", "-r", all_reports(), *arguments]
    whole, sliced = accelkit(*command), accelkit(*command, env=TINY)
    assert (sliced.stdout, sliced.stderr) == (whole.stdout, whole.stderr)


@pytest.mark.parametrize("seed", range(4))
def test_every_report_on_a_random_job(seed):
    export = training_job(seed)
    assert overview("findings", export)
    assert_same_in_slices(export)


@pytest.mark.parametrize("choice", ["--filter-time=20ms/70ms", "--filter-nvtx=step 2"])
def test_every_report_under_a_filter(choice):
    assert_same_in_slices(choice, training_job(9))


@pytest.mark.parametrize("name", ["capture-format-1-ranks", "capture-format-2"])
def test_every_report_on_a_capture(name):
    assert_same_in_slices(ROOT / "tests/fixtures" / name)


def test_reports_that_share_a_reading_give_what_each_gives_alone():
    export = training_job(5)
    names = all_reports().split(",")

    def output(reports):
        return accelkit("report", "-q", "-f", "csv:noconv", "-r", reports, export).stdout.split()

    assert output(",".join(names)) == [word for name in names for word in output(name)]


def test_spilled_events_leave_no_file_and_a_full_disk_is_explained(export):
    for i in range(50):
        export.kernel("k", i, 2 * i)
    os.mkdir("spill")
    env = {"ACCELKIT_MEMORY": "0", "TMPDIR": "spill"}
    assert "50" in accelkit("report", "-r", "kernels", export, env=env).stdout
    assert os.listdir("spill") == []
    refused = accelkit("report", export, env={**env, "TMPDIR": "missing"}, status=1)
    assert "set TMPDIR to a disk with room, or raise ACCELKIT_MEMORY" in refused.stderr
    assert kernel_counts(export) == {"k": 50}


def test_a_budget_that_is_no_size_is_refused(export):
    export.kernel("k", 0, 1)
    refused = accelkit("report", export, env={"ACCELKIT_MEMORY": "lots"}, status=2)
    assert "ACCELKIT_MEMORY" in refused.stderr
