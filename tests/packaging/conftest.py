import importlib
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, ROOT


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return importlib.import_module


@pytest.fixture
def home(monkeypatch):
    """A working folder that another user can reach, as pytest's own is not."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o777)
    monkeypatch.chdir(folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def package():
    def find(suffix):
        found = list(BUILD.glob(f"packages/accelkit*{suffix}"))
        return found[0] if found else pytest.skip("`make package` has not been run")

    return find
