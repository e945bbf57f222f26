import os
import shutil
import signal

import pytest

from exports import Export
from harness import ROOT

# Under nohup, or in a script's background, programs would inherit these as ignored.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty folder, and leaves the user's caches alone."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pocl"))
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")


@pytest.fixture
def export():
    return Export("t.sqlite")


@pytest.fixture
def torch_python():
    """A Python that has PyTorch: $TORCH_PYTHON, or the one that scripts/get-torch installed."""
    python = os.environ.get("TORCH_PYTHON") or str(ROOT / "build/deps/torch/bin/python")
    if not shutil.which(python):
        pytest.skip("there is no PyTorch: run scripts/get-torch, or set TORCH_PYTHON")
    return python


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("hardware"):
        report.outcome = "failed"
        report.longrepr = f"only hardware tests may skip in CI: {report.longrepr}"
