"""Other people's programs, unmodified."""

import re

import pytest

from harness import kernel_counts, overview, profile, program, table

pytestmark = pytest.mark.slow


def test_clblast():
    result = profile(program("gemm"), 128, 9, timeout=600)
    assert "accelkit:" not in result.stderr
    assert [(name[:5], count) for name, count in kernel_counts("cap").items()] == [("Xgemm", 10)]
    assert overview("devices", "cap")[0]["Peak memory (B)"] == 3 * 128 * 128 * 4


def test_clpeak():
    result = profile("clpeak", "--kernel-latency", "--transfer-bandwidth", timeout=900)
    assert re.search(r"Kernel launch latency : \d", result.stdout)
    assert "accelkit:" not in result.stderr
    calls = dict(table("calls", ["Name", "Num Calls"], "cap"))
    transfers = dict(table("transfers", ["Operation", "Count"], "cap"))
    assert sum(kernel_counts("cap").values()) == calls["clEnqueueNDRangeKernel"] > 1000
    assert transfers["[memcpy Host-to-Device]"] == calls["clEnqueueWriteBuffer"]
    assert transfers["[memcpy Device-to-Host]"] == calls["clEnqueueReadBuffer"]
    assert transfers["[map]"] == transfers["[unmap]"] == calls["clEnqueueMapBuffer"]
