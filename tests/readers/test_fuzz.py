import pytest

from harness import ROOT, run


@pytest.mark.slow
def test_a_short_run_of_each_fuzzer_finds_nothing():
    assert run(ROOT / "fuzz/run", 15, timeout=1500).stdout.count("no finding") == 2
