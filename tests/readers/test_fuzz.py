import pytest

from harness import ROOT, run


@pytest.mark.slow
def test_a_short_run_of_each_fuzzer_finds_nothing():
    targets = list((ROOT / "fuzz/targets").iterdir())
    assert run(ROOT / "fuzz/run", 15, timeout=3000).stdout.count("no finding") == len(targets)
