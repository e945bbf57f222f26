"""Each rank stores its part of the overview. That is only a cache of what its records say."""

import os
from pathlib import Path

import pytest

from harness import ACCELKIT, accelkit, program, run

MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "3"]


@pytest.fixture
def caches():
    run(*MPIRUN, ACCELKIT, "profile", "-o", "cap", "--", program("steps"), 40)
    found = sorted(Path("cap").glob("rank-*/overview.cache"))
    assert len(found) == 3
    return found


def answer(*options):
    results = [accelkit("report", "-f", form, *options, "cap") for form in ("column", "json")]
    return [(result.stdout, result.stderr) for result in results]


def zero_the_records(keep_time):
    largest = max(Path("cap/rank-1").glob("*.rec"), key=lambda file: file.stat().st_size)
    before = largest.stat()
    with largest.open("r+b") as file:
        file.seek(4096)
        file.write(bytes(before.st_size - 4096))
    if keep_time:
        os.utime(largest, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_the_records_give_the_same_answer_without_it(caches):
    expected = answer(), answer("--filter-time", "1ms/"), answer("--step", "nothing")
    caches[0].write_bytes(caches[0].read_bytes()[:-9])
    caches[1].write_bytes(b"")
    assert answer() == expected[0]
    for cache in caches:
        cache.unlink()
    assert (answer(), answer("--filter-time", "1ms/"), answer("--step", "nothing")) == expected


def test_the_overview_reads_no_records_that_have_one(caches):
    expected = answer()
    zero_the_records(keep_time=True)
    assert answer() == expected


def test_a_changed_record_file_outdates_it(caches):
    zero_the_records(keep_time=False)
    assert "is damaged" in accelkit("report", "cap").stderr
